//! The report `matrix`: the messages, or the one-sided operations, between blocks of ranks.

use super::traffic::{RECEIVER, SENDER, is_selected, write_totals};
use crate::analysis::query::column_types::RankNumber;
use crate::analysis::query::{Column, QueryContext, Scope, TableWriter};
use crate::model::{Message, NumberSet, Rank, Result};
use serde::{Deserialize, Serialize};

pub(crate) const LAST_SENDER: Column<RankNumber> = Column::new("from_last", "Last sender");
pub(crate) const LAST_RECEIVER: Column<RankNumber> = Column::new("to_last", "Last receiver");

const MAX_BLOCKS_PER_AXIS: u32 = 128;

/// What the cells count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum MatrixBy {
    #[default]
    Messages,
    /// Puts, gets and accumulates, from their origin to their target.
    OneSided,
}

fn is_selected_transfer(context: &QueryContext, message: &Message) -> bool {
    let (origin, target) = message.origin_and_target();
    let Scope { span, filter } = context.scope;
    message.is_transfer()
        && message.send.is_some_and(|send| span.contains(send.start.time))
        && filter.ranks.contains(origin)
        && filter.receivers.contains(target)
        && filter.has_comm(message.comm)
}

pub(in crate::analysis) fn write(
    by: MatrixBy,
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    let rank_count = context.definitions().processes.len() as u32;
    let senders = Axis::new(&context.scope.filter.ranks, rank_count);
    let receivers = Axis::new(&context.scope.filter.receivers, rank_count);
    table.column(SENDER).column(LAST_SENDER.shown_if(senders.block_size > 1));
    table.column(RECEIVER).column(LAST_RECEIVER.shown_if(receivers.block_size > 1));
    write_totals(
        context,
        table,
        |message| {
            let is_counted = match by {
                MatrixBy::Messages => is_selected(context, message),
                MatrixBy::OneSided => is_selected_transfer(context, message),
            };
            let (origin, target) = message.origin_and_target();
            is_counted.then(|| (senders.block_of(origin), receivers.block_of(target)))
        },
        |row, (sender_block, receiver_block)| {
            row.with(SENDER, senders.first_in(sender_block))
                .with(LAST_SENDER, senders.last_in(sender_block))
                .with(RECEIVER, receivers.first_in(receiver_block))
                .with(LAST_RECEIVER, receivers.last_in(receiver_block))
        },
    )
}

/// One side of the matrix: the ranks from the first selected one to the last, in equal blocks.
struct Axis {
    first_rank: u32,
    last_rank: u32,
    block_size: u32,
}

impl Axis {
    fn new(selected: &NumberSet, rank_count: u32) -> Axis {
        let mut ranks = (0..rank_count).filter(|&rank| selected.contains(Rank(rank)));
        let first_rank = ranks.next().unwrap_or(0);
        let last_rank = ranks.next_back().unwrap_or(first_rank);
        let block_size = (last_rank - first_rank + 1).div_ceil(MAX_BLOCKS_PER_AXIS);
        Axis { first_rank, last_rank, block_size }
    }

    fn block_of(&self, rank: Rank) -> u32 {
        (rank.0 - self.first_rank) / self.block_size
    }

    fn first_in(&self, block: u32) -> Rank {
        Rank(self.first_rank + block * self.block_size)
    }

    fn last_in(&self, block: u32) -> Rank {
        Rank(self.last_rank.min(self.first_in(block + 1).0 - 1))
    }
}
