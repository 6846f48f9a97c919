//! Decides what a region does. OTF2's roles are coarse, and some writers call everything a user
//! function, so the name counts too.

use crate::import::mpi_roles::mpi_role;
use crate::import::otf2::format::layout::DecodedRecord;
use crate::model::RegionRole;

const MPI_PREFIXES: &[&str] = &["MPI_", "PMPI_"];
const IO_ROLES: &[&str] = &["file_io", "file_io_metadata"];
const POSIX_IO_FUNCTIONS: &[&str] = &[
    "open", "open64", "openat", "creat", "close", "read", "write", "pread", "pwrite", "pread64",
    "pwrite64", "readv", "writev", "lseek", "lseek64", "fsync", "fopen", "fopen64", "fclose",
    "fread", "fwrite", "fseek", "fflush",
];
const THREAD_PARADIGMS: &[&str] =
    &["openmp", "pthread", "ompss", "winthread", "qtthread", "acethread", "tbbthread", "mtapi"];
const THREAD_PREFIXES: &[&str] = &["!$omp", "omp_", "OpenMP ", "pthread_"];
/// The functions of a runtime start with these. Other names are those of constructs.
const RUNTIME_PREFIXES: &[&str] = &["omp_", "pthread_"];
const GPU_PARADIGMS: &[&str] = &["cuda", "hip", "opencl", "openacc", "openmp_target", "hmpp"];
const TRACER_PREFIXES: &[&str] = &["TRACE BUFFER FLUSH", "MEASUREMENT OFF", "EZTrace "];

pub(super) fn role_of(name: &str, region: &DecodedRecord) -> RegionRole {
    let (old_paradigm, old_role) = old_paradigm_and_role(region);
    let paradigm = region.enum_name("paradigm").unwrap_or(old_paradigm);
    let role = region.enum_name("region_role").unwrap_or(old_role);
    classify(name, paradigm, role)
}

fn classify(name: &str, paradigm: &str, role: &str) -> RegionRole {
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if paradigm == "mpi" || has_prefix(MPI_PREFIXES) {
        // Score-P's region "PARALLEL" holds the whole program.
        let is_call = name != "PARALLEL";
        let otherwise = if is_call { RegionRole::OtherMpi } else { RegionRole::Computation };
        return mpi_role(name).unwrap_or(otherwise);
    }
    if IO_ROLES.contains(&role) || POSIX_IO_FUNCTIONS.contains(&name) {
        return RegionRole::File;
    }
    if THREAD_PARADIGMS.contains(&paradigm) || has_prefix(THREAD_PREFIXES) {
        let is_function = has_prefix(RUNTIME_PREFIXES);
        let otherwise =
            if is_function { RegionRole::ThreadManagement } else { RegionRole::ThreadedCode };
        return thread_role(name, role).unwrap_or(otherwise);
    }
    if GPU_PARADIGMS.contains(&paradigm) {
        let waits = name.to_ascii_lowercase().contains("synchronize") || name == "clFinish";
        return if waits { RegionRole::GpuWait } else { RegionRole::Gpu };
    }
    if has_prefix(TRACER_PREFIXES) {
        return RegionRole::Tracer;
    }
    RegionRole::Computation
}

/// Returns the role of a construct or a function of threads, if it has a particular one.
fn thread_role(name: &str, role: &str) -> Option<RegionRole> {
    // A source position may follow, as in "!$omp barrier @lock.c:12", or the name of a section.
    let construct = name.split(['@', '(']).next().unwrap_or(name).to_ascii_lowercase();
    let has = |word: &str| construct.split(['_', ' ']).any(|part| part == word);
    let has_any = |words: &[&str]| words.iter().any(|word| has(word));

    if has_any(&["init", "destroy", "unset", "test", "sblock"]) || role.ends_with("_sblock") {
        return None;
    }
    let role = if has("barrier") || (role.ends_with("barrier") && !has("offloading")) {
        RegionRole::ThreadBarrier
    } else if role == "task_wait" || has("taskwait") {
        // OMPT's task group holds the code that creates the tasks, and then a wait of its own.
        if has("taskgroup") && !has("wait") {
            RegionRole::ThreadedCode
        } else {
            RegionRole::TaskWait
        }
    } else if role == "parallel" || has("parallel") || (has("implicit") && has("task")) {
        RegionRole::ParallelRegion
    } else if role == "task_create" {
        RegionRole::TaskCreate
    } else if role == "task" || role == "task_untied" {
        RegionRole::Task
    } else if role == "thread_wait" || has("join") {
        RegionRole::Join
    } else if has("cond") && has_any(&["wait", "timedwait"]) {
        RegionRole::ConditionWait
    } else if has("cond") {
        RegionRole::ConditionSignal
    } else if role == "critical" || has_any(&["lock", "rdlock", "wrlock", "wait"]) {
        RegionRole::ThreadLock
    } else if has("idle") {
        RegionRole::ThreadIdle
    } else {
        return None;
    };
    Some(role)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_constructs_of_each_tracer_have_their_roles() {
        let cases = [
            ("!$omp critical (barrier) @a.c:1", "critical", RegionRole::ThreadLock),
            ("!$omp critical sblock @a.c:1", "critical_sblock", RegionRole::ThreadedCode),
            ("!$omp for @barrier.c:1", "loop", RegionRole::ThreadedCode),
            ("!$omp wait_barrier", "implicit_barrier", RegionRole::ThreadBarrier),
            ("!$omp implicit task", "task", RegionRole::ParallelRegion),
            ("!$omp taskgroup", "task_wait", RegionRole::ThreadedCode),
            ("!$omp wait_taskgroup", "task_wait", RegionRole::TaskWait),
            ("OpenMP Parallel", "function", RegionRole::ParallelRegion),
            ("omp_set_nest_lock", "wrapper", RegionRole::ThreadLock),
            ("omp_unset_lock", "wrapper", RegionRole::ThreadManagement),
            ("pthread_mutex_trylock", "wrapper", RegionRole::ThreadManagement),
            ("pthread_cond_timedwait", "wrapper", RegionRole::ConditionWait),
            ("pthread_cond_broadcast", "wrapper", RegionRole::ConditionSignal),
            ("pthread_barrier_init", "function", RegionRole::ThreadManagement),
            ("mpi_helper", "function", RegionRole::Computation),
        ];
        for (name, role, expected) in cases {
            assert_eq!(classify(name, "user", role), expected, "{name}");
        }
    }
}
