//! Joins the parts of each RMA epoch, numbers the epochs of each window, and bounds the transfers.
//!
//! A transfer's bound is the point by which its data must have arrived. `docs/rma.md` lists the
//! bound for each kind of epoch.

use super::context::MatchContext;
use crate::link::records::{EpochKey, LocalEpoch, RmaInterval, RmaPart, RmaRecord, RmaTransfer};
use crate::model::{
    AsyncSlice, AsyncSliceKind, DiagnosticKind, Endpoint, EpochPair, EventPosition, LaneId, Lanes,
    Message, MessageKind, Rank, Result, RmaWindow, Time, units,
};
use crate::store::{ExternalSorter, MergeReader, RecordReader, Series, SortedRecords};
use rustc_hash::FxHashMap;

/// The sorter of the epochs gets this fraction of the memory.
const EPOCHS_MEMORY_DIVISOR: usize = 2;
/// The sorter that pairs access and exposure epochs gets this fraction of the memory.
const PAIRINGS_MEMORY_DIVISOR: usize = 4;

pub(super) fn match_epochs(context: &mut MatchContext, records: &Series) -> Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    let sorted = sort_by_epoch(context, records)?;
    let mut reader = sorted.read(context.scratch.segments())?;
    while let Some(window) = reader.peek().map(|record| record.window) {
        let mut state = WindowState::default();
        while let Some(&first) = reader.peek().filter(|record| record.window == window) {
            context.cancel.check()?;
            state.match_epoch(context, &first, &mut reader)?;
        }
        if let Some(extent) = state.extent {
            context.links.window(extent);
        }
    }
    context.links.cut(context.out);
    Ok(())
}

/// Sorts the records. It also writes each access epoch with each exposure epoch that serves it, and
/// moves the end of the latter into the former.
fn sort_by_epoch(context: &mut MatchContext, records: &Series) -> Result<SortedRecords<RmaRecord>> {
    let segments = context.scratch.segments();
    let mut by_epoch = ExternalSorter::new(context.memory_bytes / EPOCHS_MEMORY_DIVISOR);
    let mut by_pairing = ExternalSorter::new(context.memory_bytes / PAIRINGS_MEMORY_DIVISOR);
    let mut reader = RecordReader::new(records, segments);
    let mut distribute = |record: RmaRecord| match record.epoch {
        EpochKey::Pairing { .. } => by_pairing.push(record, context.scratch),
        _ => by_epoch.push(record, context.scratch),
    };
    while reader.chunk(&mut distribute)? {
        context.cancel.check()?;
    }

    let sorted_pairings = by_pairing.finish(context.scratch)?;
    let mut pairings = sorted_pairings.read(segments)?;
    while let Some(first) = pairings.next_record()? {
        let mut pairing = Pairing::default();
        pairing.add(first);
        while let Some(record) = pairings.next_if(|next| next.is_in_same_epoch(&first))? {
            pairing.add(record);
        }
        if let (Some(epoch), Some(exposure_end)) = (pairing.access_epoch, pairing.exposure_end) {
            let moved = RmaRecord { epoch: EpochKey::Local(epoch), ..exposure_end };
            by_epoch.push(moved, context.scratch);
        }
        if let (Some(access), Some(exposure)) = (pairing.access, pairing.exposure) {
            let pair = EpochPair { window: first.window, access, exposure };
            context.links.epoch_pair(&pair, context.out);
        }
    }
    by_epoch.finish(context.scratch)
}

/// What the two sides have recorded of one access epoch and one exposure epoch that serves it.
#[derive(Default)]
struct Pairing {
    access_epoch: Option<LocalEpoch>,
    exposure_end: Option<RmaRecord>,
    access: Option<Endpoint>,
    exposure: Option<Endpoint>,
}

