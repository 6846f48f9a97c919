//! The reports, as tables and charts under the timeline. They follow the selected or visible range.

mod bottom_panel;
mod changes;
mod chart;
mod definitions;
mod events;
mod figure;
mod flame;
mod matrix;
mod occupancy;
mod page_charts;
mod pages;
mod panel;
mod panels;
mod pickers;
mod source;

pub(crate) use bottom_panel::DEFAULT_HEIGHT_POINTS;
pub(crate) use changes::Changes;
#[cfg(test)]
pub(super) use pages::{Page, TABS, Tab};
pub(crate) use panels::Panels;
pub(crate) use source::SourceSettings;
