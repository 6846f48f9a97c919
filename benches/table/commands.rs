//! The figures of the command line. Each is of a whole process: it starts, opens the index, answers
//! and writes.

use crate::bench::{Bench, Run};
use crate::figures::{Figures, Samples};
use crate::support::random::Random;
use std::ops::Range;
use std::path::Path;

const INDEX_RUNS: usize = 7;
/// Runs this long even out the noise by themselves, and are repeated less.
const LONG_SECONDS: f64 = 5.0;
const LONG_RUNS: usize = 3;
const QUERY_RUNS: usize = 20;
const SHORTEST_RANGE_NS: f64 = 1e3;

/// A run, and the seconds of what it is compared with. The two take turns, so that both meet the
/// same load on the machine.
struct Pair {
    baseline_seconds: f64,
    run: Run,
}

impl Pair {
    fn ratio(&self) -> f64 {
        self.run.seconds / self.baseline_seconds
    }
}

/// Measures indexing against merely reading the trace with the reference library.
pub fn indexing(bench: &Bench, trace: &Path) -> Figures {
    bench.clear_cache();
    bench.read_with_reference(trace);
    let low_memory = bench.run("index --memory 128MiB", trace);

    let repeats = if low_memory.seconds > LONG_SECONDS { LONG_RUNS } else { INDEX_RUNS };
    let mut pairs = Vec::new();
    for _ in 0..repeats {
        bench.clear_cache();
        let baseline_seconds = bench.read_with_reference(trace);
        pairs.push(Pair { baseline_seconds, run: bench.run("index", trace) });
    }

    let info = bench.info(trace);
    let median =
        |quantity: fn(&Pair) -> f64| format!("{:.2}", Samples::of(&pairs, quantity).median());
    let peak_mib = Samples::of(&pairs, |pair| pair.run.peak_mib).max();
    vec![
        ("Events, millions", format!("{:.0}", info.million_events)),
        ("`read_otf2`, s", median(|pair| pair.baseline_seconds)),
        ("`index`, s", median(|pair| pair.run.seconds)),
        ("`index` over `read_otf2`", median(Pair::ratio)),
        ("Index over trace size", format!("{:.0}%", info.index_percent)),
        ("`index` peak, MiB", format!("{peak_mib:.0}")),
        ("The same with `--memory 128MiB`", format!("{:.0}", low_memory.peak_mib)),
    ]
}

/// Returns the whole run, and then ranges at random places whose lengths spread evenly over the
/// powers of ten.
pub fn ranges(duration_ns: f64, count: usize) -> Vec<Range<u64>> {
    let mut random = Random::new();
    let mut ranges = Vec::new();
    for position in 0..count {
        let length_ns = match position {
            0 => duration_ns,
            _ => SHORTEST_RANGE_NS * (duration_ns / SHORTEST_RANGE_NS).powf(random.fraction()),
        };
        let start_ns = random.fraction() * (duration_ns - length_ns);
        ranges.push(start_ns as u64..(start_ns + length_ns) as u64);
    }
    ranges
}

/// Runs a command on each range, and formats the longest time in milliseconds.
fn slowest_ms(bench: &Bench, command: &str, trace: &Path, ranges: &[Range<u64>]) -> String {
    let seconds = Samples::of(ranges, |Range { start, end }| {
        bench.run(&format!("{command} --from {start}ns --to {end}ns"), trace).seconds
    });
    format!("{:.0}", seconds.max() * 1e3)
}

pub fn queries(bench: &Bench, trace: &Path) -> Figures {
    let ranges = ranges(bench.info(trace).duration_ns, QUERY_RUNS);
    vec![
        ("`render`, slowest, ms", slowest_ms(bench, "render -o picture.png", trace, &ranges)),
        ("`report profile`, slowest, ms", slowest_ms(bench, "report profile", trace, &ranges)),
    ]
}

