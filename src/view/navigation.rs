//! Moving through a trace: from call to call, along messages, to lanes, and back again.

use super::areas::Tier;
use super::camera::Window;
use super::command::Command;
use super::folding::{Folding, Nesting};
use super::layout::RowKind;
use super::selection;
use super::state::{Stop, View};
use crate::engine::{Details, Direction, Target};
use crate::model::{LaneId, Span, Time};

const REMEMBERED_STOPS: usize = 100;

/// What happens when the details of a target arrive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Arrival {
    Stay,
    Reveal,
    Zoom,
}

impl View {
    pub(super) fn seek(&mut self, target: Target, arrival: Arrival) {
        self.sought = Some((target, arrival));
        self.ignored_pointer = self.pointer.filter(|_| arrival != Arrival::Stay);
    }

    pub(super) fn step(&mut self, direction: Direction) {
        let target = match &self.selection {
            Some(Details::Call(details)) => {
                Target::Neighbour(details.lane, details.call, direction)
            }
            Some(other) => {
                let ((lane, depth), time) =
                    (selection::place(other), selection::span(other).end + -1);
                Target::Near { lane, depth: Some(depth), time, reach_ns: Time::MAX.0 }
            }
            None => {
                let Span { start, end } = self.camera.target.span();
                let (lane, time) = (self.visible_lanes().first(), start + (end - start) / 2);
                Target::Near { lane, depth: None, time, reach_ns: Time::MAX.0 }
            }
        };
        if self.layout.units > 0 {
            self.seek(target, Arrival::Reveal);
        }
    }

    pub(super) fn step_lanes(&mut self, rows: isize) {
        let Some(details) = &self.selection else {
            return self.step(Direction::Next);
        };
        let ((lane, depth), span) = (selection::place(details), selection::span(details));
        let own =
            self.layout.rows.iter().position(|row| row.lanes.contains(lane)).unwrap_or_default();
        let others = (1..).map_while(|n| self.layout.rows.get(own.checked_add_signed(rows * n)?));
        let next = others
            .map(|row| row.lanes.first())
            .find(|other| self.status.lanes[other.index()].depth > 0);
        if let Some(lane) = next {
            let depth = Some(depth.min(self.status.lanes[lane.index()].depth - 1));
            let time = span.start + span.ns() / 2;
            self.seek(Target::Near { lane, depth, time, reach_ns: Time::MAX.0 }, Arrival::Reveal);
        }
    }

    pub(super) fn toggle_selected(&mut self, tier: Tier) {
        let Some((lane, _)) = self.selection.as_ref().map(selection::place) else {
            self.hint = Some("Select a call first.");
            return;
        };
        let definitions = self.definitions();
        let group = match tier {
            Tier::Machine => {
                definitions.machines.iter().map(|m| m.lanes).find(|lanes| lanes.contains(lane))
            }
            Tier::Node => {
                definitions.nodes.iter().map(|node| node.lanes).find(|lanes| lanes.contains(lane))
            }
            Tier::Process => Some(definitions.processes[definitions.lane(lane).rank.index()].lanes),
            Tier::Lane => None,
        };
        self.apply(
            group
                .filter(|lanes| lanes.len() > 1)
                .map_or(Command::ToggleNesting(lane), Command::ToggleGroup),
        );
    }

    pub(super) fn follow(&mut self, forward: bool) {
        match self
            .selection
            .as_ref()
            .and_then(|details| selection::follow(details, forward, self.followed))
        {
            Some((target, message)) => {
                self.followed = message;
                self.seek(target, Arrival::Reveal);
            }
            None if forward => {
                self.hint = Some("The selection sends no message with a recorded receive.")
            }
            None => self.hint = Some("The selection receives no message with a recorded send."),
        }
    }

