//! Places and draws single calls over the lanes, for the selection and the waits.

use super::boxes;
use super::pen::Pen;
use super::shapes::Shape;
use crate::model::{Call, Group, LaneId, Span, Time};
use crate::view::geometry::{Rect, RowKind};
use crate::view::state::ViewContext;

pub(super) const HATCH_PERIOD_POINTS: f32 = 6.0;

/// Returns the rectangle of a span at one depth of a lane. It is at least a hairline wide.
/// Returns `None` if the lane has no row, as when it is hidden.
pub(super) fn rect_of_span(
    view: &ViewContext,
    pen: &Pen,
    lane: LaneId,
    depth: u32,
    span: Span,
) -> Option<Rect> {
    let [top, bottom] = view.layout().depth_ys(lane, depth)?;
    let ys = [view.lanes().screen_y(top), view.lanes().screen_y(bottom)];
    let [left, right] = view.axis().xs(span);
    Some(boxes::without_gaps(pen, [left, right.max(left + pen.hairline)], ys))
}

pub(super) fn rect_of_call(
    view: &ViewContext,
    pen: &Pen,
    lane: LaneId,
    call: Call,
) -> Option<Rect> {
    rect_of_span(view, pen, lane, call.depth, Span { start: call.start, end: call.end })
}

/// Draws a call on top of the dimming that a selection lays over the lanes, with its `waiting` part
/// hatched. A flat lane shows only the innermost call, so there only MPI calls are drawn: any other
/// would cover the calls inside it.
pub(super) fn redraw(
    view: &ViewContext,
    pen: &mut Pen,
    lane: LaneId,
    call: Call,
    waiting: Option<Rect>,
) {
    let area = view.areas().lanes;
    let paint = view.palette().region(call.region);
    let is_nested =
        view.layout().row_of(lane).is_some_and(|row| matches!(row.kind, RowKind::Nested { .. }));
    if !is_nested && paint.group != Group::Mpi {
        return;
    }
    let Some(rect) = rect_of_call(view, pen, lane, call) else { return };
    pen.fill(rect.intersect(area), paint.fill);
    if let Some(waiting) = waiting {
        hatch(view, pen, waiting.intersect(area));
    }
    let name = view.definitions().region(call.region).label();
    if let Some(label) = boxes::label(pen, rect, area, name, paint.text) {
        if let Some(backing) = waiting.and(boxes::backing(&label, rect, paint.fill)) {
            pen.add(backing);
        }
        pen.add(label);
    }
}

/// Marks a rectangle as waiting: with stripes, or with a tint if it is too low for them.
pub(super) fn hatch(view: &ViewContext, pen: &mut Pen, rect: Rect) {
    let color = pen.theme.waiting;
    let period = pen.px(HATCH_PERIOD_POINTS);
    if !Shape::has_stripes(rect, period) {
        pen.tint(rect, color, Shape::TINT_ALPHA);
    } else {
        // The stripes are tied to time zero, so that they move with the calls.
        let phase = (-view.axis().x(Time::ZERO)).rem_euclid(period.into()) as i32;
        pen.add(Shape::Hatch { rect, color, period, phase });
    }
}
