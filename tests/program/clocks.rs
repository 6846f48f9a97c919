//! Clocks that disagree, and receives that the trace leaves out.

use crate::archive::{Archive, Field};
use crate::dumpi_writer::{Argument::*, INT, RankFile, WORLD};
use crate::runner::{Home, finish, project};
use serde_json::json;
use std::path::PathBuf;

const SEND: u16 = 0;
const RECV: u16 = 1;

/// Ranks 0 and 1 share a host. Rank 2, whose clock is 3 s ahead, answers each message of rank 0.
/// Every message takes 500 ns from the start of its send to the end of its receive.
fn ping_pong(home: &Home, hosts: [&str; 3]) -> PathBuf {
    let folder = home.path("run");
    for (rank, host) in hosts.into_iter().enumerate() {
        let mut file = RankFile::create(&folder, rank);
        let ahead = if rank == 2 { 3_000_000_000 } else { 0 };
        for turn in (0..20).filter(|_| rank != 1) {
            let envelope = [Int(1), Handle(INT), Int(2 - rank as i32), Int(0), Handle(WORLD)];
            file.now = ahead + 1_000 * turn;
            match (turn % 2 == 0) == (rank == 0) {
                true => file.call(SEND, 100, &envelope),
                false => file.call(RECV, 500, &[&envelope[..], &[Statuses(&[])]].concat()),
            };
        }
        file.now = ahead + 20_000;
        file.finish(host);
    }
    folder
}

#[test]
fn a_host_that_is_ahead_is_put_back_in_every_report() {
    let home = Home::new();
    let trace = ping_pong(&home, ["a", "a", "b"]);
    let info = home.json("info", &trace);
    assert_eq!((&info["duration_ns"], &info["messages"]["backwards"]), (&json!(20_010), &json!(0)));
    let said = "The clocks disagree, and have been repaired. ";
    assert_eq!(
        info["diagnostics"][0]["message"],
        format!("{said}Rank 2 is 3.00 s ahead of the other clock, judging by 20 messages.")
    );
    assert_eq!(home.columns("messages", &trace, "from to time_ns"), "0 2 5000, 2 0 5000");
    let events = home.columns("events --from 1us --to 2.5us --ranks 2", &trace, "time_ns kind");
    assert_eq!(events, "1000 MPI_Send, 2000 MPI_Recv");
}

#[test]
fn recorded_times_need_no_new_import() {
    let home = Home::new();
    let trace = ping_pong(&home, ["a", "a", "b"]);
    home.json("info", &trace);
    let folders = || crate::runner::files(&home.path("cache"));
    let before = folders();
    let info = home.json("info --clocks recorded", &trace);
    assert_eq!(
        (&info["duration_ns"], &info["messages"]["backwards"]),
        (&json!(3_000_020_010u64), &json!(10))
    );
    assert_eq!(info["diagnostics"][0]["code"], "clocks_disagree");
    assert_eq!(home.json("info", &trace)["duration_ns"], 20_010);
    assert_eq!(folders(), before);
}

#[test]
fn ranks_of_one_host_are_never_moved_apart() {
    let home = Home::new();
    assert_eq!(home.oddities(&ping_pong(&home, ["a"; 3])), "backwards_messages 10");
}

/// Rank 1's clock is 1 s ahead. Messages take 5 µs, and the tenth send is stamped 30 µs late.
#[test]
fn a_late_stamp_outside_any_call_is_moved_and_counted() {
    for is_in_call in [false, true] {
        let (home, mut archive) = (Home::new(), Archive::new(false, &[0, 1], &["main"]));
        let time = |rank: u64, ns: u64| rank * 1_000_000_000 + ns;
        (0..2)
            .filter(|_| is_in_call)
            .for_each(|rank| _ = archive.events(rank as usize).enter(time(rank, 0), 0));
        for turn in 0..20 {
            let (from, to, ns) = (turn % 2, 1 - turn % 2, 100_000 * turn);
            let fields = |peer| [peer, 0, 0, 8].map(Field::Number);
            let lag = if turn == 9 { 30_000 } else { 0 };
            archive.events(from as usize).at(time(from, ns + lag)).record(14, &fields(to));
            archive.events(to as usize).at(time(to, ns + 5_000)).record(18, &fields(from));
        }
        let trace = archive.write(&home.path("run"));
        let (info, oddities) = (home.json("info", &trace), home.oddities(&trace));
        let named = ["late_send_stamps", "backwards_messages"].map(|code| oddities.contains(code));
        assert_eq!(
            (named, info["messages"]["backwards"] != 0),
            ([!is_in_call, is_in_call], is_in_call)
        );
        assert_eq!(home.json("info --clocks recorded", &trace)["messages"]["backwards"], 10);
    }
}

