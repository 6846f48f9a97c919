//! The recent waits and synchronisation points of one lane.

use super::cause_list::CauseRange;
use crate::analysis::waits::detect::{Hold, SyncPoint, merge_if_same_call};
use crate::model::{LaneId, RegionId, Span, Time, Wait, WaitKind};
use rustc_hash::FxHashMap;

/// A lane remembers this many synchronisation points from earlier slices.
pub(super) const SYNC_POINTS_KEPT: usize = 16;

/// A list keeps its memory for the next slice, unless that is this many times what it has needed.
const SPARE_CAPACITY_FACTOR: usize = 2;

/// What later waits need to know about an earlier one.
pub(super) struct PastWait {
    pub span: Span,
    pub resumed: Time,
    pub kind: WaitKind,
    pub region: RegionId,
    pub partner: LaneId,
    /// Its root causes. The range is empty until the wait has been explained.
    pub causes: CauseRange,
    /// Whether its causes are those that a pass from the start of the run finds.
    pub is_certain: bool,
}

impl PastWait {
    /// Returns how far this wait has put its lane behind another within `interval`. While the other
    /// waits too, in one of `other_waits`, neither falls behind.
    #[inline]
    pub fn lag_ns(&self, interval: Span, other_waits: &[PastWait]) -> i64 {
        let part = self.span.intersect(interval);
        let first = other_waits.partition_point(|other| other.span.end <= part.start);
        let overlapping =
            other_waits[first..].iter().take_while(|other| other.span.start < part.end);
        part.ns() - overlapping.map(|other| other.span.intersect(part).ns()).sum::<i64>()
    }
}

/// A wait moves from `candidates` to `current` when its lane goes on, and stays in `waits` for a while
/// after it has been explained.
#[derive(Default)]
pub(super) struct LaneHistory {
    /// Detected waits whose calls may get more. A call has one for each operation that it waits
    /// for.
    pub candidates: Vec<Wait>,
    /// The waits that end in the current slice, one for each call. They are not yet explained.
    pub current: Vec<Wait>,
    /// The recent waits, in time order. The last are those of `current`.
    pub waits: Vec<PastWait>,
    /// The waits that ended by this time have been dropped from `waits`.
    pub forgotten_until: Time,
    pub sync_points: Vec<SyncPoint>,
    /// For each wait for a lock, by its start, those who hold the lock meanwhile.
    pub holds: FxHashMap<Time, Vec<Hold>>,
}

impl LaneHistory {
    /// Chooses one wait for each call, and makes those current that end before `slice_end`.
    pub fn begin_slice(&mut self, slice_end: Time) {
        let mut waits = std::mem::take(&mut self.candidates);
        // A flush that begins with a call comes first: the call cannot wait until it is over.
        waits.sort_by_key(|wait| 2 * wait.start.0 + i64::from(!wait.kind.is_for_tracer()));
        waits.dedup_by(|next, kept| merge_if_same_call(kept, next));
        self.remove_overlaps(&mut waits);
        let ended_count = waits.partition_point(|wait| wait.resumed < slice_end);
        self.candidates = waits.drain(ended_count..).collect();
        self.current = waits;

        self.waits.extend(self.current.iter().map(|wait| PastWait {
            span: wait.span(),
            resumed: wait.resumed,
            kind: wait.kind,
            region: wait.region(),
            partner: wait.partner,
            causes: CauseRange::default(),
            is_certain: true,
        }));
        self.sync_points.sort();
        self.sync_points.dedup();
    }

    /// Cuts from each wait what overlaps those before it, and makes the lane go on in their order.
    fn remove_overlaps(&self, waits: &mut Vec<Wait>) {
        let last = self.waits.last();
        let mut busy_until = last.map_or(self.forgotten_until, |past| past.span.end);
        let mut resumed = last.map_or(Time::ZERO, |past| past.resumed);
        waits.retain_mut(|wait| {
            let end = wait.end();
            if end <= busy_until {
                return false;
            }
            wait.start = wait.start.max(busy_until);
            wait.duration_ns = end - wait.start;
            wait.resumed = wait.resumed.max(resumed);
            busy_until = end;
            resumed = wait.resumed;
            true
        });
    }

    /// Returns the position in `waits` of the first current wait.
    pub fn first_current(&self) -> usize {
        self.waits.len() - self.current.len()
    }

    /// Forgets all but the last `waits_kept` waits. Call it once the current waits are explained.
    pub fn end_slice(&mut self, waits_kept: usize) {
        let dropped_waits = self.waits.len().saturating_sub(waits_kept);
        if let Some(last_dropped) = self.waits[..dropped_waits].last() {
            self.forgotten_until = last_dropped.span.end;
        }
        let needed = SPARE_CAPACITY_FACTOR * self.current.len();
        self.waits.drain(..dropped_waits);
        self.waits.shrink_to(needed + 2 * waits_kept);

        let dropped_sync_points = self.sync_points.len().saturating_sub(SYNC_POINTS_KEPT);
        self.sync_points.drain(..dropped_sync_points);
        // The next candidates go where these were. Fresh pages cost more than the work done in them.
        self.current.clear();
        self.current.shrink_to(needed);
        self.current.append(&mut self.candidates);
        self.candidates = std::mem::take(&mut self.current);
        let next_start = self.candidates.first().map_or(Time::MAX, |wait| wait.start);
        self.holds.retain(|&start, _| start >= next_start);
    }
}
