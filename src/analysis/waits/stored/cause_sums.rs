//! Sums of waits by their root causes. A page stores its own sorted by lane, so that a query can go
//! through a few lanes at a time.

use super::totals::{LaneRegion, LargestWait, PageSums, WaitTotal};
use crate::analysis::run::Threads;
use crate::model::{
    Cause, CauseSource, EventPosition, LaneId, Lanes, Mechanism, Time, Wait, apportion,
};
use crate::store::{Bounds, Packed, RecordWriter, SegmentWriter, Series, pair, unpair};
use prefetch_index::prefetch_index;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A root cause, and how it is related to the waits that it is summed over. It is one word, because
/// most of the work of summing is to look it up. Keys sort by their lanes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

/// The waiting that one cause brings about on one page.
#[derive(Clone, Copy)]
pub(in crate::analysis::waits) struct CauseSum {
    pub key: CauseKey,
    ns: i64,
    inferred_ns: i64,
    largest: LargestWait,
}

impl CauseSum {
    #[inline]
    pub fn total(&self) -> WaitTotal {
        let CauseSum { ns, inferred_ns, largest, .. } = *self;
        WaitTotal { ns: ns.into(), count: 0, inferred_ns: inferred_ns.into(), largest }
    }

    pub fn write_all(sums: &[CauseSum], out: &mut SegmentWriter) -> Series {
        let mut records = RecordWriter::default();
        for sum in sums {
            records.push(sum, out);
        }
        records.finish(out)
    }
}

impl Packed for CauseSum {
    type Words = [u64; 9];
    const DELTA_WORDS: usize = 7;
    const CHUNK_BYTES: usize = 16 << 10;

    #[inline(always)]
    fn pack(&self) -> Self::Words {
        let (rest_of_key, source_lane) = unpair(self.key.0);
        let EventPosition { lane, time, open_calls, enter_index } = self.largest.position;
        [
            source_lane.into(),
            rest_of_key.into(),
            self.ns as u64,
            self.largest.ns as u64,
            lane.0.into(),
            time.0 as u64,
            enter_index,
            open_calls.into(),
            self.inferred_ns as u64,
        ]
    }

    #[inline(always)]
    fn unpack(words: &Self::Words) -> CauseSum {
        let [
            source_lane,
            rest_of_key,
            ns,
            largest_ns,
            lane,
            time,
            enter_index,
            open_calls,
            inferred_ns,
        ] = *words;
        let position = EventPosition {
            lane: LaneId(lane as u32),
            time: Time(time as i64),
            open_calls: open_calls as u32,
            enter_index,
        };
        CauseSum {
            key: CauseKey(pair(rest_of_key as u32, source_lane as u32)),
            ns: ns as i64,
            inferred_ns: inferred_ns as i64,
            largest: LargestWait { ns: largest_ns as i64, position },
        }
    }

    #[inline(always)]
    fn bounds(&self) -> Bounds {
        Bounds { lanes: Lanes::one(self.key.source().lane), ..Bounds::of(Time::ZERO, Time::ZERO) }
    }
}

/// A `CauseSum` while it grows. It is small, so that those of a page stay in the CPU cache.
#[derive(Clone, Copy, Default)]
struct GrowingSum {
    ns: i64,
    inferred_ns: i64,
    largest_ns: i64,
    /// The position of its largest wait in `CauseSums::largest_waits`.
    largest_wait: usize,
}

/// Waiting time, by its root cause. The waits of one page cannot overflow its sums.
///
/// Consecutive waits often have the same causes. Such a batch is summed first, and is then divided
/// among its causes only once.
#[derive(Default)]
pub(in crate::analysis::waits) struct CauseSums {
    /// Where the sum of each key is in `sums`.
    positions: FxHashMap<CauseKey, u32>,
    sums: Vec<GrowingSum>,
    /// That of each batch so far.
    largest_waits: Vec<EventPosition>,
    batch_causes: Vec<Cause>,
    batch_waiter: Waiter,
    batch_total: Option<WaitTotal>,
    /// Scratch space for `end_batch`.
    shares: Vec<Share>,
}

/// The part of a batch that is due to one cause.
struct Share {
    key: CauseKey,
    ns: i64,
    /// That of its sum.
    position: u32,
}

impl PageSums for CauseSums {
    type Finished = Vec<CauseSum>;
    const NEEDS_CAUSES: bool = true;

    #[inline]
    fn push(&mut self, wait: &Wait, causes: &[Cause], ns: i64, threads: &Threads) {
        let total = WaitTotal::of(wait, ns);
        let waiter = Waiter::of(wait, threads);
        if let Some(batch) = &mut self.batch_total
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

    /// Returns the sums in the order of their keys.
    fn finish(mut self) -> Vec<CauseSum> {
        self.end_batch();
        let mut sorted = Vec::from_iter(self.positions);
        sorted.sort_unstable_by_key(|&(key, _)| key);
        let finished = sorted.into_iter().map(|(key, position)| {
            let sum = self.sums[position as usize];
            let position = self.largest_waits[sum.largest_wait];
            let largest = LargestWait { ns: sum.largest_ns, position };
            CauseSum { key, ns: sum.ns, inferred_ns: sum.inferred_ns, largest }
        });
        finished.collect()
    }
}

impl CauseSums {
    pub fn with_capacity(sum_count: usize) -> CauseSums {
        let positions = FxHashMap::with_capacity_and_hasher(sum_count, FxBuildHasher);
        CauseSums { positions, sums: Vec::with_capacity(sum_count), ..CauseSums::default() }
    }

    pub fn len(&self) -> usize {
        self.sums.len()
    }

    fn end_batch(&mut self) {
        let Some(batch) = self.batch_total.take() else { return };
        let share_of_largest = batch.largest.ns as f64 / batch.ns as f64;
        let largest_wait = self.largest_waits.len();
        self.largest_waits.push(batch.largest.position);
        let inferred_ns = batch.inferred_ns as i64;
        apportion(batch.ns as i64, &self.batch_causes, |cause, ns| {
            let key = CauseKey::new(cause, self.batch_waiter);
            self.shares.push(Share { key, ns, position: 0 });
        });
        self.batch_causes.clear();

        // Most look-ups miss the CPU cache. In a loop of their own, they wait for memory together.
        for share in &mut self.shares {
            share.position = *self.positions.entry(share.key).or_insert_with(|| {
                self.sums.push(GrowingSum { largest_wait, ..GrowingSum::default() });
                self.sums.len() as u32 - 1
            });
            prefetch_index(&self.sums, share.position as usize);
        }
        for Share { ns, position, .. } in self.shares.drain(..) {
            let sum = &mut self.sums[position as usize];
            sum.ns += ns;
            sum.inferred_ns += inferred_ns.min(ns);

            let new = LargestWait { ns: (ns as f64 * share_of_largest) as i64, ..batch.largest };
            if new.ns < sum.largest_ns {
                continue;
            }
            let old = || LargestWait {
                ns: sum.largest_ns,
                position: self.largest_waits[sum.largest_wait],
            };
            if new.ns > sum.largest_ns || new.precedence() > old().precedence() {
                sum.largest_ns = new.ns;
                sum.largest_wait = largest_wait;
            }
        }
    }
}
