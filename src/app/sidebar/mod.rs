//! The panel beside the timeline, and its tabs.

mod account;
mod bookmarks;
mod findings;
mod legend;
mod side_panel;
mod warnings;

pub(crate) use side_panel::{SidePanel, Tab};
