//! Predictions against simulations in which the change is really made.

use super::fixture::*;
use crate::analysis::findings::report::FindingsBy;
use crate::analysis::{QueryContext, Report, Scope, ScopedReport, predict_times};
use crate::engine::ReportQuery;
use crate::model::*;
use proptest::prelude::*;

/// It cuts a run into slices of a few hundred events.
const SCANT_MEMORY: u64 = 60_000;

fn scale(region: u32, factor: f64, on: &str) -> Change {
    Change::Scale { region: name_of(RegionId(region)), factor, on: on.into() }
}

fn balance(region: u32) -> Change {
    Change::Balance { region: name_of(RegionId(region)) }
}

fn end_of(lanes: &[TestLane]) -> i64 {
    lanes.iter().map(|lane| lane.end().0).max().unwrap()
}

fn predicted_end(trace: &TestTrace, changes: &[Change]) -> i64 {
    trace.total(Report::WhatIf(changes.to_vec()), &Scope::whole(), "after_ns")
}

fn warnings(trace: &TestTrace, changes: &[Change]) -> String {
    let report = ScopedReport { report: Report::WhatIf(changes.to_vec()), scope: Scope::whole() };
    trace.ask(ReportQuery { report, max_rows: 1 }).notes.join(" ")
}

#[track_caller]
fn assert_near(ns: i64, right_ns: i64, tolerance_ns: i64, what: impl std::fmt::Debug) {
    assert!((ns - right_ns).abs() <= tolerance_ns, "{ns} for {right_ns} in {what:?}");
}

/// Returns random changes, and the lanes of the program run with them.
fn changed_program(seed: u64, rounds: usize) -> (Vec<Change>, Vec<TestLane>) {
    let mut random = Random(!seed);
    let everywhere = (random.pick(&WORK_REGIONS), random.pick(&[0.0, 0.5, 1.0, 3.0]));
    let on_one_rank = (random.pick(&WORK_REGIONS), random.pick(&[0.0, 0.5, 2.0]));
    let rank = random.index_below(2);
    let is_ideal = random.below(2) == 0;

    let mut changes = vec![
        scale(everywhere.0, everywhere.1, ""),
        scale(on_one_rank.0, on_one_rank.1, &rank.to_string()),
    ];
    changes.extend(is_ideal.then_some(Change::IdealNetwork));
    let factor = |region: u32, on: usize| {
        let first = if region == everywhere.0 { everywhere.1 } else { 1.0 };
        first * if (region, on) == (on_one_rank.0, rank) { on_one_rank.1 } else { 1.0 }
    };
    let call_ns = if is_ideal { 0 } else { Speeds::RECORDED.call_ns };
    (changes, run_random_program(seed, rounds, &Speeds { factor: &factor, call_ns }))
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn the_run_time_is_that_of_the_changed_program(seed: u64) {
        let recorded = run_random_program(seed, 400, &Speeds::RECORDED);
        let (changes, changed) = changed_program(seed, 400);
        let trace = TestTrace::new(&recorded);
        prop_assert_eq!(predicted_end(&trace, &[]), end_of(&recorded));
        prop_assert_eq!(predicted_end(&trace, &changes), end_of(&changed));

        // With little memory, the shift at an old message is interpolated.
        let trace = TestTrace::in_memory_of(&recorded, SCANT_MEMORY);
        prop_assert_eq!(predicted_end(&trace, &[]), end_of(&recorded));
        let right_ns = end_of(&changed);
        assert_near(predicted_end(&trace, &changes), right_ns, right_ns / 500, &changes);
    }

    #[test]
    fn every_event_has_the_time_that_it_has_in_the_changed_program(seed: u64) {
        let recorded = run_random_program(seed, 1500, &Speeds::RECORDED);
        let (changes, changed) = changed_program(seed, 1500);
        // That makes several slices, and keeps every message in the history.
        let trace = TestTrace::new(&recorded);
        let context = QueryContext {
            index: trace.index(),
            files: trace.trace.indexed.as_ref(),
            scope: &Scope::whole(),
            memory_bytes: 400_000,
            cancel: &Cancel::default(),
            progress: &|_| {},
        };
        let times = predict_times(&context, &changes).unwrap();
        for ((recorded, changed), map) in recorded.iter().zip(&changed).zip(&times.maps) {
            let mut reader = map.reader(&times.segments);
            for (recorded, changed) in recorded.events.iter().zip(&changed.events) {
                prop_assert_eq!(reader.predicted(recorded.time).unwrap(), changed.time);
            }
        }
    }

    #[test]
    fn the_regions_to_optimise_have_the_gains_of_the_changed_programs(seed: u64) {
        let recorded = run_random_program(seed, 200, &Speeds::RECORDED);
        let rows = TestTrace::new(&recorded).table(Report::Optimise, &Scope::whole(), "region gain_ns");
        prop_assert_eq!(rows.len(), WORK_REGIONS.len());
        for row in rows {
            let (name, gain_ns) = row.split_once(' ').unwrap();
            let factor = |region, _| if name_of(RegionId(region)) == name { 0.8 } else { 1.0 };
            let changed = run_random_program(seed, 200, &Speeds { factor: &factor, ..Speeds::RECORDED });
            // The simulation rounds each of up to 600 calls down.
            assert_near(gain_ns.parse().unwrap(), end_of(&recorded) - end_of(&changed), 600, name);
        }
    }

    #[test]
    fn transfer_efficiency_is_that_of_the_program_on_an_ideal_network(seed: u64) {
        let recorded = run_random_program(seed, 200, &Speeds::RECORDED);
        let ideal = run_random_program(seed, 200, &Speeds { call_ns: 0, ..Speeds::RECORDED });
        let keys = "communication serialisation transfer";
        let row = TestTrace::new(&recorded).table(Report::Efficiency, &Scope::whole(), keys);
        let shares: Vec<f64> = row[0].split(' ').map(|share| share.parse().unwrap()).collect();
        prop_assert!((shares[2] - end_of(&ideal) as f64 / end_of(&recorded) as f64).abs() < 1e-6);
        prop_assert!((shares[1] * shares[2] - shares[0]).abs() < 1e-6);
    }
}

