//! DUMPI traces. Expected values are from the traced programs, the files' footers, or the MPI standard.

use crate::dumpi_writer::Argument::{self, *};
use crate::dumpi_writer::{INT, RankFile, WORLD};
use crate::runner::{Home, files, project};
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    project("tests/fixtures/dumpi").join(name)
}

fn pairs(home: &Home, trace: &Path) -> String {
    home.columns("messages", trace, "from to count bytes")
}

/// A run in which each rank does what `program` says.
fn record(home: &Home, ranks: usize, program: impl Fn(usize, &mut RankFile)) -> PathBuf {
    for rank in 0..ranks {
        let mut file = RankFile::create(&home.path("run"), rank);
        program(rank, &mut file);
        file.finish(["a", "b"][rank % 2]);
    }
    home.path("run")
}

fn send(file: &mut RankFile, (count, datatype): (i32, u16), to: i32, comm: u16) {
    file.call(0, 10, &[Int(count), Handle(datatype), Int(to), Int(0), Handle(comm)]);
}

fn receive(file: &mut RankFile, from: i32, comm: u16) {
    file.call(1, 1000, &[Int(99), Handle(INT), Int(from), Int(0), Handle(comm), Statuses(&[])]);
}

#[test]
fn a_run_opens_from_any_of_its_files_with_any_meta_and_with_ranks_missing() {
    let home = Home::new();
    let [meta, _, second, third] = [".meta", "-0000.bin", "-0001.bin", "-0002.bin"]
        .map(|end| home.path(&format!("renamed{end}")));
    for file in files(&fixture("split")).iter().filter(|file| file.extension().unwrap() == "bin") {
        let name = file.file_name().unwrap().to_str().unwrap();
        fs::copy(file, home.path(&format!("renamed{}", &name[name.len() - 9..]))).unwrap();
    }
    let right = pairs(&home, &fixture("split"));
    assert_eq!(pairs(&home, &third), right);
    for text in [
        "numprocs=6\nfileprefix=/gone/old",
        "numprocs=6\rfileprefix=/gone/old\r",
        "\u{feff}numprocs=6\r\nfileprefix=/gone/renamed\r\n",
    ] {
        fs::write(home.path("other.meta"), text).unwrap();
        assert_eq!(pairs(&home, &home.path("other.meta")), right);
    }
    fs::rename(home.path("other.meta"), &meta).unwrap();
    for gone in [second, home.path("renamed-0005.bin")] {
        fs::remove_file(gone).unwrap();
    }
    assert_eq!(home.json("info", &meta)["processes"], 6);
    assert!(home.oddities(&meta).starts_with("missing_event_file 2"));
}

#[test]
fn runs_that_died_show_what_was_written() {
    let home = Home::new();
    assert_eq!(pairs(&home, &fixture("exit")), "0 1 300 9600, 1 0 300 9600");
    assert_eq!(home.oddities(&fixture("exit")), "no_finalize 2");
    assert_eq!(pairs(&home, &fixture("abort")), "0 1 300 9600");
    assert_eq!(
        home.oddities(&fixture("abort")),
        "empty_file 1, missing_receives 300, missing_sends 300, no_finalize 1"
    );
    // After Init and Comm_rank, the files have room for 529 and 528 whole calls.
    assert_eq!(pairs(&home, &fixture("killed-cut")), "0 1 265 8480, 1 0 264 8448");
    assert_eq!(home.oddities(&fixture("killed-cut")), "cut_off_file 2, missing_receives 1");
    let ran = home.run("info", &fixture("killed-empty"));
    assert!(
        ran.status == 1
            && ran.errors.contains("is empty")
            && ran.errors.contains("keeps its output in memory")
    );
}

#[test]
fn handles_that_no_call_made_give_a_warning_and_no_arrow() {
    let (home, trace) = (Home::new(), fixture("mpi3-unseen"));
    let info = home.json("info", &trace);
    assert_eq!(
        (&info["events"], &info["messages"]["sent"], &info["transfers"]),
        (&json!(18), &json!(0), &json!(0))
    );
    // Each rank: a send or a receive, a Wait, two fences and a free. Rank 0: two puts.
    assert_eq!(home.oddities(&trace), "unseen_handle 12");
}

