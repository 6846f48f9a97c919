//! Cuts the run into start-up, the main part, and shut-down.

use crate::model::{LaneId, LaneKind, Process, Span, Time};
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

/// PyTorch records a window of each rank's run. The main part is what all windows share.
fn of_recorded_windows(index: &Index) -> Option<Phases> {
    let processes =
        index.definitions.processes.iter().filter(|_| index.definitions.has_torch_ranks);
    let windows = processes.filter_map(|process| {
        let Span { start, end } = life_with_streams(index, process)?;
        Some([start, end].map(|time| LastRank { time, lane: process.lanes.first() }))
    });
    let windows: Vec<[LastRank; 2]> = windows.collect();
    let ready = windows.iter().map(|[start, _]| *start).max()?;
    let done = windows.iter().map(|[_, end]| *end).filter(|end| end.time > ready.time).min()?;
    Some(Phases { ready, done })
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
