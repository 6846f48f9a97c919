//! Reads the paradigm and the role of a region, in any version of OTF2.

use crate::import::otf2::format::layout::DecodedRecord;
use crate::import::region_roles::classify;
use crate::model::RegionRole;

pub(super) fn role_of(name: &str, region: &DecodedRecord) -> RegionRole {
    let (old_paradigm, old_role) = old_paradigm_and_role(region);
    let paradigm = region.enum_name("paradigm").unwrap_or(old_paradigm);
    let role = region.enum_name("region_role").unwrap_or(old_role);
    classify(name, paradigm, role)
}

/// Translates the region type of OTF2 1.0, which stood for both paradigm and role, as far as
/// `classify` needs it.
fn old_paradigm_and_role(region: &DecodedRecord) -> (&'static str, &'static str) {
    const FILE_IO: u64 = 4;
    const OMP_PARALLEL: u64 = 5;
    const OMP_CRITICAL: u64 = 12;
    const OMP_BARRIER: u64 = 14;
    const OMP_IMPLICIT_BARRIER: u64 = 15;
    const OMP_TASK: u64 = 20;
    const OMP_TASK_WAIT: u64 = 21;
    const MPI_BARRIER: u64 = 22;
    const MPI_COLL_OTHER: u64 = 26;
    const OMP_TASK_CREATE: u64 = 33;
    const OMP_ORDERED_SBLOCK: u64 = 35;

    match region.number("region_type").unwrap_or_default() {
        FILE_IO => ("user", "file_io"),
        OMP_PARALLEL => ("openmp", "parallel"),
        OMP_CRITICAL => ("openmp", "critical"),
        OMP_BARRIER | OMP_IMPLICIT_BARRIER => ("openmp", "barrier"),
        OMP_TASK => ("openmp", "task"),
        OMP_TASK_WAIT => ("openmp", "task_wait"),
        OMP_TASK_CREATE => ("openmp", "task_create"),
        MPI_BARRIER..=MPI_COLL_OTHER => ("mpi", "unknown"),
        number if (OMP_PARALLEL..=OMP_TASK).contains(&number) => ("openmp", "unknown"),
        number if (OMP_TASK_CREATE..=OMP_ORDERED_SBLOCK).contains(&number) => ("openmp", "unknown"),
        _ => ("unknown", "unknown"),
    }
}
