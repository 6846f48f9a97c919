//! The report `durations`: a histogram of how long calls last.

use super::lane_call::{LaneCall, is_in_scope};
use super::parts::{Part, parts_of_scope};
use crate::analysis::query::column_types::Nanoseconds;
use crate::analysis::query::shared_columns::{CALLS, TIME};
use crate::analysis::query::{Column, QueryContext, TableWriter};
use crate::model::{Call, Result};
use crate::store::{DURATION_BINS, duration_bin, duration_bin_start};

pub(crate) const BIN_START: Column<Nanoseconds> = Column::new("from_ns", "At least");
pub(crate) const BIN_END: Column<Nanoseconds> = Column::new("to_ns", "Under");

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    let bins = histogram(context)?;
    table.column(BIN_START).column(BIN_END).column(CALLS).column(TIME);
    for (index, bin) in bins.iter().enumerate() {
        let Some(longest) = bin.longest else { continue };
        table
            .row(longest.target())
            .with(BIN_START, i128::from(duration_bin_start(index)))
            .with(BIN_END, i128::from(duration_bin_start(index + 1)))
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
    let empty_bins = || vec![Bin::default(); DURATION_BINS];
    let parts = parts_of_scope(context)?;
    let per_thread =
        context.fold_items(&parts, empty_bins, |bins, part| add_part(context, part, bins))?;
    let mut merged = empty_bins();
    for bins in per_thread {
        for (sum, bin) in merged.iter_mut().zip(bins) {
            sum.add(bin);
        }
    }
    Ok(merged)
}

fn add_part(context: &QueryContext, part: &Part, bins: &mut [Bin]) -> Result<()> {
    let mut add = |calls, ns, longest: Call| {
        let bin = &mut bins[duration_bin(longest.duration_ns() as u64)];
        bin.add(Bin { calls, ns, longest: Some(LaneCall { lane: part.lane, call: longest }) });
    };
    if let Some(stored) = part.stored {
        for total in stored.read(&context.index.segments)?.durations {
            if context.scope.filter.has_region(total.longest.region) {
                add(total.calls, total.ns, total.longest);
            }
        }
        return Ok(());
    }
    context.index.lane(part.lane).calls(part.span, context.cancel, |call| {
        if part.owns(call) && is_in_scope(call, context.scope) {
            add(1, call.duration_ns().into(), call);
        }
    })
}