#[test]
fn a_saved_view_keeps_its_place_under_either_clock() {
    let home = Home::new();
    let (trace, file) = (ping_pong(&home, ["a", "a", "b"]), home.path("place.ranklane"));
    let calls = |flags: &str, is_repaired: bool, from: u64| {
        let view = json!({"visible_ns": [from, from + 900], "repaired_clocks": is_repaired, "lanes": {"top": 2.0}});
        std::fs::write(&file, json!({"version": 1, "trace": trace, "view": view}).to_string())
            .unwrap();
        home.columns(&format!("events --ranks 2 {flags}"), &file, "time_ns kind")
    };
    assert_eq!(calls("", true, 1_000), "1000 MPI_Send");
    assert_eq!(calls("--clocks recorded", true, 1_000), "3000001000 MPI_Send");
    assert_eq!(calls("", false, 3_000_001_000), "3000001000 MPI_Send");
}

#[test]
fn a_real_trace_has_no_backward_message_once_repaired() {
    let (home, trace) = (Home::new(), project("tests/fixtures/late-sender"));
    let backwards = |flags| home.json(flags, &trace)["messages"]["backwards"].clone();
    assert_eq!([backwards("info --clocks recorded"), backwards("info")], [20, 0]);
    let warned = finish(&mut home.command("report profile", Some(&trace))).errors;
    assert!(warned.contains("Rank 0 is 63"), "{warned}");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_is_repaired_and_its_missing_receives_are_inferred() {
    let (home, corpus) = (Home::new(), project("../shared/corpus"));
    for (trace, inferred) in [
        ("dumpi/lulesh-64", 0),
        ("eztrace/master-worker", 0),
        ("eztrace/halo-slow", 800),
        ("eztrace/lammps-small", 8136),
        ("eztrace/halo-persistent", 400),
        ("otf2/apex-als", 0),
    ] {
        let messages = &home.json("info", &corpus.join(trace))["messages"];
        assert_eq!([&messages["inferred"], &messages["backwards"]], [inferred, 0], "{trace}");
    }
    let persistent = &home.json("info", &corpus.join("eztrace/halo-persistent"))["messages"];
    assert_eq!([&persistent["matched"], &persistent["inferred"]], [400, 400]);
    // In each iteration a rank sends to both neighbours, and one call waits for both of theirs.
    let messages = home.json("report messages --by message", &corpus.join("eztrace/halo-slow"));
    let mut arrivals =
        std::collections::BTreeMap::<_, std::collections::BTreeMap<_, Vec<_>>>::new();
    for message in messages.as_array().unwrap() {
        let [to, from, sent, ns] =
            ["to", "from", "send_ns", "time_ns"].map(|key| message[key].as_i64().unwrap());
        arrivals.entry(to).or_default().entry(from).or_default().push(sent + ns);
    }
    for senders in arrivals.values() {
        assert_eq!((senders.len(), senders.values().next()), (2, senders.values().last()));
    }
}

#[test]
fn a_receive_that_a_faithful_tracer_never_saw_complete_gets_no_guess() {
    const IRECV: u16 = 12;
    const TEST: u16 = 14;
    let home = Home::new();
    let [mut sender, mut receiver] = [0, 1].map(|rank| RankFile::create(&home.path("run"), rank));
    sender.call(SEND, 100, &[Int(1), Handle(INT), Int(1), Int(7), Handle(WORLD)]);
    receiver.call(IRECV, 100, &[Int(1), Handle(INT), Int(0), Int(8), Handle(WORLD), Int(2)]);
    receiver.call(TEST, 500, &[Int(2), Int(0), Statuses(&[])]);
    [sender, receiver].into_iter().for_each(|file| file.finish("a"));
    assert_eq!(home.oddities(&home.path("run")), "missing_receives 1, unfinished_receive 1");
}
