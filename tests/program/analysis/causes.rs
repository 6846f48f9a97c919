//! Waits and their causes.

use crate::archive::{Archive, Message, WORLD};
use crate::runner::{Home, assert_contains, files, project};
use crate::support::process::run_tool;
use crate::traces::sample;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// Only the calls of MPI are recorded. In each of ten steps, rank 0 computes for 900 µs before it
/// sends, and rank 1 for 100 µs before it receives.
#[test]
fn a_finding_gives_the_true_time_between_calls() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["MPI_Send", "MPI_Recv"]);
    let message = |peer| Message { peer, comm: WORLD, tag: 0, bytes: 8 };
    for start in (0..=10).map(|step| step * 1_000_000) {
        let sender = archive.events(0).enter(start, 0);
        sender.send(&message(1)).leave(start + 100_000, 0);
        let receiver = archive.events(1).enter(start.saturating_sub(800_000), 1);
        receiver.at(start + 100_000).receive(&message(0)).leave(start + 100_000, 1);
    }
    let findings = home.rows("findings", &archive.write(&home.path("run")));
    let expected = "Rank 0 spends 9.00 ms in uninstrumented code, and the others 1.00 ms.";
    assert_contains(findings[0]["text"].as_str().unwrap(), expected);
}

/// The generator slows the rank that is a third of the way through its ranks.
#[test]
#[ignore = "needs the reference library"]
fn the_rank_that_the_generator_slows_is_found() {
    let home = Home::new();
    let generator = home.path("gen_otf2");
    let source = project("benches/tools/gen_otf2.c");
    run_tool(Command::new("cc").args(["-O1", "-o"]).arg(&generator).arg(source).arg("-lotf2"));
    for kernels in ["40", "1"] {
        let trace = home.path(kernels);
        run_tool(Command::new(&generator).arg(&trace).args(["64", "1e6", kernels]));
        assert_eq!(home.rows("causes --by rank", &trace)[0]["rank"], 64 / 3);
        assert_contains(&home.columns("findings", &trace, "title"), "Rank 21 has more work");
    }
}

/// Returns the files in which the cache keeps the waits.
fn wait_files(home: &Home) -> Vec<PathBuf> {
    let mut cached = files(&home.path("cache"));
    cached.retain(|file| file.parent().unwrap().ends_with("waits"));
    cached
}

#[test]
fn waits_are_worked_out_and_drawn_only_on_request() {
    const HATCHING: &str = "url(#hatch)";
    let home = Home::new();
    home.run("index", &sample()).assert_success();
    assert!(!home.output_file("render", "plain.svg", &sample()).contains(HATCHING));
    assert_eq!(wait_files(&home).len(), 0);

    home.run("index --waits", &sample()).assert_success();
    assert_eq!(wait_files(&home).len(), 2);
    assert!(home.output_file("render --waits", "marked.svg", &sample()).contains(HATCHING));
}

#[test]
fn the_findings_do_not_wait_for_the_critical_path() {
    let has_path = |home: &Home| {
        let cached = files(&home.path("cache"));
        cached.iter().any(|file| file.parent().unwrap().ends_with("critical-path"))
    };
    let on_first_use = Home::new();
    on_first_use.rows("findings", &sample());
    assert!(!has_path(&on_first_use));
    let rows = on_first_use.rows("critical-path", &sample());
    assert!(has_path(&on_first_use));

    let ahead = Home::new();
    ahead.run("index --waits", &sample()).assert_success();
    assert!(has_path(&ahead));
    assert_eq!(ahead.rows("critical-path", &sample()), rows);
}

#[test]
fn waits_that_are_damaged_in_the_cache_are_worked_out_again() {
    let home = Home::new();
    let causes = home.rows("causes", &sample());
    assert!(!causes.is_empty());
    for position in 0..2 {
        let file = &wait_files(&home)[position];
        let size = fs::metadata(file).unwrap().len() as usize;
        fs::write(file, vec![7; size]).unwrap();
        assert_eq!(home.rows("causes", &sample()), causes);
    }
}
