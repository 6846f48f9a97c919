//! A lane's stack events, in blocks that decode on their own.
//!
//! A block is one chunk. It starts with varints: its start time, the position of its first event,
//! the number of open calls, and the region of each. Then each event is a short: the time since the
//! event before, above two bits for its kind. An enter has a second short, its region.
//!
//! A block is divided into *pieces* of `BLOCK_EVENTS` events; most blocks are one piece. A call
//! that lies within a piece is *short*. The others are *long*, and are also stored in `long_calls`.
//! Depths without summaries are always drawn from whole blocks, so there a call within a block is short.

use super::column_tree::LEAF_EVENTS;
use super::long_calls::LongCallWriter;
use super::summary::SUMMARY_DEPTHS;
use crate::model::{Call, ClockCorrection, RegionId, Result, StackEvent, StackEventKind, Time};
use crate::store::disk::{Bounds, Decoder, SegmentWriter, Series, SeriesReader, SeriesWriter};

const BLOCK_EVENTS: u64 = 512;
/// A deep stack gets a longer block, so that it stays a small part of it.
const EVENTS_PER_OPEN_CALL: u64 = 8;
const KIND_BITS: u32 = 2;
/// The bit of a kind that is set for both kinds of enter.
const ENTERS_BIT: u64 = StackEventKind::Enter as u64;
/// Two shorts, of which the second never needs the space of more than one varint.
const VARINTS_PER_EVENT: usize = 3;
const USUAL_DEPTH: usize = 32;
/// With a system call for each block, a scan would spend a quarter of its time in the kernel.
pub(super) const READ_AHEAD_BYTES: u32 = 32 << 10;

// So a short call is never both wide on screen and covered by summaries: a picture that must show
// it decodes its block anyway.
const _: () = assert!(BLOCK_EVENTS <= LEAF_EVENTS as u64);

/// Returns the position at which the piece around `position` starts.
#[inline]
fn piece_start(block_start: u64, position: u64) -> u64 {
    position - (position - block_start) % BLOCK_EVENTS
}

#[derive(Clone, Copy, Default)]
pub(super) struct OpenCall {
    /// The position of its enter in the lane.
    pub position: u64,
    pub start: Time,
    pub region: RegionId,
}

impl OpenCall {
    #[inline]
    pub fn ended_by(self, leave: &StackEvent, depth: usize) -> Call {
        let communicates = leave.kind() == StackEventKind::LeaveCommunicating;
        Call { communicates, ..self.cut_at(leave.time, depth) }
    }

    #[inline]
    fn cut_at(self, end: Time, depth: usize) -> Call {
        Call {
            enter_index: self.position,
            start: self.start,
            end,
            region: self.region,
            depth: depth as u32,
            communicates: false,
        }
    }
}

#[derive(Default)]
pub(super) struct BlockWriter {
    blocks: SeriesWriter,
    pub long_calls: LongCallWriter,
    /// The first `depth` are the open calls. It never shrinks, so a push is a plain store.
    stack: Vec<OpenCall>,
    depth: usize,
    event_count: u64,
    /// The time of the latest event.
    now: Time,
    /// The positions of the current block's first event, and of the next block's.
    block_start: u64,
    block_end: u64,
}

impl BlockWriter {
    pub fn event_count(&self) -> u64 {
        self.event_count
    }

    pub fn push(&mut self, mut events: &[StackEvent], out: &mut SegmentWriter) {
        while !events.is_empty() {
            if self.blocks.is_at_chunk_start() {
                self.start_block();
            }
            let piece_start = piece_start(self.block_start, self.event_count);
            let piece_end = self.block_end.min(piece_start + BLOCK_EVENTS);
            let fitting = (piece_end - self.event_count) as usize;
            let (in_piece, rest) = events.split_at(events.len().min(fitting));

            let time_before = self.now;
            self.encode(in_piece, piece_start, out);
            self.blocks.extend_bounds(Bounds::of(time_before, self.now));
            if self.event_count == self.block_end {
                self.blocks.end_chunk(out);
            }
            events = rest;
        }
    }

