//! Cuts the run into start-up, the main part, and shut-down.

use crate::model::{LaneId, Process, Span, Time};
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
    process.lanes.iter().any(|lane| index.lane(lane).info().mpi_ns > 0)
}
