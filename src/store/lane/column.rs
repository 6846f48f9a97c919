//! Adds up the time of each region at each depth in one column of time, and summarises it.
//!
//! Stored summaries and columns that are decoded on demand both come from here, so they cannot
//! disagree. This is the hottest code of the import.

use super::histogram::{Histogram, SparseHistogram};
use super::summary::{Cell, CellPart, FULL_SHARE, SUMMARY_DEPTHS, Summary};
use crate::model::{Group, RegionId, StackEvent, Time};

/// Row 0 is for the innermost call, and each other row for one depth.
const ROWS: usize = SUMMARY_DEPTHS + 1;
/// The groups of a row, `Outside` too, rounded up so that a shift multiplies by it.
const GROUP_STRIDE: usize = (Group::INSIDE.len() + 1).next_power_of_two();
const _: () = assert!(Group::Outside as usize == Group::INSIDE.len());
/// It is a power of two, so that a mask can replace the bounds check.
const GROUP_TIMES: usize = (ROWS * GROUP_STRIDE).next_power_of_two();

#[derive(Clone, Copy)]
struct OpenCall {
    start: Time,
    /// The slot of its region in row 0.
    slot: u32,
}

impl OpenCall {
    /// The start of a call that was open before `ColumnAccumulator::restart`.
    const LONG_AGO: Time = Time(-1);
    /// Fills the depths that were never reached. No region has slot 0: region 0 is `Outside`.
    const UNREACHED: OpenCall = OpenCall { start: OpenCall::LONG_AGO, slot: 0 };
}

/// The time of one group in one row.
#[derive(Clone, Copy, Default)]
struct GroupTime {
    ns: u64,
    /// The time of its dominant region, above that region's inverted id. So the largest of these is
    /// found without a branch, and among equal times it is that of the lowest id.
    dominant: u64,
}

impl GroupTime {
    /// Adds `ns` to the group. `region_ns` is all the time of the region in `slot`, with `ns`.
    #[inline(always)]
    fn add(&mut self, ns: u64, slot: u32, region_ns: u64, region_bits: u32) {
        let region_mask = (1 << region_bits) - 1;
        self.ns += ns;
        self.dominant =
            self.dominant.max(region_ns << region_bits | u64::from(!slot & region_mask));
    }
}

/// Is fed a lane's stack events, and gives the `Summary` of each column.
pub(crate) struct ColumnAccumulator {
    /// A slot is `(row * GROUP_STRIDE + group) << region_bits | region`.
    histogram: Histogram,
    region_bits: u32,
    /// The slot of each region in row 0.
    slot_of: Vec<u32>,
    /// The groups that have any region.
    groups: Vec<Group>,
    /// The histogram by row and group. `close` fills it, and `add` keeps it up to date.
    group_times: Box<[GroupTime; GROUP_TIMES]>,

    /// The depth that row 1 stands for.
    first_depth: usize,
    /// The first `depth` are the open calls. It never shrinks, so a push is a plain store.
    stack: Vec<OpenCall>,
    depth: usize,
    /// So many rows can have time that was added up elsewhere.
    min_rows: usize,
    /// The slot of the innermost region in row 0.
    inner_slot: u32,
    column_start: Time,
    /// The time up to which row 0 has been added up.
    now: Time,
}

impl ColumnAccumulator {
    /// `groups` has the group of each region.
    pub fn new(groups: &[Group]) -> ColumnAccumulator {
        let region_bits = groups.len().next_power_of_two().ilog2();
        let slot_of =
            (0..).zip(groups).map(|(region, &group)| (group as u32) << region_bits | region);
        ColumnAccumulator {
            histogram: Histogram::new((ROWS * GROUP_STRIDE) << region_bits, ROWS << region_bits),
            region_bits,
            slot_of: slot_of.collect(),
            groups: Group::INSIDE.into_iter().filter(|group| groups.contains(group)).collect(),
            group_times: Box::new([GroupTime::default(); GROUP_TIMES]),
            first_depth: 0,
            stack: Vec::new(),
            depth: 0,
            min_rows: 0,
            inner_slot: 0,
            column_start: Time::ZERO,
            now: Time::ZERO,
        }
    }

