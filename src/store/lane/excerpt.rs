//! The stack events of one lane in a span, decoded into memory to answer many small queries.

use super::blocks::{Block, EventDecoder, READ_AHEAD_BYTES, innermost};
use super::event_cursor::EventCursor;
use crate::model::{Call, RegionId, Result, Span, StackEvent, StackEventKind, Time};
use crate::store::disk::{Cursor, SeriesReader, prefetch_all};
use prefetch_index::prefetch_index;

/// So many events beyond each edge are kept, which mostly completes the call there.
const MARGIN_EVENTS: usize = 3;
/// A moving excerpt decodes this many events at a time,
const EVENTS_PER_STEP: usize = 48;
/// and asks whether it may go on after this many.
const EVENTS_PER_QUESTION: usize = 1024;
/// So many events are prefetched at the start of an excerpt, and at its end.
const PREFETCHED_AT_START: usize = 96;
const PREFETCHED_AT_END: usize = 160;

/// `LaneReader::excerpt` fills it, and reuses its memory.
#[derive(Default)]
pub(crate) struct Excerpt {
    pub span: Span,
    events: Vec<StackEvent>,
    /// The position of the first event in the lane.
    first_position: u64,
    /// The innermost region before the first event.
    initial_region: RegionId,
    /// The number of open calls before the first event.
    initial_depth: u32,
}

impl Excerpt {
    /// Implements `LaneReader::excerpt`.
    pub(super) fn load(
        &mut self,
        mut blocks: SeriesReader,
        span: Span,
        may_add: impl Fn(usize) -> bool,
    ) -> Result<bool> {
        self.span = span;
        self.events.clear();
        self.initial_region = RegionId::OUTSIDE;
        self.initial_depth = 0;
        let mut block = Block::default();
        while block.load_next(&mut blocks, |bounds| bounds.touches(span))? {
            let mut start = 0;
            if self.events.is_empty() {
                start = block.events_before(span.start).saturating_sub(MARGIN_EVENTS);
                self.start_at(&block, start);
            }
            let end = block.events.len().min(block.events_before(span.end) + MARGIN_EVENTS);
            if !may_add(end - start) {
                return Ok(false);
            }
            self.events.extend_from_slice(&block.events[start..end]);
        }
        Ok(true)
    }

    fn start_at(&mut self, block: &Block, skipped_events: usize) {
        let mut stack = Vec::new();
        block.stack_after(skipped_events, &mut stack);
        self.first_position = block.first_position + skipped_events as u64;
        self.initial_region = innermost(&stack);
        self.initial_depth = stack.len() as u32;
    }

    #[inline]
    pub fn covers(&self, span: Span) -> bool {
        self.span.intersect(span) == span
    }

    pub fn count_in(&self, span: Span) -> usize {
        let count_before = |time| self.events.partition_point(|event| event.time < time);
        count_before(span.end).saturating_sub(count_before(span.start))
    }

    /// Returns the event at a position in the lane, if the excerpt has it.
    #[inline]
    pub fn event(&self, position: u64) -> Option<StackEvent> {
        self.events.get(position.wrapping_sub(self.first_position) as usize).copied()
    }

    #[inline]
    pub fn prefetch(&self, position: u64) {
        prefetch_index(&self.events, position.wrapping_sub(self.first_position) as usize);
    }

    /// Prefetches one of `part_count` equal parts of the events.
    #[inline]
    pub fn prefetch_part(&self, part: usize, part_count: usize) {
        let part_length = self.events.len() / part_count + 1;
        let rest = self.events.get(part * part_length..).unwrap_or_default();
        prefetch_all(&rest[..part_length.min(rest.len())]);
    }

    /// Prepares for `events_in`.
    #[inline]
    pub fn prefetch_events(&self) {
        self.prefetch_edges(EVENTS_PER_STEP);
    }

    #[inline]
    fn prefetch_edges(&self, count_at_end: usize) {
        prefetch_all(&self.events[self.events.len().saturating_sub(count_at_end)..]);
        prefetch_all(&self.events[..self.events.len().min(PREFETCHED_AT_START)]);
    }

