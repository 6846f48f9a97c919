//! Collects the candidate waits, and the points at which lanes synchronise.

use super::collector::{Collector, Hold, SyncPoint};
use super::dependency::Dependency;
use crate::analysis::waits::stored::KnownPartners;
use crate::model::{Call, LaneId, RegionId, Wait, WaitKind};
use std::cmp::Reverse;

/// A wait for a lock is blamed on at most this many of the holds during it, the longest ones.
const MAX_HOLDS_PER_WAIT: usize = 8;

#[derive(Default)]
pub(in crate::analysis::waits) struct Detected {
    /// A call may have several candidates, one for each operation that it waits for.
    pub waits: Vec<Wait>,
    /// The waits for a lock, each with those who hold it meanwhile.
    pub lock_waits: Vec<(Wait, Vec<Hold>)>,
    pub sync_points: Vec<(LaneId, SyncPoint)>,
    pub partners: KnownPartners,
    /// The number of operations that finish outside any MPI call, and so cannot be measured.
    pub outside_mpi: u64,
}

impl Collector for Detected {
    const WANTS_ALL: bool = false;

    /// Adds the wait that a dependency causes, or merges it with the last one if that is of the same
    /// call. The messages of one call mostly follow each other, so this leaves far fewer to sort.
    #[inline]
    fn add(&mut self, dependency: Dependency) {
        let Some(wait) = dependency.to_wait() else { return };
        let is_merged = self.waits.last_mut().is_some_and(|last| merge_if_same_call(last, &wait));
        if !is_merged {
            self.waits.push(wait);
        }
    }

    fn add_for_lock(&mut self, dependency: Dependency, mut holds: Vec<Hold>) {
        let Some(wait) = dependency.to_wait() else { return };
        for hold in &mut holds {
            hold.span = hold.span.intersect(wait.span());
        }
        holds.retain(|hold| !hold.span.is_empty());
        holds.sort_by_key(|hold| Reverse(hold.span.ns()));
        holds.truncate(MAX_HOLDS_PER_WAIT);
        holds.shrink_to_fit();
        self.lock_waits.push((wait, holds));
    }

    #[inline]
    fn add_sync_point(&mut self, lane: LaneId, point: SyncPoint) {
        self.sync_points.push((lane, point));
    }

    #[inline]
    fn note_known_partner(&mut self, region: RegionId) {
        self.partners.add_known(region);
    }

    fn note_missing_partner(&mut self, _: LaneId, call: Call, unexplained_ns: i64) {
        self.partners.add_missing(call.region, unexplained_ns);
    }

    fn note_outside_mpi(&mut self) {
        self.outside_mpi += 1;
    }
}

/// Returns whether two candidates are of the same call. If so, `kept` becomes the one that counts,
/// because a call waits only once.
#[inline]
pub(in crate::analysis::waits) fn merge_if_same_call(kept: &mut Wait, other: &Wait) -> bool {
    let call_of = |wait: &Wait| wait.call.map(|call| call.enter_index);
    let is_same_call = kept.start == other.start
        && kept.lane == other.lane
        && call_of(kept) == call_of(other)
        && kept.kind.is_for_tracer() == other.kind.is_for_tracer();
    if is_same_call && precedence(other) > precedence(kept) {
        *kept = *other;
    }
    is_same_call
}

/// Ranks the candidates of one call: late senders highest, late receivers lowest, and within those
/// classes by length. The other fields break ties, so that the order of detection does not matter.
fn precedence(wait: &Wait) -> impl Ord + use<> {
    let is_late_sender = wait.kind == WaitKind::LateSender;
    let is_late_receiver = wait.kind == WaitKind::LateReceiver;
    let tie_breaker = (wait.partner, wait.comm, wait.tag, wait.is_inferred, wait.kind);
    (is_late_sender, !is_late_receiver, wait.duration_ns, wait.resumed, tie_breaker)
}
