//! The box of a call or an async slice, and the name in it.

use super::pen::Pen;
use super::shapes::Shape;
use crate::view::geometry::Rect;
use crate::view::style::{Color, font};

pub(super) const MIN_LABEL_WIDTH_POINTS: f32 = 26.0;
const MIN_LABEL_HEIGHT_POINTS: f32 = 10.0;
const LABEL_INSET_POINTS: f32 = 4.0;
/// Text is at most this share of its box's height.
const LABEL_HEIGHT_SHARE: f32 = 0.86;

/// A narrower box has no gap after it.
pub(super) const MIN_GAPPED_WIDTH_POINTS: f32 = 7.0;
const MIN_GAPPED_HEIGHT_POINTS: f32 = 6.0;

/// Returns the rectangle of a box, without the gaps that set it off from its neighbours.
pub(super) fn without_gaps(pen: &Pen, [left, right]: [i32; 2], ys: [i32; 2]) -> Rect {
    Rect::new([left, right - pen.gap(right - left, MIN_GAPPED_WIDTH_POINTS)], inset_ys(pen, ys))
}

/// Returns the top and the bottom of a box, without the gap below it.
pub(super) fn inset_ys(pen: &Pen, [top, bottom]: [i32; 2]) -> [i32; 2] {
    [top, bottom - pen.gap(bottom - top, MIN_GAPPED_HEIGHT_POINTS)]
}

/// Returns the name for a box, if it has room. It stays in `area` while the box starts left of it.
pub(super) fn label(pen: &Pen, rect: Rect, area: Rect, name: &str, color: Color) -> Option<Shape> {
    let visible = rect.intersect(area);
    if visible.width() < pen.px(MIN_LABEL_WIDTH_POINTS)
        || rect.height() < pen.px(MIN_LABEL_HEIGHT_POINTS)
    {
        return None;
    }
    // Sizes go in steps of half a pixel, which keeps the cache of glyphs small.
    let size_that_fits = (rect.height() as f32 * LABEL_HEIGHT_SHARE * 2.0).round() / 2.0;
    let size = pen.text_size.min(size_that_fits);
    let inset = pen.px(LABEL_INSET_POINTS);
    let text = font::fit_name(name, size, (visible.width() - inset - inset / 2) as f32)?;
    Some(Shape::Text { at: [(visible.left + inset) as f32, rect.middle_y()], size, text, color })
}

/// Returns a patch of a box's colour to go behind its label, which keeps that readable over stripes.
pub(super) fn backing(label: &Shape, within: Rect, color: Color) -> Option<Shape> {
    const ALPHA: u32 = 200;
    let rect = label.text_bounds()?.grown(1).intersect(within);
    Some(Shape::Fill { rect, color, alpha: ALPHA })
}
