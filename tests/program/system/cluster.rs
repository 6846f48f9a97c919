//! Indexing over the local ranks of Open MPI.

use crate::archive::Archive;
use crate::runner::{Home, PROGRAM, assert_contains, files, finish};
use crate::support::mpi::MPIRUN_FLAGS;
use crate::support::process::{ChildGuard, run_tool};
use crate::support::wait::wait_until;
use crate::traces::{fixture, replace_by_pipe, sample};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const THREADS_PER_RANK: usize = 2;
const COMPARED_REPORTS: [&str; 8] = [
    "profile",
    "call-tree",
    "messages",
    "collectives",
    "rma-epochs",
    "waits",
    "causes",
    "critical-path",
];

fn mpirun(home: &Home) -> Command {
    let mut command = Command::new("mpirun");
    command.args(MPIRUN_FLAGS.split(' '));
    home.confine(&mut command);
    command
}

fn finished_indexes(home: &Home) -> usize {
    files(&home.path("")).iter().filter(|file| file.ends_with("manifest")).count()
}

fn index_on_ranks(home: &Home, ranks: usize, flags: &[&str], trace: &Path) {
    let mut command = mpirun(home);
    command.args(["-n", &ranks.to_string(), PROGRAM, "index"]).arg(trace).args(flags);
    command.args(["--threads", &THREADS_PER_RANK.to_string()]);
    let said = finish(&mut command).assert_success().out;
    assert!(said.starts_with(&format!("{ranks} MPI rank")), "{said}");
    assert_contains(&said, "was serial work or waiting.\nIndexed ");
    assert_eq!(said.lines().count(), 2, "{said}");
}

#[test]
#[ignore = "needs Open MPI"]
fn any_number_of_ranks_gives_the_reports_of_a_local_index() {
    let local_home = Home::new();
    for (trace, manifests) in [
        (sample(), 1),
        // Its clocks are repaired, which has a manifest of its own.
        (fixture("late-sender"), 2),
        (fixture("dumpi/rma-fence"), 1),
        (fixture("gen-comms"), 1),
    ] {
        for ranks in 2..=3 {
            let home = Home::new();
            index_on_ranks(&home, ranks, &["--waits"], &trace);
            let built = files(&home.path("cache"));
            assert_eq!(finished_indexes(&home), 1);
            // An index has a manifest, the name of its trace, and a segment for each thread.
            // The waits have a root, and a segment for each rank. The critical path has one of each.
            assert_eq!(built.len(), manifests + 1 + THREADS_PER_RANK * ranks + 1 + ranks + 2);

            for report in COMPARED_REPORTS {
                let command = format!("report {report} --format csv");
                let distributed = home.run(&command, &trace).assert_success();
                let local = local_home.run(&command, &trace);
                assert_eq!(distributed.out, local.out, "{report} of {trace:?} on {ranks}");
                assert_eq!(distributed.errors, local.errors, "{report} of {trace:?} on {ranks}");
            }
            assert!(built.iter().all(|file| file.exists()), "the reports have replaced the index");
            assert_eq!(finished_indexes(&home), 1, "the reports have built another index");
        }
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn a_packed_trace_is_unpacked_and_indexed_by_the_job() {
    const RANKS: usize = 2;
    let home = Home::new();
    let packed = home.path("run.tar.gz");
    run_tool(Command::new("tar").arg("-czf").arg(&packed).arg("-C").arg(sample()).arg("."));
    index_on_ranks(&home, RANKS, &[], &packed);

    let segments = || {
        let mut segments = files(&home.path("cache"));
        segments.retain(|file| file.extension().is_some_and(|extension| extension == "segment"));
        segments
    };
    let built = segments();
    assert_eq!(built.len(), THREADS_PER_RANK * RANKS);
    assert_eq!(home.profile("", &packed), Home::new().profile("", &sample()));
    assert_eq!(segments(), built, "the report has built another index");
}

#[test]
#[ignore = "needs Open MPI"]
fn mpi_is_started_only_for_several_tasks_and_must_see_them_all() {
    let home = Home::new();
    let as_one_of = |tasks: &str| {
        let mut command = home.command("index", Some(&sample()));
        command.env("OMPI_MCA_ess_singleton_isolated", "1");
        finish(command.env("SLURM_STEP_NUM_TASKS", tasks))
    };
    assert!(as_one_of("1").assert_success().out.starts_with("Indexed"));
    as_one_of("4").assert_failure(1, &["4 tasks, but MPI sees 1 rank", "srun --mpi"]);
}

/// Writes two ranks, of which only the first has events.
fn write_trace(home: &Home) -> PathBuf {
    let mut archive = Archive::with_ranks(2, &["a"]);
    archive.events(0).enter(0, 0).leave(10, 0);
    archive.write(&home.path("run"))
}

/// Prepares a job whose first rank indexes `trace`. The second rank's command is still to be added.
fn job_of_two(home: &Home, trace: &Path) -> Command {
    let mut command = mpirun(home);
    command.args(["-n", "1", PROGRAM, "index", "--threads", "1"]).arg(trace).args([":", "-n", "1"]);
    command
}

#[test]
#[ignore = "needs Open MPI"]
fn a_rank_that_fails_leaves_no_finished_index() {
    let home = Home::new();
    let mut job = job_of_two(&home, &write_trace(&home));
    let ran = finish(job.args([PROGRAM, "index"]).arg(home.path("absent")));
    assert_ne!(ran.status, 0);
    assert_contains(&ran.errors, "absent does not exist");
    assert_eq!(finished_indexes(&home), 0);
}

/// The second rank stops at a pipe, and is killed there once the first has written its part.
#[test]
#[ignore = "needs Open MPI"]
fn a_rank_that_is_killed_leaves_no_finished_index() {
    let home = Home::new();
    let trace = write_trace(&home);
    replace_by_pipe(&home.path("run/traces/1.def"));
    let mut command = job_of_two(&home, &trace);
    command.args(["sh", "-c", r#"echo $$ >second.pid; exec "$@""#, "sh", PROGRAM, "index"]);
    let mut job = ChildGuard::spawn(command.arg(&trace));

    let has_first_part = || {
        let Ok(mut indexes) = fs::read_dir(home.path("cache")) else { return false };
        indexes.any(|index| {
            let segment = index.unwrap().path().join("0.segment");
            segment.metadata().is_ok_and(|file| file.len() > 0)
        })
    };
    wait_until("the first rank has written its lane", has_first_part);
    let second_rank = fs::read_to_string(home.path("second.pid")).unwrap();
    run_tool(Command::new("sh").args(["-c", r#"kill -KILL "$1""#, "sh", second_rank.trim()]));

    wait_until("the job ends", || job.has_ended());
    assert!(!job.0.wait().unwrap().success());
    assert_eq!(finished_indexes(&home), 0);
}
