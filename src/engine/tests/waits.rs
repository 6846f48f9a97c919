//! Expected waits are worked out from Scalasca's definitions, by hand or while a run is simulated.

use super::fixture::*;
use crate::analysis::waits::reports::causes::CausesBy;
use crate::analysis::waits::reports::critical_path::CriticalPathBy;
use crate::analysis::waits::reports::wait_states::WaitsBy;
use crate::analysis::{Report, Scope};
use crate::model::*;
use crate::store::Budget;
use proptest::prelude::*;
use std::collections::BTreeMap;

fn waits(trace: &TestTrace, scope: &Scope) -> Vec<String> {
    let mut rows = trace.table(Report::Waits(WaitsBy::Rank), scope, "pattern rank wait_ns count");
    // The ranks of these runs end at any time.
    rows.retain(|row| !row.starts_with("ended_early"));
    rows.sort();
    rows
}

#[test]
fn a_call_waits_once_and_a_late_sender_comes_before_a_late_receiver() {
    let mut run = ranks(3);
    run[0].mpi_call(
        [0, 5],
        &[
            CommEvent::PostReceive { request: 1 },
            CommEvent::PostReceive { request: 2 },
            send(1, Some(3)),
        ],
    );
    run[0].mpi_call(
        [10, 100],
        &[receive(1, Some(1)), receive(2, Some(2)), CommEvent::SendComplete { request: 3 }],
    );
    run[1].mpi_call([40, 45], &[send(0, None)]);
    run[2].mpi_call([60, 65], &[send(0, None)]);
    run[1].mpi_call([90, 99], &[receive(0, None)]);
    // The first of these sends is held up by its receiver; the second is over before it comes.
    run[1].mpi_call([200, 290], &[send(2, None)]);
    run[2].mpi_call([270, 295], &[receive(1, None)]);
    run[1].mpi_call([300, 310], &[send(2, None)]);
    run[2].mpi_call([350, 360], &[receive(1, None)]);
    let trace = TestTrace::new(&run);
    assert_eq!(waits(&trace, &between(0, 400)), ["late_receiver 1 70 1", "late_sender 0 50 1"]);
    assert_eq!(waits(&trace, &between(20, 30)), ["late_sender 0 10 1"]);
    assert_eq!(
        trace.table(
            Report::Waits(WaitsBy::Call),
            &between(0, 400),
            "pattern rank waited_for start_ns"
        ),
        [
            "ended_early 0 2 100",
            "late_receiver 1 2 200",
            "late_sender 0 2 10",
            "ended_early 1 2 310"
        ]
    );
    // The last rank appears at 60. Outside MPI, from then to their last events, the ranks spend 0,
    // 141 and 260 of 300 ns.
    let mean = (141.0 + 260.0) / 3.0;
    for (key, expected) in [
        ("load_balance", mean / 260.0),
        ("communication", 260.0 / 300.0),
        ("parallel", mean / 300.0),
    ] {
        let found: f64 = trace.table(Report::Efficiency, &between(0, 400), key)[0].parse().unwrap();
        assert!((found - expected).abs() < 1e-6, "{key}: {found} for {expected}");
    }
}

#[test]
fn each_collective_has_its_pattern() {
    for (op, comm, first_exit, expected) in [
        ("barrier", WORLD, 100, "wait_at_barrier 0 60 1, wait_at_barrier 1 40 1"),
        ("allreduce", WORLD, 50, "wait_at_nxn 0 40 1, wait_at_nxn 1 40 1"),
        ("alltoallw", WORLD, 100, "wait_at_alltoallv 0 60 1, wait_at_alltoallv 1 40 1"),
        ("scatter", WORLD, 100, "late_broadcast 0 20 1"),
        ("gatherv", WORLD, 100, "early_reduce 1 40 1"),
        ("scan", WORLD, 100, ""),
        ("scan", REVERSED, 100, "early_scan 0 60 1, early_scan 1 40 1"),
        ("fence", WORLD, 100, "wait_at_fence 0 60 1, wait_at_fence 1 40 1"),
        ("fence", WORLD, 50, ""),
    ] {
        let mut run = ranks(3);
        for (lane, times) in run.iter_mut().zip([[10, first_exit], [30, 100], [70, 100]]) {
            lane.collective_call(times, collective(op, comm));
        }
        assert_eq!(waits(&TestTrace::new(&run), &between(0, 200)).join(", "), expected, "{op}");
    }
}

#[test]
fn a_non_blocking_collective_waits_in_the_call_that_completes_it() {
    let mut run = ranks(2);
    for (lane, [post, wait]) in run.iter_mut().zip([[0, 20], [50, 60]]) {
        lane.mpi_call([post, post + 5], &[CommEvent::PostCollective { request: 1 }]);
        lane.mpi_call(
            [wait, 90],
            &[CommEvent::CollectiveComplete { call: collective("allreduce", WORLD), request: 1 }],
        );
    }
    assert_eq!(waits(&TestTrace::new(&run), &between(0, 100)), ["wait_at_nonblocking 0 30 1"]);
}

