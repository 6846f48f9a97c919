//! The key to the colours, and how many messages and collectives the view stands for.

use super::shapes::Pen;
use crate::model::{Group, units};
use crate::store::MessageCounts;
use crate::view::areas::Rect;
use crate::view::command::Command;
use crate::view::state::View;

fn tally(total: u64, thinning: u32, noun: &str, is_shown: bool) -> String {
    match thinning {
        _ if !is_shown => format!("{noun}s hidden"),
        0 => units::counted(total, noun),
        _ => format!("{}, 1 in {} drawn", units::counted(total, noun), units::count(1 << thinning)),
    }
}

pub(super) fn draw(view: &mut View, pen: &mut Pen) {
    let (area, theme) = (view.areas.footer, pen.theme);
    let (y, gap) = (area.middle_y(), pen.px(16.0));
    let mut right = area.right - pen.px(10.0);
    let (messages, markers) = (&view.overlay.messages, &view.overlay.markers);
    let has_messages = view.status.messages.sent > 0 || messages.total > 0;
    for (exists, text, color, command) in [
        (
            view.status.collectives > 0,
            tally(markers.total, markers.thinning, "collective", view.shows_markers),
            theme.marker,
            Command::ToggleMarkers,
        ),
        (
            has_messages,
            tally(messages.total, messages.thinning, "message", view.shows_arrows),
            theme.arrow,
            Command::ToggleArrows,
        ),
    ] {
        if !exists || right - pen.width_of(&text) < 2 * gap {
            continue;
        }
        let start = pen.label_right(&text, [0, right], y, theme.faint_text);
        let [from, to] =
            [start - pen.px(20.0), start - pen.px(6.0)].map(|x| [f64::from(x), f64::from(y)]);
        pen.line([from, to], 1.0, color, 256);
        match command {
            Command::ToggleMarkers => {
                [from, to].into_iter().for_each(|end| pen.disc(end, 2.2, color))
            }
            _ => pen.arrowhead([from[0].midpoint(to[0]), to[1]], to, color, 256),
        }
        let tip = "Counted over all lanes, in the visible time.\nClick to show or hide them.";
        view.leftovers.buttons.push((
            Rect::new([from[0] as i32, right], area.ys()),
            command,
            tip.into(),
        ));
        right = from[0] as i32 - gap;
    }

    let MessageCounts { sent, matched, .. } = view.status.messages;
    let unmatched = format!("{} in the run with no receive", units::count(sent - matched));
    if sent > matched && view.shows_arrows && right - pen.width_of(&unmatched) > 2 * gap {
        let start = pen.label_right(&unmatched, [0, right], y, theme.faint_text);
        let [from, to] =
            [start - pen.px(22.0), start - pen.px(9.0)].map(|x| [f64::from(x), f64::from(y)]);
        pen.line([from, to], 1.0, theme.arrow, 256);
        pen.ring(to, 1.0, theme.arrow);
        right = from[0] as i32 - gap;
    }

    let occurs = view.leftovers.overview.as_ref().map(|picture| picture.groups).unwrap_or_default();
    let (mut x, swatch) = (view.areas.lanes.left, pen.px(10.0));
    for group in Group::INSIDE.into_iter().filter(|&group| occurs[group as usize]) {
        if x + 2 * swatch + pen.width_of(group.name()) > right {
            break;
        }
        let top = y as i32 - swatch / 2;
        pen.fill(Rect::new([x, x + swatch], [top, top + swatch]), theme.group(group));
        x = pen.label(group.name(), [x + swatch + pen.px(5.0), right], y, theme.faint_text) + gap;
    }

    if !view.is_loading && view.status.lanes.iter().all(|lane| lane.depth == 0) && !has_messages {
        let (lanes, text) = (view.areas.lanes, "There are no calls or messages to draw.");
        let left = lanes.left.max(lanes.left.midpoint(lanes.right) - pen.width_of(text) / 2);
        pen.label(text, [left, lanes.right], lanes.middle_y(), theme.text);
    }
}
