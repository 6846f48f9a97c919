//! The figures of the analyses, on traces whose answers are known.

mod causes;
mod clocks;
mod diff;
mod predictions;
mod rma;
mod unrecorded;
