//! The figures of the analyses, on traces whose answers are known.

mod causes;
mod clocks;
mod diff;
mod gpu;
mod predictions;
mod rma;
mod unrecorded;
