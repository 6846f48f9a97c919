//! Finds which operations of several ranks belong together.
//!
//! Their order is not enough, because each rank is recorded for a window of its own, and may lack
//! the first or the last operation. But partners run at the same time, if the clocks agree.

use std::collections::BTreeMap;

/// Times in whole microseconds make partners seem to miss each other by this much.
const TOLERANCE_NS: i64 = 2000;
/// Operations belong together only if this share of the shortest list finds partners.
const MIN_MATCHED_SHARE: f64 = 0.8;
/// Fewer operations can be made to fit by some offset of a clock, whether they are partners or not.
const MIN_OPERATIONS_FOR_OFFSET: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub start: i64,
    pub end: i64,
    pub sequence: Option<u64>,
}

/// One rank's operations of one kind and group, in the order of their starts.
pub(super) struct Side {
    pub clock: u32,
    pub intervals: Vec<Interval>,
}

/// The position of one operation in each side.
pub(super) type Match = Vec<usize>;

/// How far each clock is ahead.
#[derive(Default)]
pub(super) struct Offsets(BTreeMap<u32, i64>);

impl Offsets {
    /// Chooses the offsets with which most operations find partners. All sides of a list must end
    /// together, as those of an all-reduce do.
    pub fn estimate(lists: &[&[Side]]) -> Offsets {
        let count = |offsets: &Offsets| -> usize {
            lists.iter().map(|sides| offsets.match_by_overlap(sides).len()).sum()
        };
        let possible: usize = lists.iter().map(|sides| shortest(sides)).sum();
        let mut best = Offsets::default();
        let by_nearest_ends = Offsets::from_differences(lists, differences_of_nearest_ends);
        if count(&by_nearest_ends) > count(&best) {
            best = by_nearest_ends;
        }
        // This comes last, since an offset of one whole step makes the wrong operations fit.
        let by_order = Offsets::from_differences(lists, differences_in_order);
        if !is_enough(count(&best), possible) && is_enough(count(&by_order), possible) {
            best = by_order;
        }
        best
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
        if is_enough(matches.len(), shortest(sides)) { matches } else { Vec::new() }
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
        let by_order: Vec<Match> = (0..shortest(sides)).map(|at| vec![at; sides.len()]).collect();
        let has_equal_lengths = sides.iter().all(|side| side.intervals.len() == by_order.len());
        if has_equal_lengths
            && !(is_trusted && is_mostly_shifted)
            && by_order.iter().all(is_possible)
        {
            by_order
        } else if is_trusted {
            by_overlap
        } else {
            Vec::new()
        }
    }

    /// Returns whether one operation has begun when another ends.
    pub fn begins_before_end(&self, (first, at): (&Side, usize), second: (&Side, usize)) -> bool {
        self.corrected(first, at).0 <= self.corrected(second.0, second.1).1 + TOLERANCE_NS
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

fn differences_in_order(side: &Side, known: &Side) -> Vec<i64> {
    if side.intervals.len() != known.intervals.len() {
        return Vec::new();
    }
    side.intervals.iter().zip(&known.intervals).map(|(own, other)| own.end - other.end).collect()
}
