//! The tables about messages and collectives, against the list of what was sent.

use super::fixture::*;
use crate::analysis::comm::collectives::CollectivesBy;
use crate::analysis::comm::matrix::MatrixBy;
use crate::analysis::comm::messages::MessagesBy;
use crate::analysis::{Report, Scope};
use crate::model::*;
use std::collections::BTreeMap;

const RANKS: u32 = 300;
/// How long every message takes.
const FLIGHT_NS: i64 = 25;

#[derive(Clone, Copy)]
struct Sent {
    from: u32,
    to: u32,
    tag: u32,
    bytes: u64,
    start: i64,
}

/// Returns a message every 10 ns, between random ranks and of very different sizes.
fn random_messages() -> Vec<Sent> {
    let mut random = Random(7);
    let message = |start: i64| Sent {
        from: random.below(RANKS.into()) as u32,
        to: random.below(RANKS.into()) as u32,
        tag: random.below(3) as u32,
        bytes: random.below(1 << (start / 10 % 20)),
        start,
    };
    (10..60_000).step_by(10).map(message).collect()
}

fn lanes_of(messages: &[Sent]) -> Vec<TestLane> {
    let mut events = Vec::new();
    for &Sent { from, to, tag, bytes, start } in messages {
        let with = |peer| Envelope { comm: WORLD, peer, tag };
        let send = CommEvent::Send { envelope: with(to), bytes, request: None };
        let receive = CommEvent::Receive { envelope: with(from), bytes, request: None };
        events.push((start, from, send));
        events.push((start + FLIGHT_NS, to, receive));
    }
    events.sort_by_key(|&(time, ..)| time);
    let mut lanes = ranks(RANKS);
    for (time, rank, event) in events {
        lanes[rank as usize].communicate(time, event);
    }
    lanes
}

#[test]
fn message_tables_equal_a_brute_force_count_in_any_memory() {
    let messages = random_messages();
    for memory_bytes in [AMPLE_MEMORY, 600_000] {
        let trace = TestTrace::in_memory_of(&lanes_of(&messages), memory_bytes);
        check_message_tables(&trace, &messages);
        check_bytes_in_flight(&trace, &messages);
    }
}

fn check_message_tables(trace: &TestTrace, messages: &[Sent]) {
    let mut scope = between(1000, 49_000);
    scope.filter.ranks = "2-299".parse().unwrap();
    scope.filter.tags = "0,2".parse().unwrap();
    let mut chosen = messages.to_vec();
    chosen.retain(|sent| sent.from >= 2 && sent.tag != 1 && scope.span.contains(Time(sent.start)));

    let check = |report: Report, columns: &str, key: fn(&Sent) -> Vec<u64>| {
        let found = trace.table(report.clone(), &scope, &format!("{columns} count bytes time_ns"));
        assert!(found == grouped_rows(&chosen, key), "{report:?}");
    };
    check(Report::Messages(MessagesBy::Pair), "from to", |sent| {
        vec![sent.from.into(), sent.to.into()]
    });
    check(Report::Messages(MessagesBy::Tag), "tag", |sent| vec![sent.tag.into()]);
    check(Report::Messages(MessagesBy::Size), "to_bytes", |sent| {
        vec![(sent.bytes + 1).next_power_of_two()]
    });
    // With so many ranks, a cell of the matrix stands for three senders and three receivers.
    check(Report::Matrix(MatrixBy::Messages), "from to", |sent| {
        vec![(2 + (sent.from - 2) / 3 * 3).into(), (sent.to / 3 * 3).into()]
    });

    let row = |sent: &Sent| format!("{} {} {}", sent.start, sent.from, sent.to);
    let expected: Vec<String> = chosen.iter().map(row).collect();
    assert!(
        trace.table(Report::Messages(MessagesBy::Message), &scope, "send_ns from to") == expected
    );
}

/// Returns a row for each key: the key, and the count, bytes and time of its messages.
fn grouped_rows(messages: &[Sent], key: fn(&Sent) -> Vec<u64>) -> Vec<String> {
    let mut sums = BTreeMap::<Vec<u64>, (i64, u64)>::new();
    for message in messages {
        let (count, bytes) = sums.entry(key(message)).or_default();
        *count += 1;
        *bytes += message.bytes;
    }
    let row = |(key, (count, bytes)): (Vec<u64>, (i64, u64))| {
        let key: Vec<String> = key.iter().map(u64::to_string).collect();
        format!("{} {count} {bytes} {}", key.join(" "), FLIGHT_NS * count)
    };
    sums.into_iter().map(row).collect()
}

