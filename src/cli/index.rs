//! `ranklane index`, alone or as the ranks of an MPI job.

use super::failure::Outcome;
use super::loaded::Loaded;
use crate::engine::Options;
use crate::model::units;
use std::io::Write;
use std::path::Path;

/// What `mpirun` and `srun` set to the number of processes that they start.
const JOB_SIZES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

fn job_size() -> Option<usize> {
    JOB_SIZES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}

/// Returns whether this process goes on to say the result.
#[cfg(feature = "mpi")]
fn together(trace: &Path, options: &Options, out: &mut impl Write) -> Outcome<bool> {
    use crate::engine::{Crew, index_together};
    let Some(job) = job_size().and_then(|_| crate::cluster::Job::start()) else { return Ok(true) };
    let ((own, size), outcome) = (job.position(), index_together(&job, trace, options));
    if own > 0 {
        // All know of any failure, and the first says it.
        return Ok(false);
    }
    if let Some(times) = outcome? {
        let ([all, serial], ranks) = (
            times.map(|time| units::duration(time.as_nanos() as i64)),
            units::counted(size as u64, "MPI rank"),
        );
        writeln!(
            out,
            "{ranks} took {all}. For {serial} of that, the first worked alone, did what all do, or waited."
        )?;
    }
    Ok(true)
}

#[cfg(not(feature = "mpi"))]
fn together(_: &Path, _: &Options, _: &mut impl Write) -> Outcome<bool> {
    if job_size() > Some(1) {
        super::failure::warn(
            "This build has no MPI, so each process builds the whole index. Build it with --features mpi.",
        );
    }
    Ok(true)
}

pub(super) fn run(
    trace: &Path,
    with_waits: bool,
    options: &Options,
    out: &mut impl Write,
) -> Outcome {
    if !together(trace, options, out)? {
        return Ok(());
    }
    Loaded::with(trace, options, |Loaded { trace, .. }| {
        if with_waits {
            trace.analyse_waits()?;
        }
        let (events, bytes) =
            (units::counted(trace.status.events, "event"), units::bytes(trace.status.index_bytes));
        Ok(writeln!(
            out,
            "Indexed {events} into {bytes}: {}",
            units::printable(&trace.outline.index_folder.to_string_lossy())
        )?)
    })
}
