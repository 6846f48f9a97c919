//! Replays MPI's matching for one receiver: each receive, in the order of posting, takes the first
//! message that fits.
//!
//! Between senders MPI has no order, so a receive from any source is a guess. It takes the earliest
//! message that no receive with a more exact envelope needs.

use crate::link::records::{Channel, EnvelopeSource, P2pRecord};
use crate::model::{CommId, Rank, Result};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// A waiting message is listed five times, in B-trees whose nodes can be half empty.
const BYTES_PER_MESSAGE: usize = 2 * 5 * size_of::<(Pattern, u64)>();

/// The messages that a receive can take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Pattern {
    Exact(CommId, Rank, u32),
    AnyTag(CommId, Rank),
    AnySource(CommId, u32),
    AnySourceAndTag(CommId),
    /// The trace does not say what the receive asked for.
    Unknown,
}

impl Pattern {
    fn of_receive(receive: &P2pRecord) -> Pattern {
        let Channel { from, comm, tag, .. } = receive.channel;
        match (receive.source, from, tag) {
            (EnvelopeSource::Unrecorded, ..) => Pattern::Unknown,
            (EnvelopeSource::Recorded | EnvelopeSource::Guess, ..) => {
                Pattern::Exact(comm, from, tag)
            }
            (_, Channel::ANY_SOURCE, Channel::ANY_TAG) => Pattern::AnySourceAndTag(comm),
            (_, Channel::ANY_SOURCE, _) => Pattern::AnySource(comm, tag),
            _ => Pattern::AnyTag(comm, from),
        }
    }

    fn exact(channel: Channel) -> Pattern {
        Pattern::Exact(channel.comm, channel.from, channel.tag)
    }

    fn any_tag(channel: Channel) -> Pattern {
        Pattern::AnyTag(channel.comm, channel.from)
    }

    fn any_source(channel: Channel) -> Pattern {
        Pattern::AnySource(channel.comm, channel.tag)
    }

    /// Returns the patterns that name the sender or the tag of a channel, or both.
    fn naming(channel: Channel) -> [Pattern; 3] {
        [Pattern::exact(channel), Pattern::any_tag(channel), Pattern::any_source(channel)]
    }

    /// Returns whether every message that fits `self` fits `other` too.
    fn implies(self, other: Pattern) -> bool {
        self == other || matches!(self, Pattern::Exact(..))
    }

    fn leaves_sender_open(self) -> bool {
        !matches!(self, Pattern::Exact(..) | Pattern::AnyTag(..))
    }
}

/// The messages that fit a pattern.
#[derive(Clone, Copy, Default)]
struct Supply {
    /// How many are not needed by receives that ask for no less than the pattern does.
    spare: i64,
    /// Whether any was spare at the start.
    had_spare: bool,
    /// For an exact pattern, how many of the sends that are still unread have been taken already.
    taken_unread: u64,
}

pub(super) struct Inbox {
    supplies: FxHashMap<Pattern, Supply>,
    /// The sends that have been read and not taken, numbered in the order of time.
    waiting: BTreeMap<u64, Channel>,
    /// The number of each of them, under each pattern that it fits. Under `AnySourceAndTag` is only
    /// the first of each sender.
    by_pattern: BTreeSet<(Pattern, u64)>,
    max_waiting: usize,
    next_number: u64,
    /// The number of receives so far, and still to come, whose sender is a guess.
    past_guesses: u64,
    future_guesses: u64,
    has_unknown_patterns: bool,
    /// Whether a guess has more than one possibility.
    has_choice: bool,
}

impl Inbox {
    pub fn new(memory_bytes: usize) -> Inbox {
        Inbox {
            supplies: FxHashMap::default(),
            waiting: BTreeMap::new(),
            by_pattern: BTreeSet::new(),
            max_waiting: memory_bytes / BYTES_PER_MESSAGE,
            next_number: 0,
            past_guesses: 0,
            future_guesses: 0,
            has_unknown_patterns: false,
            has_choice: false,
        }
    }

    pub fn count_send(&mut self, channel: Channel) {
        for pattern in Pattern::naming(channel) {
            self.supplies.entry(pattern).or_default().spare += 1;
        }
    }

    pub fn count_receive(&mut self, receive: &P2pRecord) {
        let asked = Pattern::of_receive(receive);
        for pattern in Pattern::naming(receive.channel) {
            if asked.implies(pattern) {
                self.supplies.entry(pattern).or_default().spare -= 1;
            }
        }
        self.future_guesses += u64::from(asked.leaves_sender_open());
        self.has_unknown_patterns |= asked == Pattern::Unknown;
    }

