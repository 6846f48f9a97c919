//! The chain behind the selected wait: each wait in a frame, with an arrow from what it waited for,
//! back to the delay that began it.

use super::pen::Pen;
use super::shapes::OPAQUE;
use super::{calls, endpoints};
use crate::analysis::Chain;
use crate::model::units;
use crate::view::geometry::Rect;
use crate::view::state::ViewContext;
use crate::view::style::font;

const FRAME_POINTS: f32 = 2.0;
const MAX_NAME_POINTS: f32 = 220.0;

pub(super) fn draw(view: &ViewContext, pen: &mut Pen, chain: &Chain) {
    let area = view.areas().lanes;
    let color = pen.theme.accent;
    // The rectangles from the selected wait back to the delay. A hidden lane leaves a `None`.
    let mut rects = Vec::new();
    for (position, link) in chain.waits.iter().enumerate() {
        let wait = link.wait;
        let rect = calls::rect_of_span(view, pen, wait.lane, wait.depth(), wait.span());
        rects.push(rect);
        // The first wait is the selection, which has its frame already.
        if position > 0 {
            let hatched = if view.options.toggles().waiting { rect } else { None };
            if let Some(call) = wait.call {
                calls::redraw(view, pen, wait.lane, call, hatched);
            }
            if let Some(rect) = rect {
                pen.frame(rect, area, pen.px(FRAME_POINTS), color);
            }
        }
    }
    let delay_rect = chain
        .delay
        .and_then(|delay| calls::rect_of_span(view, pen, delay.lane, delay.depth, delay.span));
    rects.push(delay_rect);
    if let Some(rect) = delay_rect {
        pen.tint(rect.intersect(area), color, 60);
        pen.frame(rect, area, pen.px(FRAME_POINTS), color);
    }

    for pair in rects.array_windows() {
        if let &[Some(effect), Some(cause)] = pair {
            draw_arrow(pen, cause, effect);
        }
    }
    if let (Some(delay), Some(rect)) = (chain.delay, delay_rect)
        && !rect.intersect(area).is_empty()
    {
        let region = view.definitions().region(delay.region).label();
        let region = font::fit_name(region, pen.text_size, pen.px(MAX_NAME_POINTS) as f32)
            .unwrap_or_default();
        let text = format!("Cause: {} in {region}", units::duration(delay.span.ns()));
        draw_badge(pen, &text, rect, area);
    }
}

/// Joins the right corners of two rectangles that face each other.
fn draw_arrow(pen: &mut Pen, cause: Rect, effect: Rect) {
    let points_down = cause.top < effect.top;
    let from = [cause.right, if points_down { cause.bottom } else { cause.top }].map(f64::from);
    let to = [effect.right, if points_down { effect.top } else { effect.bottom }].map(f64::from);
    let head_share = (f64::from(pen.px(11.0)) / endpoints::length(from, to)).min(0.6);
    let neck = [to[0] - (to[0] - from[0]) * head_share, to[1] - (to[1] - from[1]) * head_share];
    pen.line([from, to], 5.0, pen.theme.canvas, 200);
    pen.line([from, neck], 2.5, pen.theme.accent, OPAQUE);
    pen.arrowhead(neck, to, pen.theme.accent, OPAQUE);
}

/// Writes a text above the frame of `rect`, or below it if there is no room above.
fn draw_badge(pen: &mut Pen, text: &str, rect: Rect, area: Rect) {
    let framed = rect.grown(pen.px(FRAME_POINTS));
    let width = pen.width_of(text) + pen.px(12.0);
    let height = pen.px(17.0);
    let left = framed.left.min(area.right - width).max(area.left);
    let top = if framed.top - height >= area.top { framed.top - height } else { framed.bottom };
    let badge = Rect::new([left, left + width], [top, top + height]);
    pen.remove_text_under(badge);
    pen.fill(badge, pen.theme.accent);
    pen.label(text, [left + pen.px(6.0), badge.right], badge.middle_y(), pen.theme.canvas);
}
