//! The report `rma-epochs`: a row for each epoch that overlaps the time range.

use super::columns::{EPOCH, TRANSFERS, WINDOW};
use super::epoch_record::{EpochId, EpochPart, EpochRecord};
use super::records::{RmaRecords, epoch_closed_by, epoch_of};
use crate::analysis::query::column_types::{Instant, Nanoseconds, RankList, RankNumber, Text};
use crate::analysis::query::shared_columns::{BYTES, DURATION, KIND, RANK, START};
use crate::analysis::query::{Column, QueryContext, RowTarget, RowWriter, Sorted, TableWriter};
use crate::model::{AsyncSliceKind, Definitions, LaneId, Rank, Result, Span, Time};

/// How the epoch is synchronised: `fence`, `pscw` (post, start, complete, wait) or `lock`.
pub(crate) const SYNC: Column<Text> = Column::untitled("sync");
pub(crate) const BOUND_SUM: Column<Nanoseconds> =
    Column::new("bound_sum_ns", "Total time to complete");
pub(crate) const BOUND_MAX: Column<Nanoseconds> = Column::new("bound_max_ns", "Longest");
/// The time from the first arrival at the closing fence to the last.
pub(crate) const SKEW: Column<Nanoseconds> = Column::new("skew_ns", "Skew");
pub(crate) const FIRST_RANK: Column<RankNumber> = Column::untitled("first_rank");
pub(crate) const FIRST_ARRIVAL: Column<Instant> = Column::untitled("first_arrival_ns");
pub(crate) const LAST_RANK: Column<RankNumber> = Column::new("last_rank", "Came last");
pub(crate) const LAST_ARRIVAL: Column<Instant> = Column::untitled("last_arrival_ns");
pub(crate) const ARRIVAL_ORDER: Column<RankList> = Column::new("arrival_order", "Order of arrival");

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    let sorted = Sorted::collect(context, |push| visit_epoch_records(context, push))?;
    table.column(WINDOW).column(EPOCH).column(SYNC).column(KIND).column(RANK.titled("Of rank"));
    table.column(START.hidden()).column(DURATION);
    table.column(TRANSFERS).column(BYTES).column(BOUND_SUM).column(BOUND_MAX);
    table.column(SKEW).column(FIRST_RANK).column(FIRST_ARRIVAL);
    table.column(LAST_RANK).column(LAST_ARRIVAL).column(ARRIVAL_ORDER);

    let mut reader = sorted.reader()?;
    while let Some(&EpochRecord { id, .. }) = reader.peek() {
        context.cancel.check()?;
        let mut epoch = Epoch::default();
        while let Some(record) = reader.next_if(|record| record.id == id)? {
            epoch.add(record.part);
        }
        epoch.write_row(id, context.definitions(), table)?;
    }
    Ok(())
}

fn visit_epoch_records(context: &QueryContext, mut visit: impl FnMut(EpochRecord)) -> Result<()> {
    let records = RmaRecords::new(context);
    // The fence that closes an epoch may come after the time range.
    let mut fence_span = context.scope.span;
    records.visit_slices(|window, _, slice| {
        if slice.kind == AsyncSliceKind::Window {
            return;
        }
        let part = EpochPart::Slice {
            start: slice.endpoint.start.time,
            end: slice.endpoint.finish.time,
            kind_index: slice.kind as u32,
            lane: slice.lane(),
        };
        visit(EpochRecord { id: EpochId { window, epoch: slice.number }, part });
        fence_span.end = fence_span.end.max(slice.span().end);
    })?;
    records.visit_fences(fence_span, |window, fence| {
        let Some(epoch) = epoch_closed_by(&fence) else { return };
        for member in &fence.members {
            let rank = records.rank_of(member);
            let part = EpochPart::Arrival { time: member.endpoint.start.time, rank };
            visit(EpochRecord { id: EpochId { window, epoch }, part });
        }
    })?;
    records.visit_transfers(|window, transfer| {
        let Some(epoch) = epoch_of(&transfer) else { return };
        let part = EpochPart::Transfer { bytes: transfer.bytes, bound_ns: transfer.bound_ns() };
        visit(EpochRecord { id: EpochId { window, epoch }, part });
    })
}

/// The time that an epoch covers, with the lane and the kind of its earliest slice.
#[derive(Clone, Copy)]
struct Extent {
    span: Span,
    lane: LaneId,
    kind: AsyncSliceKind,
}

struct Arrival {
    time: Time,
    rank: Rank,
}

/// The sum of the records of one epoch.
#[derive(Default)]
struct Epoch {
    /// `None` if no selected rank is in the epoch within the time range.
    extent: Option<Extent>,
    /// The arrivals at the closing fence, in the order of time.
    arrivals: Vec<Arrival>,
    transfers: u64,
    bytes: u64,
    bound_sum_ns: i64,
    bound_max_ns: Option<i64>,
}

impl Epoch {
    fn add(&mut self, part: EpochPart) {
        match part {
            EpochPart::Slice { start, end, kind_index, lane } => {
                let kind = AsyncSliceKind::ALL[kind_index as usize];
                let span = Span::new(start, end);
                let extent = self.extent.get_or_insert(Extent { span, lane, kind });
                extent.span.end = extent.span.end.max(end);
            }
            EpochPart::Arrival { time, rank } => self.arrivals.push(Arrival { time, rank }),
            EpochPart::Transfer { bytes, bound_ns } => {
                self.transfers += 1;
                self.bytes = self.bytes.saturating_add(bytes);
                self.bound_sum_ns = self.bound_sum_ns.saturating_add(bound_ns.unwrap_or(0));
                self.bound_max_ns = self.bound_max_ns.max(bound_ns);
            }
        }
    }

    fn write_row(
        &self,
        id: EpochId,
        definitions: &Definitions,
        table: &mut TableWriter,
    ) -> Result<()> {
        let Some(Extent { span, lane, kind }) = self.extent else { return Ok(()) };
        let row = table
            .row(RowTarget::TimeRange(span, Some(lane)))
            .with(WINDOW, id.window)
            .with(EPOCH, id.epoch)
            .with(SYNC, sync_name(kind))
            .with(KIND, kind.name().trim_end_matches(" epoch").to_lowercase())
            .with(START, span.start)
            .with(DURATION, span.ns())
            .with(TRANSFERS, self.transfers)
            .with(BYTES, self.bytes)
            .with(BOUND_SUM, self.bound_sum_ns)
            .with(BOUND_MAX, self.bound_max_ns.unwrap_or(0));
        // A fence epoch is collective. Any other belongs to one rank.
        if kind == AsyncSliceKind::Fence {
            with_arrivals(row, &self.arrivals).push()
        } else {
            row.with(RANK, definitions.lane(lane).rank).push()
        }
    }
}

fn sync_name(kind: AsyncSliceKind) -> &'static str {
    match kind {
        AsyncSliceKind::Fence => "fence",
        AsyncSliceKind::Access | AsyncSliceKind::Exposure => "pscw",
        _ => "lock",
    }
}

fn with_arrivals<'w, 'a>(row: RowWriter<'w, 'a>, arrivals: &[Arrival]) -> RowWriter<'w, 'a> {
    let (Some(first), Some(last)) = (arrivals.first(), arrivals.last()) else { return row };
    let order: Vec<Rank> = arrivals.iter().map(|arrival| arrival.rank).collect();
    row.with(SKEW, last.time - first.time)
        .with(FIRST_RANK, first.rank)
        .with(FIRST_ARRIVAL, first.time)
        .with(LAST_RANK, last.rank)
        .with(LAST_ARRIVAL, last.time)
        .with(ARRIVAL_ORDER, order)
}
