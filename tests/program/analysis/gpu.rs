//! What the commands say of simulated trainings. Each gain is compared with a second simulation, in
//! which the fault is mended.

use crate::runner::{Home, assert_contains, finish, lines_of};
use crate::support::training::{DATA_LOADER, GEMM, Step, Training};
use crate::traces::fixture;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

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
        self.assert_gain_within(0.1, row, mended);
    }

    #[track_caller]
    fn assert_gain_within(&self, share: f64, row: &Value, mended: impl Fn(usize, usize) -> Step) {
        let true_ns = (self.ns - self.training.write(&self.home.path("mended"), mended)) as f64;
        let error = row["gain_ns"].as_f64().unwrap() / true_ns - 1.0;
        assert!(error.abs() < share, "the true gain is {true_ns}: {row:#}");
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
    assert_contains(findings[0]["when"].as_str().unwrap(), "in step 4,");
    run.assert_gain(&findings[0], |rank, number| step_of(rank, number, 0));
}

#[test]
fn the_gain_is_right_where_a_gpu_is_slow_only_for_a_while() {
    for (steps, kernel_ns, kind) in [(5..6, 2 * MS, "stall 1"), (5..10, MS, "slow_rank 1")] {
        let slow = Step { kernel_ns, ..LOGGING };
        let step_of =
            |rank, number| if rank == 1 && steps.contains(&number) { slow } else { LOGGING };
        let run = Run::of(Training::SMALL, step_of);
        run.assert_gain(&run.findings(&[kind])[0], |_, _| LOGGING);
        // The gain is the same if only the ranks that wait are looked at.
        run.assert_gain(&run.home.rows("findings --ranks 2-3", &run.trace)[0], |_, _| LOGGING);
    }
}

#[test]
fn the_excess_of_a_slow_gpu_is_taken_from_the_steps_that_have_it() {
    for (usual, first_slow) in [(LOGGING, 0), (LOGGING, 18), (Step::HEALTHY, 18)] {
        let slow = Step { kernel_ns: 800_000, ..usual };
        let step_of = |rank, number| if rank == 1 && number >= first_slow { slow } else { usual };
        let run =
            Run::of(Training { steps: 30, layers_per_bucket: 20, ..Training::SMALL }, step_of);
        run.assert_gain_within(0.01, &run.findings(&["slow_rank 1"])[0], |_, _| usual);
    }
}

#[test]
fn the_gain_is_right_where_every_third_of_many_steps_is_slow() {
    let training = Training { steps: 600, layers: 2, layers_per_bucket: 2, ..Training::SMALL };
    let slow = Step { kernel_ns: MS, ..LOGGING };
    let step_of = |rank, number| if rank == 1 && number % 3 == 0 { slow } else { LOGGING };
    let run = Run::of(training, step_of);
    let findings = run.home.rows("findings", &run.trace);
    assert_eq!(lines_of(&findings[..1], "kind ranks"), ["slow_rank 1"]);
    run.assert_gain_within(0.01, &findings[0], |_, _| LOGGING);
}

#[test]
fn a_stall_of_a_gpu_has_the_step_that_launched_it_although_the_host_is_ahead() {
    for stalled in [0, 5, 8] {
        let slow = Step { kernel_ns: 2 * MS, ..Step::HEALTHY };
        let step_of = |rank, step| if (rank, step) == (1, stalled) { slow } else { Step::HEALTHY };
        let run = Run::of(Training::SMALL, step_of);
        let finding = &run.findings(&["stall 1"])[0];
        assert_contains(finding["when"].as_str().unwrap(), &format!("in step {stalled},"));
        run.assert_gain(finding, |_, _| Step::HEALTHY);
    }
}

#[test]
fn a_comparison_does_not_take_an_idle_stream_for_work() {
    let before = Run::of(Training::SMALL, |_, _| LOGGING);
    let after = Run::of(Training { transfer_ns: 6 * MS, ..Training::SMALL }, |_, _| LOGGING);
    let said = finish(before.home.command("diff", Some(&before.trace)).arg(&after.trace)).out;
    assert_contains(&said, "No rank's work has changed much.");
    assert!(!said.contains("uninstrumented code"), "{said}");
}

