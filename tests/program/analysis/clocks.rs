//! Clocks that disagree, and their repair.

use crate::archive::{Archive, Message, WORLD};
use crate::runner::{Home, assert_contains, files};
use crate::support::dumpi::{Envelope, NO_STATUS, RankFile};
use crate::support::dumpi_ids::{MPI_RECV, MPI_SEND};
use crate::traces::fixture;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Ranks 0 and 1 share a host, and rank 2 has another.
const TWO_HOSTS: [&str; 3] = ["a", "a", "b"];

/// Writes a run in which rank 2, whose clock is 3 s ahead, answers each message of rank 0. Every
/// message takes 500 ns from the start of its send to the end of its receive. Rank 1 does nothing.
fn write_ping_pong(home: &Home, hosts: &[&str]) -> PathBuf {
    const CLOCK_OFFSETS: [u64; 3] = [0, 0, 3_000_000_000];
    const TURNS: u64 = 20;
    const TURN_NS: u64 = 1000;
    let folder = home.path("run");
    let mut files = [0, 1, 2].map(|rank| RankFile::create(&folder, rank));
    for turn in 0..TURNS {
        let (from, to) = if turn % 2 == 0 { (0, 2) } else { (2, 0) };
        files[from].now = CLOCK_OFFSETS[from] + turn * TURN_NS;
        files[from].p2p(MPI_SEND, 100, Envelope::one_int(to as i32, 0), &[]);
        files[to].now = CLOCK_OFFSETS[to] + turn * TURN_NS;
        files[to].p2p(MPI_RECV, 500, Envelope::one_int(from as i32, 0), &[NO_STATUS]);
    }
    for (rank, mut file) in files.into_iter().enumerate() {
        file.now = CLOCK_OFFSETS[rank] + TURNS * TURN_NS;
        file.finish(hosts[rank]);
    }
    folder
}

/// Returns the number of messages that are received before they are sent.
fn backward_messages(home: &Home, clocks: &str, trace: &Path) -> Value {
    home.json(&format!("info --clocks {clocks}"), trace)["messages"]["backwards"].clone()
}

#[test]
fn a_host_that_is_ahead_is_put_back_in_every_report() {
    let home = Home::new();
    let trace = write_ping_pong(&home, &TWO_HOSTS);
    let info = home.json("info", &trace);
    assert_eq!(info["duration_ns"], 20_010);
    assert_eq!(info["messages"]["backwards"], 0);
    assert_eq!(
        info["diagnostics"][0]["message"],
        "The clocks disagree, and have been repaired. \
         Rank 2 is 3.00 s ahead of the other clock, judging by 20 messages."
    );
    assert_eq!(home.columns("messages", &trace, "from to time_ns"), "0 2 5000, 2 0 5000");
    let events = home.columns("events --from 1us --to 2.5us --ranks 2", &trace, "time_ns kind");
    assert_eq!(events, "1000 MPI_Send, 2000 MPI_Recv");
}

#[test]
fn recorded_times_need_no_new_import() {
    let home = Home::new();
    let trace = write_ping_pong(&home, &TWO_HOSTS);
    home.run("info", &trace).assert_success();
    let cached = files(&home.path("cache"));

    let recorded = home.json("info --clocks recorded", &trace);
    assert_eq!(recorded["duration_ns"], 3_000_020_010u64);
    assert_eq!(recorded["messages"]["backwards"], 10);
    assert_eq!(recorded["diagnostics"][0]["code"], "clocks_disagree");
    assert_eq!(home.json("info", &trace)["duration_ns"], 20_010);
    assert_eq!(files(&home.path("cache")), cached);
}

#[test]
fn one_index_serves_both_clocks_and_keeps_their_results_apart() {
    let trace_home = Home::new();
    let trace = write_ping_pong(&trace_home, &TWO_HOSTS);
    let results = |home: &Home, clocks: &str| {
        ["waits", "critical-path", "what-if --network ideal"]
            .map(|report| home.rows(&format!("{report} --clocks {clocks}"), &trace))
    };
    let home = Home::new();
    let recorded = results(&home, "recorded");
    let repaired = results(&home, "auto");
    assert_ne!(recorded, repaired);
    assert_eq!(repaired, results(&Home::new(), "auto"));
    assert_eq!(
        std::fs::read_dir(home.path("cache"))
            .unwrap()
            .flatten()
            .filter(|entry| entry.path().is_dir())
            .count(),
        1
    );
}

