//! The bars around the timeline.

pub(super) mod clock_bar;
pub(super) mod comparison_bar;
pub(super) mod filter_bar;
pub(super) mod graph_bar;
pub(super) mod menu_bar;
pub(super) mod prediction_bar;
pub(super) mod status_bar;
mod text_and_link;
pub(super) mod ticks;
