//! Loops that are planted, and must be found with no hint.

use super::fixture::*;
use crate::analysis::{IterationChoice, IterationEnd, Report, Scope};
use crate::engine::IterationQuery;
use crate::model::*;

const FOUND_LOOP: Report = Report::Iterations { ends_with: None };

fn ending_with(region: RegionId, every: u32) -> Report {
    Report::Iterations { ends_with: Some(IterationEnd { region: name_of(region), every }) }
}

/// In each of 20 iterations of 100 ns, every rank sends to the three others, all in one region. So
/// no region is called just once an iteration. Rank 3 always works 1 ns longer than the others, and
/// in iteration 7 rank 2 works 400 ns longer.
fn all_to_all() -> TestTrace {
    let mut run = ranks(4);
    let mut start = 0;
    for iteration in 0..20 {
        let stall_ns = if iteration == 7 { 400 } else { 0 };
        let end = start + 100 + stall_ns;
        for lane in &mut run {
            let work_ns = match lane.rank {
                2 => 10 + stall_ns,
                3 => 11,
                _ => 10,
            };
            let ready = start + work_ns;
            let [first, second, third] = [1, 2, 3].map(|distance| (lane.rank + distance) % 4);
            lane.mpi_call([ready, ready + 1], &[send(first, None)]);
            lane.mpi_call([ready + 1, ready + 2], &[send(second, None)]);
            lane.mpi_call([ready + 2, end], &[send(third, None)]);
        }
        start = end;
    }
    TestTrace::new(&run)
}

#[test]
fn a_pattern_of_messages_is_a_loop_and_its_stalled_iteration_an_outlier() {
    let keys = "index start_ns duration_ns slowest_rank outlier";
    let rows = all_to_all().table(FOUND_LOOP, &Scope::whole(), keys);
    assert_eq!(rows.len(), 20);
    assert_eq!(rows[6..9], ["6 600 100 3 0", "7 700 500 2 1", "8 1200 100 3 0"]);
}

#[test]
fn a_region_that_the_user_names_ends_each_iteration() {
    let report = ending_with(RegionId(MPI), 1);
    assert_eq!(all_to_all().table(report, &Scope::whole(), "index").len(), 60);
}

#[test]
fn an_iteration_is_found_by_time_or_by_number() {
    let trace = all_to_all();
    for (which, expected) in [
        (IterationChoice::From(Time(701)), Some(8)),
        (IterationChoice::Before(Time(700)), Some(6)),
        (IterationChoice::Number(20), None),
    ] {
        let found = trace.ask(IterationQuery { ends_with: None, which });
        assert_eq!(found.map(|iteration| iteration.number), expected);
    }
}

#[test]
fn a_call_around_an_inner_loop_of_any_length_is_the_main_loop() {
    let mut lane = TestLane::default();
    let mut random = Random(1);
    let mut now = 0;
    for _ in 0..12 {
        lane.enter(now, 3);
        for _ in 0..20 + random.below(30) {
            lane.mpi_call([now, now + 5], &[]);
            now += 10;
        }
        lane.leave(now);
    }
    assert_eq!(TestTrace::new(&[lane]).table(FOUND_LOOP, &Scope::whole(), "region"), ["f3"; 12]);
}

#[test]
fn calls_in_no_order_are_no_loop() {
    let mut lane = TestLane::default();
    let mut random = Random(2);
    for start in (0..5_000).step_by(10) {
        lane.work(random.pick(&[4, 8, 12]), [start, start + 5]);
    }
    assert_eq!(TestTrace::new(&[lane]).table(FOUND_LOOP, &Scope::whole(), "index"), [""; 0]);
}

#[test]
fn the_slowest_rank_equals_a_count_even_if_its_calls_span_many_iterations() {
    let mut random = Random(3);
    let mut run = ranks(6);
    for start in (0..300).map(|iteration| 100 * iteration) {
        let work_ns = 1 + random.ns_below(99);
        run[0].mpi_call([start, start + 100 - work_ns], &[]);
        run[0].work(3, [start + 100 - work_ns, start + 100]);
    }
    for lane in &mut run[1..] {
        while lane.end().0 < 25_000 {
            let start = lane.end().0;
            let ready = start + random.ns_below(40 << lane.rank);
            lane.work(1, [start, ready]);
            lane.mpi_call([ready, ready + 1 + random.ns_below(3_000)], &[]);
        }
    }
    let report = ending_with(RegionId(3), 1);
    let keys = "start_ns duration_ns slowest_rank work_ns";
    let rows = TestTrace::new(&run).numbers(report, &Scope::whole(), keys);
    assert!(rows.len() >= 299);
    for [start, duration_ns, rank, work_ns] in rows {
        let span = Span::new(Time(start), Time(start + duration_ns));
        let work_of = |lane: &TestLane| -> i64 {
            let work = lane.intervals().filter(|(_, region)| region.0 != MPI);
            work.map(|(interval, _)| interval.intersect(span).ns()).sum()
        };
        let slowest = run.iter().rev().max_by_key(|lane| work_of(lane)).unwrap();
        assert_eq!([rank, work_ns], [slowest.rank.into(), work_of(slowest)], "at {start}");
    }
}

#[test]
fn a_checkpoint_every_few_steps_is_not_taken_for_the_step() {
    let mut run = Simulator::new(4, 1);
    for step in 0..120 {
        (0..4).for_each(|rank| run.compute(rank, 1, 1000));
        run.meet(Meeting::Allreduce);
        if step % 10 == 9 {
            run.compute(0, 3, 6000);
        }
    }
    run.finalize();
    assert_eq!(TestTrace::new(run.lanes()).table(FOUND_LOOP, &Scope::whole(), "index").len(), 120);
}