impl Pairing {
    fn add(&mut self, record: RmaRecord) {
        match record.part {
            RmaPart::Access { epoch } => self.access_epoch = Some(epoch),
            RmaPart::ExposureEnd => self.exposure_end = Some(record),
            RmaPart::Interval(interval) => {
                let is_access = interval.kind == AsyncSliceKind::Access;
                let side = if is_access { &mut self.access } else { &mut self.exposure };
                *side = Some(Endpoint { start: interval.opened, finish: record.call.finish });
            }
            RmaPart::Transfer(_) => {}
        }
    }
}

/// What the records so far have told about the current window.
#[derive(Default)]
struct WindowState {
    /// The time and the lanes that the window covers, on all its processes.
    extent: Option<RmaWindow>,
    next_epoch_number: u64,
    epoch: EpochState,
}

/// What the records so far have told about the current epoch.
#[derive(Default)]
struct EpochState {
    /// It is `None` until a process is seen to close the epoch.
    closed: Option<ClosedEpoch>,
    /// The call that closes the epoch on each process.
    closing_calls: FxHashMap<Rank, Endpoint>,
    /// For an access epoch, the call that closes the exposure epoch of each target.
    exposure_ends: FxHashMap<Rank, Endpoint>,
}

#[derive(Clone, Copy)]
struct ClosedEpoch {
    kind: AsyncSliceKind,
    number: u64,
}

impl WindowState {
    /// Takes and writes all records of the epoch that `first` is in.
    fn match_epoch(
        &mut self,
        context: &mut MatchContext,
        first: &RmaRecord,
        reader: &mut MergeReader<RmaRecord>,
    ) -> Result<()> {
        self.epoch.clear();
        while let Some(record) = reader.next_if(|next| next.is_in_same_epoch(first))? {
            match record.part {
                RmaPart::Interval(lifetime) if lifetime.kind == AsyncSliceKind::Window => {
                    self.write_lifetime(context, &record, lifetime);
                }
                RmaPart::Interval(interval) => self.write_epoch(context, &record, interval),
                RmaPart::Access { .. } | RmaPart::ExposureEnd => {
                    self.epoch.exposure_ends.insert(record.rank, record.call);
                }
                RmaPart::Transfer(transfer) => {
                    self.epoch.write_transfer(context, &record, transfer)
                }
            }
        }
        Ok(())
    }

    /// Writes the lifetime of the window on one process.
    fn write_lifetime(
        &mut self,
        context: &mut MatchContext,
        record: &RmaRecord,
        lifetime: RmaInterval,
    ) {
        let slice = to_slice(record, lifetime);
        let span = slice.span();
        let process_lanes = context.definitions().processes[record.rank.index()].lanes;
        let lanes = if process_lanes.is_empty() { Lanes::one(slice.lane()) } else { process_lanes };
        let extent =
            self.extent.get_or_insert(RmaWindow { comm: record.window, span, lanes, slot: 0 });
        extent.span = extent.span.hull(span);
        extent.lanes = extent.lanes.hull(lanes);
        context.links.async_slice(&slice, context.out);
    }

    /// Writes the time that one process spends in the current epoch.
    fn write_epoch(
        &mut self,
        context: &mut MatchContext,
        record: &RmaRecord,
        interval: RmaInterval,
    ) {
        let number = match record.epoch {
            EpochKey::Fence { number, .. } => number,
            _ => self.epoch.closed.map_or(self.next_epoch_number, |closed| closed.number),
        };
        self.next_epoch_number = number + 1;
        self.epoch.closed = Some(ClosedEpoch { kind: interval.kind, number });
        self.epoch.closing_calls.insert(record.rank, record.call);
        context
            .links
            .async_slice(&AsyncSlice { number, ..to_slice(record, interval) }, context.out);
    }
}

impl EpochState {
    /// Starts the next epoch, and keeps the memory of the tables.
    fn clear(&mut self) {
        self.closed = None;
        self.closing_calls.clear();
        self.exposure_ends.clear();
    }

