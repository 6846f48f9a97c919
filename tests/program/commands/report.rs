//! `info` and `report`.

use crate::archive::Archive;
use crate::runner::{Home, assert_contains, files, finish};
use crate::traces::{fixture, sample};
use serde_json::{Value, json};

#[test]
fn the_sample_has_the_figures_that_its_program_states() {
    let home = Home::new();
    let info = home.json("info", &sample());
    assert_eq!(info["processes"], 8);
    assert_eq!(info["lanes"], 8);
    assert_eq!(info["diagnostics"], json!([]));
    assert_eq!(
        info["messages"],
        json!({"sent": 168, "matched": 168, "inferred": 0, "backwards": 0})
    );
    assert_eq!(
        home.columns("collectives", &sample(), "op instances"),
        "allreduce 12, barrier 1, bcast 1, gather 2"
    );

    let of_rank_0 = home.run("report messages --ranks 0", &sample()).out;
    let [header, row] = Vec::from_iter(of_rank_0.lines())[..] else { panic!("{of_rank_0}") };
    assert_eq!(header, "From  To  Messages   Volume  Total time in flight  Bandwidth");
    assert!(row.starts_with("   0   1        12  768 KiB  "), "{row}");

    // The first step's messages are sent between 21 and 25 ms, the second's after 32.
    assert_eq!(home.rows("messages --from 10ms --to 30ms", &sample())[0]["count"], 1);
}

/// Returns whether `actual` has every key of `expected`, with the same value.
fn has_fields(actual: &Value, expected: &Value) -> bool {
    expected.as_object().unwrap().iter().all(|(key, value)| actual[key] == *value)
}

/// The reference has no row for fences, which are no collectives in MPI's own terms, and only five
/// patterns of waiting.
fn is_known_to_the_reference(row: &Value) -> bool {
    let patterns =
        ["late_sender", "wait_at_barrier", "wait_at_nxn", "late_broadcast", "early_reduce"];
    row["op"] != "fence"
        && row["pattern"].as_str().is_none_or(|pattern| patterns.contains(&pattern))
}

/// `expected.json` was worked out from the reference readers' `otf2-print` and `dumpi2ascii`.
#[test]
fn traces_of_other_writers_give_the_reference_figures() {
    let home = Home::new();
    let mut compared_reports = 0;
    for file in files(&fixture("")).iter().filter(|file| file.ends_with("expected.json")) {
        let expected: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let trace = file.parent().unwrap();
        let info = home.json("info --clocks recorded", trace);
        assert!(has_fields(&info, &expected["info"]), "{file:?}: {info}");

        for report in ["profile", "messages", "collectives", "waits", "rma", "rma-epochs"] {
            let Some(expected_rows) = expected[report].as_array() else { continue };
            let mut rows = home.rows(&format!("{report} --clocks recorded"), trace);
            rows.retain(is_known_to_the_reference);
            assert_eq!(rows.len(), expected_rows.len(), "{report} of {trace:?}");
            for expected_row in expected_rows {
                let is_there = rows.iter().any(|row| has_fields(row, expected_row));
                assert!(is_there, "{report} of {trace:?} lacks {expected_row}");
            }
            compared_reports += 1;
        }
    }
    assert_eq!(compared_reports, 34);
}

#[test]
fn a_range_cuts_calls_and_recursion_counts_once() {
    const DEPTH: u64 = 5000;
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["f"]);
    for time in 0..DEPTH {
        archive.events(0).enter(time, 0);
    }
    for time in DEPTH..2 * DEPTH {
        archive.events(0).leave(time, 0);
    }
    archive.events(1).enter(0, 0).leave(7, 0);
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.profile("", &trace), "f 5001 10006 10006");
    assert_eq!(home.profile("--ranks 0 --from 100ns --to 0.3us", &trace), "f 300 200 200");
    home.run("render -o deep.png", &trace).assert_success();
}

#[test]
fn events_come_in_the_order_of_time_whatever_the_size_of_a_page() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(3, &["a"]);
    let mut calls_in_range = Vec::new();
    for rank in 0..3 {
        for call in 0..9000 {
            // Many share an instant, within a lane and across lanes.
            let time = call / 7 * (rank + 2);
            archive.events(rank as usize).enter(time, 0).leave(time, 0);
            if (5..4000).contains(&time) {
                calls_in_range.push((time, rank));
            }
        }
    }
    calls_in_range.sort();
    assert!(calls_in_range.len() > 20_000);
    let events_of = |(time, rank)| format!("{time} {rank} Enter a, {time} {rank} Leave a");
    let expected = Vec::from_iter(calls_in_range.into_iter().map(events_of)).join(", ");

    let trace = archive.write(&home.path("t"));
    let report = "events --from 5ns --to 4us --memory 128MiB";
    // A failing `assert_eq` would print megabytes.
    assert!(home.columns(report, &trace, "time_ns rank kind region") == expected);
}

#[test]
fn definitions_come_with_their_references_resolved() {
    let home = Home::new();
    let locations = home.rows("definitions --matching ^Location$", &sample());
    assert_eq!(locations.len(), 8);
    assert_eq!(locations[5]["location_group"], "MPI Rank 5");
    let comms = home.columns("definitions --matching ^Comm$", &sample(), "name ranks");
    assert_eq!(comms, "MPI_COMM_WORLD 0-7");
}

#[test]
fn a_name_is_no_formula_to_a_spreadsheet_and_no_command_to_a_terminal() {
    const NAME: &str = "=cmd(\"a\",b)\x1b[2J";
    let home = Home::new();
    let mut archive = Archive::with_ranks(1, &[NAME]);
    archive.events(0).enter(0, 0).leave(5, 0);
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.rows("profile", &trace)[0]["region"], NAME);
    let csv = home.run("report profile --format csv", &trace).out;
    assert!(csv.ends_with("\n\"'=cmd(\"\"a\"\",b)\\u{1b}[2J\",1,5,5,5,5,5,0\n"), "{csv}");
    assert_contains(&home.run("report profile", &trace).out, r"b)\u{1b}[2J");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let home = Home::new();
    let ran = finish(home.command("report profile", Some(&sample())).stdout(writer));
    assert_eq!(ran.assert_success().errors, "");
}

#[test]
fn a_report_goes_to_a_file_in_the_format_of_its_name() {
    use parquet::file::reader::{FileReader, SerializedFileReader};
    let home = Home::new();
    for format in ["csv", "json"] {
        let printed = home.run(&format!("report profile --format {format}"), &sample()).out;
        assert_eq!(home.output_file("report profile", &format!("t.{format}"), &sample()), printed);
    }
    for kind in crate::help::reports().into_iter().map(|report| report.name) {
        let (trace, flags) = crate::traces::report_input(&home, &kind);
        home.run(&format!("report {kind} {flags} -o t.parquet"), &trace).assert_success();
        let reader =
            SerializedFileReader::new(std::fs::File::open(home.path("t.parquet")).unwrap());
        let row_count = reader.unwrap().get_row_iter(None).unwrap().map(Result::unwrap).count();
        assert_eq!(row_count, home.rows(&format!("{kind} {flags}"), &trace).len(), "{kind}");
    }
    home.run("report profile -o t.xlsx", &sample()).assert_failure(2, &[".parquet"]);
}
