//! What the GPU of each rank does, and why it is idle. `docs/gpu.md` defines the figures.
//!
//! From the lowest up: `gaps` finds the reason for a stretch of idleness, `usage` goes through the
//! streams of a process, and `report` has the tables.

mod gaps;
pub(crate) mod report;
mod usage;

pub(super) use gaps::{Gap, IdleReason};
pub(super) use usage::{GpuSurvey, GpuUsage};
