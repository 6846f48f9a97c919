//! What the format allows and what writers get wrong, each with its right figures. These archives
//! declare no events, so each lane that has some adds a `wrong_event_count`.

use crate::archive::Field::*;
use crate::archive::{Archive, CHUNK_BYTES, UNDEFINED};
use crate::runner::Home;
use serde_json::json;

#[test]
fn mappings_clock_offsets_and_attributes_apply_in_either_byte_order() {
    for big_endian in [false, true] {
        let (home, mut archive) =
            (Home::new(), Archive::new(big_endian, &[256, 0, 128], &["a", "b"]));
        // Rank 0 calls `b` 0, densely mapped, and its clock is from 1000 to 2000 ticks behind.
        archive.local(0).record(5, &[Byte(3), Number(1), Byte(0), Number(1)]);
        archive
            .local(0)
            .record(6, &[Fixed(0), Number(1000), Fixed(0)])
            .record(6, &[Fixed(1000), Number(2000), Fixed(0)]);
        // Rank 2 calls the world 7, sparsely mapped.
        archive.local(2).record(5, &[Byte(6), Number(1), Byte(1), Number(7), Number(0)]);
        for round in 0..20 {
            let (start, attributes) = (round * 50, [Number(1), Number(0), Byte(10), Fixed(0)]);
            let send = [Number(2), Number(0), Number(5), Number(300)];
            archive
                .events(0)
                .enter(start, 0)
                .record(6, &attributes)
                .record(14, &send)
                .leave(start + 10, 0);
        }
        for start in (0..20).map(|round| 1000 + round * 100) {
            archive
                .events(2)
                .enter(start, 0)
                .at(start + 5)
                .record(18, &[Number(0), Number(7), Number(5), Number(300)])
                .leave(start + 7, 0);
        }
        let trace = archive.write(&home.path("t"));
        assert_eq!(home.profile("", &trace), "a 20 140 140, b 20 400 400");
        assert_eq!(
            home.json("report messages", &trace),
            json!([{"from": 0, "to": 2, "count": 20, "bytes": 6000, "time_ns": 100, "inferred": 0}])
        );
        let info = home.json("info", &trace);
        assert_eq!(
            info["messages"],
            json!({"sent": 20, "matched": 20, "inferred": 0, "backwards": 0})
        );
        assert_eq!((&info["events"], &info["duration_ns"]), (&json!(120), &json!(1920)));
        assert_eq!(home.oddities(&trace), "wrong_event_count 2");
    }
}

#[test]
fn unknown_records_are_skipped_and_counted_and_longer_ones_are_read() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0, 1], &["a"]));
    archive.global.record(200, &[Text("a later definition")]);
    for time in 0..10 {
        let later_send = [Number(1), Number(0), Number(0), Number(8), Fixed(0x0d0d_0d0d)];
        archive
            .events(0)
            .enter(10 * time, 0)
            .record(201, &[Text(&"x".repeat(300))])
            .record(14, &later_send)
            .leave(10 * time + 5, 0);
    }
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.json("info", &trace)["events"], 40);
    assert_eq!(home.profile("", &trace), "a 10 50 50");
    assert_eq!(
        home.oddities(&trace),
        "unknown_record 11, missing_receives 10, wrong_event_count 1"
    );
}

#[test]
fn faulty_calls_are_mended_and_counted() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0], &["main", "a", "b", "a"]));
    let events = archive.events(0).leave(0, 1).enter(0, 0);
    events
        .enter(10, 1)
        .leave(20, 2)
        .enter(30, 3)
        .enter(35, 2)
        .leave(40, 1)
        .enter(50, 77)
        .leave(60, 77);
    events.enter(70, 2).leave(u64::MAX - 5, 2).enter(80, 2).at(100).record(11, &[Byte(2)]);
    let trace = archive.write(&home.path("t"));
    assert_eq!(
        home.profile("", &trace),
        "(undefined region) 1 10 10, a 2 20 15, b 3 25 25, main 1 100 50"
    );
    let expected = "time_out_of_order 1, undefined_region 2, unclosed_call 3, wrong_leave 1, stray_leave 1, \
                    measurement_gap 1, wrong_event_count 1, merged_regions 1";
    assert_eq!(home.oddities(&trace), expected);
}

