//! Who is blamed in real runs. Each program's source says which rank it makes late.

use crate::runner::{Home, project};
use serde_json::Value;
use std::path::{Path, PathBuf};

fn eztrace(name: &str) -> PathBuf {
    project("../shared/corpus/eztrace").join(name)
}

/// Each rank with its share of the blame, the largest first.
fn blamed(home: &Home, flags: &str, trace: &Path) -> Vec<(u64, f64)> {
    let rows = home.json(&format!("report causes --by rank {flags}"), trace);
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| (row["rank"].as_u64().unwrap(), row["share"].as_f64().unwrap()))
        .collect()
}

/// The flag that leaves out the opening barrier.
fn after_start_up(home: &Home, trace: &Path) -> String {
    let calls = home.json("report calls --regions MPI_Barrier --ranks 0", trace);
    let first = calls.as_array().unwrap().iter().filter_map(|call| call["start_ns"].as_u64()).min();
    format!("--from {}ns", first.unwrap())
}

#[test]
#[ignore = "needs the corpus"]
fn the_planted_ranks_are_blamed() {
    let (home, pipeline) = (Home::new(), eztrace("late-sender"));
    let all = home.json(
        &format!(
            "report causes --ranks 1-3 --regions MPI_Recv {}",
            after_start_up(&home, &pipeline)
        ),
        &pipeline,
    );
    assert_eq!(all[0]["rank"], 0);
    assert!(
        all[0]["share"].as_f64() > Some(0.99) && all[0]["caused_ns"].as_u64() > Some(600_000_000),
        "{all}"
    );
    for name in ["halo-slow", "halo-persistent"] {
        let trace = eztrace(name);
        let ranks = blamed(&home, &after_start_up(&home, &trace), &trace);
        assert_eq!([ranks[0].0, ranks[1].0], [5, 2], "{name}");
        let findings = home.json("report findings", &trace);
        let titles: Vec<&Value> =
            findings.as_array().unwrap().iter().map(|row| &row["title"]).collect();
        assert!(
            titles.len() == 3
                && titles[0] == "Rank 5 has more work"
                && titles.contains(&&"Start-up skew".into()),
            "{titles:?}"
        );
    }
    let even = eztrace("halo-even");
    assert_eq!(home.columns("findings", &even, "kind"), "start_up_skew");
    let threads = home.json("report findings", &project("../shared/corpus/otf2/motiv-nested-omp"));
    assert_eq!((&threads[0]["kind"], &threads[0]["lane"]), (&"slow_rank".into(), &0.into()));
}

#[test]
#[ignore = "needs the reference library"]
fn the_rank_that_the_generator_slows_is_found() {
    let home = Home::new();
    let compiled = std::process::Command::new("cc")
        .args(["-O1", "-o"])
        .args([home.path("gen"), project("benches/tools/gen_otf2.c")])
        .arg("-lotf2")
        .status();
    assert!(compiled.unwrap().success());
    for kernels in ["40", "1"] {
        let trace = home.path(kernels);
        assert!(
            std::process::Command::new(home.path("gen"))
                .arg(&trace)
                .args(["64", "1e6", kernels])
                .output()
                .unwrap()
                .status
                .success()
        );
        assert_eq!(blamed(&home, "", &trace)[0].0, 64 / 3);
        assert!(home.columns("findings", &trace, "title").contains("Rank 21 has more work"));
    }
}

#[test]
fn waits_are_kept_in_the_index_and_worked_out_again_if_damaged() {
    let (home, sample) = (Home::new(), project("assets/sample"));
    let layer = || {
        Vec::from_iter(
            crate::runner::files(&home.path("cache"))
                .into_iter()
                .filter(|file| file.parent().unwrap().ends_with("waits")),
        )
    };
    for command in ["index", "render -o plain.svg"] {
        assert_eq!((home.run(command, &sample).status, layer().len()), (0, 0));
    }
    assert_eq!((home.run("index --waits", &sample).status, layer().len()), (0, 2));
    assert_eq!(home.run("render --waits -o marked.svg", &sample).status, 0);
    let is_marked =
        |name| std::fs::read_to_string(home.path(name)).unwrap().contains("url(#hatch)");
    assert_eq!([is_marked("plain.svg"), is_marked("marked.svg")], [false, true]);
    let causes = home.json("report causes", &sample);
    for position in 0..2 {
        let file = &layer()[position];
        std::fs::write(file, vec![7; std::fs::metadata(file).unwrap().len() as usize]).unwrap();
        assert_eq!(home.json("report causes", &sample), causes);
    }
}
