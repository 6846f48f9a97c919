//! Works out the sender and the tag of each receive for which the trace does not give them.
//!
//! Such a receive takes a message that a later one would otherwise get, so this comes before the
//! pairing. The sends and receives are sorted by receiver and time, and read side by side.

use super::context::MatchContext;
use super::inbox::Inbox;
use crate::link::records::{Channel, EnvelopeSource, P2pRecord, SCRATCH_CHUNK_BYTES};
use crate::model::{DiagnosticKind, Rank, Result, Time};
use crate::store::{
    ExternalSorter, MergeReader, Packed, RecordReader, RecordWriter, Series, SortRecord,
    SortedRecords,
};

/// Each of the two sorters gets this fraction of the memory.
const SORTER_MEMORY_DIVISOR: usize = 8;
/// The messages that wait in an inbox get this fraction of the memory.
const INBOX_MEMORY_DIVISOR: usize = 2;

/// Returns the receives with their channels filled in, each rank's in the order of their posting.
///
/// `unrecorded` are receives of which only the call is known. Each leaves a placeholder on the
/// channel from which it probably takes a message.
pub(super) fn resolve_receives(
    context: &mut MatchContext,
    sends: &Series,
    receives: &Series,
    unrecorded: &[&Series],
) -> Result<Series> {
    let segments = context.scratch.segments();
    let sorted_sends = sort(context, &[sends], P2pRecord::send_tie_breaker)?;
    let all_receives = [unrecorded, &[receives]].concat();
    let sorted_receives = sort(context, &all_receives, |_, position| position)?;
    let mut counted_sends = sorted_sends.read(segments)?;
    let mut counted_receives = sorted_receives.read(segments)?;
    let mut sends = sorted_sends.read(segments)?;
    let mut receives = sorted_receives.read(segments)?;

    let mut resolved = RecordWriter::default();
    while let Some(receiver) = receives.peek().map(|next| next.record.channel.to) {
        skip_to(receiver, &mut counted_sends)?;
        skip_to(receiver, &mut sends)?;
        let mut inbox = Inbox::new(context.memory_bytes / INBOX_MEMORY_DIVISOR);
        while let Some(send) = next_for(receiver, &mut counted_sends)? {
            inbox.count_send(send.channel);
        }
        while let Some(receive) = next_for(receiver, &mut counted_receives)? {
            inbox.count_receive(&receive);
        }
        inbox.finish_counting();

        let mut next_send = || Ok(next_for(receiver, &mut sends)?.map(|send| send.channel));
        while let Some(receive) = next_for(receiver, &mut receives)? {
            context.cancel.check()?;
            match inbox.resolve(receive, &mut next_send)? {
                Some(receive) => resolved.push(&receive, context.scratch),
                None if receive.source == EnvelopeSource::Unrecorded => {}
                None if receive.channel.from == Channel::ANY_SOURCE => {
                    context.report(DiagnosticKind::UnmatchedWildcard, &receive);
                }
                None => resolved.push(&receive, context.scratch),
            }
        }
    }
    let resolved = resolved.finish(context.scratch);
    context.scratch.flush()?;
    Ok(resolved)
}

/// `tie_breaker` is given a record and its position.
fn sort(
    context: &mut MatchContext,
    parts: &[&Series],
    tie_breaker: impl Fn(&P2pRecord, u64) -> u64,
) -> Result<SortedRecords<PostedRecord>> {
    let mut sorter = ExternalSorter::new(context.memory_bytes / SORTER_MEMORY_DIVISOR);
    let mut position = 0;
    for series in parts {
        RecordReader::new(series, context.scratch.segments()).for_each(|record| {
            let tie_breaker = tie_breaker(&record, position);
            sorter.push(PostedRecord { record, tie_breaker }, context.scratch);
            position += 1;
        })?;
    }
    sorter.finish(context.scratch)
}

fn skip_to(receiver: Rank, reader: &mut MergeReader<PostedRecord>) -> Result<()> {
    while reader.next_if(|next| next.record.channel.to < receiver)?.is_some() {}
    Ok(())
}

/// Takes the next record, if it belongs to `receiver`.
fn next_for(receiver: Rank, reader: &mut MergeReader<PostedRecord>) -> Result<Option<P2pRecord>> {
    let next = reader.next_if(|next| next.record.channel.to == receiver)?;
    Ok(next.map(|next| next.record))
}

/// A send or a receive, as it is sorted.
#[derive(Clone, Copy)]
struct PostedRecord {
    record: P2pRecord,
    /// Orders the records of one instant. It is unique within a sorter.
    tie_breaker: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PostedKey {
    receiver: Rank,
    posted: Time,
    tie_breaker: u64,
}

impl SortRecord for PostedRecord {
    type Key = PostedKey;

    fn key(&self) -> PostedKey {
        let posted = self.record.endpoint.start.time;
        PostedKey { receiver: self.record.channel.to, posted, tie_breaker: self.tie_breaker }
    }
}

impl Packed for PostedRecord {
    type Words = [u64; 10];
    const DELTA_WORDS: usize = 1 + P2pRecord::DELTA_WORDS;
    const CHUNK_BYTES: usize = SCRATCH_CHUNK_BYTES;

    fn pack(&self) -> [u64; 10] {
        let mut words = [0; 10];
        let [tie_breaker, record @ ..] = &mut words;
        *tie_breaker = self.tie_breaker;
        *record = self.record.pack();
        words
    }

    fn unpack(words: &[u64; 10]) -> PostedRecord {
        let [tie_breaker, record @ ..] = *words;
        PostedRecord { record: P2pRecord::unpack(&record), tie_breaker }
    }
}
