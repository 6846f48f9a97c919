//! Tells a polling loop from tests that lie between pieces of real work.

use super::Time;

/// Longer gaps, as when the system interrupts the loop, may add up to one part in this many of it.
const LONG_GAPS_DIVISOR: i64 = 8;

/// Follows the tests and non-blocking probes of one lane.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PollingLoop {
    /// Whether the last poll has failed, and nothing has ended the loop since.
    is_open: bool,
    start: Time,
    last_entry: Time,
    last_exit: Time,
    long_gaps_ns: i64,
}

impl PollingLoop {
    /// A gap between two polls that is no longer than this is the loop's own overhead.
    pub const MAX_IDLE_GAP_NS: i64 = 10_000;

    /// Notes that a poll is entered. Returns whether it goes on with the loop of the one before.
    pub fn enter(&mut self, time: Time) -> bool {
        let gap_ns = time - self.last_exit;
        let last_poll_ns = self.last_exit - self.last_entry;
        if gap_ns > Self::MAX_IDLE_GAP_NS.max(last_poll_ns) {
            self.long_gaps_ns += gap_ns;
        }
        let goes_on =
            self.is_open && self.long_gaps_ns <= (self.last_exit - self.start) / LONG_GAPS_DIVISOR;
        if !goes_on {
            self.start = time;
            self.long_gaps_ns = 0;
        }
        self.last_entry = time;
        goes_on
    }

    /// Notes that the poll is left. One that has completed an operation ends the loop.
    pub fn leave(&mut self, time: Time, has_completed: bool) {
        self.last_exit = time;
        self.is_open = !has_completed;
    }

    /// Notes that the lane does something else.
    pub fn stop(&mut self) {
        self.is_open = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns, for polls of 1 µs after the given gaps, whether each goes on with the loop.
    fn goes_on_after(gaps_ns: &[i64]) -> Vec<bool> {
        let mut polling = PollingLoop::default();
        let mut now = Time::ZERO;
        let poll = |&gap_ns: &i64| {
            let goes_on = polling.enter(now + gap_ns);
            now = now + gap_ns + 1_000;
            polling.leave(now, false);
            goes_on
        };
        gaps_ns.iter().map(poll).collect()
    }

    #[test]
    fn tests_between_pieces_of_work_are_no_loop() {
        assert_eq!(goes_on_after(&[0, 500_000, 500_000]), [false; 3]);
    }

    #[test]
    fn a_long_loop_outlasts_one_interruption_but_not_steady_work() {
        let mut gaps_ns = vec![1_000; 4_000];
        gaps_ns.extend([600_000, 1_000, 600_000, 600_000]);
        assert_eq!(goes_on_after(&gaps_ns)[4_000..], [true, true, false, false]);
    }
}
