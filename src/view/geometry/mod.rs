//! Maps times and lanes to pixels.

mod areas;
mod axis;
mod camera;
mod clusters;
mod domain;
mod entries;
mod folding;
mod gutter;
mod lane_list;
mod layout;
mod rect;
mod row;
mod sub_tracks;
mod viewport;

pub(crate) use areas::FigurePart;
pub(crate) use areas::{Areas, Medium};
pub(crate) use axis::Axis;
pub(crate) use camera::{Camera, TimeWindow};
pub(crate) use clusters::{CAPTION_POINTS, Clusters};
pub(crate) use domain::TimeDomain;
pub(crate) use folding::{Folding, Nesting};
pub(crate) use gutter::{GutterColumn, TEXT_POINTS, TRIANGLE_POINTS, Tier};
pub(crate) use lane_list::LaneList;
pub(crate) use layout::Layout;
pub(crate) use rect::Rect;
pub(crate) use row::{Row, RowKind};
pub(crate) use sub_tracks::{MAX_PLOTS, PLOT_ROWS};
pub(crate) use viewport::Viewport;
