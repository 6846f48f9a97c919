//! `ranklane cache`.

use super::arguments::CacheAction;
use super::failure::{Outcome, warn};
use crate::analysis::query::column_types::{Bytes, Nanoseconds, Text};
use crate::analysis::query::{Column, TableWriter};
use crate::analysis::{RowTarget, Table};
use crate::model::{Result, units};
use crate::output::{TableFormat, write_table};
use crate::store::{Cache, CacheEntry};
use std::io::Write;

const TRACE: Column<Text> = Column::new("trace", "Trace");
const INDEX_SIZE: Column<Bytes> = Column::new("bytes", "Index");
const IDLE: Column<Nanoseconds> = Column::new("idle_ns", "Unused for");
const STATE: Column<Text> = Column::new("state", "State");

fn table_of(entries: &[CacheEntry]) -> Result<Table> {
    TableWriter::collect_all(|table| {
        table.column(TRACE).column(INDEX_SIZE).column(IDLE).column(STATE);
        for entry in entries {
            table
                .row(RowTarget::Nowhere)
                .with(TRACE, &entry.trace)
                .with(INDEX_SIZE, entry.bytes)
                .with(IDLE, entry.idle().as_nanos() as i64)
                .with(STATE, entry.state())
                .push()?;
        }
        Ok(())
    })
}

/// Prints the indexes that there are, or those that were removed.
pub(super) fn run(
    action: CacheAction,
    format: TableFormat,
    cache: &Cache,
    out: &mut impl Write,
) -> Outcome {
    let entries = match action {
        CacheAction::List => cache.entries(),
        CacheAction::Clear => cache.clear()?,
    };
    if format != TableFormat::Table || !entries.is_empty() {
        write_table(&table_of(&entries)?, format, out)?;
    }
    if format == TableFormat::Table {
        let total = units::bytes(entries.iter().map(|entry| entry.bytes).sum());
        let limit = units::bytes(cache.limit_bytes);
        let folder = cache.folder.display();
        match action {
            CacheAction::List => writeln!(out, "{total} of at most {limit} in {folder}")?,
            CacheAction::Clear => writeln!(out, "Removed {total} from {folder}")?,
        }
    }
    if let CacheAction::Clear = action {
        for kept in cache.entries() {
            warn(&format!("The index of {} is in use, and was kept.", kept.trace));
        }
    }
    Ok(())
}
