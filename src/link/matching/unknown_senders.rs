//! Pairs the sends that are left over with the receives whose sender the trace does not tell.
//!
//! Both are sorted by receiver and time, and read side by side. "Missing receives" in
//! `docs/repairs.md` gives the rules of the guess.

use super::context::MatchContext;
use super::output::{write_inferred, write_unmatched_receive, write_unmatched_send};
use crate::link::records::{Channel, P2pRecord, SCRATCH_CHUNK_BYTES};
use crate::model::{EventPosition, LaneId, Rank, Result, Time};
use crate::store::{
    ExternalSorter, Index, MergeReader, Packed, RecordReader, SegmentWriter, Series, SortRecord,
    StackReplay,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// Each of the two sorters, and the sends in flight, get this fraction of the memory.
const MEMORY_DIVISOR: usize = 8;
/// The search for a sender that the completing call has not used yet looks at this many of the
/// latest senders, and then at as many of the earliest.
const MAX_SENDERS_TRIED: usize = 64;

/// The sends and receives of a bucket that nothing else has matched.
pub(super) struct UnknownSenderPool {
    sends: ExternalSorter<TimedRecord>,
    receives: ExternalSorter<TimedRecord>,
    /// For each receiver, the number of its receives less the number of sends to it.
    spare_receives: FxHashMap<Rank, i64>,
    record_count: u64,
}

impl UnknownSenderPool {
    pub fn new(memory_bytes: usize) -> UnknownSenderPool {
        UnknownSenderPool {
            sends: ExternalSorter::new(memory_bytes / MEMORY_DIVISOR),
            receives: ExternalSorter::new(memory_bytes / MEMORY_DIVISOR),
            spare_receives: FxHashMap::default(),
            record_count: 0,
        }
    }

    pub fn add_send(&mut self, send: &P2pRecord, scratch: &mut SegmentWriter) {
        self.record_count += 1;
        *self.spare_receives.entry(send.channel.to).or_default() -= 1;
        let time = send.endpoint.start.time;
        let tie_breaker = send.send_tie_breaker(self.record_count);
        self.sends.push(TimedRecord { record: *send, time, tie_breaker }, scratch);
    }

    pub fn add_receive(&mut self, receive: &P2pRecord, scratch: &mut SegmentWriter) {
        self.record_count += 1;
        *self.spare_receives.entry(receive.channel.to).or_default() += 1;
        let time = receive.endpoint.finish.time;
        let tie_breaker = self.record_count;
        self.receives.push(TimedRecord { record: *receive, time, tie_breaker }, scratch);
    }

    pub fn add_receives(&mut self, receives: &Series, scratch: &mut SegmentWriter) -> Result<()> {
        let reader = RecordReader::new(receives, scratch.segments());
        reader.for_each(|receive| self.add_receive(&receive, scratch))
    }

    /// Returns the receivers that so far have more sends than receives, and how many more.
    pub fn spare_sends(&self) -> BTreeMap<Rank, u64> {
        let short = self.spare_receives.iter().filter(|(_, spare)| **spare < 0);
        short.map(|(rank, spare)| (*rank, spare.unsigned_abs())).collect()
    }

    /// Pairs what can be paired, and writes the rest as unmatched.
    pub fn match_all(self, context: &mut MatchContext) -> Result<()> {
        let segments = context.scratch.segments();
        let sorted_sends = self.sends.finish(context.scratch)?;
        let sorted_receives = self.receives.finish(context.scratch)?;
        let mut sends = sorted_sends.read(segments)?;
        let mut receives = sorted_receives.read(segments)?;

        while let Some(rank) = next_receiver(&sends, &receives) {
            let spare_receives = self.spare_receives.get(&rank).copied().unwrap_or(0);
            let mut receiver = Receiver::new(rank, spare_receives, context);
            while let Some(receive) = receives.next_if(|next| next.receiver() == rank)? {
                context.cancel.check()?;
                receiver.read_sends(receive.time, &mut sends)?;
                receiver.match_receive(context, &receive.record)?;
            }
            while let Some(send) = receiver.in_flight.take(Time::MAX, &receiver.used_senders) {
                write_unmatched_send(context, &send);
            }
            while let Some(send) = sends.next_if(|next| next.receiver() == rank)? {
                context.cancel.check()?;
                write_unmatched_send(context, &send.record);
            }
        }
        context.links.cut(context.out);
        Ok(())
    }
}

/// Returns the first receiver that either reader has records of.
fn next_receiver(
    sends: &MergeReader<TimedRecord>,
    receives: &MergeReader<TimedRecord>,
) -> Option<Rank> {
    [sends.peek(), receives.peek()].into_iter().flatten().map(TimedRecord::receiver).min()
}

/// The state of the guessing for one receiving process.
struct Receiver<'i> {
    rank: Rank,
    /// The number of further receives that can go without a send, and still leave one for each
    /// send.
    spare_receives: i64,
    in_flight: SendsInFlight,
    max_in_flight: usize,
    /// The lane and the call that completed the previous receive.
    completing_call: Option<(LaneId, u64)>,
    /// The senders that this call has already received from.
    used_senders: FxHashSet<Rank>,
    call_starts: CallStarts<'i>,
}

