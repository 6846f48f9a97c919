//! The state of one trace's view.

use super::annex::Annex;
use super::areas::{self, Areas, Column};
use super::camera::{Axis, Camera, Window};
use super::choices::Search;
use super::folding::Folding;
use super::graph::Crossing;
use super::iterations::Iterations;
use super::layers::Layers;
use super::layout::{Layout, Row};
use super::load::Load;
use super::navigation::Arrival;
use super::palette::{ChosenColors, Palette};
use super::panels::Panels;
use super::questions::Questions;
use super::scene::Leftovers;
use super::theme::Theme;
use super::tile_cache::TileCache;
use super::tile_feed::TileFeed;
use super::waits::WaitLayer;
use crate::analysis::{Choice, Filter};
use crate::engine::{Details, Outline, Overlay, Request, Status, Target};
use crate::model::{
    CommId, Definitions, Error, LaneId, Lanes, Message, NumberSet, Record, Result, Span,
};
use crate::store::{Budget, STEP_NS};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The narrowest view of the event graph.
const LEAST_STEPS: i64 = 6;

/// A place that Back and Forward return to.
#[derive(PartialEq)]
pub(super) struct Stop {
    pub window: Window,
    pub scroll: f64,
    pub folding: Folding,
    pub selection: Option<Details>,
    pub choice: Choice,
}

pub(crate) struct View {
    pub outline: Outline,
    pub status: Status,
    /// Whether more of the trace is still to come.
    pub is_loading: bool,
    /// Why a request failed. Nothing more is asked after that.
    pub failure: Option<Error>,
    /// Why the last command did nothing.
    pub hint: Option<&'static str>,

    pub camera: Camera,
    pub areas: Areas,
    pub palette: Palette,
    pub shows_arrows: bool,
    pub shows_markers: bool,
    pub shows_bands: bool,
    /// Whether the scene is for a file: it then has a legend, and nothing to click.
    pub is_figure: bool,
    pub colors: ChosenColors,
    /// The user's bookmarks, each with its name.
    pub flags: Vec<(Span, String)>,

    pub choice: Choice,
    /// What `choice` means for this trace.
    pub filter: Filter,
    pub search: Option<Search>,
    pub layers: Layers,
    pub waits: WaitLayer,
    pub crossing: Crossing,
    pub iterations: Iterations,
    /// Beside another run: the width of the names in points, and whether there are bars of load.
    pub(super) margins: Option<(f32, bool)>,
    /// The request whose answer will be selected, or will sort the lanes.
    pub(super) finding: Option<Request>,
    pub(super) sorting: Option<Request>,
    /// By lane.
    pub(super) annexes: Vec<Annex>,
    /// The number of each window.
    pub(super) window_numbers: FxHashMap<CommId, usize>,
    pub(super) columns: Vec<Column>,
    pub(super) folding: Folding,
    pub(super) layout: Layout,
    pub(super) scroll: f64,
    pub(super) stops_behind: Vec<Stop>,
    pub(super) stops_ahead: Vec<Stop>,

    pub selection: Option<Details>,
    pub range: Option<Span>,
    /// The records of the selected call, as the file has them.
    pub records: Option<Result<Vec<Record>>>,
    pub pointer: Option<[f32; 2]>,
    /// After a key has moved the selection, the pointer hovers over nothing until it moves too.
    pub(super) ignored_pointer: Option<[f32; 2]>,
    pub hovered: Option<Details>,
    pub(super) marked_lane: Option<LaneId>,
    /// What will be selected when its details arrive.
    pub(super) sought: Option<(Target, Arrival)>,
    pub(super) followed: Option<Message>,

    pub panels: Panels,

