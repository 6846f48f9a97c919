//! Reference pictures of `render`, as PNG and SVG in both themes.

use crate::archive::Archive;
use crate::image::Image;
use crate::runner::{Home, project};
use crate::traces::{report_input, sample};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

/// Another machine may round an anti-aliased edge the other way, which changes a colour channel of
/// a few pixels by one.
const MAX_CHANNEL_DIFFERENCE: u8 = 1;
const MAX_DIFFERING_PIXELS: usize = 20;

/// Renders a trace in both themes and both formats, and compares each picture with its reference.
fn assert_pictures(home: &Home, name: &str, flags: &str, trace: &Path) {
    let is_updating = std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always");
    let mut failures = Vec::new();
    for theme in ["light", "dark"] {
        for format in ["png", "svg"] {
            let file_name = format!("{name}-{theme}.{format}");
            let command = format!("render {flags} --theme {theme} --threads 1 -o {file_name}");
            let ran = home.run(&command, trace);
            assert_eq!(ran.status, 0, "{command}: {}", ran.errors);

            let rendered = home.path(&file_name);
            let reference = project("tests/snapshots/pictures").join(&file_name);
            let Err(difference) = compare(&rendered, &reference) else { continue };
            if is_updating && format == "png" {
                Image::read(&rendered).write_compactly(&reference);
            } else if is_updating {
                fs::copy(&rendered, &reference).unwrap();
            } else {
                let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&file_name);
                fs::copy(&rendered, &kept).unwrap();
                let reference = reference.display();
                let kept = kept.display();
                failures.push(format!("{reference}: {difference}. The new picture is {kept}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}\nINSTA_UPDATE=always accepts them.", failures.join("\n"));
}

fn compare(rendered: &Path, reference: &Path) -> Result<(), String> {
    if !reference.exists() {
        Err("there is no such reference".into())
    } else if reference.extension().unwrap() == "png" {
        compare_pixels(&Image::read(rendered), &Image::read(reference))
    } else {
        compare_lines(
            &fs::read_to_string(rendered).unwrap(),
            &fs::read_to_string(reference).unwrap(),
        )
    }
}

fn compare_pixels(rendered: &Image, reference: &Image) -> Result<(), String> {
    if (rendered.width, rendered.height) != (reference.width, reference.height) {
        return Err("the size differs".into());
    }
    let mut differing_pixels = 0;
    let mut largest_difference = 0;
    for (new, old) in rendered.pixels.iter().zip(&reference.pixels) {
        if new != old {
            differing_pixels += 1;
        }
        for (new_channel, old_channel) in new.iter().zip(old) {
            largest_difference = largest_difference.max(new_channel.abs_diff(*old_channel));
        }
    }
    if differing_pixels > MAX_DIFFERING_PIXELS || largest_difference > MAX_CHANNEL_DIFFERENCE {
        return Err(format!("{differing_pixels} pixels differ, by up to {largest_difference}"));
    }
    Ok(())
}

fn compare_lines(rendered: &str, reference: &str) -> Result<(), String> {
    if rendered == reference {
        return Ok(());
    }
    let pairs = rendered.lines().zip(reference.lines());
    let equal_lines = pairs.take_while(|(new, old)| new == old).count();
    Err(format!("line {} differs", equal_lines + 1))
}

/// Writes a saved view of the sample, which is how the command line chooses the layout of lanes.
fn sample_with_lanes(home: &Home, lanes: Value) -> PathBuf {
    let saved_view = json!({"version": 1, "trace": sample(), "view": {"lanes": lanes}});
    let file = home.path("view.ranklane");
    fs::write(&file, saved_view.to_string()).unwrap();
    file
}

/// Writes ranks that alternate between work and MPI within `main`. The share of MPI rises over
/// time, and sooner on higher ranks, so that a picture from far away has a pattern.
fn write_drifting_load(folder: &Path, ranks: u64, iterations: u64) -> PathBuf {
    const MAIN: u64 = 0;
    const SOLVE: u64 = 1;
    const MPI_WAIT: u64 = 2;
    const ITERATION_NS: u64 = 1000;
    const PHASES: u64 = 4;
    let mut archive = Archive::with_ranks(ranks, &["main", "solve", "MPI_Wait"]);
    for rank in 0..ranks {
        let events = archive.events(rank as usize).enter(0, MAIN);
        for iteration in 0..iterations {
            let phase = PHASES * iteration / iterations + PHASES * rank / ranks;
            let start = iteration * ITERATION_NS;
            let wait_start = start + 900 - 110 * phase;
            events.enter(start, SOLVE).leave(wait_start, SOLVE);
            events.enter(wait_start, MPI_WAIT).leave(start + ITERATION_NS, MPI_WAIT);
        }
        events.leave(iterations * ITERATION_NS, MAIN);
    }
    archive.write(folder)
}

/// Each lane is flat, and ranks 0 to 3 share one row.
#[test]
fn folded_lanes() {
    let home = Home::new();
    let heights = json!({"nested": "none", "row": 20.0, "gap": 6.0});
    let view = sample_with_lanes(&home, json!({"heights": heights, "folded": [[0, 4]]}));
    assert_pictures(&home, "folded", "--size 400x240 --from 21ms --to 27ms", &view);
}

#[test]
fn nested_lanes() {
    let flags = "--size 400x300 --from 21ms --to 27ms --ranks 4-5";
    assert_pictures(&Home::new(), "nested", flags, &sample());
}

/// The lanes have enough events to be drawn from their level-of-detail summaries.
#[test]
fn zoomed_out_to_summaries() {
    let home = Home::new();
    let trace = write_drifting_load(&home.path("run"), 2, 100_000);
    assert_pictures(&home, "summaries", "--size 400x240", &trace);
}

/// There are more lanes than rows of pixels.
#[test]
fn zoomed_out_to_merged_rows() {
    let home = Home::new();
    let trace = write_drifting_load(&home.path("run"), 400, 2);
    assert_pictures(&home, "merged-rows", "--size 400x200", &trace);
}

#[test]
fn waits_and_the_critical_path() {
    let flags = "--size 400x300 --from 21ms --to 27ms --ranks 4-5 --waits --critical-path";
    assert_pictures(&Home::new(), "waits", flags, &sample());
}

#[test]
fn clusters_of_ranks() {
    let home = Home::new();
    let trace = write_drifting_load(&home.path("run"), 400, 2);
    assert_pictures(&home, "clusters", "--size 480x280 --clusters", &trace);
}

#[test]
fn two_counters_and_a_derived_one() {
    let home = Home::new();
    let (trace, _) = report_input(&home, "counters");
    let counters = "--counter energy --counter temperature --counter both=energy/temperature";
    assert_pictures(&home, "counters", &format!("--size 400x360 --ranks 0 {counters}"), &trace);
}

#[test]
fn a_figure_for_a_paper() {
    let flags = "--size 60x30mm --from 21ms --to 27ms --ranks 4-5 --without overview,bars,footer";
    assert_pictures(&Home::new(), "paper", flags, &sample());
}

#[test]
fn two_runs() {
    let home = Home::new();
    let before = write_drifting_load(&home.path("before"), 2, 8);
    let after = write_drifting_load(&home.path("after"), 2, 6);
    let saved_view = json!({"version": 1, "trace": before, "view": {}, "second": {"trace": after}});
    let file = home.path("view.ranklane");
    fs::write(&file, saved_view.to_string()).unwrap();
    assert_pictures(&home, "two-runs", "--size 480x400", &file);
}

#[test]
fn event_graph() {
    let flags = "--size 400x240 --from 21ms --to 27ms --ranks 3-5 --view graph";
    assert_pictures(&Home::new(), "graph", flags, &sample());
}
