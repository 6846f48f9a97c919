//! Messages, collectives and async slices on disk.
//!
//! Each has a *sparsity*. One in 2^k has a sparsity of k or more, and those are spread evenly over
//! time. So a view that shows all from some sparsity up is a fair sample, which stays the same
//! while panning.
//!
//! They are filed in tiers of sparsity, so that a sample is read without the rest. Within a tier
//! they are filed by duration, so that a long one does not widen the bounds of many short ones.

mod async_slices;
mod collectives;
mod epoch_pairs;
mod gpu_links;
mod index;
mod interleaving;
mod messages;
mod record;
mod repair;
mod sparsity;
mod writer;

pub(crate) use async_slices::async_slice_grid;
pub(crate) use epoch_pairs::scan_epoch_pairs;
pub(crate) use index::{LinkIndex, MessageCounts};
pub(crate) use record::LinkRecord;
pub(crate) use repair::repair_local_links;
pub(crate) use sparsity::SPARSITY_PER_TIER;
pub(crate) use writer::LinkWriter;