    pub(super) overlay: Overlay,
    pub(super) load: Load,
    pub(super) tiles: TileCache,
    pub(super) feed: TileFeed,
    pub(super) questions: Questions,
    pub(super) leftovers: Leftovers,
    /// Whether all that the picture needs has arrived.
    pub(super) has_everything: bool,
    /// Whether more has been read since the answers at hand were made.
    pub(super) answers_are_stale: bool,
    /// The same for the details of calls alone.
    pub(super) details_are_stale: bool,
    /// Whether idle time is used to fetch what lies around the view.
    pub(super) prefetches: bool,
}

impl View {
    pub fn new(outline: Outline, status: Status, theme: &'static Theme, budget: &Budget) -> View {
        let mut view = View {
            camera: Camera::new(status.end).no_narrower_than(
                LEAST_STEPS * STEP_NS * i64::from(outline.definitions.is_logical),
            ),
            palette: Palette::new(theme, &outline.definitions, &ChosenColors::new(), None),
            columns: areas::columns(&outline.definitions),
            outline,
            status: Status::default(),
            is_loading: true,
            failure: None,
            hint: None,
            areas: Areas::default(),
            shows_arrows: true,
            shows_markers: true,
            shows_bands: true,
            is_figure: false,
            colors: ChosenColors::new(),
            flags: Vec::new(),
            choice: Choice::default(),
            filter: Filter::default(),
            search: None,
            layers: Layers::default(),
            waits: WaitLayer { shows_waiting: true, ..WaitLayer::default() },
            details_are_stale: false,
            crossing: Crossing::default(),
            iterations: Iterations::default(),
            margins: None,
            finding: None,
            sorting: None,
            annexes: Vec::new(),
            window_numbers: FxHashMap::default(),
            folding: Folding::for_ranks(NumberSet::default()),
            layout: Layout::default(),
            scroll: 0.0,
            stops_behind: Vec::new(),
            stops_ahead: Vec::new(),
            selection: None,
            range: None,
            records: None,
            pointer: None,
            ignored_pointer: None,
            hovered: None,
            marked_lane: None,
            sought: None,
            followed: None,
            panels: Panels::default(),
            overlay: Overlay::default(),
            load: Load::default(),
            tiles: TileCache::new(budget.tile_bytes()),
            feed: TileFeed::default(),
            questions: Questions::default(),
            leftovers: Leftovers::default(),
            has_everything: false,
            answers_are_stale: false,
            prefetches: true,
        };
        view.areas = view.areas_for([1280, 720], 1.0);
        view.set_status(status);
        view
    }

    pub fn definitions(&self) -> &Definitions {
        &self.outline.definitions
    }

