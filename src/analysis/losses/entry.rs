//! The entries of the account.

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
            Entry::Tracer => "tracer",
            Entry::StartUp => "start_up",
            Entry::Unknown => "unknown",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Entry::Useful => "Useful work",
            Entry::Waiting => "Waiting",
            Entry::IdleThreads => "Idle threads",
            Entry::Transfer => "MPI transfer",
            Entry::Files => "Files",
            Entry::Runtime => "Thread runtime",
            Entry::Gpu => "Waiting for the GPU",
            Entry::Tracer => "Tracer",
            Entry::StartUp => "Start-up and shut-down",
            Entry::Unknown => "Not explained",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Entry::Useful => "The program's own code",
            Entry::Waiting => "For another rank or thread that is late, or holds a lock",
            Entry::IdleThreads => "Threads of a team that have been given nothing to do",
            Entry::Transfer => "In MPI, after the partner has come",
            Entry::Files => "In file operations, MPI-IO among them",
            Entry::Runtime => "Forks, barriers, locks and tasks, beyond their waiting",
            Entry::Gpu => "The host synchronises with the GPU",
            Entry::Tracer => "Flushes, time with measurement off, and recording tiny functions",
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
