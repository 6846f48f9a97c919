//! Any file of a trace cut short, empty, missing or overwritten.

#![cfg(target_os = "linux")]

use crate::runner::{Home, PROGRAM, Ran, files, finish, project};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const TRACES: [&str; 5] = [
    "assets/sample",
    "tests/fixtures/late-sender",
    "tests/fixtures/gen-comms",
    "tests/fixtures/otf2-rma",
    "tests/fixtures/dumpi/rma-fence",
];
const COMMANDS: [&str; 7] = [
    "render --waits --critical-path --size 640x400 -o t.png",
    "render --view graph --lateness --size 640x400 -o t.png",
    "report findings",
    "report iterations",
    "report events",
    "report definitions",
    "report rma-stats --by epoch",
];

#[derive(Clone, Debug)]
enum Damage {
    Missing,
    Cut(f64),
    /// Runs of one byte, each with its place as a share of the file.
    Overwritten(Vec<(f64, usize, u8)>),
}

fn any_damage() -> impl Strategy<Value = Damage> {
    let run = (
        0.0..1.0,
        prop_oneof![4 => Just(1), 1 => 1..200usize],
        prop_oneof![Just(0), Just(0xFF), any::<u8>()],
    );
    prop_oneof![
        1 => Just(Damage::Missing),
        1 => Just(Damage::Cut(0.0)),
        3 => (0.0..0.98).prop_map(Damage::Cut),
        8 => prop::collection::vec(run, 1..6).prop_map(Damage::Overwritten),
    ]
}

fn copy(from: &Path, to: &Path) -> Vec<PathBuf> {
    let is_data = |file: &PathBuf| {
        file.extension().is_some_and(|own| {
            ["otf2", "def", "evt", "meta", "bin"].iter().any(|ending| own == *ending)
        })
    };
    let one = |file: PathBuf| {
        let target = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap())
            .and_then(|()| fs::write(&target, fs::read(file)?))
            .unwrap();
        target
    };
    files(from).into_iter().filter(is_data).map(one).collect()
}

/// An allocation of a gigabyte kills it, and so does a hang.
fn confined(home: &Home, arguments: &str, trace: &Path) -> Ran {
    let mut command = Command::new("sh");
    command
        .args(["-c", "ulimit -d 1000000; exec timeout 120 \"$@\"", "sh", PROGRAM, "--threads", "2"])
        .args(arguments.split(' '))
        .arg(trace);
    home.confine(&mut command);
    finish(&mut command)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 250, max_shrink_iters: 20, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_is_whole_is_shown_and_the_rest_is_named(trace in prop::sample::select(&TRACES[..]), file: prop::sample::Index, damage in any_damage()) {
        let home = Home::new();
        let (run, copies) = (home.path("run"), copy(&project(trace), &home.path("run")));
        let (file, sound) = (file.get(&copies), confined(&home, "info --format json", &run).out);
        let mut bytes = fs::read(file).unwrap();
        let place = |share: f64| (share * bytes.len() as f64) as usize;
        match &damage {
            Damage::Missing => fs::remove_file(file).unwrap(),
            Damage::Cut(share) => fs::write(file, &bytes[..place(*share)]).unwrap(),
            Damage::Overwritten(runs) => {
                for (start, length, byte) in Vec::from_iter(runs.iter().map(|&(share, length, byte)| (place(share), length, byte))) {
                    bytes.iter_mut().skip(start).take(length).for_each(|old| *old = byte);
                }
                fs::write(file, bytes).unwrap();
            }
        }
        let info = confined(&home, "info --format json", &run);
        let others = COMMANDS.into_iter().filter(|_| info.status == 0).map(|command| confined(&home, command, &run));
        for ran in others.collect::<Vec<_>>().iter().chain([&info]) {
            prop_assert!(ran.status <= 1 && !ran.errors.contains("internal error") && !ran.errors.contains("panicked"), "{:?}: {}", file, ran.errors);
        }
        // An overwritten number can be as plausible as the right one. What is missing always shows.
        if let (0, Damage::Missing | Damage::Cut(_)) = (info.status, &damage) {
            let [before, after] = [&sound, &info.out].map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap());
            let is_whole = ["events", "duration_ns", "messages", "collectives", "processes"].iter().all(|key| before[key] == after[key]);
            let name = file.file_name().unwrap().to_str().unwrap();
            let is_named = after["diagnostics"].to_string().contains(name) || (name.ends_with(".bin") && info.out.contains("missing_event_file"));
            prop_assert!(is_whole || is_named, "{:?}: {}", file, info.out);
        }
    }
}
