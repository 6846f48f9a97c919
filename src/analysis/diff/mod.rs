//! Compares two runs. Each run gives its own figures, possibly on another machine, and the client
//! compares those.
//!
//! `region_times` gives the figures that `changes` compares, and `receive_order` those for `order`.

pub(crate) mod changes;
pub(crate) mod order;
mod receive_order;
mod region_times;
mod runs;
mod summary;

pub(crate) use changes::{ChangesBy, ComparedRuns};
pub(crate) use order::{blocks_to_compare, first_differences};
pub(crate) use receive_order::{ReceiveOrder, receive_order};
pub(crate) use region_times::{RegionTime, compared_pairs, region_times};
