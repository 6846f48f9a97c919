//! Collects what messages and collectives say about the clocks.
//!
//! A trace has too many constraints to hold. So a pass over it cuts each clock's lifetime into
//! periods, and keeps only the tightest constraint of each pair of clocks in each period.

use super::readings::{Lifetime, Reading, ReadingPair};
use crate::model::{
    Cancel, ClockCorrection, Collective, Definitions, EventPosition, Message, Result, Time,
};
use crate::store::{Index, LinkIndex, LinkRecord};
use rustc_hash::FxHashMap;

const MIN_PERIODS: usize = 2;
const MAX_PERIODS: usize = 32;
/// A sample holds this many pairs of readings, and as many again if they violate their constraint.
const MAX_SAMPLE_SIZE: usize = 1 << 17;
/// The number of periods is chosen so that a sample can hold this many neighbours of each clock.
const EXPECTED_NEIGHBOURS: usize = 8;
/// An inferred message that runs further backwards is a wrong guess, and says nothing about clocks.
const MAX_INFERRED_ERROR_NS: i64 = 1_000_000;
/// Clocks need a repair if at least one in this many links violates causality.
const LINKS_PER_VIOLATION: u64 = 1000;

/// Counts the links of one kind that join different clocks.
#[derive(Clone, Copy, Default)]
pub(super) struct LinkCount {
    pub total: u64,
    pub violating: u64,
}

impl LinkCount {
    pub fn has_too_many_violations(self) -> bool {
        self.violating > 0 && self.violating * LINKS_PER_VIOLATION >= self.total
    }
}

/// How well some clocks agree with the links between them.
#[derive(Clone, Copy, Default)]
pub(super) struct Violations {
    /// The messages whose receive is recorded, not inferred.
    pub messages: LinkCount,
    pub collectives: LinkCount,
    /// The time by which effects precede their causes, summed over the violated constraints.
    pub backwards_ns: u128,
    /// The inferred messages, without those that run far backwards.
    pub inferred_messages: LinkCount,
}

impl Violations {
    /// Returns the number of recorded messages and collectives that violate causality.
    pub fn count(self) -> u64 {
        self.messages.violating + self.collectives.violating
    }

    pub fn need_repair(self) -> bool {
        self.messages.has_too_many_violations() || self.collectives.has_too_many_violations()
    }
}

/// The readings that the passes over a trace have collected so far.
pub(super) struct Evidence<'a> {
    index: &'a Index,
    links: &'a LinkIndex,
    lifetimes: &'a [Option<Lifetime>],
    period_count: usize,
    /// In each pair, the first reading happened before the second.
    pub constraints: Vec<ReadingPair>,
    /// In each pair, the readings are exits from one collective, and so at about the same time.
    pub joint_exits: Vec<ReadingPair>,
    /// Whether further passes take constraints from inferred messages too.
    pub uses_inferred_messages: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(
        index: &'a Index,
        links: &'a LinkIndex,
        lifetimes: &'a [Option<Lifetime>],
    ) -> Evidence<'a> {
        let clock_count = lifetimes.iter().flatten().count().max(1);
        let affordable_periods = MAX_SAMPLE_SIZE / EXPECTED_NEIGHBOURS / clock_count;
        Evidence {
            index,
            links,
            lifetimes,
            period_count: affordable_periods.clamp(MIN_PERIODS, MAX_PERIODS),
            constraints: Vec::new(),
            joint_exits: Vec::new(),
            uses_inferred_messages: false,
        }
    }

    pub fn has_torch_ranks(&self) -> bool {
        self.index.definitions.has_torch_ranks
    }

    /// Makes a pass over all links. Adds the constraints that are tightest under `clocks`, and
    /// returns what those clocks violate.
    pub fn gather(&mut self, clocks: &[ClockCorrection], cancel: &Cancel) -> Result<Violations> {
        let empty_sample =
            || Sample::new(&self.index.definitions, self.lifetimes, self.period_count);
        let mut pass = Pass {
            definitions: &self.index.definitions,
            clocks,
            uses_inferred_messages: self.uses_inferred_messages,
            constraints: empty_sample(),
            inferred_constraints: empty_sample(),
            joint_exits: empty_sample(),
            violations: Violations::default(),
        };
        self.scan(cancel, |message| pass.add_message(&message))?;
        self.scan(cancel, |collective| pass.add_collective(&collective))?;

        self.constraints.extend(pass.constraints.into_pairs());
        self.constraints.extend(pass.inferred_constraints.into_pairs());
        self.constraints.sort_unstable();
        self.constraints.dedup();
        self.joint_exits = pass.joint_exits.into_pairs().collect();
        Ok(pass.violations)
    }

    fn scan<T: LinkRecord>(&self, cancel: &Cancel, mut visit: impl FnMut(T)) -> Result<()> {
        for tier in T::tiers(self.links) {
            T::scan(tier, &self.index.segments, cancel, |_| true, &mut visit)?;
        }
        Ok(())
    }
}

/// The state of one pass over the links.
struct Pass<'a> {
    definitions: &'a Definitions,
    clocks: &'a [ClockCorrection],
    uses_inferred_messages: bool,
    constraints: Sample<'a>,
    inferred_constraints: Sample<'a>,
    joint_exits: Sample<'a>,
    violations: Violations,
}

