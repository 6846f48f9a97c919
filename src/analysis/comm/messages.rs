//! The report `messages`: point-to-point messages, added up or one by one.

use super::traffic::{
    INFERRED, RECEIVER, SENDER, TIME_IN_FLIGHT, inferred_column, is_selected, write_totals,
};
use crate::analysis::query::column_types::{Bytes, Id, Instant};
use crate::analysis::query::shared_columns::{BYTES, COMMUNICATOR};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter, visit_by_start};
use crate::model::{Message, Result};
use serde::{Deserialize, Serialize};

pub(crate) const TAG: Column<Id> = Column::new("tag", "Tag");
pub(crate) const SIZE_START: Column<Bytes> = Column::new("from_bytes", "At least");
pub(crate) const SIZE_END: Column<Bytes> = Column::new("to_bytes", "Under");
pub(crate) const SENT: Column<Instant> = Column::new("send_ns", "Sent");

/// What a row of the report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum MessagesBy {
    #[default]
    Pair,
    Size,
    Tag,
    Communicator,
    Message,
}

pub(in crate::analysis) fn write(
    by: MessagesBy,
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    match by {
        MessagesBy::Pair => by_pair(context, table),
        MessagesBy::Size => by_size(context, table),
        MessagesBy::Tag => by_tag(context, table),
        MessagesBy::Communicator => by_communicator(context, table),
        MessagesBy::Message => list(context, table),
    }
}

fn by_pair(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(SENDER).column(RECEIVER);
    write_totals(
        context,
        table,
        |message| is_selected(context, message).then_some((message.from, message.to)),
        |row, (sender, receiver)| row.with(SENDER, sender).with(RECEIVER, receiver),
    )
}

fn by_size(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(SIZE_START).column(SIZE_END);
    write_totals(
        context,
        table,
        |message| is_selected(context, message).then(|| size_bin(message.bytes)),
        |row, bin| row.with(SIZE_START, bin_start(bin)).with(SIZE_END, bin_start(bin + 1)),
    )
}

/// Sizes are binned by their number of bits, so bin 0 has the empty messages.
fn size_bin(bytes: u64) -> u32 {
    u64::BITS - bytes.leading_zeros()
}

/// Returns the smallest size in a bin. It saturates past the last bin.
fn bin_start(bin: u32) -> u64 {
    if bin == 0 { 0 } else { 2u64.saturating_pow(bin - 1) }
}

fn by_tag(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(TAG);
    write_totals(
        context,
        table,
        |message| is_selected(context, message).then_some(message.tag),
        |row, tag| row.with(TAG, tag),
    )
}

fn by_communicator(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(COMMUNICATOR);
    write_totals(
        context,
        table,
        |message| is_selected(context, message).then_some(message.comm),
        |row, comm| row.with(COMMUNICATOR, &context.definitions().comm(comm).name),
    )
}

/// Lists the messages in the order in which they are sent.
fn list(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(SENT).column(SENDER).column(RECEIVER).column(TAG).column(COMMUNICATOR);
    table.column(BYTES.titled("Size")).column(TIME_IN_FLIGHT).column(inferred_column(context));
    let is_wanted = |message: &Message| is_selected(context, message);
    visit_by_start(context, is_wanted, |message| {
        let (send, _) = message.arrow();
        table
            .row(RowTarget::Message(Box::new(message)))
            .with(SENT, send.time)
            .with(SENDER, message.from)
            .with(RECEIVER, message.to)
            .with(TAG, message.tag)
            .with(COMMUNICATOR, &context.definitions().comm(message.comm).name)
            .with(BYTES, message.bytes)
            .with(TIME_IN_FLIGHT, message.duration_ns())
            .with(INFERRED, message.is_inferred)
            .push()
    })
}
