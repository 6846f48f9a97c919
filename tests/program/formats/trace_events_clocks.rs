//! Simulated stages of a pipeline, each on a host whose clock is off by a known time.

use crate::runner::{Home, lines_of};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;

const TRANSFER_US: i64 = 100;

#[derive(Clone, Copy, PartialEq)]
enum Library {
    Nccl,
    Gloo,
}

/// What each rank does, in true microseconds: a name, a peer, a start and an end.
struct Run(Vec<Vec<(&'static str, usize, i64, i64)>>);

impl Run {
    fn new(ranks: usize) -> Run {
        Run(vec![Vec::new(); ranks])
    }

    fn now(&self, rank: usize) -> i64 {
        self.0[rank].last().map_or(0, |&(.., end)| end + 1)
    }

    fn add(&mut self, rank: usize, name: &'static str, peer: usize, end: i64) {
        let start = self.now(rank);
        self.0[rank].push((name, peer, start, end));
    }

    fn work(&mut self, rank: usize, us: i64) {
        self.add(rank, "work", 0, self.now(rank) + us);
    }

    /// The send waits for its receive, which ends `transit_us` after it.
    fn message(&mut self, from: usize, to: usize, transit_us: i64) {
        let sent = self.now(from).max(self.now(to)) + TRANSFER_US;
        self.add(from, "send", to, sent);
        self.add(to, "recv", from, sent + transit_us);
    }

    /// Messages go one way only. `work_us` is given a stage and the number of an item.
    fn pipeline(stages: usize, work_us: impl Fn(usize, usize) -> i64) -> Run {
        let mut run = Run::new(stages);
        for item in 0..24 {
            for stage in 0..stages {
                run.work(stage, work_us(stage, item));
                if stage + 1 < stages {
                    run.message(stage, stage + 1, 0);
                }
            }
        }
        run
    }

    /// `clock` gives what a rank's clock shows at a true time.
    fn write(&self, home: &Home, library: Library, clock: impl Fn(usize, i64) -> i64) -> PathBuf {
        let folder = home.path("run");
        fs::create_dir(&folder).unwrap();
        for (rank, operations) in self.0.iter().enumerate() {
            let mut events = Vec::new();
            let mut call = |category: &str, name: &str, times: [i64; 2], arguments: Value| {
                let [start, end] = times.map(|us| 10_000_000 + clock(rank, us));
                events.push(json!({"ph": "X", "cat": category, "name": name, "ts": start,
                    "dur": end - start, "pid": i32::from(category != "kernel"), "tid": 7,
                    "args": arguments}));
            };
            for (id, &(name, peer, start, end)) in operations.iter().enumerate() {
                let times = [start, end];
                if library == Library::Nccl {
                    let key = if name == "send" { "Dst Rank" } else { "Src Rank" };
                    let arguments = json!({"correlation": id, "Collective name": name, key: peer});
                    let kernel = if name == "work" { "gemm" } else { "ncclDevKernel_SendRecv" };
                    // The host runs far ahead of its GPU.
                    let launch = [start.min(id as i64); 2];
                    call("cuda_runtime", "cudaLaunchKernel", launch, json!({"correlation": id}));
                    call("kernel", kernel, times, arguments);
                } else if name == "work" {
                    call("cpu_op", "aten::mm", times, json!({}));
                } else {
                    let inputs = json!({"Concrete Inputs": ["", "", peer.to_string(), "0"]});
                    call("cpu_op", &format!("c10d::{name}"), [start, start + 5], inputs);
                    call("user_annotation", &format!("gloo:{name}"), [start + 4, end], json!({}));
                }
            }
            if library == Library::Nccl {
                let times = [operations.len() as i64, self.now(rank)];
                call("cuda_runtime", "cudaDeviceSynchronize", times, json!({}));
            }
            let file = json!({"distributedInfo": {"rank": rank, "world_size": self.0.len()},
                "host_name": format!("node{rank}"), "traceEvents": events});
            fs::write(folder.join(format!("rank{rank}.json")), file.to_string()).unwrap();
        }
        folder
    }

    /// Asserts that the trace is as long as the run, and whether that took a repair.
    fn assert_aligned(&self, home: &Home, is_repaired: bool) {
        let diagnostics = home.diagnostics(&home.path("run"));
        assert!(!diagnostics.contains("uncertain_match"), "{diagnostics}");
        assert_eq!(diagnostics.contains("clocks_repaired"), is_repaired, "{diagnostics}");
        let true_us = (0..self.0.len()).map(|rank| self.now(rank)).max().unwrap();
        let us = home.json("info", &home.path("run"))["duration_ns"].as_i64().unwrap() / 1000;
        assert!(us.abs_diff(true_us) < 20, "{us} for {true_us}");
    }
}

#[test]
fn messages_that_go_one_way_align_the_hosts() {
    let run = Run::pipeline(4, |stage, _| if stage == 2 { 9000 } else { 4000 });
    for library in [Library::Nccl, Library::Gloo] {
        for offset_us in [0, 700, -700, 3_000_000] {
            let home = Home::new();
            let trace = run.write(&home, library, |rank, us| us + rank as i64 / 2 * offset_us);
            run.assert_aligned(&home, offset_us != 0);
            let findings = home.rows("findings", &trace);
            assert_eq!(lines_of(&findings, "kind"), ["slow_rank"], "{offset_us}");
            assert!(findings[0]["title"].as_str().unwrap().starts_with("Rank 2 "));
            let gain_ms = findings[0]["gain_ns"].as_f64().unwrap() / 1e6;
            assert!((gain_ms - 24.0 * 5.0).abs() < 6.0, "{findings:?}");
        }
    }
}

#[test]
fn messages_both_ways_tell_a_slow_network_from_an_offset() {
    let mut run = Run::new(2);
    for _ in 0..20 {
        run.work(0, 4000);
        run.message(0, 1, 400);
        run.work(1, 4000);
        run.message(1, 0, 400);
    }
    run.work(1, 4000);
    for library in [Library::Nccl, Library::Gloo] {
        for offset_us in [0, 300] {
            let home = Home::new();
            run.write(&home, library, |rank, us| us + rank as i64 * offset_us);
            run.assert_aligned(&home, offset_us != 0);
        }
    }
}

/// The receiver begins late. A send waits only while eight earlier ones fill the buffer.
#[test]
fn a_send_into_a_buffer_shows_no_offset() {
    for receiver_us in [4000, 9000] {
        let mut run = Run::new(2);
        let mut received = Vec::new();
        run.work(1, 20_000);
        for item in 0..24_usize {
            run.work(0, 4000);
            let has_room = item.checked_sub(8).map_or(0, |earlier| received[earlier]);
            run.add(0, "send", 1, run.now(0).max(has_room) + 20);
            received.push(run.now(1) + 20);
            run.add(1, "recv", 0, received[item]);
            run.work(1, receiver_us);
        }
        let home = Home::new();
        run.write(&home, Library::Nccl, |_, us| us);
        run.assert_aligned(&home, false);
    }
}

#[test]
fn clocks_that_drift_by_more_than_a_transfer_are_matched_and_aligned() {
    let run = Run::pipeline(2, |stage, _| if stage == 0 { 900_000 } else { 400_000 });
    let home = Home::new();
    run.write(&home, Library::Nccl, |rank, us| us + rank as i64 * (700 + us / 20_000));
    run.assert_aligned(&home, true);
}

#[test]
fn the_first_item_of_a_pipeline_is_a_stall_only_if_it_is_slow() {
    for (first_us, kind) in [(4000, "serialisation"), (40_000, "stall")] {
        let run = Run::pipeline(4, |stage, item| if stage + item == 0 { first_us } else { 4000 });
        let home = Home::new();
        let trace = run.write(&home, Library::Nccl, |_, us| us);
        let kinds = lines_of(&home.rows("findings", &trace), "kind");
        assert_eq!(kinds[0], kind, "{kinds:?}");
        assert!(!kinds[1..].contains(&"stall".into()), "{kinds:?}");
    }
}
