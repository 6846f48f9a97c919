//! A scene as pixels or SVG, a table as text, CSV or JSON, and a range for other tools.

mod canvas;
mod files;
mod glyphs;
mod picture;
mod svg;
mod table;
mod trace_events;

pub(crate) use files::{Figure, Opened, Trouble, write_file};
pub(crate) use picture::Rasterizer;
pub(crate) use table::{Format, JsonText, write_table};
