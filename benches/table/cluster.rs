//! Indexing on two local ranks of Open MPI, against one process.

use crate::bench::{Bench, Run};
use crate::figures::{Figures, Samples};
use crate::support::mpi::MPIRUN_FLAGS;
use std::path::Path;
use std::process::Command;

const PAIRS: usize = 7;
const PAIRS_WITH_WAITS: usize = 3;

struct Job {
    seconds: f64,
    serial_seconds: f64,
    system_seconds: f64,
}

struct Pair {
    one_rank: Run,
    two_ranks: Job,
}

/// Returns the durations that a sentence names, in seconds.
fn durations(sentence: &str) -> Vec<f64> {
    let words = Vec::from_iter(sentence.split_whitespace());
    let mut durations = Vec::new();
    for pair in words.windows(2) {
        let units_per_second = match pair[1].trim_end_matches(['.', ',']) {
            "s" => 1.0,
            "ms" => 1e3,
            "µs" => 1e6,
            _ => continue,
        };
        if let Ok(number) = pair[0].parse::<f64>() {
            durations.push(number / units_per_second);
        }
    }
    durations
}

/// The times are those that the program reports, which leave out the start of MPI.
fn run_on_two_ranks(bench: &Bench, flags: &[&str], trace: &Path) -> Job {
    bench.clear_cache();
    let mut command = Command::new("mpirun");
    command.args(MPIRUN_FLAGS.split(' ')).args(["-n", "2"]);
    command.arg(&bench.program).arg("index").arg(trace).args(flags).args(["--threads", "1"]);
    let run = bench.measure(&command);
    let [seconds, serial_seconds] = durations(run.output.lines().next().unwrap())[..] else {
        panic!("two durations are expected in: {}", run.output)
    };
    Job { seconds, serial_seconds, system_seconds: run.system_seconds }
}

fn run_alone(bench: &Bench, flags: &[&str], trace: &Path) -> Run {
    bench.clear_cache();
    let mut command = Command::new(&bench.program);
    command.arg("index").arg(trace).args(flags).args(["--threads", "1"]);
    bench.measure(&command)
}

/// One rank and two take turns, so that both meet the same load on the machine.
pub fn indexing(bench: &Bench, trace: &Path) -> Figures {
    let run_pair = |flags| Pair {
        one_rank: run_alone(bench, flags, trace),
        two_ranks: run_on_two_ranks(bench, flags, trace),
    };
    let _warm_up = run_pair(&[]);
    let pairs = Vec::from_iter((0..PAIRS).map(|_| run_pair(&[])));
    let with_waits = Vec::from_iter((0..PAIRS_WITH_WAITS).map(|_| run_pair(&["--waits"])));
    let speed_up_of = |pair: &Pair| pair.one_rank.seconds / pair.two_ranks.seconds;

    let median =
        |quantity: fn(&Pair) -> f64| format!("{:.2}", Samples::of(&pairs, quantity).median());
    let speed_up = Samples::of(&pairs, speed_up_of);
    let system_of_one = median(|pair| pair.one_rank.system_seconds);
    let system_of_two = median(|pair| pair.two_ranks.system_seconds);
    let serial_percent =
        median(|pair| 100.0 * pair.two_ranks.serial_seconds / pair.two_ranks.seconds);
    vec![
        ("1 rank, s", median(|pair| pair.one_rank.seconds)),
        ("2 ranks, s", median(|pair| pair.two_ranks.seconds)),
        ("Speed-up", format!("{:.2}", speed_up.median())),
        ("Its least / most", format!("{:.2} / {:.2}", speed_up.min(), speed_up.max())),
        ("System time, 1 rank / 2 ranks, s", format!("{system_of_one} / {system_of_two}")),
        ("Serial work and waiting of 2 ranks, %", serial_percent),
        (
            "Speed-up with `--waits`",
            format!("{:.2}", Samples::of(&with_waits, speed_up_of).median()),
        ),
    ]
}
