//! Finds what is under a point of the timeline.

use super::shapes::Point;
use super::{arrows, async_slices, collectives};
use crate::engine::{
    CollectiveMarker, Content, DEPTHS_PER_TILE, RowSource, TILE_COLUMNS, Target, TileKey,
};
use crate::model::{Group, LaneId, Lanes, Span, Time};
use crate::store::FULL_SHARE;
use crate::view::data::{TileCache, TileSet};
use crate::view::geometry::{Row, RowKind};
use crate::view::state::{Button, Command, ViewContext};

/// How near the pointer must be to a line or a short call.
const REACH_POINTS: f32 = 3.0;
/// How near the end of a selected range must be to snap to a call.
const SNAP_POINTS: f32 = 6.0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hit {
    Nothing,
    Overview(Time),
    Ruler,
    Scrollbar,
    /// A label that does something, with its tooltip.
    Button(Command, String),
    /// The plot or the heat map of the counter with this number.
    Counter(Lanes, usize),
    /// The lower edge of a row's plots, which resizes them. They start at the height `top`.
    PlotEdge {
        top: i32,
    },
    /// A call, message, collective or async slice.
    Item(Target),
    /// A row of many lanes, with the one at that height.
    Merged(Lanes, LaneId),
    /// The bar of the busiest lane of a row.
    OutsideMpi(LaneId),
}

impl Hit {
    pub fn target(&self) -> Option<Target> {
        if let Hit::Item(target) = self { Some(*target) } else { None }
    }
}

/// Finds what the last scene drew at a point.
pub(crate) struct HitTester<'a> {
    pub view: ViewContext<'a>,
    pub tiles: &'a TileCache,
    pub buttons: &'a [Button],
}

/// Which tiles are drawn at some height, and which of their depths.
struct TileRow {
    source: RowSource,
    level: u32,
    row_in_tile: u32,
}

