//! The report `io`: file operations, added up by file or rank, or one by one.

use super::async_slices::{is_selected, rank_of};
use crate::analysis::query::column_types::{Bytes, BytesPerSecond, Count, Text};
use crate::analysis::query::shared_columns::{BYTES, OPERATION, RANK, START, TIME};
use crate::analysis::query::{
    Column, Figures, QueryContext, RowTarget, RowWriter, TableWriter, totals_by, visit_by_start,
};
use crate::model::{AsyncSlice, AsyncSliceFamily, AsyncSliceKind, Result, UNKNOWN_BYTES};
use serde::{Deserialize, Serialize};
use std::hash::Hash;

pub(crate) const FILE: Column<Text> = Column::new("file", "File");
pub(crate) const READS: Column<Count> = Column::new("reads", "Reads");
pub(crate) const READ_BYTES: Column<Bytes> = Column::new("read_bytes", "Read");
pub(crate) const READ_RATE: Column<BytesPerSecond> = Column::new("read_rate", "Read rate");
pub(crate) const WRITES: Column<Count> = Column::new("writes", "Writes");
pub(crate) const WRITE_BYTES: Column<Bytes> = Column::new("write_bytes", "Written");
pub(crate) const WRITE_RATE: Column<BytesPerSecond> = Column::new("write_rate", "Write rate");
pub(crate) const RATE: Column<BytesPerSecond> = Column::new("rate", "Rate");
/// 1 for an operation that is part of one in a higher library, and so is in no total.
pub(crate) const NESTED: Column<Count> = Column::new("nested", "Nested");

const NS_PER_SECOND: f64 = 1e9;

/// What a row of the report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum IoBy {
    #[default]
    File,
    Rank,
    Operation,
}

pub(in crate::analysis) fn write(
    by: IoBy,
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    match by {
        IoBy::File => by_file(context, table),
        IoBy::Rank => by_rank(context, table),
        IoBy::Operation => list(context, table),
    }
}

fn by_file(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(FILE);
    write_totals(
        context,
        table,
        |operation| operation.subject as usize,
        |row, file| row.with(FILE, &context.definitions().files[file]),
    )
}

fn by_rank(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(RANK);
    write_totals(
        context,
        table,
        |operation| rank_of(context, operation),
        |row, rank| row.with(RANK, rank),
    )
}

/// Writes a row for each key, in the order of the keys. The caller has added the column that shows
/// the key, and `with_key` fills it.
fn write_totals<K: Copy + Ord + Hash + Send + Sync>(
    context: &QueryContext,
    table: &mut TableWriter,
    key_of: impl Fn(&AsyncSlice) -> K + Sync,
    with_key: impl for<'w, 'a> Fn(RowWriter<'w, 'a>, K) -> RowWriter<'w, 'a>,
) -> Result<()> {
    table.column(READS).column(READ_BYTES).column(READ_RATE);
    table
        .column(WRITES)
        .column(WRITE_BYTES)
        .column(WRITE_RATE)
        .column(TIME.titled("Time in all operations"));
    let classify = |operation: &AsyncSlice| {
        if operation.is_nested || !is_selected(context, operation, AsyncSliceFamily::Files) {
            return None;
        }
        Some((key_of(operation), FileActivity::of(operation)))
    };
    totals_by(context, classify, |key, total| {
        let FileActivity { reads, writes, ns } = total.figures;
        with_key(table.row(total.target()), key)
            .with(READS, reads.operations)
            .with(READ_BYTES, reads.bytes)
            .with(READ_RATE, reads.bytes_per_second())
            .with(WRITES, writes.operations)
            .with(WRITE_BYTES, writes.bytes)
            .with(WRITE_RATE, writes.bytes_per_second())
            .with(TIME, ns)
            .push()
    })
}

/// Lists the operations in the order in which they start.
fn list(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(START).column(RANK).column(OPERATION).column(FILE);
    table.column(BYTES.titled("Size")).column(RATE).column(TIME).column(NESTED);
    let is_wanted =
        |operation: &AsyncSlice| is_selected(context, operation, AsyncSliceFamily::Files);
    visit_by_start(context, is_wanted, |operation| {
        let throughput = Throughput::of(&operation);
        table
            .row(RowTarget::AsyncSlice(Box::new(operation)))
            .with(START, operation.endpoint.start.time)
            .with(RANK, rank_of(context, &operation))
            .with(OPERATION, operation.kind.name().to_lowercase())
            .with(FILE, &context.definitions().files[operation.subject as usize])
            .with(BYTES, throughput.bytes)
            .with(RATE, throughput.bytes_per_second())
            .with(TIME, operation.duration_ns())
            .with(NESTED, operation.is_nested)
            .push()
    })
}

/// The bytes that some operations move, and the time that they take.
#[derive(Clone, Copy, Default)]
struct Throughput {
    operations: u64,
    bytes: u64,
    ns: i128,
}

impl Throughput {
    fn of(operation: &AsyncSlice) -> Throughput {
        let moves_bytes =
            operation.bytes != UNKNOWN_BYTES && operation.kind != AsyncSliceKind::FileFlush;
        let bytes = if moves_bytes { operation.bytes } else { 0 };
        Throughput { operations: 1, bytes, ns: operation.duration_ns().into() }
    }

    fn add(&mut self, other: Throughput) {
        self.operations += other.operations;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.ns += other.ns;
    }

    fn bytes_per_second(self) -> Option<f64> {
        if self.ns == 0 || self.bytes == 0 {
            return None;
        }
        Some((self.bytes as f64 * NS_PER_SECOND / self.ns as f64).round())
    }
}

#[derive(Clone, Copy, Default)]
struct FileActivity {
    reads: Throughput,
    writes: Throughput,
    /// The time of all operations, flushes included.
    ns: i128,
}

impl FileActivity {
    fn of(operation: &AsyncSlice) -> FileActivity {
        let throughput = Throughput::of(operation);
        let mut activity = FileActivity { ns: throughput.ns, ..FileActivity::default() };
        match operation.kind {
            AsyncSliceKind::Read => activity.reads = throughput,
            AsyncSliceKind::Write => activity.writes = throughput,
            _ => {}
        }
        activity
    }
}

impl Figures for FileActivity {
    fn add(&mut self, other: &FileActivity) {
        self.reads.add(other.reads);
        self.writes.add(other.writes);
        self.ns += other.ns;
    }
}
