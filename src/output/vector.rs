//! What SVG and PDF share: the shapes that a scene gives pixel by pixel, as rectangles and outlines.
//! Equal neighbours are merged, by run-length encoding, to keep the file small.

use crate::view::{Bar, Color, Point, Rect};

/// The distance from the middle of the capitals down to the baseline, at font size 1.
pub(super) const HALF_CAP_HEIGHT: f32 = 0.36;
/// Lines are cut this many pixels outside the picture.
const LINE_MARGIN: f64 = 20.0;
/// `Bar::split` is out of this.
const FULL_SPLIT: f32 = 256.0;

/// A rectangle whose top need not be at a whole pixel.
pub(super) struct Block {
    pub xs: [i32; 2],
    pub top: f32,
    pub bottom: i32,
    pub color: Color,
}

/// Equal values at the coordinates `start..end`.
struct Run<'a, T> {
    value: &'a T,
    start: i32,
    end: i32,
}

/// Splits `values`, of which the first is at the coordinate `origin`, into runs.
fn runs<T: PartialEq>(values: &[T], origin: i32) -> impl Iterator<Item = Run<'_, T>> {
    let mut end = origin;
    values.chunk_by(|a, b| a == b).map(move |equal| {
        let start = end;
        end += equal.len() as i32;
        Run { value: &equal[0], start, end }
    })
}

/// Returns the blocks from left to right, each drawn over those before it.
pub(super) fn blocks_of_bars(rect: Rect, bars: &[Bar], columns: &[u8]) -> Vec<Block> {
    let bars: Vec<Bar> = columns.iter().map(|&column| bars[usize::from(column)]).collect();
    let mut blocks = Vec::new();
    for Run { value: bar, start, end } in runs(&bars, rect.left) {
        let block = |top, color| Block { xs: [start, end], top, bottom: rect.bottom, color };
        blocks.push(block(rect.top as f32, bar.top));
        if bar.split > 0 {
            let height = rect.height() as f32 * bar.split as f32 / FULL_SPLIT;
            blocks.push(block(rect.bottom as f32 - height, bar.bottom));
        }
    }
    blocks
}

/// Merges equal columns, and then equal pixels within a column.
pub(super) fn blocks_of_image(rect: Rect, pixels: &[Color]) -> Vec<Block> {
    let width = rect.width() as usize;
    let column = |x| pixels.iter().skip(x).step_by(width).copied().collect();
    let columns: Vec<Vec<Color>> = (0..width).map(column).collect();
    let mut blocks = Vec::new();
    for across in runs(&columns, rect.left) {
        let xs = [across.start, across.end];
        for down in runs(across.value, rect.top) {
            blocks.push(Block { xs, top: down.start as f32, bottom: down.end, color: *down.value });
        }
    }
    blocks
}

/// Returns the corners of an outline that follows the top of the shares like a staircase.
pub(super) fn staircase(rect: Rect, shares: &[u8], columns: &[u32]) -> Vec<[f32; 2]> {
    let shares: Vec<u8> = columns.iter().map(|&column| shares[column as usize]).collect();
    let bottom = rect.bottom as f32;
    let mut corners = vec![[rect.left as f32, bottom]];
    for run in runs(&shares, rect.left) {
        let top = bottom - rect.height() as f32 * f32::from(*run.value) / f32::from(u8::MAX);
        corners.extend([[run.start as f32, top], [run.end as f32, top]]);
    }
    corners.push([rect.right as f32, bottom]);
    corners
}

/// Returns the part of a line that is near the picture, by Liang–Barsky clipping. Viewers lose
/// precision on ends that are far away.
pub(super) fn clip_line(ends: [Point; 2], picture_size: [i32; 2]) -> Option<[Point; 2]> {
    let [from, to] = ends;
    // Fractions of the way from `from` to `to`.
    let mut enters = 0.0;
    let mut leaves = 1.0;
    for axis in [0, 1] {
        if from[axis] == to[axis] {
            continue;
        }
        let crossing = |edge: f64| (edge - from[axis]) / (to[axis] - from[axis]);
        let low = crossing(-LINE_MARGIN);
        let high = crossing(f64::from(picture_size[axis]) + LINE_MARGIN);
        enters = low.min(high).max(enters);
        leaves = low.max(high).min(leaves);
    }
    let point_at =
        |fraction: f64| [0, 1].map(|axis| from[axis] + fraction * (to[axis] - from[axis]));
    (enters < leaves).then(|| [point_at(enters), point_at(leaves)])
}
