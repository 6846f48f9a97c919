//! The report `losses`: the entries of the account.

use super::account::Account;
use super::entry::Entry;
use crate::analysis::query::column_types::{Nanoseconds, Text};
use crate::analysis::query::shared_columns::{KIND, SHARE, TIME};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter};
use crate::analysis::waits::Waits;
use crate::analysis::waits::reports::common::add_caveats;
use crate::analysis::waits::reports::wait_states::MEANING;
use crate::model::Result;

pub(crate) const LABEL: Column<Text> = Column::new("title", "Time goes to");
/// A share of all time, as that much of the range's length.
pub(crate) const PER_RANK: Column<Nanoseconds> = Column::new("per_rank_ns", "For each rank");

pub(in crate::analysis) fn write(
    context: &QueryContext,
    waits: &Waits,
    table: &mut TableWriter,
) -> Result<()> {
    let account = Account::of(context, waits)?;
    add_caveats(context, waits, table);
    table.column(KIND.hidden()).column(LABEL).column(SHARE).column(PER_RANK);
    table.column(TIME.hidden()).column(MEANING);
    for &entry in Entry::ALL {
        let ns = account.times[entry] as f64;
        if ns == 0.0 && entry != Entry::Useful {
            continue;
        }
        let share = account.share_of(ns);
        table
            .row(RowTarget::Nowhere)
            .with(KIND, entry.key())
            .with(LABEL, entry.label(context.definitions()))
            .with(SHARE, share)
            .with(PER_RANK, (share * account.span.ns() as f64) as i64)
            .with(TIME, account.times[entry])
            .with(MEANING, entry.meaning(context.definitions(), waits.threads().is_gpu_run))
            .push()?;
    }
    Ok(())
}
