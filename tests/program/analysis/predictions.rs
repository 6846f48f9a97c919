//! What the commands say of a changed run. In the sample, rank 5 is slow in `sweep_interior`.

use crate::archive::{Archive, Message, WORLD};
use crate::runner::{Home, assert_contains, lines_of};
use crate::traces::{sample, write_tiny_functions};
use serde_json::json;
use std::fs;

const FIX: &str = "--scale sweep_interior=0.6@5";

fn figure(home: &Home, report: &str, key: &str) -> i64 {
    home.rows(report, &sample())[0][key].as_i64().unwrap()
}

#[test]
fn the_predicted_run_lasts_as_predicted_and_has_findings_of_its_own() {
    let home = Home::new();
    let after_ns = figure(&home, &format!("what-if {FIX}"), "after_ns");
    assert!(after_ns < figure(&home, "what-if", "after_ns") * 9 / 10);
    let calls = home.rows(&format!("calls --regions ^main$ {FIX}"), &sample());
    let end_of = |call: &serde_json::Value| {
        call["start_ns"].as_i64().unwrap() + call["duration_ns"].as_i64().unwrap()
    };
    assert_eq!(calls.iter().map(end_of).max(), Some(after_ns));

    let culprits =
        |flags: &str| lines_of(&home.rows(&format!("findings {flags}"), &sample()), "kind ranks");
    assert_eq!(culprits("")[0], "slow_rank 5");
    assert!(!culprits(FIX).contains(&"slow_rank 5".into()));
    let ran = home.run(&format!("report waits {FIX}"), &sample()).assert_success();
    assert_contains(&ran.errors, "is a prediction. This assumes the recorded matches");
}

#[test]
fn what_the_trace_lacks_is_named() {
    let home = Home::new();
    for (flags, status, text) in [
        ("--scale sweep=0.5", 1, "Did you mean: sweep_interior; sweep_boundary?"),
        ("--balance nothing", 1, "no region called 'nothing'"),
        ("--balance MPI_Waitall", 1, "has no work to share"),
        ("--scale relax=0.5@3,8", 1, "There is no rank 8: the trace has 8 ranks."),
        ("--scale relax=0.5@3.1", 1, "Rank 3 has no thread 1"),
        ("--scale relax=0.5@three", 1, "is no list of ranks or threads"),
        ("--scale relax=-1", 2, "is no factor"),
        ("--scale relax=nan", 2, "is no factor"),
        ("--scale relax", 2, "write REGION=FACTOR"),
    ] {
        home.run(&format!("report what-if {flags}"), &sample()).assert_failure(status, &[text]);
    }
    let ran = home.run("report what-if --scale relax=0", &sample()).assert_success();
    assert_contains(&ran.errors, "Only the own time of relax is changed");
}

#[test]
fn a_saved_view_keeps_its_changes() {
    let home = Home::new();
    let change = json!({"scale": {"region": "sweep_interior", "factor": 0.6, "on": "5"}});
    let second = json!({"trace": sample(), "changes": [change]});
    let view = home.path("v.ranklane");
    let saved = json!({"version": 1, "trace": sample(), "view": {}, "second": second});
    fs::write(&view, saved.to_string()).unwrap();
    assert_eq!(home.rows("what-if", &view), home.rows(&format!("what-if {FIX}"), &sample()));
    let title = ", with sweep_interior at 0.6 times its time on rank 5";
    assert_contains(&home.output_file("render", "v.svg", &view), title);
}

#[test]
fn the_filter_has_the_tiny_functions_that_lead_to_no_mpi_call() {
    let home = Home::new();
    let filter = home.output_file("export", "t.filter", &write_tiny_functions(&home.path("t")));
    let rules: Vec<&str> = filter.lines().filter(|line| !line.starts_with('#')).collect();
    let pattern = "    int?get(double?,?int??)";
    assert_eq!(
        rules,
        ["SCOREP_REGION_NAMES_BEGIN", "  EXCLUDE", pattern, "SCOREP_REGION_NAMES_END"]
    );
    assert_contains(&filter, "2,000 calls of 1 function");
    home.run("export -o s.filter", &sample()).assert_failure(1, &["needs no filter"]);
}

/// Rank 0 takes 20 µs in each of 500 functions, and rank 1 takes 10.
#[test]
fn a_delay_in_more_regions_than_a_wait_keeps_has_its_whole_gain() {
    let functions = Vec::from_iter((0..500).map(|number| format!("f{number}")));
    let mut names = vec!["MPI_Send", "MPI_Recv"];
    names.extend(functions.iter().map(String::as_str));
    let mut archive = Archive::with_ranks(2, &names);
    let message = |peer| Message { peer, comm: WORLD, tag: 0, bytes: 8 };
    for iteration in 0..10 {
        let start = iteration * 1_001_000;
        for (rank, ns) in [(0, 20_000), (1, 10_000)] {
            for call in 0..50 {
                let region = 2 + 50 * iteration + call;
                let entry = start + call * ns;
                archive.events(rank).enter(entry, region).leave(entry + ns, region);
            }
        }
        let end = start + 1_001_000;
        archive.events(0).enter(start + 1_000_000, 0).send(&message(1)).leave(end, 0);
        archive.events(1).enter(start + 500_000, 1).at(end).receive(&message(0)).leave(end, 1);
    }
    let home = Home::new();
    let rows = home.rows("findings", &archive.write(&home.path("run")));
    assert_eq!(lines_of(&rows, "kind ranks gain_ns"), ["slow_rank 0 5000000"]);
}
