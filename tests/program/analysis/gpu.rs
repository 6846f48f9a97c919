//! What the commands say of simulated trainings. Each gain is compared with a second simulation, in
//! which the fault is mended.

use crate::runner::{Home, assert_contains, finish, lines_of};
use crate::support::training::{DATA_LOADER, GEMM, Step, Training};
use crate::traces::fixture;
use serde_json::Value;
use std::path::PathBuf;

const MS: u64 = 1_000_000;
/// The host stays in step with its GPU, as when it logs the loss.
const LOGGING: Step = Step { reads_loss: true, ..Step::HEALTHY };

struct Run {
    home: Home,
    training: Training,
    trace: PathBuf,
    ns: u64,
}

impl Run {
    fn of(training: Training, step_of: impl Fn(usize, usize) -> Step) -> Run {
        let home = Home::new();
        let trace = home.path("run");
        let ns = training.write(&trace, step_of);
        Run { home, training, trace, ns }
    }

    /// Returns the findings, having checked their kinds and ranks.
    #[track_caller]
    fn findings(&self, expected: &[&str]) -> Vec<Value> {
        let rows = self.home.rows("findings", &self.trace);
        assert_eq!(lines_of(&rows, "kind ranks"), expected, "{rows:#?}");
        rows
    }

    #[track_caller]
    fn assert_gain(&self, row: &Value, mended: impl Fn(usize, usize) -> Step) {
        let true_ns = (self.ns - self.training.write(&self.home.path("mended"), mended)) as f64;
        let error = row["gain_ns"].as_f64().unwrap() / true_ns - 1.0;
        assert!(error.abs() < 0.1, "the true gain is {true_ns}: {row:#}");
    }
}

#[test]
fn a_healthy_training_has_no_findings() {
    for step in [Step::HEALTHY, LOGGING] {
        let run = Run::of(Training::SMALL, |_, _| step);
        run.findings(&[]);
        assert_eq!(run.home.diagnostics(&run.trace), "");
        assert_eq!(run.home.json("info", &run.trace)["collectives"], 40);
        assert_eq!(run.home.rows("iterations", &run.trace).len(), 10);
    }
}

/// The delays are shorter and longer than the time from one bucket to the next.
#[test]
fn a_rank_that_loads_slowly_is_named_however_the_buckets_carry_its_delay() {
    for (ranks, load_ns) in [(4, 3 * MS / 2), (4, 30 * MS), (40, 8 * MS)] {
        let slow = Step { load_ns, ..LOGGING };
        let run =
            Run::of(
                Training { ranks, ..Training::SMALL },
                |rank, _| if rank == 2 { slow } else { LOGGING },
            );
        let finding = &run.findings(&["slow_rank 2"])[0];
        assert_eq!(finding["region"], DATA_LOADER);
        run.assert_gain(finding, |_, _| LOGGING);
        let cause = &run.home.rows("causes --regions nccl", &run.trace)[0];
        assert!(cause["share"].as_f64().unwrap() > 0.99, "{cause}");
        assert_eq!(run.home.rows("iterations", &run.trace)[5]["slowest_rank"], 2);
    }
}

/// Each of the late rank's all-reduces ends just between two kernels of the others.
#[test]
fn a_stream_is_not_taken_to_wait_for_what_ends_between_its_kernels() {
    let training = Training { layers: 500, layers_per_bucket: 50, steps: 3, ..Training::SMALL };
    let run = Run::of(training, |rank, _| Step {
        load_ns: if rank == 0 { 10 * MS } else { MS },
        kernel_ns: 30_000,
        ..LOGGING
    });
    run.findings(&["slow_rank 0"]);
}

#[test]
fn a_slow_gpu_is_named_with_its_kernel() {
    for usual in [Step::HEALTHY, LOGGING] {
        let slow = Step { kernel_ns: 700_000, ..usual };
        let run = Run::of(Training::SMALL, |rank, _| if rank == 1 { slow } else { usual });
        let finding = &run.findings(&["slow_rank 1"])[0];
        assert_eq!(finding["region"], GEMM);
        assert_contains(finding["text"].as_str().unwrap(), "in cutlass::gemm,");
        run.assert_gain(finding, |_, _| usual);
        let on_path = &run.home.rows("critical-path", &run.trace)[0];
        assert_eq!(lines_of(std::slice::from_ref(on_path), "rank region"), [format!("1 {GEMM}")]);
    }
}

#[test]
fn a_slow_gpu_and_a_checkpoint_on_another_rank_are_told_apart() {
    let step_of = |rank, number, checkpoint_ns| match (rank, number) {
        (1, _) => Step { kernel_ns: 600_000, ..LOGGING },
        (3, 4) => Step { checkpoint_ns, ..LOGGING },
        _ => LOGGING,
    };
    let run = Run::of(Training::SMALL, |rank, number| step_of(rank, number, 100 * MS));
    let findings = run.findings(&["stall 3", "slow_rank 1"]);
    assert_eq!(findings[0]["region"], "save_checkpoint");
    run.assert_gain(&findings[0], |rank, number| step_of(rank, number, 0));
}

