//! Indexing over the local ranks of Open MPI.

#![cfg(feature = "mpi")]

use crate::archive::Archive;
use crate::mpi::MPIRUN_FLAGS;
use crate::runner::{Home, PROGRAM, files, finish, project};
use std::process::Command;

fn mpirun(home: &Home) -> Command {
    let mut command = Command::new("mpirun");
    command.args(MPIRUN_FLAGS.split(' '));
    home.confine(&mut command);
    command
}

fn manifests(home: &Home) -> usize {
    files(&home.path("")).iter().filter(|file| file.ends_with("manifest")).count()
}

#[test]
#[ignore = "needs Open MPI"]
fn any_number_of_ranks_gives_the_reports_of_a_local_index() {
    let alone = Home::new();
    for (trace, indexes) in [
        ("assets/sample", 1),
        ("tests/fixtures/late-sender", 2),
        ("tests/fixtures/dumpi/rma-fence", 1),
        ("tests/fixtures/gen-comms", 1),
    ] {
        for ranks in ["1", "2", "3"] {
            let (home, trace) = (Home::new(), project(trace));
            let ran = finish(
                mpirun(&home).args(["-n", ranks, PROGRAM, "index", "--threads", "2"]).arg(&trace),
            );
            assert!(
                ran.status == 0
                    && ran.out.starts_with(&format!("{ranks} MPI rank"))
                    && ran.out.lines().count() == 2,
                "{}{}",
                ran.out,
                ran.errors
            );
            let built = files(&home.path("cache"));
            assert_eq!(
                (manifests(&home), built.len()),
                (indexes, indexes * (2 + 2 * ranks.parse::<usize>().unwrap()))
            );
            for report in
                "profile call-tree messages collectives rma-epochs waits causes critical-path"
                    .split(' ')
            {
                let [together, local] = [&home, &alone]
                    .map(|home| home.run(&format!("report {report} --format csv"), &trace));
                assert_eq!(
                    (together.out, together.errors),
                    (local.out, local.errors),
                    "{report} of {trace:?} on {ranks}"
                );
            }
            assert!(
                built.iter().all(|file| file.exists()) && manifests(&home) == indexes,
                "the reports used that index"
            );
        }
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn a_rank_that_fails_or_is_killed_leaves_no_finished_index() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0, 1], &["a"]));
    archive.events(0).enter(0, 0).leave(10, 0);
    let trace = archive.write(&home.path("run"));
    let both = |second: &[&str], other: &std::path::Path| {
        finish(
            mpirun(&home)
                .args(["-n", "1", PROGRAM, "index"])
                .arg(&trace)
                .args([":", "-n", "1"])
                .args(second)
                .arg(other),
        )
    };
    let failed = both(&[PROGRAM, "index"], &home.path("absent"));
    assert!(
        failed.status != 0 && failed.errors.contains("absent does not exist"),
        "{}",
        failed.errors
    );
    // The second rank stops at this pipe. It is killed when the first has had time for its part.
    let pipe = home.path("run/traces/1.def");
    std::fs::remove_file(&pipe).unwrap();
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let kill_there = r#""$@" &
        until [ -e cache/*/0.segment ]; do sleep 0.1; done
        sleep 3; kill -KILL $!; wait $!"#;
    let second = ["timeout", "120", "sh", "-c", kill_there, "sh", PROGRAM, "index"];
    assert_ne!(both(&second, &trace).status, 0);
    assert!(
        files(&home.path("cache")).iter().any(|file| file.ends_with("0.segment"))
            && manifests(&home) == 0
    );
}
