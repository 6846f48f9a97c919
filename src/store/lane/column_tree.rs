//! Finds the columns of a lane's pyramid, and summarises them.
//!
//! They form an adaptive binary tree over time, built from the bottom up in one pass. A column of
//! level k is an aligned interval of 2^k nanoseconds. A leaf is the largest column with at most
//! `LEAF_EVENTS` events. A parent is summarised from its children's whole histograms, because
//! dominant regions do not compose.
//!
//! Other threads can build the tree over later stretches of time. Their subtrees are then grafted on.

use super::column::ColumnAccumulator;
use super::histogram::SparseHistogram;
use super::summary::Summary;
use crate::model::{RegionId, StackEvent, Time};

pub(super) const LEAF_EVENTS: usize = 512;
pub(super) const LEVELS: usize = 63;

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub level: u32,
    pub number: i64,
}

impl Column {
    pub fn start(self) -> Time {
        Time(self.number << self.level)
    }

    fn parent(self) -> Column {
        Column { level: self.level + 1, number: self.number / 2 }
    }

    fn is_left_child(self) -> bool {
        self.number % 2 == 0
    }
}

/// Receives the columns of each level in order.
pub(super) trait ColumnSink: FnMut(Column, &Summary) {}

impl<F: FnMut(Column, &Summary)> ColumnSink for F {}

/// What a tree over a later stretch of time hands back.
pub(super) struct Branches {
    /// Its columns whose parents reach beyond the stretch, in the order of time.
    roots: Vec<(Column, SparseHistogram)>,
    reached_rows: usize,
    end: Time,
    /// The calls that are open at its end.
    stack: Vec<RegionId>,
}

pub(super) struct ColumnTree<'w> {
    accumulator: &'w mut ColumnAccumulator,
    start: Time,
    /// The start of the next leaf.
    end: Time,
    /// For each level, the histogram of a left child, kept until its sibling is done.
    left_children: Vec<SparseHistogram>,
    /// The right children whose siblings begin before `start`.
    right_children: Vec<(Column, SparseHistogram)>,
    /// A buffer for `summarise`.
    summary: Summary,
}

impl<'w> ColumnTree<'w> {
    /// Begins at `start`, when the calls of `stack` are open. `accumulator` is a buffer.
    pub fn new(accumulator: &'w mut ColumnAccumulator, start: Time, stack: &[RegionId]) -> Self {
        accumulator.restart(start, stack, 0);
        ColumnTree {
            accumulator,
            start,
            end: start,
            left_children: Vec::new(),
            right_children: Vec::new(),
            summary: Summary::default(),
        }
    }

    /// Returns the time up to which it has leaves.
    pub fn end(&self) -> Time {
        self.end
    }

    /// Adds all leaves whose end is known. Returns how many of the events they hold.
    pub fn add_leaves(&mut self, events: &[StackEvent], sink: &mut impl ColumnSink) -> usize {
        let mut consumed = 0;
        while let Some(first_beyond) = events.get(consumed + LEAF_EVENTS) {
            let candidates = &events[consumed..consumed + LEAF_EVENTS];
            if first_beyond.time == self.end {
                // No column is small enough for this many events at one instant.
                self.accumulator.feed(candidates);
                consumed += LEAF_EVENTS;
            } else {
                consumed += self.add_leaf(first_beyond.time, candidates, sink);
            }
        }
        consumed
    }

    /// Adds the leaves up to `end`. `events` must be all that are left before then.
    pub fn complete(&mut self, events: &[StackEvent], end: Time, sink: &mut impl ColumnSink) {
        let mut consumed = self.add_leaves(events, sink);
        while self.end < end {
            consumed += self.add_leaf(end, &events[consumed..], sink);
        }
    }

    /// Adds the largest next leaf that ends by `limit`, and each ancestor that it completes. Returns
    /// how many of the `candidates` it holds.
    fn add_leaf(
        &mut self,
        limit: Time,
        candidates: &[StackEvent],
        sink: &mut impl ColumnSink,
    ) -> usize {
        let level = self.end.0.trailing_zeros().min((limit - self.end).ilog2());
        let leaf = Column { level, number: self.end.0 >> level };
        let end = self.end + (1 << level);
        let count = candidates.partition_point(|event| event.time < end);
        self.accumulator.feed(&candidates[..count]);
        self.accumulator.close(end);
        self.summarise(leaf, sink);
        self.complete_ancestors(leaf, sink);
        self.end = end;
        count
    }

    /// The accumulator must hold the time of `column`. It is left empty.
    fn complete_ancestors(&mut self, mut column: Column, sink: &mut impl ColumnSink) {
        self.left_children.resize_with(LEVELS, SparseHistogram::new);
        while !column.is_left_child() {
            if column.parent().start() < self.start {
                let mut histogram = SparseHistogram::new();
                self.accumulator.move_into(&mut histogram);
                self.right_children.push((column, histogram));
                return;
            }
            // A right child and its sibling add up to their parent.
            self.accumulator.add(&self.left_children[column.level as usize]);
            column = column.parent();
            self.summarise(column, sink);
        }
        self.accumulator.move_into(&mut self.left_children[column.level as usize]);
    }

    /// Gives the accumulator's content to `sink`.
    fn summarise(&mut self, column: Column, sink: &mut impl ColumnSink) {
        // At one nanosecond a column, every call is drawn as a box, for which events are decoded.
        if column.level > 0 {
            self.accumulator.summarise(column.level, &mut self.summary);
            sink(column, &self.summary);
        }
    }

    pub fn into_branches(self) -> Branches {
        let ColumnTree { accumulator, start, end, left_children, right_children, .. } = self;
        let mut roots = right_children;
        for (level, histogram) in left_children.into_iter().enumerate().rev() {
            let last = Column { level: level as u32, number: (end.0 >> level) - 1 };
            if last.is_left_child() && last.start() >= start {
                roots.push((last, histogram));
            }
        }
        let reached_rows = accumulator.reached_rows();
        Branches { roots, reached_rows, end, stack: accumulator.open_regions() }
    }

    /// Takes over a tree that begins where this one ends. `sink` gets the columns that both have a
    /// part in. On each level, those precede the other tree's own.
    pub fn graft(&mut self, branches: Branches, sink: &mut impl ColumnSink) {
        let rows = self.accumulator.reached_rows().max(branches.reached_rows);
        self.accumulator.restart(branches.end, &branches.stack, 0);
        self.accumulator.expect_rows(rows);
        for (column, histogram) in branches.roots {
            self.accumulator.add(&histogram);
            self.complete_ancestors(column, sink);
        }
        self.end = branches.end;
    }
}

/// Returns a time at which one leaf ends and the next begins, among the first of `events`. There is
/// none if they are too few, or all at one instant.
pub(super) fn leaf_boundary(events: &[StackEvent]) -> Option<Time> {
    // A leaf can hold any number of events of its first instant, so that instant is left out.
    let instant = events.first()?.time;
    let events = &events[events.partition_point(|event| event.time == instant)..];
    let first = events.first()?.time.0;
    let beyond = events.get(LEAF_EVENTS)?.time.0;
    // The smallest column that holds both has too many events, and so is split in the middle.
    let half_level = (first ^ beyond).checked_ilog2()?;
    Some(Time(beyond >> half_level << half_level))
}
