//! What a view has fetched from its session, each part with the query behind it.

mod bars;
mod counter;
mod latest_query;
mod links;
mod lost_time;
mod matches;
mod outside_mpi;
mod overlays;
mod table_query;
mod tables;
mod tile_cache;
mod tile_feed;
mod tile_set;
mod toggles;
mod trace;
mod view_data;
mod waits;

pub(crate) use bars::{Bar, RowBars};
pub(crate) use latest_query::Answered;
pub(crate) use lost_time::LostTime;
#[cfg(test)]
pub(super) use outside_mpi::TimeOutsideMpi;
pub(crate) use overlays::Overlays;
pub(crate) use table_query::{Gate, MAX_TABLE_ROWS, TableQuery, first_rows};
pub(crate) use tables::{PanelData, Side, Tables};
pub(crate) use tile_cache::TileCache;
pub(crate) use tile_feed::Prefetch;
pub(crate) use tile_set::TileSet;
pub(crate) use toggles::Toggles;
pub(crate) use trace::TraceState;
pub(crate) use view_data::ViewData;
pub(crate) use waits::WaitAnalysis;
