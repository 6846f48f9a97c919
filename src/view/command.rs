//! Everything that can be done to a view. Keys, menus, the pointer and tests all come through here.

use super::areas::Tier;
use super::camera::Window;
use super::choices::LaneOrder;
use super::folding::Nesting;
use super::navigation::Arrival;
use super::selection;
use super::snapshot::Snapshot;
use super::state::View;
use crate::analysis::{Choice, Delay, Which};
use crate::engine::{Direction, Target};
use crate::model::{CounterId, Group, LaneId, Lanes, RegionId, Span, Time};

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
    Filter(Box<Choice>),
    /// Leaves only this group in, or all again.
    ToggleGroupFilter(Group),
    /// These three mean the given lane, or else that of the selection.
    TogglePin(Option<LaneId>),
    HideLane(Option<LaneId>),
    HideProcess(Option<LaneId>),
    ShowHiddenLanes,
    SortLanes(LaneOrder),
    /// Zooms to a range, and brings a lane into view.
    Show(Span, Option<LaneId>),
    Restore(Box<Snapshot>),
    /// For a name or a regular expression. An empty one ends the search.
    Search(String),
    FindNext {
        forward: bool,
    },
    /// As a heat map, or as a plot under each lane.
    ShowCounter {
        counter: Option<CounterId>,
        as_heat_map: bool,
    },
    NextCounter,
    ToggleHeatMap,
    ToggleBands,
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
    ToggleWaiting,
    TogglePath,
    /// One link back along the chain behind the selected wait.
    StepToCause,
    ShowDelay(Delay),
    StepIterations {
        forward: bool,
    },
    GoToIteration(u64),
    /// Its number and its range, with the lane to bring into view.
    ShowIteration(u64, Span, LaneId),
    /// By the call that ends each iteration. No name means the loop that is found.
    ChooseLoop(String),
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
            Command::Filter(choice) => {
                self.remember();
                self.hint = self.choose(*choice).err().map(|_| "That filter cannot be read.");
            }
            Command::ToggleGroupFilter(group) => self.toggle_group_filter(group),
            Command::TogglePin(lane) => self.toggle_pin(lane),
            Command::HideLane(lane) => self.hide(lane, false),
            Command::HideProcess(lane) => self.hide(lane, true),
            Command::ShowHiddenLanes => self.refold(0.0, |folding| folding.hidden.clear()),
            Command::SortLanes(order) => self.sort_lanes(order),
            Command::Show(span, lane) => {
                self.remember();
                self.range = None;
                self.camera.glide(Window::of(span.intersect(Span::ALL).padded(span.ns() / 4)));
                lane.into_iter().for_each(|lane| self.reveal_lane(lane));
            }
            Command::Restore(saved) => {
                self.hint = self.restore(&saved).err().map(|_| "The saved filter cannot be read.")
            }
            Command::Search(text) => self.search_for(&text),
            Command::FindNext { forward } => self.find(forward),
            Command::ShowCounter { counter, as_heat_map } => {
                self.show_counter(counter, as_heat_map)
            }
            Command::NextCounter | Command::ToggleHeatMap if self.status.counters.is_empty() => {
                self.hint = Some(if self.is_loading {
                    "Counters are shown once the trace is read."
                } else {
                    "This trace has no counters."
                });
            }
            Command::NextCounter => {
                let next = self
                    .status
                    .counters
                    .iter()
                    .map(|(counter, _)| *counter)
                    .find(|&next| Some(next) > self.layers.counter);
                self.show_counter(next, self.layers.is_heat_map || self.is_graph());
            }
            Command::ToggleHeatMap if self.is_graph() => self.apply(Command::NextCounter),
            Command::ToggleHeatMap => {
                let counter = self.layers.counter.or(Some(self.status.counters[0].0));
                self.show_counter(counter, !self.layers.shows_heat_map());
            }
            Command::ToggleBands => {
                self.shows_bands = !self.shows_bands;
                self.refold(0.0, |_| {});
            }
            Command::Select(target) => self.seek(target, Arrival::Stay),
            Command::GoTo(target) => self.seek(target, Arrival::Reveal),
            Command::Focus(target) => self.seek(target, Arrival::Zoom),
            Command::SelectRange(range) => self.range = range.filter(|range| range.ns() > 1),
            Command::SelectVisible => self.range = Some(self.camera.target.span()),
            Command::Step(direction) => self.step(direction),
            Command::StepLanes(rows) => self.step_lanes(rows),
            Command::Follow { forward } => self.follow(forward),
            Command::ToggleHighlight(region) => self.toggle_highlight(region),
            Command::Clear => {
                self.set_selection(None);
                (self.range, self.sought) = (None, None);
                self.finding = None;
                self.search_for("");
            }
            Command::Back => self.retrace(false),
            Command::Forward => self.retrace(true),
            Command::ToggleWaiting | Command::TogglePath | Command::StepToCause
                if self.is_graph() =>
            {
                self.hint = Some("Waits are shown in the timeline; G goes there.")
            }
            Command::ToggleWaiting | Command::TogglePath
                if !self.can_wait() && !self.is_loading =>
            {
                self.hint = Some("Nothing in this trace waits for another lane.")
            }
            Command::ToggleWaiting => self.waits.shows_waiting ^= true,
            Command::TogglePath => self.waits.shows_path ^= true,
            Command::StepIterations { .. } | Command::GoToIteration(_)
                if self.is_graph() || self.is_loading =>
            {
                self.hint = Some("Iterations need the timeline of a trace that has been read.")
            }
            Command::StepIterations { forward } => self.step_iterations(forward),
            Command::GoToIteration(number) => self.iterations.wanted = Some(Which::Number(number)),
            Command::ShowIteration(number, span, lane) => {
                self.show_iteration((number, span), Some(lane))
            }
            Command::ChooseLoop(by) => self.iterations.by = by,
            Command::StepToCause => self.step_to_cause(),
            Command::ShowDelay(delay) => self.show_delay(delay),
            Command::ToggleArrows => self.shows_arrows = !self.shows_arrows,
            Command::ToggleMarkers => self.shows_markers = !self.shows_markers,
        }
    }
}
