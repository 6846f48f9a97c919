//! The selection, drawn again over a veil that dims the rest, and the item under the pointer.

use super::arrows::{draw_arrow, draw_gpu_link};
use super::collectives::draw_marker;
use super::endpoints::Stroke;
use super::pen::Pen;
use super::{async_slices, calls, wait_chain};
use crate::analysis::Cone;
use crate::engine::{CallDetails, CollectiveMarker, Details, MessageDetails};
use crate::model::{Collective, LaneId, Lanes, Span, Time};
use crate::store::STEP_NS;
use crate::view::geometry::Rect;
use crate::view::state::ViewContext;

const VEIL_ALPHA: u32 = 78;
/// A selected call with more messages than this gets thin arrows.
const MAX_BOLD_ARROWS: usize = 16;

pub(super) fn draw(view: &ViewContext, pen: &mut Pen) {
    let selection = view.selection;
    if let Some(range) = selection.range() {
        draw_range(view, pen, range);
    }
    if let Some(item) = selection.item() {
        if let Details::Call(CallDetails { node: Some(node), .. }) = item {
            draw_cone(view, pen, &node.cone);
        } else if selection.range().is_none() {
            draw_veil(view, pen, item);
        }
        emphasise(view, pen, item, Stroke::emphasised(pen.theme.accent, 2.0));
    }
    if let Some(chain) = selection.chain() {
        wait_chain::draw(view, pen, chain);
    }
    if let Some(hovered) = selection.hovered()
        && Some(hovered) != selection.item()
    {
        let color = match hovered {
            Details::Collective(_) => pen.theme.marker,
            _ => pen.theme.arrow,
        };
        emphasise(view, pen, hovered, Stroke::emphasised(color, 1.4));
    }
}

fn draw_range(view: &ViewContext, pen: &mut Pen, range: Span) {
    let area = view.areas().lanes;
    let [left, right] = view.axis().xs(range);
    for outside in [[area.left, left], [right, area.right]] {
        pen.tint(Rect::new(outside, area.ys()).intersect(area), pen.theme.canvas, 110);
    }
    for x in [left - pen.hairline, right] {
        pen.fill(Rect::new([x, x + pen.hairline], area.ys()), pen.theme.accent);
    }
}

/// Tints what leads to a node of the graph and what depends on it, and dims the rest.
fn draw_cone(view: &ViewContext, pen: &mut Pen, cone: &Cone) {
    let area = view.areas().lanes;
    let rows = view.lanes().visible_rows();
    let step_x = |step: u64| view.axis().px(Time(step as i64 * STEP_NS));
    let mut top = area.top;
    for (position, row) in rows.iter().enumerate() {
        let bottom = match rows.get(position + 1) {
            Some(next) => view.lanes().screen_y(row.bottom().midpoint(next.top)),
            None => area.bottom,
        };
        let past_end =
            steps_on(&cone.past, row.lanes).max().map_or(area.left, |last| step_x(last + 1));
        let future_start = steps_on(&cone.future, row.lanes).min().map_or(area.right, step_x);
        for (xs, color, alpha) in [
            ([area.left, past_end.min(future_start)], pen.theme.accent, 40),
            ([past_end, future_start], pen.theme.canvas, 170),
            ([future_start.max(past_end), area.right], pen.theme.dependent, 46),
        ] {
            pen.tint(Rect::new(xs, [top, bottom]).intersect(area), color, alpha);
        }
        top = bottom;
    }
}

/// `steps` is ordered by lane.
fn steps_on(steps: &[(LaneId, u64)], lanes: Lanes) -> impl Iterator<Item = u64> {
    let first = steps.partition_point(|(lane, _)| lane.0 < lanes.start);
    let end = steps.partition_point(|(lane, _)| lane.0 < lanes.end);
    steps[first..end].iter().map(|(_, step)| *step)
}

/// Dims all but a selected call and the calls inside it.
fn draw_veil(view: &ViewContext, pen: &mut Pen, selected: &Details) {
    let area = view.areas().lanes;
    let no_hole = Rect { bottom: area.top, ..area };
    for part in area.around(hole_in_veil(view, pen, selected).unwrap_or(no_hole)) {
        pen.tint(part, pen.theme.canvas, VEIL_ALPHA);
    }
}

