//! Derived counters, their parts in regions, and levels.

use crate::archive::ids::metric_mode;
use crate::archive::{Archive, EMPTY_STRING, MetricMember};
use crate::runner::Home;
use std::path::{Path, PathBuf};

/// `fast` does 6,000 instructions in 2,000 cycles, and then `slow` 1,000 in 4,000. Each takes 1 ms.
fn write_run(folder: &Path) -> PathBuf {
    let mut archive = Archive::with_ranks(1, &["fast", "slow", "instructions", "cycles"]);
    for (id, name) in [(0, 2), (1, 3)] {
        let mode = metric_mode::ACCUMULATED_START;
        archive.define_metric_member(&MetricMember {
            id,
            name,
            unit: EMPTY_STRING,
            mode,
            exponent: 0,
        });
    }
    archive.define_metric_class(0, &[0, 1]);
    let events = archive.events(0);
    events.at(0).sample(0, &[0, 0]).enter(0, 0);
    events.at(1_000_000).sample(0, &[6000, 2000]).leave(1_000_000, 0).enter(1_000_000, 1);
    events.at(2_000_000).sample(0, &[7000, 6000]).leave(2_000_000, 1);
    archive.write(folder)
}

/// Returns a figure of the only row that has all of `names`.
fn figure(home: &Home, report: &str, trace: &Path, names: &[&str], key: &str) -> f64 {
    let mut rows = home.rows(report, trace);
    rows.retain(|row| {
        names.iter().all(|name| row.as_object().unwrap().values().any(|value| value == name))
    });
    assert_eq!(rows.len(), 1, "{names:?}");
    rows[0][key].as_f64().unwrap()
}

#[test]
fn a_ratio_is_that_of_the_totals_in_the_run_and_in_each_region() {
    let home = Home::new();
    let trace = write_run(&home.path("run"));
    let derive = "counters --derive IPC=instructions/cycles";
    let by_region = &format!("{derive} --by region");
    for (report, names, key, expected) in [
        (derive, &["IPC"][..], "mean", 7.0 / 6.0),
        (by_region, &["IPC", "fast"], "mean", 3.0),
        (by_region, &["IPC", "slow"], "mean", 0.25),
        (by_region, &["cycles", "slow"], "total", 4000.0),
        ("call-tree --by IPC=instructions/cycles", &["slow"], "value", 0.25),
        ("call-tree --by instructions", &["fast"], "value", 6000.0),
    ] {
        let found = figure(&home, report, &trace, names, key);
        assert!((found / expected - 1.0).abs() < 1e-6, "{report} {names:?}: {found}");
    }
}

#[test]
fn a_counter_that_is_called_a_level_keeps_its_values() {
    let home = Home::new();
    let trace = write_run(&home.path("run"));
    assert_eq!(figure(&home, "counters", &trace, &["cycles"], "max"), 4e6);
    assert_eq!(figure(&home, "counters --level cycles", &trace, &["cycles"], "max"), 6000.0);
}

#[test]
fn a_wrong_formula_is_refused_with_its_cause() {
    let home = Home::new();
    let trace = write_run(&home.path("run"));
    for (formula, cause) in [
        ("a=cycles/stalls", "'stalls'"),
        ("a=cycles/(", "is no formula"),
        ("a=1+2", "names no counter"),
    ] {
        home.run(&format!("report counters --derive {formula}"), &trace)
            .assert_failure(1, &[cause]);
    }
}
