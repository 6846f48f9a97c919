//! Finds where a lane blocks until an MPI operation is complete.

use super::collector::Collector;
use super::dependency::Blocked;
use super::polls::Polls;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{Call, EventPosition, RegionRole, WaitKind};

/// The call that completes an operation, or the loop of tests that ends with that call.
#[derive(Clone, Copy)]
pub(super) struct Completion {
    pub blocked: Blocked,
    is_loop: bool,
}

impl Completion {
    /// Returns the kind of a wait that a blocking call would have as `kind`.
    #[inline]
    pub fn kind_for(&self, kind: WaitKind) -> WaitKind {
        if self.is_loop { WaitKind::Polling } else { kind }
    }

    /// That the failed tests of a loop are for the same operation as the last is not recorded.
    #[inline]
    pub fn is_inferred(&self) -> bool {
        self.is_loop
    }
}

/// Looks up completions. An operation belongs to the slice in which it finishes, so each look-up
/// returns `None` for one that finishes in another slice.
pub(super) struct Completions<'a> {
    pub slice: &'a TimeSlice<'a>,
    pub polls: &'a Polls,
}

impl Completions<'_> {
    /// Returns where a receive or a collective blocks. A lone test never waits, so only a replay
    /// gets it.
    #[inline(always)]
    pub fn of_receive<C: Collector>(
        &self,
        finish: EventPosition,
        collector: &mut C,
    ) -> Option<Completion> {
        if !self.slice.span.contains(finish.time) {
            return None;
        }
        let Some(call) = self.slice.mpi_call_at(finish) else {
            collector.note_outside_mpi();
            return None;
        };
        collector.note_known_partner(call.region);
        let completion = self.in_call(finish, call)?;
        let is_lone_test = !completion.is_loop && self.slice.role(call.region) == RegionRole::Test;
        if is_lone_test && !C::WANTS_ALL { None } else { Some(completion) }
    }

    /// Returns where a send blocks.
    #[inline(always)]
    pub fn of_send(
        &self,
        finish: EventPosition,
        collector: &mut impl Collector,
    ) -> Option<Completion> {
        if !self.slice.span.contains(finish.time) {
            return None;
        }
        let call = self.slice.mpi_call_at(finish)?;
        collector.note_known_partner(call.region);
        self.in_call(finish, call)
    }

    /// Notes that the call which completes an operation may wait for a partner that the trace
    /// lacks. `known_ns` is how much of the call is explained all the same.
    #[cold]
    pub fn note_missing_partner(
        &self,
        finish: EventPosition,
        known_ns: i64,
        collector: &mut impl Collector,
    ) {
        if self.slice.span.contains(finish.time)
            && let Some(call) = self.slice.mpi_call_at(finish)
        {
            let unexplained_ns = (call.duration_ns() - known_ns).max(0);
            collector.note_missing_partner(finish.lane, call, unexplained_ns);
        }
    }

    #[inline(always)]
    fn in_call(&self, finish: EventPosition, call: Call) -> Option<Completion> {
        let role = self.slice.role(call.region);
        if role.only_posts() {
            return None;
        }
        if role == RegionRole::Test
            && let Some(blocked) = self.polls.loop_up_to(finish.lane, call)
        {
            return Some(Completion { blocked, is_loop: true });
        }
        Some(Completion { blocked: Blocked::in_call(finish.lane, call), is_loop: false })
    }
}