    /// Forgets everything, and starts a column at `time`, when the calls of `stack` are open.
    pub fn restart(&mut self, time: Time, stack: &[RegionId], first_depth: usize) {
        self.clear();
        self.stack.clear();
        for region in stack {
            let slot = self.slot_of[region.index()];
            self.stack.push(OpenCall { start: OpenCall::LONG_AGO, slot });
        }
        self.depth = stack.len();
        self.min_rows = 0;
        self.inner_slot = self.slot_of[stack.last().unwrap_or(&RegionId::OUTSIDE).index()];
        self.first_depth = first_depth;
        self.skip_to(time);
    }

    /// Returns the position of the row in a slot.
    #[inline(always)]
    fn row_shift(&self) -> u32 {
        self.region_bits + GROUP_STRIDE.ilog2()
    }

    /// Adds the time up to each event to row 0, and each call that ends to the row of its depth.
    pub fn feed(&mut self, events: &[StackEvent]) {
        if self.stack.len() < self.depth + events.len() {
            self.stack.resize(self.depth + events.len(), OpenCall::UNREACHED);
        }
        // As locals, these stay in registers while the histogram is written.
        let row_shift = self.row_shift();
        let first_depth = self.first_depth;
        let column_start = self.column_start;
        let slot_of = &self.slot_of[..];
        let stack = &mut self.stack[..];
        let mut now = self.now;
        let mut depth = self.depth;
        let mut inner_slot = self.inner_slot;
        self.histogram.add_with(|histogram| {
            for event in events {
                histogram.add(inner_slot, (event.time - now) as u64);
                let slot_before = inner_slot;
                now = event.time;
                inner_slot = slot_of[event.inner.index()];
                if event.enters() {
                    stack[depth] = OpenCall { start: now, slot: inner_slot };
                    depth += 1;
                    continue;
                }
                depth -= 1;
                let start = stack[depth].start;
                // A depth before the first wraps around, so one comparison tests both ends.
                let shown_depth = depth.wrapping_sub(first_depth);
                if shown_depth < SUMMARY_DEPTHS {
                    // A call of no duration counts as a nanosecond, so that it can be seen.
                    let ns = if start == now { 1 } else { now - start.max(column_start) };
                    let row = shown_depth as u32 + 1;
                    histogram.add(row << row_shift | slot_before, ns as u64);
                }
            }
        });
        self.now = now;
        self.depth = depth;
        self.inner_slot = inner_slot;
    }

    /// Ends the column at `time`, adding the calls that are still open, and starts the next.
    pub fn close(&mut self, time: Time) {
        let row_shift = self.row_shift();
        let open_calls = self.stack[..self.depth].iter().skip(self.first_depth);
        self.histogram.add_with(|histogram| {
            histogram.add(self.inner_slot, (time - self.now) as u64);
            for (row, call) in (1..ROWS as u32).zip(open_calls) {
                let ns = time - call.start.max(self.column_start);
                histogram.add(row << row_shift | call.slot, ns as u64);
            }
        });
        self.sum_by_group(0);
        self.skip_to(time);
    }

    /// Starts the next column at `time`, without counting the time before.
    pub fn skip_to(&mut self, time: Time) {
        self.column_start = time;
        self.now = time;
    }

    /// Describes the columns that have been closed or added as one of `1 << level` nanoseconds.
    pub fn summarise(&mut self, level: u32, summary: &mut Summary) {
        let scale = Scale::new(level, self.region_bits);
        if scale.dropped_bits > 0 {
            // The dominant times have overflowed.
            self.clear_groups();
            self.sum_by_group(scale.dropped_bits);
        }
        summary.mix = std::array::from_fn(|group| scale.share(self.group_times[group].ns));
        let (by_row, _) = self.group_times.as_chunks::<GROUP_STRIDE>();
        let rows = &by_row[..self.reached_rows()];
        summary.cells.clear();
        for row in rows {
            summary.cells.push(scale.cell(self.groups.iter().map(|&group| row[group as usize])));
        }
        while summary.cells.last().is_some_and(|cell| cell.covered == 0) {
            summary.cells.pop();
        }
    }

    /// Fills `group_times`, which must be zero, from the histogram.
    #[inline(always)]
    fn sum_by_group(&mut self, dropped_bits: u32) {
        let region_bits = self.region_bits;
        let group_times = &mut *self.group_times;
        for (slot, ns) in self.histogram.entries() {
            let group = &mut group_times[(slot >> region_bits) as usize % GROUP_TIMES];
            group.add(ns, slot, ns >> dropped_bits, region_bits);
        }
    }

