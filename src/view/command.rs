//! Everything that can be done to a view. Keys, menus, the pointer and tests all come through here.

use super::areas::Tier;
use super::camera::Window;
use super::layout::{Folding, Nesting, RowKind};
use super::selection;
use super::state::{Stop, View};
use crate::engine::{Details, Direction, Target};
use crate::model::{LaneId, Lanes, RankSet, RegionId, Span, Time};

const REMEMBERED_STOPS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Command {
    /// Around `x`, or else the pointer, the selection or the middle. A factor above 1 zooms in.
    Zoom {
        factor: f64,
        x: Option<f32>,
    },
    /// By pixels, at once.
    Drag(f32),
    /// By a share of the width, gliding.
    Pan(f64),
    ZoomTo(Span),
    /// The same without gliding.
    JumpTo(Span),
    CenterOn(Time),
    /// The same, zooming in if all of the trace is in view.
    GoToTime(Time),
    ZoomToSelection,
    ShowWhole,
    Scroll(f32),
    ScrollPages(f32),
    /// From 0 at the top to 1.
    ScrollToShare(f32),
    /// Around `y`, or else the top.
    ScaleRows {
        factor: f32,
        y: Option<f32>,
    },
    FitLanes,
    NestAll(bool),
    ToggleNesting(LaneId),
    ToggleGroup(Lanes),
    /// Folds or unfolds the lane or group that the selection is in.
    ToggleSelected(Tier),
    RevealLane(LaneId),
    RevealBusiest,
    OnlyRanks(RankSet),
    Select(Target),
    /// Selects, and brings into view.
    GoTo(Target),
    /// Selects, and zooms to it.
    Focus(Target),
    SelectRange(Option<Span>),
    SelectVisible,
    Step(Direction),
    /// Selects the call at the same time, so many rows down.
    StepLanes(isize),
    Follow {
        forward: bool,
    },
    /// Fades every other region, or stops doing so.
    ToggleHighlight(RegionId),
    Clear,
    Back,
    Forward,
    ToggleArrows,
    ToggleMarkers,
}

/// What happens when the details of a target arrive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Arrival {
    Stay,
    Reveal,
    Zoom,
}

impl View {
    pub fn apply(&mut self, command: Command) {
        self.hint = None;
        let lanes = self.areas.lanes;
        match command {
            Command::Zoom { factor, x } => {
                let selected =
                    || Some(self.axis().x(selection::span(self.selection.as_ref()?).start) as f32);
                let shares = [x, self.pointer.map(|[x, _]| x), selected()].into_iter().flatten();
                let mut shares =
                    shares.map(|x| f64::from(x - lanes.left as f32) / f64::from(lanes.width()));
                self.camera
                    .zoom(factor, shares.find(|share| (0.0..=1.0).contains(share)).unwrap_or(0.5));
            }
            Command::Drag(px) => self.camera.pan(f64::from(px) / f64::from(lanes.width()), false),
            Command::Pan(share) => self.camera.pan(share, true),
            Command::ZoomTo(span) => {
                self.remember();
                self.camera.glide(Window::of(span));
            }
            Command::JumpTo(span) => {
                self.remember();
                self.camera.jump(Window::of(span));
            }
            Command::CenterOn(time) => {
                let ns = self.camera.target.ns;
                self.camera.jump(Window { start: time.0 as f64 - ns / 2.0, ns });
            }
            Command::GoToTime(time) => {
                self.remember();
                let ns = self.camera.target.ns.min(self.camera.whole().ns / 10.0);
                self.camera.jump(Window { start: time.0 as f64 - ns / 2.0, ns });
            }
            Command::ZoomToSelection => match (self.range, &self.selection) {
                (Some(range), _) => self.apply(Command::ZoomTo(range)),
                (_, Some(_)) => self.arrive(Arrival::Zoom),
                _ => self.hint = Some("Select a call or a range first."),
            },
            Command::ShowWhole => {
                self.remember();
                self.camera.glide(self.camera.whole());
            }
            Command::Scroll(px) => self.scroll_to(self.scroll + f64::from(px)),
            Command::ScrollPages(pages) => {
                self.apply(Command::Scroll(pages * 0.9 * lanes.height() as f32))
            }
            Command::ScrollToShare(share) => {
                self.scroll_to(
                    f64::from(share) * self.layout.height as f64 - f64::from(lanes.height()) / 2.0,
                );
            }
            Command::ScaleRows { factor, y } => {
                let all_fit =
                    lanes.height() as f32 / self.areas.scale / self.layout.units.max(1) as f32;
                self.refold(y.map_or(0.0, |y| y - lanes.top as f32), |folding| {
                    folding.scale(factor, all_fit)
                });
            }
            Command::FitLanes => self.refold(0.0, |folding| {
                folding.toggled.clear();
                folding.fitted = true;
            }),
            Command::NestAll(on) => self.refold(0.0, |folding| {
                folding.folded.retain(|_| !on);
                folding.set(if on { Nesting::All } else { Nesting::None });
            }),
            Command::ToggleNesting(lane) => self.refold_at(lane, |folding| {
                folding.fitted = false;
                if !folding.toggled.remove(&lane) {
                    folding.toggled.insert(lane);
                }
            }),
            Command::ToggleGroup(group) => self.refold_at(group.first(), |folding| {
                // Readable rows keep their height, so that nothing else moves.
                folding.fitted &= folding.nesting == Nesting::None;
                if folding.folded.extract_if(.., |folded| *folded == group).count() == 0 {
                    folding.folded.push(group);
                }
            }),
            Command::ToggleSelected(tier) => self.toggle_selected(tier),
            Command::RevealBusiest => match self.load.busiest(Lanes::ALL) {
                Some((lane, _)) => self.apply(Command::RevealLane(lane)),
                None => self.hint = Some("No rank has been seen to call MPI."),
            },
            Command::RevealLane(lane) => {
                self.remember();
                self.reveal_lane(lane);
            }
            Command::OnlyRanks(ranks) => self.refold(0.0, |folding| folding.ranks = ranks),
            Command::Select(target) => self.seek(target, Arrival::Stay),
            Command::GoTo(target) => self.seek(target, Arrival::Reveal),
            Command::Focus(target) => self.seek(target, Arrival::Zoom),
            Command::SelectRange(range) => self.range = range.filter(|range| range.ns() > 1),
            Command::SelectVisible => self.range = Some(self.camera.target.span()),
            Command::Step(direction) => self.step(direction),
            Command::StepLanes(rows) => self.step_lanes(rows),
            Command::Follow { forward } => self.follow(forward),
            Command::ToggleHighlight(region) => {
                self.set_palette(
                    self.palette.theme,
                    Some(region).filter(|&r| self.palette.highlight != Some(r)),
                );
            }
            Command::Clear => {
                self.set_selection(None);
                (self.range, self.sought) = (None, None);
                self.set_palette(self.palette.theme, None);
            }
            Command::Back => self.retrace(false),
            Command::Forward => self.retrace(true),
            Command::ToggleArrows => self.shows_arrows = !self.shows_arrows,
            Command::ToggleMarkers => self.shows_markers = !self.shows_markers,
        }
    }

