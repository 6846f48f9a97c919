//! Goes through decoded stack events, and keeps count of their positions and depths.

use crate::model::StackEvent;
use prefetch_index::prefetch_index;

/// The processor's own prefetching stops at the end of each page.
const EVENTS_AHEAD: usize = 96;

/// Gives each event with its position in the lane and the depth of its call.
pub(crate) struct EventCursor<'a> {
    pub(super) remaining: &'a [StackEvent],
    /// Of the next event.
    pub(super) position: u64,
    pub(super) open_calls: u32,
}

impl EventCursor<'_> {
    /// Moves on to the first event that does not meet the condition.
    // In a function of its own, the loop keeps all that it needs in registers.
    #[inline(never)]
    pub fn pass_while(&mut self, condition: impl Fn(StackEvent) -> bool) {
        let events = self.remaining;
        let mut count = 0;
        let mut enters = 0;
        for &event in events.iter().take_while(|&&event| condition(event)) {
            prefetch_index(events, count + EVENTS_AHEAD);
            count += 1;
            enters += u32::from(event.enters());
        }
        let leaves = count as u32 - enters;
        self.remaining = &events[count..];
        self.position += count as u64;
        self.open_calls = (self.open_calls + enters).saturating_sub(leaves);
    }
}

impl Iterator for EventCursor<'_> {
    type Item = (StackEvent, u64, u32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        prefetch_index(self.remaining, EVENTS_AHEAD);
        let event = *self.remaining.split_off_first()?;
        let position = self.position;
        let depth =
            if event.enters() { self.open_calls } else { self.open_calls.saturating_sub(1) };
        self.position += 1;
        self.open_calls = depth + u32::from(event.enters());
        Some((event, position, depth))
    }
}
