//! Folders with a file of PyTorch for each rank.

use crate::runner::{Home, assert_contains, copy_folder, files, lines_of};
use crate::traces::fixture;
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};

/// Copies a fixture, and replaces a text in the file of rank 1.
fn changed(home: &Home, name: &str, from: &str, to: &str) -> PathBuf {
    let folder = home.path("run");
    copy_folder(&fixture("trace-event").join(name), &folder);
    let text = fs::read_to_string(folder.join("rank1.json")).unwrap();
    assert_contains(&text, from);
    fs::write(folder.join("rank1.json"), text.replace(from, to)).unwrap();
    folder
}

#[test]
fn the_waits_for_gloo_are_inferred_from_the_pauses() {
    let home = Home::new();
    let trace = fixture("trace-event/gloo");
    assert_eq!(home.diagnostics(&trace), "inferred_waits 4");
    assert_eq!(home.columns("messages --by message", &trace, "from to tag bytes"), "1 0 7 1000");
    assert_eq!(
        home.columns("waits --by pattern", &trace, "pattern wait_ns"),
        "late_sender 5950000, wait_at_nonblocking 2000000"
    );
    let causes = home.columns("causes", &trace, "rank region");
    assert!(causes.starts_with("1 load, 0 aten::add"), "{causes}");
}

#[test]
fn posting_a_message_to_gloo_is_no_work() {
    let regions =
        Home::new().columns("profile --groups Application", &fixture("trace-event/gloo"), "region");
    assert_contains(&regions, "aten::add");
    assert!(!regions.contains("c10d::send") && !regions.contains("c10d::recv_"), "{regions}");
}

