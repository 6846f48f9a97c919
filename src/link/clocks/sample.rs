//! Keeps the pair of readings with the lowest score, for each two clocks and each period.

use super::readings::{Lifetime, Reading, ReadingPair};
use crate::model::{ClockCorrection, Definitions, EventPosition, Lane, Time};
use rustc_hash::FxHashMap;

const MIN_PERIODS: usize = 2;
const MAX_PERIODS: usize = 32;
/// A sample holds this many pairs of readings, and as many again if they violate their constraint.
const MAX_SAMPLE_SIZE: usize = 1 << 17;
/// The number of periods is chosen so that a sample can hold this many neighbours of each clock.
const EXPECTED_NEIGHBOURS: usize = 8;

/// Returns into how many periods the lifetime of each clock is cut.
pub(super) fn period_count(lifetimes: &[Option<Lifetime>]) -> usize {
    let clock_count = lifetimes.iter().flatten().count().max(1);
    (MAX_SAMPLE_SIZE / EXPECTED_NEIGHBOURS / clock_count).clamp(MIN_PERIODS, MAX_PERIODS)
}

/// All that a pass needs to know about the time of one event.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub recorded: Time,
    /// Under the clocks that the pass tries.
    pub repaired: Time,
    /// Since the clock's first event.
    ns: i64,
    clock: u32,
    period: u32,
}

impl Stamp {
    #[inline]
    pub fn shares_clock_with(self, other: Stamp) -> bool {
        self.clock == other.clock
    }

    fn reading(self) -> Reading {
        Reading { clock: self.clock as usize, ns: self.ns }
    }
}

struct LaneClock {
    number: u32,
    lifetime: Lifetime,
    correction: ClockCorrection,
}

pub(super) struct Stamper {
    lanes: Vec<LaneClock>,
    period_count: i64,
}

impl Stamper {
    pub fn new(
        definitions: &Definitions,
        lifetimes: &[Option<Lifetime>],
        clocks: &[ClockCorrection],
        period_count: usize,
    ) -> Stamper {
        let clock_of = |lane: &Lane| {
            let owner = definitions.clock_owners[lane.rank.index()];
            let lifetime = lifetimes[owner.index()].unwrap_or_default();
            LaneClock { number: owner.0, lifetime, correction: clocks[owner.index()] }
        };
        let lanes = definitions.lanes.iter().map(clock_of).collect();
        Stamper { lanes, period_count: period_count as i64 }
    }

    #[inline(always)]
    pub fn stamp(&self, EventPosition { lane, time, .. }: EventPosition) -> Stamp {
        let LaneClock { number, lifetime, correction } = self.lanes[lane.index()];
        let ns = time - lifetime.first;
        // The product is cut off only after nine years.
        let period = ns.saturating_mul(self.period_count) / (lifetime.ns() + 1);
        let repaired = correction.repaired(time);
        Stamp { recorded: time, repaired, ns, clock: number, period: period as u32 }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct SampleKey {
    first_clock: u32,
    second_clock: u32,
    /// The period of the second clock's lifetime that the second reading is in.
    period: u32,
}

/// The readings break ties, so the sample does not depend on the order in which links are read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ScoredPair {
    score: i64,
    pair: ReadingPair,
}

#[derive(Default)]
pub(super) struct Sample {
    lowest: FxHashMap<SampleKey, ScoredPair>,
}

impl Sample {
    /// Offers the readings of two events. A negative score marks a violated constraint.
    #[inline(always)]
    pub fn offer(&mut self, first: Stamp, second: Stamp, score: i64) {
        if first.shares_clock_with(second) {
            return;
        }
        let key = SampleKey {
            first_clock: first.clock,
            second_clock: second.clock,
            period: second.period,
        };
        // Most are no better than what is kept.
        if self.lowest.get(&key).is_none_or(|lowest| score <= lowest.score) {
            let pair = ReadingPair { first: first.reading(), second: second.reading() };
            self.keep_if_lowest(key, ScoredPair { score, pair });
        }
    }

    #[inline(never)]
    fn keep_if_lowest(&mut self, key: SampleKey, candidate: ScoredPair) {
        let max_size = if candidate.score < 0 { 2 * MAX_SAMPLE_SIZE } else { MAX_SAMPLE_SIZE };
        if let Some(lowest) = self.lowest.get_mut(&key) {
            *lowest = candidate.min(*lowest);
        } else if self.lowest.len() < max_size {
            self.lowest.insert(key, candidate);
        }
    }

    pub fn merge(&mut self, other: Sample) {
        for (key, candidate) in other.lowest {
            self.keep_if_lowest(key, candidate);
        }
    }

    pub fn into_pairs(self) -> impl Iterator<Item = ReadingPair> {
        self.lowest.into_values().map(|scored| scored.pair)
    }
}
