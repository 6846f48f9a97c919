//! Finds an offset and a drift for each clock, such that no effect precedes its cause.
//!
//! `docs/repairs.md` says when clocks are repaired, and how precise a repair is.

mod description;
mod estimate;
mod evidence;
mod fit;
mod line;
mod line_bounds;
mod message_ends;
mod readings;
mod sample;
mod shifts;

pub(crate) use estimate::estimate_clocks;
