//! Finds after how many calls of a region the lane repeats itself.

use super::survey::{RegionSurvey, Sample};

/// A loop has at least this many turns.
pub(super) const MIN_TURNS: u64 = 3;
const MAX_CALLS_PER_TURN: usize = 64;
/// At least this share of the turns must be alike.
const MIN_REGULAR_SHARE: f64 = 0.8;
/// A shorter period is preferred if its irregularity exceeds the least by no more than this.
const IRREGULARITY_TOLERANCE: f64 = 0.1;
/// The odd turns may hold at most this many times the stack events of the regular ones.
const MAX_ODD_EVENTS_RATIO: u64 = 8;

/// Returns the fewest calls after which the lane repeats about as well as after any number.
pub(super) fn calls_per_turn(
    survey: &RegionSurvey,
    signature: fn(&Sample) -> u64,
) -> Option<usize> {
    let samples = &survey.samples;
    let between = |pair: &[Sample]| signature(&pair[1]).wrapping_sub(signature(&pair[0]));
    let signatures: Vec<u64> = samples.windows(2).map(between).collect();
    let max_period = MAX_CALLS_PER_TURN.min((survey.calls / MIN_TURNS) as usize);
    let candidates: Vec<(usize, f64)> = (1..=max_period)
        .filter_map(|period| Some((period, irregularity(samples, &signatures, period)?)))
        .collect();
    let least = candidates.iter().map(|&(_, irregularity)| irregularity).fold(1.0, f64::min);
    // Within a turn, neighbouring calls are often alike too, but less often than whole turns.
    let is_nearly_best = |irregularity: f64| irregularity <= least + IRREGULARITY_TOLERANCE;
    let (period, _) = candidates.into_iter().find(|&(_, share)| is_nearly_best(share))?;
    Some(period)
}

/// Cuts the samples into turns of `period` calls, and returns the share of the turns that differ
/// from the turn before. Returns `None` if that is no loop.
///
/// `signatures` describes what happens from each sample to the next.
fn irregularity(samples: &[Sample], signatures: &[u64], period: usize) -> Option<f64> {
    let turns: Vec<&[u64]> = signatures.chunks_exact(period).collect();
    let mut regular = TurnCounts::default();
    let mut odd = TurnCounts::default();
    for turn in 1..turns.len() {
        let events = samples[(turn + 1) * period].position - samples[turn * period].position;
        let has_calls = turns[turn].iter().any(|&signature| signature != 0);
        if has_calls && turns[turn] == turns[turn - 1] {
            regular.add_turn(events);
        } else {
            odd.add_turn(events);
        }
    }
    if regular.turns == 0 {
        return None;
    }
    // Calls in bursts repeat too, but the work lies between the bursts. One pause is allowed.
    if odd.events - odd.events_of_largest > MAX_ODD_EVENTS_RATIO * regular.events {
        return None;
    }
    let share = odd.turns as f64 / (regular.turns + odd.turns) as f64;
    // One deviating turn counts twice: it differs from the turn before, and the next differs from
    // it.
    let max_share = 2.0 * (1.0 - MIN_REGULAR_SHARE);
    if share <= max_share { Some(share) } else { None }
}

/// Counts turns and the stack events in them.
#[derive(Default)]
struct TurnCounts {
    turns: usize,
    events: u64,
    events_of_largest: u64,
}

impl TurnCounts {
    fn add_turn(&mut self, events: u64) {
        self.turns += 1;
        self.events += events;
        self.events_of_largest = self.events_of_largest.max(events);
    }
}
