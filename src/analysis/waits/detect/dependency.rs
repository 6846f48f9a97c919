//! The one record into which every kind of synchronisation is turned.

use crate::model::{Call, CommId, EventPosition, LaneId, Span, Time, Wait, WaitKind};

/// A short call may have returned for other reasons, so the error that is granted to a call is at
/// most one part in this many of its length.
const CLOCK_ERROR_DIVISOR: i64 = 20;

/// A stretch in which a lane does nothing of its own. Mostly, it is one call.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Blocked {
    pub lane: LaneId,
    /// Of a polling loop, it is the last call. An idle thread has none.
    pub call: Option<Call>,
    pub span: Span,
}

impl Blocked {
    /// Clocks that break no recorded order can still be this far apart.
    pub const MAX_CLOCK_ERROR_NS: i64 = 1_000_000;

    #[inline]
    pub fn in_call(lane: LaneId, call: Call) -> Blocked {
        Blocked { lane, call: Some(call), span: Span::new(call.start, call.end) }
    }

    /// Returns the latest time on another clock that may be within the stretch.
    #[inline]
    pub fn latest_end(&self) -> Time {
        self.span.end + Self::MAX_CLOCK_ERROR_NS.min(self.span.ns() / CLOCK_ERROR_DIVISOR)
    }

    /// Returns whether the lane is still blocked at a time on another clock.
    #[inline]
    pub fn lasts_until(&self, time: Time) -> bool {
        time <= self.span.end || time <= self.latest_end()
    }
}

/// The point that a lane must reach before another can go on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::analysis) struct Arrival {
    pub time: Time,
    pub lane: LaneId,
    /// The call that it enters. That orders it among the lane's waits of the same instant.
    pub enter_index: Option<u64>,
}

impl Arrival {
    /// Returns one that follows all else that the lane does at that instant.
    #[inline]
    pub fn at(lane: LaneId, time: Time) -> Arrival {
        Arrival { time, lane, enter_index: None }
    }

    /// Returns the entry, at `time`, of the call around `position`.
    #[inline]
    pub fn entering(position: EventPosition, time: Time) -> Arrival {
        let enter_index = (position.open_calls > 0).then_some(position.enter_index);
        Arrival { time, lane: position.lane, enter_index }
    }
}

/// The first arrivals at one operation, as positions among all that a collector has been given.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Meeting {
    pub first: u32,
    pub count: u32,
}

impl Meeting {
    pub const NONE: Meeting = Meeting { first: 0, count: 0 };

    #[inline]
    pub fn up_to(self, count: usize) -> Meeting {
        Meeting { count: self.count.min(count as u32), ..self }
    }
}

/// A lane that cannot go on until another has reached some point.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Dependency {
    pub kind: WaitKind,
    pub blocked: Blocked,
    pub arrival: Arrival,
    /// If the lane needs several others, these are all of them, and `arrival` is the last.
    pub meeting: Meeting,
    pub comm: CommId,
    pub tag: u32,
    /// Whether the trace does not record that the two belong together.
    pub is_inferred: bool,
    /// If it is later than the end of `blocked`, the wait is explained only from this time.
    pub known_at: Time,
}

impl Dependency {
    /// Returns one that is recorded, and is on no communicator.
    #[inline]
    pub fn new(kind: WaitKind, blocked: Blocked, arrival: Arrival) -> Dependency {
        Dependency {
            kind,
            blocked,
            arrival,
            meeting: Meeting::NONE,
            comm: CommId::UNDEFINED,
            tag: 0,
            is_inferred: false,
            known_at: Time::ZERO,
        }
    }

    #[inline]
    pub fn on(self, comm: CommId) -> Dependency {
        Dependency { comm, ..self }
    }

    #[inline]
    pub fn among(self, meeting: Meeting) -> Dependency {
        Dependency { meeting, ..self }
    }

    pub fn inferred(self) -> Dependency {
        Dependency { is_inferred: true, ..self }
    }

    /// Returns the wait, which lasts until the partner arrives or the lane goes on. There is none
    /// if the partner was first.
    #[inline]
    pub fn to_wait(self) -> Option<Wait> {
        let Blocked { lane, call, span } = self.blocked;
        let arrived = self.arrival.time;
        let duration_ns = arrived.min(span.end) - span.start;
        if duration_ns <= 0 {
            return None;
        }
        let has_met = self.blocked.lasts_until(arrived);
        let resumed = if has_met { arrived.max(span.end) } else { span.end };
        Some(Wait {
            kind: self.kind,
            lane,
            call,
            start: span.start,
            duration_ns,
            resumed: resumed.max(self.known_at),
            partner: self.arrival.lane,
            comm: self.comm,
            tag: self.tag,
            is_inferred: self.is_inferred,
        })
    }
}
