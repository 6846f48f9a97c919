//! Finds the waits of a time slice. The patterns extend those of Scalasca (Geimer et al. 2009), and
//! `docs/analysis.md` defines them.
//!
//! Each kind of synchronisation is a source with a file of its own. It describes what it finds as a
//! `Dependency`, and `detector` runs them all.
//!
//! - `dependency`, `detected`: what the sources produce
//! - `polls`, `completion`: where an MPI operation blocks
//! - `messages`, `collectives`, `bare_collectives`, `epochs`, `window_locks`, `run_end`: MPI
//! - `threads/`: barriers, tasks, locks, joins and idle workers
//! - `tracer`: flushes, and time with measurement off

mod bare_collectives;
mod collectives;
mod completion;
mod dependency;
mod detected;
mod detector;
mod epochs;
mod messages;
mod polls;
mod run_end;
mod threads;
mod tracer;
mod window_locks;

pub(super) use detected::{Detected, Hold, SyncPoint, merge_if_same_call};
pub(super) use detector::WaitDetector;