    /// Moves the view to the selection.
    pub(super) fn arrive(&mut self, arrival: Arrival) {
        let Some(details) = self.selection.as_ref().filter(|_| arrival != Arrival::Stay) else {
            return;
        };
        let (span, (lane, depth)) = (selection::span(details), selection::place(details));
        let shown = self.camera.target;
        let visible = span.intersect(shown.span());
        if arrival == Arrival::Zoom {
            self.remember();
            let span = self.chain().map_or(span, |chain| chain.span().hull(span));
            self.camera.glide(Window::of(span.padded(span.ns() / 8)));
        } else if visible != span && (visible.ns() as f64) < shown.ns / 8.0 {
            let near_edge = if span.start.0 as f64 > shown.start { span.start } else { span.end };
            self.camera.glide(Window { start: near_edge.0 as f64 - shown.ns / 2.0, ..shown });
        }
        if arrival == Arrival::Zoom && !self.folding.is_readable() {
            self.reveal_lane(lane);
        }
        self.scroll_into_view(lane, depth);
    }

    fn scroll_into_view(&mut self, lane: LaneId, depth: u32) {
        let ys = self.visible_ys();
        if let Some([top, bottom]) = self.layout.strip(lane, depth)
            && (top < ys.start || bottom > ys.end)
        {
            self.scroll_to((top - i64::from(self.areas.lanes.height()) / 2) as f64);
        }
    }

    /// Makes a lane tall enough to read, and marks its name.
    pub(super) fn reveal_lane(&mut self, lane: LaneId) {
        if self.folding.hidden.remove(&lane) {
            self.lay_out();
        }
        let is_hidden = self.layout.row_of(lane).is_some_and(|row| row.kind == RowKind::Folded);
        if is_hidden || !self.folding.is_readable() {
            self.refold(0.0, |folding| {
                folding.folded.retain(|group| !group.contains(lane));
                if !folding.is_readable() {
                    folding.set(Nesting::None);
                }
            });
            self.scroll_to(
                self.layout.y_of(lane.0.into()) - f64::from(self.areas.lanes.height()) / 2.0,
            );
        }
        self.scroll_into_view(lane, 0);
        self.marked_lane = Some(lane);
    }

    /// Changes the folding, and keeps the lane that is `y` pixels down where it is.
    pub(super) fn refold(&mut self, y: f32, change: impl FnOnce(&mut Folding)) {
        let (lane, was_at_top) =
            (self.layout.lane_at(self.scroll + f64::from(y)), self.scroll == 0.0 && y == 0.0);
        change(&mut self.folding);
        self.lay_out();
        self.scroll_to(if was_at_top { 0.0 } else { self.layout.y_of(lane) - f64::from(y) });
    }

    pub(super) fn refold_at(&mut self, lane: LaneId, change: impl FnOnce(&mut Folding)) {
        let y = (self.layout.y_of(lane.0.into()) - self.scroll).max(0.0);
        change(&mut self.folding);
        self.lay_out();
        self.scroll_to(self.layout.y_of(lane.0.into()) - y);
    }

    fn stop(&self) -> Stop {
        Stop {
            window: self.camera.target,
            scroll: self.scroll,
            folding: self.folding.clone(),
            selection: self.selection.clone(),
            choice: self.choice.clone(),
        }
    }

    /// Notes where the view is, before it leaves for somewhere else.
    pub(super) fn remember(&mut self) {
        let stop = self.stop();
        if self.stops_behind.last() != Some(&stop) {
            self.stops_behind.push(stop);
        }
        self.stops_behind.drain(..self.stops_behind.len().saturating_sub(REMEMBERED_STOPS));
        self.stops_ahead.clear();
    }

    pub(super) fn retrace(&mut self, forward: bool) {
        let here = self.stop();
        let (from, to) = match forward {
            true => (&mut self.stops_ahead, &mut self.stops_behind),
            false => (&mut self.stops_behind, &mut self.stops_ahead),
        };
        let Some(stop) = std::iter::from_fn(|| from.pop()).find(|stop| *stop != here) else {
            return;
        };
        to.push(here);
        self.camera.glide(stop.window);
        self.choose(stop.choice).ok();
        self.folding = stop.folding;
        self.lay_out();
        self.scroll_to(stop.scroll);
        self.set_selection(stop.selection);
    }
}
