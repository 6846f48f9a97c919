//! What is under a point of the timeline.

use super::camera::Axis;
use super::command::Command;
use super::layout::{Row, RowKind};
use super::scene::{self, Point};
use super::state::View;
use crate::engine::{BAND_ROWS, Content, TILE_COLUMNS, Target, TileKey};
use crate::model::{Group, LaneId, Lanes, Span, Time};
use crate::store::FULL;

/// How near the pointer must be to a line or a short call, in points.
const REACH_POINTS: f32 = 3.0;
/// The same for the end of a range to snap to a call.
const SNAP_POINTS: f32 = 6.0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hit {
    Nothing,
    Overview(Time),
    Ruler,
    Scrollbar,
    /// A label that does something, with its tooltip.
    Button(Command, String),
    /// A counter's plot or heat map.
    Counter(Lanes),
    /// A call, message, collective or band.
    Thing(Target),
    /// A row of many lanes, with the one at that height.
    Merged(Lanes, LaneId),
    /// The bar of the busiest lane of a row.
    Load(LaneId),
}

impl Hit {
    pub fn target(&self) -> Option<Target> {
        if let Hit::Thing(target) = self { Some(*target) } else { None }
    }
}

fn distance([x, y]: Point, from: Point, to: Point) -> f64 {
    let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
    let along =
        (((x - from[0]) * dx + (y - from[1]) * dy) / (dx * dx + dy * dy).max(1e-9)).clamp(0.0, 1.0);
    (x - from[0] - along * dx).hypot(y - from[1] - along * dy)
}

impl View {
    pub fn hit(&self, at: [f32; 2]) -> Hit {
        let areas = &self.areas;
        if let Some((_, command, tip)) =
            self.leftovers.buttons.iter().find(|(rect, ..)| rect.contains(at))
        {
            return Hit::Button(command.clone(), tip.clone());
        }
        if areas.overview.contains(at) {
            Hit::Overview(self.overview_time(at[0]))
        } else if areas.ruler.contains(at) {
            Hit::Ruler
        } else if areas.scrollbar.contains(at) {
            Hit::Scrollbar
        } else if areas.load.contains(at) {
            // A spike of two pixels must be easy to point at.
            let (y, reach) = (self.layout_y(at[1]), i64::from(areas.px(REACH_POINTS)));
            let reach = if self.folding.is_readable() { 0 } else { reach };
            let near = self.layout.within(y - reach..y + reach + 1).iter().map(|row| row.lanes);
            let busiest = near.reduce(Lanes::hull).and_then(|lanes| self.load.busiest(lanes));
            busiest.map_or(Hit::Nothing, |(lane, _)| Hit::Load(lane))
        } else if areas.lanes.contains(at) {
            // Every edge of the graph ends in a node, and would cover most of it.
            let is_on_node = self.is_graph()
                && self.boxes_near(at, 0.0).is_some_and(|(_, boxes)| !boxes.is_empty());
            self.link_at(at).filter(|_| !is_on_node).map_or_else(|| self.lane_hit(at), Hit::Thing)
        } else {
            Hit::Nothing
        }
    }

    pub fn overview_time(&self, x: f32) -> Time {
        self.axis_of(self.camera.whole()).time(x.into())
    }

    /// How far the lanes scroll when the scrollbar is dragged by one pixel.
    pub fn scroll_per_px(&self) -> f32 {
        (self.layout.height as f32 / self.areas.lanes.height() as f32).max(1.0)
    }

    fn layout_y(&self, y: f32) -> i64 {
        y as i64 - i64::from(self.areas.lanes.top) + self.scroll as i64
    }

    pub fn lane_under(&self, at: [f32; 2]) -> Option<LaneId> {
        let is_beside_lanes =
            (self.areas.lanes.top as f32..self.areas.lanes.bottom as f32).contains(&at[1]);
        self.row_at(at[1])
            .filter(|_| is_beside_lanes)
            .map(|_| LaneId(self.layout.lane_at(self.layout_y(at[1]) as f64 + 0.5) as u32))
    }

    /// The nearest start or end of a call that is drawn as a box at this point, if one is near.
    pub fn edge_near(&self, at: [f32; 2]) -> Option<Time> {
        let ((near, boxes), time) =
            (self.boxes_near(at, SNAP_POINTS)?, self.axis().time(at[0].into()));
        let edges = boxes.iter().flat_map(|call| [call.start, call.end]);
        edges.filter(|&edge| near.contains(edge)).min_by_key(|&edge| (edge - time).abs())
    }

    /// The time within reach of a point, and the boxes that touch it at that height.
    fn boxes_near(&self, [x, y]: [f32; 2], points: f32) -> Option<(Span, Vec<Span>)> {
        let ((row, depth), at, axis) = (
            self.row_at(y).filter(|_| self.areas.lanes.contains([x, y]))?,
            self.layout_y(y),
            self.axis(),
        );
        let (source, level) = (row.sources(at..at + 1).next()?.0, self.level_of(self.camera.now));
        let (time, reach_ns) =
            (axis.time(x.into()), (axis.ns_per_px * f64::from(points * self.areas.scale)) as i64);
        let near = Span::through(time, time).padded(reach_ns);
        let tiles = TileKey::indices(near, level);
        let boxes = tiles
            .filter_map(|index| self.tiles.peek(TileKey { source, level, index }))
            .flat_map(|tile| tile.boxes());
        let boxes = boxes.filter(|call| {
            call.row == depth % BAND_ROWS && call.start < near.end && call.end >= near.start
        });
        Some((near, boxes.map(|call| Span::new(call.start, call.end)).collect()))
    }

