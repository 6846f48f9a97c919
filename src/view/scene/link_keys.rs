//! The right part of the footer: the keys to the arrows, markers and marks that lie over the lanes.

use super::calls::HATCH_PERIOD_POINTS;
use super::pen::Pen;
use super::shapes::{OPAQUE, Point, Shape};
use crate::model::{Group, units};
use crate::store::MessageCounts;
use crate::view::geometry::Rect;
use crate::view::state::{Button, Command, ViewContext};
use crate::view::style::Theme;

const GAP_POINTS: f32 = 16.0;
const COUNT_TOOLTIP: &str =
    "Counted over all lanes, in the visible time.\nClick to show or hide them.";
const WAITING_TOOLTIP: &str =
    "The part of a call in which another rank has not yet done its part.\nClick to hide it.";
const CRITICAL_PATH_TOOLTIP: &str =
    "The chain of work that the length of the run depends on.\nClick to hide it.";

pub(super) fn has_messages(view: &ViewContext) -> bool {
    let MessageCounts { sent, transfers, .. } = view.trace.status().messages;
    sent + transfers > 0 || view.overlays.links.get().messages.total > 0
}

/// Draws as many keys as fit, leftwards from `right`. Returns the x at which the free room ends.
pub(super) fn draw(
    view: &ViewContext,
    buttons: &mut Vec<Button>,
    pen: &mut Pen,
    right: i32,
    y: f32,
) -> i32 {
    let toggles = view.options.toggles();
    let markers = &view.overlays.links.get().collectives;
    let mut keys = Keys { view, buttons, pen, right, y };
    if view.trace.status().collectives > 0 {
        keys.collectives();
    }
    if has_messages(view) {
        keys.messages();
    }
    if toggles.messages {
        let MessageCounts { sent, matched, inferred, .. } = view.trace.status().messages;
        keys.unreceived(sent - matched - inferred);
        keys.guessed(inferred);
    }
    if toggles.waiting && view.overlays.waits.is_ready() {
        keys.waiting();
    }
    if toggles.critical_path && view.overlays.waits.is_ready() {
        keys.critical_path();
    }
    if toggles.collectives && markers.items.iter().any(|marker| marker.latest.is_some()) {
        keys.last_into_fence();
    }
    keys.right
}

/// Says how many there are in the view, and how many of them are drawn.
fn count_text(total: u64, thinning: u32, noun: &str, is_shown: bool) -> String {
    if !is_shown {
        format!("{noun}s hidden")
    } else if thinning == 0 {
        units::counted(total, noun)
    } else {
        format!("{}, 1 in {} drawn", units::counted(total, noun), units::count(1 << thinning))
    }
}

/// Each key is a text with a symbol to its left.
struct Keys<'a> {
    view: &'a ViewContext<'a>,
    buttons: &'a mut Vec<Button>,
    pen: &'a mut Pen,
    /// Where the next key ends.
    right: i32,
    y: f32,
}