    fn start_block(&mut self) {
        let length = BLOCK_EVENTS.max(EVENTS_PER_OPEN_CALL * self.depth as u64);
        self.block_start = self.event_count;
        self.block_end = self.event_count + length;

        let chunk = &mut self.blocks.chunk;
        chunk.put(self.now.0 as u64);
        chunk.put(self.event_count);
        chunk.put(self.depth as u64);
        for call in &self.stack[..self.depth] {
            chunk.put(call.region.0.into());
        }
    }

    /// Encodes events that all belong to the piece at `piece_start`.
    #[inline(never)]
    fn encode(&mut self, events: &[StackEvent], piece_start: u64, out: &mut SegmentWriter) {
        if self.stack.len() < self.depth + events.len() {
            self.stack.resize(self.depth + events.len(), OpenCall::default());
        }
        // As locals, these stay in registers while bytes are stored.
        let mut now = self.now;
        let mut depth = self.depth;
        let block_start = self.block_start;
        let stack = &mut self.stack[..];
        let mut chunk = self.blocks.chunk.reserve(VARINTS_PER_EVENT * events.len());
        for (position, event) in (self.event_count..).zip(events) {
            let word = ((event.time - now) as u64) << KIND_BITS | event.kind() as u64;
            now = event.time;
            if event.enters() {
                chunk.put_two_shorts(word, event.inner.0.into());
                stack[depth] = OpenCall { position, start: now, region: event.inner };
                depth += 1;
            } else {
                chunk.put_short(word);
                depth -= 1;
                let short_from = if depth < SUMMARY_DEPTHS { piece_start } else { block_start };
                if stack[depth].position < short_from {
                    self.long_calls.push(stack[depth].ended_by(event, depth), out);
                }
            }
        }
        self.now = now;
        self.depth = depth;
        self.event_count += events.len() as u64;
    }

    /// Returns the most calls that have been open at once.
    pub fn max_depth(&self) -> usize {
        // The slots that were never used still hold the default region.
        self.stack.partition_point(|call| call.region != RegionId::OUTSIDE)
    }

    /// Returns the calls that are still open, cut at the latest event.
    pub fn open_calls(&self) -> Vec<Call> {
        let open = self.stack[..self.depth].iter().enumerate();
        open.map(|(depth, call)| call.cut_at(self.now, depth)).collect()
    }

    pub fn snapshot_blocks(&mut self, out: &mut SegmentWriter) -> Series {
        self.blocks.snapshot(out)
    }
}

/// Returns the region of the innermost call of a stack.
#[inline]
pub(super) fn innermost(stack: &[RegionId]) -> RegionId {
    stack.last().copied().unwrap_or(RegionId::OUTSIDE)
}

/// The state between two events of a block.
#[derive(Default)]
pub(super) struct EventDecoder {
    /// It is applied to the times of the decoded events.
    clock: Option<ClockCorrection>,
    /// As recorded.
    now: Time,
    /// `RegionId::OUTSIDE`, and then the `depth` open calls. It has room beyond them, so that a push
    /// is a plain store.
    stack: Vec<RegionId>,
    depth: usize,
}

impl EventDecoder {
    pub fn new(clock: Option<ClockCorrection>) -> EventDecoder {
        EventDecoder { clock, ..EventDecoder::default() }
    }

    /// Reads the head of a block, and returns the position of its first event.
    pub fn start_block(&mut self, chunk: &mut Decoder) -> u64 {
        self.now = Time(chunk.get() as i64);
        let first_position = chunk.get();
        self.depth = chunk.get() as usize;
        self.stack.resize(self.stack.len().max(self.depth + 1), RegionId::OUTSIDE);
        for region in &mut self.stack[1..=self.depth] {
            *region = RegionId(chunk.get() as u32);
        }
        first_position
    }

    /// Appends the block's next events to `out`, up to `max_count`.
    pub fn decode(&mut self, input: &mut Decoder, max_count: usize, out: &mut Vec<StackEvent>) {
        self.stack.resize(self.stack.len().max(self.depth + 1 + max_count), RegionId::OUTSIDE);
        let old_count = out.len();
        out.resize(old_count + max_count, StackEvent::UNSET);
        let count = self.fill(input, &mut out[old_count..]);
        out.truncate(old_count + count);
        if let Some(clock) = self.clock {
            for event in &mut out[old_count..] {
                event.time = clock.apply(event.time);
            }
        }
    }

