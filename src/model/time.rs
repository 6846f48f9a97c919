//! Instants and ranges, in integer nanoseconds from the trace's first event.

use serde::{Deserialize, Serialize};
use std::ops::{Add, Sub};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Time(pub i64);

impl Time {
    pub const ZERO: Time = Time(0);
    /// About 36 years. The headroom lets sums and power-of-two grids ignore overflow.
    pub const MAX: Time = Time(1 << 60);
}

impl Add<i64> for Time {
    type Output = Time;
    fn add(self, ns: i64) -> Time {
        Time(self.0 + ns)
    }
}

impl Sub for Time {
    type Output = i64;
    fn sub(self, earlier: Time) -> i64 {
        self.0 - earlier.0
    }
}

/// A range that includes its start and not its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Span {
    pub start: Time,
    pub end: Time,
}

impl Span {
    pub const ALL: Span = Span::new(Time::ZERO, Time(Time::MAX.0 + 1));

    pub const fn new(start: Time, end: Time) -> Span {
        Span { start, end }
    }

    /// The smallest range that contains both instants.
    pub fn through(a: Time, b: Time) -> Span {
        Span::new(a.min(b), a.max(b) + 1)
    }

    pub fn ns(self) -> i64 {
        (self.end - self.start).max(0)
    }

    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    pub fn contains(self, time: Time) -> bool {
        self.start <= time && time < self.end
    }

    /// Whether any instant from `first` to `last`, both included, is in the range.
    pub fn touches(self, first: Time, last: Time) -> bool {
        first < self.end && last >= self.start
    }

    pub fn intersect(self, other: Span) -> Span {
        Span::new(self.start.max(other.start), self.end.min(other.end))
    }

    /// The smallest range that holds both.
    pub fn hull(self, other: Span) -> Span {
        Span::new(self.start.min(other.start), self.end.max(other.end))
    }

    pub fn padded(self, ns: i64) -> Span {
        Span::new(self.start + -ns, self.end + ns)
    }
}
