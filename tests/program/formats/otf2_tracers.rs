//! What particular tracers write. Each case was built by hand with one such trait, and the expected
//! values follow from its records.

use crate::archive::Archive;
use crate::runner::{Home, assert_contains, lines_of};
use crate::traces::fixture;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::PathBuf;

fn case(name: &str) -> PathBuf {
    fixture(&format!("cases/{name}"))
}

#[test]
fn a_receive_without_a_record_takes_its_message_before_the_later_ones() {
    let home = Home::new();
    let waits =
        home.columns("waits --by pattern --regions MPI_Recv", &case("mrecv"), "pattern count");
    assert_eq!(waits, "late_sender 5");
    let messages = home.columns("messages --by message", &case("mrecv"), "bytes inferred");
    assert_eq!(messages, "20 1, 8000 0, 8000 0, 8000 0, 8000 0, 8000 0");
    assert_eq!(home.diagnostics(&case("mrecv")), "inferred_receives 1");
}

#[test]
fn bytes_count_once_through_layers_of_libraries_and_not_at_all_if_the_call_fails() {
    let home = Home::new();
    let trace = case("io_layers");
    assert_eq!(home.columns("io --by rank", &trace, "write_bytes read_bytes"), "1000000000 0");
    assert_eq!(home.columns("io", &trace, "write_bytes read_bytes"), "1000000000 0, 0 0");
    assert_eq!(home.columns("io --by operation", &trace, "nested"), "0, 1, 0");
}

#[test]
fn a_disk_is_no_rank_and_its_reads_are_drawn_side_by_side() {
    let home = Home::new();
    let trace = case("block_io");
    assert_eq!(home.columns("efficiency", &trace, "load_balance"), "1.0");
    let picture = home.output_file("render --from 0.9ms --to 2.1ms", "t.svg", &trace);
    let labels = picture.lines().filter(|line| line.contains(">Read 1.00 MiB"));
    let heights = labels.filter_map(|line| line.split(" y=\"").nth(1)?.split('"').next());
    assert_eq!(BTreeSet::from_iter(heights).len(), 8);
}

#[test]
fn fences_in_calling_contexts_have_their_whole_calls() {
    let home = Home::new();
    let trace = case("fence_unwinding");
    let epochs = home.rows("rma-epochs", &trace);
    let durations_ms = epochs.iter().map(|row| row["duration_ns"].as_u64().unwrap() / 1_000_000);
    assert_eq!(Vec::from_iter(durations_ms), [101; 3]);
    assert_eq!(home.columns("waits", &trace, "pattern wait_ns"), "wait_at_fence 270000000");
}

#[test]
fn a_failed_test_does_not_end_an_exposure_epoch() {
    let home = Home::new();
    let printed = home.run("report rma-epochs", &case("win_test")).assert_success();
    assert_contains(&printed.out, "exposure        0   58.9 ms");
    assert_contains(&printed.out, "64 B                 10.0 ms");
    assert_eq!(home.diagnostics(&case("win_test")), "");
}

#[test]
fn copies_on_two_streams_keep_their_own_completions() {
    let home = Home::new();
    let figures = home.columns("rma-stats", &case("cuda_copies"), "figure max");
    assert_contains(&figures, "put_bound 1000000, get_bound 100000000");
}

#[test]
fn kernels_that_cross_keep_their_lengths_and_the_gpu_belongs_to_its_process() {
    let home = Home::new();
    let trace = case("gpu_overlap");
    assert_eq!(
        home.columns("calls", &trace, "region duration_ns lane"),
        "hipDeviceSynchronize 10000000 0, norm 4000000 1, copy 1000000 1, gemm 6000000 2"
    );
    let info = home.json("info", &trace);
    assert_eq!(lines_of(&[info], "processes lanes events"), ["1 2 8"]);
    assert_eq!(home.rows("events", &trace).len(), 8);
}

#[test]
fn any_number_of_calls_may_cross_on_a_thread() {
    const CALLS: u64 = 30_000;
    const REGIONS: [&str; 3] = ["a", "b", "c"];
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &REGIONS);
    // A call of 25 ns begins every 10 ns, so that up to three are open.
    for step in 0..CALLS + 2 {
        if step < CALLS {
            archive.events(0).enter(10 * step, step % 3);
        }
        if step >= 2 {
            archive.events(0).leave(10 * step + 5, (step - 2) % 3);
        }
    }
    let trace = archive.write(&home.path("t"));
    let durations = lines_of(&home.rows("calls", &trace), "duration_ns");
    assert_eq!(durations, vec!["25"; CALLS as usize]);
    assert_eq!(home.json("info", &trace)["events"], 2 * CALLS);
}

#[test]
fn a_leave_before_its_enter_is_a_call_of_no_length() {
    let home = Home::new();
    assert_eq!(
        home.profile("--regions range|notify|tiny", &case("gpu_zero_length")),
        "notify 1 0 0, range 1 10000000 9000000, tiny 1 0 0"
    );
    assert_eq!(home.diagnostics(&case("gpu_zero_length")), "");
}

