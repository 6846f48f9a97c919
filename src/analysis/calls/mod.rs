//! Reports on the time spent in regions, and on counters.

mod call_paths;
pub(crate) mod call_tree;
pub(crate) mod callers;
pub(crate) mod counters;
pub(crate) mod durations;
mod group_time;
mod lane_call;
pub(crate) mod list;
pub(crate) mod longest;
mod parts;
pub(crate) mod profile;

pub(super) use longest::longest_call_of;
