//! Draws tiles: bars for calls that are too narrow to tell apart, and named boxes for the rest.

use super::boxes;
use super::pen::Pen;
use super::shapes::Shape;
use crate::engine::{RowSource, TILE_COLUMNS, Tile, TileKey};
use crate::model::{Definitions, Group, RegionId, Span, Time};
use crate::view::data::{RowBars, TileCache};
use crate::view::geometry::{Axis, Rect};
use crate::view::state::ViewContext;
use crate::view::style::Palette;
use std::sync::Arc;

/// A shorter stretch of many small calls gets no name.
const MIN_DENSE_RUN_POINTS: f32 = 160.0;

/// Where the rows of a tile go on screen.
#[derive(Clone, Copy)]
pub(super) struct TileRows {
    pub top: i32,
    /// The height of one row, with its gap.
    pub pitch: i32,
    pub count: usize,
    /// Whether the last row is the lowest of its lane.
    pub ends_lane: bool,
}

impl TileRows {
    fn ys(self, row: usize) -> [i32; 2] {
        let top = self.top + row as i32 * self.pitch;
        [top, top + self.pitch]
    }

    fn visible_ys(self, row: usize, area: Rect) -> Option<[i32; 2]> {
        let [top, bottom] = self.ys(row);
        (row < self.count && top < area.bottom && bottom > area.top).then_some([top, bottom])
    }
}

pub(super) struct TilePainter<'a> {
    tiles: &'a mut TileCache,
    canvas: TileCanvas<'a>,
    /// The tile's column under each pixel, for each place at which a tile was drawn. All lanes
    /// share these.
    column_maps: Vec<(ColumnMapKey, Arc<[u8]>)>,
    pub has_drawn_calls: bool,
}

#[derive(PartialEq)]
struct ColumnMapKey {
    level: u32,
    index: i64,
    xs: [i32; 2],
}

/// The part of the painter that is written to while a tile is borrowed from the cache.
struct TileCanvas<'a> {
    pen: &'a mut Pen,
    palette: &'a Palette,
    definitions: &'a Definitions,
    axis: Axis,
    area: Rect,
    /// Whether each box is followed by its full name, for a tooltip in an SVG file.
    has_titles: bool,
    labels: Vec<Shape>,
    /// The stretches in the present rows that one region fills with short calls.
    dense_runs: Vec<(RegionId, Rect)>,
}

impl<'a> TilePainter<'a> {
    pub fn new(view: &ViewContext<'a>, tiles: &'a mut TileCache, pen: &'a mut Pen) -> Self {
        let canvas = TileCanvas {
            pen,
            palette: view.palette(),
            definitions: view.definitions(),
            axis: view.axis(),
            area: view.areas().lanes,
            has_titles: view.viewport.is_figure(),
            labels: Vec::new(),
            dense_runs: Vec::new(),
        };
        TilePainter { tiles, canvas, column_maps: Vec::new(), has_drawn_calls: false }
    }

    pub fn into_labels(self) -> Vec<Shape> {
        self.canvas.labels
    }

    /// Draws a tile, or else tiles of the nearest level that cover it. Returns false if none do.
    pub fn draw_at_nearest_level(&mut self, rows: TileRows, key: TileKey) -> bool {
        let [left, right] = self.xs_within(key, self.canvas.area.xs());
        if left >= right || self.draw(rows, key, [left, right]) {
            return true;
        }
        let axis = self.canvas.axis;
        let span =
            Span::through(axis.time(f64::from(left) + 0.5), axis.time(f64::from(right) - 0.5));
        for level in self.tiles.levels_near(key.source, key.level) {
            let keys = TileKey::indices(span, level).map(|index| TileKey { level, index, ..key });
            if keys.clone().all(|key| self.tiles.drawable(key, self.canvas.palette).is_some()) {
                for key in keys {
                    self.draw(rows, key, self.xs_within(key, [left, right]));
                }
                return true;
            }
        }
        false
    }

    /// Fills the place of a tile with the colour of an empty lane.
    pub fn draw_blank(&mut self, rows: TileRows, key: TileKey) {
        let xs = self.xs_within(key, self.canvas.area.xs());
        let TileCanvas { pen, area, .. } = &mut self.canvas;
        for row in 0..rows.count {
            let rect = Rect::new(xs, boxes::inset_ys(pen, rows.ys(row)));
            pen.fill(rect.intersect(*area), pen.theme.lane);
        }
    }

    /// Takes the colour of computation off the times at which a lane does not exist.
    pub fn clear_outside_life(&mut self, rows: TileRows, source: RowSource, life: Span) {
        let TileCanvas { pen, area, axis, palette, .. } = &mut self.canvas;
        let row = palette.computation_row(source);
        let Some(ys) = row.and_then(|row| rows.visible_ys(row, *area)) else { return };
        let [start, end] = axis.xs(life);
        for xs in [[axis.px(Time::ZERO), start], [end + pen.hairline, area.right]] {
            let rect = Rect::new(xs, boxes::inset_ys(pen, ys));
            pen.fill(rect.intersect(*area), pen.theme.lane);
        }
    }

    /// Adds what spans several tiles, once all tiles of these rows are drawn.
    pub fn finish_rows(&mut self, rows: TileRows) {
        self.canvas.fill_between_depths(rows);
        self.canvas.name_dense_runs();
    }

    fn xs_within(&self, key: TileKey, [left, right]: [i32; 2]) -> [i32; 2] {
        let [start, end] = self.canvas.axis.xs(key.span());
        [start.max(left), end.min(right)]
    }

