//! Aligns the hosts of PyTorch that only messages join, as those of a pipeline.
//!
//! Where a send or a receive has waited for the other, the two end together, apart from the time
//! that the last bytes are in transit. Messages both ways tell that time from an offset of the
//! clocks, as in NTP (RFC 5905, section 8). One way alone cannot, and it is then taken for zero.

use super::line::{Line, MAX_DRIFT, slack_ns};
use super::readings::ReadingPair;
use crate::model::{Endpoint, Message};
use std::collections::BTreeMap;

/// Pairs of readings, by their first and their second clock.
type ByDirection = BTreeMap<(usize, usize), Vec<ReadingPair>>;

/// Even on a loaded machine, ranks that end an operation together do so within this time.
pub(super) const MAX_EXIT_DISTANCE_NS: f64 = 1e7;

/// How a library's send and receive end.
#[derive(Clone, Copy)]
pub(super) struct Library {
    /// Ends that are together may be this far apart.
    pub noise_ns: f64,
    /// Fewer messages show only an offset of over `MAX_EXIT_DISTANCE_NS`.
    min_messages: usize,
    /// Whether a send can end before its receive begins.
    buffers_sends: bool,
}

impl Library {
    pub const NCCL: Library = Library { noise_ns: 50_000.0, min_messages: 1, buffers_sends: true };
    /// Its ends are those of threads, and any one of those may wake up late.
    pub const GLOO: Library =
        Library { noise_ns: 250_000.0, min_messages: 3, buffers_sends: false };

    /// Whether the send and the receive of a message must have ended together.
    pub fn ends_together(self, message: &Message) -> bool {
        let length_ns = |end: &Endpoint| (end.finish.time - end.start.time) as f64;
        let ends = message.endpoints();
        let [send_ns, receive_ns] = ends.each_ref().map(length_ns);
        let has_waited = send_ns.max(receive_ns) > 2.0 * send_ns.min(receive_ns) + self.noise_ns;
        ends.iter().all(|end| is_blocking(end) || length_ns(end) < self.noise_ns)
            && (has_waited || !self.buffers_sends)
    }

    /// Whether the messages from some clock to another all end apart, and by about the same time.
    pub fn shows_offset(self, ends: &[ReadingPair], lines: &[Line]) -> bool {
        by_direction(ends.iter().copied()).values().any(|pairs| {
            let mut distances =
                Vec::from_iter(pairs.iter().map(|pair| slack_ns(lines, pair).abs()));
            distances.sort_by(f64::total_cmp);
            let (nearest, median) = (distances[0], distances[distances.len() / 2]);
            let are_enough = pairs.len() >= self.min_messages;
            let noise_ns = if are_enough { self.noise_ns } else { MAX_EXIT_DISTANCE_NS };
            nearest > noise_ns.max(median / 2.0)
        })
    }
}

/// Whether it finishes in the call that starts it, or in the next. A thread that goes on with other
/// calls notices the completion at any time.
fn is_blocking(end: &Endpoint) -> bool {
    end.start.lane == end.finish.lane && end.finish.enter_index <= end.start.enter_index + 2
}

/// Turns the ends of sends and their receives into readings at about the same time. Clocks that
/// exits from collectives join, if only through others, need none.
pub(super) fn simultaneous_readings(
    ends: impl Iterator<Item = ReadingPair>,
    collective_exits: &[ReadingPair],
    constraints: &[ReadingPair],
    clock_count: usize,
    noise_ns: f64,
) -> Vec<ReadingPair> {
    let components = connected_components(collective_exits, clock_count);
    let is_needed =
        |pair: &ReadingPair| components[pair.first.clock] != components[pair.second.clock];
    let mut ends = by_direction(ends.filter(is_needed));

    // A send that finds the buffer full ends with an earlier receive than its own. Its ends are then
    // further apart than some other message takes in all.
    let constraints = by_direction(constraints.iter().copied());
    for (direction, pairs) in &mut ends {
        let quickest = constraints.get(direction).map_or(&[][..], Vec::as_slice);
        pairs.retain(|pair| !quickest.iter().any(|other| is_further_apart(pair, other, noise_ns)));
    }
    ends.retain(|_, pairs| !pairs.is_empty());

    let mut readings = Vec::new();
    for (&(from, to), pairs) in &ends {
        let round_trip_ns = |back: &Vec<_>| median_difference(pairs) + median_difference(back);
        let transit_ns = ends.get(&(to, from)).map_or(0, round_trip_ns) / 2;
        for mut pair in pairs.iter().copied() {
            pair.second.ns -= transit_ns;
            readings.push(pair);
        }
    }
    readings
}

fn by_direction(pairs: impl Iterator<Item = ReadingPair>) -> ByDirection {
    let mut grouped = ByDirection::new();
    for pair in pairs {
        grouped.entry((pair.first.clock, pair.second.clock)).or_default().push(pair);
    }
    grouped
}

/// Returns, for each clock, a number that it shares with all those that `pairs` join it to.
fn connected_components(pairs: &[ReadingPair], clock_count: usize) -> Vec<usize> {
    let mut components = Vec::from_iter(0..clock_count);
    for pair in pairs {
        let kept = components[pair.first.clock];
        let merged = components[pair.second.clock];
        if kept != merged {
            components.iter_mut().filter(|found| **found == merged).for_each(|found| *found = kept);
        }
    }
    components
}

/// It is the time between the readings, plus the unknown offset of their clocks.
fn difference(pair: &ReadingPair) -> i64 {
    pair.second.ns - pair.first.ns
}

fn median_difference(pairs: &[ReadingPair]) -> i64 {
    let mut differences = Vec::from_iter(pairs.iter().map(difference));
    differences.sort_unstable();
    differences[differences.len() / 2]
}

fn is_further_apart(pair: &ReadingPair, other: &ReadingPair, noise_ns: f64) -> bool {
    let drift_ns = MAX_DRIFT * pair.second.ns.abs_diff(other.second.ns) as f64;
    (difference(pair) - difference(other)) as f64 > noise_ns + drift_ns
}
