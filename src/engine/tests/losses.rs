//! The account and the waits behind it, against the books that the simulator keeps.

use super::fixture::*;
use crate::analysis::waits::reports::causes::CausesBy;
use crate::analysis::waits::reports::critical_path::CriticalPathBy;
use crate::analysis::waits::reports::wait_states::WaitsBy;
use crate::analysis::{Report, Scope};
use crate::model::*;
use crate::store::Budget;
use proptest::prelude::*;
use std::collections::BTreeMap;
use strum::VariantArray;

fn by_key(trace: &TestTrace, report: Report, scope: &Scope, keys: &str) -> BTreeMap<String, i64> {
    let entry = |row: String| {
        let (key, ns) = row.rsplit_once(' ').unwrap();
        (key.to_owned(), ns.parse().unwrap())
    };
    trace.table(report, scope, keys).into_iter().map(entry).collect()
}

fn losses(trace: &TestTrace, scope: &Scope) -> BTreeMap<String, i64> {
    by_key(trace, Report::Losses, scope, "kind time_ns")
}

fn random_program(random: &mut Random) -> PlantedProgram {
    let faults = [random.pick(Fault::VARIANTS), random.pick(Fault::VARIANTS)];
    PlantedProgram::random(random.below(1 << 40), &faults)
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn the_account_adds_up_in_any_range(seed: u64) {
        let mut random = Random(seed);
        let run = random_program(&mut random).simulate();
        let trace = TestTrace::new(run.lanes());
        let from = random.ns_below(run.end() as u64);
        let to = from + 1 + random.ns_below((run.end() - from) as u64);
        for scope in [between(0, run.end()), between(from, to)] {
            let account = losses(&trace, &scope);
            prop_assert!(account.values().all(|&ns| ns >= 0), "{account:?}");
            let total_ns: i64 = account.values().sum();
            prop_assert_eq!(total_ns, scope.span.ns() * run.lanes().len() as i64);
            let work_ns: i64 = run.work.iter().map(|span| span.intersect(scope.span).ns()).sum();
            prop_assert_eq!(account["useful"], work_ns);
        }
    }

    /// The smallest budget cuts these runs into many slices.
    #[test]
    fn each_pattern_has_the_waiting_that_was_simulated(seed: u64) {
        let mut program = random_program(&mut Random(seed));
        program.iterations *= 3;
        let run = program.simulate();
        let trace = TestTrace::in_memory_of(run.lanes(), Budget::MIN_MEMORY);
        let whole = Scope::whole();
        let found = by_key(&trace, Report::Waits(WaitsBy::Pattern), &whole, "pattern wait_ns");
        let expected = run.waiting_ns.iter().map(|(pattern, ns)| (pattern.to_string(), *ns));
        prop_assert_eq!(&found, &expected.collect(), "{:?}", program);

        let caused_ns = trace.total(Report::Causes(CausesBy::Rank), &whole, "caused_ns");
        prop_assert_eq!(caused_ns, found.values().sum::<i64>());
        // The path has the work and the calls' own time, which is small.
        let path = by_key(&trace, Report::CriticalPath(CriticalPathBy::Region), &whole, "region time_ns");
        prop_assert_eq!(path.values().sum::<i64>(), run.end());
        let is_work = |region: &str| region.starts_with('f') || region == "(buffer flush)";
        let work_ns: i64 = path.iter().filter(|(region, _)| is_work(region)).map(|(_, ns)| ns).sum();
        prop_assert!(work_ns > run.end() * 9 / 10, "{path:?} for {program:?}");
    }
}

#[test]
fn what_is_nested_in_an_mpi_call_is_mpi_time() {
    let mut run = ranks(1);
    run[0].work(1, [0, 100]);
    run[0].enter(100, MPI);
    run[0].work(3, [110, 390]);
    run[0].leave(400);
    run[0].enter(400, named("MPI_File_write_all"));
    run[0].work(3, [400, 450]);
    run[0].leave(500);
    let rows = TestTrace::new(&run).table(Report::Losses, &Scope::whole(), "kind time_ns");
    assert_eq!(rows, ["useful 100", "transfer 300", "files 100"]);
}

#[test]
fn a_helper_thread_and_a_main_thread_that_only_joins_dilute_no_share() {
    let mut run = vec![TestLane::default(); 4];
    run[0].work(1, [0, 10]);
    run[0].work(named("pthread_join"), [10, 1_000]);
    run[1].work(1, [0, 1_000]);
    run[2].work(1, [0, 500]);
    run[3].work(named("pthread_cond_wait"), [0, 990]);
    run[3].work(1, [990, 995]);
    let trace = TestTrace::new(&run);
    assert_eq!(trace.table(Report::Losses, &Scope::whole(), "kind time_ns"), ["useful 1500"]);
    let waits = trace.table(Report::Waits(WaitsBy::Pattern), &Scope::whole(), "pattern wait_ns");
    assert_eq!(waits, ["wait_at_join 990"]);
}