#[test]
fn missing_ranks_and_numbers_are_named() {
    let home = Home::new();
    let folder = changed(&home, "nccl", r#""rank": 1, "#, "");
    assert_eq!(home.diagnostics(&folder), "missing_rank_number 1");
    assert_eq!(home.json("info", &folder)["collectives"], 1);

    let folder = changed(&home, "nccl", r#""rank": 1, "world_size": 2"#, r#""rank": 5"#);
    fs::write(folder.join("execution_trace.json"), r#"{"nodes": []}"#).unwrap();
    assert_eq!(home.columns("gpu", &folder, "rank waiting_ns"), "0 450000, 5 0");
    assert_eq!(home.json("info", &folder)["processes"], 2);
    assert_contains(&home.run("report findings", &folder).errors, "these are missing: 1-4.");

    fs::write(folder.join("rank1.json"), "").unwrap();
    assert_contains(&home.run("info", &folder).out, "rank1.json is empty");
}

#[test]
fn several_recordings_in_one_folder_are_named() {
    let home = Home::new();
    for (from, to, text) in [
        (r#""rank": 1"#, r#""rank": 0"#, "rank0.json and rank1.json are both of rank 0"),
        (r#""world_size": 2"#, r#""world_size": 8"#, "of 2 ranks, and rank1.json of 8"),
        ("1700000000000000000", "1700086400000000000", "after rank0.json ends"),
    ] {
        home.run("info", &changed(&home, "nccl", from, to))
            .assert_failure(1, &["several recordings", text]);
    }
}

#[test]
fn a_match_that_is_impossible_blames_nobody() {
    let home = Home::new();
    let folder = changed(&home, "nccl", r#""ts": 1760, "dur": 150"#, r#""ts": 1950, "dur": 10"#);
    assert_eq!(home.diagnostics(&folder), "uncertain_match 2");
    assert_eq!(home.json("info", &folder)["collectives"], 0);
    let findings = home.run("report findings", &folder).assert_success().out;
    assert_contains(&findings, "not every operation has a certain partner");
    assert!(!findings.contains("Rank 1"), "{findings}");
}

#[test]
fn a_send_of_nccl_finds_its_receive() {
    let home = Home::new();
    let folder = changed(&home, "nccl", "nccl:all_reduce", "nccl:send 1->0");
    let text = fs::read_to_string(folder.join("rank0.json")).unwrap();
    fs::write(folder.join("rank0.json"), text.replace("nccl:all_reduce", "nccl:recv 0<-1"))
        .unwrap();
    assert_eq!(home.columns("messages", &folder, "from to count"), "1 0 1");
    assert_eq!(
        home.columns("waits --by pattern --regions nccl", &folder, "pattern wait_ns"),
        "late_sender 450000"
    );
}

/// Writes a pipeline of four ranks and 40 steps with no collective. In a step, each stage receives,
/// works and sends for the given microseconds. `is_recorded` is given a rank and a step.
fn pipeline(
    home: &Home,
    work_us: [i64; 4],
    send_us: i64,
    is_recorded: fn(i64, usize) -> bool,
) -> PathBuf {
    let folder = home.path("pipeline");
    fs::create_dir_all(&folder).unwrap();
    let mut arrivals = [0; 40];
    for (rank, work_us) in (0_i64..).zip(work_us) {
        let mut events = Vec::new();
        let mut now = 0;
        for (step, arrival) in arrivals.iter_mut().enumerate() {
            let mut call = |name: &str, start: i64, end: i64, peer: i64| {
                let category = if name.contains("::") { "cpu_op" } else { "user_annotation" };
                let inputs = json!({"Concrete Inputs": ["", "", peer.to_string(), "0"]});
                if is_recorded(rank, step) {
                    events
                        .push(json!({"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1,
                        "ts": start, "dur": end - start, "args": inputs}));
                }
            };
            let step_start = now;
            if rank > 0 {
                let received = (now + 10).max(*arrival);
                call("c10d::recv_", now, now + 5, rank - 1);
                call("gloo:recv", now + 4, received, 0);
                now = received;
            }
            call("aten::mm", now, now + work_us, 0);
            now += work_us;
            if rank < 3 {
                call("c10d::send", now, now + send_us, rank + 1);
                now += send_us;
                call("gloo:send", now - 2, now - 1, 0);
                *arrival = now;
            }
            call(&format!("ProfilerStep#{step}"), step_start, now, 0);
        }
        let header = json!({"backend": "gloo", "rank": rank, "world_size": 4});
        let file = json!({"distributedInfo": header, "host_name": "n", "traceEvents": events});
        fs::write(folder.join(format!("rank{rank}.json")), file.to_string()).unwrap();
    }
    folder
}

/// Asserts the first finding's title, and that it gains the given time to within 5%.
fn assert_first_finding(home: &Home, trace: &Path, title: &str, gain_ms: f64) {
    let rows = home.rows("findings", trace);
    assert_eq!(rows[0]["title"], title, "{rows:?}");
    let predicted_ms = rows[0]["gain_ns"].as_f64().unwrap() / 1e6;
    assert!((predicted_ms / gain_ms - 1.0).abs() < 0.05, "{rows:?}");
}

#[test]
fn the_slow_stage_is_named_and_not_those_that_run_ahead() {
    for slow in 0..4 {
        let home = Home::new();
        let mut work_us = [4000; 4];
        work_us[slow] = 9000;
        let trace = pipeline(&home, work_us, 10, |_, _| true);
        assert_first_finding(&home, &trace, &format!("Rank {slow} has more work"), 40.0 * 5.0);
    }
}

#[test]
fn the_time_before_a_recording_begins_is_no_cause() {
    let recordings: [fn(i64, usize) -> bool; 2] = [|_, step| step >= 5, |_, step| step >= 20];
    for is_recorded in recordings {
        let home = Home::new();
        let trace = pipeline(&home, [4000, 4000, 9000, 4000], 10, is_recorded);
        let mut rows = home.rows("findings", &trace);
        rows.retain(|row| row["kind"] != "start_up");
        assert_eq!(lines_of(&rows, "kind ranks"), ["slow_rank 2"], "{rows:?}");
    }
}

#[test]
fn the_steady_lag_of_even_stages_is_no_loss() {
    let home = Home::new();
    let trace = pipeline(&home, [4000; 4], 10, |_, step| step >= 32);
    assert_eq!(home.columns("findings", &trace, "title"), "");
}

#[test]
fn a_faster_message_is_faster_at_both_ends() {
    let home = Home::new();
    let trace = pipeline(&home, [4000; 4], 6000, |_, _| true);
    // The last message leaves rank 0 after 40 sends, and passes two more.
    assert_first_finding(&home, &trace, "Communication itself takes long", 42.0 * 3.0);
}

#[test]
fn a_recording_of_other_steps_is_no_rank_that_runs_ahead() {
    let fewer: fn(i64, usize) -> bool = |rank, step| rank > 0 || step < 20;
    let earlier: fn(i64, usize) -> bool =
        |rank, step| if rank == 0 { step < 30 } else { step >= 10 };
    for (is_recorded, step_name) in
        [(fewer, "ProfilerStep#"), (fewer, "turn "), (earlier, "ProfilerStep#")]
    {
        let home = Home::new();
        let trace = pipeline(&home, [4000; 4], 10, is_recorded);
        for file in files(&trace) {
            let text = fs::read_to_string(&file).unwrap();
            fs::write(file, text.replace("ProfilerStep#", step_name)).unwrap();
        }
        let findings = home.run("report findings", &trace).assert_success().out;
        assert!(!findings.contains("more work"), "{findings}");
        let patterns = home.columns("waits --by pattern", &trace, "pattern");
        assert!(!patterns.contains("ended_early"), "{step_name}: {patterns}");
    }
}
