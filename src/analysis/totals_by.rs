//! Adds up figures of the messages or collectives in a range, on all threads.

use crate::model::{Cancel, Result, Span};
use crate::store::{Index, Linked, Series};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Sums what `figures` gives for each record that may touch `span`, by key, in the keys' order.
pub(super) fn totals_by<T: Linked, K: Hash + Ord + Copy + Send, const N: usize>(
    index: &Index,
    span: Span,
    cancel: &Cancel,
    figures: impl Fn(&T) -> Option<(K, [u64; N])> + Sync,
) -> Result<Vec<(K, [u64; N])>> {
    let add = |totals: &mut FxHashMap<K, [u64; N]>, (key, figures): (K, [u64; N])| {
        let sums = totals.entry(key).or_insert([0; N]);
        sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum = sum.saturating_add(figure));
    };
    let scan = |mut totals, piece: &Series| {
        let count =
            |record: T| figures(&record).into_iter().for_each(|found| add(&mut totals, found));
        T::scan(piece, &index.segments, cancel, |bounds| bounds.touches(span), count)?;
        Ok(totals)
    };
    let merge = |mut totals, other: FxHashMap<K, [u64; N]>| {
        other.into_iter().for_each(|found| add(&mut totals, found));
        Ok(totals)
    };
    let tiers = index.links().map(T::tiers).unwrap_or_default();
    let pieces: Vec<Series> = tiers.iter().flat_map(Series::pieces).collect();
    let totals = pieces.par_iter().try_fold(FxHashMap::default, scan);
    let mut totals: Vec<_> = totals.try_reduce(FxHashMap::default, merge)?.into_iter().collect();
    totals.sort_unstable_by_key(|&(key, _)| key);
    Ok(totals)
}
