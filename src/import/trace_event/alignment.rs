//! Finds which operations of several ranks belong together.
//!
//! Their order is not enough, because each rank is recorded for a window of its own, and may lack
//! the first or the last operation. But partners run at the same time, if the clocks agree.

use std::collections::BTreeMap;

/// Times in whole microseconds make partners seem to miss each other by this much.
const TOLERANCE_NS: i64 = 2000;
/// A clock gains at most one part in this many on another.
const PARTS_PER_DRIFT: i64 = 10_000;
/// Operations belong together only if this share of the shortest list finds partners.
const MIN_MATCHED_SHARE: f64 = 0.8;
/// Fewer operations can be made to fit by some offset of a clock, whether they are partners or not.
const MIN_OPERATIONS_FOR_OFFSET: usize = 3;

/// Clocks that turn out to be this near are so by no chance.
const MAX_SMALL_OFFSET_NS: u64 = 50_000;

#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub start: i64,
    pub end: i64,
    pub sequence: Option<u64>,
    /// The number of the training step in which the host has started it.
    pub step: Option<u64>,
}

/// One rank's operations of one kind and group, in the order of their starts.
pub(super) struct Side {
    pub clock: u32,
    pub intervals: Vec<Interval>,
}

impl Side {
    fn ns(&self) -> i64 {
        let ends = self.intervals.first().zip(self.intervals.last());
        ends.map_or(0, |(first, last)| last.end - first.start)
    }
}

/// The position of one operation in each side.
pub(super) type Match = Vec<usize>;

/// How far each clock is ahead.
#[derive(Default)]
pub(super) struct Offsets(BTreeMap<u32, i64>);

impl Offsets {
    /// Chooses the offsets with which most operations find partners, as `count` tells. They come from
    /// the ends of the operations, at first only of those in which all ranks must end together.
    pub fn estimate(
        synchronising: &[&[Side]],
        all: &[&[Side]],
        count: impl Fn(&Offsets) -> usize,
    ) -> Offsets {
        let possible: usize = all.iter().map(|sides| shortest(sides)).sum();
        let mut best = Offsets::default();
        for lists in [synchronising, all] {
            let better = |best: Offsets, differences_of| {
                let other = Offsets::from_differences(lists, differences_of);
                if count(&other) > count(&best) { other } else { best }
            };
            best = better(best, differences_of_nearest_ends);
            // An offset of one whole step makes the wrong operations fit nearly as well.
            let have_near_ends =
                Offsets::from_differences(lists, differences_of_nearest_ends).are_small();
            if !(have_near_ends && is_enough(count(&best), possible)) {
                best = better(best, differences_by_step);
            }
            if !is_enough(count(&best), possible) {
                best = better(best, differences_in_order);
            }
        }
        best
    }

    fn are_small(&self) -> bool {
        self.0.values().all(|ns| ns.unsigned_abs() <= MAX_SMALL_OFFSET_NS)
    }

    /// Goes from clock to clock, each time by the median of the differences to those that are known.
    fn from_differences(
        lists: &[&[Side]],
        differences_of: fn(&Side, &Side) -> Vec<i64>,
    ) -> Offsets {
        let mut offsets: BTreeMap<u32, i64> = BTreeMap::new();
        for first in lists.iter().flat_map(|sides| sides.iter()) {
            if offsets.contains_key(&first.clock) {
                continue;
            }
            let mut found = BTreeMap::from([(first.clock, 0)]);
            while !found.is_empty() {
                offsets.append(&mut found);
                let mut differences: BTreeMap<u32, Vec<i64>> = BTreeMap::new();
                for sides in lists {
                    let is_known = |side: &&Side| offsets.contains_key(&side.clock);
                    let Some(known) = sides.iter().find(is_known) else { continue };
                    for side in sides.iter().filter(|side| !is_known(side)) {
                        let found = differences_of(side, known).into_iter();
                        let found = found.map(|ns| ns.saturating_add(offsets[&known.clock]));
                        differences.entry(side.clock).or_default().extend(found);
                    }
                }
                differences.retain(|_, all| all.len() >= MIN_OPERATIONS_FOR_OFFSET);
                for (clock, mut all) in differences {
                    all.sort_unstable();
                    found.insert(clock, all[all.len() / 2]);
                }
            }
        }
        Offsets(offsets)
    }

    /// Matches operations in which no rank can finish before all have begun.
    pub fn match_synchronising(&self, sides: &[Side]) -> Vec<Match> {
        if let Some(matches) = match_by_sequence(sides) {
            return matches;
        }
        let matches = self.match_by_overlap(sides);
        if is_enough(matches.len(), shortest(sides)) {
            return matches;
        }
        // One offset does not fit the whole of a long recording, if the clocks drift.
        let is_possible = |found: &Match| {
            let parts = || sides.iter().zip(found.iter().copied());
            let last = parts().max_by_key(|&(side, at)| self.corrected(side, at).0);
            last.is_some_and(|last| parts().all(|part| self.begins_before_end(last, part)))
        };
        match_by_order(sides, is_possible).unwrap_or_default()
    }

