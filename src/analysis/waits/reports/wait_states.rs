//! The report `waits`: the time that ranks and threads spend waiting.

use super::common::{INFERRED, add_caveats};
use crate::analysis::query::column_types::{Code, Nanoseconds, RankNumber, Text};
use crate::analysis::query::shared_columns::{COUNT, RANK, REGION, START};
use crate::analysis::query::{Column, QueryContext, RowWriter, TableWriter};
use crate::analysis::waits::stored::{LargestWait, LongWait, WaitSums, WaitTotal, Waits};
use crate::model::Result;
use serde::{Deserialize, Serialize};

pub(crate) const PATTERN: Column<Code> = Column::new("pattern", "Pattern");
pub(crate) const MEANING: Column<Text> = Column::new("meaning", "Meaning");
pub(crate) const WAIT: Column<Nanoseconds> = Column::new("wait_ns", "Waiting");
pub(crate) const WAITED_FOR: Column<RankNumber> = Column::new("waited_for", "Waits for rank");

/// What a row of the report stands for.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
pub(crate) enum WaitsBy {
    /// One pattern on one rank.
    #[default]
    Rank,
    Pattern,
    /// One pattern in one region.
    Region,
    /// One of the longest waits.
    Call,
}

pub(in crate::analysis) fn write(
    by: WaitsBy,
    context: &QueryContext,
    waits: &Waits,
    table: &mut TableWriter,
) -> Result<()> {
    add_caveats(context, waits, table);
    let sums = waits.wait_sums(context)?;
    match by {
        WaitsBy::Rank => write_by_rank(context, &sums, table),
        WaitsBy::Pattern => write_by_pattern(&sums, table),
        WaitsBy::Region => write_by_region(context, &sums, table),
        WaitsBy::Call => write_longest(context, &sums, table),
    }
}

fn write_by_rank(context: &QueryContext, sums: &WaitSums, table: &mut TableWriter) -> Result<()> {
    table.column(PATTERN).column(RANK);
    add_total_columns(sums, table);
    let totals = sums.totals.group_by(|key| (key.kind, context.definitions().lane(key.lane).rank));
    for ((kind, rank), total) in totals {
        let pattern = kind.code();
        row_of_total(table, &total).with(PATTERN, pattern).with(RANK, rank).push()?;
    }
    Ok(())
}

fn write_by_region(context: &QueryContext, sums: &WaitSums, table: &mut TableWriter) -> Result<()> {
    table.column(REGION).column(PATTERN);
    add_total_columns(sums, table);
    for ((region, kind), total) in sums.totals.group_by(|key| (key.region, key.kind)) {
        let name = &context.definitions().region(region).name;
        row_of_total(table, &total).with(REGION, name).with(PATTERN, kind.code()).push()?;
    }
    Ok(())
}

fn write_by_pattern(sums: &WaitSums, table: &mut TableWriter) -> Result<()> {
    table.column(PATTERN).column(MEANING);
    add_total_columns(sums, table);
    for (kind, total) in sums.totals.group_by(|key| key.kind) {
        let pattern = kind.code();
        let meaning = kind.description();
        row_of_total(table, &total).with(PATTERN, pattern).with(MEANING, meaning).push()?;
    }
    Ok(())
}

fn add_total_columns(sums: &WaitSums, table: &mut TableWriter) {
    table.column(WAIT).column(COUNT.titled("Calls")).column(INFERRED.shown_if(has_inferred(sums)));
}

fn has_inferred(sums: &WaitSums) -> bool {
    sums.totals.sum().is_some_and(|total| total.inferred_ns > 0)
}

/// Starts a row with the cells of the columns that `add_total_columns` has added.
fn row_of_total<'w, 'a>(table: &'w mut TableWriter<'a>, total: &WaitTotal) -> RowWriter<'w, 'a> {
    table
        .row(total.largest.target())
        .with(WAIT, total.ns)
        .with(COUNT, total.count)
        .with(INFERRED, total.inferred_ns)
}

fn write_longest(context: &QueryContext, sums: &WaitSums, table: &mut TableWriter) -> Result<()> {
    table
        .column(REGION.titled("Call"))
        .column(RANK)
        .column(WAITED_FOR)
        .column(PATTERN)
        .column(START)
        .column(WAIT)
        .column(INFERRED.shown_if(has_inferred(sums)));
    let definitions = context.definitions();
    for &LongWait { wait, ns } in &sums.longest {
        let pattern = wait.kind.code();
        table
            .row(LargestWait { ns, position: wait.position() }.target())
            .with(REGION, &definitions.region(wait.region()).name)
            .with(RANK, definitions.lane(wait.lane).rank)
            .with(WAITED_FOR, definitions.lane(wait.partner).rank)
            .with(PATTERN, pattern)
            .with(START, wait.start)
            .with(WAIT, ns)
            .with(INFERRED, if wait.is_inferred { ns } else { 0 })
            .push()?;
    }
    Ok(())
}
