//! Root causes, chains of waits, the critical path, and the marks of waits on the timeline.

use super::fixture::*;
use crate::analysis::waits::reports::causes::CausesBy;
use crate::analysis::waits::reports::critical_path::CriticalPathBy;
use crate::analysis::waits::reports::wait_states::WaitsBy;
use crate::analysis::{Report, Scope, ScopedReport};
use crate::engine::{AnalyseWaits, Grid, ReportQuery, Target, WaitOverlayQuery};
use crate::model::*;
use crate::store::{Budget, FULL_SHARE};
use proptest::prelude::*;
use std::collections::BTreeSet;

const CAUSES: Report = Report::Causes(CausesBy::Both);
const PATH_PROFILE: Report = Report::CriticalPath(CriticalPathBy::Both);
const PATH_STRETCHES: Report = Report::CriticalPath(CriticalPathBy::Stretch);

fn waiting_ns(trace: &TestTrace, scope: &Scope) -> i64 {
    trace.total(Report::Waits(WaitsBy::Rank), scope, "wait_ns")
}

/// Returns a run with far more waits than the smallest budget holds at once.
fn long_run(seed: u64, skew_ns: u64) -> Vec<TestLane> {
    RandomProgram { seed, ranks: 6, rounds: 30_000, skew_ns }.lanes()
}

/// Rank 0 is late by 60 in f1 and by 30 in f3. Rank 1 passes that on, and adds 20 of its own in f5.
fn pipeline() -> TestTrace {
    let mut run = ranks(4);
    run[0].work(1, [0, 70]);
    run[0].work(3, [70, 100]);
    run[0].mpi_call([100, 125], &[send(1, None)]);

    run[1].work(1, [0, 10]);
    run[1].mpi_call([10, 100], &[receive(0, None)]);
    run[1].work(5, [100, 120]);
    run[1].mpi_call([120, 125], &[send(2, None)]);

    run[2].work(1, [0, 10]);
    run[2].mpi_call([10, 125], &[receive(1, None)]);

    // Rank 3 is busy all that time, and has nothing to do with the others.
    run[3].work(7, [0, 124]);
    TestTrace::new(&run)
}

#[test]
fn blame_passes_through_a_rank_that_waited_itself() {
    let trace = pipeline();
    let all = between(0, 200);
    assert_eq!(
        trace.table(CAUSES, &all, "rank region caused_ns"),
        ["0 f1 120", "0 f3 60", "1 f5 20"]
    );
    assert_eq!(
        trace.table(PATH_PROFILE, &all, "rank region time_ns"),
        ["0 f1 70", "0 f3 30", "1 f5 20", "2 f4 5"]
    );
    assert_eq!(
        trace.table(CAUSES, &only_rank(all, 1), "rank region caused_ns"),
        ["0 f1 60", "0 f3 30"]
    );
}

#[test]
fn the_chain_of_a_wait_leads_to_the_delay() {
    let target = Target::Near { lane: LaneId(2), depth: None, time: Time(50), reach_ns: 0 };
    let trace = pipeline();
    trace.ask(AnalyseWaits);
    let chain = trace.call_details(target).unwrap().chain.unwrap();
    let waits: Vec<_> =
        chain.waits.iter().map(|link| (link.wait.lane.0, link.wait.duration_ns)).collect();
    assert_eq!(waits, [(2, 110), (1, 90)]);
    let delay = chain.delay.unwrap();
    assert_eq!((delay.lane, delay.region, delay.span.ns()), (LaneId(0), RegionId(1), 70));
}

#[test]
fn what_happened_before_two_ranks_last_met_is_not_blamed() {
    let mut run = ranks(3);
    run[0].work(1, [0, 100]);
    for (lane, start) in run.iter_mut().zip([100, 0, 0]) {
        lane.collective_call([start, 100], collective("barrier", WORLD));
    }
    run[1].work(3, [100, 130]);
    run[1].mpi_call([130, 135], &[send(2, None)]);
    run[0].work(3, [100, 135]);
    run[2].mpi_call([100, 135], &[receive(1, None)]);
    let causes = TestTrace::new(&run).table(CAUSES, &between(0, 200), "rank region caused_ns");
    assert_eq!(causes, ["0 f1 200", "1 f3 30"]);
}

proptest! {
    #![proptest_config(cases(10))]

    #[test]
    fn blame_adds_up_and_the_path_is_unbroken_whatever_the_clocks(
        seed: u64,
        skew_ns in prop_oneof![Just(0), Just(3000)],
        start_share in 0.0..1.0,
        length_share in 0.0..1.0,
    ) {
        let run = long_run(seed, skew_ns);
        let end = run.iter().map(TestLane::end).max().unwrap().0;
        let trace = TestTrace::in_memory_of(&run, Budget::MIN_MEMORY);
        prop_assert!(waiting_ns(&trace, &Scope::whole()) > end / 10, "the run hardly waits");

        let from = (start_share * end as f64) as i64;
        let to = from + (length_share * (end - from) as f64) as i64;
        check_blame_and_path(&trace, 0, end);
        check_blame_and_path(&trace, from, to);
    }
}

fn check_blame_and_path(trace: &TestTrace, from: i64, to: i64) {
    let scope = between(from, to);
    assert_eq!(trace.total(CAUSES, &scope, "caused_ns"), waiting_ns(trace, &scope));
    assert_eq!(trace.total(PATH_PROFILE, &scope, "time_ns"), to - from);
    let mut reached = from;
    for [start, end] in trace.numbers(PATH_STRETCHES, &scope, "start_ns end_ns") {
        assert_eq!(start, reached);
        reached = end;
    }
    assert_eq!(reached, to);
}

