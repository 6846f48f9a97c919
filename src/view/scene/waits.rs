//! Marks the waiting part of calls: long waits are hatched, and short ones are shaded by their
//! share.

use super::pen::Pen;
use super::shapes::Shape;
use super::{boxes, calls};
use crate::engine::{Coverage, Grid};
use crate::view::geometry::{Rect, Row};
use crate::view::state::ViewContext;
use std::sync::Arc;

pub(super) fn draw(view: &ViewContext, pen: &mut Pen) {
    if !view.options.toggles().waiting {
        return;
    }
    let Some((query, overlay)) = view.overlays.waits.overlay() else { return };
    let grid = &query.grid;
    let axis = view.axis();
    let area = view.areas().lanes;
    let xs = axis.xs(grid.span()).map(|x| x.clamp(area.left, area.right));
    let last_column = grid.width() as i64 - 1;
    let column = |x| (axis.column(x, grid.level) - grid.columns.start).clamp(0, last_column) as u32;
    let columns: Arc<[u32]> = (xs[0]..xs[1]).map(column).collect();

    for row in view.lanes().visible_rows() {
        for coverage in coverage_of(row, grid, &overlay.waiting) {
            let Some(ys) = view.layout().depth_ys(row.lanes.first(), coverage.depth) else {
                continue;
            };
            let ys = boxes::inset_ys(pen, ys.map(|y| view.lanes().screen_y(y)));
            if !coverage.shares.is_empty() {
                pen.add(Shape::Shares {
                    rect: Rect::new(xs, ys),
                    color: pen.theme.waiting,
                    period: pen.px(calls::HATCH_PERIOD_POINTS),
                    shares: coverage.shares.clone(),
                    columns: columns.clone(),
                });
            }
            for &span in &coverage.exact {
                calls::hatch(view, pen, Rect::new(axis.xs(span), ys).intersect(area));
            }
        }
    }
}

/// Picks a row's entries, one for each depth, from a list that follows the rows of `grid`.
pub(super) fn coverage_of<'a>(row: &Row, grid: &Grid, all: &'a [Vec<Coverage>]) -> &'a [Coverage] {
    grid.row_of(row.lanes).and_then(|position| all.get(position)).map_or(&[], Vec::as_slice)
}
