//! Collects what messages and collectives say about the clocks.
//!
//! A trace has too many constraints to hold. So a pass over it cuts each clock's lifetime into
//! periods, and keeps only the tightest constraint of each pair of clocks in each period.

use super::message_ends::{Library, simultaneous_readings};
use super::readings::{Lifetime, ReadingPair};
use super::sample::{Sample, Stamp, Stamper, period_count};
use crate::model::{Cancel, ClockCorrection, Collective, Definitions, Error, Message, Result};
use crate::store::{Index, LinkIndex, LinkRecord, Series};
use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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

    fn add(&mut self, other: LinkCount) {
        self.total += other.total;
        self.violating += other.violating;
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

    fn add(&mut self, other: Violations) {
        self.messages.add(other.messages);
        self.collectives.add(other.collectives);
        self.backwards_ns += other.backwards_ns;
        self.inferred_messages.add(other.inferred_messages);
    }
}

/// A part of the links, which one thread reads.
enum Piece {
    Messages(Series),
    Collectives(Series),
}

/// Returns the largest first, so that the threads end at about the same time.
fn pieces_of(links: &LinkIndex) -> Vec<Piece> {
    let messages = links.messages.iter().flat_map(Series::pieces).map(Piece::Messages);
    let collectives = links.collectives.iter().flat_map(Series::pieces).map(Piece::Collectives);
    let mut pieces: Vec<Piece> = messages.chain(collectives).collect();
    pieces.sort_by_key(|piece| match piece {
        Piece::Collectives(series) => (0, Reverse(series.count())),
        Piece::Messages(series) => (1, Reverse(series.count())),
    });
    pieces
}

/// The readings that the passes over a trace have collected so far.
pub(super) struct Evidence<'a> {
    index: &'a Index,
    pieces: Vec<Piece>,
    lifetimes: &'a [Option<Lifetime>],
    threads: usize,
    /// In each pair, the first reading happened before the second.
    pub constraints: Vec<ReadingPair>,
    /// In each pair, the readings are exits from one collective, and so at about the same time.
    pub collective_exits: Vec<ReadingPair>,
    /// The same for the ends of a send and its receive.
    pub message_ends: Vec<ReadingPair>,
    /// What has sent those messages. Without it, none are gathered.
    library: Option<Library>,
    /// Whether further passes take constraints from inferred messages too.
    pub uses_inferred_messages: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(
        index: &'a Index,
        links: &LinkIndex,
        lifetimes: &'a [Option<Lifetime>],
        threads: usize,
        library: Option<Library>,
    ) -> Evidence<'a> {
        Evidence {
            index,
            pieces: pieces_of(links),
            lifetimes,
            threads,
            constraints: Vec::new(),
            collective_exits: Vec::new(),
            message_ends: Vec::new(),
            library,
            uses_inferred_messages: false,
        }
    }

    pub fn has_torch_ranks(&self) -> bool {
        self.index.definitions.has_torch_ranks
    }

    /// Returns all pairs of readings that are at about the same time.
    pub fn joint_exits(&self) -> Vec<ReadingPair> {
        [&self.collective_exits[..], &self.message_ends].concat()
    }

    /// Makes a pass over all links. Adds the constraints that are tightest under `clocks`, and
    /// returns what those clocks violate.
    pub fn gather(&mut self, clocks: &[ClockCorrection], cancel: &Cancel) -> Result<Violations> {
        let period_count = period_count(self.lifetimes);
        let stamper = Stamper::new(&self.index.definitions, self.lifetimes, clocks, period_count);
        let next_piece = AtomicUsize::new(0);
        let read = || self.read_pieces(&stamper, &next_piece, cancel);
        let pass = std::thread::scope(|scope| -> Result<Pass> {
            let others = Vec::from_iter((1..self.threads).map(|_| scope.spawn(read)));
            let mut pass = read()?;
            for thread in others {
                pass.merge(thread.join().map_err(Error::from_panic)??);
            }
            Ok(pass)
        })?;

        self.constraints.extend(pass.constraints.into_pairs());
        self.constraints.extend(pass.inferred_constraints.into_pairs());
        self.constraints.sort_unstable();
        self.constraints.dedup();
        self.collective_exits = pass.collective_exits.into_pairs().collect();
        self.collective_exits.sort_unstable();
        if let Some(library) = self.library {
            self.message_ends = simultaneous_readings(
                pass.message_ends.into_pairs(),
                &self.collective_exits,
                &self.constraints,
                self.lifetimes.len(),
                library.noise_ns,
            );
            self.message_ends.sort_unstable();
        }
        Ok(pass.violations)
    }

    /// Takes pieces until none is left.
    fn read_pieces(&self, stamper: &Stamper, next: &AtomicUsize, cancel: &Cancel) -> Result<Pass> {
        let Index { definitions, segments, .. } = self.index;
        let mut pass = Pass {
            uses_inferred_messages: self.uses_inferred_messages,
            library: self.library,
            ..Pass::default()
        };
        while let Some(piece) = self.pieces.get(next.fetch_add(1, Relaxed)) {
            match piece {
                Piece::Messages(series) => {
                    let add = |message| pass.add_message(&message, stamper);
                    Message::scan(series, segments, cancel, |_| true, add)?;
                }
                Piece::Collectives(series) => {
                    let add = |collective| pass.add_collective(&collective, stamper, definitions);
                    Collective::scan(series, segments, cancel, |_| true, add)?;
                }
            }
        }
        Ok(pass)
    }
}

