//! Epochs, file operations, teams and locks in the strips under a lane, and the tracer's pauses
//! over it.

use super::boxes::{self, MIN_GAPPED_WIDTH_POINTS, MIN_LABEL_WIDTH_POINTS};
use super::pen::Pen;
use super::shapes::OPAQUE;
use crate::model::{
    AsyncSlice, AsyncSliceFamily, AsyncSliceKind, CommId, Span, Time, UNKNOWN_BYTES, units,
};
use crate::store::async_slice_grid;
use crate::view::geometry::Rect;
use crate::view::state::ViewContext;
use crate::view::style::Theme;

/// The calls show through the tracer's pauses.
const TRACER_ALPHA: u32 = 200;
/// Bounds the search for the slice that cuts a name short.
const MAX_COVERING_SLICES: usize = 512;

pub(super) fn draw(view: &ViewContext, pen: &mut Pen) {
    if !view.lanes().shows_async_slices() {
        return;
    }
    let area = view.areas().lanes;
    for sample in &view.overlays.links.get().async_slices {
        let mut placed = Vec::new();
        for slice in &sample.items {
            if let Some(rect) = rect_of(view, slice, sample.thinning)
                && !rect.intersect(area).is_empty()
            {
                placed.push((slice, rect));
            }
        }
        for (position, &(slice, rect)) in placed.iter().enumerate() {
            let drawn_later = placed[position + 1..].iter().map(|(_, rect)| *rect);
            draw_slice(view, pen, slice, rect, drawn_later);
        }
    }
}

fn draw_slice(
    view: &ViewContext,
    pen: &mut Pen,
    slice: &AsyncSlice,
    mut rect: Rect,
    drawn_later: impl Iterator<Item = Rect>,
) {
    let area = view.areas().lanes;
    let family = slice.kind.family();
    let gap = pen.gap(rect.width(), MIN_GAPPED_WIDTH_POINTS);
    rect.right -= gap;
    // Fence epochs alternate in colour, where they are wide enough not to flicker.
    let fill = if slice.kind == AsyncSliceKind::Fence && gap > 0 && slice.number % 2 == 1 {
        pen.theme.odd_fence_epoch()
    } else {
        pen.theme.async_slice(slice.kind)
    };
    let alpha = if family == AsyncSliceFamily::Tracer { TRACER_ALPHA } else { OPAQUE };
    pen.tint(rect.intersect(area), fill, alpha);
    if rect.width() < pen.px(MIN_LABEL_WIDTH_POINTS) {
        return;
    }

    // A name ends where another slice is drawn over it.
    let mut name_rect = rect;
    let can_be_covered = family != AsyncSliceFamily::Files
        && !matches!(slice.kind, AsyncSliceKind::Fence | AsyncSliceKind::ThreadLock);
    if can_be_covered {
        let covering = drawn_later.filter(|other| !other.intersect(rect).is_empty());
        for other in covering.take(MAX_COVERING_SLICES) {
            name_rect.right = name_rect.right.min(other.left);
        }
    }
    let color = match slice.kind {
        AsyncSliceKind::Window => pen.theme.faint_text,
        _ => Theme::text_on(fill),
    };
    if let Some(label) = boxes::label(pen, name_rect, area, &name(view, slice), color) {
        pen.add(label);
    }
}

fn name(view: &ViewContext, slice: &AsyncSlice) -> String {
    let definitions = view.definitions();
    let kind = slice.kind.name();
    let window = || view.trace.window_number(CommId(slice.subject)).unwrap_or_default();
    match (slice.kind, slice.peer) {
        (AsyncSliceKind::Window, _) => format!("Window {}", window()),
        (AsyncSliceKind::Fence, _) => format!("Epoch {} (window {})", slice.number, window()),
        (_, Some(peer)) => format!("{kind} (on {})", definitions.process_name(peer)),
        (AsyncSliceKind::Read | AsyncSliceKind::Write, _) if slice.bytes != UNKNOWN_BYTES => {
            let path = &definitions.files[slice.subject as usize];
            let file = path.rsplit('/').next().unwrap_or_default();
            format!("{kind} {} ({file})", units::bytes(slice.bytes))
        }
        (AsyncSliceKind::ThreadLock, _) => format!("Lock {}", slice.subject),
        _ => kind.into(),
    }
}

/// Returns the rectangle of a slice, or `None` if its strip is not shown. `thinning` is that of the
/// sample that it belongs to.
pub(super) fn rect_of(view: &ViewContext, slice: &AsyncSlice, thinning: u32) -> Option<Rect> {
    let [top, bottom] = layout_ys(view, slice)?.map(|y| view.lanes().screen_y(y));
    let [left, right] = view.axis().xs(drawn_span(slice, thinning));
    let min_width = view.areas().px(if thinning > 0 { 1.0 } else { 2.0 });
    let gap = if bottom - top > 3 { 1 } else { 0 };
    Some(Rect::new([left, right.max(left + min_width)], [top, bottom - gap]))
}

fn layout_ys(view: &ViewContext, slice: &AsyncSlice) -> Option<[i64; 2]> {
    let family = slice.kind.family();
    let mut lane = slice.lane();
    let mut slot = u32::from(slice.strip);
    // An epoch belongs to the whole process, and each window has a strip of its own.
    if family == AsyncSliceFamily::Epochs {
        let definitions = view.definitions();
        lane = definitions.processes[definitions.lane(lane).rank.index()].lanes.first();
        slot = view.trace.status().windows[view.trace.window_number(CommId(slice.subject))?].slot;
    }
    let row = view.layout().row_of(lane)?;
    let strip_top = |strip: i32| row.bottom() + i64::from(strip * view.layout().strip_px);
    match row.sub_tracks.strip(family, slot) {
        Some(strip) => Some([strip_top(strip), strip_top(strip + 1)]),
        None if family == AsyncSliceFamily::Tracer => Some([row.top, row.bottom()]),
        None => None,
    }
}

/// In a thinned sample, a short slice stands for a whole cell of the sample's grid.
fn drawn_span(slice: &AsyncSlice, thinning: u32) -> Span {
    let span = slice.span();
    let cell_ns = async_slice_grid(thinning);
    if thinning == 0 || span.ns() >= cell_ns {
        return span;
    }
    let start = Time(span.end.0 / cell_ns * cell_ns - cell_ns / 2);
    Span { start, end: start + cell_ns }
}

/// Returns the topmost slice at a point.
pub(super) fn slice_at(view: &ViewContext, at: [f32; 2]) -> Option<AsyncSlice> {
    for sample in view.overlays.links.get().async_slices.iter().rev() {
        for slice in sample.items.iter().rev() {
            if let Some(rect) = rect_of(view, slice, sample.thinning)
                && (Rect { left: rect.left - 1, right: rect.right + 1, ..rect }).contains(at)
            {
                return Some(*slice);
            }
        }
    }
    None
}
