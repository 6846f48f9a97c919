//! How time and memory grow when one thing about a job grows tenfold.

use crate::bench::{Bench, Run};
use crate::figures::Figures;
use std::path::Path;

/// Each shape of `gen_scaling`, with the smaller of its two sizes.
pub const SHAPES: [(&str, u64); 6] = [
    ("ranks", 2_000),
    ("master", 500),
    ("ahead", 20_000),
    ("bcasts", 5_000),
    ("requests", 20_000),
    ("regions", 2_000),
];
const GROWTH: u64 = 10;
/// The ratio of shorter times is mostly noise.
const MIN_SECONDS: f64 = 0.1;

const REPORTS: &str = "profile,profile --by group,profile --by rank,durations,longest,calls,call-tree,\
    callers,messages,messages --by message,matrix,in-flight,collectives,occupancy,waits,\
    waits --by call,causes,critical-path,critical-path --by stretch,losses,findings,what-if,optimise,\
    efficiency,tiny-functions,iterations,rma,io,counters,markers,events,definitions";
/// These come first. `TRACE` stands for the trace itself.
const OTHER_COMMANDS: [&str; 7] = [
    "index",
    "index --waits",
    "render --waits --critical-path -o picture.png",
    "render --view graph -o picture.png",
    "export -o export.json",
    "export -o export.dot",
    "diff --format csv TRACE",
];

/// One command on both sizes.
struct Growth {
    command: String,
    small: Run,
    large: Run,
}

impl Growth {
    fn ratio(&self) -> f64 {
        if self.large.seconds < MIN_SECONDS { 0.0 } else { self.large.seconds / self.small.seconds }
    }

    fn name(&self) -> String {
        let words = self.command.split(' ').filter(|&word| word != "report");
        let words: Vec<&str> =
            words.take_while(|&word| !["--format", "-o"].contains(&word)).collect();
        format!("`{}`", words.join(" "))
    }
}

pub fn growth(bench: &Bench, shape: &str, size: u64) -> Figures {
    let traces = [size, GROWTH * size].map(|size| {
        bench.generated(&format!("{shape}-{size}"), &format!("gen_scaling {shape} {size}"))
    });
    bench.clear_cache();
    let reports = REPORTS.split(',').map(|report| format!("report {report} --format csv"));
    let mut all = Vec::new();
    for command in OTHER_COMMANDS.map(String::from).into_iter().chain(reports) {
        let [small, large] = traces.each_ref().map(|trace| run(bench, &command, trace));
        all.push(Growth { command, small, large });
    }
    let worst = |quantity: fn(&Growth) -> f64, decimals: usize| {
        let worst = all.iter().max_by(|a, b| quantity(a).total_cmp(&quantity(b))).unwrap();
        format!("{:.decimals$} {}", quantity(worst), worst.name())
    };
    vec![
        ("Larger size", (GROWTH * size).to_string()),
        ("Most growth in time", worst(Growth::ratio, 1)),
        ("Longest, s", worst(|growth| growth.large.seconds, 1)),
        ("Highest peak, MiB", worst(|growth| growth.large.peak_mib, 0)),
    ]
}

fn run(bench: &Bench, command: &str, trace: &Path) -> Run {
    let relative = trace.strip_prefix(&bench.folder).unwrap();
    let command = command.replace("TRACE", relative.to_str().unwrap());
    Run { output: String::new(), ..bench.run(&format!("{command} --memory 256MiB"), trace) }
}
