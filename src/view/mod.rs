//! What is on screen, and how commands change it. Nothing here knows egui or waits for the disk.
//!
//! Lengths are in physical pixels unless a name says points.

mod areas;
mod bars;
mod camera;
mod color;
mod command;
pub(crate) mod describe;
pub(crate) mod font;
mod hit;
mod layout;
mod load;
mod navigation;
mod questions;
mod scene;
mod selection;
mod state;
mod sync;
mod theme;
mod tile_cache;
mod tile_feed;

#[cfg(test)]
mod tests;

pub(crate) use areas::{Rect, Tier};
pub(crate) use bars::Bar;
pub(crate) use color::Color;
pub(crate) use command::Command;
pub(crate) use hit::Hit;
pub(crate) use scene::{Point, Scene, Shape};
pub(crate) use state::View;
pub(crate) use theme::Theme;
