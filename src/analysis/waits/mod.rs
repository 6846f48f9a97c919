//! How long ranks wait, for whom, who was really late, and what the length of the run depends on.
//!
//! The answers are computed once for the whole run and kept in the index, and a query for any range
//! reads them from there. `docs/analysis.md` defines the figures.
//!
//! From the lowest up, each importing only from those before it:
//!
//! - `excerpts`, `distant_calls`, `long_spans`, `slice`, `slicing`: the stack events of a part of the
//!   run, in memory
//! - `stored`: the results as they are kept in the index
//! - `detect`, `stream`: find the dependencies of a slice, and of the whole run
//! - `root_causes`: attributes each wait to lanes and regions
//! - `build`: runs those over the whole run
//! - `critical_path`: follows the waits back from the end of the run
//! - `queries`: totals for a range, and the chain behind one wait
//! - `reports`: the tables

mod build;
mod critical_path;
mod detect;
mod distant_calls;
mod excerpts;
mod long_spans;
mod queries;
pub(crate) mod reports;
mod root_causes;
mod slice;
mod slicing;
mod stored;
mod stream;

#[cfg(any(test, feature = "mpi"))]
pub(crate) use build::WaitsBuilder;
pub(super) use detect::{Arrival, Blocked, Collector, Dependency, Meeting};
pub(super) use excerpts::try_read_excerpt;
pub(super) use queries::{CausesByPage, TimedCause, TimedCauseQuery, find_delay};
pub(crate) use queries::{Chain, Delay};
pub(super) use root_causes::EXACT_CAUSES;
pub(super) use slice::TimeSlice;
pub(super) use stored::{CauseKey, LaneRegion, WaitKey, WaitSums, WaitTotal};
pub(crate) use stored::{CriticalPath, PathSegment, Waits};
pub(super) use stream::DependencyStream;
