//! The report `matrix`: the messages between blocks of ranks.

use super::traffic::{RECEIVER, SENDER, write_totals};
use crate::analysis::query::column_types::RankNumber;
use crate::analysis::query::{Column, QueryContext, TableWriter};
use crate::model::{NumberSet, Rank, Result};

pub(crate) const LAST_SENDER: Column<RankNumber> = Column::new("from_last", "Last sender");
pub(crate) const LAST_RECEIVER: Column<RankNumber> = Column::new("to_last", "Last receiver");

const MAX_BLOCKS_PER_AXIS: u32 = 128;

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    let rank_count = context.definitions().processes.len() as u32;
    let senders = Axis::new(&context.scope.filter.ranks, rank_count);
    let receivers = Axis::new(&context.scope.filter.receivers, rank_count);
    table.column(SENDER).column(LAST_SENDER.shown_if(senders.block_size > 1));
    table.column(RECEIVER).column(LAST_RECEIVER.shown_if(receivers.block_size > 1));
    write_totals(
        context,
        table,
        |message| (senders.block_of(message.from), receivers.block_of(message.to)),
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
