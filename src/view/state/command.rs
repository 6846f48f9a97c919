//! Everything that can be done to a view. Keys, menus, the pointer and tests all come through here.

use super::snapshot::Snapshot;
use crate::analysis::RowTarget;
use crate::analysis::calls::PathFigure;
use crate::analysis::{ChosenCounter, Delay, FilterSpec, IterationEnd};
use crate::engine::{Direction, Seek, Target};
use crate::model::{CounterId, Group, LaneId, Lanes, RegionId, Span, Time};
use crate::view::geometry::Tier;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Command {
    /// Zooms around `x`, or else around the pointer, the selection or the middle. A factor above 1
    /// zooms in.
    Zoom {
        factor: f64,
        x: Option<f32>,
    },
    /// Pans by so many pixels, at once.
    Drag(f32),
    /// Pans by a share of the width, gliding.
    Pan(f64),
    ZoomTo(Span),
    /// Like `ZoomTo`, but without gliding.
    JumpTo(Span),
    CenterOn(Time),
    /// Like `CenterOn`, but also zooms in if all of the trace is in view.
    GoToTime(Time),
    ZoomToSelection,
    ShowWhole,
    /// Zooms to the part of the run in which processes communicate.
    SkipStartUp,
    /// Scrolls the lanes by so many pixels.
    Scroll(f32),
    ScrollPages(f32),
    /// Scrolls to a position from 0, the top, to 1, the bottom.
    ScrollToShare(f32),
    /// Changes the height of the rows, and keeps `y` or else the top edge in place.
    ScaleRows {
        factor: f32,
        y: Option<f32>,
    },
    FitLanes,
    NestAll,
    FlattenAll,
    ToggleNesting(LaneId),
    /// Folds the lanes of a process, a node or a machine into one row, or unfolds them.
    ToggleGroup(Lanes),
    /// Folds or unfolds the lane or group that the selection is in.
    ToggleSelected(Tier),
    RevealLane(LaneId),
    RevealBusiest,
    Filter(Box<FilterSpec>),
    /// Shows only the regions of this group, or all regions again.
    ToggleGroupFilter(Group),
    /// In this and the next two, `None` means the selected lane.
    TogglePin(Option<LaneId>),
    HideLane(Option<LaneId>),
    HideProcess(Option<LaneId>),
    ShowHiddenLanes,
    SortLanes(LaneOrder),
    /// Shows one typical rank for each cluster of like ranks, or all ranks again.
    ToggleClusters,
    /// Shows all ranks of the cluster with this number, or its typical one again.
    ToggleCluster(usize),
    /// Zooms to a range, and brings a lane into view.
    Show(Span, Option<LaneId>),
    Restore(Box<Snapshot>),
    /// Searches for a name or a regular expression. An empty text ends the search.
    Search(String),
    FindNext(Seek),
    /// Shows one counter and no other, as a heat map or as a plot under each lane.
    ShowCounter {
        counter: Option<CounterId>,
        as_heat_map: bool,
    },
    /// Adds a counter to those that are drawn, or takes it away.
    ToggleCounter(ChosenCounter),
    /// Removes a derived counter, which is given as `NAME=FORMULA`.
    ForgetFormula(String),
    /// Multiplies the height of the plots, and keeps `y` or else the top edge in place.
    ScalePlots {
        factor: f32,
        y: Option<f32>,
    },
    NextCounter,
    ToggleHeatMap,
    ToggleAsyncSlices,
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
    FollowMessage(Seek),
    /// Fades every other region, or stops doing so.
    ToggleHighlight(RegionId),
    /// Ends the selection and the search.
    Clear,
    Back,
    Forward,
    ToggleMessages,
    ToggleCollectives,
    ToggleWaiting,
    ToggleCriticalPath,
    /// Goes one link back along the chain behind the selected wait.
    StepToCause,
    ShowDelay(Delay),
    StepIterations(Seek),
    GoToIteration(u64),
    /// Shows the iteration with this number and range, and brings the lane into view.
    ShowIteration(u64, Span, LaneId),
    /// With `None`, the loop is detected.
    ChooseLoop(Option<IterationEnd>),
    ChooseCallPath(String),
    ChoosePathFigure(PathFigure),
}

/// A sentence that tells the user why a command did nothing.
pub(crate) type Hint = &'static str;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneOrder {
    ByRank,
    /// The most time outside MPI in the range first.
    OutsideMpi,
    /// The most time in the regions that match the search first.
    InMatches,
}

impl Command {
    /// Returns the command that shows what a finding is about.
    pub fn showing_worst_case(target: &RowTarget) -> Option<Command> {
        match *target {
            RowTarget::CallAround(point) => Some(Command::Focus(Target::CallAround(point))),
            RowTarget::Call(lane, call) => Some(Command::Focus(Target::Call(lane, call))),
            RowTarget::TimeRange(span, lane) => Some(Command::Show(span, lane)),
            RowTarget::Region(region) => Some(Command::ToggleHighlight(region)),
            _ => None,
        }
    }
}