    pub fn theme(&self) -> &'static Theme {
        self.palette.theme
    }

    pub(super) fn own_margins(&self) -> (f32, bool) {
        let definitions = self.definitions();
        (
            areas::width_points(&self.columns),
            definitions.has_mpi && definitions.processes.len() > 1 && !definitions.is_logical,
        )
    }

    fn areas_for(&self, size: [i32; 2], scale: f32) -> Areas {
        Areas::new(
            size,
            scale,
            &self.columns,
            self.margins.unwrap_or(self.own_margins()),
            self.is_figure,
        )
    }

    pub fn resize(&mut self, size: [i32; 2], scale: f32) {
        let areas = self.areas_for(size, scale);
        if areas != self.areas {
            self.areas = areas;
            self.lay_out();
        }
    }

    pub fn set_colors(&mut self, theme: &'static Theme, colors: &ChosenColors) {
        if (theme, colors) != (self.palette.theme, &self.colors) {
            self.colors.clone_from(colors);
            self.recolor(theme);
        }
    }

    pub(super) fn recolor(&mut self, theme: &'static Theme) {
        let lit =
            self.search.as_ref().map(|search| &search.regions).or(self.filter.regions.as_ref());
        self.palette = Palette::new(theme, self.definitions(), &self.colors, lit);
        self.tiles.recolor();
        self.layers.recolor();
    }

    /// The name of a communicator or a window.
    pub fn comm_name(&self, comm: CommId) -> String {
        crate::analysis::window_name(self.definitions(), &self.status.windows, comm)
    }

    pub(super) fn set_selection(&mut self, selection: Option<Details>) {
        if selection != self.selection {
            (self.selection, self.records) = (selection, None);
        }
        self.marked_lane = None;
    }

    pub(super) fn lay_out(&mut self) {
        let (room, scale) = (self.areas.lanes.height(), self.areas.scale);
        self.folding.must_fit = self.margins.is_some();
        let mut annexes = self.annexes.clone();
        for (lane, annex) in (0..).map(LaneId).zip(&mut annexes) {
            *annex = if self.shows_bands { *annex } else { Annex::default() };
            annex.has_plot = self.layers.has_plot(lane);
        }
        self.layout = Layout::new(
            &self.outline.definitions,
            (&self.status.lanes, &annexes),
            &mut self.folding,
            room,
            scale,
        );
        self.scroll_to(self.scroll);
    }

    pub(super) fn scroll_to(&mut self, y: f64) {
        let hidden = self.layout.height - i64::from(self.areas.lanes.height());
        self.scroll = y.clamp(0.0, hidden.max(0) as f64);
    }

    pub fn axis(&self) -> Axis {
        self.axis_of(self.camera.now)
    }

    pub(super) fn axis_of(&self, window: Window) -> Axis {
        Axis::new(window, self.areas.lanes.left, self.areas.lanes.width())
    }

    /// The part of the layout that is on screen.
    pub(super) fn visible_ys(&self) -> Range<i64> {
        self.scroll as i64..self.scroll as i64 + i64::from(self.areas.lanes.height())
    }

    pub(super) fn visible_rows(&self) -> &[Row] {
        self.layout.within(self.visible_ys())
    }

    pub fn visible_lanes(&self) -> Lanes {
        self.visible_rows().iter().map(|row| row.lanes).reduce(Lanes::hull).unwrap_or_default()
    }

    /// From a height in the layout to one on screen.
    pub(super) fn screen_y(&self, y: i64) -> i32 {
        (y - self.scroll as i64 + i64::from(self.areas.lanes.top)).clamp(-1 << 28, 1 << 28) as i32
    }

    /// The height, in points, that the lanes could give up and still show all their depths well.
    pub fn spare_points(&self) -> f32 {
        let lanes = self.definitions().drawn_lanes().iter();
        let needed: f32 = lanes
            .map(|lane| {
                19.0 * (self.status.lanes[lane.index()].depth.max(1) as f32
                    + self.annexes[lane.index()].rows())
                    + 8.0
            })
            .sum();
        self.areas.lanes.height() as f32 / self.areas.scale - needed
    }

    /// The range that tables are about.
    pub fn table_span(&self) -> Span {
        self.range.unwrap_or(self.camera.target.span())
    }

    pub fn range_name(&self) -> &'static str {
        match (self.range, self.camera.shows_whole()) {
            (Some(_), _) => "selected range",
            (None, true) => "whole run",
            (None, false) => "visible range",
        }
    }

    /// What panels show of the things that the timeline changes. They are drawn before it, so a
    /// change needs another frame.
    pub fn panel_state(&self) -> impl PartialEq + use<> {
        (
            self.camera.target,
            self.range,
            self.pointer,
            self.hint,
            self.panels.are_current,
            self.selection.is_some(),
        )
    }

    /// Whether the last scene had any call in it.
    pub fn shows_calls(&self) -> bool {
        self.leftovers.shows_calls
    }

    /// How many tiles the last scene lacked, with nothing to stand in for them.
    pub fn blank_tiles(&self) -> usize {
        self.leftovers.blank_tiles
    }

    /// Whether the last scene showed exactly what the view asks for, with no stand-ins.
    pub fn is_exact(&self) -> bool {
        self.has_everything && !self.needs_frame()
    }

    /// Whether the next scene will differ even if nothing arrives.
    pub fn needs_frame(&self) -> bool {
        self.camera.is_moving() || self.tiles.is_behind
    }
}