    fn clear_groups(&mut self) {
        let rows = self.reached_rows();
        self.group_times[..rows * GROUP_STRIDE].fill(GroupTime::default());
    }

    /// Returns how many rows can have any time.
    #[inline(always)]
    pub(super) fn reached_rows(&self) -> usize {
        let depths = self.stack.iter().skip(self.first_depth).take(SUMMARY_DEPTHS);
        let depths = depths.take_while(|call| call.slot != OpenCall::UNREACHED.slot).count();
        self.min_rows.max(1 + depths)
    }

    /// Prepares for adding the time of an accumulator that has reached so many rows.
    pub(super) fn expect_rows(&mut self, rows: usize) {
        self.min_rows = self.min_rows.max(rows);
    }

    /// Returns the regions of the open calls, outermost first.
    pub(super) fn open_regions(&self) -> Vec<RegionId> {
        let region_mask = (1 << self.region_bits) - 1;
        self.stack[..self.depth].iter().map(|call| RegionId(call.slot & region_mask)).collect()
    }

    /// Forgets the time added up so far.
    pub fn clear(&mut self) {
        self.histogram.clear();
        self.clear_groups();
    }

    /// Moves the time added up so far into `sparse`.
    pub(super) fn move_into(&mut self, sparse: &mut SparseHistogram) {
        self.histogram.move_into(sparse);
        self.clear_groups();
    }

    /// Adds back time that `move_into` has moved out. Times only grow, so a dominant region can
    /// give way only to one that is added to.
    pub(super) fn add(&mut self, sparse: &SparseHistogram) {
        let region_bits = self.region_bits;
        let group_times = &mut *self.group_times;
        self.histogram.add_with(|histogram| {
            for &(slot, ns) in sparse {
                let region_ns = histogram.add(slot, ns);
                let group = &mut group_times[(slot >> region_bits) as usize % GROUP_TIMES];
                group.add(ns, slot, region_ns, region_bits);
            }
        });
    }
}

/// Turns the `GroupTime`s of a column of `1 << level` nanoseconds into shares of it.
#[derive(Clone, Copy)]
struct Scale {
    level: u32,
    region_bits: u32,
    /// The low bits of the time in `GroupTime::dominant` that give way to the region. This happens
    /// only in a column of hours.
    dropped_bits: u32,
}

impl Scale {
    #[inline(always)]
    fn new(level: u32, region_bits: u32) -> Scale {
        // A time can exceed the column, because calls of no duration count too.
        let time_bits = level + 2;
        let dropped_bits = (time_bits + region_bits).saturating_sub(u64::BITS);
        Scale { level, region_bits, dropped_bits }
    }

    /// Returns `ns` as a share of the column, rounded to nearest. Any time at all gives at least 1.
    #[inline]
    fn share(self, ns: u64) -> u8 {
        // Longer times are shifted down, so that the product cannot overflow.
        const MAX_EXACT_LEVEL: u32 = 48;
        let excess = self.level.saturating_sub(MAX_EXACT_LEVEL);
        let level = self.level - excess;
        let doubled = (ns >> excess) * u64::from(FULL_SHARE) * 2;
        let rounded = (doubled + (1 << level)) >> (level + 1);
        let least = u64::from(ns > 0);
        rounded.max(least).min(FULL_SHARE.into()) as u8
    }

    #[inline(always)]
    fn part(self, group: GroupTime) -> CellPart {
        if group.ns == 0 {
            return CellPart::default();
        }
        let region_mask = (1 << self.region_bits) - 1;
        let region_ns = group.dominant >> self.region_bits << self.dropped_bits;
        CellPart {
            region: RegionId(!group.dominant as u32 & region_mask),
            group_share: self.share(group.ns),
            region_share: self.share(region_ns),
        }
    }

    /// Describes a row by the two of its `groups` that have the most time.
    #[inline(always)]
    fn cell(self, groups: impl Iterator<Item = GroupTime>) -> Cell {
        let mut first = GroupTime::default();
        let mut second = GroupTime::default();
        let mut total_ns = 0;
        for group in groups.filter(|group| group.ns > 0) {
            total_ns += group.ns;
            if group.ns > first.ns {
                second = first;
                first = group;
            } else if group.ns > second.ns {
                second = group;
            }
        }
        let parts = [self.part(first), self.part(second)];
        let covered = if second.ns == 0 { parts[0].group_share } else { self.share(total_ns) };
        Cell { parts, covered }
    }
}