impl<'i> Receiver<'i> {
    fn new(rank: Rank, spare_receives: i64, context: &MatchContext<'i, '_>) -> Receiver<'i> {
        Receiver {
            rank,
            spare_receives,
            in_flight: SendsInFlight::default(),
            max_in_flight: context.memory_bytes / MEMORY_DIVISOR / size_of::<P2pRecord>(),
            completing_call: None,
            used_senders: FxHashSet::default(),
            call_starts: CallStarts { index: context.index, lanes: FxHashMap::default() },
        }
    }

    /// Reads the sends that a receive which finishes at `finish` may have got.
    fn read_sends(&mut self, finish: Time, sends: &mut MergeReader<TimedRecord>) -> Result<()> {
        while self.in_flight.len < self.max_in_flight {
            // With no receive to spare, one that ends before any send takes the next all the same.
            let needs_any_send = self.in_flight.len == 0 && self.spare_receives <= 0;
            let is_candidate = |send: &TimedRecord| {
                send.receiver() == self.rank && (send.time <= finish || needs_any_send)
            };
            let Some(send) = sends.next_if(is_candidate)? else { break };
            self.in_flight.add(send.record);
        }
        Ok(())
    }

    fn match_receive(&mut self, context: &mut MatchContext, receive: &P2pRecord) -> Result<()> {
        let finish = receive.endpoint.finish;
        let completing_call = Some((finish.lane, finish.enter_index));
        if self.completing_call != completing_call {
            self.completing_call = completing_call;
            self.used_senders.clear();
        }
        // Finding the start of the call takes a replay of the lane, and matters only for a choice.
        let has_choice = self.in_flight.oldest.len() > 1;
        let wait_start = if has_choice { self.call_starts.find(finish)? } else { finish.time };

        if let Some(send) = self.in_flight.take(wait_start, &self.used_senders) {
            self.used_senders.insert(send.channel.from);
            write_inferred(context, &send, receive);
        } else {
            self.spare_receives -= 1;
            if receive.channel.from != Channel::ANY_SOURCE {
                write_unmatched_receive(context, receive);
            }
        }
        Ok(())
    }
}

/// The sends that are on their way to one receiver. Those of each sender are taken in order.
#[derive(Default)]
struct SendsInFlight {
    by_sender: FxHashMap<Rank, VecDeque<P2pRecord>>,
    /// The start and the sender of each sender's oldest send.
    oldest: BTreeSet<(Time, Rank)>,
    len: usize,
}

impl SendsInFlight {
    fn add(&mut self, send: P2pRecord) {
        let sender = send.channel.from;
        let queue = self.by_sender.entry(sender).or_default();
        if queue.is_empty() {
            self.oldest.insert((send.endpoint.start.time, sender));
        }
        queue.push_back(send);
        self.len += 1;
    }

    /// Takes the best guess for a call that has waited since `wait_start`.
    ///
    /// A wait ends with the last send that it needs, so the latest send that starts during the
    /// wait comes first, and then the earliest of all. A sender that is not yet used is preferred.
    fn take(&mut self, wait_start: Time, used_senders: &FxHashSet<Rank>) -> Option<P2pRecord> {
        let during_wait = self.oldest.range((wait_start, Rank(0))..);
        let latest = during_wait.rev().take(MAX_SENDERS_TRIED);
        let earliest = self.oldest.iter().take(MAX_SENDERS_TRIED);
        let unused = latest.chain(earliest).find(|(_, sender)| !used_senders.contains(sender));
        let &(start, sender) = unused.or(self.oldest.first())?;

        self.oldest.remove(&(start, sender));
        let queue = self.by_sender.get_mut(&sender)?;
        let send = queue.pop_front();
        if let Some(next) = queue.front() {
            self.oldest.insert((next.endpoint.start.time, sender));
        }
        self.len -= 1;
        send
    }
}

/// Finds when the call around an event began. The events must come in the order of time.
struct CallStarts<'i> {
    index: &'i Index,
    lanes: FxHashMap<LaneId, LaneReplay<'i>>,
}

struct LaneReplay<'i> {
    replay: StackReplay<'i>,
    /// The time of the last enter or leave that has been replayed.
    last_time: Time,
}

impl CallStarts<'_> {
    fn find(&mut self, position: EventPosition) -> Result<Time> {
        let from_start = || LaneReplay {
            replay: self.index.lane(position.lane).replay(),
            last_time: Time::ZERO,
        };
        let lane = self.lanes.entry(position.lane).or_insert_with(from_start);
        // A call that waits has no calls inside it, so its enter is the last stack event before.
        lane.replay.advance(position.time, &mut |_| {}, |events| {
            if let Some(last) = events.last() {
                lane.last_time = last.time;
            }
        })?;
        Ok(lane.last_time)
    }
}

/// A left-over send or receive, as it is sorted.
#[derive(Clone, Copy)]
struct TimedRecord {
    record: P2pRecord,
    /// The start of a send, or the finish of a receive.
    time: Time,
    /// Orders the records of one instant. It is unique within a sorter.
    tie_breaker: u64,
}

impl TimedRecord {
    fn receiver(&self) -> Rank {
        self.record.channel.to
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TimedKey {
    receiver: Rank,
    time: Time,
    tie_breaker: u64,
}

impl SortRecord for TimedRecord {
    type Key = TimedKey;

    fn key(&self) -> TimedKey {
        TimedKey { receiver: self.receiver(), time: self.time, tie_breaker: self.tie_breaker }
    }
}

impl Packed for TimedRecord {
    type Words = [u64; 11];
    const DELTA_WORDS: usize = 2 + P2pRecord::DELTA_WORDS;
    const CHUNK_BYTES: usize = SCRATCH_CHUNK_BYTES;

    fn pack(&self) -> [u64; 11] {
        let mut words = [0; 11];
        let [time, tie_breaker, record @ ..] = &mut words;
        *time = self.time.0 as u64;
        *tie_breaker = self.tie_breaker;
        *record = self.record.pack();
        words
    }

    fn unpack(words: &[u64; 11]) -> TimedRecord {
        let [time, tie_breaker, record @ ..] = *words;
        TimedRecord { record: P2pRecord::unpack(&record), time: Time(time as i64), tie_breaker }
    }
}