    /// Writes a transfer as a message in the direction of its data. One that has no bound ends
    /// with its own call, and is marked as inferred.
    fn write_transfer(
        &self,
        context: &mut MatchContext,
        record: &RmaRecord,
        transfer: RmaTransfer,
    ) {
        let call = record.call;
        let origin = record.rank;
        let target = transfer.target;
        let target_lanes = context.definitions().processes[target.index()].lanes;
        let first_lane =
            if target_lanes.is_empty() { call.start.lane } else { target_lanes.first() };
        let target_lane = transfer.target_lane.unwrap_or(first_lane);
        let epoch_number = self.closed.and_then(|closed| u32::try_from(closed.number).ok());
        let mut message = Message {
            from: origin,
            to: target,
            comm: record.window,
            tag: epoch_number.unwrap_or(Message::NO_EPOCH),
            bytes: transfer.bytes,
            send: Some(call),
            receive: None,
            kind: transfer.kind,
            is_inferred: false,
            sparsity: 0,
        };

        if transfer.kind == MessageKind::Get {
            let start = passive_position(target_lane, call.start.time);
            let finish = passive_position(target_lane, call.finish.time);
            let bound = self.completion_at_origin(origin, transfer);
            message.from = target;
            message.to = origin;
            message.send = Some(Endpoint { start, finish });
            message.receive =
                Some(Endpoint { start: call.start, finish: bound.unwrap_or(call.finish) });
            message.is_inferred = bound.is_none();
        } else {
            let bound = self.arrival_at_target(origin, transfer, target_lane);
            let end_of_call = Endpoint::at(passive_position(target_lane, call.finish.time));
            message.receive = Some(bound.unwrap_or(end_of_call));
            message.is_inferred = bound.is_none();
        }
        if message.is_inferred {
            report_unbounded(context, call.start);
        }
        context.links.message(message, context.out);
    }

    /// Returns where the origin knows that a transfer is complete: at its recorded completion, or
    /// else where the origin closes the epoch.
    fn completion_at_origin(&self, origin: Rank, transfer: RmaTransfer) -> Option<EventPosition> {
        let epoch_end = self.closing_calls.get(&origin).map(|call| call.finish);
        transfer.completion.or(epoch_end)
    }

    /// Returns the bound of a put or an accumulate.
    fn arrival_at_target(
        &self,
        origin: Rank,
        transfer: RmaTransfer,
        target_lane: LaneId,
    ) -> Option<Endpoint> {
        match self.closed.map(|closed| closed.kind) {
            Some(AsyncSliceKind::Fence) => self.closing_calls.get(&transfer.target).copied(),
            Some(AsyncSliceKind::SharedLock | AsyncSliceKind::ExclusiveLock) | None => {
                let completion = self.completion_at_origin(origin, transfer)?;
                Some(Endpoint::at(passive_position(target_lane, completion.time)))
            }
            Some(_) => self.exposure_ends.get(&transfer.target).copied(),
        }
    }
}

/// Returns a position on the target of a transfer. The target takes no part, so it is in no call.
fn passive_position(lane: LaneId, time: Time) -> EventPosition {
    EventPosition { lane, time, open_calls: 0, enter_index: u64::MAX }
}

fn to_slice(record: &RmaRecord, interval: RmaInterval) -> AsyncSlice {
    let endpoint = Endpoint { start: interval.opened, finish: record.call.finish };
    AsyncSlice {
        subject: record.window.0,
        bytes: interval.bytes,
        peer: interval.lock_target,
        ..AsyncSlice::new(interval.kind, endpoint)
    }
}

fn report_unbounded(context: &mut MatchContext, start: EventPosition) {
    let definitions = context.definitions();
    context.diagnostics.report_at(DiagnosticKind::UnboundedTransfer, start.time, || {
        format!("{} at {}", definitions.lane_title(start.lane), units::instant(start.time, 1))
    });
}
