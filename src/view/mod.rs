//! What is on screen, and how commands change it. Nothing here knows egui or waits for the disk.
//!
//! Lengths are in physical pixels unless a name says points.

mod annex;
mod areas;
mod bars;
mod camera;
mod choices;
mod color;
mod command;
pub(crate) mod describe;
mod describe_graph;
mod describe_links;
mod describe_waits;
mod folding;
pub(crate) mod font;
mod graph;
mod hit;
mod iterations;
mod layers;
mod layout;
mod load;
mod navigation;
mod pairing;
mod palette;
mod panels;
mod questions;
mod scene;
mod selection;
mod snapshot;
mod state;
mod sync;
mod theme;
mod tile_cache;
mod tile_feed;
mod tooltip;
mod waits;

#[cfg(test)]
mod tests;

pub(crate) use areas::{Rect, Tier};
pub(crate) use bars::Bar;
pub(crate) use choices::LaneOrder;
pub(crate) use color::Color;
pub(crate) use command::Command;
pub(crate) use hit::Hit;
pub(crate) use palette::ChosenColors;
pub(crate) use scene::{Point, Scene, Shape};
pub(crate) use state::View;
pub(crate) use theme::Theme;

pub(crate) use pairing::Pairing;
pub(crate) use snapshot::Snapshot;