impl Pass<'_> {
    fn add_message(&mut self, message: &Message) {
        let (send, receive) = message.arrow();
        if message.is_transfer() || self.share_a_clock(send, receive) {
            return;
        }
        if message.is_inferred {
            self.add_inferred_message(send, receive);
            return;
        }
        self.violations.messages.total += 1;
        let is_violated = self.add_constraint(send, receive);
        if is_violated {
            self.violations.messages.violating += 1;
        }
    }

    fn add_inferred_message(&mut self, send: EventPosition, receive: EventPosition) {
        let slack_ns = self.repaired_time(receive) - self.repaired_time(send);
        if slack_ns <= -MAX_INFERRED_ERROR_NS {
            return;
        }
        self.violations.inferred_messages.total += 1;
        if slack_ns < 0 {
            self.violations.inferred_messages.violating += 1;
        }
        if self.uses_inferred_messages {
            self.inferred_constraints.offer(send, receive, slack_ns);
        }
    }

    /// Adds a collective, if it is one that no member can leave before all have entered.
    fn add_collective(&mut self, collective: &Collective) {
        let endpoints = || collective.members.iter().map(|member| member.endpoint);
        let Some(hub) = endpoints().next() else { return };
        if !collective.synchronises_all(self.definitions)
            || endpoints().all(|endpoint| self.share_a_clock(endpoint.start, hub.start))
        {
            return;
        }
        let entries = endpoints().map(|endpoint| endpoint.start);
        let exits = endpoints().map(|endpoint| endpoint.finish);
        let last_entry =
            entries.max_by_key(|entry| self.repaired_time(*entry)).unwrap_or(hub.start);
        let first_exit = exits.min_by_key(|exit| self.repaired_time(*exit)).unwrap_or(hub.finish);

        // Every entry precedes every exit, but all pairs would be too many. Those with the hub
        // connect all clocks. Those with the last entry and the first exit show any violation.
        let mut is_violated = false;
        for endpoint in endpoints() {
            is_violated |= self.add_constraint(hub.start, endpoint.finish);
            is_violated |= self.add_constraint(endpoint.start, hub.finish);
            is_violated |= self.add_constraint(last_entry, endpoint.finish);
            is_violated |= self.add_constraint(endpoint.start, first_exit);
            self.joint_exits.offer(hub.finish, endpoint.finish, endpoint.finish.time.0);
        }
        self.violations.collectives.total += 1;
        if is_violated {
            self.violations.collectives.violating += 1;
        }
    }

    /// Notes that `cause` precedes `effect`, and returns whether the clocks violate that.
    fn add_constraint(&mut self, cause: EventPosition, effect: EventPosition) -> bool {
        let slack_ns = self.repaired_time(effect) - self.repaired_time(cause);
        self.constraints.offer(cause, effect, slack_ns);
        let is_violated = slack_ns < 0 && !self.share_a_clock(cause, effect);
        if is_violated {
            self.violations.backwards_ns += u128::from(slack_ns.unsigned_abs());
        }
        is_violated
    }

    fn repaired_time(&self, position: EventPosition) -> Time {
        self.clocks[clock_of(self.definitions, position)].repaired(position.time)
    }

    fn share_a_clock(&self, first: EventPosition, second: EventPosition) -> bool {
        clock_of(self.definitions, first) == clock_of(self.definitions, second)
    }
}

fn clock_of(definitions: &Definitions, position: EventPosition) -> usize {
    let rank = definitions.lane(position.lane).rank;
    definitions.clock_owners[rank.index()].index()
}

#[derive(PartialEq, Eq, Hash)]
struct SampleKey {
    first_clock: usize,
    second_clock: usize,
    /// The period of the second clock's lifetime that the second reading is in.
    period: i128,
}

/// The readings break ties, so the sample does not depend on the order in which links are read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ScoredPair {
    score: i64,
    pair: ReadingPair,
}

/// Keeps the pair of readings with the lowest score, for each two clocks and each period.
struct Sample<'a> {
    definitions: &'a Definitions,
    lifetimes: &'a [Option<Lifetime>],
    period_count: usize,
    lowest: FxHashMap<SampleKey, ScoredPair>,
}

impl<'a> Sample<'a> {
    fn new(
        definitions: &'a Definitions,
        lifetimes: &'a [Option<Lifetime>],
        period_count: usize,
    ) -> Sample<'a> {
        Sample { definitions, lifetimes, period_count, lowest: FxHashMap::default() }
    }

    /// Offers the readings of two events. A negative score marks a violated constraint.
    fn offer(&mut self, first: EventPosition, second: EventPosition, score: i64) {
        let pair = ReadingPair { first: self.reading(first), second: self.reading(second) };
        if pair.first.clock == pair.second.clock {
            return;
        }
        let key = SampleKey {
            first_clock: pair.first.clock,
            second_clock: pair.second.clock,
            period: self.period_of(pair.second),
        };
        let candidate = ScoredPair { score, pair };
        let max_size = if score < 0 { 2 * MAX_SAMPLE_SIZE } else { MAX_SAMPLE_SIZE };
        if let Some(lowest) = self.lowest.get_mut(&key) {
            *lowest = candidate.min(*lowest);
        } else if self.lowest.len() < max_size {
            self.lowest.insert(key, candidate);
        }
    }

    fn into_pairs(self) -> impl Iterator<Item = ReadingPair> {
        self.lowest.into_values().map(|scored| scored.pair)
    }

    fn reading(&self, position: EventPosition) -> Reading {
        let clock = clock_of(self.definitions, position);
        Reading { clock, ns: position.time - self.lifetime(clock).first }
    }

    fn period_of(&self, reading: Reading) -> i128 {
        let length_ns = self.lifetime(reading.clock).ns() + 1;
        i128::from(reading.ns) * self.period_count as i128 / i128::from(length_ns)
    }

    fn lifetime(&self, clock: usize) -> Lifetime {
        self.lifetimes[clock].unwrap_or_default()
    }
}