/// Measures the report behind each panel of the window, on the whole run.
pub fn panels(bench: &Bench, trace: &Path) -> Figures {
    let mut figures = Figures::new();
    let mut peak_mib = 0.0_f64;
    for (name, report) in [
        ("Profile by group, s", "profile --by group"),
        ("Durations, s", "durations"),
        ("Longest calls, s", "longest"),
        ("Call tree, s", "call-tree"),
        ("Matrix, s", "matrix"),
        ("Bytes in flight, s", "in-flight"),
        ("Communicators over time, s", "occupancy"),
        ("Iterations, s", "iterations"),
    ] {
        let run = bench.run(&format!("report {report} --format csv"), trace);
        figures.push((name, format!("{:.2}", run.seconds)));
        peak_mib = peak_mib.max(run.peak_mib);
    }
    figures.push(("Their peak, MiB", format!("{peak_mib:.0}")));
    figures
}

/// Measures the way from no index to the findings, against reading with the reference library.
pub fn cold_start(bench: &Bench, trace: &Path) -> Figures {
    let is_long = bench.read_with_reference(trace) > LONG_SECONDS;
    let repeats = if is_long { LONG_RUNS } else { INDEX_RUNS };
    let mut pairs = Vec::new();
    for _ in 0..repeats {
        bench.clear_cache();
        let baseline_seconds = bench.read_with_reference(trace);
        pairs.push(Pair { baseline_seconds, run: bench.run("report findings --by cost", trace) });
    }
    let ratio = Samples::of(&pairs, Pair::ratio).median();
    vec![("Cold start to findings, over `read_otf2`", format!("{ratio:.1}"))]
}

/// Measures the analysis of waits against indexing, and then the reports that use it.
pub fn waits(bench: &Bench, trace: &Path) -> Figures {
    let mut pairs = Vec::new();
    for _ in 0..LONG_RUNS {
        bench.clear_cache();
        let baseline_seconds = bench.run("index", trace).seconds;
        pairs.push(Pair { baseline_seconds, run: bench.run("index --waits", trace) });
    }
    let seconds = Samples::of(&pairs, |pair| pair.run.seconds).median();
    let ratio = Samples::of(&pairs, Pair::ratio).median();
    let peak_mib = Samples::of(&pairs, |pair| pair.run.peak_mib).max();

    let ranges = ranges(bench.info(trace).duration_ns, QUERY_RUNS);
    let slowest = ["report waits", "report causes", "report critical-path"]
        .map(|command| slowest_ms(bench, command, trace, &ranges));
    vec![
        ("Waits, causes and path, s", format!("{seconds:.2}")),
        ("That over `index`", format!("{ratio:.2}")),
        ("Its peak, MiB", format!("{peak_mib:.0}")),
        ("A range's waits / causes / path, slowest, ms", slowest.join(" / ")),
        ("Findings, s", format!("{:.2}", bench.run("report findings --by cost", trace).seconds)),
    ]
}

/// Measures one prediction against indexing, and then the reports that make several in one pass.
pub fn predictions(bench: &Bench, trace: &Path) -> Figures {
    let mut pairs = Vec::new();
    let mut ideal_seconds = Vec::new();
    for _ in 0..LONG_RUNS {
        bench.clear_cache();
        let baseline_seconds = bench.run("index", trace).seconds;
        let run = bench.run("report what-if --scale kernel_000=0.5", trace);
        pairs.push(Pair { baseline_seconds, run });
        ideal_seconds.push(bench.run("report what-if --network ideal", trace).seconds);
    }
    let median =
        |quantity: fn(&Pair) -> f64| format!("{:.2}", Samples::of(&pairs, quantity).median());
    let ideal_seconds = Samples::of(&ideal_seconds, |&seconds| seconds).median();
    let peak_mib = Samples::of(&pairs, |pair| pair.run.peak_mib).max();

    bench.run("index --waits", trace);
    let seconds = |command| format!("{:.2}", bench.run(command, trace).seconds);
    vec![
        ("`what-if --scale`, s", median(|pair| pair.run.seconds)),
        ("That over `index`", median(Pair::ratio)),
        ("Its peak, MiB", format!("{peak_mib:.0}")),
        ("`what-if --network ideal`, s", format!("{ideal_seconds:.2}")),
        ("Findings with their gains, s", seconds("report findings")),
        ("`optimise`, s", seconds("report optimise")),
    ]
}

pub fn graph(bench: &Bench, trace: &Path) -> Figures {
    let run = bench.run("render --view graph -o picture.png", trace);
    vec![
        ("Building the graph, s", format!("{:.1}", run.seconds)),
        ("Its peak, MiB", format!("{:.0}", run.peak_mib)),
    ]
}
