//! The report `occupancy`: how many members of each communicator are in a collective, over time.
//!
//! A row is one time bin of one communicator, with the operation that has the most time there.
//! Empty bins are left out.

use super::collectives::COMM_SIZE;
use super::time_bins::{MAX_BINS, TimeBins};
use crate::analysis::query::column_types::Quantity;
use crate::analysis::query::shared_columns::{COMMUNICATOR, END, ID, OPERATION, START};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter};
use crate::analysis::rma::{all_windows, window_name};
use crate::model::{Collective, CollectiveOp, CommId, Result, Span};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The mean number of members that are in a collective.
pub(crate) const MEMBERS_INSIDE: Column<Quantity> = Column::new("inside", "Members inside");

/// With many communicators, each gets fewer bins, so that there are about this many in all.
const MAX_ROWS: usize = 50_000;

/// For each operation and time bin, the nanoseconds that the members spend in it.
type TimeByOperation = BTreeMap<CollectiveOp, Vec<i128>>;

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    let definitions = context.definitions();
    let bin_count = (MAX_ROWS / definitions.comms.len()).clamp(1, MAX_BINS);
    let bins = TimeBins::new(context.clipped_span(), bin_count);
    let comms = time_by_comm(context, bins)?;

    table.column(ID).column(COMMUNICATOR).column(COMM_SIZE);
    table.column(START.titled("From")).column(END).column(OPERATION).column(MEMBERS_INSIDE);
    for (comm, operations) in comms {
        let name = window_name(definitions, all_windows(context), comm);
        let size = definitions.comm_size(comm);
        for bin in 0..bins.count() {
            let Some(op) = dominant_operation(&operations, bin) else { continue };
            let span = bins.span_of(bin);
            let member_ns: f64 = operations.values().map(|ns| ns[bin] as f64).sum();
            table
                .row(RowTarget::TimeRange(span, None))
                .with(ID, comm.0)
                .with(COMMUNICATOR, &name)
                .with(COMM_SIZE, size)
                .with(START, span.start)
                .with(END, span.end)
                .with(OPERATION, op.name())
                .with(MEMBERS_INSIDE, member_ns / span.ns() as f64)
                .push()?;
        }
    }
    Ok(())
}

fn time_by_comm(
    context: &QueryContext,
    bins: TimeBins,
) -> Result<BTreeMap<CommId, TimeByOperation>> {
    let empty_bins = || vec![0i128; bins.count()];
    let per_thread =
        context.fold_records(FxHashMap::default, |times, collective: Collective| {
            let sums = times.entry((collective.comm, collective.op)).or_insert_with(empty_bins);
            for member in context.scope.selected_members(&collective, context.definitions()) {
                let inside = Span::new(member.endpoint.start.time, member.endpoint.finish.time);
                bins.visit_overlaps(inside, |bin, ns| sums[bin] += i128::from(ns));
            }
        })?;
    let mut comms: BTreeMap<CommId, TimeByOperation> = BTreeMap::new();
    for ((comm, op), sums) in per_thread.into_iter().flatten() {
        let merged = comms.entry(comm).or_default().entry(op).or_insert_with(empty_bins);
        for (total, ns) in merged.iter_mut().zip(sums) {
            *total += ns;
        }
    }
    Ok(comms)
}

/// Returns the operation with the most time in a bin, or `None` if the bin is empty.
fn dominant_operation(operations: &TimeByOperation, bin: usize) -> Option<CollectiveOp> {
    let (&op, ns) = operations.iter().max_by_key(|(_, ns)| ns[bin])?;
    if ns[bin] > 0 { Some(op) } else { None }
}