fn check_bytes_in_flight(trace: &TestTrace, messages: &[Sent]) {
    const BIN_NS: i64 = 80;
    let mut scope = between(1000, 49_000);
    scope.filter.ranks = "0-99".parse().unwrap();
    let mut expected = Vec::new();
    for start in (1000..49_000).step_by(BIN_NS as usize) {
        let mut all = 0.0;
        let mut incoming = 0.0;
        for sent in messages {
            let ns_in_bin = (sent.start + FLIGHT_NS).min(start + BIN_NS) - sent.start.max(start);
            let byte_ns = ns_in_bin.max(0) as f64 * sent.bytes as f64;
            if sent.from < 100 || sent.to < 100 {
                all += byte_ns;
            }
            if sent.to < 100 {
                incoming += byte_ns;
            }
        }
        expected.push(format!("{start} {:?} {:?}", all / BIN_NS as f64, incoming / BIN_NS as f64));
    }
    assert_eq!(trace.table(Report::InFlight, &scope, "start_ns bytes incoming_bytes"), expected);
}

#[test]
fn collectives_add_up_by_communicator_and_over_time() {
    let barrier =
        CollectiveCall { root: Root::None, bytes_sent: 0, ..collective("barrier", WORLD) };
    let allreduce =
        CollectiveCall { root: Root::None, bytes_sent: 11, ..collective("allreduce", REVERSED) };
    let mut lanes = ranks(3);
    for lane in &mut lanes {
        // They enter the barrier 100 ns apart and leave it together.
        let entry = Time(100 * i64::from(lane.rank));
        lane.communicate(300, CommEvent::Collective { call: barrier, start: entry });
        lane.communicate(450, CommEvent::Collective { call: allreduce, start: Time(400) });
    }
    let trace = TestTrace::new(&lanes);

    let report = Report::Collectives(CollectivesBy::Communicator);
    let by_comm = trace.table(report, &Scope::whole(), "size op instances time_ns bytes");
    assert_eq!(by_comm, ["3 barrier 1 600 0", "3 allreduce 1 150 33"]);

    let in_barrier = (0..300).map(|time| format!("1 {time} barrier {}.0", time / 100 + 1));
    let in_allreduce = (400..450).map(|time| format!("2 {time} allreduce 3.0"));
    let expected: Vec<String> = in_barrier.chain(in_allreduce).collect();
    assert_eq!(trace.table(Report::Occupancy, &Scope::whole(), "id start_ns op inside"), expected);
}

#[test]
fn a_wildcard_gets_the_earliest_send_that_fits_and_that_no_other_receive_names() {
    let on = |peer, tag| Envelope { comm: WORLD, peer, tag };
    let send = |bytes, tag| CommEvent::Send { envelope: on(2, tag), bytes, request: None };
    let wildcard = |peer, tag| CommEvent::Wildcard { envelope: on(peer, tag), request: None };
    let named = CommEvent::Receive { envelope: on(0, 1), bytes: 1, request: None };
    // Rank 2 has two threads.
    let mut lanes = [0, 1, 2, 2].map(TestLane::of_rank);
    for (lane, time, event) in [
        (0, 10, send(1, 1)),
        (1, 20, send(2, 1)),
        (0, 30, send(3, 2)),
        (1, 40, send(4, 2)),
        (0, 50, send(5, 3)),
        (2, 100, wildcard(Envelope::ANY, 2)),
        (3, 200, wildcard(Envelope::ANY, Envelope::ANY)),
        (2, 300, wildcard(1, Envelope::ANY)),
        (2, 400, wildcard(Envelope::ANY, 9)),
        (3, 500, named),
    ] {
        lanes[lane].communicate(time, event);
    }
    let trace = TestTrace::new(&lanes);
    let listed = trace.table(
        Report::Messages(MessagesBy::Message),
        &Scope::whole(),
        "bytes time_ns inferred",
    );
    assert_eq!(listed, ["1 490 0", "2 180 1", "3 70 1", "4 260 1", "5  0"]);
    assert_eq!(
        trace.diagnostics(),
        [("inferred_receives", 3), ("missing_receives", 1), ("unmatched_wildcard", 1)]
    );
}
