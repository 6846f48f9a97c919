//! From a location's raw ticks to nanoseconds since the trace's first event.

use super::registry::Registry;
use crate::model::{Diagnostics, Oddity, Time};

/// The archive's clock. Ticks are signed here, so that an offset may take one below zero.
#[derive(Clone, Copy)]
pub(super) struct Timer {
    /// The tick of the trace's first event.
    pub origin: i64,
    /// Nanoseconds per tick, with 64 binary places. Ticks are too large for an `f64`.
    whole: u64,
    fraction: u64,
    /// The ticks from the origin to `Time::MAX`.
    range: u64,
}

impl Timer {
    fn new(ticks_per_second: u64) -> Timer {
        let ratio = (1_000_000_000 << 64) / u128::from(ticks_per_second);
        let range = Time::MAX.0 as u128 * u128::from(ticks_per_second) / 1_000_000_000;
        Timer {
            origin: 0,
            whole: (ratio >> 64) as u64,
            fraction: ratio as u64,
            range: range.min(i64::MAX as u128) as u64,
        }
    }

    /// `None` before the origin and after `Time::MAX`.
    #[inline]
    pub fn time(&self, ticks: i64) -> Option<Time> {
        let ticks = ticks.wrapping_sub(self.origin) as u64;
        (ticks < self.range).then(|| {
            let rounded = (u128::from(ticks) * u128::from(self.fraction) + (1 << 63)) >> 64;
            Time((ticks * self.whole + rounded as u64) as i64)
        })
    }
}

/// The archive's timer, and the tick at which it says that the trace ends.
pub(super) fn declared(registry: &Registry, diagnostics: &mut Diagnostics) -> (Timer, Option<i64>) {
    let properties = registry.all("ClockProperties").last();
    let field = |name| properties.as_ref()?.number(name);
    let resolution = field("timer_resolution").filter(|&ticks| ticks > 0 && ticks < u64::MAX);
    if resolution.is_none() {
        diagnostics.report(Oddity::MissingClock, || "the global definitions".into());
    }
    let end = field("global_offset").zip(field("trace_length"));
    let end = end.map(|(start, length)| start.wrapping_add(length) as i64);
    (Timer::new(resolution.unwrap_or(1_000_000_000)), end)
}

#[derive(Clone, Copy)]
pub(super) struct Interval {
    start: u64,
    /// The first and the last raw time that it corrects.
    from: u64,
    end: u64,
    offset: i64,
    slope: f64,
}

/// A location's clock offsets: linear between the samples, and extrapolated beyond them.
pub(super) struct Offsets {
    pub current: Interval,
    intervals: Vec<Interval>,
}

impl Offsets {
    /// `samples` are raw times, strictly increasing, with their offsets. A lone one is ignored.
    pub fn new(samples: &[(u64, i64)]) -> Offsets {
        let interval = |pair: &[(u64, i64)]| Interval {
            start: pair[0].0,
            from: 0,
            end: pair[1].0,
            offset: pair[0].1,
            slope: pair[1].1.wrapping_sub(pair[0].1) as f64 / (pair[1].0 - pair[0].0) as f64,
        };
        let mut intervals: Vec<Interval> = samples.windows(2).map(interval).collect();
        let last = intervals.pop().unwrap_or_else(|| interval(&[(0, 0), (1, 0)]));
        intervals.push(Interval { end: u64::MAX, ..last });
        Offsets { current: intervals[0], intervals }
    }

    #[cold]
    fn select(&mut self, raw: u64) {
        let position = self.intervals.partition_point(|interval| interval.end < raw);
        self.current = self.intervals[position];
        self.current.from = if position == 0 { 0 } else { self.current.start + 1 };
    }

    pub fn correct(&mut self, raw: u64) -> i64 {
        if !self.current.covers(raw) {
            self.select(raw);
        }
        self.current.correct(raw)
    }
}

impl Interval {
    #[inline(always)]
    pub fn covers(&self, raw: u64) -> bool {
        (self.from..=self.end).contains(&raw)
    }

    #[inline(always)]
    pub fn correct(&self, raw: u64) -> i64 {
        let drift = round_ties_even(self.slope * raw.wrapping_sub(self.start) as i64 as f64);
        (raw as i64).wrapping_add(self.offset).wrapping_add(drift)
    }
}

/// `f64::round_ties_even` is a library call on baseline x86-64, and this runs for every event.
#[inline]
fn round_ties_even(value: f64) -> i64 {
    // At this magnitude an f64 has no fraction, so the addition itself rounds.
    const SHIFT: f64 = (3u64 << 51) as f64;
    match value.abs() < (1u64 << 51) as f64 {
        true => (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64,
        false => value.round_ties_even() as i64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_interpolate_extrapolate_and_round_ties_to_even() {
        let mut offsets = Offsets::new(&[(100, 10), (200, 60), (300, 60)]);
        let raw = [0, 101, 103, 200, 1000, 97];
        assert_eq!(raw.map(|t| offsets.correct(t)), [-40, 111, 115, 260, 1060, 105]);
        assert_eq!(Offsets::new(&[(100, 10)]).correct(500), 500);
    }

    #[test]
    fn ticks_beyond_the_precision_of_a_float_convert_exactly() {
        let mut timer = Timer::new(3_000_000_000);
        timer.origin = 50_000_000_000_000_001;
        let ten_days = 864_000 * 3_000_000_000;
        assert_eq!(timer.time(timer.origin + ten_days + 5), Some(Time(864_000_000_000_002)));
        assert_eq!(timer.time(timer.origin - 1), None);
    }
}
