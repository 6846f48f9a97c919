//! Lists the root causes in a scope, the largest first. With many ranks, the totals by rank and
//! region outgrow the memory, so they are sorted on disk, unless only the first are wanted.

use super::cause_totals::CausesByPage;
use crate::analysis::query::QueryContext;
use crate::analysis::waits::stored::{LargestWait, WaitTotal};
use crate::model::{EventPosition, LaneId, Rank, RegionId, Result, Time};
use crate::store::{ExternalSorter, Packed, SortRecord, pair, unpair};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::analysis::waits) struct RankRegion {
    pub rank: Rank,
    pub region: RegionId,
}

/// The waiting that one group of causes brings about.
#[derive(Clone, Copy)]
pub(in crate::analysis::waits) struct CauseTotal {
    pub group: RankRegion,
    pub total: WaitTotal,
}

impl CausesByPage<'_> {
    /// Visits the total of each region on each rank, the largest first, with its share of all
    /// waiting. After `max_count` of them it may stop.
    pub(in crate::analysis::waits) fn for_each_by_size(
        &self,
        context: &QueryContext,
        max_count: usize,
        visit: impl FnMut(CauseTotal, f64) -> Result<()>,
    ) -> Result<()> {
        if max_count < context.memory_bytes / size_of::<CauseTotal>() / Largest::SPARE_FACTOR {
            self.visit_largest(context, max_count, visit)
        } else {
            self.visit_all_sorted(context, visit)
        }
    }

    fn visit_largest(
        &self,
        context: &QueryContext,
        count: usize,
        mut visit: impl FnMut(CauseTotal, f64) -> Result<()>,
    ) -> Result<()> {
        let largest = Mutex::new(Largest { count, totals: Vec::new(), threshold: None });
        let all_ns = self.for_each_range(context, |totals| {
            largest.lock().unwrap_or_else(PoisonError::into_inner).add(totals);
        })?;
        let mut largest = largest.into_inner().unwrap_or_else(PoisonError::into_inner);
        largest.cut();
        largest.totals.sort_unstable_by_key(CauseTotal::key);
        for cause in largest.totals {
            visit(cause, cause.total.ns as f64 / all_ns as f64)?;
        }
        Ok(())
    }

    fn visit_all_sorted(
        &self,
        context: &QueryContext,
        mut visit: impl FnMut(CauseTotal, f64) -> Result<()>,
    ) -> Result<()> {
        let scratch = context.index.scratch(1)?;
        let sorting = Mutex::new((ExternalSorter::new(context.memory_bytes), scratch.writer()));
        let all_ns = self.for_each_range(context, |mut totals| {
            // The sorter then only has to merge.
            totals.sort_unstable_by_key(CauseTotal::key);
            let (sorter, out) = &mut *sorting.lock().unwrap_or_else(PoisonError::into_inner);
            for cause in totals {
                sorter.push(cause, out);
            }
        })?;

        let (sorter, mut out) = sorting.into_inner().unwrap_or_else(PoisonError::into_inner);
        let sorted = sorter.finish(&mut out)?;
        let mut causes = sorted.read(&scratch)?;
        while let Some(cause) = causes.next_record()? {
            visit(cause, cause.total.ns as f64 / all_ns as f64)?;
        }
        Ok(())
    }

    /// Gives the totals of each range of ranks to `take`, in parallel. Returns the sum of all.
    fn for_each_range(
        &self,
        context: &QueryContext,
        take: impl Fn(Vec<CauseTotal>) + Sync,
    ) -> Result<i128> {
        let take_range = |lanes| -> Result<i128> {
            let mut totals = self.totals_on(lanes, |key| {
                let source = key.source();
                let rank = context.definitions().lane(source.lane).rank;
                Some(RankRegion { rank, region: source.region })
            })?;
            let totals = totals.drain().map(|(group, total)| CauseTotal { group, total });
            let totals = Vec::from_iter(totals);
            let range_ns = totals.iter().map(|cause| cause.total.ns).sum();
            take(totals);
            Ok(range_ns)
        };
        self.lane_ranges().into_par_iter().map(take_range).sum()
    }
}

/// Keeps the `count` largest totals, by quickselect on a buffer.
struct Largest {
    count: usize,
    totals: Vec<CauseTotal>,
    /// The key of the largest total that has been dropped.
    threshold: Option<<CauseTotal as SortRecord>::Key>,
}

impl Largest {
    /// The buffer is cut when it has this many times `count`.
    const SPARE_FACTOR: usize = 2;

    fn add(&mut self, totals: Vec<CauseTotal>) {
        for cause in totals {
            if self.threshold.is_none_or(|threshold| cause.key() < threshold) {
                self.totals.push(cause);
            }
            if self.totals.len() >= Self::SPARE_FACTOR * self.count {
                self.cut();
            }
        }
    }

    fn cut(&mut self) {
        if self.totals.len() > self.count {
            let (_, dropped, _) =
                self.totals.select_nth_unstable_by_key(self.count, CauseTotal::key);
            self.threshold = Some(dropped.key());
            self.totals.truncate(self.count);
        }
    }
}

impl SortRecord for CauseTotal {
    /// Each group has one total, so the group breaks all ties.
    type Key = (Reverse<i128>, RankRegion);

    fn key(&self) -> Self::Key {
        (Reverse(self.total.ns), self.group)
    }
}

impl Packed for CauseTotal {
    type Words = [u64; 8];
    const DELTA_WORDS: usize = 8;
    const CHUNK_BYTES: usize = 8 << 10;

    fn pack(&self) -> Self::Words {
        let WaitTotal { ns, inferred_ns, largest, .. } = self.total;
        let EventPosition { lane, time, open_calls, enter_index } = largest.position;
        [
            pair(self.group.region.0, self.group.rank.0),
            ns as u64,
            inferred_ns as u64,
            pair((ns >> 64) as u32, (inferred_ns >> 64) as u32),
            largest.ns as u64,
            pair(lane.0, open_calls),
            time.0 as u64,
            enter_index,
        ]
    }

    fn unpack(words: &Self::Words) -> CauseTotal {
        let [group, ns, inferred_ns, high_bits, largest_ns, place, time, enter_index] = *words;
        let (region, rank) = unpair(group);
        let (high_ns, high_inferred_ns) = unpair(high_bits);
        let ns = i128::from(high_ns) << 64 | i128::from(ns);
        let inferred_ns = i128::from(high_inferred_ns) << 64 | i128::from(inferred_ns);
        let (lane, open_calls) = unpair(place);
        let position =
            EventPosition { lane: LaneId(lane), time: Time(time as i64), open_calls, enter_index };
        let largest = LargestWait { ns: largest_ns as i64, position };
        CauseTotal {
            group: RankRegion { rank: Rank(rank), region: RegionId(region) },
            total: WaitTotal { ns, count: 0, inferred_ns, largest },
        }
    }
}