/// What one thread has found in one pass over the links.
#[derive(Default)]
struct Pass {
    uses_inferred_messages: bool,
    library: Option<Library>,
    constraints: Sample,
    inferred_constraints: Sample,
    collective_exits: Sample,
    message_ends: Sample,
    violations: Violations,
    /// A buffer for the entry and the exit of each member of a collective.
    members: Vec<[Stamp; 2]>,
}

impl Pass {
    fn merge(&mut self, other: Pass) {
        self.constraints.merge(other.constraints);
        self.inferred_constraints.merge(other.inferred_constraints);
        self.collective_exits.merge(other.collective_exits);
        self.message_ends.merge(other.message_ends);
        self.violations.add(other.violations);
    }

    fn add_message(&mut self, message: &Message, stamper: &Stamper) {
        let (send, receive) = message.arrow();
        let (send, receive) = (stamper.stamp(send), stamper.stamp(receive));
        if message.is_transfer() || send.shares_clock_with(receive) {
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
        if self.library.is_some_and(|library| library.ends_together(message)) {
            let [send_end, _] = message.endpoints();
            let sent = stamper.stamp(send_end.finish);
            self.message_ends.offer(sent, receive, receive.repaired - sent.repaired);
        }
    }

    fn add_inferred_message(&mut self, send: Stamp, receive: Stamp) {
        let slack_ns = receive.repaired - send.repaired;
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
    fn add_collective(
        &mut self,
        collective: &Collective,
        stamper: &Stamper,
        definitions: &Definitions,
    ) {
        if !collective.synchronises_all(definitions) {
            return;
        }
        let mut members = std::mem::take(&mut self.members);
        let endpoints = collective.members.iter().map(|member| member.endpoint);
        members.clear();
        members
            .extend(endpoints.map(|ends| [stamper.stamp(ends.start), stamper.stamp(ends.finish)]));
        self.add_members(&members);
        self.members = members;
    }

    fn add_members(&mut self, members: &[[Stamp; 2]]) {
        let Some(&[hub_entry, hub_exit]) = members.first() else { return };
        let entries = || members.iter().map(|&[entry, _]| entry);
        if entries().all(|entry| entry.shares_clock_with(hub_entry)) {
            return;
        }
        let exits = members.iter().map(|&[_, exit]| exit);
        let last_entry = entries().max_by_key(|entry| entry.repaired).unwrap_or(hub_entry);
        let first_exit = exits.min_by_key(|exit| exit.repaired).unwrap_or(hub_exit);

        // Every entry precedes every exit, but all pairs would be too many. Those with the hub
        // connect all clocks. Those with the last entry and the first exit show any violation.
        let mut is_violated = false;
        for &[entry, exit] in members {
            is_violated |= self.add_constraint(hub_entry, exit);
            is_violated |= self.add_constraint(entry, hub_exit);
            is_violated |= self.add_constraint(last_entry, exit);
            is_violated |= self.add_constraint(entry, first_exit);
            self.collective_exits.offer(hub_exit, exit, exit.recorded.0);
        }
        self.violations.collectives.total += 1;
        if is_violated {
            self.violations.collectives.violating += 1;
        }
    }

    /// Notes that `cause` precedes `effect`, and returns whether the clocks violate that.
    #[inline(always)]
    fn add_constraint(&mut self, cause: Stamp, effect: Stamp) -> bool {
        let slack_ns = effect.repaired - cause.repaired;
        self.constraints.offer(cause, effect, slack_ns);
        let is_violated = slack_ns < 0 && !cause.shares_clock_with(effect);
        if is_violated {
            self.violations.backwards_ns += u128::from(slack_ns.unsigned_abs());
        }
        is_violated
    }
}
