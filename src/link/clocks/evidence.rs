//! What messages and collectives say about the clocks.

use super::Life;
use crate::model::{Cancel, Clock, Collective, Message, Result, Site, Time};
use crate::store::{Index, LinkIndex, Linked};
use rustc_hash::FxHashMap;

/// A pass keeps the tightest order of each pair of clocks, in each of so many stretches of the run.
const STRETCHES: usize = 32;
/// It keeps about this many in all. Past that, there is room for broken ones only.
const ROOM: usize = 1 << 17;
/// A guessed message that runs further backwards is a wrong guess, and says nothing of clocks.
const GUESS_NS: i64 = 10_000;

/// A reading of one clock, in nanoseconds from its first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reading {
    pub clock: usize,
    pub ns: i64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub all: u64,
    broken: u64,
}

/// Of what joins different clocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub messages: Count,
    pub collectives: Count,
    /// Summed over the broken orders.
    pub backwards_ns: u128,
    /// Guessed messages that run backwards by a little.
    pub broken_guesses: u64,
}

impl Tally {
    pub fn faults(self) -> u64 {
        self.messages.broken + self.collectives.broken
    }

    /// Fewer than one in a thousand is no reason to touch a trace.
    pub fn is_broken(self) -> bool {
        [self.messages, self.collectives]
            .iter()
            .any(|count| count.broken > 0 && count.broken * 1000 >= count.all)
    }
}

pub(super) struct Evidence<'a> {
    index: &'a Index,
    links: &'a LinkIndex,
    lives: &'a [Life],
    stretches: i128,
    /// In each, the first happened before the second.
    pub orders: Vec<[Reading; 2]>,
    /// Exits from one collective, which are at about the same time.
    pub meetings: Vec<[Reading; 2]>,
    /// Whether guessed messages give orders too.
    pub heeds_guesses: bool,
}

/// By clocks and stretch, the pair with the least score. Ties do not depend on the order of reading.
#[derive(Default)]
struct Least(FxHashMap<(usize, usize, i128), (i64, [Reading; 2])>);

impl<'a> Evidence<'a> {
    pub fn new(index: &'a Index, links: &'a LinkIndex, lives: &'a [Life]) -> Evidence<'a> {
        let stretches =
            (ROOM / 8 / lives.iter().flatten().count().max(1)).clamp(2, STRETCHES) as i128;
        Evidence {
            index,
            links,
            lives,
            stretches,
            orders: Vec::new(),
            meetings: Vec::new(),
            heeds_guesses: false,
        }
    }

    fn clock_of(&self, site: Site) -> usize {
        let definitions = &self.index.definitions;
        definitions.clock_owners[definitions.lane(site.lane).rank.index()].index()
    }

    fn offer(&self, kept: &mut Least, sites: [Site; 2], score: i64) {
        let life = |clock: usize| self.lives[clock].unwrap_or_default();
        let [a, b] = sites.map(|site| {
            let clock = self.clock_of(site);
            Reading { clock, ns: site.time - life(clock).0 }
        });
        let length = life(b.clock).1 - life(b.clock).0 + 1;
        let key = (a.clock, b.clock, i128::from(b.ns) * self.stretches / i128::from(length));
        let has_room = kept.0.len() < if score < 0 { 2 * ROOM } else { ROOM };
        match kept.0.get_mut(&key) {
            Some(least) => *least = (*least).min((score, [a, b])),
            None if has_room && a.clock != b.clock => _ = kept.0.insert(key, (score, [a, b])),
            None => {}
        }
    }

    fn each<T: Linked>(&self, cancel: &Cancel, mut each: impl FnMut(T)) -> Result<()> {
        let mut tiers = T::tiers(self.links).iter();
        tiers.try_for_each(|tier| T::scan(tier, &self.index.segments, cancel, |_| true, &mut each))
    }

    /// Adds the orders that are tightest under `clocks`, and counts those that they break.
    pub fn gather(&mut self, clocks: &[Clock], cancel: &Cancel) -> Result<Tally> {
        let (mut orders, mut meetings, mut tally) =
            (Least::default(), Least::default(), Tally::default());
        let time = |site: &Site| -> Time { clocks[self.clock_of(*site)].repaired(site.time) };
        let (mut guesses, mut backwards_ns) = (Least::default(), 0);
        // Returns whether it is broken.
        let mut order = |before: Site, after: Site| {
            let slack = time(&after) - time(&before);
            self.offer(&mut orders, [before, after], slack);
            let is_broken = slack < 0 && self.clock_of(before) != self.clock_of(after);
            backwards_ns += if is_broken { u128::from(slack.unsigned_abs()) } else { 0 };
            is_broken
        };
        self.each(cancel, |message: Message| {
            let (send, receive) = message.arrow();
            let slack = time(&receive) - time(&send);
            if message.is_transfer() || self.clock_of(send) == self.clock_of(receive) {
            } else if !message.is_inferred {
                tally.messages.all += 1;
                tally.messages.broken += u64::from(order(send, receive));
            } else if slack > -GUESS_NS {
                tally.broken_guesses += u64::from(slack < 0);
                if self.heeds_guesses {
                    self.offer(&mut guesses, [send, receive], slack);
                }
            }
        })?;
        self.each(cancel, |collective: Collective| {
            let ends = || collective.members.iter().map(|member| member.end);
            let Some(hub) = ends().next().filter(|_| collective.holds_all(&self.index.definitions))
            else {
                return;
            };
            if ends().all(|end| self.clock_of(end.start) == self.clock_of(hub.start)) {
                return;
            }
            // All pairs are too many. These tie each clock to one hub, and hold any broken pair.
            let last_in = ends().map(|end| end.start).max_by_key(time).unwrap_or(hub.start);
            let first_out = ends().map(|end| end.finish).min_by_key(time).unwrap_or(hub.finish);
            let mut is_broken = false;
            for end in ends() {
                is_broken |= order(hub.start, end.finish) | order(end.start, hub.finish);
                is_broken |= order(last_in, end.finish) | order(end.start, first_out);
                self.offer(&mut meetings, [hub.finish, end.finish], end.finish.time.0);
            }
            tally.collectives.all += 1;
            tally.collectives.broken += u64::from(is_broken);
        })?;
        self.orders
            .extend(orders.0.into_values().chain(guesses.0.into_values()).map(|(_, pair)| pair));
        self.orders.sort_unstable();
        self.orders.dedup();
        self.meetings = meetings.0.into_values().map(|(_, pair)| pair).collect();
        Ok(Tally { backwards_ns, ..tally })
    }
}