    /// Returns the call that is entered at `position`, if the excerpt has all of it.
    #[inline]
    pub fn call(&self, position: u64, depth: u32) -> Option<Call> {
        let offset = position.checked_sub(self.first_position)? as usize;
        let (enter, following) = self.events.get(offset..)?.split_first()?;
        let leave = matching_leave(following)?;
        Some(Call {
            enter_index: position,
            start: enter.time,
            end: leave.time,
            region: enter.region(),
            depth,
            communicates: leave.kind() == StackEventKind::LeaveCommunicating,
        })
    }

    /// Returns the events in `span`.
    #[inline]
    pub fn events_in(&self, span: Span) -> EventCursor<'_> {
        let mut cursor = EventCursor {
            remaining: &self.events[..count_before_near_end(&self.events, span.end)],
            position: self.first_position,
            open_calls: self.initial_depth,
        };
        cursor.pass_while(|event| event.time < span.start);
        cursor
    }

    /// Cuts `span` at every event, and visits each part with its innermost region. The span must be
    /// within that of the excerpt.
    #[inline]
    pub fn stretches(&self, span: Span, visit: impl FnMut(Span, RegionId)) {
        self.first_stretches(span, usize::MAX, &mut Cursor::default(), visit);
    }

    /// Does what `stretches` does, but passes at most `max_events`. Returns the rest of the span.
    /// It is faster if `cursor` was last used for a span that ended nearby.
    #[inline(always)]
    pub fn first_stretches(
        &self,
        span: Span,
        max_events: usize,
        cursor: &mut Cursor,
        mut visit: impl FnMut(Span, RegionId),
    ) -> Span {
        let first = cursor.partition_point(&self.events, |event| event.time <= span.start);
        let (earlier, later) = self.events.split_at(first);
        let mut inner = earlier.last().map_or(self.initial_region, |event| event.inner);
        let mut since = span.start;
        let mut count = 0;
        for event in &later[..later.len().min(max_events)] {
            if event.time >= span.end {
                break;
            }
            visit(Span::new(since, event.time), inner);
            since = event.time;
            inner = event.inner;
            count += 1;
        }
        cursor.advance(count);
        if count < max_events {
            visit(Span::new(since, span.end), inner);
            since = span.end;
        }
        Span::new(since, span.end)
    }
}

/// An excerpt that moves forward through its lane, and decodes each event once.
pub(crate) struct MovingExcerpt<'a> {
    pub excerpt: Excerpt,
    blocks: SeriesReader<'a>,
    decoder: EventDecoder,
    /// Where the next event is in the block that was read last.
    position: usize,
    /// It keeps room for at least this many events.
    usual_count: usize,
}

