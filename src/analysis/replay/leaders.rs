//! Decides which lanes are replayed. Nothing says what a sleeping helper thread or a stream without
//! launches waits for, so it keeps pace with a lane that is replayed: its *leader*.

use crate::analysis::run::{ThreadKind, Threads};
use crate::model::{LaneId, LaneKind, RegionRole, RoleSet};
use crate::store::Index;

const SYNCHRONISING: RoleSet = RoleSet::of(&[
    RegionRole::ThreadBarrier,
    RegionRole::ThreadLock,
    RegionRole::Join,
    RegionRole::ConditionSignal,
]);

/// Has the leader of every lane. One that is replayed is its own.
pub(super) struct Leaders(Vec<LaneId>);

impl Leaders {
    pub fn of(index: &Index, threads: &Threads) -> Leaders {
        let definitions = &index.definitions;
        let lanes = || (0..definitions.lanes.len() as u32).map(LaneId);
        let is_replayed = |lane: LaneId| {
            let reader = index.lane(lane);
            let takes_part = threads.counts(lane)
                || (reader.info().mpi_ns > 0 && definitions.has_mpi)
                || reader.usage().roles.overlaps(SYNCHRONISING);
            let is_thread = definitions.lane(lane).kind == LaneKind::Thread;
            (takes_part && is_thread) || threads.kind(lane) == ThreadKind::Driven
        };
        let replayed: Vec<bool> = lanes().map(is_replayed).collect();
        let last_event = |lane: &LaneId| index.lane(*lane).info().lifetime.map(|(_, last)| last);
        let last_to_end = lanes().filter(|lane| replayed[lane.index()]).max_by_key(last_event);
        let leader_of = |lane: LaneId| {
            let process = &definitions.processes[definitions.lane(lane).rank.index()];
            // A stream's extra lane may show the host's waits, long after the stream's last work.
            let base = definitions.base_lane(lane);
            let is_with_base = last_event(&lane).map(|last| last + -1) <= last_event(&base)
                || index.gpu_work(lane).is_some();
            let candidates =
                [is_with_base.then_some(base), process.lanes.iter().next(), last_to_end];
            candidates.into_iter().flatten().find(|other| replayed[other.index()]).unwrap_or(lane)
        };
        Leaders(lanes().map(leader_of).collect())
    }

    #[inline]
    pub fn of_lane(&self, lane: LaneId) -> LaneId {
        self.0[lane.index()]
    }

    #[inline]
    pub fn is_replayed(&self, lane: LaneId) -> bool {
        self.of_lane(lane) == lane
    }
}