impl HitTester<'_> {
    pub fn hit(&self, at: [f32; 2]) -> Hit {
        let areas = self.view.areas();
        if let Some(button) = self.buttons.iter().find(|button| button.rect.contains(at)) {
            Hit::Button(button.command.clone(), button.tooltip.clone())
        } else if areas.overview.contains(at) {
            Hit::Overview(self.view.viewport.overview_time(at[0]))
        } else if areas.ruler.contains(at) {
            Hit::Ruler
        } else if areas.scrollbar.contains(at) {
            Hit::Scrollbar
        } else if areas.outside_mpi.contains(at) {
            self.busiest_lane_near(at[1]).map_or(Hit::Nothing, Hit::OutsideMpi)
        } else if areas.lanes.contains(at) {
            // Every edge of the graph ends in a node, and would cover most of it.
            let is_on_node = self.view.trace.domain().has_nodes()
                && !self.boxes_touching(at, self.span_near(at[0], 0.0)).is_empty();
            match self.link_at(at) {
                Some(link) if !is_on_node => Hit::Item(link),
                _ => self.hit_in_row(at),
            }
        } else {
            Hit::Nothing
        }
    }

    /// Returns the nearest start or end of a call that is drawn as a box, if one is near the point.
    pub fn edge_near(&self, at: [f32; 2]) -> Option<Time> {
        if !self.view.areas().lanes.contains(at) {
            return None;
        }
        let time = self.view.axis().time(at[0].into());
        let near = self.span_near(at[0], SNAP_POINTS);
        let edges =
            self.boxes_touching(at, near).into_iter().flat_map(|call| [call.start, call.end]);
        edges.filter(|&edge| near.contains(edge)).min_by_key(|&edge| (edge - time).abs())
    }

    /// Returns the share of each group in the column at a point, largest first, and the column's
    /// length in nanoseconds.
    pub fn column_at(&self, [x, y]: [f32; 2]) -> Option<(Vec<(Group, f64)>, i64)> {
        let view = &self.view;
        if view.areas().overview.contains([x, y]) {
            let tiles = TileSet::overview(view.viewport, view.definitions());
            let row = TileRow { source: tiles.sources[0], level: tiles.level, row_in_tile: 0 };
            self.column_of(row, view.viewport.overview_time(x))
        } else {
            self.column_of(self.tile_row_at(y)?, self.time_of_pixel(x))
        }
    }

    fn column_of(&self, row: TileRow, time: Time) -> Option<(Vec<(Group, f64)>, i64)> {
        let TileRow { source, level, row_in_tile } = row;
        let column = time.0 >> level;
        let tile = self.tiles.peek(TileKey { source, level, index: column / TILE_COLUMNS })?;
        let column = (column % TILE_COLUMNS) as usize;
        let mut shares: Vec<(Group, u8)> = match &tile.content {
            Content::Mixes(mixes) => Group::INSIDE.into_iter().zip(mixes[column]).collect(),
            Content::Calls { rows, .. } if row_in_tile as usize >= *rows => return None,
            Content::Calls { rows, cells, .. } => {
                let parts = cells[column * rows + row_in_tile as usize].parts;
                let group_of = |region| self.view.palette().region(region).group;
                parts.map(|part| (group_of(part.region), part.group_share)).into()
            }
        };
        shares.retain(|&(_, share)| share > 0);
        shares.sort_by_key(|&(_, share)| std::cmp::Reverse(share));
        let as_fraction = |(group, share)| (group, f64::from(share) / f64::from(FULL_SHARE));
        Some((shares.into_iter().map(as_fraction).collect(), 1 << level))
    }

    fn time_of_pixel(&self, x: f32) -> Time {
        self.view.axis().time(f64::from(x).floor() + 0.5)
    }

    fn points_to_ns(&self, points: f32) -> i64 {
        (self.view.axis().ns_per_px * f64::from(points * self.view.areas().scale)) as i64
    }

    fn span_near(&self, x: f32, points: f32) -> Span {
        let time = self.view.axis().time(x.into());
        Span::through(time, time).padded(self.points_to_ns(points))
    }

    fn tile_row_at(&self, y: f32) -> Option<TileRow> {
        let (row, depth) = self.view.lanes().row_at(y)?;
        Some(TileRow {
            source: row.source_at(self.view.lanes().layout_y(y))?,
            level: self.view.viewport.level_of(self.view.camera().now()),
            row_in_tile: depth % DEPTHS_PER_TILE,
        })
    }

    /// Returns the calls that are drawn as boxes at the height of a point, and touch `span`.
    fn boxes_touching(&self, [_, y]: [f32; 2], span: Span) -> Vec<Span> {
        let mut touching = Vec::new();
        let Some(TileRow { source, level, row_in_tile }) = self.tile_row_at(y) else {
            return touching;
        };
        for index in TileKey::indices(span, level) {
            let Some(tile) = self.tiles.peek(TileKey { source, level, index }) else { continue };
            for call in tile.boxes() {
                if call.row == row_in_tile && call.start < span.end && call.end >= span.start {
                    touching.push(Span::new(call.start, call.end));
                }
            }
        }
        touching
    }

    /// Among thin rows, those nearby count too: a spike of two pixels must be easy to point at.
    fn busiest_lane_near(&self, y: f32) -> Option<LaneId> {
        let view = &self.view;
        let y = view.lanes().layout_y(y);
        let is_readable = view.lanes().folding().is_readable();
        let reach = if is_readable { 0 } else { i64::from(view.areas().px(REACH_POINTS)) };
        let rows = view.layout().within(y - reach..y + reach + 1);
        let lanes = rows.iter().map(|row| row.lanes).reduce(Lanes::hull)?;
        let (lane, _) = view.overlays.outside_mpi.get().busiest(lanes)?;
        Some(lane)
    }

    fn hit_in_row(&self, [x, y]: [f32; 2]) -> Hit {
        let view = &self.view;
        let Some((row, depth)) = view.lanes().row_at(y) else { return Hit::Nothing };
        let layout_y = view.lanes().layout_y(y);
        let time = self.time_of_pixel(x);

        let is_in_sub_tracks = layout_y >= row.bottom();
        if is_in_sub_tracks && layout_y >= view.layout().plot_top(&row) {
            return self.hit_in_plots(&row, layout_y);
        }
        if !is_in_sub_tracks && view.options.shows_heat_map() && !view.trace.domain().has_nodes() {
            return Hit::Counter(row.lanes, view.options.counters().len() - 1);
        }
        if let Some(slice) = async_slices::slice_at(view, [x, y])
            && (is_in_sub_tracks || slice.span().contains(time))
        {
            return Hit::Item(Target::AsyncSlice(slice));
        }
        if is_in_sub_tracks {
            return Hit::Nothing;
        }

        let lane = row.lanes.first();
        let reach_ns = self.points_to_ns(REACH_POINTS);
        match row.kind {
            RowKind::Nested { .. } => {
                Hit::Item(Target::Near { lane, depth: Some(depth), time, reach_ns })
            }
            RowKind::Flat => Hit::Item(Target::Near { lane, depth: None, time, reach_ns }),
            RowKind::Thin | RowKind::Folded => {
                let lane_at_height = view.layout().lane_at(layout_y as f64 + 0.5);
                Hit::Merged(row.lanes, LaneId(lane_at_height as u32))
            }
        }
    }

    fn hit_in_plots(&self, row: &Row, layout_y: i64) -> Hit {
        let layout = self.view.layout();
        let top = layout.plot_top(row);
        if layout.end_of(row) - layout_y <= self.view.areas().px(SNAP_POINTS).into() {
            return Hit::PlotEdge { top: self.view.lanes().screen_y(top) };
        }
        let plot = (layout_y - top) as i32 / layout.plot_px.max(1);
        let mut numbers = 0..self.view.options.counters().len();
        let number = numbers.find(|&number| row.sub_tracks.plot_of(number) == Some(plot));
        number.map_or(Hit::Nothing, |number| Hit::Counter(row.lanes, number))
    }

    /// Returns the nearest arrow or marker, if one is within reach.
    fn link_at(&self, at: [f32; 2]) -> Option<Target> {
        let links = self.view.overlays.links.get();
        let axis = self.view.axis();
        let point = at.map(f64::from);
        let arrows = links.messages.items.iter().filter_map(|message| {
            let [from, to] = arrows::arrow_ends(&self.view, axis, message)?;
            Some((distance_to_segment(point, from, to), Target::Message(*message)))
        });
        let near = self.span_near(at[0], REACH_POINTS).padded(1);
        let markers = links.collectives.items.iter().filter(|marker| marker.touches(near));
        let markers = markers.filter_map(|marker| self.distance_to_marker(point, marker));

        let reach = f64::from(REACH_POINTS * self.view.areas().scale);
        let within_reach = arrows.chain(markers).filter(|(distance, _)| *distance <= reach);
        let (_, nearest) = within_reach.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(nearest)
    }

    fn distance_to_marker(&self, point: Point, marker: &CollectiveMarker) -> Option<(f64, Target)> {
        let members = collectives::marker_points(&self.view, self.view.axis(), marker);
        let first = *members.first()?;
        let mut distance = distance_to_segment(point, first, first);
        for &[upper, lower] in members.array_windows() {
            distance = distance.min(distance_to_segment(point, upper, lower));
        }
        let exit = *marker.exits.first()?;
        Some((distance, Target::Collective { comm: marker.comm, sequence: marker.sequence, exit }))
    }
}

fn distance_to_segment([x, y]: Point, from: Point, to: Point) -> f64 {
    let dx = to[0] - from[0];
    let dy = to[1] - from[1];
    let projection = ((x - from[0]) * dx + (y - from[1]) * dy) / (dx * dx + dy * dy).max(1e-9);
    let share = projection.clamp(0.0, 1.0);
    (x - from[0] - share * dx).hypot(y - from[1] - share * dy)
}