impl<'a> MovingExcerpt<'a> {
    pub(super) fn new(blocks: SeriesReader<'a>, usual_count: usize) -> MovingExcerpt<'a> {
        // A byte for each event adds little to its memory.
        let blocks = blocks.with_read_ahead(usual_count.min(READ_AHEAD_BYTES as usize) as u32);
        MovingExcerpt {
            excerpt: Excerpt::default(),
            usual_count,
            decoder: EventDecoder::new(blocks.clock()),
            blocks,
            position: 0,
        }
    }

    /// Passes the blocks before `time`. The excerpt must be new.
    pub fn start_at(&mut self, time: Time) -> Result<()> {
        self.excerpt.span = Span::new(time, time);
        if let Some(mut chunk) = self.blocks.next_chunk(|bounds| bounds.last >= time)? {
            self.excerpt.first_position = self.decoder.start_block(&mut chunk);
            self.position = chunk.position();
            self.excerpt.initial_region = innermost(self.decoder.open_regions());
            self.excerpt.initial_depth = self.decoder.open_regions().len() as u32;
        }
        Ok(())
    }

    /// Prepares for `move_to`.
    pub fn prefetch(&self) {
        self.excerpt.prefetch_edges(PREFETCHED_AT_END);
        self.blocks.prefetch_from(self.position);
    }

    /// Returns the earliest time from which it has at most `count` events until `time`.
    pub fn start_of_last_events(&self, count: usize, time: Time) -> Time {
        let events = &self.excerpt.events;
        let count_before = count_before_near_end(events, time);
        let too_early = count_before.checked_sub(count + 1);
        too_early.map_or(self.excerpt.span.start, |position| events[position].time + 1)
    }

    /// Moves on to `span`, or to the part of it that does not lie before the last. `may_add` is told
    /// of all the events in it. Returns false, leaving the excerpt incomplete, if that refuses.
    pub fn move_to(&mut self, span: Span, may_add: impl Fn(usize) -> bool) -> Result<bool> {
        self.drop_before(span.start);
        self.excerpt.span = Span::new(span.start.max(self.excerpt.span.start), span.end);
        let mut counted = 0;
        while !self.reaches(span.end) && self.decode_more()? {
            let count = self.excerpt.events.len();
            if count - counted >= EVENTS_PER_QUESTION && !self.reaches(span.end) {
                if !may_add(count - counted) {
                    return Ok(false);
                }
                counted = count;
            }
        }
        let events = &mut self.excerpt.events;
        // It gives back the memory that a much fuller span has left.
        if events.capacity() > 4 * events.len() {
            events.shrink_to(self.usual_count.max(2 * events.len()));
        }
        let count = count_before_near_end(events, span.end);
        Ok(may_add(count.saturating_sub(counted)))
    }

    fn reaches(&self, time: Time) -> bool {
        self.excerpt
            .events
            .iter()
            .nth_back(MARGIN_EVENTS - 1)
            .is_some_and(|event| event.time >= time)
    }

    fn drop_before(&mut self, time: Time) {
        let excerpt = &mut self.excerpt;
        let count = count_before_near_end(&excerpt.events, time).saturating_sub(MARGIN_EVENTS);
        if count == 0 {
            return;
        }
        excerpt.initial_region = excerpt.events[count - 1].inner;
        excerpt.first_position += count as u64;
        excerpt.events.drain(..count);
        let enters = excerpt.events.iter().filter(|event| event.enters()).count();
        let leaves = excerpt.events.len() - enters;
        excerpt.initial_depth =
            (self.decoder.open_regions().len() + leaves).saturating_sub(enters) as u32;
    }

    /// Returns false at the end of the lane.
    fn decode_more(&mut self) -> Result<bool> {
        if self.blocks.resume(self.position).is_done() {
            let Some(mut chunk) = self.blocks.next_chunk(|_| true)? else { return Ok(false) };
            self.decoder.start_block(&mut chunk);
            self.position = chunk.position();
        }
        let events = &mut self.excerpt.events;
        // Thousands of lanes cannot afford the doubling that a vector does by itself.
        if events.capacity() < events.len() + EVENTS_PER_STEP {
            let wanted = self.usual_count.max(EVENTS_PER_STEP + events.len() * 5 / 4);
            events.reserve_exact(wanted - events.len());
        }
        let mut chunk = self.blocks.resume(self.position);
        self.decoder.decode(&mut chunk, EVENTS_PER_STEP, events);
        self.position = chunk.position();
        Ok(true)
    }
}

/// With thousands of lanes none is in the CPU cache, and a binary search waits for each of its reads.
#[inline]
fn count_before_near_end(events: &[StackEvent], time: Time) -> usize {
    events.iter().rposition(|event| event.time < time).map_or(0, |position| position + 1)
}

/// Finds the leave of a call among the events that follow its enter.
#[inline]
fn matching_leave(following: &[StackEvent]) -> Option<&StackEvent> {
    let mut open_calls = 1;
    for event in following {
        open_calls += if event.enters() { 1 } else { -1 };
        if open_calls == 0 {
            return Some(event);
        }
    }
    None
}