impl Keys<'_> {
    /// Writes a key's text if there is room, and returns the x at which it starts.
    fn text(&mut self, text: &str) -> Option<i32> {
        let has_room = self.right - self.pen.width_of(text) > 2 * self.pen.px(GAP_POINTS);
        let color = self.pen.theme.faint_text;
        has_room.then(|| self.pen.label_right(text, [0, self.right], self.y, color))
    }

    /// Returns the point that lies some way to the left of a key's text.
    fn left_of(&self, text_x: i32, points: f32) -> Point {
        [f64::from(text_x - self.pen.px(points)), f64::from(self.y)]
    }

    /// Returns the rectangle of a symbol that is a bar.
    fn bar(&self, text_x: i32, half_height_points: f32) -> Rect {
        let half_height = self.pen.px(half_height_points);
        let xs = [text_x - self.pen.px(24.0), text_x - self.pen.px(6.0)];
        Rect::new(xs, [self.y as i32 - half_height, self.y as i32 + half_height])
    }

    fn end_at(&mut self, left: i32) {
        self.right = left - self.pen.px(GAP_POINTS);
    }

    fn end_as_button(&mut self, left: i32, command: Command, tooltip: &str) {
        let rect = Rect::new([left, self.right], self.view.areas().footer.ys());
        self.buttons.push(Button { rect, command, tooltip: tooltip.into() });
        self.end_at(left);
    }

    fn collectives(&mut self) {
        let sample = &self.view.overlays.links.get().collectives;
        let is_shown = self.view.options.toggles().collectives;
        let text = count_text(sample.total, sample.thinning, "collective", is_shown);
        let Some(x) = self.text(&text) else { return };
        let ends = [self.left_of(x, 20.0), self.left_of(x, 6.0)];
        let color = self.pen.theme.marker;
        self.pen.line(ends, 1.0, color, OPAQUE);
        for end in ends {
            self.pen.disc(end, 2.2, color);
        }
        self.end_as_button(ends[0][0] as i32, Command::ToggleCollectives, COUNT_TOOLTIP);
    }

    fn messages(&mut self) {
        let theme = self.pen.theme;
        let (noun, color) = match self.view.trace.status().messages {
            MessageCounts { transfers: 0, .. } => ("message", theme.arrow),
            MessageCounts { sent: 0, .. } => ("transfer", theme.transfer),
            _ => ("arrow", theme.arrow),
        };
        let sample = &self.view.overlays.links.get().messages;
        let is_shown = self.view.options.toggles().messages;
        let mut text = count_text(sample.total, sample.thinning, noun, is_shown);
        if is_shown && self.view.lanes().folding().clusters().is_some() {
            text += " between these ranks";
        }
        let Some(x) = self.text(&text) else { return };
        let tail = self.left_of(x, 20.0);
        let tip = self.left_of(x, 6.0);
        self.pen.line([tail, tip], 1.0, color, OPAQUE);
        self.pen.arrowhead([tail[0].midpoint(tip[0]), tip[1]], tip, color, OPAQUE);
        self.end_as_button(tail[0] as i32, Command::ToggleMessages, COUNT_TOOLTIP);
    }

    fn unreceived(&mut self, count: u64) {
        if count > 0
            && let Some(x) = self.text(&format!("{} unreceived in the run", units::count(count)))
        {
            let ends = [self.left_of(x, 22.0), self.left_of(x, 9.0)];
            self.pen.line(ends, 1.0, self.pen.theme.arrow, OPAQUE);
            self.pen.ring(ends[1], 1.0, self.pen.theme.arrow);
            self.end_at(ends[0][0] as i32);
        }
    }

    fn guessed(&mut self, count: u64) {
        if count > 0
            && let Some(x) =
                self.text(&format!("{} receives guessed in the run", units::count(count)))
        {
            let ends = [self.left_of(x, 22.0), self.left_of(x, 9.0)];
            self.pen.dashes(ends, 1.0, self.pen.theme.arrow, OPAQUE);
            self.end_at(ends[0][0] as i32);
        }
    }

    fn waiting(&mut self) {
        let Some(x) = self.text("waiting") else { return };
        let rect = self.bar(x, 5.0);
        let theme = self.pen.theme;
        let period = self.pen.px(HATCH_PERIOD_POINTS);
        self.pen.fill(rect, theme.group(Group::Mpi));
        self.pen.add(Shape::Hatch { rect, color: theme.waiting, period, phase: 0 });
        self.end_as_button(rect.left, Command::ToggleWaiting, WAITING_TOOLTIP);
    }

    fn critical_path(&mut self) {
        let Some(x) = self.text("critical path") else { return };
        let rect = self.bar(x, 1.5);
        let color = self.pen.theme.critical_path;
        self.pen.fill(rect.grown(self.pen.hairline), Theme::text_on(color));
        self.pen.fill(rect, color);
        self.end_as_button(rect.left, Command::ToggleCriticalPath, CRITICAL_PATH_TOOLTIP);
    }

    fn last_into_fence(&mut self) {
        let Some(x) = self.text("last into a fence") else { return };
        let [tip, y] = self.left_of(x, 6.0);
        let length = f64::from(self.pen.px(7.0));
        let back = tip - length;
        let corners = [[back, y - length * 0.7], [back, y + length * 0.7], [tip, y]];
        self.pen.triangle(corners, self.pen.theme.marker, OPAQUE);
        self.end_at(back as i32);
    }
}