proptest! {
    #![proptest_config(cases(10))]

    /// These programs have threads, locks, polling, one-sided epochs and bare collectives.
    #[test]
    fn halving_a_planted_cause_gives_the_program_with_half_of_it(seed: u64) {
        use Fault::*;
        let faults = [SlowRank, TwoSlowRanks, SlowThread, Stall, Moving, Wavefront, SerialSection, Lock];
        for (fault, seed) in faults.into_iter().zip(seed / 2..) {
            let mut program = PlantedProgram::random(seed, &[fault]);
            let run = program.simulate();
            let changes = [scale(program.causes[0].region, 0.5, "")];
            program.causes[0].ns /= 2;
            let right_ns = program.simulate().end();
            for memory in [AMPLE_MEMORY, 10 * SCANT_MEMORY] {
                let trace = TestTrace::in_memory_of(run.lanes(), memory);
                prop_assert_eq!(predicted_end(&trace, &[]), run.end());
                // A polling loop notices its message up to one poll late.
                assert_near(predicted_end(&trace, &changes), right_ns, right_ns / 25, &program);
            }
        }
    }

    #[test]
    fn a_finding_has_the_gain_of_the_program_without_its_cause(seed: u64) {
        use Fault::*;
        let faults = [SlowRank, TwoSlowRanks, SlowThread, Stall, Lock, Flush, Moving, Wavefront, SerialSection];
        for (fault, seed) in faults.into_iter().zip(seed / 2..) {
            let mut program = PlantedProgram::random(seed, &[fault]);
            let run = program.simulate();
            // Work that is shared does not vanish.
            program.causes[0].ns = match fault {
                Moving | Wavefront => program.causes[0].ns / program.ranks as i64,
                SerialSection => program.causes[0].ns / program.threads as i64,
                _ => 0,
            };
            let report = Report::Findings(FindingsBy::Gain);
            let gains: Vec<[i64; 1]> = TestTrace::new(run.lanes()).numbers(report, &Scope::whole(), "gain_ns");
            let right_ns = run.end() - program.simulate().end();
            assert_near(gains[0][0], right_ns, run.end() / 20, &program);
            prop_assert!(gains.is_sorted_by(|a, b| a >= b));
        }
    }
}

/// Four ranks do 40 iterations of 1 ms in region 1, and of `ns` in region 3.
fn iterations_with(ns: impl Fn(usize, usize) -> i64) -> Simulator {
    let mut run = Simulator::new(4, 1);
    for iteration in 0..40 {
        for rank in 0..4 {
            run.compute(rank, 1, 1_000_000);
            if ns(rank, iteration) > 0 {
                run.compute(rank, 3, ns(rank, iteration));
            }
        }
        run.meet(Meeting::Allreduce);
    }
    run.finalize();
    run
}

#[test]
fn a_balanced_region_is_shared_in_each_iteration_even_with_ranks_that_never_call_it() {
    let even = iterations_with(|_, _| 200_000).end();
    let uneven: [fn(usize, usize) -> i64; 3] = [
        |rank, _| [500_000, 100_000, 100_000, 100_000][rank],
        |rank, _| if rank < 2 { 400_000 } else { 0 },
        |rank, iteration| if rank == iteration % 4 { 800_000 } else { 0 },
    ];
    for (case, ns) in uneven.into_iter().enumerate() {
        let trace = TestTrace::new(iterations_with(ns).lanes());
        assert_near(predicted_end(&trace, &[balance(3)]), even, 100, case);
    }
}

