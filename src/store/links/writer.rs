//! Files messages, collectives and async slices by sparsity and duration.

use super::collectives::encode_collective;
use super::index::LinkIndex;
use super::interleaving::Interleaving;
use super::record::LinkRecord;
use super::sparsity::{SPARSITY_PER_TIER, TIERS, sparsity_at};
use crate::model::{
    AsyncSlice, AsyncSliceFamily, Collective, CollectiveMember, EpochPair, LaneId, Message, Result,
    RmaWindow, Span,
};
use crate::store::disk::{Bounds, Packed, RecordWriter, SegmentWriter, Series};

/// A class of durations spans a factor of two to this power.
const BITS_PER_CLASS: u32 = 4;
const DURATION_CLASSES: usize = (i64::BITS / BITS_PER_CLASS) as usize;

/// Each receiver starts this much further on in the sequence of sparsities, so that a sample does
/// not take the same round of every rank. It is a prime, to share no period with a program.
const RECEIVER_PHASE: u64 = 1_000_003;

/// Fewer ranks have so many messages each that interleaving them would only cost time.
const FIRST_INTERLEAVED_RECEIVER: usize = 256;

/// A writer for each tier and class of durations.
struct TieredWriters<T: Packed> {
    writers: Vec<RecordWriter<T>>,
}

impl<T: Packed> TieredWriters<T> {
    fn new() -> TieredWriters<T> {
        let writers = (0..TIERS * DURATION_CLASSES).map(|_| RecordWriter::default()).collect();
        TieredWriters { writers }
    }

    #[inline]
    fn writer_for(&mut self, sparsity: u32, bounds: Bounds) -> &mut RecordWriter<T> {
        let tier = sparsity / SPARSITY_PER_TIER;
        let class = (bounds.last - bounds.first).max(1).ilog2() / BITS_PER_CLASS;
        &mut self.writers[tier as usize * DURATION_CLASSES + class as usize]
    }

    /// Ends the series of every writer, and appends it to its tier.
    fn finish_into(&mut self, tiers: &mut [Series; TIERS], out: &mut SegmentWriter) {
        for (tier, writers) in tiers.iter_mut().zip(self.writers.chunks_mut(DURATION_CLASSES)) {
            for writer in writers {
                tier.append(writer.finish(out));
            }
        }
    }
}

impl TieredWriters<Message> {
    #[inline(always)]
    fn push(&mut self, message: &Message, out: &mut SegmentWriter) {
        self.writer_for(message.sparsity, message.bounds()).push(message, out);
    }
}

/// Builds one worker's part of the `LinkIndex`.
pub(crate) struct LinkWriter {
    messages: TieredWriters<Message>,
    interleaving: Interleaving,
    collectives: TieredWriters<CollectiveMember>,
    async_slices: [TieredWriters<AsyncSlice>; AsyncSliceFamily::ALL.len()],
    has_unfinished_slices: bool,
    epoch_pairs: RecordWriter<EpochPair>,
    index: LinkIndex,
    /// By receiver. Its messages come in the order of time, whichever worker writes them, so a
    /// sample by this count is even, and is the same in every index.
    message_counts: Vec<u64>,
}

impl LinkWriter {
    pub fn new() -> LinkWriter {
        LinkWriter {
            messages: TieredWriters::new(),
            interleaving: Interleaving::default(),
            collectives: TieredWriters::new(),
            async_slices: std::array::from_fn(|_| TieredWriters::new()),
            has_unfinished_slices: false,
            epoch_pairs: RecordWriter::default(),
            index: LinkIndex::default(),
            message_counts: Vec::new(),
        }
    }

    /// Call it before each piece of work that any worker might have got.
    pub fn restart_sampling(&mut self) {
        self.message_counts.clear();
    }

    /// Gives the message its sparsity, counts it and writes it.
    #[inline(always)]
    pub fn message(&mut self, mut message: Message, out: &mut SegmentWriter) {
        let receiver = message.to.index();
        if receiver >= self.message_counts.len() {
            self.message_counts.resize(receiver + 1, 0);
        }
        self.message_counts[receiver] += 1;
        let phase = receiver as u64 * RECEIVER_PHASE;
        message.sparsity = sparsity_at(self.message_counts[receiver] + phase);
        let counts = &mut self.index.counts;
        if message.is_transfer() {
            counts.transfers += 1;
        } else {
            // This runs for every message, so it counts without branches.
            counts.sent += u64::from(message.send.is_some());
            counts.matched += u64::from(message.bound_ns().is_some());
            counts.inferred += u64::from(message.is_inferred);
            counts.backwards += u64::from(message.duration_ns().is_some_and(|ns| ns < 0));
        }
        if receiver < FIRST_INTERLEAVED_RECEIVER {
            self.messages.push(&message, out);
        } else {
            self.interleave(&message, out);
        }
    }

    #[inline(never)]
    fn interleave(&mut self, message: &Message, out: &mut SegmentWriter) {
        self.interleaving.push(message, |message| self.messages.push(message, out));
    }

    pub fn collective(&mut self, collective: &Collective, out: &mut SegmentWriter) {
        let bounds = collective.reach();
        let writer = self.collectives.writer_for(collective.sparsity(), bounds);
        writer.push_with(bounds, out, |codec, chunk| encode_collective(collective, codec, chunk));
    }

    pub fn async_slice(&mut self, slice: &AsyncSlice, out: &mut SegmentWriter) {
        self.has_unfinished_slices = true;
        let family = &mut self.async_slices[slice.kind.family() as usize];
        family.writer_for(slice.sparsity(), slice.bounds()).push(slice, out);
    }

    pub fn epoch_pair(&mut self, pair: &EpochPair, out: &mut SegmentWriter) {
        self.epoch_pairs.push(pair, out);
    }

    /// Adds the links of one process.
    pub fn gpu_links(&mut self, links: Series, driven_lanes: impl IntoIterator<Item = LaneId>) {
        self.index.gpu_links.append(links);
        self.index.driven_lanes.extend(driven_lanes);
    }

    /// Adds a kernel or a copy.
    pub fn gpu_work(&mut self, lane: LaneId, span: Span) {
        let all = self.index.gpu_work.entry(lane).or_insert(span);
        *all = all.hull(span);
    }

    pub fn window(&mut self, window: RmaWindow) {
        self.index.windows.push(window);
    }

    /// Records that, by the clocks, a member leaves a collective too early.
    pub fn note_early_exit(&mut self) {
        self.index.has_early_exit = true;
    }

    /// Ends the open chunks and tree nodes. Call it when what follows is from another time or from
    /// other lanes, and so would widen their bounds.
    pub fn cut(&mut self, out: &mut SegmentWriter) {
        self.cut_async_slices(out);
        self.index.epoch_pairs.append(self.epoch_pairs.finish(out));
        self.interleaving.flush(|message| self.messages.push(message, out));
        self.messages.finish_into(&mut self.index.messages, out);
        self.collectives.finish_into(&mut self.index.collectives, out);
    }

    /// Ends the open chunks and tree nodes of the async slices alone.
    pub fn cut_async_slices(&mut self, out: &mut SegmentWriter) {
        if !self.has_unfinished_slices {
            return;
        }
        self.has_unfinished_slices = false;
        for (family, tiers) in self.async_slices.iter_mut().zip(&mut self.index.async_slices) {
            family.finish_into(tiers, out);
        }
    }

    pub fn finish(mut self, out: &mut SegmentWriter) -> Result<LinkIndex> {
        self.cut(out);
        out.flush()?;
        Ok(self.index)
    }
}
