//! The model of a clock: true time is a linear function of its readings.

use super::readings::{Lifetime, Reading, ReadingPair};
use crate::model::ClockCorrection;

/// The largest drift that a fit may have. Quartz is off by a ten-thousandth at worst, so an error
/// far beyond that is not drift.
pub(super) const MAX_DRIFT: f64 = 1e-3;

/// The least time from a cause to its effect. It leaves a margin for rounding to whole nanoseconds.
pub(super) const MARGIN_NS: f64 = 3.0;
/// Clocks that a tracer has synchronised, and the exits from one collective, can be this far apart.
pub(super) const NOISE_NS: f64 = 1e6;

/// Maps the readings of one clock to true time.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// The true time of the clock's first reading, in nanoseconds.
    pub start: f64,
    /// What true time gains on the clock in each nanosecond.
    pub drift: f64,
    /// The nanoseconds from the clock's first reading to its last. It is at least 1.
    pub length: f64,
}

impl Line {
    /// Returns the true time of the reading that is `ns` after the first.
    pub fn true_time(self, ns: i64) -> f64 {
        self.start + ns as f64 * (1.0 + self.drift)
    }

    fn rounded_start(self) -> i64 {
        self.start.round() as i64
    }
}

/// Returns the true time from the cause of a constraint to its effect.
pub(super) fn slack_ns(lines: &[Line], constraint: &ReadingPair) -> f64 {
    let true_time = |reading: Reading| lines[reading.clock].true_time(reading.ns);
    true_time(constraint.second) - true_time(constraint.first)
}

/// Returns the lines that leave every clock as it was recorded.
pub(super) fn recorded_lines(lifetimes: &[Option<Lifetime>]) -> Vec<Line> {
    let recorded_line = |lifetime: &Option<Lifetime>| {
        let lifetime = lifetime.unwrap_or_default();
        Line { start: lifetime.first.0 as f64, drift: 0.0, length: lifetime.ns().max(1) as f64 }
    };
    lifetimes.iter().map(recorded_line).collect()
}

/// Turns lines into corrections, shifted so that the first event of the trace stays at time zero.
pub(super) fn to_clocks(lines: &[Line], lifetimes: &[Option<Lifetime>]) -> Vec<ClockCorrection> {
    let used_lines = lines.iter().zip(lifetimes).filter(|(_, lifetime)| lifetime.is_some());
    let zero = used_lines.map(|(line, _)| line.rounded_start()).min().unwrap_or_default();
    let to_clock = |(line, lifetime): (&Line, &Option<Lifetime>)| match lifetime {
        Some(lifetime) => ClockCorrection {
            origin: lifetime.first,
            shift_ns: line.rounded_start() - zero - lifetime.first.0,
            drift: line.drift,
        },
        None => ClockCorrection::default(),
    };
    lines.iter().zip(lifetimes).map(to_clock).collect()
}
