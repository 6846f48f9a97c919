//! What an OTF2 trace holds besides calls and messages: metrics, file operations and markers.

use crate::archive::Field::{Byte, Number};
use crate::archive::ids::{definition, metric_mode};
use crate::archive::{Archive, EMPTY_STRING, MetricMember};
use crate::runner::{Home, assert_contains, lines_of};
use crate::traces::write_io_and_markers;

/// Makes an archive with one counter of each mode, in kW. Rank 0 records them about rank 1.
fn archive_with_every_metric_mode() -> Archive {
    const WATT: u64 = 5;
    const CLASS: u64 = 0;
    const INSTANCE: u64 = 1;
    const SCOPE_LOCATION: u8 = 0;
    let mut archive = Archive::with_ranks(2, &["total", "since", "until", "point", "level", "W"]);
    let modes = [
        metric_mode::ACCUMULATED_START,
        metric_mode::ACCUMULATED_LAST,
        metric_mode::ACCUMULATED_NEXT,
        metric_mode::ABSOLUTE_POINT,
        metric_mode::ABSOLUTE_LAST,
    ];
    for (id, mode) in (0..).zip(modes) {
        archive.define_metric_member(&MetricMember { id, name: id, unit: WATT, mode, exponent: 3 });
    }
    archive.define_metric_class(CLASS, &[0, 1, 2, 3, 4]);
    let recorder = Number(0);
    let subject = Number(1);
    let instance = [Number(INSTANCE), Number(CLASS), recorder, Byte(SCOPE_LOCATION), subject];
    archive.global.record(definition::METRIC_INSTANCE, &instance);
    for (second, value) in [(0, 10), (1, 12), (3, 20)] {
        archive.events(0).at(second * 1_000_000_000).sample(INSTANCE, &[value; 5]);
    }
    archive
}

#[test]
fn every_mode_of_a_metric_is_drawn_over_the_time_that_it_is_about() {
    let home = Home::new();
    let trace = archive_with_every_metric_mode().write(&home.path("t"));
    let highest = |range: &str| home.columns(&format!("counters {range}"), &trace, "unit max");
    // The first increase has no time before it, so it joins the second. The last has none after it.
    assert_eq!(highest("--to 1s"), "W/s 2000.0, W/s 22000.0, W/s 10000.0, W 10000.0, W 12000.0");
    assert_eq!(
        highest("--from 1s --to 3s"),
        "W/s 4000.0, W/s 10000.0, W/s 6000.0, W 12000.0, W 20000.0"
    );
    assert_eq!(home.columns("counters", &trace, "total"), "10000.0, 42000.0, 22000.0, null, null");
    assert_eq!(home.rows("events", &trace)[1]["point"], 12);

    // A counter is drawn on the lane that it is about.
    let of_recorder = home.output_file("render --counter point --ranks 0", "t.svg", &trace);
    assert_contains(&of_recorder, "has no value here");
    let of_subject = home.output_file("render --counter point --ranks 1", "t.svg", &trace);
    assert_contains(&of_subject, ">20.0 kW<");
}

#[test]
fn a_running_total_that_falls_is_shown_as_a_level() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(1, &["power", "W"]);
    let mode = metric_mode::ACCUMULATED_START;
    archive.define_metric_member(&MetricMember { id: 0, name: 0, unit: 1, mode, exponent: 0 });
    archive.define_metric_class(0, &[0]);
    for (time, value) in [(0, 300), (10, 500), (20, 400)] {
        archive.events(0).at(time).sample(0, &[value]);
    }
    let trace = archive.write(&home.path("t"));
    let statistics = home.columns("counters", &trace, "counter unit min mean max");
    assert_eq!(statistics, "power W 300.0 400.0 500.0");
    assert_contains(&home.diagnostics(&trace), "falling_total 1");
}

#[test]
fn metric_members_keep_their_values_whatever_their_ids() {
    const CLASS: u64 = 9;
    let home = Home::new();
    let mut archive = Archive::with_ranks(1, &["first", "second"]);
    let mode = metric_mode::ABSOLUTE_POINT;
    let first = MetricMember { id: 70, name: 0, unit: EMPTY_STRING, mode, exponent: 0 };
    let second = MetricMember { id: 5, name: 1, ..first };
    archive.define_metric_member(&first);
    archive.define_metric_member(&second);
    archive.define_metric_class(CLASS, &[second.id, first.id]);
    for time in [0, 10] {
        archive.events(0).at(time).sample(CLASS, &[2, 1]);
    }
    let trace = archive.write(&home.path("t"));
    let mut counters = lines_of(&home.rows("counters", &trace), "counter max");
    counters.sort();
    assert_eq!(counters, ["first 1.0", "second 2.0"]);
}

#[test]
fn file_operations_flushes_gaps_and_markers_are_listed_and_drawn() {
    let home = Home::new();
    let trace = write_io_and_markers(&home.path("t"));
    let keys = "file reads read_bytes read_rate writes write_bytes write_rate time_ns";
    assert_eq!(
        home.columns("io", &trace, keys),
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
    let svg = home.output_file("render", "t.svg", &trace);
    assert_contains(&svg, ">Read 800 B (out.h5)<");
    assert_contains(&svg, ">Measurement off<");
}