fn hole_in_veil(view: &ViewContext, pen: &Pen, selected: &Details) -> Option<Rect> {
    let Details::Call(CallDetails { lane, call, .. }) = selected else { return None };
    let bottom = view.lanes().screen_y(view.layout().row_of(*lane)?.bottom());
    let hole = Rect { bottom, ..calls::rect_of_call(view, pen, *lane, *call)? };
    Some(hole.intersect(view.areas().lanes)).filter(|hole| !hole.is_empty())
}

fn emphasise(view: &ViewContext, pen: &mut Pen, item: &Details, stroke: Stroke) {
    match item {
        Details::Call(details) => emphasise_call(view, pen, details, stroke),
        Details::Message(details) => emphasise_message(view, pen, details, stroke),
        Details::Collective(collective) => emphasise_collective(view, pen, collective, stroke),
        Details::AsyncSlice(slice) => {
            if let Some(rect) = async_slices::rect_of(view, slice, 0) {
                draw_frame(view, pen, rect, stroke);
            }
        }
    }
}

fn draw_frame(view: &ViewContext, pen: &mut Pen, rect: Rect, stroke: Stroke) {
    pen.frame(rect, view.areas().lanes, pen.px(stroke.points).max(1), stroke.color);
}

fn emphasise_call(view: &ViewContext, pen: &mut Pen, details: &CallDetails, mut stroke: Stroke) {
    if let Some(rect) = calls::rect_of_call(view, pen, details.lane, details.call) {
        draw_frame(view, pen, rect, stroke);
    }
    // The chain is what matters about a wait, so its messages and collectives are toned down.
    if details.chain.is_some() {
        stroke.color = pen.theme.arrow;
        stroke.points = 1.0;
    }
    for collective in &details.collectives {
        emphasise_collective(view, pen, collective, stroke);
    }
    if details.messages.len() + details.gpu_links.len() > MAX_BOLD_ARROWS {
        stroke.points = 1.0;
    }
    for message in &details.messages {
        draw_arrow(view, pen, view.axis(), message, stroke);
    }
    for linked in &details.gpu_links {
        calls::redraw(view, pen, linked.lane(), linked.call, None);
        draw_gpu_link(view, pen, &linked.link, stroke);
    }
}

/// Draws the arrow, with the calls that start the send and complete the receive.
fn emphasise_message(view: &ViewContext, pen: &mut Pen, details: &MessageDetails, stroke: Stroke) {
    let [send_start, _, _, receive_end] = details.message.positions();
    let [send_call, _, _, receive_call] = details.calls;
    for (event, call) in [(send_start, send_call), (receive_end, receive_call)] {
        if let Some(call) = call {
            calls::redraw(view, pen, event.lane, call, None);
        }
    }
    draw_arrow(view, pen, view.axis(), &details.message, stroke);
}

/// Draws the marker, and underlines each member for as long as it is in the collective.
fn emphasise_collective(
    view: &ViewContext,
    pen: &mut Pen,
    collective: &Collective,
    stroke: Stroke,
) {
    /// Underlines that are closer than this many hairlines would run together.
    const MIN_DISTANCE: i32 = 4;
    let area = view.areas().lanes;
    let lanes = view.lanes().visible_lanes();
    let stride = (lanes.len() * MIN_DISTANCE as usize / area.height() as usize).max(1);
    let mut free_from = i32::MIN;
    for member in collective.members.iter().step_by(stride) {
        let start = member.endpoint.start;
        let span = Span { start: start.time, end: member.endpoint.finish.time };
        let depth = start.open_calls.saturating_sub(1);
        if lanes.contains(start.lane)
            && let Some(rect) = calls::rect_of_span(view, pen, start.lane, depth, span)
            && rect.bottom >= free_from
        {
            let underline = Rect { top: rect.bottom - pen.px(stroke.points), ..rect };
            pen.fill(underline.intersect(area), stroke.color);
            free_from = rect.bottom + MIN_DISTANCE * pen.hairline;
        }
    }
    let root = collective.root_member(view.definitions()).map(|member| member.endpoint.finish);
    draw_marker(view, pen, &CollectiveMarker::of(collective, root, lanes), stroke);
}