#[test]
fn a_thread_waits_for_a_signal_and_for_tasks() {
    let mut run = vec![TestLane::default(); 2];
    run[0].work(3, [0, 300]);
    run[0].work(named("pthread_cond_signal"), [300, 301]);
    run[1].work(1, [0, 100]);
    run[1].work(named("pthread_cond_wait"), [100, 305]);
    // Thread 1 runs a task that thread 0 creates late, and then waits for.
    run[1].enter(305, BARRIER);
    run[0].work(5, [301, 400]);
    run[0].work(named("!$omp create task"), [400, 402]);
    run[1].enter(403, named("!$omp task"));
    run[1].work(7, [403, 900]);
    run[1].leave(900);
    run[0].work(named("!$omp taskwait"), [402, 900]);
    run[0].work(BARRIER, [900, 901]);
    run[1].leave(901);
    let trace = TestTrace::new(&run);
    assert_eq!(
        trace.table(Report::Waits(WaitsBy::Pattern), &Scope::whole(), "pattern wait_ns"),
        ["wait_for_task 498", "wait_at_condition 200", "idle_between_tasks 95"]
    );
    let causes = trace.table(Report::Causes(CausesBy::Region), &Scope::whole(), "region caused_ns");
    assert_eq!(causes[..3], ["f7 497", "f3 200", "f5 95"]);
}

#[test]
fn a_call_that_ends_microseconds_before_its_partner_comes_has_still_waited() {
    const MS: i64 = 1_000_000;
    let mut run = ranks(2);
    run[0].mpi_call([0, 60 * MS], &[send(1, None)]);
    run[1].mpi_call([60 * MS + 90_000, 61 * MS], &[receive(0, None)]);
    run[0].collective_call([61 * MS, 121 * MS], collective("fence", WORLD));
    run[1].collective_call([121 * MS + 90_000, 122 * MS], collective("fence", WORLD));
    let mut rows = TestTrace::new(&run).table(
        Report::Waits(WaitsBy::Pattern),
        &between(0, 121 * MS),
        "pattern wait_ns",
    );
    rows.sort();
    assert_eq!(rows, ["late_receiver 60000000", "wait_at_fence 60000000"]);
}

#[test]
fn on_an_inter_communicator_a_member_waits_only_for_the_other_group() {
    // Rank 0 is one group. Rank 1 is the root, and rank 2 is in the root's group.
    let mut run = ranks(3);
    let roots = [Root::Peer(0), Root::Own, Root::None];
    for ((lane, entry), root) in run.iter_mut().zip([30, 10, 90]).zip(roots) {
        lane.work(1, [0, entry]);
        lane.collective_call([entry, 100], CollectiveCall { root, ..collective("reduce", INTER) });
    }
    let rows = TestTrace::new(&run).table(
        Report::Waits(WaitsBy::Rank),
        &Scope::whole(),
        "pattern rank wait_ns",
    );
    assert_eq!(rows, ["early_reduce 1 20"]);
}

#[test]
fn file_calls_that_only_happen_to_overlap_are_no_collective() {
    let mut run = ranks(2);
    for (lane, start) in run.iter_mut().zip([0, 300]) {
        lane.work(1, [0, start]);
        lane.work(named("MPI_File_write_all"), [start, start + 1_000]);
        lane.work(1, [start + 1_000, 2_000]);
    }
    let rows = TestTrace::new(&run).table(Report::Losses, &Scope::whole(), "kind time_ns");
    assert_eq!(rows, ["useful 2000", "files 2000"]);
}

#[test]
fn the_threads_have_an_efficiency_of_their_own() {
    let mut run = Simulator::new(2, 4);
    for (rank, serial_ns) in [(0, 400_000_000), (1, 0)] {
        run.compute(run.lane(rank, 0), 3, serial_ns);
        run.parallel(rank, &[], |run| {
            for thread in 0..4 {
                run.compute(run.lane(rank, thread), 1, 400_000_000);
            }
        });
    }
    run.finalize();
    // Of 0.8 s, the ranks are outside MPI for 0.8 and 0.4. Their eight threads work 3.6 s in all.
    let trace = TestTrace::new(run.lanes());
    for (key, expected) in [("parallel", 0.75), ("hybrid", 3.6 / 6.4), ("threads", 0.75)] {
        let found: f64 = trace.table(Report::Efficiency, &Scope::whole(), key)[0].parse().unwrap();
        assert!((found - expected).abs() < 1e-4, "{key}: {found} for {expected}");
    }
}