    /// Matches operations that need not overlap, such as broadcasts, or sends with their receives.
    /// `is_possible` says whether a match keeps cause before effect.
    pub fn match_loose(&self, sides: &[Side], is_possible: impl Fn(&Match) -> bool) -> Vec<Match> {
        if let Some(matches) = match_by_sequence(sides) {
            return matches;
        }
        let by_overlap = self.match_by_overlap(sides);
        let is_trusted = is_enough(by_overlap.len(), shortest(sides));
        let is_shifted = |found: &&Match| found.iter().any(|&position| position != found[0]);
        let is_mostly_shifted = 2 * by_overlap.iter().filter(is_shifted).count() > by_overlap.len();
        if !(is_trusted && is_mostly_shifted)
            && let Some(by_order) = match_by_order(sides, is_possible)
        {
            by_order
        } else if is_trusted {
            by_overlap
        } else {
            Vec::new()
        }
    }

    /// Returns whether one operation can have begun when another ends.
    pub fn begins_before_end(&self, (first, at): (&Side, usize), second: (&Side, usize)) -> bool {
        let drift_ns = if first.clock == second.0.clock { 0 } else { first.ns() / PARTS_PER_DRIFT };
        let end = self.corrected(second.0, second.1).1 + TOLERANCE_NS;
        self.corrected(first, at).0 <= end.saturating_add(drift_ns)
    }

    fn corrected(&self, side: &Side, position: usize) -> (i64, i64) {
        let offset = self.0.get(&side.clock).copied().unwrap_or(0);
        let Interval { start, end, .. } = side.intervals[position];
        (start.saturating_sub(offset), end.saturating_sub(offset).min(i64::MAX - TOLERANCE_NS))
    }

    /// Goes through all sides together. An operation that ends before the next of another side has
    /// begun has no partner there.
    fn match_by_overlap(&self, sides: &[Side]) -> Vec<Match> {
        let mut matches = Vec::new();
        let mut next = vec![0; sides.len()];
        while sides.iter().zip(&next).all(|(side, &position)| position < side.intervals.len()) {
            let starts = sides.iter().zip(&next).map(|(side, &at)| self.corrected(side, at).0);
            let last_start = starts.max().unwrap_or_default();
            let mut is_match = true;
            for (side, position) in sides.iter().zip(&mut next) {
                if self.corrected(side, *position).1 + TOLERANCE_NS < last_start {
                    *position += 1;
                    is_match = false;
                }
            }
            if is_match {
                matches.push(next.clone());
                next.iter_mut().for_each(|position| *position += 1);
            }
        }
        matches
    }
}

fn shortest(sides: &[Side]) -> usize {
    sides.iter().map(|side| side.intervals.len()).min().unwrap_or(0)
}

fn is_enough(matched: usize, possible: usize) -> bool {
    matched as f64 >= MIN_MATCHED_SHARE * possible as f64
}

/// Returns `None` unless the sides are equally long, and every match is possible.
fn match_by_order(sides: &[Side], is_possible: impl Fn(&Match) -> bool) -> Option<Vec<Match>> {
    let matches: Vec<Match> = (0..shortest(sides)).map(|at| vec![at; sides.len()]).collect();
    let has_equal_lengths = sides.iter().all(|side| side.intervals.len() == matches.len());
    (has_equal_lengths && matches.iter().all(is_possible)).then_some(matches)
}

/// Returns `None` unless every operation has a number.
fn match_by_sequence(sides: &[Side]) -> Option<Vec<Match>> {
    let mut by_number: BTreeMap<u64, Match> = BTreeMap::new();
    for (earlier_sides, side) in sides.iter().enumerate() {
        for (position, interval) in side.intervals.iter().enumerate() {
            let found = by_number.entry(interval.sequence?).or_default();
            if found.len() == earlier_sides {
                found.push(position);
            }
        }
    }
    Some(by_number.into_values().filter(|found| found.len() == sides.len()).collect())
}

fn differences_of_nearest_ends(side: &Side, known: &Side) -> Vec<i64> {
    let difference = |own: &Interval| {
        let after = known.intervals.partition_point(|other| other.end < own.end);
        let neighbours = known.intervals.iter().skip(after.saturating_sub(1)).take(2);
        neighbours.map(|other| own.end - other.end).min_by_key(|ns| ns.abs())
    };
    side.intervals.iter().filter_map(difference).collect()
}

fn differences_by_step(side: &Side, known: &Side) -> Vec<i64> {
    let known_steps: BTreeMap<u64, &[Interval]> = steps_of(known).collect();
    let of_step = |(step, own)| Some(differences_of_pairs(own, known_steps.get(&step)?));
    steps_of(side).filter_map(of_step).flatten().collect()
}

fn steps_of(side: &Side) -> impl Iterator<Item = (u64, &[Interval])> {
    let by_step = side.intervals.chunk_by(|a, b| a.step == b.step);
    by_step.filter_map(|intervals| Some((intervals[0].step?, intervals)))
}

/// Where steps have numbers, those are the better guide.
fn differences_in_order(side: &Side, known: &Side) -> Vec<i64> {
    if steps_of(side).next().is_some() && steps_of(known).next().is_some() {
        return Vec::new();
    }
    differences_of_pairs(&side.intervals, &known.intervals)
}

fn differences_of_pairs(own: &[Interval], others: &[Interval]) -> Vec<i64> {
    if own.len() != others.len() {
        return Vec::new();
    }
    own.iter().zip(others).map(|(own, other)| own.end - other.end).collect()
}
