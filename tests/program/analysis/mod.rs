//! The figures of the analyses, on traces whose answers are known.

mod call_paths;
mod causes;
mod clocks;
mod clusters;
mod counters;
mod diff;
mod gpu;
mod predictions;
mod rma;
mod unrecorded;
