//! Sums of waits and of their root causes. Each page stores its own, and a query adds them up.

use crate::analysis::query::RowTarget;
use crate::analysis::run::Threads;
use crate::model::{
    Cause, CauseSource, EventPosition, LaneId, Lanes, Mechanism, RegionId, Span, Time, Wait,
    WaitKind, apportion,
};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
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
    fn precedence(&self) -> impl Ord + use<> {
        (self.ns, Reverse(self.position.time), Reverse(self.position.lane))
    }
}

impl WaitTotal {
    /// Returns the total of `ns` nanoseconds of one wait.
    #[inline]
    fn of(wait: &Wait, ns: i64) -> WaitTotal {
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
    type Finished: Send + Serialize + DeserializeOwned;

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

/// A root cause, and how it is related to the waits that it is summed over. It is one word, because
/// most of the work of summing is to look it up.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::analysis) struct CauseKey(u64);

impl CauseKey {
    // Above these two is a `CauseSource`.
    const IS_DIRECT: u64 = 1;
    const WAITERS_COUNT: u64 = 1 << 1;
    const FLAG_BITS: u32 = 2;

    #[inline]
    pub fn new(cause: &Cause, waiter: Waiter) -> CauseKey {
        let is_direct = waiter.partners.contains(cause.source.lane())
            || cause.source.mechanism() == Mechanism::Lock;
        let flags =
            u64::from(is_direct) * Self::IS_DIRECT + u64::from(waiter.counts) * Self::WAITERS_COUNT;
        CauseKey(cause.source.0 << Self::FLAG_BITS | flags)
    }

    #[inline]
    pub fn source(self) -> LaneRegion {
        LaneRegion { lane: self.unpacked().lane(), region: self.unpacked().region() }
    }

    #[inline]
    pub fn mechanism(self) -> Mechanism {
        self.unpacked().mechanism()
    }

    /// Whether the waits are for that very lane, and so end when the delay does.
    #[inline]
    pub fn is_direct(self) -> bool {
        self.0 & Self::IS_DIRECT != 0
    }

    /// Whether the waiting lanes count as resources of the run.
    #[inline]
    pub fn waiters_count(self) -> bool {
        self.0 & Self::WAITERS_COUNT != 0
    }

    #[inline]
    fn unpacked(self) -> CauseSource {
        CauseSource(self.0 >> Self::FLAG_BITS)
    }
}

/// What a `CauseKey` takes from the waiting lane.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::analysis) struct Waiter {
    /// The lane that it waits for, with the host threads and streams that work hand in hand with it.
    pub partners: Lanes,
    pub counts: bool,
}

impl Waiter {
    #[inline]
    pub fn of(wait: &Wait, threads: &Threads) -> Waiter {
        let partners = threads.linked_lanes(wait.partner).unwrap_or(Lanes::one(wait.partner));
        Waiter { partners, counts: threads.loses_by(wait) }
    }
}

/// Waiting time, by its root cause.
///
/// Consecutive waits often have the same causes. Such a batch is summed first, and is then divided
/// among its causes only once.
#[derive(Default)]
pub(in crate::analysis::waits) struct CauseSums {
    pub totals: TotalsByKey<CauseKey>,
    batch_causes: Vec<Cause>,
    batch_waiter: Waiter,
    batch_total: Option<WaitTotal>,
}

/// Finished sums are only gone through, so they are a list.
pub(in crate::analysis::waits) type CauseTotals = Vec<(CauseKey, WaitTotal)>;

impl PageSums for CauseSums {
    type Finished = CauseTotals;

    #[inline]
    fn push(&mut self, wait: &Wait, causes: &[Cause], ns: i64, threads: &Threads) {
        let total = WaitTotal::of(wait, ns);
        let waiter = Waiter::of(wait, threads);
        if let Some(batch) = &mut self.batch_total
            && batch.ns < Time::MAX.0.into()
            && self.batch_waiter == waiter
            && self.batch_causes == causes
            && wait.is_inferred == (batch.inferred_ns > 0)
        {
            batch.add(&total);
        } else {
            self.end_batch();
            self.batch_causes.extend_from_slice(causes);
            self.batch_waiter = waiter;
            self.batch_total = Some(total);
        }
    }

    fn finish(mut self) -> CauseTotals {
        self.end_batch();
        self.totals.drain().collect()
    }
}

impl CauseSums {
    fn end_batch(&mut self) {
        let Some(batch) = self.batch_total.take() else { return };
        let share_of_largest = batch.largest.ns as f64 / batch.ns as f64;
        apportion(batch.ns as i64, &self.batch_causes, |cause, ns| {
            let total = WaitTotal {
                ns: ns.into(),
                count: batch.count,
                inferred_ns: batch.inferred_ns.min(ns.into()),
                largest: LargestWait { ns: (ns as f64 * share_of_largest) as i64, ..batch.largest },
            };
            self.totals.add(CauseKey::new(cause, self.batch_waiter), total);
        });
        self.batch_causes.clear();
    }
}
