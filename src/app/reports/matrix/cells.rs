//! Arranges the rows of the matrix report in a grid, and gives each cell a shade.

use crate::analysis::comm::matrix::{LAST_RECEIVER, LAST_SENDER};
use crate::analysis::comm::traffic::{RECEIVER, SENDER};
use crate::analysis::query::Column;
use crate::analysis::query::column_types::RankNumber;
use crate::analysis::{NumberColumn, Table};

/// Values that span more than this factor are shaded by their logarithm.
const MAX_LINEAR_RATIO: f64 = 50.0;
/// The shade of all cells if their values are equal.
const UNIFORM_SHADE: f64 = 0.7;
/// Up to this many blocks a side, the matrix is made square.
const MAX_SQUARE_BLOCKS: u32 = 128;
const MAX_BLOCKS: u32 = 256;

/// The ranks along one side, in blocks of equal size.
#[derive(Clone, Copy)]
pub(super) struct Side {
    first_rank: u32,
    last_rank: u32,
    pub block_ranks: u32,
}

impl Side {
    /// `first` and `last` are the columns with the first and the last rank of each row's block.
    fn of(table: &Table, first: Column<RankNumber>, last: Column<RankNumber>) -> Option<Side> {
        let mut side = Side { first_rank: u32::MAX, last_rank: 0, block_ranks: 0 };
        for row in &table.rows {
            let first_rank = table.get(row, first)?.0;
            let last_rank = table.get(row, last)?.0;
            side.first_rank = side.first_rank.min(first_rank);
            side.last_rank = side.last_rank.max(last_rank);
            side.block_ranks = side.block_ranks.max(last_rank.checked_sub(first_rank)? + 1);
        }
        (side.block_ranks > 0).then_some(side)
    }

    /// Returns a side that covers both, if they are cut alike and that is not too long.
    fn shared_with(self, other: Side) -> Option<Side> {
        let block_ranks = self.block_ranks;
        let first_rank = self.first_rank.min(other.first_rank);
        let last_rank = self.last_rank.max(other.last_rank);
        let are_cut_alike = block_ranks == other.block_ranks
            && self.first_rank % block_ranks == other.first_rank % block_ranks;
        let is_short = (last_rank - first_rank) / block_ranks < MAX_SQUARE_BLOCKS;
        (are_cut_alike && is_short).then_some(Side { first_rank, last_rank, block_ranks })
    }

    pub fn blocks(self) -> usize {
        ((self.last_rank - self.first_rank) / self.block_ranks + 1).min(MAX_BLOCKS) as usize
    }

    pub fn first_rank_of(self, block: usize) -> u32 {
        self.first_rank + block as u32 * self.block_ranks
    }

    fn block_of(self, rank: u32) -> usize {
        (((rank - self.first_rank) / self.block_ranks) as usize).min(self.blocks() - 1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// Its index in the table.
    pub row: usize,
    /// From 0 for the lowest value to 1 for the highest.
    pub shade: f64,
}

pub(super) struct Cells {
    pub senders: Side,
    pub receivers: Side,
    /// Sender by sender. A pair with no messages has `None`.
    pub cells: Vec<Option<Cell>>,
    pub lowest_row: usize,
    pub highest_row: usize,
    pub is_logarithmic: bool,
}

impl Cells {
    /// Returns `None` if the table has no rows.
    pub fn new(table: &Table, metric: NumberColumn) -> Option<Cells> {
        let mut senders = Side::of(table, SENDER, LAST_SENDER)?;
        let mut receivers = Side::of(table, RECEIVER, LAST_RECEIVER)?;
        // With the same ranks on both sides, the diagonal is where one expects it.
        if let Some(shared) = senders.shared_with(receivers) {
            senders = shared;
            receivers = shared;
        }
        let values: Vec<f64> =
            table.rows.iter().map(|row| table.get(row, metric).unwrap_or(0.0)).collect();
        let by_value = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
        let has_value = |row: &usize| table.get(&table.rows[*row], metric).is_some();
        let lowest_row = (0..values.len()).filter(has_value).min_by(by_value).unwrap_or(0);
        let highest_row = (0..values.len()).max_by(by_value)?;

        let mut cells = vec![None; senders.blocks() * receivers.blocks()];
        for (index, row) in table.rows.iter().enumerate().filter(|(index, _)| has_value(index)) {
            let y = senders.block_of(table.get(row, SENDER)?.0);
            let x = receivers.block_of(table.get(row, RECEIVER)?.0);
            let shade = shade(values[index], values[lowest_row], values[highest_row]);
            cells[y * receivers.blocks() + x] = Some(Cell { row: index, shade });
        }
        let is_logarithmic = is_logarithmic(values[lowest_row], values[highest_row]);
        Some(Cells { senders, receivers, cells, lowest_row, highest_row, is_logarithmic })
    }

    pub fn at(&self, x: usize, y: usize) -> Option<Cell> {
        self.cells[y * self.receivers.blocks() + x]
    }
}

fn is_logarithmic(lowest: f64, highest: f64) -> bool {
    highest.max(1.0) / lowest.max(1.0) >= MAX_LINEAR_RATIO
}

fn shade(value: f64, lowest: f64, highest: f64) -> f64 {
    // Zero has no logarithm.
    let lowest = lowest.max(1.0);
    let highest = highest.max(1.0);
    let shade = if is_logarithmic(lowest, highest) {
        (value.max(1.0) / lowest).ln() / (highest / lowest).ln()
    } else if highest > lowest {
        (value - lowest) / (highest - lowest)
    } else {
        UNIFORM_SHADE
    };
    shade.clamp(0.0, 1.0)
}
