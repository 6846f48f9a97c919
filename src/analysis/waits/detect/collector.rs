//! What the sources give their dependencies to. The waits and the replay each have a collector.

use super::dependency::{Arrival, Dependency, Meeting};
use crate::model::{Call, CommId, Definitions, LaneId, RegionId, Span, Time};

/// The moment at which the last member enters an operation that blocks all members until then.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::analysis) struct SyncPoint {
    pub time: Time,
    pub comm: CommId,
}

impl SyncPoint {
    /// Returns one that is shared with every lane that has a point at the same time.
    pub(super) fn at(time: Time) -> SyncPoint {
        SyncPoint { time, comm: CommId::UNDEFINED }
    }

    #[inline]
    pub fn includes_all_ranks(&self, definitions: &Definitions) -> bool {
        definitions.comm_size(self.comm) == definitions.processes.len().max(2)
    }
}

/// A time for which a lane holds a lock.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Hold {
    pub holder: LaneId,
    pub span: Span,
}

pub(in crate::analysis) trait Collector: Default + Send {
    /// Whether it also wants the dependencies on a partner that was in time. They cause no wait in
    /// the recorded run, but they can in a changed one.
    const WANTS_ALL: bool;
    /// Whether it goes on to ask what the lanes did before their waits.
    const LOOKS_BACK: bool = !Self::WANTS_ALL;

    fn add(&mut self, dependency: Dependency);

    /// Adds the dependency on the last of those who hold a lock while a lane asks for it.
    fn add_for_lock(&mut self, dependency: Dependency, _holds: Vec<Hold>) {
        self.add(dependency);
    }

    /// Keeps the arrivals at one operation, so that each of its dependencies can refer to them.
    fn add_meeting(&mut self, _arrivals: impl Iterator<Item = Arrival>) -> Meeting {
        Meeting::NONE
    }

    fn add_sync_point(&mut self, _lane: LaneId, _point: SyncPoint) {}

    /// Notes that a call of this region has a partner in the trace.
    fn note_known_partner(&mut self, _region: RegionId) {}

    /// Notes that `unexplained_ns` of a call may be waiting for a partner that the trace lacks.
    fn note_missing_partner(&mut self, lane: LaneId, call: Call, unexplained_ns: i64);

    /// Notes an operation that finishes outside any MPI call.
    fn note_outside_mpi(&mut self);
}
