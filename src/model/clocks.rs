//! Corrections for clocks that disagree.

use super::{Call, Definitions, Endpoint, EventPosition, LaneId, Rank, Span, Time};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Turns one clock's recorded times into repaired ones, and keeps their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClockCorrection {
    /// The recorded time at which the correction is `shift_ns`.
    pub origin: Time,
    pub shift_ns: i64,
    /// What the correction gains in each nanosecond. It is far below 1.
    pub drift: f64,
}

impl ClockCorrection {
    #[inline]
    pub fn repaired(self, recorded: Time) -> Time {
        recorded + self.shift_ns + ((recorded - self.origin) as f64 * self.drift) as i64
    }

    /// Like `repaired`, but kept within the range of times that a trace can have.
    #[inline]
    pub fn apply(self, recorded: Time) -> Time {
        self.repaired(recorded).clamp(Time::ZERO, Time::MAX)
    }

    #[inline]
    pub fn apply_to_span(self, recorded: Span) -> Span {
        Span::new(self.apply(recorded.start), self.apply(recorded.end))
    }

    #[inline]
    pub fn apply_to_call(self, call: Call) -> Call {
        Call { start: self.apply(call.start), end: self.apply(call.end), ..call }
    }

    #[inline]
    pub fn apply_to_position(self, position: EventPosition) -> EventPosition {
        EventPosition { time: self.apply(position.time), ..position }
    }

    #[inline]
    pub fn apply_to_endpoint(self, Endpoint { start, finish }: Endpoint) -> Endpoint {
        Endpoint { start: self.apply_to_position(start), finish: self.apply_to_position(finish) }
    }

    /// Returns the earliest recorded time that is repaired to `repaired` or later. Bisection gives
    /// the exact inverse, which solving the line in floating point would not.
    pub fn recorded(self, repaired: Time) -> Time {
        let mut before = -2 * Time::MAX.0;
        let mut after = 3 * Time::MAX.0;
        while after - before > 1 {
            let middle = before.midpoint(after);
            if self.repaired(Time(middle)) < repaired {
                before = middle;
            } else {
                after = middle;
            }
        }
        Time(after)
    }
}

/// What makes the clocks of a trace agree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClockRepair {
    /// Indexed by rank.
    pub clocks: Arc<[ClockCorrection]>,
    /// How far the clocks are apart, and how that is known, in words.
    pub finding: String,
    /// Whether the index gives the repaired times.
    pub is_applied: bool,
}

impl ClockRepair {
    pub fn clock(&self, rank: Rank) -> ClockCorrection {
        self.clocks[rank.index()]
    }

    #[inline]
    pub fn clock_of_lane(&self, definitions: &Definitions, lane: LaneId) -> ClockCorrection {
        self.clock(definitions.lane(lane).rank)
    }

    /// Returns the definitions with the times of their annotations repaired.
    pub fn apply_to_definitions(&self, recorded: &Arc<Definitions>) -> Arc<Definitions> {
        if recorded.annotations.is_empty() {
            return recorded.clone();
        }
        let mut definitions = Definitions::clone(recorded);
        for annotation in &mut definitions.annotations {
            // An annotation on several lanes follows the clock of the first.
            if let Some(lane) = recorded.lanes.get(annotation.lanes.first().index()) {
                annotation.span = self.clock(lane.rank).apply_to_span(annotation.span);
            }
        }
        definitions.annotations.sort_by_key(|annotation| annotation.span.start);
        Arc::new(definitions)
    }
}