    /// Draws the part of a tile between `xs`. Returns false if the tile is not ready.
    fn draw(&mut self, rows: TileRows, key: TileKey, xs: [i32; 2]) -> bool {
        let columns = self.column_map(key, xs);
        let Some(cached) = self.tiles.drawable(key, self.canvas.palette) else { return false };
        for row in 0..rows.count {
            if let Some(ys) = rows.visible_ys(row, self.canvas.area) {
                let rect = Rect::new(xs, boxes::inset_ys(self.canvas.pen, ys));
                self.canvas.draw_bars(&cached.bars, row, key, rect, &columns);
            }
        }
        self.canvas.draw_boxes(&cached.tile, &cached.bars, rows, xs);
        if !cached.tile.boxes().is_empty() || cached.bars.iter().any(|row| row.columns.is_some()) {
            self.has_drawn_calls = true;
        }
        true
    }

    fn column_map(&mut self, tile: TileKey, xs: [i32; 2]) -> Arc<[u8]> {
        let key = ColumnMapKey { level: tile.level, index: tile.index, xs };
        if let Some((_, map)) = self.column_maps.iter().find(|(known, _)| *known == key) {
            return map.clone();
        }
        let map = self.canvas.axis.tile_columns(xs, tile.level, tile.index * TILE_COLUMNS);
        self.column_maps.push((key, map.clone()));
        map
    }
}

impl TileCanvas<'_> {
    fn draw_bars(
        &mut self,
        rows: &[RowBars],
        row: usize,
        key: TileKey,
        rect: Rect,
        columns: &Arc<[u8]>,
    ) {
        let Some(RowBars { columns: Some(bars), dense_run }) = rows.get(row) else {
            self.pen.fill(rect, self.palette.ground(key.source, row));
            return;
        };
        self.pen.add(Shape::Bars { rect, bars: bars.clone(), columns: columns.clone() });
        if let Some((region, run)) = dense_run {
            let edge = |column| self.axis.column_px(key.index * TILE_COLUMNS + column, key.level);
            let run_rect = Rect::new([edge(run.start), edge(run.end)], rect.ys());
            self.add_dense_run(*region, run_rect.intersect(rect));
        }
    }

    /// Joins the run to one that ends where it starts, in the tile before.
    fn add_dense_run(&mut self, region: RegionId, rect: Rect) {
        for (known_region, known) in &mut self.dense_runs {
            if *known_region == region && known.top == rect.top && known.right == rect.left {
                known.right = rect.right;
                return;
            }
        }
        self.dense_runs.push((region, rect));
    }

    fn draw_boxes(&mut self, tile: &Tile, bars: &[RowBars], rows: TileRows, xs: [i32; 2]) {
        for call in tile.boxes() {
            let row = call.row as usize;
            let left = self.axis.px(call.start);
            let right = self.axis.px(call.end);
            if left >= xs[1] || right <= xs[0] {
                continue;
            }
            let Some(ys) = rows.visible_ys(row, self.area) else { continue };
            let tile_row = Rect::new(xs, ys);
            let rect = boxes::without_gaps(self.pen, [left, right], ys);
            let paint = if self.definitions.region(call.region).is_wrapper {
                self.palette.wrapper(tile.key.source, call.region)
            } else {
                self.palette.region(call.region)
            };
            let name = || self.definitions.region(call.region).label();

            self.pen.fill(rect.intersect(tile_row), paint.fill);
            if self.has_titles && !rect.intersect(tile_row).is_empty() {
                self.pen.add(Shape::Title(name().into()));
            }
            // Bars or computation would show through the gap after the box.
            let has_ground = self.palette.computation_row(tile.key.source) == Some(row);
            if has_ground || bars.get(row).is_some_and(|bars| bars.columns.is_some()) {
                let gap = Rect::new([rect.right, right], rect.ys());
                self.pen.fill(gap.intersect(tile_row), self.pen.theme.lane);
            }
            // Of the tiles that a box crosses, the one with its visible start names it.
            if rect.left.max(self.area.left) >= xs[0]
                && let Some(label) = boxes::label(self.pen, rect, self.area, name(), paint.text)
            {
                if matches!(paint.group, Group::Mpi | Group::ThreadWait) {
                    self.labels.extend(boxes::backing(&label, rect, paint.fill));
                }
                self.labels.push(label);
            }
        }
    }

    fn fill_between_depths(&mut self, rows: TileRows) {
        let gap_count = if rows.ends_lane { rows.count - 1 } else { rows.count };
        for row in 0..gap_count {
            let [_, gap_bottom] = rows.ys(row);
            let [_, gap_top] = boxes::inset_ys(self.pen, rows.ys(row));
            let gap = Rect::new(self.area.xs(), [gap_top, gap_bottom]);
            self.pen.fill(gap.intersect(self.area), self.pen.theme.lane);
        }
    }

    fn name_dense_runs(&mut self) {
        for (region, rect) in self.dense_runs.drain(..) {
            if rect.width() < self.pen.px(MIN_DENSE_RUN_POINTS) {
                continue;
            }
            let name = format!("{} (many calls)", self.definitions.region(region).label());
            let paint = self.palette.region(region);
            let color = paint.fill.blend(paint.text, 215);
            if let Some(label) = boxes::label(self.pen, rect, self.area, &name, color) {
                self.labels.push(label);
            }
        }
    }
}
