//! Rebuilds communicators, groups and RMA windows, which a DUMPI trace does not define.
//!
//! A trace has only handles, which are private to each rank. Their members are worked out by
//! replaying the calls that created them.

mod call_log;
mod groups;
mod handles;
mod local;
mod rank_list;
mod rendezvous;
mod replay;
mod topology;

pub(super) use call_log::CallLog;
pub(super) use handles::{Handles, WORLD_HANDLE};
pub(super) use replay::replay;
pub(super) use topology::Topologies;
