//! A scene as pixels, SVG or PDF, a table as text, CSV, JSON or Parquet, and a range for other
//! tools.

mod blocking_session;
mod files;
mod graph;
mod html;
mod json;
mod parquet;
mod pdf;
mod picture;
mod picture_size;
mod raster;
mod run_pair;
mod scorep_filter;
mod svg;
mod table;
mod trace_events;
mod vector;
mod xml;

pub(crate) use blocking_session::{BlockingSession, OnProgress};
pub(crate) use files::{ExportError, write_file};
pub(crate) use graph::GraphFormat;
pub(crate) use html::write_page;
pub(crate) use json::JsonText;
pub(crate) use picture::{LowerRun, PictureSpec};
pub(crate) use picture_size::PictureSize;
pub(crate) use raster::Rasterizer;
pub(crate) use run_pair::{Difference, RunPair};
pub(crate) use scorep_filter::ScorepFilter;
pub(crate) use table::{TableFormat, TablePrinter, write_table};
