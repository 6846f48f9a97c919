//! Moves forward through a lane's stack events, decoding blocks as they are reached.

use super::blocks::Block;
use crate::model::{RegionId, Result, StackEvent, Time};
use crate::store::disk::SeriesReader;

/// A position in a lane that only moves forward. Its methods pass each block that they decode to
/// `on_block`.
pub(crate) struct StackReplay<'a> {
    blocks: SeriesReader<'a>,
    block: Block,
    /// How many events of `block` have been passed.
    passed: usize,
    /// A buffer for `stack`.
    stack: Vec<RegionId>,
}

impl<'a> StackReplay<'a> {
    pub(super) fn new(blocks: SeriesReader<'a>) -> StackReplay<'a> {
        StackReplay { blocks, block: Block::default(), passed: 0, stack: Vec::new() }
    }

    /// Skips the events before `time`, and returns the calls that are open after them.
    pub fn seek(&mut self, time: Time, on_block: &mut impl FnMut(&Block)) -> Result<&[RegionId]> {
        let is_in_block = self.block.events.last().is_some_and(|last| last.time >= time);
        if !is_in_block && !self.load_block(time, on_block)? {
            // The lane has ended, so no call is open.
            self.block = Block::default();
            self.passed = 0;
        }
        self.passed += self.upcoming_before(time);
        Ok(self.stack())
    }

    /// Visits the events before `time`, in batches. Returns whether there were any.
    pub fn advance(
        &mut self,
        time: Time,
        on_block: &mut impl FnMut(&Block),
        mut visit: impl FnMut(&[StackEvent]),
    ) -> Result<bool> {
        let mut has_visited = false;
        loop {
            let count = self.upcoming_before(time);
            visit(&self.block.events[self.passed..][..count]);
            has_visited |= count > 0;
            self.passed += count;
            let has_reached_time = self.passed < self.block.events.len();
            if has_reached_time || !self.load_block(Time::ZERO, on_block)? {
                return Ok(has_visited);
            }
        }
    }

    /// Returns the calls that are open at the current position.
    pub(super) fn stack(&mut self) -> &[RegionId] {
        self.block.stack_after(self.passed, &mut self.stack);
        &self.stack
    }

    /// Decodes the next block that reaches `time`. Returns false if there is none.
    fn load_block(&mut self, time: Time, on_block: &mut impl FnMut(&Block)) -> Result<bool> {
        if !self.block.load_next(&mut self.blocks, |bounds| bounds.last >= time)? {
            return Ok(false);
        }
        self.passed = 0;
        on_block(&self.block);
        Ok(true)
    }

    /// Returns how many of the block's remaining events are before `time`.
    fn upcoming_before(&self, time: Time) -> usize {
        let upcoming = &self.block.events[self.passed..];
        match upcoming.first() {
            // When zoomed in, most columns are empty, and need no search.
            Some(next) if next.time >= time => 0,
            _ => upcoming.partition_point(|event| event.time < time),
        }
    }
}
