//! Links the lanes of a trace: sends to their receives, and the members of each collective or RMA
//! epoch to one another.
//!
//! A trace can have more messages than fit in memory, so linking works like a Grace hash join
//! (Kitsuregawa et al. 1983). Routing first partitions the records of all processes
//! into buckets on disk. Matching then handles each bucket on its own, in bounded memory.

// The folders, from the lowest up:
// - records: what waits in scratch files between routing and matching
// - routing: follows the requests of each process, and fills the buckets
// - matching: turns one bucket into messages, collectives and epochs
// - gpu: joins the host threads and the streams of a process
// - clocks: fits a repair to clocks whose times contradict the links
// - graph: orders the links in logical time
mod clocks;
mod gpu;
pub(crate) mod graph;
mod matching;
mod records;
mod routing;

pub(crate) use clocks::estimate_clocks;
pub(crate) use gpu::{DeferredCorrelations, GpuLinker, uses_gpu};
pub(crate) use matching::{MatchContext, Matcher};
pub(crate) use records::Bucket;
pub(crate) use routing::{DeferredEvents, RequestTracker, Router, merge_threads};
