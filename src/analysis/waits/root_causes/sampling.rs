//! Bounds the number of causes of one wait, while keeping the totals over many waits fair.

use crate::model::{Cause, Time};
use std::hint::select_unpredictable;

/// A wait keeps about this many causes.
pub(super) const MAX_CAUSES: usize = 16;
/// Of too many causes, this many of the largest are kept exactly.
pub(in crate::analysis) const EXACT_CAUSES: usize = MAX_CAUSES / 2;
/// The others are represented by this many samples.
const SAMPLES: usize = MAX_CAUSES - EXACT_CAUSES;

/// 2^64 divided by the golden ratio, for Fibonacci hashing.
const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// If there are too many causes, keeps the largest and replaces the others with a systematic
/// sample, with probability proportional to size.
///
/// The weights of the small causes are laid end to end, and a sample point is placed at every
/// `stride`. A cause gets one stride of weight for each point that falls on it. The first point
/// depends on `seed` alone, so the result is reproducible.
pub(super) fn limit_causes(causes: &mut Vec<Cause>, seed: Time) {
    if causes.len() <= MAX_CAUSES {
        return;
    }
    causes.select_nth_unstable_by_key(EXACT_CAUSES, |cause| -cause.weight);
    let small_weight: i64 = causes[EXACT_CAUSES..].iter().map(|cause| cause.weight).sum();
    let stride = (small_weight / SAMPLES as i64).max(1);
    // The low bits of the product are poorly mixed, and the sign bit must be clear.
    let random = ((seed.0 as u64).wrapping_mul(HASH_MULTIPLIER) >> 8) as i64;

    let mut next_point = random % stride;
    let mut weight_so_far = 0;
    let mut kept_count = EXACT_CAUSES;
    for position in EXACT_CAUSES..causes.len() {
        let cause = causes[position];
        weight_so_far += cause.weight;
        // Most causes have no point or one. A branch between those two would often be mispredicted.
        let mut weight = select_unpredictable(next_point < weight_so_far, stride, 0);
        while next_point + weight < weight_so_far {
            weight += stride;
        }
        next_point += weight;
        causes[kept_count] = Cause { weight, ..cause };
        kept_count += usize::from(weight > 0);
    }
    causes.truncate(kept_count);
}

/// Leaves one cause for each lane, region and mechanism, with the sum of their weights.
#[inline]
pub(super) fn sum_duplicates(causes: &mut Vec<Cause>) {
    // The parts that are joined are mostly sorted already, which a stable sort makes use of.
    causes.sort_by_key(|cause| cause.source);
    causes.dedup_by(|next, kept| {
        let is_duplicate = next.source == kept.source;
        if is_duplicate {
            kept.weight += next.weight;
        }
        is_duplicate
    });
}
