//! Figures by call path and by rank.

use crate::archive::{Archive, Message, WORLD};
use crate::runner::Home;
use crate::traces::{fixture, sample};
use std::path::{Path, PathBuf};

/// Both ranks call `work` from `main`: rank 0 for 900 µs, and rank 1 for 100 µs. Rank 1 then waits
/// for rank 0's message in `halo > MPI_Recv`, and works 50 µs more in `halo > work`.
fn write_late_sender(folder: &Path) -> PathBuf {
    const US: u64 = 1000;
    let [main, work, halo, send, receive] = [0, 1, 2, 3, 4];
    let mut archive = Archive::with_ranks(2, &["main", "work", "halo", "MPI_Send", "MPI_Recv"]);
    let message = |peer| Message { peer, comm: WORLD, tag: 0, bytes: 8 };

    let events = archive.events(0).enter(0, main);
    events.enter(0, work).leave(900 * US, work);
    events.enter(900 * US, send).send(&message(1)).leave(901 * US, send);
    events.leave(960 * US, main);

    let events = archive.events(1).enter(0, main);
    events.enter(0, work).leave(100 * US, work).enter(100 * US, halo);
    events.enter(100 * US, receive).at(910 * US).receive(&message(0)).leave(910 * US, receive);
    events.enter(910 * US, work).leave(960 * US, work);
    events.leave(960 * US, halo).leave(960 * US, main);
    archive.write(folder)
}

#[test]
fn each_path_has_its_own_waiting_cause_and_part_of_the_critical_path() {
    let home = Home::new();
    let trace = write_late_sender(&home.path("run"));
    let keys = "depth region exclusive_ns wait_ns caused_ns critical_ns";
    let tree = home.columns("call-tree", &trace, keys);
    for row in [
        "1 work 1000000 0 800000 900000",
        "2 MPI_Recv 810000 800000 0 10000",
        "2 work 50000 0 0 50000",
    ] {
        assert!(tree.contains(row), "{row} is not in {tree}");
    }
    let spread = home.columns("call-tree", &trace, "depth region min_ns mean_ns max_ns max_rank");
    assert!(spread.contains("1 work 100000 500000 900000 0"), "{spread}");
    let spread = home.columns("call-tree --by waiting", &trace, "region min_ns max_ns max_rank");
    assert!(spread.contains("MPI_Recv 0 800000 1"), "{spread}");
}

#[test]
fn a_path_is_given_for_each_rank_even_if_that_never_takes_it() {
    let home = Home::new();
    let trace = write_late_sender(&home.path("run"));
    let of_path = |path: &str| {
        let mut command = home.command("report call-path --format json", Some(&trace));
        let rows = crate::runner::finish(command.args(["--path", path])).json();
        crate::runner::lines_of(rows.as_array().unwrap(), "rank calls exclusive_ns").join(", ")
    };
    assert_eq!(of_path("main > work"), "0 1 900000, 1 1 100000");
    assert_eq!(of_path("main > halo > work"), "0 0 0, 1 1 50000");
}

#[test]
fn each_call_has_its_caller_exclusive_time_and_waiting() {
    let home = Home::new();
    let trace = write_late_sender(&home.path("run"));
    assert_eq!(
        home.columns("calls --ranks 1", &trace, "region caller exclusive_ns wait_ns"),
        "main null 0 0, work main 100000 0, halo main 0 0, MPI_Recv halo 810000 800000, \
         work halo 50000 0"
    );
}

#[test]
fn the_tree_adds_up_to_what_the_other_reports_say() {
    let home = Home::new();
    for trace in [sample(), fixture("dumpi/halo-mpich"), fixture("trace-event/nccl")] {
        let sum = |report: &str, key: &str| -> i64 {
            home.rows(report, &trace).iter().map(|row| row[key].as_i64().unwrap()).sum()
        };
        for (key, report, own_key) in [
            ("wait_ns", "waits", "wait_ns"),
            ("wait_ns", "waits --by region", "wait_ns"),
            ("critical_ns", "critical-path", "time_ns"),
        ] {
            assert!(sum(report, own_key) > 0);
            assert_eq!(sum("call-tree", key), sum(report, own_key), "{report} of {trace:?}");
        }
        assert_eq!(sum("profile --by both", "calls"), sum("call-tree", "calls"));
    }
}

#[test]
fn the_steps_of_a_training_are_one_path() {
    let home = Home::new();
    let call = |name: &str, ts: u32, dur: u32| serde_json::json!({"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": ts, "dur": dur});
    let calls = [
        call("ProfilerStep#4", 0, 10),
        call("f", 1, 2),
        call("ProfilerStep#5", 10, 20),
        call("f", 11, 3),
    ];
    let trace = home.path("run.json");
    std::fs::write(&trace, serde_json::to_string(&calls).unwrap()).unwrap();
    let keys = "region calls inclusive_ns";
    assert_eq!(home.columns("call-tree", &trace, keys), "ProfilerStep 2 30000, f 2 5000");
    assert_eq!(home.columns("call-tree --regions #5", &trace, keys), "ProfilerStep#5 1 20000");
}

#[test]
fn the_tree_is_the_same_with_any_number_of_threads() {
    let home = Home::new();
    // One region is on many paths, and its rank makes the other wait.
    let names = Vec::from_iter((0..40).map(|number| format!("f{number}")));
    let names =
        [&["MPI_Send", "MPI_Recv"][..], &Vec::from_iter(names.iter().map(String::as_str))].concat();
    let mut archive = Archive::with_ranks(2, &names);
    let message = |peer| Message { peer, comm: WORLD, tag: 0, bytes: 8 };
    let sender = archive.events(0);
    for caller in 3..42 {
        let start = caller * 1000;
        sender
            .enter(start, caller)
            .enter(start, 2)
            .leave(start + 900 + caller, 2)
            .leave(start + 1000, caller);
    }
    sender.enter(42_000, 0).send(&message(1)).leave(42_001, 0);
    archive.events(1).enter(10_007, 1).at(42_002).receive(&message(0)).leave(42_002, 1);
    let trace = archive.write(&home.path("run"));
    let with_one = home.rows("call-tree --threads 1", &trace);
    for threads in 2..=8 {
        assert_eq!(home.rows(&format!("call-tree --threads {threads}"), &trace), with_one);
    }
}
