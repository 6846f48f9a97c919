//! Clock repair. A run is simulated in true time, and then stamped by clocks with planted faults.

use super::fixture::*;
use crate::model::*;
use proptest::prelude::*;

const LATENCY_NS: i64 = 2_000;
const DAY_NS: i64 = 86_400 * 1_000_000_000;

/// One rank's events, with their true times.
type TrueEvents = Vec<(i64, CommEvent)>;

#[derive(Clone, Copy)]
struct FaultyClock {
    offset_ns: i64,
    drift: f64,
}

impl FaultyClock {
    fn read(self, true_time: i64) -> Time {
        Time(true_time + self.offset_ns + (true_time as f64 * self.drift) as i64)
    }
}

/// Simulates a ring whose direction changes with every round.
fn simulate(ranks: usize, has_barriers: bool, random: &mut Random) -> Vec<TrueEvents> {
    let mut now = vec![1_000; ranks];
    let mut events = vec![Vec::new(); ranks];
    for round in 0..300 {
        let distance = if round % 2 == 0 { 1 } else { ranks - 1 };
        for rank in 0..ranks {
            now[rank] += 100_000 + random.ns_below(2_000_000);
            let to = (rank + distance) % ranks;
            events[rank].push((now[rank], send(to as u32, None)));
        }
        let sent = now.clone();
        for rank in 0..ranks {
            let from = (rank + ranks - distance) % ranks;
            now[rank] = now[rank].max(sent[from]) + LATENCY_NS;
            events[rank].push((now[rank], receive(from as u32, None)));
        }
        if has_barriers && round % 10 == 0 {
            let call = CollectiveCall { root: Root::None, ..collective("barrier", WORLD) };
            let last_entry = *now.iter().max().unwrap();
            for rank in 0..ranks {
                let start = Time(now[rank] + 10);
                now[rank] = last_entry + LATENCY_NS + random.ns_below(500);
                events[rank].push((now[rank], CommEvent::Collective { call, start }));
            }
        }
    }
    events
}

fn repair_of(events: &[TrueEvents], clocks: &[FaultyClock]) -> Option<ClockRepair> {
    let mut lanes = ranks(events.len() as u32);
    for (rank, lane) in lanes.iter_mut().enumerate() {
        lane.has_clock = true;
        for &(time, mut event) in &events[rank] {
            if let CommEvent::Collective { start, .. } = &mut event {
                *start = clocks[rank].read(start.0);
            }
            lane.communicate(clocks[rank].read(time).0, event);
        }
    }
    TestTrace::new(&lanes).trace.indexed.repair().cloned()
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn a_planted_offset_and_drift_are_recovered(
        seed: u64,
        ranks in 2..9usize,
        has_barriers: bool,
        has_drift: bool,
    ) {
        let mut random = Random(seed);
        let events = simulate(ranks, has_barriers, &mut random);
        let mut clocks: Vec<_> = (0..ranks).map(|_| random_clock(has_drift, &mut random)).collect();
        // One node has been up for three days longer.
        clocks[1].offset_ns += 3 * DAY_NS;
        check_repair(&events, &clocks);
    }

    #[test]
    fn clocks_that_break_no_order_are_left_alone(seed: u64, ranks in 2..9usize, has_barriers: bool) {
        let mut random = Random(seed);
        let clock = |_| FaultyClock { offset_ns: random.ns_below(LATENCY_NS as u64 / 2), drift: 0.0 };
        let clocks: Vec<_> = (0..ranks).map(clock).collect();
        let events = simulate(ranks, has_barriers, &mut random);
        prop_assert_eq!(repair_of(&events, &clocks), None);
    }

    #[test]
    fn a_small_error_gets_the_smallest_repair(
        seed: u64,
        ranks in 2..9usize,
        has_barriers: bool,
        error_ns in 2 * LATENCY_NS..200_000,
    ) {
        let events = simulate(ranks, has_barriers, &mut Random(seed));
        let mut clocks = vec![FaultyClock { offset_ns: 0, drift: 0.0 }; ranks];
        clocks[1].offset_ns = error_ns;
        let repair = repair_of(&events, &clocks).unwrap();
        let shifts: Vec<i64> = repair.clocks.iter().map(|clock| clock.repaired(Time::ZERO).0).collect();
        let spread_ns = shifts.iter().max().unwrap() - shifts.iter().min().unwrap();
        // The quickest message of rank 1 runs backwards by its error less the latency.
        prop_assert!((0..=20).contains(&(spread_ns - (error_ns - LATENCY_NS))), "{shifts:?}");
    }

    #[test]
    fn a_repair_keeps_order_and_can_be_undone(
        time in 0..1i64 << 50,
        shift_ns in -1i64 << 50..1 << 50,
        drift in -1e-3..1e-3,
    ) {
        let clock = ClockCorrection { origin: Time(12_345), shift_ns, drift };
        let repaired = clock.repaired(Time(time));
        prop_assert!(repaired <= clock.repaired(Time(time + 1)));
        prop_assert!((0..=1).contains(&(Time(time) - clock.recorded(repaired))));
    }
}

