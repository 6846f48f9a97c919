//! A scene as pixels or PNG; a table as text, CSV or JSON.

mod canvas;
mod glyphs;
mod picture;
mod table;

pub(crate) use picture::{Rasterizer, write_png};
pub(crate) use table::{Format, write_table};
