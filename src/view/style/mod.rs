//! Colours and text.

mod color;
mod color_range;
mod distinct;
pub(crate) mod font;
mod palette;
mod theme;

pub(crate) use color::Color;
pub(crate) use palette::{ChosenColors, Palette};
pub(crate) use theme::Theme;
