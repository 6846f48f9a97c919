//! Marks where the regions that were searched for occur.

use super::pen::Pen;
use crate::view::geometry::Rect;
use crate::view::state::ViewContext;

const MIN_MARK_POINTS: f32 = 2.0;
const LINE_POINTS: f32 = 3.0;
/// A row has few marks if there is this much room for each.
const SPARSE_POINTS: f32 = 24.0;

/// Draws a line over each stretch with matches. A lone mark that is too narrow to notice gets the
/// row's full height.
pub(super) fn draw(view: &ViewContext, pen: &mut Pen) {
    let Some((grid, matches_of_rows)) = view.overlays.matches.get() else { return };
    let area = view.areas().lanes;
    let min_width = pen.px(MIN_MARK_POINTS);
    let columns = grid.columns.start..=grid.columns.end;
    let edges: Vec<i32> = columns.map(|column| view.axis().column_px(column, grid.level)).collect();
    for row in view.lanes().visible_rows() {
        let Some(position) = grid.row_of(row.lanes) else { continue };
        let marks = join_columns(&edges, &matches_of_rows[position], min_width);
        let is_sparse = marks.len() as i32 * pen.px(SPARSE_POINTS) < area.width();
        let top = view.lanes().screen_y(row.top);
        let line_height = (row.height / 4).clamp(pen.hairline, pen.px(LINE_POINTS));
        for [left, right] in marks {
            let is_easy_to_miss = is_sparse && right - left <= 2 * min_width;
            let height = if is_easy_to_miss { row.height } else { line_height };
            pen.fill(
                Rect::new([left, right], [top, top + height]).intersect(area),
                pen.theme.found,
            );
        }
    }
}

/// Returns the xs of the stretches with matches. Those less than `min_width` apart are joined.
fn join_columns(edges: &[i32], has_match: &[bool], min_width: i32) -> Vec<[i32; 2]> {
    let mut marks: Vec<[i32; 2]> = Vec::new();
    for (&[left, right], &has_match) in edges.array_windows().zip(has_match) {
        if !has_match {
            continue;
        }
        match marks.last_mut() {
            Some([_, end]) if left <= *end + min_width => *end = right,
            _ => marks.push([left, right.max(left + min_width)]),
        }
    }
    marks
}
