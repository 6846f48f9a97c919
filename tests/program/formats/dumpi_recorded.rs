//! The DUMPI traces of `tests/fixtures`. Expected values are from the traced programs or the files'
//! footers.

use crate::runner::{Home, lines_of};
use crate::traces::fixture;
use serde_json::json;
use std::collections::BTreeSet;
use std::path::Path;

/// Each rank of a `synth` trace has this many calls, all of different functions.
const FUNCTIONS: usize = 291;

fn messages_by_pair(home: &Home, trace: &Path) -> String {
    home.columns("messages", trace, "from to count bytes")
}

#[test]
fn runs_that_died_show_what_was_written() {
    let home = Home::new();
    let exited = fixture("dumpi/exit");
    assert_eq!(messages_by_pair(&home, &exited), "0 1 300 9600, 1 0 300 9600");
    assert_eq!(home.diagnostics(&exited), "no_finalize 2");

    let aborted = fixture("dumpi/abort");
    assert_eq!(messages_by_pair(&home, &aborted), "0 1 300 9600");
    assert_eq!(
        home.diagnostics(&aborted),
        "empty_file 1, missing_receives 300, missing_sends 300, no_finalize 1"
    );

    // After Init and Comm_rank, the files have room for 529 and 528 whole calls.
    let killed = fixture("dumpi/killed-cut");
    assert_eq!(messages_by_pair(&home, &killed), "0 1 265 8480, 1 0 264 8448");
    assert_eq!(home.diagnostics(&killed), "cut_off_file 2, missing_receives 1");

    let killed_early = home.run("info", &fixture("dumpi/killed-empty"));
    killed_early.assert_failure(1, &["is empty", "keeps its output in memory"]);
}

#[test]
fn handles_that_no_call_made_give_a_warning_and_no_arrow() {
    let home = Home::new();
    let trace = fixture("dumpi/mpi3-unseen");
    let info = home.json("info", &trace);
    assert_eq!(info["events"], 18);
    assert_eq!(info["messages"]["sent"], 0);
    assert_eq!(info["transfers"], 0);
    // Each rank has a send or a receive, a Wait, two fences and a free. Rank 0 also has two puts.
    assert_eq!(home.diagnostics(&trace), "unseen_handle 12");
}

#[test]
fn every_call_decodes_in_every_version() {
    let home = Home::new();
    for version in ["0.6.1", "0.6.5", "0.6.8", "13-counters", "13-notime"] {
        let trace = fixture(&format!("dumpi/synth-{version}"));
        let info = home.json("info", &trace);
        assert_eq!(info["processes"], 2, "{version}");
        assert_eq!(info["events"], 2 * FUNCTIONS, "{version}");
        let kinds = BTreeSet::from_iter(lines_of(&home.rows("events --ranks 1", &trace), "kind"));
        assert_eq!(kinds.len(), FUNCTIONS, "{version}");

        let diagnostics = home.diagnostics(&trace);
        for fault in ["damaged", "cut_off", "time_out"] {
            assert!(!diagnostics.contains(fault), "{version}: {diagnostics}");
        }
        assert_eq!(diagnostics.contains("no_clock 2"), version == "13-notime");
    }
}

#[test]
fn calls_without_times_get_a_microsecond_each() {
    let trace = fixture("dumpi/synth-13-notime");
    let events = Home::new().columns("events --ranks 0 --to 3us", &trace, "time_ns kind");
    assert_eq!(events, "0 MPI_Send, 1000 MPI_Recv, 2000 MPI_Get_count");
}

#[test]
fn hardware_counters_become_rates() {
    let trace = fixture("dumpi/synth-13-counters");
    let counters = Home::new().columns("counters", &trace, "counter unit");
    assert_eq!(counters, "PAPI_TOT_CYC /s, PAPI_BR_INS /s");
}

#[test]
fn threads_become_lanes_and_annotations_become_regions() {
    let home = Home::new();
    let trace = fixture("dumpi/threads-annot");
    assert_eq!(home.json("info", &trace)["lanes"], 6);
    assert_eq!(messages_by_pair(&home, &trace), "0 1 10 40, 1 0 10 40");
    assert_eq!(home.columns("profile --regions go", &trace, "region calls"), "ANNOTATION: go 2");
    assert_eq!(home.columns("collectives", &trace, "op instances"), "barrier 1");
    assert_eq!(home.diagnostics(&trace), "unrecorded_communication 2");
}

#[test]
fn a_trace_with_one_clock_and_no_statuses_matches_all_the_same() {
    let home = Home::new();
    let trace = fixture("dumpi/wall-only-nostatus");
    assert_eq!(
        home.json("info", &trace)["messages"],
        json!({"sent": 600, "matched": 600, "inferred": 0, "backwards": 0})
    );
    let send = &home.rows("events --ranks 0", &trace)[1];
    assert_eq!(send["kind"], "MPI_Send");
    assert_eq!(send["count"], 8);
    assert_eq!(send["datatype"], "MPI_INT");
    assert_eq!(send["dest"], 1);
    assert_eq!(send["comm"], "MPI_COMM_WORLD");
}

#[test]
fn a_wildcard_without_a_status_is_a_guess() {
    let home = Home::new();
    let trace = fixture("dumpi/wildcard");
    assert_eq!(
        home.json("info", &trace)["messages"],
        json!({"sent": 39, "matched": 36, "inferred": 3, "backwards": 0})
    );
    let guessed = home.columns("messages --tags 50", &trace, "from bytes inferred");
    assert_eq!(guessed, "1 4 1, 2 8 1, 3 12 1");
}

#[test]
fn collectives_in_place_send_what_their_receive_buffers_say() {
    let sent = Home::new().columns("collectives", &fixture("cases/dumpi_in_place"), "op bytes");
    assert_eq!(sent, "allgather 32000, allgatherv 32000, alltoall 128000");
}

#[test]
fn a_wildcard_that_is_posted_first_gets_the_first_message() {
    let trace = fixture("cases/dumpi_wildcard_first");
    let messages = Home::new().columns("messages --by message", &trace, "bytes time_ns inferred");
    assert_eq!(messages, "8 1000000 1, 8000 1000000 0");
}
