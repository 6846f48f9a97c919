//! Sound traces of shapes that have broken other tools, paths of all kinds, and the limits.

use crate::archive::Field::*;
use crate::archive::{Archive, UNDEFINED};
use crate::dumpi_writer::{Argument, INT, RankFile, WORLD};
use crate::runner::Home;
use std::fs;

#[test]
fn events_may_start_days_after_the_offset_and_crowd_into_one_instant() {
    const START: u64 = 9 * 86_400 * 1_000_000_000;
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0], &["main", "a"]));
    archive.events(0).enter(START, 0);
    (0..100_000).for_each(|_| _ = archive.events(0).enter(START + 40, 1).leave(START + 40, 1));
    archive.events(0).leave(START + 100, 0);
    let trace = archive.write(&home.path("t"));
    assert_eq!(
        (home.profile("", &trace), &home.json("info", &trace)["duration_ns"]),
        ("a 100000 0 0, main 1 100 100".into(), &100.into())
    );
    assert_eq!(home.profile("--from 41ns", &trace), "main 1 59 59");
    assert_eq!(
        [home.run("render -o t.png", &trace).status, home.run("report iterations", &trace).status],
        [0, 0]
    );
}

#[test]
fn metric_members_keep_their_values_whatever_their_ids() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0], &["first", "second"]));
    for (id, name) in [(70, 0), (5, 1)] {
        archive.global.record(
            19,
            &[
                Number(id),
                Number(name),
                Number(1000),
                Byte(0),
                Byte(0x11),
                Byte(4),
                Byte(1),
                Number(0),
                Number(1000),
            ],
        );
    }
    archive.global.record(20, &[Number(9), Byte(2), Number(5), Number(70), Byte(2)]);
    for time in [0, 10] {
        archive
            .events(0)
            .at(time)
            .record(31, &[Number(9), Byte(2), Byte(4), Number(2), Byte(4), Number(1)]);
    }
    let trace = archive.write(&home.path("t"));
    let mut counters = Vec::from_iter(
        home.columns("counters", &trace, "counter max").split(", ").map(String::from),
    );
    counters.sort();
    assert_eq!(counters, ["first 1.0", "second 2.0"]);
}

#[test]
fn cycles_among_definitions_end_nothing() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0], &["a"]));
    for (node, parent) in [(0, 1), (1, 0)] {
        archive.global.record(12, &[Number(node), Number(0), Number(0), Number(parent)]);
    }
    archive
        .global
        .record(13, &[Number(0), Number(0), Byte(1), Number(0)])
        .record(22, &[Number(1), Number(0), Number(1), Number(1)]);
    archive.events(0).enter(0, 0).leave(10, 0);
    let trace = archive.write(&home.path("t"));
    assert_eq!(
        (home.profile("", &trace), home.run("report definitions", &trace).status),
        ("a 1 10 10".into(), 0)
    );
}

#[test]
fn each_collective_on_the_self_communicator_is_its_own_and_waits_for_nobody() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0, 1], &["MPI_Barrier"]));
    archive
        .global
        .record(18, &[Number(2), Number(0), Byte(5), Number(0)])
        .record(22, &[Number(1), Number(0), Number(2), Number(UNDEFINED)]);
    for (rank, start) in [(0, 0), (1, 50)] {
        let end = [Byte(0), Number(1), Number(UNDEFINED), Number(0), Number(0)];
        archive.events(rank).enter(start, 0).record(22, &[]).at(100).record(23, &end).leave(100, 0);
    }
    let trace = archive.write(&home.path("t"));
    assert_eq!(
        [
            home.columns("collectives", &trace, "op instances"),
            home.columns("waits", &trace, "rank")
        ],
        ["barrier 2", ""]
    );
    assert_eq!(home.oddities(&trace), "wrong_event_count 2");
}

