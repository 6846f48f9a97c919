//! Indexing on two local ranks of Open MPI, against one.

use crate::mpi::MPIRUN_FLAGS;
use crate::shapes::Workshop;
use crate::{Figures, percentile};
use std::path::Path;
use std::process::Command;

const PAIRS: usize = 11;

struct Job {
    seconds: f64,
    serial_seconds: f64,
    system_seconds: f64,
}

/// The durations in a sentence, in seconds.
fn durations(sentence: &str) -> Vec<f64> {
    let words: Vec<_> = sentence.split_whitespace().collect();
    let seconds = |pair: &[&str]| {
        let units = ["s", "ms", "µs"];
        let power = units.iter().position(|unit| *unit == pair[1].trim_end_matches('.'))?;
        Some(pair[0].parse::<f64>().ok()? / 1e3f64.powi(power as i32))
    };
    words.windows(2).filter_map(seconds).collect()
}

fn job(workshop: &Workshop, trace: &Path, ranks: &str) -> Job {
    workshop.clear_cache();
    let mut command = Command::new("/usr/bin/time");
    command.args(["-f", "%S", "mpirun"]).args(MPIRUN_FLAGS.split(' ')).args(["-n", ranks]);
    command.arg(&workshop.program).arg("index").arg(trace).args(["--threads", "1"]);
    let output = workshop.confine(&mut command).output().expect("GNU time is installed");
    let [said, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{errors}");
    let [seconds, serial_seconds] = durations(said.lines().next().unwrap())[..] else {
        panic!("{said}")
    };
    Job { seconds, serial_seconds, system_seconds: errors.lines().last().unwrap().parse().unwrap() }
}

/// One rank and two take turns, so that both meet the same load on the machine.
pub fn indexing(workshop: &Workshop, trace: &Path) -> Figures {
    let pair = |_| ["1", "2"].map(|ranks| job(workshop, trace, ranks));
    let pairs: Vec<_> = (0..=PAIRS).map(pair).skip(1).collect();
    let of = |figure: fn(&[Job; 2]) -> f64, share| {
        format!("{:.2}", percentile(pairs.iter().map(figure).collect(), share))
    };
    let speed_up = |share| of(|[one, two]| one.seconds / two.seconds, share);
    let system = [of(|[one, _]| one.system_seconds, 0.5), of(|[_, two]| two.system_seconds, 0.5)];
    vec![
        ("1 rank, s", of(|[one, _]| one.seconds, 0.5)),
        ("2 ranks, s", of(|[_, two]| two.seconds, 0.5)),
        ("Speed-up", speed_up(0.5)),
        ("Its least / most", format!("{} / {}", speed_up(0.0), speed_up(1.0))),
        ("System time, 1 rank / 2 ranks, s", system.join(" / ")),
        (
            "Serial share of 1 rank's time, %",
            of(|[one, _]| 100.0 * one.serial_seconds / one.seconds, 0.5),
        ),
    ]
}