#[test]
fn a_run_that_is_cut_short_does_not_pass_as_fast() {
    let [before, after] = [(); 2].map(|()| Run::of(Training::SMALL, |_, _| LOGGING));
    for rank in 0..4 {
        let file = after.trace.join(format!("rank{rank}.json"));
        let text = fs::read(&file).unwrap();
        fs::write(&file, &text[..text.len() / 2]).unwrap();
    }
    let mut command = before.home.command("diff --fail-if-slower 5%", Some(&before.trace));
    let ran = finish(command.arg(&after.trace));
    assert_eq!(ran.status, 1);
    assert_contains(&ran.errors, "is cut short");
}

/// Writes a pipeline, in which each stage takes 1 ms for a micro-batch. Each pair of
/// stages is on a host of its own.
fn write_pipeline(folder: &Path, stages: u64, batches: u64, steps: u64, clock_offset_us: u64) {
    const STAGE_US: u64 = 1000;
    const TRANSFER_US: u64 = 20;
    const LAUNCHING_US: u64 = 300;
    const TURN_US: u64 = STAGE_US + TRANSFER_US;
    fs::create_dir(folder).unwrap();
    for stage in 0..stages {
        let zero = 1000 + stage / 2 * clock_offset_us;
        let host_call = |name: &str, [start, length]: [u64; 2], arguments: Value| {
            json!({"ph": "X", "cat": "cuda_runtime", "name": name, "pid": 1, "tid": 1,
                "ts": zero + start, "dur": length, "args": arguments})
        };
        let mut events = Vec::new();
        let mut kernel = |name: &str, stream: u64, [start, end]: [u64; 2], mut arguments: Value| {
            let id = events.len() as u64;
            arguments["correlation"] = id.into();
            events.push(host_call("cudaLaunchKernel", [id, 1], json!({"correlation": id})));
            events.push(json!({"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": stream,
                "ts": zero + LAUNCHING_US + start, "dur": end - start, "args": arguments}));
        };
        for step in 0..steps {
            let step_start = step * (stages + batches - 1) * TURN_US;
            let step_end = step_start + (stages + batches - 1) * TURN_US;
            let mut ready = step_start;
            for batch in 0..batches {
                let start = step_start + (stage + batch) * TURN_US;
                if stage > 0 {
                    let receive = json!({"Collective name": "recv", "Src Rank": stage - 1});
                    kernel("ncclDevKernel_SendRecv", 20, [ready, start], receive);
                }
                ready = start + STAGE_US;
                kernel("stage", 7, [start, ready], json!({}));
                if stage + 1 < stages {
                    let send = json!({"Collective name": "send", "Dst Rank": stage + 1});
                    kernel("ncclDevKernel_SendRecv", 21, [ready, ready + TRANSFER_US], send);
                }
            }
            kernel("ncclDevKernel_AllReduce", 22, [ready, step_end], json!({}));
        }
        let length = steps * (stages + batches - 1) * TURN_US + 5;
        events.push(host_call("cudaDeviceSynchronize", [LAUNCHING_US, length], json!({})));
        let file = json!({"distributedInfo": {"rank": stage, "world_size": stages},
            "host_name": format!("node{}", stage / 2), "traceEvents": events});
        fs::write(folder.join(format!("rank{stage}.json")), file.to_string()).unwrap();
    }
}

#[test]
fn the_bubble_of_a_pipeline_is_named_whatever_the_clocks() {
    for clock_offset_us in [0, 300] {
        let home = Home::new();
        let trace = home.path("run");
        write_pipeline(&trace, 4, 5, 6, clock_offset_us);
        assert!(!home.diagnostics(&trace).contains("uncertain_match"));
        let findings = home.rows("findings", &trace);
        assert_eq!(lines_of(&findings, "title"), ["The pipeline fills and drains"]);
        // Each stage is idle for three turns in eight.
        let share = findings[0]["share"].as_f64().unwrap();
        assert!((share - 3.0 / 8.0).abs() < 0.03, "{share}");
    }
}

