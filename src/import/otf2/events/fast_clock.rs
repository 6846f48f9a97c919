//! Converts timestamps to times with a single range check, for the fast path.

use crate::import::otf2::definitions::clock_offsets::OffsetInterval;
use crate::import::otf2::definitions::timer::Timer;
use crate::model::Time;

/// The most ticks that one `FastClock` covers: some hours, at a few GHz.
const MAX_COVERED_TICKS: u64 = 1 << 46;

/// 1.5 × 2^52. At this magnitude an `f64` has no fraction, so adding it to a smaller number rounds
/// that to an integer, with ties to even, and leaves the integer in the low bits of the sum.
/// `f64::round_ties_even` would be a library call on baseline x86-64.
const ROUNDING_BIAS: f64 = (3u64 << 51) as f64;
/// `ROUNDING_BIAS` works for drifts below 2^51 ticks, and this is safely less.
const MAX_DRIFT_TICKS: f64 = 1e15;
/// With a smaller slope the corrected time never falls, so checking both ends of a range is enough.
const MAX_SLOPE: f64 = 0.5;

/// A location's clock offsets and the archive's timer as one formula, for a range of timestamps in
/// which nothing can overflow. It runs for every event, and needs one test where they need five.
#[derive(Clone, Copy)]
pub(super) struct FastClock {
    first_timestamp: u64,
    /// The length of the range that it covers, which may be zero.
    covered_ticks: u64,
    interval: OffsetInterval,
    timer: Timer,
    /// The ranks on the reference clock's node have none, and nor has a trace without offsets.
    has_drift: bool,
    /// The interval's offset less the timer's origin. With drift, also less the bits of `ROUNDING_BIAS`.
    constant_term: u64,
}

impl FastClock {
    /// Makes a clock for some hours from `first_timestamp`, or to the end of `interval`. It covers
    /// nothing if the formula would not be exact there.
    pub fn new(interval: OffsetInterval, timer: Timer, first_timestamp: u64) -> FastClock {
        let end = first_timestamp.saturating_add(MAX_COVERED_TICKS).min(interval.last_timestamp);
        let is_in_range = |timestamp| {
            interval.drift(timestamp).abs() < MAX_DRIFT_TICKS
                && timer.time(interval.global_tick(timestamp)).is_some()
        };
        let is_exact = interval.covers(first_timestamp)
            && is_in_range(first_timestamp)
            && is_in_range(end)
            && interval.slope.abs() < MAX_SLOPE;
        let offset_from_origin = interval.base.offset.wrapping_sub(timer.origin) as u64;
        let has_drift = interval.slope != 0.0;
        let bias = if has_drift { ROUNDING_BIAS.to_bits() } else { 0 };
        FastClock {
            first_timestamp,
            covered_ticks: if is_exact { end - first_timestamp } else { 0 },
            interval,
            timer,
            has_drift,
            constant_term: offset_from_origin.wrapping_sub(bias),
        }
    }

    /// Makes a clock that covers no timestamp.
    pub fn empty(interval: OffsetInterval, timer: Timer) -> FastClock {
        FastClock {
            first_timestamp: 0,
            covered_ticks: 0,
            interval,
            timer,
            has_drift: false,
            constant_term: 0,
        }
    }

    /// Returns the time of a timestamp, or `None` if it is not covered.
    #[inline(always)]
    pub fn time(&self, timestamp: u64) -> Option<Time> {
        // An earlier timestamp wraps to a huge number, so one comparison checks both ends.
        if timestamp.wrapping_sub(self.first_timestamp) >= self.covered_ticks {
            return None;
        }
        let mut ticks = timestamp.wrapping_add(self.constant_term);
        if self.has_drift {
            let biased_drift = (self.interval.drift(timestamp) + ROUNDING_BIAS).to_bits();
            ticks = ticks.wrapping_add(biased_drift);
        }
        Some(self.timer.time_after_origin(ticks))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::otf2::definitions::clock_offsets::{ClockOffset, ClockOffsets};

    const START: u64 = 50_000_000_000_000_001;

    fn check_against_the_offsets_and_the_timer(ticks_per_second: u64, second_offset: i64) {
        let mut timer = Timer::new(ticks_per_second);
        timer.origin = START as i64 - 900;
        let mut offsets = ClockOffsets::new(&[
            ClockOffset { timestamp: START, offset: -700 },
            ClockOffset { timestamp: START + 4000, offset: second_offset },
            ClockOffset { timestamp: START + 9000, offset: 300 },
        ]);
        let clock = FastClock::new(offsets.current_interval(), timer, START + 10);
        let covered = START + 10..START + 4000;
        for timestamp in START..START + 5000 {
            let ticks = (offsets.global_tick(timestamp) - timer.origin) as u64;
            let rounded_ns = (ticks * 1_000_000_000 + ticks_per_second / 2) / ticks_per_second;
            let expected = covered.contains(&timestamp).then_some(Time(rounded_ns as i64));
            assert_eq!(clock.time(timestamp), expected);
        }
    }

    #[test]
    fn the_fast_clock_agrees_with_the_offsets_and_the_timer() {
        for ticks_per_second in [2_849_998_791, 1_000_000_000, 1_000_000, 19_200_001] {
            for second_offset in [-1700, -700] {
                check_against_the_offsets_and_the_timer(ticks_per_second, second_offset);
            }
        }
    }
}