#[test]
fn every_call_decodes_in_every_version() {
    let home = Home::new();
    for name in
        ["synth-0.6.1", "synth-0.6.5", "synth-0.6.8", "synth-13-counters", "synth-13-notime"]
    {
        let (info, events) = (
            home.json("info", &fixture(name)),
            home.json("report events --ranks 1", &fixture(name)),
        );
        let kinds: std::collections::BTreeSet<_> =
            events.as_array().unwrap().iter().map(|event| event["kind"].to_string()).collect();
        assert_eq!(
            (&info["events"], &info["processes"], kinds.len()),
            (&json!(2 * 291), &json!(2), 291),
            "{name}"
        );
        let oddities = home.oddities(&fixture(name));
        assert!(
            !oddities.contains("damaged")
                && !oddities.contains("cut_off")
                && !oddities.contains("time_out"),
            "{name}"
        );
        assert_eq!(oddities.contains("no_clock 2"), name.ends_with("notime"));
    }
    let untimed =
        home.columns("events --ranks 0 --to 3us", &fixture("synth-13-notime"), "time_ns kind");
    assert_eq!(untimed, "0 MPI_Send, 1000 MPI_Recv, 2000 MPI_Get_count");
    assert_eq!(
        home.columns("counters", &fixture("synth-13-counters"), "counter unit"),
        "PAPI_TOT_CYC /s, PAPI_BR_INS /s"
    );
}

#[test]
fn threads_become_lanes_and_annotations_become_regions() {
    let (home, trace) = (Home::new(), fixture("threads-annot"));
    assert_eq!(
        (&home.json("info", &trace)["lanes"], pairs(&home, &trace).as_str()),
        (&json!(6), "0 1 10 40, 1 0 10 40")
    );
    assert_eq!(home.columns("profile --regions go", &trace, "region calls"), "ANNOTATION: go 2");
    assert_eq!(home.columns("collectives", &trace, "op instances"), "barrier 1");
    assert_eq!(home.oddities(&trace), "unrecorded_communication 2");
}

#[test]
fn a_trace_with_one_clock_and_no_statuses_matches_all_the_same() {
    let (home, trace) = (Home::new(), fixture("wall-only-nostatus"));
    assert_eq!(
        home.json("info", &trace)["messages"],
        json!({"sent": 600, "matched": 600, "inferred": 0, "backwards": 0})
    );
    let send = &home.json("report events --ranks 0", &trace)[1];
    let arguments = ["kind", "count", "datatype", "dest", "comm"].map(|key| send[key].clone());
    assert_eq!(json!(arguments), json!(["MPI_Send", 8, "MPI_INT", 1, "MPI_COMM_WORLD"]));
}

#[test]
fn a_wildcard_without_a_status_is_a_guess() {
    let (home, trace) = (Home::new(), fixture("wildcard"));
    assert_eq!(
        home.json("info", &trace)["messages"],
        json!({"sent": 39, "matched": 36, "inferred": 3, "backwards": 0})
    );
    assert_eq!(
        home.columns("messages --tags 50", &trace, "from bytes inferred"),
        "1 4 1, 2 8 1, 3 12 1"
    );
}

