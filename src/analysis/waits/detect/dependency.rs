//! The one record into which every kind of synchronisation is turned.

use crate::model::{Call, CommId, LaneId, Span, Time, Wait, WaitKind};

/// Clocks that break no recorded order can still be this far apart.
const MAX_CLOCK_ERROR_NS: i64 = 1_000_000;
/// A short call may have returned for other reasons, so the error that is granted to a call is at
/// most one part in this many of its length.
const CLOCK_ERROR_DIVISOR: i64 = 20;

/// A stretch in which a lane does nothing of its own. Mostly, it is one call.
#[derive(Clone, Copy)]
pub(super) struct Blocked {
    pub lane: LaneId,
    /// Of a polling loop, it is the last call. An idle thread has none.
    pub call: Option<Call>,
    pub span: Span,
}

impl Blocked {
    #[inline]
    pub fn in_call(lane: LaneId, call: Call) -> Blocked {
        Blocked { lane, call: Some(call), span: Span::new(call.start, call.end) }
    }

    /// Returns the latest time on another clock that may be within the stretch.
    #[inline]
    pub fn latest_end(&self) -> Time {
        self.span.end + MAX_CLOCK_ERROR_NS.min(self.span.ns() / CLOCK_ERROR_DIVISOR)
    }

    /// Returns whether the lane is still blocked at a time on another clock.
    #[inline]
    pub fn lasts_until(&self, time: Time) -> bool {
        time <= self.span.end || time <= self.latest_end()
    }
}

/// A lane that cannot go on until another has reached some point.
#[derive(Clone, Copy)]
pub(super) struct Dependency {
    pub kind: WaitKind,
    pub blocked: Blocked,
    pub partner: LaneId,
    /// When the partner reaches that point.
    pub arrival: Time,
    pub comm: CommId,
    /// Whether the trace does not record that the two belong together.
    pub is_inferred: bool,
}

impl Dependency {
    /// Returns one that is recorded, and is on no communicator.
    #[inline]
    pub fn new(kind: WaitKind, blocked: Blocked, partner: LaneId, arrival: Time) -> Dependency {
        Dependency { kind, blocked, partner, arrival, comm: CommId::UNDEFINED, is_inferred: false }
    }

    #[inline]
    pub fn on(self, comm: CommId) -> Dependency {
        Dependency { comm, ..self }
    }

    pub fn inferred(self) -> Dependency {
        Dependency { is_inferred: true, ..self }
    }

    /// Returns the wait, which lasts until the partner arrives or the lane goes on. There is none
    /// if the partner was first.
    #[inline]
    pub fn to_wait(self) -> Option<Wait> {
        let Dependency { kind, blocked, partner, arrival, comm, is_inferred } = self;
        let Blocked { lane, call, span } = blocked;
        let duration_ns = arrival.min(span.end) - span.start;
        if duration_ns <= 0 {
            return None;
        }
        let resumed = if blocked.lasts_until(arrival) { arrival.max(span.end) } else { span.end };
        let start = span.start;
        Some(Wait {
            kind,
            lane,
            call,
            start,
            duration_ns,
            resumed,
            partner,
            comm,
            tag: 0,
            is_inferred,
        })
    }
}
