//! Sums of waits. Each page stores its own, and a query adds them up.

use crate::analysis::query::RowTarget;
use crate::analysis::run::Threads;
use crate::model::{Cause, EventPosition, LaneId, RegionId, Span, Wait, WaitKind};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::hash::Hash;

/// This many of the longest waits are listed one by one.
const LONGEST_KEPT: usize = 100;
/// The list of the longest waits grows to this length before it is sorted and cut.
const LONGEST_BUFFERED: usize = 8 * LONGEST_KEPT;

/// The sum of some waits, or of the parts of them that have one cause.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::analysis) struct WaitTotal {
    /// A sum over many ranks can outgrow 64 bits.
    pub ns: i128,
    /// The number of waits. The parts that causes have are not counted.
    pub count: u64,
    /// The part of `ns` that is inferred.
    pub inferred_ns: i128,
    pub largest: LargestWait,
}

/// The wait that contributes most to a total. Clicking the total's row selects it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::analysis) struct LargestWait {
    /// How much it contributes.
    pub ns: i64,
    /// It is in no call if a thread is idle.
    pub position: EventPosition,
}

impl LargestWait {
    /// Returns what a click selects: the call, or the time in which a thread is idle.
    pub fn target(&self) -> RowTarget {
        let EventPosition { lane, time, open_calls, .. } = self.position;
        if open_calls == 0 {
            return RowTarget::TimeRange(Span::new(time, time + self.ns.max(1)), Some(lane));
        }
        RowTarget::CallAround(self.position)
    }

    /// Of equal contributions, the earliest ranks highest, and then that of the lowest lane.
    #[inline]
    pub(super) fn precedence(&self) -> impl Ord + use<> {
        (self.ns, Reverse(self.position.time), Reverse(self.position.lane))
    }
}

impl WaitTotal {
    /// Returns the total of `ns` nanoseconds of one wait.
    #[inline]
    pub(super) fn of(wait: &Wait, ns: i64) -> WaitTotal {
        WaitTotal {
            ns: ns.into(),
            count: 1,
            inferred_ns: if wait.is_inferred { ns.into() } else { 0 },
            largest: LargestWait { ns, position: wait.position() },
        }
    }

    #[inline]
    pub fn add(&mut self, other: &WaitTotal) {
        self.ns += other.ns;
        self.count += other.count;
        self.inferred_ns += other.inferred_ns;
        if other.largest.precedence() > self.largest.precedence() {
            self.largest = other.largest;
        }
    }
}

/// One total for each key.
#[derive(Serialize, Deserialize)]
pub(in crate::analysis) struct TotalsByKey<K: Hash + Eq>(FxHashMap<K, WaitTotal>);

impl<K: Hash + Eq> Default for TotalsByKey<K> {
    fn default() -> Self {
        TotalsByKey(FxHashMap::default())
    }
}

impl<K: Hash + Eq> TotalsByKey<K> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn add(&mut self, key: K, total: WaitTotal) {
        match self.0.entry(key) {
            Entry::Occupied(entry) => entry.into_mut().add(&total),
            Entry::Vacant(entry) => {
                entry.insert(total);
            }
        }
    }

    pub fn add_all(&mut self, mut other: TotalsByKey<K>) {
        for (key, total) in other.drain() {
            self.add(key, total);
        }
    }

    /// Removes all totals, in no particular order.
    pub fn drain(&mut self) -> impl Iterator<Item = (K, WaitTotal)> {
        self.0.drain()
    }

    /// Returns the sum of all totals, or `None` if there are none.
    pub fn sum(&self) -> Option<WaitTotal> {
        let mut totals = self.0.values();
        let mut sum = *totals.next()?;
        for total in totals {
            sum.add(total);
        }
        Some(sum)
    }

    /// Adds the totals up by a coarser key, and returns the largest first.
    pub fn group_by<G: Hash + Ord + Copy>(&self, group: impl Fn(&K) -> G) -> Vec<(G, WaitTotal)> {
        let mut groups = TotalsByKey::default();
        for (key, total) in &self.0 {
            groups.add(group(key), *total);
        }
        let mut groups: Vec<_> = groups.drain().collect();
        groups.sort_unstable_by_key(|(key, total)| (Reverse(total.ns), *key));
        groups
    }
}

/// Sums that a page stores, and that can also be computed from some of its waits.
pub(in crate::analysis::waits) trait PageSums: Default {
    type Finished;
    const NEEDS_CAUSES: bool;

    /// Adds a wait, of which `ns` nanoseconds lie in the range.
    fn push(&mut self, wait: &Wait, causes: &[Cause], ns: i64, threads: &Threads);

    fn finish(self) -> Self::Finished;
}

/// Where a wait happens, and of which pattern it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(in crate::analysis) struct WaitKey {
    pub lane: LaneId,
    pub kind: WaitKind,
    pub region: RegionId,
}

#[derive(Serialize, Deserialize)]
pub(in crate::analysis) struct LongWait {
    pub wait: Wait,
    /// The part of the wait that lies in the range.
    pub ns: i64,
}

/// Waiting time, by where it is spent.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::analysis) struct WaitSums {
    pub totals: TotalsByKey<WaitKey>,
    /// The longest waits, the longest first.
    pub longest: Vec<LongWait>,
    /// A wait that is shorter than this cannot be among the longest.
    longest_threshold_ns: i64,
}

impl WaitSums {
    pub fn merged(mut self, other: WaitSums) -> WaitSums {
        self.totals.add_all(other.totals);
        self.longest.extend(other.longest);
        self.finish()
    }

    fn keep_longest(&mut self) {
        self.longest
            .sort_unstable_by_key(|long| (Reverse(long.ns), long.wait.start, long.wait.lane));
        self.longest.truncate(LONGEST_KEPT);
        self.longest_threshold_ns = self.longest.get(LONGEST_KEPT - 1).map_or(0, |last| last.ns);
    }
}

impl PageSums for WaitSums {
    type Finished = WaitSums;
    const NEEDS_CAUSES: bool = false;

    #[inline]
    fn push(&mut self, wait: &Wait, _causes: &[Cause], ns: i64, _threads: &Threads) {
        let key = WaitKey { lane: wait.lane, kind: wait.kind, region: wait.region() };
        self.totals.add(key, WaitTotal::of(wait, ns));
        if ns >= self.longest_threshold_ns {
            self.longest.push(LongWait { wait: *wait, ns });
            if self.longest.len() >= LONGEST_BUFFERED {
                self.keep_longest();
            }
        }
    }

    fn finish(mut self) -> WaitSums {
        self.keep_longest();
        self
    }
}

/// A region on one lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(in crate::analysis) struct LaneRegion {
    pub lane: LaneId,
    pub region: RegionId,
}
