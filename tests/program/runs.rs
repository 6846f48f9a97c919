//! Iterations, two runs, and the event graph on the command line.

use crate::dumpi_writer::{Argument::*, INT, RankFile, WORLD};
use crate::runner::{Home, finish, project};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const SEND: u16 = 0;
const RECV: u16 = 1;

/// Rank 0 takes 600 messages from any source. From message `swapped` on, ranks 1 and 2 change turns.
/// Each worker computes for `work_ns` before it sends.
fn gather(home: &Home, name: &str, swapped: u64, work_ns: [u64; 2]) -> PathBuf {
    let folder = home.path(name);
    let mut files = [0, 1, 2].map(|rank| RankFile::create(&folder, rank));
    for file in &mut files {
        file.call(SEND, 0, &[Int(1), Handle(INT), Int(-2), Int(0), Handle(WORLD)]);
    }
    for turn in 0..600 {
        let worker = 1 + ((turn + u64::from(turn >= swapped)) % 2) as usize;
        files[worker].now += work_ns[worker - 1];
        files[worker].call(SEND, 10, &[Int(1), Handle(INT), Int(0), Int(0), Handle(WORLD)]);
        let ns = files[worker].now.saturating_sub(files[0].now) + 10;
        files[0].call(
            RECV,
            ns,
            &[
                Int(1),
                Handle(INT),
                Int(-1),
                Int(0),
                Handle(WORLD),
                Statuses(&[(4, worker as i32, 0, false)]),
            ],
        );
    }
    files.into_iter().for_each(|file| file.finish("a"));
    folder
}

fn diff(home: &Home, flags: &str, runs: [&Path; 2]) -> crate::runner::Ran {
    finish(home.command(&format!("diff {flags}"), Some(runs[0])).arg(runs[1]))
}

fn rows(home: &Home, flags: &str, runs: [&Path; 2]) -> Value {
    serde_json::from_str(&diff(home, &format!("{flags} --format json"), runs).out).unwrap()
}

#[test]
fn a_diff_tells_more_work_from_more_waiting_and_finds_the_first_other_sender() {
    let home = Home::new();
    let runs = [gather(&home, "a", 600, [1000, 1000]), gather(&home, "b", 400, [1000, 3000])];
    let runs = runs.each_ref().map(PathBuf::as_path);
    let changes = rows(&home, "", runs);
    let of = |region: &str, rank: u64| {
        changes
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["region"] == region && row["rank"] == rank)
            .unwrap()
    };
    let worker = json!({"rank": 2, "region": "(uninstrumented)", "before_ns": 300_000, "after_ns": 900_000, "change_ns": 600_000, "work_change_ns": 600_000, "wait_change_ns": 0});
    assert_eq!(of("(uninstrumented)", 2), &worker);
    assert!(of("MPI_Recv", 0)["wait_change_ns"].as_i64() > Some(590_000));
    let said = diff(&home, "", runs).out;
    assert!(
        said.contains("Rank 2 computes 600 µs more.")
            && said.contains("receive 400 is from rank 1 before, and from rank 2 after"),
        "{said}"
    );
    assert_eq!(rows(&home, "--by order", [runs[0]; 2]), json!([]));
}

#[test]
fn runs_with_other_ranks_and_formats_compare_by_region() {
    let home = Home::new();
    let (small, sample) = (gather(&home, "a", 600, [1000; 2]), project("assets/sample"));
    let (changes, profile) =
        (rows(&home, "", [&small, &sample]), home.json("report profile", &sample));
    assert_eq!(
        [&changes[0]["rank"], &changes[0]["region"], &changes[0]["after_ns"]],
        [&Value::Null, &profile[0]["region"], &profile[0]["exclusive_ns"]]
    );
}

#[test]
fn the_graph_is_drawn_and_exported() {
    let (home, sample) = (Home::new(), project("assets/sample"));
    let written = |command: &str, file: &str| {
        assert_eq!(home.run(&format!("{command} -o {file}"), &sample).status, 0);
        std::fs::read_to_string(home.path(file)).unwrap()
    };
    let (graphml, dot) = (written("export", "all.graphml"), written("export", "all.dot"));
    assert_eq!(
        [
            graphml.matches(r#"<data key="kind">message<"#).count(),
            dot.matches(r#"kind="message""#).count()
        ],
        [168; 2]
    );
    assert_eq!(graphml.matches(r#"<data key="collective">"#).count(), 16 * 8);
    // Each of the eight lanes is one chain.
    assert_eq!(graphml.matches(">program<").count() + 8, graphml.matches("<node ").count());
    let part = written("export --ranks 4,5 --from 20ms --to 40ms", "part.dot");
    assert!(part.contains("n4_") && !part.contains("n3_") && part.len() < dot.len() / 10);
    let picture = written("render --view graph --lateness --from 20ms --to 40ms", "graph.svg");
    assert!(picture.contains(">Step<") && picture.contains(">Lateness<"));
}

#[test]
#[ignore = "needs the corpus"]
fn real_runs_have_the_iterations_and_the_changes_that_their_programs_plant() {
    let (home, corpus) = (Home::new(), project("../shared/corpus"));
    let [even, slow, run0, run1] = [
        "eztrace/halo-even",
        "eztrace/halo-slow",
        "dumpi/d2g-alltoall-run0",
        "dumpi/d2g-alltoall-run1",
    ]
    .map(|name| corpus.join(name));
    let iterations = home.json("report iterations", &slow);
    let longest = iterations
        .as_array()
        .unwrap()
        .iter()
        .max_by_key(|row| row["duration_ns"].as_u64())
        .unwrap();
    assert_eq!(iterations.as_array().unwrap().len(), 50);
    assert_eq!([&longest["index"], &longest["slowest_rank"], &longest["outlier"]], [37, 2, 1]);
    // The melt example takes 250 steps, and exchanges a few times more. Its Allreduces come in bursts.
    let steps = home.json("report iterations", &corpus.join("eztrace/lammps-small"));
    assert!((250..=255).contains(&steps.as_array().unwrap().len()));
    let by_rank = rows(&home, "--by rank --groups Application", [&even, &slow]);
    assert!(
        by_rank[0]["rank"] == 5
            && by_rank[0]["work_change_ns"].as_i64().unwrap().abs_diff(300_000_000) < 40_000_000
    );
    assert!(diff(&home, "", [&even, &slow]).out.contains("Rank 5 computes 274 ms more."));
    // Its receives all name their senders.
    assert!(
        rows(&home, "", [&run0, &run1]).as_array().unwrap().len() > 20
            && rows(&home, "--by order", [&run0, &run1]) == json!([])
    );
}
