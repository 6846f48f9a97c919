//! Pairs the k-th send of each channel with its k-th receive.
//!
//! That follows from the non-overtaking rule of the MPI standard ("Semantics of Point-to-Point
//! Communication"), so no clock is consulted. The method is a hash join: the sends are loaded into
//! a table, and the receives are streamed past it. Sends that do not fit are partitioned first.

use super::context::MatchContext;
use super::output::{write_inferred, write_matched, write_unmatched_receive};
use super::unknown_senders::UnknownSenderPool;
use crate::link::records::{BufferedReader, Channel, EnvelopeSource, P2pRecord, partition};
use crate::model::Result;
use crate::store::{RecordReader, Series};
use rustc_hash::FxHashMap;

/// The memory for a channel in a hash table that is half empty.
const BYTES_PER_CHANNEL: usize = 56;
/// A send takes its record, its link in a chain, and at worst a channel of its own.
const BYTES_PER_SEND: usize = size_of::<P2pRecord>() + size_of::<u32>() + BYTES_PER_CHANNEL;

/// Matches the receives that name their sender and tag, and passes on what is left over.
pub(super) struct MessageMatcher<'m, 'w, 'i> {
    pub context: &'m mut MatchContext<'w, 'i>,
    pub unknown_senders: &'m mut UnknownSenderPool,
}

impl MessageMatcher<'_, '_, '_> {
    pub fn match_all(&mut self, sends: &Series, receives: &Series) -> Result<()> {
        self.match_partition(sends, receives, 0)
    }

    /// Matches sends and receives that have been partitioned `depth` times.
    fn match_partition(&mut self, sends: &Series, receives: &Series, depth: u32) -> Result<()> {
        let cancel = self.context.cancel;
        cancel.check()?;
        let max_sends = self.context.memory_bytes / BYTES_PER_SEND;
        if sends.count() as usize <= max_sends {
            return self.match_in_memory(sends, receives);
        }

        let mut first_channel = None;
        let mut is_single_channel = true;
        let mut channel_of = |record: &P2pRecord| {
            if *first_channel.get_or_insert(record.channel) != record.channel {
                is_single_channel = false;
            }
            record.channel
        };
        let scratch = &mut *self.context.scratch;
        let send_partitions = partition(sends, depth, scratch, cancel, &mut channel_of)?;
        let receive_partitions = partition(receives, depth, scratch, cancel, &mut channel_of)?;
        if is_single_channel {
            return self.match_single_channel(sends, receives);
        }
        for (sends, receives) in send_partitions.iter().zip(&receive_partitions) {
            self.match_partition(sends, receives, depth + 1)?;
        }
        Ok(())
    }

    fn match_in_memory(&mut self, sends: &Series, receives: &Series) -> Result<()> {
        let segments = self.context.scratch.segments();
        let mut table = SendTable::with_capacity(sends.count() as usize);
        RecordReader::new(sends, segments).for_each(|send| table.push(send))?;
        RecordReader::new(receives, segments).for_each(|receive: P2pRecord| {
            match table.take_next(&receive.channel) {
                NextSend::Found(send) => self.pair(send, &receive),
                NextSend::UnknownChannel if self.may_have_wrong_envelope(&receive) => {
                    self.unknown_senders.add_receive(&receive, self.context.scratch);
                }
                NextSend::UnknownChannel | NextSend::NoneLeft => {
                    write_unmatched_receive(self.context, &receive);
                }
            }
        })?;
        for send in table.remaining() {
            self.pass_on(send);
        }
        self.context.links.cut(self.context.out);
        Ok(())
    }

    /// Matches a channel that is too large for memory. It cannot be partitioned, but it needs no
    /// table either, because both series are in matching order.
    fn match_single_channel(&mut self, sends: &Series, receives: &Series) -> Result<()> {
        let segments = self.context.scratch.segments();
        let mut sends = BufferedReader::new(sends, segments);
        let mut receives = BufferedReader::new(receives, segments);
        loop {
            self.context.cancel.check()?;
            match (sends.next()?, receives.next()?) {
                (Some(send), Some(receive)) => self.pair(&send, &receive),
                (Some(send), None) => self.pass_on(&send),
                (None, Some(receive)) => write_unmatched_receive(self.context, &receive),
                (None, None) => break,
            }
        }
        self.context.links.cut(self.context.out);
        Ok(())
    }

    /// Returns whether the tracer may be at fault for a receive on a channel that has no sends.
    ///
    /// EZTrace completes some requests with the envelope of another. If the sender's events are
    /// missing from the trace, that is the better explanation.
    #[cold]
    fn may_have_wrong_envelope(&self, receive: &P2pRecord) -> bool {
        let definitions = self.context.definitions();
        let is_nonblocking =
            receive.endpoint.start.enter_index != receive.endpoint.finish.enter_index;
        if !definitions.omits_completions || !is_nonblocking {
            return false;
        }
        let sender_lanes = definitions.processes[receive.channel.from.index()].lanes;
        sender_lanes.iter().any(|lane| self.context.index.lane(lane).info().events > 0)
    }

    #[inline(always)]
    fn pair(&mut self, send: &P2pRecord, receive: &P2pRecord) {
        match receive.source {
            EnvelopeSource::Recorded => write_matched(self.context, send, receive),
            EnvelopeSource::Wildcard | EnvelopeSource::Guess => {
                write_inferred(self.context, send, receive);
            }
            // This is only a placeholder. The times decide which such receive gets which send.
            EnvelopeSource::Unrecorded => self.pass_on(send),
        }
    }

    /// Passes on a send that no receive names. One whose sender is unknown may have got it.
    #[inline(never)]
    fn pass_on(&mut self, send: &P2pRecord) {
        self.unknown_senders.add_send(send, self.context.scratch);
    }
}

