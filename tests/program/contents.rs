//! What a trace holds besides calls and messages.

use crate::archive::Field::*;
use crate::archive::{Archive, UNDEFINED};
use crate::runner::{Home, project};
use serde_json::json;

#[test]
fn every_mode_of_a_metric_is_drawn_over_the_time_that_it_is_about() {
    let (home, mut archive) = (
        Home::new(),
        Archive::new(false, &[0, 1], &["total", "since", "until", "point", "level", "W"]),
    );
    for (id, mode) in (0..).map(Number).zip([0x00, 0x20, 0x30, 0x11, 0x21]) {
        // In thousands.
        archive.global.record(
            19,
            &[id, id, Number(1000), Byte(0), Byte(mode), Byte(4), Byte(1), Number(3), Number(5)],
        );
    }
    archive.global.record(
        20,
        &[Number(0), Byte(5), Number(0), Number(1), Number(2), Number(3), Number(4), Byte(2)],
    );
    archive.global.record(21, &[Number(1), Number(0), Number(0), Byte(0), Number(1)]);
    for (second, value) in [(0, 10), (1, 12), (3, 20)] {
        let values = [Byte(4), Number(value)].repeat(5);
        archive
            .events(0)
            .at(second * 1_000_000_000)
            .record(31, &[&[Number(1), Byte(5)], &values[..]].concat());
    }
    let trace = archive.write(&home.path("t"));
    let highest = |flags: &str| home.columns(&format!("counters {flags}"), &trace, "unit max");
    assert_eq!(highest("--to 1s"), "W/s 2000.0, W/s 2000.0, W/s 10000.0, W 10000.0, W 12000.0");
    assert_eq!(
        highest("--from 1s --to 3s"),
        "W/s 4000.0, W/s 4000.0, W/s 1000.0, W 12000.0, W 20000.0"
    );
    assert_eq!(home.columns("counters", &trace, "total"), "10000.0, 10000.0, 12000.0, null, null");
    assert_eq!(home.json("report events", &trace)[1]["point"], 12);
    // The instance is about location 1, so that is where it is drawn.
    assert_eq!(home.run("render -o t.svg --counter point --ranks 0", &trace).status, 0);
    assert!(std::fs::read_to_string(home.path("t.svg")).unwrap().contains("has no value here"));
    assert_eq!(home.run("render -o t.svg --counter point --ranks 1", &trace).status, 0);
    assert!(std::fs::read_to_string(home.path("t.svg")).unwrap().contains(">20.0 kW<"));
}

#[test]
fn a_running_total_that_falls_is_shown_as_a_level() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0], &["power", "W"]));
    archive.global.record(
        19,
        &[
            Number(0),
            Number(0),
            Number(0),
            Byte(0),
            Byte(0),
            Byte(4),
            Byte(1),
            Number(0),
            Number(1),
        ],
    );
    archive.global.record(20, &[Number(0), Byte(1), Number(0), Byte(2)]);
    for (time, value) in [(0, 300), (10, 500), (20, 400)] {
        archive.events(0).at(time).record(31, &[Number(0), Byte(1), Byte(4), Number(value)]);
    }
    let trace = archive.write(&home.path("t"));
    assert_eq!(
        home.columns("counters", &trace, "counter unit min mean max"),
        "power W 300.0 400.0 500.0"
    );
    assert!(home.oddities(&trace).contains("falling_total 1"));
}

#[test]
fn file_operations_flushes_gaps_and_markers_are_listed_and_drawn() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0], &["main", "/data/out.h5"]));
    archive.global.record(38, &[Number(0), Number(1), Number(UNDEFINED)]);
    archive.global.record(
        40,
        &[
            Number(0),
            Number(1000),
            Number(0),
            Byte(0xFF),
            Number(0),
            Number(UNDEFINED),
            Number(UNDEFINED),
        ],
    );
    let events = archive.events(0).enter(0, 0);
    // Two operations overlap, and the read gets less than it asks for.
    events.at(1000).record(75, &[Number(0), Byte(1), Number(0), Number(4000), Number(1)]);
    events.at(2000).record(75, &[Number(0), Byte(0), Number(0), Number(900), Number(2)]);
    events.at(3000).record(78, &[Number(0), Number(4000), Number(1)]);
    events.at(6000).record(78, &[Number(0), Number(800), Number(2)]).record(10, &[Fixed(6500)]);
    events.at(7000).record(11, &[Byte(2)]).at(9000).record(11, &[Byte(1)]).leave(10_000, 0);
    archive.markers.record(5, &[Number(0), Text("tool"), Text("hint"), Byte(3)]);
    archive
        .markers
        .record(6, &[Number(4000), Number(100), Number(0), Byte(0), Number(0), Text("look here")]);
    let trace = archive.write(&home.path("t"));
    assert_eq!(
        home.columns(
            "io",
            &trace,
            "file reads read_bytes read_rate writes write_bytes write_rate time_ns"
        ),
        "/data/out.h5 1 800 200000000.0 1 4000 2000000000.0 6000"
    );
    assert_eq!(
        home.columns("io --by operation --from 2us", &trace, "start_ns op bytes"),
        "2000 read 800"
    );
    assert_eq!(
        home.columns("markers", &trace, "start_ns duration_ns kind"),
        "4000 100 tool: hint, 6000 500 buffer_flush, 7000 2000 gap"
    );
    assert_eq!(home.run("render -o t.svg", &trace).status, 0);
    let svg = std::fs::read_to_string(home.path("t.svg")).unwrap();
    assert!(svg.contains(">Read 800 B (out.h5)<") && svg.contains(">Measurement off<"));
}

#[test]
fn events_come_in_the_order_of_time_whatever_the_size_of_a_page() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0, 1, 2], &["a"]));
    let mut expected = Vec::new();
    for (rank, call) in (0..3).flat_map(|rank| (0..9000).map(move |call| (rank, call))) {
        // Many share an instant, within a lane and across lanes.
        let time = call / 7 * (rank + 2);
        archive.events(rank as usize).enter(time, 0).leave(time, 0);
        expected.extend(
            [(time, rank, call, "Enter"), (time, rank, call, "Leave")]
                .into_iter()
                .filter(|_| (5..4000).contains(&time)),
        );
    }
    expected.sort();
    let expected: Vec<String> =
        expected.iter().map(|(time, rank, _, kind)| format!("{time} {rank} {kind} a")).collect();
    let listed = home.columns(
        "events --from 5ns --to 4us --memory 128MiB",
        &archive.write(&home.path("t")),
        "time_ns rank kind region",
    );
    assert!(expected.len() > 40_000 && listed == expected.join(", "));
}

#[test]
fn definitions_come_with_their_references_resolved() {
    let home = Home::new();
    let listed = home.json("report definitions --matching ^Location$", &project("assets/sample"));
    assert_eq!(
        (listed.as_array().unwrap().len(), &listed[5]["location_group"]),
        (8, &json!("MPI Rank 5"))
    );
    let comms =
        home.columns("definitions --matching ^Comm$", &project("assets/sample"), "name ranks");
    assert_eq!(comms, "MPI_COMM_WORLD 0-7");
}