#[test]
fn calling_contexts_become_nested_calls() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0], &["main", "a", "b"]));
    for (context, parent) in [(0, UNDEFINED), (1, 0), (2, 1), (3, 3)] {
        archive
            .global
            .record(34, &[Number(context), Number(context % 3), Number(UNDEFINED), Number(parent)]);
    }
    let sample = |context, distance| [Number(context), Number(distance), Number(UNDEFINED)];
    let events = archive.events(0).at(0).record(68, &sample(2, 4)).at(10).record(68, &sample(2, 2));
    events
        .at(20)
        .record(68, &sample(3, 1))
        .at(30)
        .record(67, &[Number(1)])
        .at(50)
        .record(68, &sample(0, 1));
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.profile("", &trace), "a 1 30 0, b 2 30 30, main 1 50 20");
    assert_eq!(home.oddities(&trace), "wrong_event_count 1, undefined_reference 1");
}

#[test]
fn a_range_cuts_calls_and_recursion_counts_once() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0, 1], &["f"]));
    const DEPTH: u64 = 5000;
    (0..DEPTH).for_each(|depth| _ = archive.events(0).enter(depth, 0));
    (DEPTH..2 * DEPTH).for_each(|time| _ = archive.events(0).leave(time, 0));
    archive.events(1).enter(0, 0).leave(7, 0);
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.profile("", &trace), "f 5001 10006 10006");
    assert_eq!(home.profile("--ranks 0 --from 100ns --to 0.3us", &trace), "f 300 200 200");
    assert_eq!(home.run("render -o deep.png", &trace).status, 0);
}

/// A lane of this many calls of 5 ns, in three chunks. A call takes 22 bytes.
const CALLS: u64 = 30_000;

fn long_archive(home: &Home) -> (std::path::PathBuf, std::path::PathBuf, Vec<u8>) {
    let mut archive = Archive::new(false, &[0], &["a"]);
    (0..CALLS).for_each(|call| _ = archive.events(0).enter(10 * call, 0).leave(10 * call + 5, 0));
    let (trace, file) = (archive.write(&home.path("t")), home.path("t/traces/0.evt"));
    let bytes = std::fs::read(&file).unwrap();
    (trace, file, bytes)
}

#[test]
fn a_cut_off_file_shows_what_was_whole_and_names_the_place() {
    let home = Home::new();
    let (trace, file, bytes) = long_archive(&home);
    assert_eq!(home.profile("", &trace), "a 30000 150000 150000");
    for extra in [0, 3, 10] {
        std::fs::write(&file, &bytes[..18 + 22 * 100 + extra]).unwrap();
        assert_eq!(home.profile("", &trace), "a 100 500 500");
        assert_eq!(home.oddities(&trace), "cut_off_file 1");
        assert!(
            home.run("index", &trace)
                .errors
                .contains(&format!("traces/0.evt, byte {}", 2218 + extra))
        );
    }
}

#[test]
fn damage_costs_the_rest_of_its_chunk_only() {
    let home = Home::new();
    let (trace, file, bytes) = long_archive(&home);
    let in_first_chunk =
        bytes[18..CHUNK_BYTES].chunks(11).filter(|event| event[0] == 5).count() as u64;
    for garbage in [0, 1, 2] {
        let mut damaged = bytes.clone();
        damaged[18 + 22 * 100] = garbage;
        std::fs::write(&file, damaged).unwrap();
        assert_eq!(home.json("info", &trace)["events"], 2 * CALLS - in_first_chunk + 200);
        assert!(home.oddities(&trace).starts_with("damaged_data 1"));
    }
}

#[test]
fn missing_files_leave_empty_lanes_and_say_so() {
    let home = Home::new();
    let trace = home.copy_of_sample("t");
    std::fs::remove_file(trace.join("heat/7.evt")).unwrap();
    std::fs::remove_file(trace.join("heat/0.def")).unwrap();
    let expected = "missing_event_file 1, missing_local_definitions 1, missing_receives 12, missing_sends 12, incomplete_collective 16";
    assert_eq!(home.oddities(&trace), expected);

    let empty = Archive::new(false, &[0], &[]).write(&home.path("empty"));
    assert_eq!(home.oddities(&empty), "no_events 1");
    assert_eq!(home.run("render -o empty.png", &empty).status, 0);
}
