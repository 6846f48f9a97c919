//! Computes the answer to each query from the index. Each file implements `Execute` for the queries
//! of its topic.

mod counters;
mod details;
mod executor;
mod lane_tiles;
mod merged_tiles;
mod neighbours;
mod overlay;
mod position;
mod reports;
mod search;
mod source;
mod tiles;
mod trace;
mod wait_overlay;

pub(super) use executor::Executor;
pub(super) use trace::Trace;
