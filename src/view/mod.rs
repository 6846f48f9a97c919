//! What is on screen, and how commands change it. Nothing here knows egui or waits for the disk.
//!
//! Lengths are in physical pixels unless a name says points.
//!
//! The folders, from the lowest up. Each imports only from those before it.
//!
//! - `style`: colours and text
//! - `geometry`: times and lanes to pixels
//! - `data`: answers from the session, and the queries behind them
//! - `state`: options, selection, history and commands
//! - `scene`: drawing and hit testing
//! - `details`: text about an item
//! - `control`: the `View`, which owns all of the above

mod control;
mod data;
mod details;
mod geometry;
mod scene;
mod state;
mod style;

#[cfg(test)]
mod tests;

pub(crate) use control::{SharedAxis, View};
pub(crate) use data::{Bar, LostTime, MAX_TABLE_ROWS, PanelData, Side, TableQuery, first_rows};
pub(crate) use details::{Description, Line, Section};
pub(crate) use geometry::{FigurePart, Medium, Rect, Tier, TimeDomain};
pub(crate) use scene::{Hit, OPAQUE, Point, Scene, Shape};
pub(crate) use state::{BookmarkFlag, Command, LaneOrder, Snapshot};
pub(crate) use style::{ChosenColors, Color, Theme, font};