#[test]
fn a_task_may_end_on_another_thread() {
    assert_eq!(
        Home::new().profile("", &case("task_moves")),
        "loop 2 20000000 16000000, parent task 1 1000000 1000000, tile 4 4000000 4000000"
    );
}

#[test]
fn a_leave_of_nothing_ends_no_call_that_has_its_own() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(1, &["main", "other"]);
    archive.events(0).enter(0, 0).leave(4, 1).leave(10, 0);
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.profile("", &trace), "main 1 10 10");
    assert_eq!(home.diagnostics(&trace), "stray_leave 1, wrong_event_count 1");
}

#[test]
fn functions_of_one_name_are_told_apart_by_their_lines() {
    assert_eq!(
        Home::new().columns("profile --regions area", &case("same_name"), "region exclusive_ns"),
        "shapes:area (shapes.py:9) 9000000, shapes:area (shapes.py:4) 1000000"
    );
}

#[test]
fn the_export_has_a_caller_before_a_callee_of_the_same_span() {
    let text = Home::new().output_file("export --ranks 0", "t.json", &case("same_span"));
    let exported: Value = serde_json::from_str(&text).unwrap();
    let calls =
        exported["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X");
    let names = Vec::from_iter(calls.map(|call| call["name"].as_str().unwrap()));
    assert_eq!(names[..6], ["a", "b", "c", "c", "b", "a"]);
}

#[test]
fn readings_that_are_no_numbers_are_skipped_and_counted() {
    let home = Home::new();
    let trace = case("counter_nan");
    assert_eq!(home.columns("counters", &trace, "counter mean"), "ticks 1000000.0, load 50.0");
    assert_eq!(home.diagnostics(&trace), "invalid_counter_value 6");
}

#[test]
fn readings_since_the_last_one_add_up() {
    let rows = Home::new().rows("counters", &case("counter_since_last"));
    let totals = rows.iter().map(|row| row["total"].as_f64().unwrap().round());
    assert_eq!(Vec::from_iter(totals), [1000.0, 550.0, 600.0]);
}

#[test]
fn sendrecv_without_records_is_a_warning_and_gets_a_send_that_nothing_else_can_have() {
    use crate::archive::{Message, WORLD};
    const SEND: u64 = 1;
    const SENDRECV: u64 = 2;
    let home = Home::new();
    for (calls, inferred) in [(1, 1), (2, 0)] {
        let mut archive = Archive::with_ranks(2, &["EZTrace finalize", "MPI_Send", "MPI_Sendrecv"]);
        let message = Message { peer: 1, comm: WORLD, tag: 0, bytes: 8 };
        archive.events(0).enter(10, SEND).send(&message).leave(20, SEND);
        for call in 0..calls {
            archive.events(1).enter(100 * call, SENDRECV).leave(100 * call + 50, SENDRECV);
        }
        let trace = archive.write(&home.path(&format!("t{calls}")));
        assert_eq!(home.json("info", &trace)["messages"]["inferred"], inferred);
        assert_contains(&home.diagnostics(&trace), &format!("unrecorded_messages {calls}"));
        assert_contains(
            &home.run("report messages", &trace).errors,
            "tables of messages lack them",
        );
    }
}

#[test]
fn sums_over_ranks_may_pass_64_bits() {
    const RANKS: u64 = 40;
    /// About 16 years.
    const LONG_NS: u64 = 500_000_000_000_000_000;
    let home = Home::new();
    let mut archive = Archive::with_ranks(RANKS, &["work", "MPI_Barrier"]);
    for rank in 0..RANKS as usize {
        let arrival = if rank == 0 { 2 * LONG_NS } else { LONG_NS };
        archive
            .events(rank)
            .enter(0, 0)
            .leave(arrival, 0)
            .enter(arrival, 1)
            .leave(2 * LONG_NS + 1, 1);
    }
    let trace = archive.write(&home.path("t"));
    let work_ns = (u128::from(RANKS + 1) * u128::from(LONG_NS)).to_string();
    for report in ["profile", "profile --by group", "call-tree", "callers"] {
        let csv = home.run(&format!("report {report} --format csv"), &trace).assert_success();
        assert_contains(&csv.out, &work_ns);
    }
    let waiting_ns = (u128::from(RANKS - 1) * u128::from(LONG_NS)).to_string();
    for report in ["waits --by pattern", "losses"] {
        let csv = home.run(&format!("report {report} --format csv"), &trace).assert_success();
        assert_contains(&csv.out, &waiting_ns);
    }
    let caused_ns = home.rows("causes", &trace)[0]["caused_ns"].as_f64().unwrap();
    assert!((caused_ns / (39.0 * LONG_NS as f64) - 1.0).abs() < 1e-9, "{caused_ns}");
    home.diff("", &trace, &trace).assert_success();
}
