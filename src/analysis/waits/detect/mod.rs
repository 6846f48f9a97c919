//! Finds the dependencies of a time slice. The patterns extend those of Scalasca (Geimer et al.
//! 2009), and `docs/analysis.md` defines them.
//!
//! Each kind of synchronisation is a source with a file of its own. It describes what it finds as a
//! `Dependency`, and `detector` runs them all.
//!
//! - `dependency`, `collector`: what the sources produce, and who takes it
//! - `detected`: the collector that keeps the waits
//! - `polls`, `completion`: where an MPI operation blocks
//! - `messages`, `collectives`, `bare_collectives`, `epochs`, `window_locks`, `run_end`: MPI
//! - `threads/`: barriers, tasks, locks, joins and idle workers
//! - `gpu`: launches, and waits for streams
//! - `tracer`: flushes, and time with measurement off

mod bare_collectives;
mod collectives;
mod collector;
mod completion;
mod dependency;
mod detected;
mod detector;
mod epochs;
mod gpu;
mod messages;
mod polls;
mod run_end;
mod threads;
mod tracer;
mod window_locks;

pub(in crate::analysis) use collector::Collector;
pub(super) use collector::{Hold, SyncPoint};
pub(in crate::analysis) use dependency::{Arrival, Blocked, Dependency, Meeting};
pub(super) use detected::{Detected, merge_if_same_call};
pub(super) use detector::DependencyDetector;
