//! Cuts the run into start-up, the main part, and shut-down.

use crate::model::{DiagnosticKind, LaneId, LaneKind, Process, Span, Time};
use crate::store::Index;
use serde::{Deserialize, Serialize};

/// The moment at which the last rank has reached some point, and that rank's main thread.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::analysis) struct LastRank {
    pub time: Time,
    pub lane: LaneId,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::analysis) struct Phases {
    /// When every rank has left `MPI_Init`, or has appeared if that call is not recorded. Without
    /// MPI, it is time zero.
    pub ready: LastRank,
    /// When every rank has entered `MPI_Finalize`, or has ended if that call is not recorded.
    /// Without MPI, it is the end of the run.
    pub done: LastRank,
}

impl Phases {
    pub fn of(index: &Index) -> Phases {
        if let Some(phases) = of_recorded_windows(index) {
            return phases;
        }
        let processes = index.definitions.processes.iter();
        let ranks: Vec<Phases> = processes.filter_map(|process| of_rank(index, process)).collect();
        let ready = ranks.iter().map(|rank| rank.ready).max().unwrap_or_default();
        let end = LastRank { time: index.end(), lane: LaneId(0) };
        let done = ranks.iter().map(|rank| rank.done).max().unwrap_or(end);
        Phases { ready, done: done.max(ready) }
    }

    /// The run without its start-up and shut-down.
    pub fn main_part(&self) -> Span {
        Span::new(self.ready.time, self.done.time)
    }
}

/// PyTorch records a window of each rank's run. The main part is what all windows share. If some
/// ranks run ahead, it lasts until the others have caught up.
fn of_recorded_windows(index: &Index) -> Option<Phases> {
    let windows = recorded_windows(index);
    let ready = windows.iter().map(|window| window.start).max()?;
    let ends = windows.iter().map(|window| window.end).filter(|end| end.time > ready.time);
    let done = if has_ranks_running_ahead(index) { ends.max()? } else { ends.min()? };
    Some(Phases { ready, done })
}

struct RecordedWindow {
    start: LastRank,
    end: LastRank,
}

/// It is empty if the ranks are not PyTorch's.
fn recorded_windows(index: &Index) -> Vec<RecordedWindow> {
    if !index.definitions.has_torch_ranks {
        return Vec::new();
    }
    let window_of = |process: &Process| {
        let life = life_with_streams(index, process)?;
        let at = |time| LastRank { time, lane: process.lanes.first() };
        Some(RecordedWindow { start: at(life.start), end: at(life.end) })
    };
    index.definitions.processes.iter().filter_map(window_of).collect()
}

/// Returns whether one of PyTorch's ranks ends while others still pass on messages for the same
/// steps, as the stages before a slow one in a pipeline do. In the time that all windows share, it
/// would seem to have more work.
pub(in crate::analysis) fn has_ranks_running_ahead(index: &Index) -> bool {
    let first_end = recorded_windows(index).iter().map(|window| window.end.time).min();
    let end_of_messages = index.links().and_then(|links| links.end_of_messages());
    let (Some(first_end), Some(end_of_messages)) = (first_end, end_of_messages) else {
        return false;
    };
    first_end < end_of_messages && index.definitions.has_equal_steps && !may_lack_events(index)
}

/// Returns whether a rank's events may end although the rank went on.
pub(in crate::analysis) fn may_lack_events(index: &Index) -> bool {
    use DiagnosticKind::{CutOffFile, DamagedData, UnclosedCall};
    index.diagnostics().is_some_and(|diagnostics| {
        diagnostics
            .iter()
            .any(|found| matches!(found.kind, CutOffFile | DamagedData | UnclosedCall))
    })
}

/// Returns the time from the first to the last event of a process's main thread and its streams.
pub(super) fn life_with_streams(index: &Index, process: &Process) -> Option<Span> {
    let is_wanted = |lane: &LaneId| {
        *lane == process.lanes.first() || index.definitions.lane(*lane).kind == LaneKind::Stream
    };
    let lifetimes =
        process.lanes.iter().filter(is_wanted).filter_map(|lane| index.lane(lane).info().lifetime);
    lifetimes.map(|(first, last)| Span::new(first, last)).reduce(Span::hull)
}

/// Returns `None` for a process that never calls MPI.
fn of_rank(index: &Index, process: &Process) -> Option<Phases> {
    if !calls_mpi(index, process) {
        return None;
    }
    let lane = process.lanes.first();
    let (first_event, last_event) = index.lane(lane).info().lifetime?;
    let usages = || process.lanes.iter().map(|lane| *index.lane(lane).usage());
    let ready = usages().find_map(|usage| usage.init_end).unwrap_or(first_event);
    let done = usages().find_map(|usage| usage.finalize_start).unwrap_or(last_event);
    Some(Phases { ready: LastRank { time: ready, lane }, done: LastRank { time: done, lane } })
}

pub(super) fn calls_mpi(index: &Index, process: &Process) -> bool {
    let is_thread = |lane: &LaneId| index.definitions.lane(*lane).kind != LaneKind::Stream;
    process.lanes.iter().filter(is_thread).any(|lane| index.lane(lane).info().mpi_ns > 0)
}
