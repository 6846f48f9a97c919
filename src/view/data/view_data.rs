//! All that a view has fetched or is waiting for, and whether it is still valid.

use super::latest_query::{CommandQuery, LatestQuery};
use super::overlays::Overlays;
use super::tables::Tables;
use super::tile_cache::TileCache;
use super::tile_feed::TileFeed;
use super::trace::TraceState;
use crate::engine::{
    CallRecordsQuery, DetailsQuery, FindCallQuery, IterationQuery, MapPositionQuery, ReportQuery,
    Status, ViewPosition,
};
use crate::model::Result;
use crate::store::Budget;
use crate::view::geometry::Viewport;

/// The queries whose answers select something or move the view.
#[derive(Default)]
pub(crate) struct Lookups {
    pub selection: LatestQuery<DetailsQuery>,
    pub hover: LatestQuery<DetailsQuery>,
    pub records: LatestQuery<CallRecordsQuery>,
    /// The next match of the search.
    pub find: CommandQuery<FindCallQuery>,
    /// The profile by which the lanes will be sorted.
    pub sort: CommandQuery<ReportQuery>,
    pub clusters: LatestQuery<ReportQuery>,
    pub iteration: CommandQuery<IterationQuery>,
    pub position: LatestQuery<MapPositionQuery>,
    /// The answer to `position`, until it is collected.
    pub mapped_position: Option<ViewPosition>,
}

impl Lookups {
    pub fn is_command_waiting(&self) -> bool {
        self.find.wanted().is_some()
            || self.clusters.pending().is_some()
            || self.sort.wanted().is_some()
            || self.iteration.wanted().is_some()
    }
}

pub(crate) struct ViewData {
    pub tiles: TileCache,
    pub tile_feed: TileFeed,
    pub overlays: Overlays,
    pub tables: Tables,
    pub lookups: Lookups,
    /// Whether all that the picture needs had arrived at the last `View::sync`.
    pub is_picture_complete: bool,
    /// Whether the trace or the options have changed since the answers at hand were made.
    answers_are_stale: bool,
    /// The same for the details of the selected and the hovered item alone.
    details_are_stale: bool,
}

impl ViewData {
    pub fn new(status: &Status, budget: &Budget) -> ViewData {
        let mut data = ViewData {
            tiles: TileCache::new(budget.tile_bytes()),
            tile_feed: TileFeed::default(),
            overlays: Overlays::default(),
            tables: Tables::default(),
            lookups: Lookups::default(),
            is_picture_complete: false,
            answers_are_stale: false,
            details_are_stale: false,
        };
        data.set_status(status);
        data
    }

    pub fn set_status(&mut self, status: &Status) {
        self.tile_feed.set_lanes(&status.lanes);
        self.mark_stale();
    }

    pub fn mark_stale(&mut self) {
        self.answers_are_stale = true;
    }

    pub fn recolor(&mut self) {
        self.tiles.recolor();
        for counter in &mut self.overlays.counters {
            counter.recolor();
        }
    }

    /// Drops what depends on the search or the filter.
    pub fn search_changed(&mut self) {
        self.overlays.matches.clear();
        self.mark_stale();
        self.recolor();
    }

    /// Lets stale queries be asked again, unless the trace is still loading. Returns whether the
    /// details of the selected item are among them.
    pub fn reset_stale_queries(&mut self, trace: &TraceState) -> bool {
        let answers_are_stale = std::mem::take(&mut self.answers_are_stale);
        if answers_are_stale && !trace.is_loading() {
            self.overlays.invalidate();
            self.tables.invalidate();
            self.details_are_stale = true;
        }
        let details_are_stale = std::mem::take(&mut self.details_are_stale);
        if details_are_stale {
            self.lookups.hover.reset();
            self.lookups.selection.reset();
        }
        details_are_stale
    }

    /// Takes in the tiles, overlays and tables that have arrived.
    pub fn take_answers(&mut self, trace: &TraceState, viewport: &Viewport) -> Result<()> {
        self.tile_feed.take_answers(&mut self.tiles)?;
        let had_waits = self.overlays.waits.is_ready();
        self.overlays.take_answers(trace, viewport)?;
        if self.overlays.waits.is_ready() && !had_waits {
            // The details of a call include its chain of waits.
            self.details_are_stale = true;
        }
        self.tables.take_answers()
    }
}
