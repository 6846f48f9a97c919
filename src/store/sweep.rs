//! Adds up the time of each region at each depth while steps go by. Stored summaries and columns
//! decoded on demand both come from here, so they cannot disagree.

use super::summary::{Cell, FULL, Part, SUMMARY_DEPTHS, Summary};
use crate::model::{Group, RegionId, Step, Time};

/// The innermost call, then the depths.
const ROWS: usize = SUMMARY_DEPTHS + 1;
const GROUPS: usize = Group::INSIDE.len() + 1;
/// The start of a call that was open before the sweep began.
const LONG_AGO: Time = Time(-1);

/// The slots of a histogram that hold time.
pub(super) type Sparse = Vec<(u32, u64)>;

/// Nanoseconds by row and region.
struct Histogram {
    /// A slot is `row << region_bits | region`.
    region_bits: u32,
    ns: Vec<u64>,
    /// The first `used` are the slots that are not zero.
    slots: Vec<u32>,
    used: usize,
}

impl Histogram {
    #[inline(always)]
    fn add(&mut self, slot: u32, ns: u64) {
        // Whether a slot is new is a coin toss, so it is counted and not branched on.
        let total = &mut self.ns[slot as usize];
        self.slots[self.used] = slot;
        self.used += usize::from((*total == 0) & (ns != 0));
        *total += ns;
    }

    #[inline(always)]
    fn slot(&self, row: usize, region: RegionId) -> u32 {
        (row as u32) << self.region_bits | region.0
    }
}

#[derive(Clone, Copy, Default)]
struct GroupTime {
    ns: u64,
    best_ns: u64,
    best: u32,
}

pub(crate) struct Sweep<'a> {
    groups: &'a [Group],
    histogram: Histogram,
    by_row: Box<[[GroupTime; GROUPS]; ROWS]>,
    /// The depth of row 1.
    first_depth: usize,
    /// The start of each open call.
    stack: Vec<(Time, RegionId)>,
    inner: RegionId,
    column_start: Time,
    now: Time,
}

impl<'a> Sweep<'a> {
    pub fn new(groups: &'a [Group]) -> Sweep<'a> {
        let region_bits = groups.len().next_power_of_two().ilog2();
        // Zeroed memory costs nothing until it is touched, and few slots ever are.
        let histogram = Histogram {
            region_bits,
            ns: vec![0; ROWS << region_bits],
            slots: vec![0; (ROWS << region_bits) + 1],
            used: 0,
        };
        Sweep {
            groups,
            histogram,
            by_row: Box::new([[GroupTime::default(); GROUPS]; ROWS]),
            first_depth: 0,
            stack: Vec::new(),
            inner: RegionId::OUTSIDE,
            column_start: Time::ZERO,
            now: Time::ZERO,
        }
    }

    /// Starts a column at `time`, when `stack` is open.
    pub fn restart(&mut self, time: Time, stack: &[RegionId], first_depth: usize) {
        self.clear();
        self.stack.clear();
        self.stack.extend(stack.iter().map(|&region| (LONG_AGO, region)));
        self.inner = stack.last().copied().unwrap_or(RegionId::OUTSIDE);
        (self.first_depth, self.column_start, self.now) = (first_depth, time, time);
    }

    pub fn feed(&mut self, steps: &[Step]) {
        let (mut now, mut inner) = (self.now, self.inner);
        for step in steps {
            self.histogram.add(inner.0, (step.time - now) as u64);
            (now, inner) = (step.time, step.inner);
            if step.enters() {
                self.stack.push((now, step.region()));
            } else if let Some((start, region)) = self.stack.pop() {
                let row = self.stack.len().wrapping_sub(self.first_depth);
                if row < SUMMARY_DEPTHS {
                    // A call of no duration counts as a nanosecond, so that it can be seen.
                    let ns = now - start.max(self.column_start) + i64::from(start == now);
                    self.histogram.add(self.histogram.slot(row + 1, region), ns as u64);
                }
            }
        }
        (self.now, self.inner) = (now, inner);
    }

    /// Ends the column, and starts the next, at `time`.
    pub fn close(&mut self, time: Time) {
        self.histogram.add(self.inner.0, (time - self.now) as u64);
        for (row, &(start, region)) in (1..ROWS).zip(self.stack.iter().skip(self.first_depth)) {
            let ns = time - start.max(self.column_start);
            self.histogram.add(self.histogram.slot(row, region), ns as u64);
        }
        self.skip_to(time);
    }

    /// Starts the next column at `time`, without counting the time before.
    pub fn skip_to(&mut self, time: Time) {
        (self.column_start, self.now) = (time, time);
    }

    /// Describes the time added up so far as a column of `1 << level` nanoseconds.
    pub fn summarise(&mut self, level: u32, summary: &mut Summary) {
        let Histogram { region_bits, ns, slots, used } = &self.histogram;
        let mut rows = 1;
        for &slot in &slots[..*used] {
            let (row, region) = ((slot >> region_bits) as usize, slot & ((1 << region_bits) - 1));
            let ns = ns[slot as usize];
            let group = &mut self.by_row[row][self.groups[region as usize] as usize];
            group.ns += ns;
            if ns >= group.best_ns && (ns > group.best_ns || region < group.best) {
                (group.best_ns, group.best) = (ns, region);
            }
            rows = rows.max(row + 1);
        }
        summary.mix = std::array::from_fn(|group| share(self.by_row[0][group].ns, level));
        summary.cells.clear();
        for groups in &mut self.by_row[..rows] {
            summary.cells.push(cell(&groups[..Group::INSIDE.len()], level));
            *groups = Default::default();
        }
    }

    pub fn clear(&mut self) {
        let Histogram { ns, slots, used, .. } = &mut self.histogram;
        slots[..std::mem::take(used)].iter().for_each(|&slot| ns[slot as usize] = 0);
    }

    /// Moves the time added up so far into `sparse`.
    pub(super) fn take(&mut self, sparse: &mut Sparse) {
        let Histogram { ns, slots, used, .. } = &mut self.histogram;
        let take = |&slot: &u32| (slot, std::mem::take(&mut ns[slot as usize]));
        sparse.clear();
        sparse.extend(slots[..std::mem::take(used)].iter().map(take));
    }

    pub(super) fn add(&mut self, sparse: &Sparse) {
        sparse.iter().for_each(|&(slot, ns)| self.histogram.add(slot, ns));
    }
}

#[inline]
fn share(ns: u64, level: u32) -> u8 {
    let rounded = (u128::from(ns) * u128::from(FULL) * 2 + (1 << level)) >> (level + 1);
    (rounded as u64).clamp((ns > 0).into(), FULL.into()) as u8
}

#[inline]
fn cell(groups: &[GroupTime], level: u32) -> Cell {
    let mut top = [GroupTime::default(); 2];
    let mut total = 0;
    for &group in groups {
        total += group.ns;
        if group.ns > top[0].ns {
            top = [group, top[0]];
        } else if group.ns > top[1].ns {
            top[1] = group;
        }
    }
    Cell {
        parts: top.map(|group| Part {
            region: RegionId(group.best),
            group_share: share(group.ns, level),
            region_share: share(group.best_ns, level),
        }),
        covered: share(total, level),
    }
}
