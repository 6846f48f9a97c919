//! The figures of the command line.

use crate::shapes::Workshop;
use crate::{Figures, percentile, random};
use serde_json::Value;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const INDEX_RUNS: usize = 7;
/// Runs this long even out the noise by themselves, and are repeated less.
const LONG_SECONDS: f64 = 5.0;
const LONG_RUNS: usize = 3;
const QUERY_RUNS: usize = 20;

pub struct Run {
    pub seconds: f64,
    pub peak_mib: f64,
    output: Vec<u8>,
}

/// Runs the program on two threads, under GNU time for its peak memory.
pub fn run(workshop: &Workshop, arguments: &str, trace: &Path) -> Run {
    let mut command = Command::new("/usr/bin/time");
    command
        .args(["-f", "%M"])
        .arg(&workshop.program)
        .args(arguments.split(' '))
        .arg(trace)
        .args(["--threads", "2"]);
    workshop.confine(&mut command);
    let started = Instant::now();
    let output = command.current_dir(&workshop.folder).output().expect("GNU time is installed");
    let (seconds, errors) =
        (started.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{errors}");
    let kib: f64 = errors.lines().last().unwrap().parse().unwrap();
    Run { seconds, peak_mib: kib / 1024.0, output: output.stdout }
}

pub fn info(workshop: &Workshop, trace: &Path) -> Value {
    serde_json::from_slice(&run(workshop, "info --format json", trace).output).unwrap()
}

/// The two programs take turns, so that both meet the same load on the machine.
pub fn indexing(workshop: &Workshop, trace: &Path) -> Figures {
    workshop.clear_cache();
    workshop.read_with_reference(trace);
    let frugal = run(workshop, "index --memory 128MiB", trace);
    let pair = |_| {
        workshop.clear_cache();
        (workshop.read_with_reference(trace), run(workshop, "index", trace))
    };
    let pairs: Vec<(f64, Run)> =
        (0..if frugal.seconds > LONG_SECONDS { LONG_RUNS } else { INDEX_RUNS }).map(pair).collect();
    let of = |figure: fn(&(f64, Run)) -> f64, share| {
        percentile(pairs.iter().map(figure).collect(), share)
    };
    let info = info(workshop, trace);
    let number = |key: &str| info[key].as_f64().unwrap();
    vec![
        ("Events, millions", format!("{:.0}", number("events") / 1e6)),
        ("`read_otf2`, s", format!("{:.2}", of(|(reference, _)| *reference, 0.5))),
        ("`index`, s", format!("{:.2}", of(|(_, ours)| ours.seconds, 0.5))),
        (
            "`index` over `read_otf2`",
            format!("{:.2}", of(|(reference, ours)| ours.seconds / reference, 0.5)),
        ),
        (
            "Index over trace size",
            format!("{:.0}%", 100.0 * number("index_bytes") / number("trace_bytes")),
        ),
        ("`index` peak, MiB", format!("{:.0}", of(|(_, ours)| ours.peak_mib, 1.0))),
        ("The same with `--memory 128MiB`", format!("{:.0}", frugal.peak_mib)),
    ]
}

/// Ranges at random places whose lengths spread evenly over the powers of ten; the first is whole.
pub fn ranges(duration_ns: f64, count: usize) -> Vec<(u64, u64)> {
    let mut random = random();
    let range = |position: usize| {
        let ns = if position == 0 { duration_ns } else { 1e3 * (duration_ns / 1e3).powf(random()) };
        let start = random() * (duration_ns - ns);
        (start as u64, (start + ns) as u64)
    };
    (0..count).map(range).collect()
}

/// Each is a whole process: it starts, opens the index, answers and writes.
pub fn queries(workshop: &Workshop, trace: &Path) -> Figures {
    let ranges = ranges(info(workshop, trace)["duration_ns"].as_f64().unwrap(), QUERY_RUNS);
    let slowest = |command: &str| {
        let ms = |(from, to): &(u64, u64)| {
            run(workshop, &format!("{command} --from {from}ns --to {to}ns"), trace).seconds * 1e3
        };
        format!("{:.0}", percentile(ranges.iter().map(ms).collect(), 1.0))
    };
    vec![
        ("`render`, slowest, ms", slowest("render -o picture.png")),
        ("`report profile`, slowest, ms", slowest("report profile")),
    ]
}

/// The question of each panel about the whole run, as a process of its own.
pub fn panels(workshop: &Workshop, trace: &Path) -> Figures {
    let runs = [
        ("Profile by group, s", "profile --by group"),
        ("Durations, s", "durations"),
        ("Longest calls, s", "longest"),
        ("Call tree, s", "call-tree"),
        ("Matrix, s", "matrix"),
        ("Bytes in flight, s", "in-flight"),
        ("Communicators over time, s", "occupancy"),
        ("Iterations, s", "iterations"),
    ]
    .map(|(name, report)| (name, run(workshop, &format!("report {report} --format csv"), trace)));
    let peak = runs.iter().map(|(_, run)| run.peak_mib).fold(0.0, f64::max);
    let times = runs.iter().map(|(name, run)| (*name, format!("{:.2}", run.seconds)));
    times.chain([("Their peak, MiB", format!("{peak:.0}"))]).collect()
}

/// Indexing and the analysis of waits take turns. After it, each question is a whole process.
pub fn waits(workshop: &Workshop, trace: &Path) -> Figures {
    let pair = |_| {
        (
            workshop.clear_cache(),
            run(workshop, "index", trace).seconds,
            run(workshop, "index --waits", trace),
        )
    };
    let pairs: Vec<_> = (0..LONG_RUNS).map(pair).collect();
    let of = |figure: fn(f64, &Run) -> f64, share| {
        percentile(pairs.iter().map(|(_, index, waits)| figure(*index, waits)).collect(), share)
    };
    let ranges = ranges(info(workshop, trace)["duration_ns"].as_f64().unwrap(), QUERY_RUNS);
    let slowest = |report: &str| {
        let ms = |(from, to): &(u64, u64)| {
            run(workshop, &format!("report {report} --from {from}ns --to {to}ns"), trace).seconds
                * 1e3
        };
        format!("{:.0}", percentile(ranges.iter().map(ms).collect(), 1.0))
    };
    vec![
        ("Waits, causes and path, s", format!("{:.2}", of(|_, waits| waits.seconds, 0.5))),
        ("That over `index`", format!("{:.2}", of(|index, waits| waits.seconds / index, 0.5))),
        ("Its peak, MiB", format!("{:.0}", of(|_, waits| waits.peak_mib, 1.0))),
        (
            "A range's waits / causes / path, slowest, ms",
            ["waits", "causes", "critical-path"].map(slowest).join(" / "),
        ),
        ("Findings, s", format!("{:.2}", run(workshop, "report findings", trace).seconds)),
    ]
}

pub fn graph(workshop: &Workshop, trace: &Path) -> Figures {
    let built = run(workshop, "render --view graph -o picture.png", trace);
    vec![
        ("Building the graph, s", format!("{:.1}", built.seconds)),
        ("Its peak, MiB", format!("{:.0}", built.peak_mib)),
    ]
}
