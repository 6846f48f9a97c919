//! Adds up point-to-point messages by some key, for the reports `messages` and `matrix`.
//!
//! A message counts where it starts: at its send, and on its sender.

use crate::analysis::query::column_types::{BytesPerSecond, Count, Nanoseconds, RankNumber};
use crate::analysis::query::shared_columns::{BYTES, COUNT, TIME};
use crate::analysis::query::{Column, Figures, QueryContext, RowWriter, TableWriter, totals_by};
use crate::model::{Message, Result};
use std::hash::Hash;

pub(crate) const SENDER: Column<RankNumber> = Column::new("from", "From");
pub(crate) const RECEIVER: Column<RankNumber> = Column::new("to", "To");
pub(crate) const TIME_IN_FLIGHT: Column<Nanoseconds> = TIME.titled("Time in flight");
/// The bytes of the messages that have a time in flight, over that time.
pub(crate) const BANDWIDTH: Column<BytesPerSecond> = Column::new("bandwidth", "Bandwidth");
/// How many of the messages have a receive that was guessed.
pub(crate) const INFERRED: Column<Count> = Column::new("inferred", "Receive guessed");

#[derive(Clone, Copy)]
struct Traffic {
    messages: u64,
    bytes: u64,
    ns: i128,
    /// The bytes of the messages whose time is known.
    timed_bytes: u64,
    inferred: u64,
}

impl Traffic {
    fn of(message: &Message) -> Traffic {
        let ns = message.duration_ns().unwrap_or(0).max(0);
        Traffic {
            messages: 1,
            bytes: message.bytes,
            ns: ns.into(),
            timed_bytes: if ns > 0 { message.bytes } else { 0 },
            inferred: message.is_inferred.into(),
        }
    }
}

impl Figures for Traffic {
    fn add(&mut self, other: &Traffic) {
        self.messages += other.messages;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.ns += other.ns;
        self.timed_bytes = self.timed_bytes.saturating_add(other.timed_bytes);
        self.inferred += other.inferred;
    }
}

/// Returns whether a message is two-sided and within the scope.
pub(super) fn is_selected(context: &QueryContext, message: &Message) -> bool {
    !message.is_transfer() && context.scope.includes_message(message)
}

/// Returns the column `INFERRED`, which people see only if the trace has guessed receives.
pub(super) fn inferred_column(context: &QueryContext) -> Column<Count> {
    let has_guesses = context.index.links().is_some_and(|links| links.counts.inferred > 0);
    INFERRED.shown_if(has_guesses)
}

/// Writes a row for each key, in the order of the keys. The caller has added the columns that show
/// the key, and `with_key` fills them. A message without a key is left out.
pub(super) fn write_totals<K: Copy + Ord + Hash + Send + Sync>(
    context: &QueryContext,
    table: &mut TableWriter,
    key_of: impl Fn(&Message) -> Option<K> + Sync,
    with_key: impl for<'w, 'a> Fn(RowWriter<'w, 'a>, K) -> RowWriter<'w, 'a>,
) -> Result<()> {
    table
        .column(COUNT.titled("Messages"))
        .column(BYTES)
        .column(TIME.titled("Total time in flight"));
    table.column(BANDWIDTH).column(inferred_column(context));
    let classify = |message: &Message| Some((key_of(message)?, Traffic::of(message)));
    totals_by(context, classify, |key, total| {
        let traffic = total.figures;
        let seconds = traffic.ns as f64 / 1e9;
        with_key(table.row(total.target()), key)
            .with(COUNT, traffic.messages)
            .with(BYTES, traffic.bytes)
            .with(TIME_IN_FLIGHT, traffic.ns)
            .with(BANDWIDTH, (seconds > 0.0).then(|| traffic.timed_bytes as f64 / seconds))
            .with(INFERRED, traffic.inferred)
            .push()
    })
}
