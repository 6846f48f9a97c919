//! What the tests and the benchmarks share.

// Each of the two uses only a part, and which part depends on the features.
#![allow(dead_code)]

pub mod dumpi;
pub mod dumpi_ids;
pub mod mpi;
pub mod process;
pub mod random;
pub mod relay;
pub mod screen;
#[cfg(unix)]
pub mod ssh;
pub mod training;
pub mod wait;
pub mod window;