#[test]
fn ranks_of_one_host_are_never_moved_apart() {
    let home = Home::new();
    let trace = write_ping_pong(&home, &["a", "a", "a"]);
    assert_eq!(home.diagnostics(&trace), "backwards_messages 10");
}

/// How far the clock of each rank is ahead in the runs with a late send.
const LATE_SEND_OFFSETS: [u64; 2] = [0, 1_000_000_000];

/// Adds 20 messages between two ranks. Each takes 5 µs, but the tenth send is stamped 30 µs late.
fn add_messages_with_a_late_send(archive: &mut Archive) {
    let message = |peer: usize| Message { peer: peer as u64, comm: WORLD, tag: 0, bytes: 8 };
    for turn in 0..20 {
        let (from, to) = if turn % 2 == 0 { (0, 1) } else { (1, 0) };
        let sent = 100_000 * turn;
        let lag = if turn == 9 { 30_000 } else { 0 };
        archive.events(from).at(LATE_SEND_OFFSETS[from] + sent + lag).send(&message(to));
        archive.events(to).at(LATE_SEND_OFFSETS[to] + sent + 5_000).receive(&message(from));
    }
}

#[test]
fn a_late_stamp_outside_any_call_is_moved_and_counted() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["main"]);
    add_messages_with_a_late_send(&mut archive);
    let trace = archive.write(&home.path("run"));

    let diagnostics = home.diagnostics(&trace);
    assert_contains(&diagnostics, "late_send_stamps");
    assert!(!diagnostics.contains("backwards_messages"), "{diagnostics}");
    assert_eq!(backward_messages(&home, "auto", &trace), 0);
    assert_eq!(backward_messages(&home, "recorded", &trace), 10);
}

#[test]
fn a_late_stamp_inside_a_call_stays_and_its_message_runs_backwards() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["main"]);
    for (rank, offset) in LATE_SEND_OFFSETS.into_iter().enumerate() {
        archive.events(rank).enter(offset, 0);
    }
    add_messages_with_a_late_send(&mut archive);
    let trace = archive.write(&home.path("run"));

    let diagnostics = home.diagnostics(&trace);
    assert_contains(&diagnostics, "backwards_messages");
    assert!(!diagnostics.contains("late_send_stamps"), "{diagnostics}");
    assert!(backward_messages(&home, "auto", &trace).as_u64().unwrap() > 0);
    assert_eq!(backward_messages(&home, "recorded", &trace), 10);
}

#[test]
fn a_saved_view_keeps_its_place_under_either_clock() {
    let home = Home::new();
    let trace = write_ping_pong(&home, &TWO_HOSTS);
    let save = |name: &str, view: Value| {
        let file = home.path(name);
        std::fs::write(&file, json!({"version": 1, "trace": trace, "view": view}).to_string())
            .unwrap();
        file
    };
    // Both views show rank 2 at its first send.
    let lanes = json!({"top": 2.0});
    let repaired = save(
        "repaired.ranklane",
        json!({"visible_ns": [1000, 1900], "repaired_clocks": true, "lanes": lanes}),
    );
    let recorded = save(
        "recorded.ranklane",
        json!({"visible_ns": [3_000_001_000u64, 3_000_001_900u64], "repaired_clocks": false, "lanes": lanes}),
    );

    let events = |flags: &str, view: &Path| {
        home.columns(&format!("events --ranks 2 {flags}"), view, "time_ns kind")
    };
    assert_eq!(events("", &repaired), "1000 MPI_Send");
    assert_eq!(events("--clocks recorded", &repaired), "3000001000 MPI_Send");
    assert_eq!(events("", &recorded), "3000001000 MPI_Send");
}

#[test]
fn a_real_trace_has_no_backward_message_once_repaired() {
    let home = Home::new();
    let trace = fixture("late-sender");
    assert_eq!(backward_messages(&home, "recorded", &trace), 20);
    assert_eq!(backward_messages(&home, "auto", &trace), 0);
    assert_contains(&home.run("report profile", &trace).errors, "Rank 0 is 63");
}