proptest! {
    #![proptest_config(cases(6))]

    #[test]
    fn any_range_of_a_long_ring_has_the_waits_that_were_simulated(
        seed: u64,
        from in 0..4_000_000i64,
        length in 1..8_000_000i64,
    ) {
        check_ring(seed, &between(from, from + length));
    }
}

/// Simulates a ring of four ranks, with far more messages than the smallest budget holds at once.
fn check_ring(seed: u64, scope: &Scope) {
    let mut random = Random(seed);
    let mut run = ranks(4);
    let mut now = [0; 4];
    let mut waits_by_rank = BTreeMap::<usize, Vec<i64>>::new();
    for _ in 0..20_000 {
        let sent = now.map(|now| now + 1 + random.ns_below(400));
        for (rank, lane) in run.iter_mut().enumerate() {
            let left = (rank + 3) % 4;
            let right = (rank + 1) % 4;
            let posted = sent[rank] + 2;
            now[rank] = posted.max(sent[left]) + 20;
            lane.mpi_call([sent[rank], sent[rank]], &[send(right as u32, None)]);
            lane.mpi_call([posted, now[rank]], &[receive(left as u32, None)]);
            let wait = Span::new(Time(posted), Time(sent[left])).intersect(scope.span);
            if !wait.is_empty() {
                waits_by_rank.entry(rank).or_default().push(wait.ns());
            }
        }
    }
    let mut expected = Vec::new();
    for (rank, waits) in waits_by_rank {
        expected.push(format!("late_sender {rank} {} {}", waits.iter().sum::<i64>(), waits.len()));
    }
    let trace = TestTrace::in_memory_of(&run, Budget::MIN_MEMORY);
    assert_eq!(waits(&trace, scope), expected);
}

#[test]
fn a_lock_waits_for_the_release_of_one_that_excludes_it() {
    let mut run = ranks(4);
    // Rank 1 gets its lock when it asks for it, and rank 2 only when it unlocks.
    let epochs = [
        (0, true, [0, 5], [50, 55]),
        (1, false, [10, 60], [70, 75]),
        (2, true, [20, 22], [30, 90]),
        (3, true, [15, 80], [81, 82]),
    ];
    for (rank, is_exclusive, lock, unlock) in epochs {
        let target = u32::from(rank == 3);
        for (times, action) in
            [(lock, OneSided::Lock { target, is_exclusive }), (unlock, OneSided::Unlock { target })]
        {
            run[rank].mpi_call(
                times,
                &[CommEvent::OneSided { window: WORLD, action, start: Time(times[0]) }],
            );
        }
    }
    let mut longest = TestTrace::new(&run).table(
        Report::Waits(WaitsBy::Call),
        &between(0, 100),
        "pattern rank waited_for start_ns wait_ns",
    );
    longest.retain(|row| !row.starts_with("ended_early"));
    assert_eq!(longest, ["wait_at_lock 1 0 10 40", "wait_at_lock 2 1 30 40"]);
}

#[test]
fn threads_wait_in_a_barrier_for_the_last_and_an_idle_one_is_not_blamed() {
    let mut run = vec![TestLane::default(); 2];
    run[0].enter(0, 1);
    run[0].work(3, [0, 100]);
    for (lane, [first, second]) in run.iter_mut().zip([[120, 200], [150, 170]]) {
        lane.enter(100, 5);
        lane.work(7, [100, first]);
        lane.work(BARRIER, [first, 155]);
        lane.work(9, [155, second]);
        lane.work(BARRIER, [second, 205]);
        lane.leave(205);
    }
    run[0].leave(210);
    let trace = TestTrace::new(&run);
    let all = between(0, 300);
    assert_eq!(waits(&trace, &all), ["wait_at_omp_barrier 0 60 2"]);
    assert_eq!(
        trace.table(Report::Causes(CausesBy::Both), &all, "region caused_ns"),
        ["f7 30", "f9 30"]
    );
    assert_eq!(
        trace.table(Report::CriticalPath(CriticalPathBy::Stretch), &all, "lane start_ns end_ns"),
        ["0 0 100", "1 100 150", "0 150 210"]
    );
}

/// In little memory a slice is one iteration, and its messages are then read ahead.
#[test]
fn many_ranks_with_few_messages_have_their_waits_in_any_memory() {
    let mut random = Random(9);
    let mut run = ranks(200);
    let mut expected_ns = 0;
    for pair in run.chunks_mut(2) {
        let [sender, receiver] = pair else { unreachable!() };
        for start in (0..30).map(|iteration| 1_000 * iteration) {
            for call in start..start + 100 {
                sender.work(1, [call, call + 1]);
                receiver.work(1, [call, call + 1]);
            }
            let sent = start + 100 + random.ns_below(800);
            sender.mpi_call([sent, start + 1_000], &[send(receiver.rank, None)]);
            receiver.mpi_call([start + 100, start + 1_000], &[receive(sender.rank, None)]);
            expected_ns += sent - (start + 100);
        }
    }
    for memory_bytes in [AMPLE_MEMORY, 6_000_000] {
        let trace = TestTrace::in_memory_of(&run, memory_bytes);
        let rows = trace.table(Report::Waits(WaitsBy::Pattern), &Scope::whole(), "pattern wait_ns");
        assert_eq!(rows, [format!("late_sender {expected_ns}")]);
    }
}