/// Writes 20 steps of a pipeline whose sends never block. Its stages take these microseconds.
fn write_buffered_pipeline(folder: &Path, stage_us: [u64; 3]) {
    fs::create_dir(folder).unwrap();
    let mut sent = [0; 20];
    for (stage, work_us) in (0_i64..).zip(stage_us) {
        let mut events = Vec::new();
        let mut kernel = |name: &str, [start, end]: [u64; 2], mut arguments: Value| {
            let id = events.len();
            arguments["correlation"] = id.into();
            events.push(json!({"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel",
                "pid": 1, "tid": 1, "ts": id, "dur": 1, "args": {"correlation": id}}));
            events.push(json!({"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7,
                "ts": start, "dur": end - start, "args": arguments}));
        };
        let mut now = 200;
        for sent in &mut sent {
            if stage > 0 {
                let received = now.max(*sent) + 20;
                let receive = json!({"Collective name": "recv", "Src Rank": stage - 1});
                kernel("ncclDevKernel_SendRecv", [now, received], receive);
                now = received;
            }
            kernel("stage", [now, now + work_us], json!({}));
            now += work_us;
            if stage < 2 {
                let send = json!({"Collective name": "send", "Dst Rank": stage + 1});
                kernel("ncclDevKernel_SendRecv", [now, now + 20], send);
                *sent = now;
                now += 20;
            }
        }
        events.push(json!({"ph": "X", "cat": "cuda_runtime", "name": "cudaDeviceSynchronize",
            "pid": 1, "tid": 1, "ts": 200, "dur": now - 195}));
        let file = json!({"distributedInfo": {"rank": stage, "world_size": 3}, "host_name": "n",
            "traceEvents": events});
        fs::write(folder.join(format!("rank{stage}.json")), file.to_string()).unwrap();
    }
}

#[test]
fn a_slow_stage_is_named_even_if_no_other_is_seen_to_wait() {
    for slow in 0..3 {
        let home = Home::new();
        let trace = home.path("run");
        let mut stage_us = [4000; 3];
        stage_us[slow] = 9000;
        write_buffered_pipeline(&trace, stage_us);
        let findings = home.rows("findings", &trace);
        assert_eq!(findings[0]["title"], format!("Rank {slow} computes for longer"));
        let gain_ms = findings[0]["gain_ns"].as_f64().unwrap() / 1e6;
        assert!((gain_ms - 20.0 * 5.0).abs() < 10.0, "{findings:?}");
    }
}

#[test]
fn a_run_is_not_called_healthy_where_its_waiting_cannot_be_seen() {
    for (from, to, text) in [
        ("ncclDevKernel", "custom", "No kernel is known to communicate"),
        ("cuda_runtime", "cpu_op", "No launch leads to any kernel"),
    ] {
        let home = Home::new();
        let trace = home.path("run");
        write_pipeline(&trace, 2, 1, 6, 0);
        for file in ["rank0.json", "rank1.json"].map(|name| trace.join(name)) {
            fs::write(&file, fs::read_to_string(&file).unwrap().replace(from, to)).unwrap();
        }
        let ran = home.run("report findings", &trace).assert_success();
        assert_contains(&ran.errors, text);
        assert!(!ran.out.contains("Nothing stands out"), "{}", ran.out);
    }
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
fn a_long_allocation_after_a_synchronisation_is_the_reason_for_the_gap() {
    let event = |category, name, tid, [start, end]: [u64; 2], id| {
        json!({"ph": "X", "cat": category, "name": name, "pid": tid, "tid": tid, "ts": start,
            "dur": end - start, "args": {"correlation": id, "stream": 7, "device": 0}})
    };
    let home = Home::new();
    let trace = home.path("run.json");
    for (between, expected) in [("cudaMalloc", "host_call"), ("prepare", "synchronisation")] {
        let category = if between == "prepare" { "cpu_op" } else { "cuda_runtime" };
        let events = [
            event("cuda_runtime", "cudaLaunchKernel", 1, [0, 5], 1),
            event("kernel", "first", 7, [5, 9_000], 1),
            event("cuda_runtime", "cudaDeviceSynchronize", 1, [10, 9_005], 2),
            event(category, between, 1, [9_010, 12_000], 3),
            event("cuda_runtime", "cudaLaunchKernel", 1, [12_000, 12_005], 4),
            event("kernel", "second", 7, [12_005, 13_000], 4),
        ];
        fs::write(&trace, json!({"traceEvents": events}).to_string()).unwrap();
        assert_eq!(home.rows("gpu --by reason", &trace)[0]["reason"], expected);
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
    for clock_offset_ns in [700_000, 15 * MS, 28 * MS, 3000 * MS] {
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
