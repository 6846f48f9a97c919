//! Holds operations back until all that were posted before them are settled.

use crate::model::Handle;
use std::collections::VecDeque;

/// An operation that stays open while this many others are posted is let go, to bound the memory.
const WINDOW: usize = 65_536;

pub(super) struct Slot<T> {
    /// `None` once it is cancelled.
    pub operation: Option<T>,
    /// What will complete it; `None` once it is settled.
    pub awaits: Option<Handle>,
}

pub(super) struct Queue<T> {
    slots: VecDeque<Slot<T>>,
    /// The ticket of the first slot.
    first: u64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Queue { slots: VecDeque::new(), first: 0 }
    }
}

impl<T> Queue<T> {
    /// Returns a ticket for `get`.
    #[inline(always)]
    pub fn post(&mut self, operation: T, awaits: Option<Handle>) -> u64 {
        let operation = Some(operation);
        self.slots.push_back(Slot { operation, awaits });
        self.first + self.slots.len() as u64 - 1
    }

    #[inline(always)]
    pub fn get(&mut self, ticket: u64) -> Option<&mut Slot<T>> {
        self.slots.get_mut(ticket.checked_sub(self.first)? as usize)
    }

    /// The oldest slot, if it is settled, has waited too long, or `at_end` it never will be.
    #[inline(always)]
    pub fn release(&mut self, at_end: bool) -> Option<Slot<T>> {
        if self.slots.front()?.awaits.is_some() && self.slots.len() <= WINDOW && !at_end {
            return None;
        }
        self.first += 1;
        self.slots.pop_front()
    }
}
