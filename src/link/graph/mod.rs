//! Logical time: each send, receive and collective gets the first step after all that it depends on.
//!
//! No clock decides the order. Clocks only give the lateness, and say where to break a cycle.

mod ports;
mod steps;

pub(crate) use ports::{add_regions, gather_ports};
pub(crate) use steps::place_nodes;