    /// Returns how many events there were.
    #[inline(never)]
    fn fill(&mut self, input: &mut Decoder, events: &mut [StackEvent]) -> usize {
        // As locals, these stay in registers while events are stored.
        let mut chunk = input.clone();
        let stack = &mut self.stack[..];
        let mut depth = self.depth;
        let mut now = self.now;
        let mut count = 0;
        while count < events.len() && !chunk.is_done() {
            let word = chunk.get_short();
            now = now + (word >> KIND_BITS) as i64;
            let kind = StackEventKind::from_bits(word);
            events[count] = if word & ENTERS_BIT != 0 {
                let region = RegionId(chunk.get_short() as u32);
                depth += 1;
                stack[depth] = region;
                StackEvent::new(now, kind, region, region)
            } else {
                let region = stack[depth];
                depth = depth.saturating_sub(1);
                StackEvent::new(now, kind, region, stack[depth])
            };
            count += 1;
        }
        *input = chunk;
        self.depth = depth;
        self.now = now;
        count
    }

    pub fn open_regions(&self) -> &[RegionId] {
        self.stack.get(1..=self.depth).unwrap_or_default()
    }
}

/// A decoded block. Its buffers are reused from one block to the next.
#[derive(Default)]
pub(crate) struct Block {
    /// The time of the last event before the block.
    pub start: Time,
    /// The position of its first event in the lane.
    pub(super) first_position: u64,
    /// The calls that are open at its start.
    pub stack: Vec<RegionId>,
    pub events: Vec<StackEvent>,
    decoder: EventDecoder,
}

impl Block {
    /// Replaces this block by the next one whose bounds are `wanted`. Returns false if there is none.
    pub(super) fn load_next(
        &mut self,
        blocks: &mut SeriesReader,
        wanted: impl FnMut(&Bounds) -> bool,
    ) -> Result<bool> {
        let Some(entry) = blocks.next_entry(wanted)? else { return Ok(false) };
        self.start = entry.bounds.first;
        self.decoder.clock = blocks.clock();
        self.decode(blocks.read(entry)?);
        Ok(true)
    }

    fn decode(&mut self, mut chunk: Decoder) {
        self.first_position = self.decoder.start_block(&mut chunk);
        self.decoder.open_regions().clone_into(&mut self.stack);
        self.events.clear();
        while !chunk.is_done() {
            self.decoder.decode(&mut chunk, BLOCK_EVENTS as usize, &mut self.events);
        }
    }

    /// Visits the short calls, in the order in which they end.
    pub fn short_calls(&self, mut visit: impl FnMut(Call)) {
        let mut entered: Vec<OpenCall> = Vec::with_capacity(USUAL_DEPTH);
        let mut depth = self.stack.len();
        for (position, event) in (self.first_position..).zip(&self.events) {
            if event.enters() {
                entered.push(OpenCall { position, start: event.time, region: event.region() });
                depth += 1;
                continue;
            }
            depth = depth.saturating_sub(1);
            if let Some(call) = entered.pop()
                && (depth >= SUMMARY_DEPTHS
                    || call.position >= piece_start(self.first_position, position))
            {
                visit(call.ended_by(event, depth));
            }
        }
    }

    /// Visits the start, the end and the innermost region of each interval between two events.
    pub fn stretches(&self, mut visit: impl FnMut(Time, Time, RegionId)) {
        let mut inner = innermost(&self.stack);
        let mut since = self.start;
        for event in &self.events {
            visit(since, event.time, inner);
            since = event.time;
            inner = event.inner;
        }
    }

    /// Returns how many of the block's events are before `time`.
    pub(super) fn events_before(&self, time: Time) -> usize {
        self.events.partition_point(|event| event.time < time)
    }

    /// Fills `stack` with the calls that are open after the block's first `count` events.
    pub(super) fn stack_after(&self, count: usize, stack: &mut Vec<RegionId>) {
        stack.clone_from(&self.stack);
        for event in &self.events[..count] {
            if event.enters() {
                stack.push(event.region());
            } else {
                stack.pop();
            }
        }
    }
}
