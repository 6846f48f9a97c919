//! The report `durations`: a histogram of how long calls last.
//!
//! The bins are log-linear: each power of two is cut into equal parts.

use super::lane_call::{LaneCall, belongs_to_slice, is_in_scope};
use crate::analysis::query::column_types::Nanoseconds;
use crate::analysis::query::shared_columns::{CALLS, TIME};
use crate::analysis::query::{Column, QueryContext, TableWriter};
use crate::model::{LaneId, Result, Span};

pub(crate) const BIN_START: Column<Nanoseconds> = Column::new("from_ns", "From");
pub(crate) const BIN_END: Column<Nanoseconds> = Column::new("to_ns", "To below");

/// Each power of two has `1 << SUB_BIN_BITS` bins.
const SUB_BIN_BITS: u32 = 1;

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    let bins = histogram(context)?;
    table.column(BIN_START).column(BIN_END).column(CALLS).column(TIME);
    for (index, bin) in bins.iter().enumerate() {
        let Some(longest) = bin.longest else { continue };
        table
            .row(longest.target())
            .with(BIN_START, i128::from(bin_start(index)))
            .with(BIN_END, i128::from(bin_start(index + 1)))
            .with(CALLS, bin.calls)
            .with(TIME, bin.ns)
            .push()?;
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Bin {
    calls: u64,
    ns: i128,
    longest: Option<LaneCall>,
}

impl Bin {
    fn add(&mut self, other: Bin) {
        self.calls += other.calls;
        self.ns += other.ns;
        if let Some(candidate) = other.longest
            && self.longest.is_none_or(|kept| candidate.longest_first() < kept.longest_first())
        {
            self.longest = Some(candidate);
        }
    }
}

fn histogram(context: &QueryContext) -> Result<Vec<Bin>> {
    let empty_bins = || vec![Bin::default(); bin_index(u64::MAX)];
    let per_thread = context.fold_lanes(empty_bins, |bins, lane, slices| {
        for slice in slices {
            add_calls(context, lane, slice?, bins)?;
        }
        Ok(())
    })?;
    let mut merged = empty_bins();
    for bins in per_thread {
        for (sum, bin) in merged.iter_mut().zip(bins) {
            sum.add(bin);
        }
    }
    Ok(merged)
}

fn add_calls(context: &QueryContext, lane: LaneId, slice: Span, bins: &mut [Bin]) -> Result<()> {
    if slice.is_empty() {
        return Ok(());
    }
    context.index.lane(lane).calls(slice, context.cancel, |call| {
        if belongs_to_slice(call, slice, context.scope) && is_in_scope(call, context.scope) {
            let ns = call.duration_ns() as u64;
            bins[bin_index(ns)].add(Bin {
                calls: 1,
                ns: ns.into(),
                longest: Some(LaneCall { lane, call }),
            });
        }
    })
}

/// The index is made of the position of the duration's highest bit, and the bits just below it.
fn bin_index(ns: u64) -> usize {
    let dropped_bits = (ns | 1).ilog2().saturating_sub(SUB_BIN_BITS);
    let leading_bits = (ns >> dropped_bits) as u32;
    ((dropped_bits << SUB_BIN_BITS) + leading_bits) as usize
}

/// Returns the shortest duration in a bin.
fn bin_start(index: usize) -> u64 {
    let dropped_bits = (index >> SUB_BIN_BITS).saturating_sub(1);
    let leading_bits = index - (dropped_bits << SUB_BIN_BITS);
    (leading_bits as u64) << dropped_bits
}