#[test]
fn communicators_are_rebuilt_from_all_their_members() {
    let home = Home::new();
    let trace = record(&home, 6, |rank, file| {
        let (rank, handles) = (rank as i32, |new: u16| [Handle(WORLD), Handle(new)]);
        // Evens and odds, each in reverse; joined through ranks 4 and 5; merged with the odds first.
        file.call(86, 10, &[Handle(WORLD), Int(rank % 2), Int(-rank), Handle(4)]);
        file.call(
            91,
            10,
            &[Handle(4), Int(0), Handle(WORLD), Int(5 - rank % 2), Int(7), Handle(5)],
        );
        file.call(92, 10, &[Handle(5), Int(1 - rank % 2), Handle(6)]);
        // Two rows of three, cut into columns.
        file.call(
            99,
            10,
            &[Handle(WORLD), Int(2), Ints(&[2, 3]), Ints(&[0, 0]), Int(0), Handle(7)],
        );
        file.call(111, 10, &[Int(2), Handle(7), Ints(&[1, 0]), Handle(8)]);
        // Ranks 5, 3 and 1, from a range that runs backwards, under a handle that was freed.
        file.call(87, 10, &[Handle(7)]).call(72, 10, &handles(3));
        file.call(78, 10, &[Handle(3), Int(1), Int(1), Ints(&[5, 0, -2]), Handle(4)]);
        file.call(85, 10, &[Handle(WORLD), Handle(4), Handle(if rank % 2 == 1 { 7 } else { 1 })]);
        // A grid whose ranks MPI has reversed.
        file.call(99, 10, &[Handle(WORLD), Int(1), Ints(&[6]), Ints(&[0]), Int(1), Handle(9)]);
        file.call(82, 10, &[Handle(9), Int(5 - rank)]);
        // Rank 1 sends once on each, and the size tells which.
        for (ints, comm, to, receiver, from) in [
            (1, 4, 0, 5, 2),
            (2, 5, 0, 4, 2),
            (3, 6, 5, 0, 2),
            (4, 8, 1, 4, 0),
            (5, 7, 1, 3, 2),
            (6, 9, 3, 2, 4),
        ] {
            match rank {
                1 => send(file, (ints, INT), to, comm),
                _ if rank == receiver => receive(file, from, comm),
                _ => {}
            }
        }
    });
    assert_eq!(
        home.columns("messages --by message", &trace, "to bytes"),
        "5 4, 4 8, 0 12, 4 16, 3 20, 2 24"
    );
    assert_eq!(home.oddities(&trace), "");
    assert_eq!(home.columns("definitions --matching merge.$", &trace, "ranks"), "5,3,1,4,2,0");
    assert_eq!(home.columns("definitions --matching SystemTreeNode", &trace, "name"), "a, b");
}

#[test]
fn a_split_whose_members_are_missing_gives_no_wrong_arrow() {
    for (asks_for_rank, expected) in [(true, "2 0 1 4"), (false, "")] {
        let home = Home::new();
        let trace = record(&home, 3, |rank, file| {
            file.call(86, 10, &[Handle(WORLD), Int(0), Int(-(rank as i32)), Handle(4)]);
            if asks_for_rank {
                file.call(82, 10, &[Handle(4), Int(2 - rank as i32)]);
            }
            if rank == 2 { send(file, (1, INT), 2, 4) } else { receive(file, 0, 4) }
        });
        fs::remove_file(trace.join("run-0001.bin")).unwrap();
        assert_eq!(pairs(&home, &trace), expected);
    }
}

#[test]
fn datatypes_have_the_size_that_their_latest_constructor_gives() {
    let (home, old, new) = (Home::new(), Handle(INT), Handle(30));
    let cyclic_and_block = Raw(&[0, 0, 0, 2, 2, 1]);
    let constructors: [(u16, &[Argument]); 6] = [
        (35, &[Int(3), old, new]),
        (36, &[Int(2), Int(5), Int(9), old, new]),
        (38, &[Int(2), Ints(&[1, 6]), Ints(&[0, 9]), old, new]),
        (222, &[Int(2), Ints(&[2, 3]), Ints(&[0, 9]), Raw(&[0, 0, 0, 2, 0, 14, 0, 2]), new]),
        (223, &[Int(2), Ints(&[9, 9]), Ints(&[2, 4]), Ints(&[0, 0]), Raw(&[1]), old, new]),
        // Of 7 x 5 on 2 x 2, the process at (1, 0) has rows 2, 3 and 6, and three columns.
        (
            217,
            &[
                Int(4),
                Int(2),
                Int(2),
                Ints(&[7, 5]),
                cyclic_and_block,
                Ints(&[2, -1]),
                Ints(&[2, 2]),
                Raw(&[1]),
                old,
                new,
            ],
        ),
    ];
    let trace = record(&home, 1, |_, file| {
        for (id, arguments) in constructors {
            send(file.call(id, 10, arguments), (1, 30), 0, WORLD);
        }
        send(file, (1, 31), 0, WORLD);
    });
    assert_eq!(home.columns("messages --by message", &trace, "bytes"), "12, 40, 28, 19, 32, 36, 0");
    assert!(home.oddities(&trace).contains("unknown_datatype 1"));
}

