//! Finds where a turn of several calls does its work.
//!
//! Many codes exchange data before and after one long computation. That computation shows how many
//! exchanges belong to a step, and where a step with extra exchanges ends.

use super::survey::Sample;

/// The main work is at least this many times as long as any other between two calls of a turn.
const DOMINANCE: i64 = 4;
/// The work has moved if it stays at its new place in the turn for this many turns.
const SETTLED_TURNS: usize = 3;

pub(super) struct MainWork {
    /// Shorter work between two calls is not the main work.
    pub min_ns: i64,
    /// Whether it moves within the turns, because some have extra calls.
    pub drifts: bool,
}

/// Returns `None` if the work of a turn is spread between its calls.
pub(super) fn main_work(samples: &[Sample], calls_per_turn: usize) -> Option<MainWork> {
    let gaps: Vec<i64> = samples.windows(2).map(|pair| pair[1].work_ns - pair[0].work_ns).collect();
    let mut longest = Vec::new();
    let mut second_longest = Vec::new();
    let mut places = Vec::new();
    for turn in gaps.chunks_exact(calls_per_turn) {
        let mut by_length: Vec<(i64, usize)> = turn.iter().copied().zip(0..).collect();
        by_length.sort_unstable();
        let [.., (second_ns, _), (longest_ns, place)] = by_length[..] else { return None };
        longest.push(longest_ns);
        second_longest.push(second_ns);
        places.push(place);
    }
    let min_ns = median(longest) / DOMINANCE;
    if median(second_longest) >= min_ns {
        return None;
    }
    let stays = places.chunk_by(|a, b| a == b).filter(|stay| stay.len() >= SETTLED_TURNS);
    let settled_places: Vec<usize> = stays.map(|stay| stay[0]).collect();
    Some(MainWork { min_ns, drifts: settled_places.windows(2).any(|pair| pair[0] != pair[1]) })
}

/// Returns the upper median, or zero if there are no values.
pub(super) fn median(mut values: Vec<i64>) -> i64 {
    if values.is_empty() {
        return 0;
    }
    let middle = values.len() / 2;
    let (_, median, _) = values.select_nth_unstable(middle);
    *median
}
