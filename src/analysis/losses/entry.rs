//! The entries of the account.

use crate::model::Definitions;
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, VariantArray)]
pub(crate) enum Entry {
    Useful,
    Waiting,
    IdleThreads,
    Transfer,
    Files,
    Runtime,
    Gpu,
    GpuCopies,
    GpuIdle,
    Tracer,
    StartUp,
    Unknown,
}

impl Entry {
    pub const ALL: &[Entry] = Self::VARIANTS;

    /// Returns the name in JSON and CSV, on which scripts rely.
    pub fn key(self) -> &'static str {
        match self {
            Entry::Useful => "useful",
            Entry::Waiting => "waiting",
            Entry::IdleThreads => "idle_threads",
            Entry::Transfer => "transfer",
            Entry::Files => "files",
            Entry::Runtime => "runtime",
            Entry::Gpu => "gpu",
            Entry::GpuCopies => "gpu_copies",
            Entry::GpuIdle => "gpu_idle",
            Entry::Tracer => "tracer",
            Entry::StartUp => "start_up",
            Entry::Unknown => "unknown",
        }
    }

    pub fn label(self, definitions: &Definitions) -> &'static str {
        match self {
            Entry::Useful => "Useful work",
            Entry::Waiting => "Waiting",
            Entry::IdleThreads => "Idle threads",
            Entry::Transfer => definitions.mpi_or("MPI transfer", "Communication"),
            Entry::Files => "Files",
            Entry::Runtime => "Thread runtime",
            Entry::Gpu => "Waiting for the GPU",
            Entry::GpuCopies => "GPU copies",
            Entry::GpuIdle => "GPU idle",
            Entry::Tracer => "Tracer",
            Entry::StartUp if definitions.has_torch_ranks => "Edges of the recording",
            Entry::StartUp => "Start-up and shut-down",
            Entry::Unknown => "Not explained",
        }
    }

    pub fn meaning(self, definitions: &Definitions, is_gpu_run: bool) -> &'static str {
        match self {
            Entry::Useful if is_gpu_run => "Kernels that compute",
            Entry::Useful => "The program's own code",
            Entry::Waiting if is_gpu_run => "For another rank that is late, while nothing computes",
            Entry::Waiting => "For another rank or thread that is late, or holds a lock",
            Entry::IdleThreads => "Threads of a team that have been given nothing to do",
            Entry::Transfer if is_gpu_run => {
                "The rest of the communication that no computing hides"
            }
            Entry::Transfer => definitions
                .mpi_or("In MPI, after the partner has come", "After the partner has come"),
            Entry::Files => {
                definitions.mpi_or("In file operations, MPI-IO among them", "In file operations")
            }
            Entry::Runtime => "Forks, barriers, locks and tasks, beyond their waiting",
            Entry::Gpu => "The host synchronises with the GPU",
            Entry::GpuCopies => "Copies during which no kernel runs",
            Entry::GpuIdle => "The GPU has been given nothing to do",
            Entry::Tracer => "Flushes, time with measurement off, and recording tiny functions",
            Entry::StartUp if !definitions.has_mpi => "Lost while only some ranks are recorded",
            Entry::StartUp => "Lost until all have left MPI_Init, and once all are in MPI_Finalize",
            Entry::Unknown => "The trace lacks a call's partner, or a rank's events",
        }
    }
}

/// Nanoseconds for each entry. A sum over many ranks of a long run exceeds 64 bits.
#[derive(Clone, Copy, Default)]
pub(in crate::analysis) struct EntryTimes([i128; Entry::ALL.len()]);

impl EntryTimes {
    pub fn total_ns(&self) -> i128 {
        self.0.iter().sum()
    }

    pub fn add_all(&mut self, other: &EntryTimes) {
        for (ns, more) in self.0.iter_mut().zip(other.0) {
            *ns += more;
        }
    }

    /// Moves `ns` from one entry to another, or all that it has. Returns how much that is.
    pub fn transfer(&mut self, from: Entry, to: Entry, ns: i128) -> i128 {
        let moved_ns = ns.min(self[from]);
        self[from] -= moved_ns;
        self[to] += moved_ns;
        moved_ns
    }
}

impl std::ops::Index<Entry> for EntryTimes {
    type Output = i128;
    fn index(&self, entry: Entry) -> &i128 {
        &self.0[entry as usize]
    }
}

impl std::ops::IndexMut<Entry> for EntryTimes {
    fn index_mut(&mut self, entry: Entry) -> &mut i128 {
        &mut self.0[entry as usize]
    }
}