#[test]
fn a_testany_that_completes_nothing_leaves_the_receive_to_its_wait() {
    use Argument::{Handle, Int, Ints, Statuses};
    let ([send, irecv, wait, testany], home) = ([0, 12, 13, 17], Home::new());
    let [mut sender, mut receiver] = [0, 1].map(|rank| RankFile::create(&home.path("run"), rank));
    sender.call(send, 100, &[Int(1), Handle(INT), Int(1), Int(7), Handle(WORLD)]);
    receiver.call(irecv, 100, &[Int(1), Handle(INT), Int(0), Int(7), Handle(WORLD), Int(2)]);
    // MPI_UNDEFINED, with the flag set and not.
    for flag in [0, 1] {
        receiver.call(testany, 100, &[Int(1), Ints(&[2]), Int(-32_766), Int(flag), Statuses(&[])]);
    }
    receiver.call(wait, 100, &[Int(2), Statuses(&[(4, 0, 7, false)])]);
    [sender, receiver].into_iter().for_each(|file| file.finish("a"));
    assert_eq!(
        [
            home.columns("messages", &home.path("run"), "count time_ns"),
            home.oddities(&home.path("run"))
        ],
        ["1 400", ""]
    );
}

#[cfg(unix)]
#[test]
fn any_name_case_link_or_slash_leads_to_the_trace() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::new();
    let folder = home.copy_of_sample("ein Lauf ü");
    for (from, to) in
        [("heat.otf2", "Run 1.2 é.OTF2"), ("heat.def", "Run 1.2 é.def"), ("heat", "Run 1.2 é")]
    {
        fs::rename(folder.join(from), folder.join(to)).unwrap();
    }
    symlink(&folder, home.path("folder link")).unwrap();
    symlink(folder.join("Run 1.2 é.OTF2"), home.path("anchor link")).unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o555)).unwrap();
    let before = crate::runner::files(&folder);
    for path in [
        "ein Lauf ü/",
        "ein Lauf ü/Run 1.2 é.OTF2",
        "ein Lauf ü/Run 1.2 é/",
        "folder link",
        "folder link/",
        "anchor link",
    ] {
        assert_eq!(home.json("info", path.as_ref())["messages"]["matched"], 168, "{path}");
    }
    assert_eq!(before, crate::runner::files(&folder));
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn text_files_may_come_from_windows() {
    let home = Home::new();
    RankFile::create(&home.path("run"), 0).finish("a");
    fs::create_dir(home.path("config")).unwrap();
    for (name, text) in [
        ("run/other.meta", "numprocs=3\nfileprefix=run\n"),
        ("config/settings.json", "{\n\"version\": 1,\n\"cache_limit_bytes\": 5120\n}\n"),
        ("view.ranklane", "{\n\"version\": 1,\n\"trace\": \"run\",\n\"view\": {}\n}\n"),
    ] {
        fs::write(home.path(name), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    }
    assert_eq!(home.json("info", &home.path("view.ranklane"))["processes"], 3);
    assert!(
        crate::runner::finish(&mut home.command("cache", None)).out.contains("of at most 5.00 KiB")
    );
}

#[test]
fn past_a_limit_the_trace_is_refused_with_that_limit() {
    let (home, mut deep) = (Home::new(), Archive::new(false, &[0], &["a"]));
    (0..=1 << 20).for_each(|time| _ = deep.events(0).enter(time, 0));
    let large = Archive::new(false, &[0], &[]).write(&home.path("large"));
    fs::File::options()
        .write(true)
        .open(large.with_extension("def"))
        .unwrap()
        .set_len(3 << 30)
        .unwrap();
    [0, 9_999_999]
        .into_iter()
        .for_each(|rank| RankFile::create(&home.path("far"), rank).finish("a"));
    for (trace, limit) in [
        (deep.write(&home.path("deep")), "1048576"),
        (large, "2.00 GiB"),
        (home.path("far"), "65536 ranks"),
    ] {
        let ran = home.run("info", &trace);
        assert!(ran.status == 1 && ran.errors.contains(limit), "{limit}: {}", ran.errors);
    }
}

#[test]
fn an_empty_meta_file_still_leads_to_its_ranks() {
    let home = Home::new();
    (0..3).for_each(|rank| RankFile::create(&home.path("run"), rank).finish("a"));
    fs::write(home.path("run/run.meta"), "").unwrap();
    let ran = home.run("info --format json", &home.path("run/run.meta"));
    assert_eq!(ran.status, 0, "{}", ran.errors);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&ran.out).unwrap()["processes"], 3);
}
