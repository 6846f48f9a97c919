//! The report `rma-windows`: the size, life and traffic of each window.

use super::columns::{TRANSFERS, WINDOW};
use super::naming::window_name;
use super::records::{RmaRecords, WindowNumber, all_windows};
use crate::analysis::query::column_types::{Bytes, Count, Nanoseconds, Text};
use crate::analysis::query::shared_columns::{BYTES, START};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter};
use crate::model::{AsyncSlice, AsyncSliceKind, Rank, Result, UNKNOWN_BYTES};
use std::collections::BTreeMap;

pub(crate) const NAME: Column<Text> = Column::new("name", "Window");
pub(crate) const RANKS: Column<Count> = Column::new("ranks", "Ranks");
pub(crate) const SIZE: Column<Bytes> = Column::new("size_bytes", "Size");
pub(crate) const TOTAL_SIZE: Column<Bytes> = Column::new("total_size_bytes", "On all ranks");
pub(crate) const LIFETIME: Column<Nanoseconds> = Column::new("lifetime_ns", "Mean life");
pub(crate) const EPOCHS: Column<Count> = Column::new("epochs", "Epochs");

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(WINDOW.hidden()).column(NAME).column(RANKS).column(SIZE).column(TOTAL_SIZE);
    table.column(START.titled("Created")).column(LIFETIME);
    table.column(EPOCHS).column(TRANSFERS).column(BYTES);
    let windows = all_windows(context);
    for (number, totals) in window_totals(&RmaRecords::new(context))? {
        let window = windows[number];
        table
            .row(RowTarget::TimeRange(window.span, Some(window.lanes.first())))
            .with(WINDOW, number)
            .with(NAME, window_name(context.definitions(), windows, window.comm))
            .with(RANKS, totals.members.len())
            .with(SIZE, totals.size_on_first_rank())
            .with(TOTAL_SIZE, totals.total_size())
            .with(START, window.span.start)
            .with(LIFETIME, totals.mean_lifetime_ns())
            .with(EPOCHS, totals.epoch_count())
            .with(TRANSFERS, totals.transfers)
            .with(BYTES, totals.bytes)
            .push()?;
    }
    Ok(())
}

/// One rank's part of a window.
pub(super) struct WindowMember {
    /// `None` if the trace does not record it.
    size_bytes: Option<u64>,
    /// The time from creating the window to freeing it.
    pub lifetime_ns: i64,
}

#[derive(Default)]
pub(super) struct WindowTotals {
    pub members: BTreeMap<Rank, WindowMember>,
    /// The lowest and the highest number of a fence epoch. Those between them are in the time range
    /// too, or belong to other ranks.
    fence_epochs: Option<(u64, u64)>,
    other_epoch_count: u64,
    transfers: u64,
    pub bytes: u64,
}

impl WindowTotals {
    pub fn epoch_count(&self) -> u64 {
        let fence_epoch_count = self.fence_epochs.map_or(0, |(low, high)| high - low + 1);
        fence_epoch_count + self.other_epoch_count
    }

    pub fn size_on_first_rank(&self) -> Option<u64> {
        self.members.values().next()?.size_bytes
    }

    fn total_size(&self) -> Option<u64> {
        self.members.values().filter_map(|member| member.size_bytes).reduce(u64::saturating_add)
    }

    fn mean_lifetime_ns(&self) -> Option<i128> {
        let sum: i128 = self.members.values().map(|member| i128::from(member.lifetime_ns)).sum();
        sum.checked_div(self.members.len() as i128)
    }

    fn add_slice(&mut self, rank: Rank, slice: &AsyncSlice) {
        match slice.kind {
            AsyncSliceKind::Window => {
                let size_bytes = Some(slice.bytes).filter(|&bytes| bytes != UNKNOWN_BYTES);
                self.members
                    .insert(rank, WindowMember { size_bytes, lifetime_ns: slice.duration_ns() });
            }
            AsyncSliceKind::Fence => {
                let epoch = slice.number;
                let (low, high) = self.fence_epochs.unwrap_or((epoch, epoch));
                self.fence_epochs = Some((low.min(epoch), high.max(epoch)));
            }
            _ => self.other_epoch_count += 1,
        }
    }
}

/// Returns the totals of the windows that have any record in the scope.
pub(super) fn window_totals(records: &RmaRecords) -> Result<BTreeMap<WindowNumber, WindowTotals>> {
    let mut windows: BTreeMap<WindowNumber, WindowTotals> = BTreeMap::new();
    records.visit_slices(|window, rank, slice| {
        windows.entry(window).or_default().add_slice(rank, &slice);
    })?;
    records.visit_transfers(|window, transfer| {
        let totals = windows.entry(window).or_default();
        totals.transfers += 1;
        totals.bytes = totals.bytes.saturating_add(transfer.bytes);
    })?;
    Ok(windows)
}