#[test]
fn a_change_applies_only_within_the_range() {
    let run = iterations_with(|rank, _| if rank == 0 { 999_000 } else { 0 });
    // MPI_Init takes 1 µs, and each iteration 2 ms.
    let ten_iterations = between(1_000, 20_001_000);
    let report = Report::WhatIf(vec![scale(3, 0.0, "")]);
    assert_eq!(TestTrace::new(run.lanes()).total(report, &ten_iterations, "gain_ns"), 9_990_000);
}

#[test]
fn a_large_cost_with_little_gain_says_who_is_just_behind() {
    let mut run = Simulator::new(4, 1);
    for _ in 0..40 {
        for rank in 0..4 {
            run.compute(rank, 1, 1_000_000);
        }
        run.compute(0, 3, 1_000_000);
        run.compute(2, 5, 900_000);
        run.meet(Meeting::Allreduce);
    }
    run.finalize();
    let trace = TestTrace::new(run.lanes());
    let report = || Report::Findings(FindingsBy::Gain);
    let rows = trace.table(report(), &Scope::whole(), "ranks gain_ns prediction");
    assert!(rows[0].starts_with("0 4000000 ") && rows[0].ends_with("rank 2 is next."), "{rows:?}");
}

#[test]
fn workers_that_ask_for_their_jobs_share_them_anew() {
    let run = |prepare_ns, job_ns: [i64; 3]| run_master_and_workers(prepare_ns, &job_ns);
    // The master is the bottleneck, so ranks 1 and 2 get all the jobs that they can take.
    let trace = TestTrace::new(&run(400_000, [500_000; 3]));
    let faster_master = [scale(1, 0.0, "0")];
    assert!(warnings(&trace, &faster_master).contains("wildcard"));

    let trace = TestTrace::new(&run(10_000, [1_000_000, 2_000_000, 4_000_000]));
    let faster_worker = [scale(3, 0.25, "3")];
    let right_ns = end_of(&run(10_000, [1_000_000, 2_000_000, 1_000_000]));
    assert_near(predicted_end(&trace, &faster_worker), right_ns, right_ns / 10, "a faster worker");
    assert!(warnings(&trace, &faster_worker).contains("equally much to do"));
}

#[test]
fn a_receive_without_a_sender_keeps_its_length_and_is_warned_of() {
    let mut lanes = ranks(2);
    lanes[0].work(1, [0, 10]);
    lanes[1].call_with(named("MPI_Recv"), [0, 5_000], &[receive(0, None)]);
    let trace = TestTrace::new(&lanes);
    assert_eq!(predicted_end(&trace, &[Change::IdealNetwork]), 5_000);
    assert!(warnings(&trace, &[]).contains("partner is missing"));
}

#[test]
fn waits_for_each_other_end_and_are_warned_of() {
    let mut lanes = ranks(2);
    for (rank, lane) in lanes.iter_mut().enumerate() {
        let peer = 1 - rank as u32;
        lane.work(1, [0, 1_000]);
        lane.call_with(named("MPI_Recv"), [1_000, 2_000], &[receive(peer, None)]);
        lane.mpi_call([2_010, 2_020], &[send(peer, None)]);
    }
    let trace = TestTrace::new(&lanes);
    assert_eq!(predicted_end(&trace, &[]), 2_020);
    assert_eq!(predicted_end(&trace, &[scale(1, 0.5, "")]), 1_520);
    assert!(warnings(&trace, &[]).contains("1 cycle"));
}

#[test]
fn a_main_thread_waits_for_every_thread_that_it_joins() {
    let mut lanes = [0, 0, 0].map(TestLane::of_rank);
    lanes[1].work(3, [10, 1_000]);
    lanes[2].work(1, [10, 600]);
    lanes[0].work(5, [0, 10]);
    lanes[0].work(named("pthread_join"), [10, 1_001]);
    lanes[0].work(named("pthread_join"), [1_001, 1_002]);
    lanes[0].work(5, [1_002, 2_002]);
    let trace = TestTrace::new(&lanes);
    assert_eq!(predicted_end(&trace, &[scale(3, 0.0, "")]), 1_602);
    // The threads are created later, too.
    assert_eq!(predicted_end(&trace, &[scale(5, 2.0, "")]), 3_012);
}

#[test]
fn a_sender_that_is_far_ahead_can_become_the_slow_one() {
    let with_sender = |ns| {
        let mut run = Simulator::new(2, 1);
        for _ in 0..5_000 {
            run.compute(0, 1, ns);
            run.compute(1, 3, 50_000);
            run.pass(0, 1);
        }
        run
    };
    let right_ns = with_sender(100_000).end();
    for memory_bytes in [AMPLE_MEMORY, 2_000_000] {
        let trace = TestTrace::in_memory_of(with_sender(1_000).lanes(), memory_bytes);
        let predicted_ns = predicted_end(&trace, &[scale(1, 100.0, "")]);
        assert_near(predicted_ns, right_ns, right_ns / 1000, memory_bytes);
    }
}