#[test]
fn every_wait_and_test_completes_the_request_that_it_names() {
    let (home, none) = (Home::new(), Statuses(&[]));
    let trace = record(&home, 2, |rank, file| {
        let start = |file: &mut RankFile, id, peer, tag, request| {
            file.call(
                id,
                10,
                &[Int(1), Handle(INT), Int(peer), Int(tag), Handle(WORLD), Int(request)],
            );
        };
        if rank == 0 {
            // All under one number, and then one that is cancelled.
            (0..8).for_each(|tag| start(file, 8, 1, tag.min(6), 2));
            file.call(18, 10, &[Int(8), Ints(&[2; 8]), none]);
            start(file, 8, 1, 9, 3);
            file.call(24, 10, &[Int(3)]).call(13, 10, &[Int(3), Statuses(&[(0, 0, 0, true)])]);
            return;
        }
        (0..6).for_each(|tag| start(file, 12, if tag == 2 { -1 } else { 0 }, tag, -2 - tag));
        start(file, 30, 0, 6, 9);
        let all = Ints(&[-2, -3, -4, -5, 1, 9]);
        let calls: [(u16, &[Argument]); 12] = [
            (14, &[Int(-2), Int(0), none]),
            (17, &[Int(6), all, Int(-32766), Int(0), none]),
            (17, &[Int(6), all, Int(1), Int(1), none]),
            (
                21,
                &[
                    Int(6),
                    all,
                    Int(2),
                    Ints(&[3, 2]),
                    Statuses(&[(4, 0, 3, false), (4, 0, 2, false)]),
                ],
            ),
            (16, &[Int(6), all, Int(0), none]),
            (19, &[Int(1), Ints(&[-6]), Int(0), none]),
            (14, &[Int(-7), Int(1), none]),
            (19, &[Int(2), Ints(&[9, -6]), Int(1), none]),
            (31, &[Int(9)]),
            (13, &[Int(9), none]),
            (32, &[Int(1), Ints(&[9])]),
            (20, &[Int(1), Ints(&[9]), Int(1), Ints(&[0]), none]),
        ];
        file.now = 1000;
        calls.into_iter().for_each(|(id, arguments)| _ = file.call(id, 1000, arguments));
    });
    // Message k is sent at 10 k, and the receiver's call n, from 0, ends at 1000 (n + 2).
    let expected = "0 6000, 1 3990, 2 4980, 3 4970, 4 8960, 5 7950, 6 10940, 6 12930";
    assert_eq!(
        (
            home.columns("messages --by message", &trace, "tag time_ns").as_str(),
            home.oddities(&trace).as_str()
        ),
        (expected, "")
    );
}

#[test]
fn time_runs_on_when_its_seconds_turn_over() {
    let home = Home::new();
    let trace = record(&home, 1, |_, file| {
        (0..10).for_each(|_| _ = file.call(122, 20_000_000_000_000, &[]))
    });
    assert_eq!(home.json("info", &trace)["duration_ns"], 200_000_000_000_010u64);
}

#[test]
fn functions_nest_by_thread_and_files_get_their_names() {
    let home = Home::new();
    let trace = record(&home, 1, |_, file| {
        let address = |last| [0, 0, 0, 0, 0, 0, 0, last];
        file.call(291, 0, &[Raw(&address(1))]).call(
            230,
            10,
            &[Handle(WORLD), Int(3), Raw(b"out"), Raw(&[3]), Handle(0), Handle(1)],
        );
        file.thread = 1;
        file.call(291, 0, &[Raw(&address(2))]).call(
            250,
            100,
            &[Handle(1), Int(25), Handle(INT), Statuses(&[])],
        );
        file.call(292, 0, &[Raw(&address(2))]).thread = 0;
        file.call(292, 0, &[Raw(&address(1))]);
    });
    let tree = home.columns("call-tree", &trace, "depth region inclusive_ns");
    assert_eq!(
        tree,
        "0 0x1 110, 1 MPI_File_open 10, 0 0x2 100, 1 MPI_File_write 100, 0 MPI_Finalize 10"
    );
    assert_eq!(
        home.columns("io", &trace, "file writes write_bytes write_rate"),
        "out 1 100 1000000000.0"
    );
}

#[test]
fn a_damaged_record_ends_its_rank_and_is_named() {
    let home = Home::new();
    let trace = record(&home, 1, |_, file| (0..5).for_each(|_| _ = file.call(122, 10, &[])));
    let mut bytes = fs::read(trace.join("run-0000.bin")).unwrap();
    bytes[16 + 3 * 29] = 0xFF;
    fs::write(trace.join("run-0000.bin"), bytes).unwrap();
    let info = home.json("info", &trace);
    assert!(
        info["events"] == 3
            && info["diagnostics"][0]["message"]
                .as_str()
                .unwrap()
                .contains("run-0000.bin, byte 103")
    );
}