    fn seek(&mut self, target: Target, arrival: Arrival) {
        self.sought = Some((target, arrival));
    }

    fn step(&mut self, direction: Direction) {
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

    fn step_lanes(&mut self, rows: isize) {
        let Some(details) = &self.selection else {
            return self.step(Direction::Next);
        };
        let ((lane, depth), span) = (selection::place(details), selection::span(details));
        let has_calls = |other: &LaneId| {
            self.status.lanes[other.index()].depth > 0 && self.layout.row_of(*other).is_some()
        };
        let lanes = (1..).map_while(|n| lane.0.checked_add_signed((rows * n) as i32).map(LaneId));
        let next =
            lanes.take_while(|other| other.index() < self.status.lanes.len()).find(has_calls);
        if let Some(lane) = next {
            let depth = Some(depth.min(self.status.lanes[lane.index()].depth - 1));
            let time = span.start + span.ns() / 2;
            self.seek(Target::Near { lane, depth, time, reach_ns: Time::MAX.0 }, Arrival::Reveal);
        }
    }

    fn toggle_selected(&mut self, tier: Tier) {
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

    fn follow(&mut self, forward: bool) {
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
            self.camera.glide(Window::of(span.padded(span.ns() / 8)));
        } else if visible != span && (visible.ns() as f64) < shown.ns / 8.0 {
            let near_edge = if span.start.0 as f64 > shown.start { span.start } else { span.end };
            self.camera.glide(Window { start: near_edge.0 as f64 - shown.ns / 2.0, ..shown });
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
    fn reveal_lane(&mut self, lane: LaneId) {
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
    fn refold(&mut self, y: f32, change: impl FnOnce(&mut Folding)) {
        let (lane, was_at_top) =
            (self.layout.lane_at(self.scroll + f64::from(y)), self.scroll == 0.0 && y == 0.0);
        change(&mut self.folding);
        self.lay_out();
        self.scroll_to(if was_at_top { 0.0 } else { self.layout.y_of(lane) - f64::from(y) });
    }

    fn refold_at(&mut self, lane: LaneId, change: impl FnOnce(&mut Folding)) {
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

    fn retrace(&mut self, forward: bool) {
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
        self.folding = stop.folding;
        self.lay_out();
        self.scroll_to(stop.scroll);
        self.set_selection(stop.selection);
    }
}
