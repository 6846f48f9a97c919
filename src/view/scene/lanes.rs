//! Decides which tiles fill the lanes, and paints the gaps between the rows.

use super::boxes;
use super::pen::Pen;
use super::shapes::Shape;
use super::tile_painter::{TilePainter, TileRows};
use crate::engine::{DEPTHS_PER_TILE, RowSource, TileKey};
use crate::model::{Span, Time};
use crate::view::data::TileCache;
use crate::view::geometry::{Rect, Row, RowKind};
use crate::view::state::{LastFrame, ViewContext};

/// Draws the calls. Returns their names, which the caller draws over the marks of waiting.
pub(super) fn draw(
    view: &ViewContext,
    tiles: &mut TileCache,
    frame: &mut LastFrame,
    pen: &mut Pen,
) -> Vec<Shape> {
    fill_between_lanes(view, pen);
    let axis = view.axis();
    let area = view.areas().lanes;
    let level = view.viewport.level_of(view.camera().now());
    let span = Span::through(axis.time(area.left.into()), axis.time(area.right.into()));
    let mut painter = TilePainter::new(view, tiles, pen);
    frame.blank_tiles = 0;
    for row in view.lanes().visible_rows() {
        let former = former_source(&frame.exact_rows, row);
        for (source, top) in row.sources(view.lanes().visible_ys()) {
            let rows = tile_rows(view, row, top);
            for index in TileKey::indices(span, level) {
                if !draw_tile(&mut painter, rows, TileKey { source, level, index }, former) {
                    frame.blank_tiles += 1;
                }
            }
            let info = view.trace.status().lanes[row.lanes.first().index()];
            let (first, last) = info.lifetime.unwrap_or_default();
            painter.clear_outside_life(rows, source, Span::new(first, last));
            painter.finish_rows(rows);
        }
    }
    frame.shows_calls = painter.has_drawn_calls;
    painter.into_labels()
}

fn fill_between_lanes(view: &ViewContext, pen: &mut Pen) {
    let area = view.areas().lanes;
    let mut gap_top = area.top;
    for row in view.lanes().visible_rows() {
        let top = view.lanes().screen_y(row.top);
        pen.fill(Rect::new(area.xs(), [gap_top, top]), pen.theme.canvas);
        let bottom = view.lanes().screen_y(row.bottom());
        [_, gap_top] = boxes::inset_ys(pen, [bottom - row.pitch(), bottom]);
    }
    pen.fill(Rect::new(area.xs(), [gap_top, area.bottom]), pen.theme.canvas);
    // Beside another run, the view can start before this one does.
    let run_start = view.axis().px(Time::ZERO);
    pen.fill(Rect { right: run_start.min(area.right), ..area }, pen.theme.canvas);
}

/// Places the depths of `row` that start at `top` in the layout, as many as one tile holds.
fn tile_rows(view: &ViewContext, row: &Row, top: i64) -> TileRows {
    let depths_above = (top - row.top) as u32 / row.pitch().max(1) as u32;
    let count = (row.depth() - depths_above).min(DEPTHS_PER_TILE);
    TileRows {
        top: view.lanes().screen_y(top),
        pitch: row.pitch(),
        count: count as usize,
        ends_lane: depths_above + count == row.depth(),
    }
}

/// Draws a tile or a stand-in for it. If there is none, leaves its place blank and returns false.
fn draw_tile(
    painter: &mut TilePainter,
    rows: TileRows,
    key: TileKey,
    former: Option<RowSource>,
) -> bool {
    if painter.draw_at_nearest_level(rows, key) {
        return true;
    }
    // After a change of folding, the row that was there before is stretched over the new ones.
    if let Some(source) = former.filter(|&former| former != key.source) {
        let as_one = TileRows { pitch: rows.pitch * rows.count as i32, count: 1, ..rows };
        if painter.draw_at_nearest_level(as_one, TileKey { source, ..key }) {
            return true;
        }
    }
    painter.draw_blank(rows, key);
    false
}

/// Returns what showed this row's first lane in the last exact picture, if that had a single depth.
fn former_source(former_rows: &[Row], row: &Row) -> Option<RowSource> {
    let position = former_rows.partition_point(|former| former.lanes.end <= row.lanes.start);
    let former = former_rows.get(position)?;
    let has_several_depths = matches!(former.kind, RowKind::Nested { depth: 2.. });
    if has_several_depths || !former.lanes.overlaps(row.lanes) {
        return None;
    }
    former.source_at(former.top)
}
