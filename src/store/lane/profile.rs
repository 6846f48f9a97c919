//! Adds up a flat profile from stack events: the calls, inclusive and exclusive time of each
//! region.
//!
//! No call stack is needed. An outermost enter of a region subtracts its time from the region's
//! inclusive time, and the matching leave adds its own. So the sums wrap while calls are open.

use super::blocks::innermost;
use crate::model::{RegionId, StackEvent, StackEventKind, Time};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegionTotal {
    pub calls: i64,
    /// Recursion is counted once.
    pub inclusive_ns: i64,
    pub exclusive_ns: i64,
}

impl RegionTotal {
    /// Adds `other` if `sign` is 1, and subtracts it if that is -1.
    pub fn add(&mut self, other: RegionTotal, sign: i64) {
        self.calls = self.calls.wrapping_add(other.calls * sign);
        self.inclusive_ns = self.inclusive_ns.wrapping_add(other.inclusive_ns.wrapping_mul(sign));
        self.exclusive_ns = self.exclusive_ns.wrapping_add(other.exclusive_ns.wrapping_mul(sign));
    }
}

#[derive(Clone, Copy, Default)]
struct Row {
    total: RegionTotal,
    open_calls: u32,
    is_seen: bool,
}

/// The profile of any number of lanes and spans.
pub(crate) struct ProfileAccumulator {
    /// A row for every region.
    rows: Vec<Row>,
    /// The regions that have occurred, so that visiting and clearing need not touch every row.
    seen: Vec<RegionId>,
    inner: RegionId,
    /// The time up to which exclusive time has been added.
    now: Time,
}

impl ProfileAccumulator {
    pub fn new(region_count: usize) -> ProfileAccumulator {
        ProfileAccumulator {
            rows: vec![Row::default(); region_count],
            seen: Vec::new(),
            inner: RegionId::OUTSIDE,
            now: Time::ZERO,
        }
    }

    /// Returns the totals of the regions that have occurred, in the order of their first
    /// occurrence.
    pub fn totals(&self) -> impl Iterator<Item = (RegionId, RegionTotal)> {
        self.seen.iter().map(|&region| (region, self.rows[region.index()].total))
    }

    /// Returns the totals as they would be if all open calls ended at `time`.
    pub(super) fn totals_at(&self, time: Time) -> impl Iterator<Item = (RegionId, RegionTotal)> {
        self.seen.iter().map(move |&region| {
            let Row { mut total, open_calls, .. } = self.rows[region.index()];
            if open_calls > 0 {
                total.inclusive_ns += time.0;
            }
            if region == self.inner {
                total.exclusive_ns += time - self.now;
            }
            (region, total)
        })
    }

    pub(super) fn seen_regions(&self) -> usize {
        self.seen.len()
    }

    /// Returns the time of the latest event.
    pub(super) fn now(&self) -> Time {
        self.now
    }

    pub fn clear(&mut self) {
        for region in self.seen.drain(..) {
            self.rows[region.index()] = Row::default();
        }
        // It gathers time without ever being entered.
        self.rows[RegionId::OUTSIDE.index()] = Row::default();
        self.inner = RegionId::OUTSIDE;
        self.now = Time::ZERO;
    }

    fn seen_row(&mut self, region: RegionId) -> &mut Row {
        let row = &mut self.rows[region.index()];
        if !row.is_seen {
            mark_seen(row, region, &mut self.seen);
        }
        row
    }

    /// Adds to a region's total if `sign` is 1, and subtracts from it if that is -1.
    pub fn add(&mut self, region: RegionId, total: RegionTotal, sign: i64) {
        self.seen_row(region).total.add(total, sign);
    }

    /// Makes the time outside all calls one of the totals.
    pub fn set_outside(&mut self, exclusive_ns: i64) {
        // Its row has gathered some of that time already.
        self.seen_row(RegionId::OUTSIDE).total =
            RegionTotal { exclusive_ns, ..RegionTotal::default() };
    }

    /// Starts counting at `time`, when the calls of `stack` are open.
    pub(super) fn begin(&mut self, time: Time, stack: &[RegionId]) {
        for &region in stack {
            let row = self.seen_row(region);
            if row.open_calls == 0 {
                row.total.inclusive_ns = row.total.inclusive_ns.wrapping_sub(time.0);
            }
            row.open_calls += 1;
        }
        self.inner = innermost(stack);
        self.now = time;
    }

    pub(super) fn feed(&mut self, events: &[StackEvent]) {
        // As locals, these stay in registers while the rows are written.
        let mut inner = self.inner.index();
        let mut now = self.now.0;
        let rows = &mut self.rows[..];
        for event in events {
            // The innermost call is also the one that a leave ends.
            let row = &mut rows[inner];
            row.total.exclusive_ns = row.total.exclusive_ns.wrapping_add(event.time.0 - now);
            inner = event.inner.index();
            now = event.time.0;
            if !event.enters() {
                row.open_calls = row.open_calls.wrapping_sub(1);
                if row.open_calls == 0 {
                    row.total.inclusive_ns = row.total.inclusive_ns.wrapping_add(now);
                }
                continue;
            }
            let row = &mut rows[inner];
            // A resumed task is no new call. The count needs no branch.
            row.total.calls += i64::from(event.kind() == StackEventKind::Enter);
            if row.open_calls == 0 {
                row.total.inclusive_ns = row.total.inclusive_ns.wrapping_sub(now);
                if !row.is_seen {
                    mark_seen(row, event.inner, &mut self.seen);
                }
            }
            row.open_calls += 1;
        }
        self.inner = RegionId(inner as u32);
        self.now = Time(now);
    }

    /// Stops counting at `time`, when the calls of `stack` are open.
    pub(super) fn end(&mut self, time: Time, stack: &[RegionId]) {
        let inner = &mut self.rows[self.inner.index()].total;
        inner.exclusive_ns = inner.exclusive_ns.wrapping_add(time - self.now);
        for region in stack {
            let row = &mut self.rows[region.index()];
            row.open_calls = row.open_calls.wrapping_sub(1);
            if row.open_calls == 0 {
                row.total.inclusive_ns = row.total.inclusive_ns.wrapping_add(time.0);
            }
        }
    }
}

#[cold]
fn mark_seen(row: &mut Row, region: RegionId, seen: &mut Vec<RegionId>) {
    row.is_seen = true;
    seen.push(region);
}