#[test]
fn the_memory_budget_changes_no_figure() {
    let run = long_run(7, 0);
    let causes_with = |memory_bytes: u64| {
        let trace = TestTrace::in_memory_of(&run, memory_bytes);
        trace.numbers(Report::Causes(CausesBy::Rank), &Scope::whole(), "rank caused_ns")
    };
    let ample = causes_with(AMPLE_MEMORY);
    let scarce = causes_with(Budget::MIN_MEMORY);
    assert_eq!(ample.len(), run.len());
    assert_eq!(scarce.len(), run.len());
    for ([rank, ns], [scarce_rank, scarce_ns]) in ample.into_iter().zip(scarce) {
        assert_eq!(rank, scarce_rank);
        // Pages end in other places, and each rounds its shares to nanoseconds.
        assert!((ns - scarce_ns).abs() < 100, "rank {rank}: {ns} and {scarce_ns}");
    }
}

#[test]
fn the_critical_path_has_no_waiting() {
    let trace = TestTrace::new(&long_run(7, 0));
    let stretches = trace.numbers(PATH_STRETCHES, &Scope::whole(), "rank start_ns end_ns");
    assert!(stretches.len() > 5_000, "{}", stretches.len());
    for [rank, start, end] in stretches.into_iter().step_by(500) {
        assert_eq!(waiting_ns(&trace, &only_rank(between(start, end), rank as u32)), 0);
    }
}

#[test]
fn causes_that_outgrow_the_memory_come_once_each_and_the_largest_first() {
    let trace = TestTrace::in_memory_of(&long_run(7, 0), 60_000);
    let whole = Scope::whole();
    let rows = trace.table(CAUSES, &whole, "rank region");
    assert!(rows.len() > 20, "{rows:?}");
    assert_eq!(BTreeSet::from_iter(&rows).len(), rows.len());

    let caused = trace.numbers::<1>(CAUSES, &whole, "caused_ns").concat();
    assert!(caused.is_sorted_by(|a, b| a >= b), "{caused:?}");
    assert_eq!(caused.iter().sum::<i64>(), waiting_ns(&trace, &whole));
}

#[test]
fn the_marks_of_any_zoom_hold_the_waiting_of_their_range() {
    let trace =
        TestTrace::new(&RandomProgram { seed: 3, ranks: 3, rounds: 20_000, skew_ns: 0 }.lanes());
    for (level, first) in [(0, 5120), (5, 256), (10, 512), (13, 0), (17, 0)] {
        let grid = Grid { rows: vec![Lanes::new(1, 2)], level, columns: first..first + 1024 };
        let span = grid.span();
        let query =
            WaitOverlayQuery { grid, stacked: vec![false], wants_waiting: true, wants_path: false };
        let overlay = trace.ask(query);
        let marks = &overlay.waiting[0][0];

        let column_ns = 1 << level;
        let exact_ns: i64 = marks.exact.iter().map(|wait| wait.intersect(span).ns()).sum();
        let shares: i64 = marks.shares.iter().map(|&share| i64::from(share)).sum();
        let marked_ns = exact_ns + shares * column_ns / i64::from(FULL_SHARE);
        let expected_ns = waiting_ns(&trace, &only_rank(within(span), 1));
        // Shares are rounded up, and a wait at an edge is spread over its two columns.
        assert!((marked_ns - expected_ns).abs() <= 7 * column_ns, "{marked_ns} for {expected_ns}");
    }
}

/// Each wait is for all that the master has done since it last served that worker.
#[test]
fn a_master_of_many_workers_is_blamed_for_each_of_its_regions() {
    const WORKERS: usize = 400;
    let mut random = Random(5);
    let mut run = ranks(1 + WORKERS as u32);
    let mut now = 0;
    let mut master_ns = [0, 0];
    let mut when_served = vec![(0, [0, 0]); 1 + WORKERS];
    let mut caused_ns = [0, 0];
    for worker in (1..=WORKERS).cycle().take(10 * WORKERS) {
        for (position, region) in [1, 3].into_iter().enumerate() {
            let ns = 1 + random.ns_below(100 * u64::from(region));
            run[0].work(region, [now, now + ns]);
            now += ns;
            master_ns[position] += ns;
        }
        let (since, earlier_ns) = when_served[worker];
        run[0].mpi_call([now, now], &[send(worker as u32, None)]);
        run[worker].mpi_call([since, now], &[receive(0, None)]);
        caused_ns[0] += master_ns[0] - earlier_ns[0];
        caused_ns[1] += master_ns[1] - earlier_ns[1];
        when_served[worker] = (now, master_ns);
    }
    for lane in &mut run[1..] {
        lane.work(7, [lane.end().0, now]);
    }
    for memory_bytes in [AMPLE_MEMORY, 1_000_000] {
        let trace = TestTrace::in_memory_of(&run, memory_bytes);
        let rows =
            trace.table(Report::Causes(CausesBy::Region), &Scope::whole(), "region caused_ns");
        assert_eq!(rows, [format!("f3 {}", caused_ns[1]), format!("f1 {}", caused_ns[0])]);
    }
}

#[test]
fn a_cut_table_of_causes_is_the_start_of_the_whole() {
    let trace = TestTrace::new(&long_run(7, 0));
    let first_rows = |max_rows| {
        let report = ScopedReport { report: CAUSES, scope: Scope::whole() };
        trace.ask(ReportQuery { report, max_rows })
    };
    let whole = first_rows(usize::MAX).rows;
    for count in [1, 3, whole.len() - 1, whole.len()] {
        let table = first_rows(count);
        assert_eq!(table.rows, whole[..count]);
        assert_eq!(table.is_cut, count < whole.len());
    }
}
