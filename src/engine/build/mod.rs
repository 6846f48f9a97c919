//! Finds a trace's index in the cache, or builds it: alone, or as one of the ranks of an MPI job.

mod builder;
#[cfg(feature = "mpi")]
mod distributed;
mod driver;
mod ensure;
mod graph;
mod indexed;
mod lane_reading;
mod largest_regions;
pub(super) mod memory_needs;
mod predicted;
mod process_group;
mod repair;
mod workers;

#[cfg(test)]
pub(super) use {builder::IndexBuilder, process_group::Shard};
#[cfg(feature = "mpi")]
pub(crate) use {distributed::index_distributed, process_group::ProcessGroup};

pub(super) use ensure::{BuildContext, BuildObserver, ensure_index};
pub(super) use graph::{GraphIndex, ensure_graph_index};
pub(super) use indexed::IndexedTrace;
pub(super) use predicted::ensure_predicted_index;
pub(super) use process_group::SingleProcess;
pub(super) use workers::catch_panic;
