//! Follows one thread through its barriers and task waits.
//!
//! Tasks run nested in those calls, so a thread is idle only between them. OMPT nests a second wait
//! region in the first, which changes nothing.

use crate::analysis::waits::detect::dependency::Blocked;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{Call, EventPosition, LaneId, RegionRole, RoleSet, Span, StackEvent, Time};
use crate::store::Index;

const SYNCHRONISING: RoleSet = RoleSet::of(&[RegionRole::ThreadBarrier, RegionRole::TaskWait]);
const OF_TASKS: RoleSet = RoleSet::of(&[RegionRole::Task, RegionRole::TaskCreate]);

/// One thread's call of a barrier.
#[derive(Clone, Copy)]
pub(super) struct BarrierMember {
    pub lane: LaneId,
    pub call: Call,
    /// When it enters, or ends the last task that it runs in the barrier.
    pub idle_since: Time,
}

/// Something that can let another thread go on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TaskEvent {
    pub time: Time,
    pub lane: LaneId,
    /// Whether a task is created. Otherwise one ends.
    pub is_creation: bool,
}

/// What one thread does in a slice.
#[derive(Default)]
pub(super) struct SyncCalls {
    /// The barrier calls that end in the slice, and those that are still open.
    pub barrier_members: Vec<BarrierMember>,
    /// The idle stretches that end with the start of a task, or with the end of a task wait.
    pub task_waits: Vec<Blocked>,
    pub task_events: Vec<TaskEvent>,
}

struct OpenCall {
    call: Call,
    is_barrier: bool,
    /// It is `None` while the thread runs a task.
    idle_since: Option<Time>,
    /// Whether the barrier has been dealt with, because another thread has left it already.
    is_released: bool,
}

pub(super) struct SyncScanner {
    pub lane: LaneId,
    /// Outermost first. A task in a barrier can have a task wait of its own.
    open_calls: Vec<OpenCall>,
}

impl SyncScanner {
    /// Returns `None` for a lane that has nothing to follow.
    pub fn new(index: &Index, lane: LaneId) -> Option<SyncScanner> {
        let roles = index.lane(lane).usage().roles;
        let takes_part = roles.overlaps(SYNCHRONISING) || roles.overlaps(OF_TASKS);
        takes_part.then_some(SyncScanner { lane, open_calls: Vec::new() })
    }

    pub fn scan(&mut self, slice: &TimeSlice) -> SyncCalls {
        let mut found = SyncCalls::default();
        slice.for_each_event(self.lane, |event, position| {
            if event.enters() {
                self.enter(slice, event, position, &mut found);
            } else {
                self.leave(slice, event, position, &mut found);
            }
        });
        for open in &self.open_calls {
            found.barrier_members.extend(self.as_barrier_member(open));
        }
        found
    }

    /// Notes that a barrier call which is still open needs no further attention.
    pub fn mark_as_released(&mut self, call: Call) {
        for open in &mut self.open_calls {
            open.is_released |= open.call == call;
        }
    }

    fn enter(
        &mut self,
        slice: &TimeSlice,
        event: StackEvent,
        position: EventPosition,
        found: &mut SyncCalls,
    ) {
        let lane = self.lane;
        let role = slice.role(event.region());
        if role == RegionRole::TaskCreate {
            found.task_events.push(TaskEvent { time: event.time, lane, is_creation: true });
        }
        let synchronises = SYNCHRONISING.contains(role);
        if let Some(open) = self.open_calls.last_mut()
            && let Some(since) = open.idle_since
        {
            if !synchronises {
                open.idle_since = None;
                let span = Span::new(since, event.time);
                found.task_waits.push(Blocked { lane, call: Some(open.call), span });
            }
        } else if synchronises && let Some(call) = slice.call_at(position) {
            let is_barrier = role == RegionRole::ThreadBarrier;
            let idle_since = Some(event.time);
            self.open_calls.push(OpenCall { call, is_barrier, idle_since, is_released: false });
        }
    }

    fn leave(
        &mut self,
        slice: &TimeSlice,
        event: StackEvent,
        position: EventPosition,
        found: &mut SyncCalls,
    ) {
        let lane = self.lane;
        if slice.role(event.region()) == RegionRole::Task {
            found.task_events.push(TaskEvent { time: event.time, lane, is_creation: false });
        }
        let is_left = |open: &mut OpenCall| open.call.depth + 1 == position.open_calls;
        if let Some(open) = self.open_calls.pop_if(is_left) {
            found.barrier_members.extend(self.as_barrier_member(&open));
            if !open.is_barrier
                && let Some(since) = open.idle_since
            {
                let span = Span::new(since, event.time);
                found.task_waits.push(Blocked { lane, call: Some(open.call), span });
            }
        } else if SYNCHRONISING.contains(slice.role(event.inner))
            && let Some(open) = self.open_calls.last_mut()
        {
            open.idle_since.get_or_insert(event.time);
        }
    }

    fn as_barrier_member(&self, open: &OpenCall) -> Option<BarrierMember> {
        if !open.is_barrier || open.is_released {
            return None;
        }
        Some(BarrierMember { lane: self.lane, call: open.call, idle_since: open.idle_since? })
    }
}