    /// Must be called after all sends and receives are counted, and before any is resolved.
    pub fn finish_counting(&mut self) {
        let mut possibilities = 0;
        for (pattern, supply) in &mut self.supplies {
            supply.had_spare = supply.spare > 0;
            let is_possibility = match pattern {
                Pattern::Exact(..) => self.has_unknown_patterns,
                Pattern::AnyTag(..) => !self.has_unknown_patterns,
                _ => false,
            };
            possibilities += usize::from(is_possibility && supply.had_spare);
        }
        self.has_choice = possibilities > 1;
    }

    /// Returns the next receive with the channel of its message, or `None` if none is left for it.
    /// `next_send` gives the sends in the order of time.
    pub fn resolve(
        &mut self,
        receive: P2pRecord,
        next_send: &mut impl FnMut() -> Result<Option<Channel>>,
    ) -> Result<Option<P2pRecord>> {
        let asked = Pattern::of_receive(&receive);
        if asked.leaves_sender_open() {
            self.past_guesses += 1;
            self.future_guesses -= 1;
        }
        let channel = if let Pattern::Exact(..) = asked {
            self.take_exact(asked);
            receive.channel
        } else if let Some(channel) = self.take_first_spare(asked, next_send)? {
            channel
        } else {
            return Ok(None);
        };
        let source = if asked == Pattern::Unknown {
            EnvelopeSource::Unrecorded
        } else if asked.leaves_sender_open() || self.depends_on_guesses(channel) {
            EnvelopeSource::Guess
        } else {
            EnvelopeSource::Recorded
        };
        Ok(Some(P2pRecord { channel, source, ..receive }))
    }

    /// Returns whether other guesses would give the present receive another message of its sender.
    /// Before the first guess and after the last, the number that they have taken is certain.
    fn depends_on_guesses(&self, channel: Channel) -> bool {
        self.has_choice
            && self.past_guesses > 0
            && self.future_guesses > 0
            && self.supply(Pattern::exact(channel)).had_spare
            && self.supply(Pattern::any_tag(channel)).had_spare
    }

    fn supply(&self, pattern: Pattern) -> Supply {
        self.supplies.get(&pattern).copied().unwrap_or_default()
    }

    fn first_waiting(&self, pattern: Pattern) -> Option<u64> {
        let &(_, number) = self.by_pattern.range((pattern, 0)..=(pattern, u64::MAX)).next()?;
        Some(number)
    }

    fn take_exact(&mut self, pattern: Pattern) {
        match self.first_waiting(pattern) {
            Some(number) => self.remove(number),
            None => self.supplies.entry(pattern).or_default().taken_unread += 1,
        }
    }

    /// Takes the earliest message that fits and can be spared. It reads on as far as the memory
    /// allows.
    fn take_first_spare(
        &mut self,
        asked: Pattern,
        next_send: &mut impl FnMut() -> Result<Option<Channel>>,
    ) -> Result<Option<Channel>> {
        loop {
            let Some(number) = self.first_waiting(asked) else {
                if self.waiting.len() >= self.max_waiting {
                    return Ok(None);
                }
                let Some(send) = next_send()? else { return Ok(None) };
                self.add(send);
                continue;
            };
            let channel = self.waiting[&number];
            // A receive from a known sender has no choice, so only the exact ones come before it.
            let competes = |pattern: &Pattern| match asked {
                Pattern::AnyTag(..) => *pattern == Pattern::exact(channel),
                _ => *pattern != asked,
            };
            let mut competing = Pattern::naming(channel).into_iter().filter(competes);
            if competing.any(|pattern| self.supply(pattern).spare <= 0) {
                // A supply never grows, so the message need not be looked at again.
                self.by_pattern.remove(&(asked, number));
                continue;
            }
            for pattern in Pattern::naming(channel).into_iter().filter(|other| *other != asked) {
                self.supplies.entry(pattern).or_default().spare -= 1;
            }
            self.remove(number);
            return Ok(Some(channel));
        }
    }

    fn add(&mut self, channel: Channel) {
        let supply = self.supplies.entry(Pattern::exact(channel)).or_default();
        if supply.taken_unread > 0 {
            supply.taken_unread -= 1;
            return;
        }
        let number = self.next_number;
        self.next_number += 1;
        self.waiting.insert(number, channel);
        if self.first_waiting(Pattern::any_tag(channel)).is_none() {
            self.by_pattern.insert((Pattern::AnySourceAndTag(channel.comm), number));
        }
        self.by_pattern.insert((Pattern::Unknown, number));
        self.by_pattern.extend(Pattern::naming(channel).map(|pattern| (pattern, number)));
    }

    fn remove(&mut self, number: u64) {
        let Some(channel) = self.waiting.remove(&number) else { return };
        let any = Pattern::AnySourceAndTag(channel.comm);
        for pattern in Pattern::naming(channel).into_iter().chain([any, Pattern::Unknown]) {
            self.by_pattern.remove(&(pattern, number));
        }
        if let Some(next) = self.first_waiting(Pattern::any_tag(channel)) {
            self.by_pattern.insert((any, next));
        }
    }
}
