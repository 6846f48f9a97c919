//! Follows the requests and RMA windows of each process, and writes its operations into buckets.

mod dispatcher;
mod handles;
mod operations;
mod peers;
mod pending_transfers;
mod queue;
mod reporter;
mod requests;
mod router;
mod threads;
mod windows;

pub(crate) use requests::RequestTracker;
pub(crate) use router::Router;
pub(crate) use threads::{DeferredEvents, merge_threads};
