//! `ranklane index`, alone or as the ranks of an MPI job.

use super::failure::Outcome;
use super::loaded::Loaded;
use crate::engine::Options;
use crate::model::units;
use std::io::Write;
use std::path::Path;

/// The variables in which `mpirun` and `srun` give the number of processes that they start.
const JOB_SIZE_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

/// What a process does once its job has built the index.
#[derive(PartialEq)]
enum Role {
    /// It opens the index, building it if no job has, and prints the result.
    Root,
    #[cfg_attr(not(feature = "mpi"), expect(dead_code))]
    Done,
}

pub(super) fn run(
    trace: &Path,
    with_waits: bool,
    options: &Options,
    out: &mut impl Write,
) -> Outcome {
    if index_as_job(trace, with_waits, options, out)? != Role::Root {
        return Ok(());
    }
    Loaded::with(trace, options, |Loaded { trace, .. }| {
        if with_waits {
            trace.analyse_waits()?;
            trace.find_critical_path()?;
        }
        let events = units::counted(trace.status.events, "event");
        let bytes = units::bytes(trace.status.index_bytes);
        let folder = trace.info.index_folder.to_string_lossy();
        writeln!(out, "Indexed {events} into {bytes}: {}", units::printable(&folder))?;
        Ok(())
    })
}

/// Returns how many tasks a launcher has started, or `None` if this process is alone.
fn job_size() -> Option<usize> {
    let size = JOB_SIZE_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
    size.filter(|&tasks| tasks > 1)
}

/// If this process is a rank of an MPI job, builds the index with the other ranks.
#[cfg(feature = "mpi")]
fn index_as_job(
    trace: &Path,
    with_waits: bool,
    options: &Options,
    out: &mut impl Write,
) -> Outcome<Role> {
    use crate::cluster::MpiWorld;
    use crate::engine::{ProcessGroup, index_distributed};
    use crate::model::Error;

    // Under a launcher that the MPI library does not know, MPI_Init can abort the process.
    let Some(tasks) = job_size() else {
        return Ok(Role::Root);
    };
    let Some(world) = MpiWorld::initialise() else {
        return Ok(Role::Root);
    };
    if world.size() != tasks {
        let ranks = units::counted(world.size() as u64, "rank");
        return Err(Error::unusable(
            format!("The job has {tasks} tasks, but MPI sees {ranks}."),
            "Start it with the mpirun of the MPI that ranklane was built with, or with \
             `srun --mpi=pmix`; `srun --mpi=list` has the choices.",
        )
        .into());
    }
    let outcome = index_distributed(&world, trace, with_waits, options);
    if world.rank() > 0 {
        // Every rank gets the same error, so only rank 0 prints it.
        return Ok(Role::Done);
    }
    if let Some(times) = outcome? {
        let ranks = units::counted(world.size() as u64, "MPI rank");
        let total = units::duration(times.total.as_nanos() as i64);
        let serial = units::duration(times.serial.as_nanos() as i64);
        writeln!(out, "{ranks} took {total}, of which {serial} was serial work or waiting.")?;
    }
    Ok(Role::Root)
}

#[cfg(not(feature = "mpi"))]
fn index_as_job(_: &Path, _: bool, _: &Options, _: &mut impl Write) -> Outcome<Role> {
    if job_size().is_some() {
        super::failure::warn(
            "This build has no MPI, so each process builds the whole index. \
             Build it with --features mpi.",
        );
    }
    Ok(Role::Root)
}
