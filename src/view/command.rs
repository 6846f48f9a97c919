//! Everything that can be done to a view. Keys, menus, the pointer and tests all come through here.

use super::areas::Tier;
use super::camera::Window;
use super::layout::Nesting;
use super::navigation::Arrival;
use super::selection;
use super::state::View;
use crate::engine::{Direction, Target};
use crate::model::{LaneId, Lanes, RankSet, RegionId, Span, Time};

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
    /// Zooms to the part of the run in which processes communicate.
    SkipStartUp,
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

impl View {
    pub fn apply(&mut self, command: Command) {
        self.hint = None;
        let lanes = self.areas.lanes;
        let all_fit =
            (lanes.height() as f32 / self.areas.scale - 2.0) / self.layout.units.max(1) as f32;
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
            Command::JumpTo(Span { start: time, .. }) | Command::GoToTime(time)
                if time > self.status.end =>
            {
                self.hint = Some("That is after the end of the trace.");
            }
            Command::SkipStartUp => match self.status.communication {
                Some(span) => self.apply(Command::ZoomTo(span.padded(span.ns() / 30))),
                None => self.hint = Some("This trace has no communication."),
            },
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
                if !on {
                    folding.spread(all_fit);
                }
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
}
