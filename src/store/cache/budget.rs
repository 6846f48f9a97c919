//! How memory and threads are shared out.

use crate::model::{Error, Result, units};
use serde::{Deserialize, Serialize};

/// What an import worker needs for its buffers, besides its share for matching.
const WORKER_BYTES: u64 = 32 << 20;
const MAX_THREADS: u64 = 64;
/// What the program and the smallest shares take, besides what grows with a trace's lanes and names.
const BASE_BYTES: u64 = 80 << 20;
/// The least memory that would do is named in steps of this size.
const STEP_BYTES: u64 = 32 << 20;

/// How much of the machine may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Budget {
    pub threads: usize,
    memory_bytes: u64,
    /// What the window has set aside for itself, besides `memory_bytes`.
    window_bytes: u64,
}

impl Budget {
    pub const DEFAULT_MEMORY: u64 = 1 << 30;
    pub const MIN_MEMORY: u64 = 128 << 20;
    /// What a window needs before it shows any trace, with software OpenGL.
    pub const WINDOW_MEMORY: u64 = 256 << 20;

    /// Without a number of `threads`, there is one for each core. At most half of the memory goes
    /// to the workers' buffers, so a small budget means fewer threads.
    pub fn new(threads: Option<usize>, memory_bytes: u64) -> Budget {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let wanted = threads.unwrap_or_else(cores);
        let affordable = (memory_bytes / 2 / WORKER_BYTES).clamp(1, MAX_THREADS) as usize;
        Budget { threads: wanted.clamp(1, affordable), memory_bytes, window_bytes: 0 }
    }

    /// `memory_bytes` includes the window's own.
    #[cfg(any(feature = "gui", test))]
    pub fn for_window(threads: Option<usize>, memory_bytes: u64) -> Budget {
        let for_engine = memory_bytes.saturating_sub(Budget::WINDOW_MEMORY).max(Budget::MIN_MEMORY);
        Budget { window_bytes: Budget::WINDOW_MEMORY, ..Budget::new(threads, for_engine) }
    }

    /// Returns the budget for work that needs `fixed_bytes` outside the shares. It fails if that is
    /// too much. `work` begins a sentence, as in "Indexing 100,000 lanes".
    pub fn beside(self, fixed_bytes: u64, work: impl FnOnce() -> String) -> Result<Budget> {
        let least = BASE_BYTES + fixed_bytes;
        if least <= Budget::MIN_MEMORY {
            return Ok(self);
        }
        if least > self.memory_bytes {
            let least = (least + self.window_bytes).next_multiple_of(STEP_BYTES);
            let allowed = units::bytes(self.memory_bytes + self.window_bytes);
            return Err(Error::unusable(
                format!("{} needs more memory than the {allowed} that it may use.", work()),
                format!("Start ranklane with --memory {}MiB or more.", least >> 20),
            ));
        }
        // The shares that are in use at one time add up to half of a budget at most.
        let memory_bytes =
            self.memory_bytes.min(2 * (self.memory_bytes - fixed_bytes) - BASE_BYTES);
        Ok(Budget { memory_bytes, ..self })
    }

    /// Returns the memory that one worker may use to match messages or collectives.
    pub fn join_bytes(&self) -> usize {
        (self.memory_bytes / 3 / self.threads as u64) as usize
    }

    /// Returns the memory that a report may use to sort or add up.
    pub fn report_bytes(&self) -> usize {
        (self.memory_bytes / 6) as usize
    }

    /// Returns the memory that the tile cache may use.
    pub fn tile_bytes(&self) -> usize {
        (self.memory_bytes / 8) as usize
    }
}

impl Default for Budget {
    fn default() -> Budget {
        Budget::new(None, Budget::DEFAULT_MEMORY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn the_memory_that_a_refusal_names_is_enough() {
        for (budget_of, least) in [(Budget::new as fn(_, _) -> _, 480), (Budget::for_window, 736)] {
            let work = || "The work".to_owned();
            let refusal = budget_of(None, 400 * MIB).beside(400 * MIB, work).unwrap_err();
            let expected = format!(
                "The work needs more memory than the 400 MiB that it may use.\n\
                 Start ranklane with --memory {least}MiB or more."
            );
            assert_eq!(refusal.to_string(), expected);
            let budget = budget_of(None, least * MIB).beside(400 * MIB, work).unwrap();
            assert!(budget.report_bytes() + budget.join_bytes() * budget.threads < 80 << 20);
        }
    }
}
