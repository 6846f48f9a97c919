//! Which times and lanes are on screen, and at which pixels.

use super::areas::{Areas, FigurePart, Margins, Medium};
use super::axis::Axis;
use super::camera::{Camera, TimeWindow};
use super::domain::TimeDomain;
use super::gutter::{self, GutterColumn};
use super::lane_list::LaneList;
use crate::engine::{Grid, Status, TILE_COLUMNS, TileKey};
use crate::model::{Definitions, Lanes, Span, Time};
use std::sync::Arc;

/// The size that a viewport has until it is first resized.
const INITIAL_SIZE: [i32; 2] = [1280, 720];

pub(crate) struct Viewport {
    /// The horizontal position.
    pub camera: Camera,
    /// The vertical position.
    pub lanes: LaneList,
    areas: Areas,
    gutter_columns: Vec<GutterColumn>,
    medium: Medium,
    omitted: Vec<FigurePart>,
    /// The margins that this trace needs.
    own_margins: Margins,
    /// The margins that it has in common with another run beside it.
    shared_margins: Option<Margins>,
}

impl Viewport {
    pub fn new(definitions: &Arc<Definitions>, status: &Status, medium: Medium) -> Viewport {
        let domain = TimeDomain::of(definitions);
        let gutter_columns = gutter::columns(definitions);
        let has_several_ranks = definitions.has_ranks() && definitions.process_count() > 1;
        let own_margins = Margins {
            gutter_points: gutter::width_points(&gutter_columns),
            has_outside_mpi: has_several_ranks && domain.has_real_times(),
        };
        let areas = Areas::new(INITIAL_SIZE, 1.0, &gutter_columns, own_margins, medium, &[]);
        Viewport {
            camera: Camera::new(status.end).no_narrower_than(domain.min_window_ns()),
            lanes: LaneList::new(definitions.clone(), status, &areas),
            areas,
            gutter_columns,
            medium,
            omitted: Vec::new(),
            own_margins,
            shared_margins: None,
        }
    }

    /// Adapts to what has been read of the trace.
    pub fn set_status(&mut self, status: &Status) {
        self.camera.set_end(status.end);
        self.lanes.set_status(status);
    }

    pub fn resize(&mut self, size: [i32; 2], scale: f32) {
        let margins = self.shared_margins.unwrap_or(self.own_margins);
        let areas =
            Areas::new(size, scale, &self.gutter_columns, margins, self.medium, &self.omitted);
        if areas != self.areas {
            self.lanes.set_areas(&areas);
            self.areas = areas;
        }
    }

    /// Takes effect with the next `resize`.
    pub fn omit(&mut self, parts: &[FigurePart]) {
        self.omitted = parts.to_vec();
    }

    pub fn own_margins(&self) -> Margins {
        self.own_margins
    }

    /// Takes effect with the next `resize`. `None` returns to the trace's own margins.
    pub fn share_margins(&mut self, margins: Option<Margins>) {
        self.shared_margins = margins;
        self.lanes.set_must_fit(margins.is_some());
    }

    pub fn areas(&self) -> &Areas {
        &self.areas
    }

    pub fn gutter_columns(&self) -> &[GutterColumn] {
        &self.gutter_columns
    }

    pub fn is_figure(&self) -> bool {
        self.medium == Medium::Figure
    }

    /// Returns the axis of this frame.
    pub fn axis(&self) -> Axis {
        self.axis_of(self.camera.now())
    }

    pub fn axis_of(&self, window: TimeWindow) -> Axis {
        Axis::new(window, self.areas.lanes.left, self.areas.lanes.width())
    }

    /// Returns the level of the tiles that show `window`.
    pub fn level_of(&self, window: TimeWindow) -> u32 {
        self.axis_of(window).level(self.areas.scale)
    }

    /// Returns the time at `x` in the overview strip.
    pub fn overview_time(&self, x: f32) -> Time {
        self.axis_of(self.camera.whole()).time(x.into())
    }

    /// Returns the visible rows, and the columns of the tiles where the camera is going.
    pub fn grid(&self) -> Grid {
        let target = self.camera.target();
        let level = self.level_of(target);
        let tiles = TileKey::indices(target.span(), level);
        let mut rows: Vec<Lanes> = self.lanes.visible_rows().iter().map(|row| row.lanes).collect();
        rows.sort_by_key(|lanes| lanes.start);
        Grid { rows, level, columns: tiles.start * TILE_COLUMNS..tiles.end * TILE_COLUMNS }
    }

    /// Zooms around the first of `anchor_xs` that is over the lanes, or else around the middle.
    pub fn zoom(&mut self, factor: f64, anchor_xs: impl IntoIterator<Item = f32>) {
        let area = self.areas.lanes;
        let share_of_width = |x: f32| f64::from(x - area.left as f32) / f64::from(area.width());
        let mut shares = anchor_xs.into_iter().map(share_of_width);
        let anchor = shares.find(|share| (0.0..=1.0).contains(share));
        self.camera.zoom(factor, anchor.unwrap_or(0.5));
    }

    /// Pans by pixels, without gliding.
    pub fn drag(&mut self, px: f32) {
        self.camera.pan(f64::from(px) / f64::from(self.areas.lanes.width()));
        self.camera.finish_glide();
    }

    /// Centres the nearer end of `span`, unless all of it is visible or it fills an eighth of the
    /// view.
    pub fn pan_into_view(&mut self, span: Span) {
        let shown = self.camera.target();
        let visible = span.intersect(shown.span());
        if visible != span && (visible.ns() as f64) < shown.ns / 8.0 {
            let near_end = if span.start.0 as f64 > shown.start { span.start } else { span.end };
            self.camera.glide(TimeWindow::around(near_end, shown.ns));
        }
    }
}