    /// The row at a height, and the depth within it.
    fn row_at(&self, y: f32) -> Option<(Row, u32)> {
        let y = self.layout_y(y);
        let row = *self.layout.within(y..y + 1).first()?;
        Some((row, ((y - row.top) / i64::from(row.pitch().max(1))) as u32))
    }

    fn lane_hit(&self, [x, y]: [f32; 2]) -> Hit {
        let Some((row, depth)) = self.row_at(y) else {
            return Hit::Nothing;
        };
        let axis = self.axis();
        let (lane, time) = (row.lanes.first(), axis.time(f64::from(x).floor() + 0.5));
        let reach_ns = (axis.ns_per_px * f64::from(REACH_POINTS * self.areas.scale)) as i64;
        let (at, is_below) = (self.layout_y(y), self.layout_y(y) >= row.bottom());
        if (is_below && at >= self.layout.plot_top(&row))
            || (!is_below && self.layers.shows_heat_map() && !self.is_graph())
        {
            return Hit::Counter(row.lanes);
        }
        if let Some(band) =
            scene::band_at(self, [x, y]).filter(|band| is_below || band.span().contains(time))
        {
            return Hit::Thing(Target::Band(band));
        }
        match row.kind {
            _ if is_below => Hit::Nothing,
            RowKind::Nested { .. } => {
                Hit::Thing(Target::Near { lane, depth: Some(depth), time, reach_ns })
            }
            RowKind::Flat => Hit::Thing(Target::Near { lane, depth: None, time, reach_ns }),
            _ => Hit::Merged(
                row.lanes,
                LaneId(self.layout.lane_at(self.layout_y(y) as f64 + 0.5) as u32),
            ),
        }
    }

    fn link_at(&self, at: [f32; 2]) -> Option<Target> {
        let (at, axis): (Point, Axis) = (at.map(f64::from), self.axis());
        let reach = f64::from(REACH_POINTS * self.areas.scale);
        let arrows = self.overlay.messages.items.iter().filter_map(|message| {
            let [from, to] = scene::arrow_ends(self, axis, message)?;
            Some((distance(at, from, to), Target::Message(*message)))
        });
        let time = axis.time(at[0]);
        let around = Span::through(time, time).padded((axis.ns_per_px * reach) as i64 + 1);
        let markers =
            self.overlay.markers.items.iter().filter(|marker| marker.touches(around)).filter_map(
                |marker| {
                    let points = scene::marker_points(self, axis, marker);
                    let to_line = points.windows(2).map(|pair| distance(at, pair[0], pair[1]));
                    let nearest = to_line
                        .chain(points.first().map(|&only| distance(at, only, only)))
                        .reduce(f64::min)?;
                    let exit = *marker.exits.first()?;
                    Some((
                        nearest,
                        Target::Collective { comm: marker.comm, sequence: marker.sequence, exit },
                    ))
                },
            );
        let near = arrows.chain(markers).filter(|(distance, _)| *distance <= reach);
        near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, target)| target)
    }

    /// The share of each group in the column at a point, largest first, and the column's length.
    pub(super) fn column_at(&self, [x, y]: [f32; 2]) -> Option<(Vec<(Group, f64)>, i64)> {
        let (source, level, time, depth) = if self.areas.overview.contains([x, y]) {
            let want = self.overview_want();
            (want.sources[0], want.level, self.overview_time(x), 0)
        } else {
            let ((row, depth), at) = (self.row_at(y)?, self.layout_y(y));
            let (source, _) = row.sources(at..at + 1).next()?;
            (
                source,
                self.level_of(self.camera.now),
                self.axis().time(f64::from(x).floor() + 0.5),
                depth,
            )
        };
        let column = time.0 >> level;
        let tile = self.tiles.peek(TileKey { source, level, index: column / TILE_COLUMNS })?;
        let column = (column % TILE_COLUMNS) as usize;
        let shares: Vec<(Group, u8)> = match &tile.content {
            Content::Mixes(mixes) => Group::INSIDE.into_iter().zip(mixes[column]).collect(),
            Content::Calls { rows, cells, .. } => {
                let row = Some((depth % BAND_ROWS) as usize).filter(|row| row < rows)?;
                cells[column * rows + row]
                    .parts
                    .map(|p| (self.palette.region(p.region).group, p.group_share))
                    .into()
            }
        };
        let present = shares.into_iter().filter(|&(_, share)| share > 0);
        let mut shares: Vec<_> =
            present.map(|(group, share)| (group, f64::from(share) / f64::from(FULL))).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        Some((shares, 1 << level))
    }
}