/// A queue of sends for each channel.
///
/// The queues are linked lists within one vector, so a channel needs no allocation of its own.
struct SendTable {
    sends: Vec<P2pRecord>,
    /// For each send, the position of the next one in its channel, or `END`, or `TAKEN`.
    next: Vec<u32>,
    chains: FxHashMap<Channel, Chain>,
}

/// The positions of the first send of a channel that is not taken, and of its last send.
struct Chain {
    head: u32,
    tail: u32,
}

enum NextSend<'a> {
    Found(&'a P2pRecord),
    /// All sends of the channel have been taken.
    NoneLeft,
    /// The channel has no sends at all.
    UnknownChannel,
}

impl SendTable {
    // Both lie beyond the last send, so a bounds check also tests for them.
    const END: u32 = u32::MAX;
    const TAKEN: u32 = u32::MAX - 1;

    fn with_capacity(send_count: usize) -> SendTable {
        SendTable {
            sends: Vec::with_capacity(send_count),
            next: Vec::with_capacity(send_count),
            chains: FxHashMap::default(),
        }
    }

    #[inline(always)]
    fn push(&mut self, send: P2pRecord) {
        let position = self.sends.len() as u32;
        let new_chain = Chain { head: position, tail: Self::END };
        let chain = self.chains.entry(send.channel).or_insert(new_chain);
        if let Some(link) = self.next.get_mut(chain.tail as usize) {
            *link = position;
        }
        chain.tail = position;
        self.sends.push(send);
        self.next.push(Self::END);
    }

    #[inline(always)]
    fn take_next(&mut self, channel: &Channel) -> NextSend<'_> {
        let Some(chain) = self.chains.get_mut(channel) else { return NextSend::UnknownChannel };
        let position = chain.head as usize;
        let Some(send) = self.sends.get(position) else { return NextSend::NoneLeft };
        chain.head = std::mem::replace(&mut self.next[position], Self::TAKEN);
        NextSend::Found(send)
    }

    /// Returns the sends that have not been taken, in the order in which they were pushed.
    fn remaining(&self) -> impl Iterator<Item = &P2pRecord> {
        let with_links = self.sends.iter().zip(&self.next);
        with_links.filter(|(_, next)| **next != Self::TAKEN).map(|(send, _)| send)
    }
}