#[test]
fn each_reason_for_an_idle_gpu_has_its_finding_and_its_gain() {
    let small = Step { kernel_ns: 22_000, load_ns: 1000, ..Step::HEALTHY };
    let cases = [
        (
            "gpu_input",
            "data_loading",
            Step { load_ns: 10 * MS, ..LOGGING },
            Step { load_ns: 0, ..LOGGING },
        ),
        (
            "gpu_host",
            "host_call",
            Step { checkpoint_ns: 40 * MS, ..Step::HEALTHY },
            Step { checkpoint_ns: 19 * MS, ..Step::HEALTHY },
        ),
        (
            "gpu_launch",
            "small_launches",
            Step { kernel_ns: 2000, ..small },
            Step { kernel_ns: 2000, operator_ns: 100, ..small },
        ),
        (
            "gpu_sync",
            "synchronisation",
            Step { checkpoint_ns: 10 * MS, ..LOGGING },
            Step { checkpoint_ns: 10 * MS, ..Step::HEALTHY },
        ),
    ];
    for (kind, reason, faulty, mended) in cases {
        let run = Run::of(Training { ranks: 1, steps: 40, ..Training::SMALL }, |_, _| faulty);
        run.assert_gain(&run.findings(&[&format!("{kind} null")])[0], |_, _| mended);
        let reasons = run.home.rows("gpu --by reason", &run.trace);
        assert_eq!(reasons[0]["reason"], reason);
        let idle_ns: i64 = reasons.iter().map(|row| row["idle_ns"].as_i64().unwrap()).sum();
        assert_eq!(run.home.rows("gpu", &run.trace)[0]["idle_ns"], idle_ns);
    }
}

#[test]
fn slow_communication_blames_no_rank_and_is_not_called_mpi() {
    let run = Run::of(Training { transfer_ns: 6 * MS, ..Training::SMALL }, |_, _| LOGGING);
    let finding = &run.findings(&["gpu_communication null"])[0];
    let fast_ns =
        Training { transfer_ns: 0, ..run.training }.write(&run.home.path("fast"), |_, _| LOGGING);
    assert!(finding["gain_ns"].as_u64().unwrap().abs_diff(run.ns - fast_ns) < MS, "{finding}");
    for report in
        ["findings", "losses", "efficiency", "profile --by group", "profile --by rank", "waits"]
    {
        let text = run.home.run(&format!("report {report}"), &run.trace).assert_success().out;
        assert!(!text.contains("MPI"), "{text}");
    }
}

#[test]
fn a_prediction_crosses_between_host_and_gpu() {
    let run = Run::of(Training::SMALL, |_, _| Step { load_ns: 2 * MS, ..LOGGING });
    assert_eq!(run.home.rows("what-if", &run.trace)[0]["after_ns"], run.ns);
    // The kernels become so short that the host sets the pace.
    for (factor, kernel_ns) in [(0.5, 250_000), (0.01, 5000), (3.0, 1_500_000)] {
        let mut command = run.home.command("report what-if --format json", Some(&run.trace));
        command.arg(format!("--scale={GEMM}={factor}"));
        let after_ns = finish(&mut command).json()[0]["after_ns"].as_f64().unwrap();
        let changed = Step { load_ns: 2 * MS, kernel_ns, ..LOGGING };
        let true_ns = run.training.write(&run.home.path("changed"), |_, _| changed) as f64;
        assert!((after_ns / true_ns - 1.0).abs() < 0.02, "{after_ns} for {true_ns}");
    }
}

#[test]
fn the_clocks_of_two_hosts_are_aligned_by_the_collectives() {
    for clock_offset_ns in [700_000, 3000 * MS] {
        let slow = Step { load_ns: 8 * MS, ..LOGGING };
        let training = Training { clock_offset_ns, ..Training::SMALL };
        let run = Run::of(training, |rank, _| if rank == 2 { slow } else { LOGGING });
        assert_eq!(run.home.diagnostics(&run.trace), "clocks_repaired 1");
        let info = run.home.json("info", &run.trace);
        assert_eq!(info["collectives"], 40);
        assert!(info["duration_ns"].as_u64().unwrap().abs_diff(run.ns) < 10_000, "{info}");
        run.findings(&["slow_rank 2"]);
    }
}

/// By their order alone, rank 1's collectives would be those of the step before on the others.
#[test]
fn windows_that_differ_by_a_step_are_matched_by_their_times() {
    let run = Run::of(Training::SMALL, |rank, number| Step {
        is_recorded: number != if rank == 1 { 0 } else { 9 },
        ..LOGGING
    });
    assert_eq!(run.home.json("info", &run.trace)["collectives"], 32);
    assert_eq!(run.home.diagnostics(&run.trace), "uncertain_match 16");
    let findings = lines_of(&run.home.rows("findings", &run.trace), "kind");
    assert!(findings.iter().all(|kind| kind == "start_up"), "{findings:?}");
}

/// The figures are worked out in the fixture's README.
#[test]
fn the_time_of_each_gpu_is_split_exactly() {
    let home = Home::new();
    let trace = fixture("trace-event/nccl");
    let keys =
        "rank span_ns compute_ns communication_ns overlap_ns waiting_ns memory_only_ns idle_ns";
    assert_eq!(
        home.columns("gpu", &trace, keys),
        "0 1000000 400000 600000 100000 450000 50000 50000, 1 1000000 750000 150000 0 0 0 100000"
    );
    let row = &home.rows("gpu --communication ^DISPATCH", &trace)[1];
    assert_eq!((&row["compute_ns"], &row["communication_ns"]), (&650_000.into(), &250_000.into()));
    assert_eq!(home.rows("gpu", &trace)[1]["compute_ns"], 750_000);
    home.run("report gpu --communication nothing", &trace)
        .assert_failure(1, &["matches no kernel"]);
}
