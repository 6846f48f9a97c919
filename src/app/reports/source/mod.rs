//! The source of a region, beside the reports.

mod editor;
mod listing;
mod panel;

pub(super) use panel::SourcePanel;
pub(crate) use panel::SourceSettings;
