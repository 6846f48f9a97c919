//! Plain state: what the user has chosen and selected, and the commands that change it.

mod command;
mod context;
mod history;
pub(super) mod items;
mod lane_numbers;
mod last_frame;
mod options;
mod selection;
mod snapshot;

pub(crate) use command::{Command, Hint, LaneOrder};
pub(crate) use context::ViewContext;
pub(crate) use history::{DomainSwitch, History, HistoryEntry};
pub(crate) use last_frame::{Button, LastFrame, OverviewImage, OverviewInputs};
pub(crate) use options::{BookmarkFlag, ViewOptions};
pub(crate) use selection::{RevealMode, Selection};
pub(crate) use snapshot::Snapshot;
