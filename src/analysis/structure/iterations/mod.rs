//! The iterations of the main loop: how long each takes, and which rank works longest in it.
//!
//! `survey` counts the calls of one lane, `period` and `main_work` find how they repeat, and
//! `detect` chooses the region that marks the loop. `main_loop` cuts the run at that region's calls, `slowest` finds
//! the busiest rank of each iteration, and `report` makes the table.

mod detect;
mod main_loop;
mod main_work;
mod period;
pub(crate) mod report;
mod slowest;
mod survey;

pub(in crate::analysis) use main_loop::MainLoop;
pub(crate) use main_loop::{IterationChoice, IterationEnd, iteration};