#[test]
fn no_message_stays_backwards_among_many_linear_clocks() {
    const RANKS: usize = 200;
    let mut random = Random(7);
    let events = simulate(RANKS, true, &mut random);
    let clocks: Vec<_> = (0..RANKS).map(|_| random_clock(true, &mut random)).collect();
    let repair = repair_of(&events, &clocks).unwrap();

    // Each round has a send and then a receive on every rank.
    let message_times = |rank: usize| -> Vec<Time> {
        let is_message = |event: &CommEvent| !matches!(event, CommEvent::Collective { .. });
        let messages = events[rank].iter().filter(|(_, event)| is_message(event));
        let clock = repair.clock(Rank(rank as u32));
        messages.map(|(time, _)| clock.repaired(clocks[rank].read(*time))).collect()
    };
    let times: Vec<Vec<Time>> = (0..RANKS).map(message_times).collect();
    for round in 0..times[0].len() / 2 {
        let distance = if round % 2 == 0 { 1 } else { RANKS - 1 };
        for from in 0..RANKS {
            let to = (from + distance) % RANKS;
            assert!(
                times[from][2 * round] <= times[to][2 * round + 1],
                "round {round}, rank {from}"
            );
        }
    }
}

/// Returns a clock that is up to 268 ms ahead, and drifts by up to 100 parts in a million.
fn random_clock(has_drift: bool, random: &mut Random) -> FaultyClock {
    let offset_ns = random.ns_below(1 << 28);
    let drift = if has_drift { (random.below(200) as f64 - 100.0) * 1e-6 } else { 0.0 };
    FaultyClock { offset_ns, drift }
}

fn check_repair(events: &[TrueEvents], clocks: &[FaultyClock]) {
    let repair = repair_of(events, clocks).unwrap();
    let repaired = |rank: usize, recorded: Time| repair.clock(Rank(rank as u32)).repaired(recorded);
    let ranks = events.len();

    // Each link between two ranks leaves its latency open, in either direction.
    let tolerance_ns = 2 * LATENCY_NS * ranks as i64;
    let (early, _) = events[0][20];
    let (late, _) = events[0][events[0].len() - 20];
    for true_time in [early, late] {
        let reading = |rank: usize| repaired(rank, clocks[rank].read(true_time));
        for rank in 1..ranks {
            assert!((reading(rank) - reading(0)).abs() <= tolerance_ns, "rank {rank}");
        }
    }

    let first_enter = |rank: usize| {
        let (first_send, _) = events[rank][0];
        repaired(rank, clocks[rank].read(first_send) + -1)
    };
    assert_eq!((0..ranks).map(first_enter).min(), Some(Time::ZERO));
}
