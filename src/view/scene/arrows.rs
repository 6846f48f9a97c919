//! Messages and one-sided transfers, as arrows.

use super::endpoints::{self, Stroke};
use super::pen::Pen;
use super::shapes::{OPAQUE, Point};
use crate::model::{GpuLink, Message, Rank};
use crate::view::geometry::Axis;
use crate::view::state::ViewContext;

const HEAD_POINTS: f64 = 7.0;
/// A head takes at most this share of its arrow.
const MAX_HEAD_SHARE: f64 = 0.45;
const MIN_HEAD_PX: f64 = 2.0;
/// The height of the stub that stands for a message with one end missing.
const STUB_POINTS: f64 = 14.0;

pub(super) fn draw(view: &ViewContext, pen: &mut Pen) {
    if !view.options.toggles().messages {
        return;
    }
    let axis = view.axis();
    let messages = &view.overlays.links.get().messages;
    for message in &messages.items {
        let color = if message.is_transfer() { pen.theme.transfer } else { pen.theme.arrow };
        draw_arrow(view, pen, axis, message, Stroke::plain(color, messages.thinning));
    }
}

/// Returns the tail and the tip. A stub points towards the process at the missing end.
pub(super) fn arrow_ends(view: &ViewContext, axis: Axis, message: &Message) -> Option<[Point; 2]> {
    let (tail, tip) = message.arrow();
    let from = endpoints::point(view, axis, tail)?;
    let to = endpoints::point(view, axis, tip)?;
    let first_lane = |rank: Rank| view.definitions().processes[rank.index()].lanes.start;
    let stub = STUB_POINTS * f64::from(view.areas().scale);
    let dx = stub * 0.6;
    let dy = if first_lane(message.to) < first_lane(message.from) { -stub } else { stub };
    Some(match (message.send, message.receive) {
        (_, None) => [from, [from[0] + dx, from[1] + dy]],
        (None, _) => [[to[0] - dx, to[1] - dy], to],
        _ => [from, to],
    })
}

pub(super) fn draw_arrow(
    view: &ViewContext,
    pen: &mut Pen,
    axis: Axis,
    message: &Message,
    stroke: Stroke,
) {
    let Some([from, to]) = arrow_ends(view, axis, message) else { return };
    if endpoints::are_off_screen(view, &[from, to]) {
        return;
    }
    let Stroke { color, points, .. } = stroke;
    let is_stub = message.duration_ns().is_none();
    if is_stub {
        pen.line([from, to], points * 1.2, color, OPAQUE);
        pen.ring(if message.send.is_some() { to } else { from }, points, color);
        return;
    }
    draw_between(pen, [from, to], stroke, message.is_inferred);
}

/// Draws the link from a launch to its work, or from work to what waits for it.
pub(super) fn draw_gpu_link(view: &ViewContext, pen: &mut Pen, link: &GpuLink, stroke: Stroke) {
    let ends = [link.from, link.to].map(|end| endpoints::point(view, view.axis(), end));
    if let [Some(from), Some(to)] = ends
        && !endpoints::are_off_screen(view, &[from, to])
    {
        draw_between(pen, [from, to], stroke, link.is_inferred);
    }
}

fn draw_between(pen: &mut Pen, [from, to]: [Point; 2], stroke: Stroke, is_dashed: bool) {
    let Stroke { color, points, alpha, is_sample } = stroke;
    let length = endpoints::length(from, to);
    let shrink = if is_sample { 0.7 } else { 1.0 };
    let full_head = shrink * HEAD_POINTS * f64::from(pen.scale * points.sqrt());
    let head = full_head.min(length * MAX_HEAD_SHARE);
    if head < MIN_HEAD_PX {
        pen.line([from, to], points, color, alpha);
        return;
    }
    let direction = [(to[0] - from[0]) / length, (to[1] - from[1]) / length];
    let moved = |[x, y]: Point, px: f64| [x + direction[0] * px, y + direction[1] * px];
    let neck = moved(to, -head);
    if is_dashed {
        pen.dashes([from, neck], points, color, alpha);
    } else {
        pen.line([from, neck], points, color, alpha);
    }
    if !is_sample {
        // A rim keeps the head visible on a box that is as dark as the head.
        let scale = f64::from(pen.scale);
        pen.arrowhead(moved(neck, -scale), moved(to, 2.4 * scale), pen.theme.canvas, 190);
    }
    pen.arrowhead(neck, to, color, (alpha + 50).min(OPAQUE));
}
