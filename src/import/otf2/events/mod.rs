//! Decodes the events of a location for the index.
//!
//! `reader` handles every kind of record. Before each, it lets `fast_path` take as many of the most
//! frequent ones as it can. Both must give the same result.

mod async_slices;
mod extra_lane;
mod fast_clock;
mod fast_path;
mod io_strips;
mod lane;
mod mpi;
mod reader;
mod references;
mod rma;

pub(super) use lane::read_lane;
