//! Lists the root causes in a scope, the largest first. With many ranks, the totals by rank and
//! region outgrow the memory, so this sorts twice on disk: by key to add them up, and then by size.

use crate::analysis::query::QueryContext;
use crate::analysis::waits::stored::{LaneRegion, LargestWait, WaitTotal, Waits};
use crate::model::{EventPosition, LaneId, Rank, RegionId, Result, Time};
use crate::store::{ExternalSorter, Packed, SortRecord, pair, unpair};
use std::cmp::Reverse;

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

impl Waits {
    /// Visits the total of each group of causes, the largest first, with its share of all waiting.
    pub(in crate::analysis::waits) fn for_each_cause_by_size(
        &self,
        context: &QueryContext,
        group_of: impl Fn(LaneRegion) -> RankRegion + Sync,
        mut visit: impl FnMut(CauseTotal, f64) -> Result<()>,
    ) -> Result<()> {
        let scratch_files = context.index.scratch(1)?;
        let mut scratch = scratch_files.writer();
        let memory_per_sorter = context.memory_bytes / 2;

        let mut by_group = ExternalSorter::new(memory_per_sorter);
        self.for_each_partial_total(
            context,
            |cause| Some(group_of(cause.source())),
            |group, total| by_group.push(CauseTotal { group, total }, &mut scratch),
        )?;
        let by_group = by_group.finish(&mut scratch)?;

        let mut by_size = ExternalSorter::new(memory_per_sorter);
        let mut all_ns = 0.0;
        let mut parts = by_group.read(&scratch_files)?;
        while let Some(mut cause) = parts.next_record()? {
            context.cancel.check()?;
            while let Some(part) = parts.next_if(|part| part.group == cause.group)? {
                cause.total.add(&part.total);
            }
            all_ns += cause.total.ns as f64;
            by_size.push(LargestFirst(cause), &mut scratch);
        }
        let by_size = by_size.finish(&mut scratch)?;

        let mut causes = by_size.read(&scratch_files)?;
        while let Some(LargestFirst(cause)) = causes.next_record()? {
            visit(cause, cause.total.ns as f64 / all_ns)?;
        }
        Ok(())
    }
}

/// Sorts by group. The other fields only break ties.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::analysis::waits) struct GroupOrder {
    group: RankRegion,
    ns: Reverse<i128>,
    count: u64,
    inferred_ns: i128,
    largest_ns: i64,
    lane: LaneId,
    time: Time,
    open_calls: u32,
    enter_index: u64,
}

impl SortRecord for CauseTotal {
    type Key = GroupOrder;

    fn key(&self) -> GroupOrder {
        let WaitTotal { ns, count, inferred_ns, largest } = self.total;
        let EventPosition { lane, time, open_calls, enter_index } = largest.position;
        GroupOrder {
            group: self.group,
            ns: Reverse(ns),
            count,
            inferred_ns,
            largest_ns: largest.ns,
            lane,
            time,
            open_calls,
            enter_index,
        }
    }
}

impl Packed for CauseTotal {
    type Words = [u64; 9];
    const DELTA_WORDS: usize = 9;
    const CHUNK_BYTES: usize = 8 << 10;

    fn pack(&self) -> Self::Words {
        let WaitTotal { ns, count, inferred_ns, largest } = self.total;
        let EventPosition { lane, time, open_calls, enter_index } = largest.position;
        [
            pair(self.group.region.0, self.group.rank.0),
            ns as u64,
            count,
            inferred_ns as u64,
            pair((ns >> 64) as u32, (inferred_ns >> 64) as u32),
            largest.ns as u64,
            pair(lane.0, open_calls),
            time.0 as u64,
            enter_index,
        ]
    }

    fn unpack(words: &Self::Words) -> CauseTotal {
        let [
            group,
            ns,
            count,
            inferred_ns,
            high_bits,
            largest_ns,
            lane_and_open_calls,
            time,
            enter_index,
        ] = *words;
        let (region, rank) = unpair(group);
        let (high_ns, high_inferred_ns) = unpair(high_bits);
        let ns = i128::from(high_ns) << 64 | i128::from(ns);
        let inferred_ns = i128::from(high_inferred_ns) << 64 | i128::from(inferred_ns);
        let (lane, open_calls) = unpair(lane_and_open_calls);
        let position =
            EventPosition { lane: LaneId(lane), time: Time(time as i64), open_calls, enter_index };
        let largest = LargestWait { ns: largest_ns as i64, position };
        CauseTotal {
            group: RankRegion { rank: Rank(rank), region: RegionId(region) },
            total: WaitTotal { ns, count, inferred_ns, largest },
        }
    }
}

/// The whole total of a group. Each group has one, so the group breaks all ties.
#[derive(Clone, Copy)]
struct LargestFirst(CauseTotal);

impl SortRecord for LargestFirst {
    type Key = (Reverse<i128>, RankRegion);

    fn key(&self) -> Self::Key {
        (Reverse(self.0.total.ns), self.0.group)
    }
}

impl Packed for LargestFirst {
    type Words = <CauseTotal as Packed>::Words;
    const DELTA_WORDS: usize = CauseTotal::DELTA_WORDS;
    const CHUNK_BYTES: usize = CauseTotal::CHUNK_BYTES;

    fn pack(&self) -> Self::Words {
        self.0.pack()
    }

    fn unpack(words: &Self::Words) -> LargestFirst {
        LargestFirst(CauseTotal::unpack(words))
    }
}
