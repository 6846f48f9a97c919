//! Converts ticks of the archive's global clock to nanoseconds since the trace's first event.

use super::registry::Registry;
use crate::model::{DiagnosticKind, Diagnostics, Time};

const NS_PER_SECOND: u64 = 1_000_000_000;

/// The archive's global clock. Its ticks are signed here, because a clock offset may take a time
/// below zero.
#[derive(Clone, Copy)]
pub(crate) struct Timer {
    /// The tick of the trace's first event, which is time zero.
    pub origin: i64,
    /// Nanoseconds per tick in 64.64 fixed point. An `f64` would lose the low digits of the ticks.
    ns_per_tick_whole: u64,
    ns_per_tick_fraction: u64,
    /// The number of ticks from the origin to `Time::MAX`.
    max_ticks: u64,
}

impl Timer {
    pub fn new(ticks_per_second: u64) -> Timer {
        let ticks_per_second = u128::from(ticks_per_second);
        let ns_per_tick = (u128::from(NS_PER_SECOND) << 64) / ticks_per_second;
        let max_ticks = Time::MAX.0 as u128 * ticks_per_second / u128::from(NS_PER_SECOND);
        Timer {
            origin: 0,
            ns_per_tick_whole: (ns_per_tick >> 64) as u64,
            ns_per_tick_fraction: ns_per_tick as u64,
            max_ticks: max_ticks.min(i64::MAX as u128) as u64,
        }
    }

    /// Returns the time of a tick, or `None` if it is before the origin or after `Time::MAX`.
    #[inline]
    pub fn time(&self, tick: i64) -> Option<Time> {
        // A tick before the origin wraps to a huge number, so one comparison checks both ends.
        let ticks = tick.wrapping_sub(self.origin) as u64;
        if ticks < self.max_ticks { Some(self.time_after_origin(ticks)) } else { None }
    }

    /// Returns the time `ticks` after the origin, rounded to the nearest nanosecond. The caller
    /// must know that it is in range.
    #[inline(always)]
    pub fn time_after_origin(&self, ticks: u64) -> Time {
        const ONE_HALF: u128 = 1 << 63;
        let whole = ticks.wrapping_mul(self.ns_per_tick_whole);
        // Many tracers count nanoseconds or microseconds.
        if self.ns_per_tick_fraction == 0 {
            return Time(whole as i64);
        }
        let fraction = (u128::from(ticks) * u128::from(self.ns_per_tick_fraction) + ONE_HALF) >> 64;
        Time(whole.wrapping_add(fraction as u64) as i64)
    }
}

/// What the ClockProperties definition says.
pub(crate) struct ClockProperties {
    /// Its origin is not yet set.
    pub timer: Timer,
    /// The tick at which the trace is said to end.
    pub end_tick: Option<i64>,
}

impl ClockProperties {
    /// Reads the last such definition. Without a usable resolution, a tick is taken for a
    /// nanosecond.
    pub fn resolve(registry: &Registry, diagnostics: &mut Diagnostics) -> ClockProperties {
        let record = registry.records_of_kind("ClockProperties").last();
        let field = |name| record.as_ref()?.number(name);
        let ticks_per_second = match field("timer_resolution") {
            None | Some(0 | u64::MAX) => {
                diagnostics
                    .report(DiagnosticKind::MissingClock, || "the global definitions".into());
                NS_PER_SECOND
            }
            Some(resolution) => resolution,
        };
        let end_tick = match (field("global_offset"), field("trace_length")) {
            (Some(start), Some(length)) => Some(start.wrapping_add(length) as i64),
            _ => None,
        };
        ClockProperties { timer: Timer::new(ticks_per_second), end_tick }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_beyond_the_precision_of_a_float_convert_exactly() {
        let mut timer = Timer::new(3_000_000_000);
        timer.origin = 50_000_000_000_000_001;
        let ten_days = 864_000 * 3_000_000_000;
        assert_eq!(timer.time(timer.origin + ten_days + 5), Some(Time(864_000_000_000_002)));
        assert_eq!(timer.time(timer.origin - 1), None);
    }
}
