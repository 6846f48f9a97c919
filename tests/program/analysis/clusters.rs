//! Ranks that behave alike.

use crate::archive::Archive;
use crate::runner::{Home, assert_contains};
use std::path::{Path, PathBuf};

/// Each rank takes 1 ms. It solves and writes for as long as `times` says, and waits for the rest.
fn write_run(folder: &Path, ranks: u64, times: impl Fn(u64) -> [u64; 2]) -> PathBuf {
    let mut archive = Archive::with_ranks(ranks, &["solve", "write", "MPI_Wait"]);
    for rank in 0..ranks {
        let [solve_ns, write_ns] = times(rank);
        let events = archive.events(rank as usize);
        events.enter(0, 0).leave(solve_ns, 0);
        events.enter(solve_ns, 1).leave(solve_ns + write_ns, 1);
        events.enter(solve_ns + write_ns, 2).leave(1_000_000, 2);
    }
    archive.write(folder)
}

#[test]
fn two_kinds_of_rank_and_a_lone_one_are_told_apart_despite_noise() {
    let home = Home::new();
    let trace = write_run(&home.path("run"), 300, |rank| {
        let noise_ns = rank * 7919 % 20_000;
        match rank {
            123 => [500_000, 400_000],
            200.. => [800_000 + noise_ns, 1000],
            _ => [500_000 + noise_ns, 1000],
        }
    });
    assert_eq!(
        home.columns("clusters", &trace, "count ranks"),
        "199 0-122,124-199, 100 200-299, 1 123"
    );
    let rows = home.rows("clusters", &trace);
    assert_contains(rows[1]["text"].as_str().unwrap(), "more in solve");
    assert_contains(rows[2]["text"].as_str().unwrap(), "399 µs more in write");

    let picture = home.output_file("render --clusters", "clusters.svg", &trace);
    for row in &rows {
        assert_contains(&picture, &format!("Rank {}", row["typical_rank"]));
    }
}

#[test]
fn ranks_that_differ_only_by_noise_are_one_cluster() {
    let home = Home::new();
    let trace = write_run(&home.path("run"), 50, |rank| [500_000 + rank * 7919 % 20_000, 1000]);
    assert_eq!(home.columns("clusters", &trace, "count ranks"), "50 0-49");
}

#[test]
fn noise_in_many_regions_does_not_add_up_to_a_cluster() {
    let home = Home::new();
    let names = Vec::from_iter((0..50).map(|number| format!("f{number}")));
    let mut archive = Archive::with_ranks(2, &Vec::from_iter(names.iter().map(String::as_str)));
    for rank in 0..2 {
        let mut now = 0;
        for region in 0..50 {
            let end = now + if (region + rank) % 2 == 0 { 900 } else { 1100 };
            archive.events(rank as usize).enter(now, region).leave(end, region);
            now = end;
        }
    }
    assert_eq!(home.columns("clusters", &archive.write(&home.path("run")), "ranks"), "0-1");
}
