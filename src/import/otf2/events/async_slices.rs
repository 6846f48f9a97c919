//! Pairs the records that begin and end an async slice: an I/O operation, a fork, a thread team, a
//! held lock, or a gap in the measurement.

use super::io_strips::{IoStrips, OpenIo};
use super::references::References;
use crate::import::otf2::format::cursor::{Cursor, ReadIntegers};
use crate::import::otf2::format::event_ids::*;
use crate::import::otf2::format::id_space::IdSpace;
use crate::model::{AsyncSlice, AsyncSliceKind, Endpoint, EventPosition};
use rustc_hash::FxHashMap;

/// When this many slices are open, all are dropped, so that those that never end cannot fill the
/// memory.
const MAX_OPEN_SLICES: usize = 1 << 16;

/// The mode of a MeasurementOnOff record that begins a gap.
pub(super) const MEASUREMENT_OFF: u8 = 2;
// The modes of an I/O operation. Any other is taken for a flush.
const IO_READ: u8 = 0;
const IO_WRITE: u8 = 1;
/// A flag of an I/O operation.
const IO_NON_BLOCKING: u32 = 1;
/// The result of an I/O operation that has returned -1.
const IO_FAILED: u64 = u64::MAX;
/// Stands for the paradigm of the old OpenMP lock records, which name none.
const NO_PARADIGM: u8 = 0;

/// What the records at the beginning and the end of a slice have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SliceKey {
    IoOperation { handle: u64, matching_id: u64 },
    Fork,
    Team,
    Lock { paradigm: u8, lock_id: u32 },
    Gap,
}

/// Builds the async slices of one lane.
#[derive(Default)]
pub(super) struct SliceBuilder {
    /// The slices that have ended since the last batch.
    pub finished: Vec<AsyncSlice>,
    /// How many I/O operations named a handle that is not defined.
    pub undefined_handles: u64,
    /// Slices with the same key can nest, so an end belongs to the latest.
    open: FxHashMap<SliceKey, Vec<AsyncSlice>>,
    open_count: usize,
    io_strips: IoStrips,
    unpaired_records: u64,
}

impl SliceBuilder {
    /// Handles a record if it begins or ends a slice. It reads from a copy of the cursor, so damage
    /// in such a record is not reported.
    pub fn read(
        &mut self,
        id: u8,
        mut payload: Cursor,
        position: EventPosition,
        references: &References,
    ) {
        let payload = &mut payload;
        // The Thread records are the Omp records that they replaced, with a paradigm in front.
        let paradigm = match id {
            THREAD_FORK | THREAD_JOIN | THREAD_ACQUIRE_LOCK | THREAD_RELEASE_LOCK => payload.u8(),
            _ => NO_PARADIGM,
        };
        match id {
            MEASUREMENT_ON_OFF => {
                if payload.u8() == MEASUREMENT_OFF {
                    self.begin(SliceKey::Gap, slice_at(AsyncSliceKind::Gap, position));
                } else {
                    self.end(SliceKey::Gap, position);
                }
            }
            OMP_FORK | THREAD_FORK => {
                let mut slice = slice_at(AsyncSliceKind::Fork, position);
                let requested_threads = payload.c32();
                slice.number = requested_threads.into();
                self.begin(SliceKey::Fork, slice);
            }
            OMP_JOIN | THREAD_JOIN => {
                self.end(SliceKey::Fork, position);
            }
            THREAD_TEAM_BEGIN => {
                let mut slice = slice_at(AsyncSliceKind::Team, position);
                slice.subject = references.comm(payload.c32()).map_or(0, |team| team.0);
                self.begin(SliceKey::Team, slice);
            }
            THREAD_TEAM_END => {
                self.end(SliceKey::Team, position);
            }
            OMP_ACQUIRE_LOCK | THREAD_ACQUIRE_LOCK => self.begin_lock(paradigm, payload, position),
            OMP_RELEASE_LOCK | THREAD_RELEASE_LOCK => {
                self.end(SliceKey::Lock { paradigm, lock_id: payload.c32() }, position);
            }
            IO_OPERATION_BEGIN => self.begin_io(payload, position, references),
            IO_OPERATION_COMPLETE | IO_OPERATION_CANCELLED => {
                self.end_io(id, payload, position, references);
            }
            _ => {}
        }
    }

    /// Ends a gap that lasts to the end of the lane. Returns how many records had no partner.
    pub fn finish(&mut self, lane_end: EventPosition) -> u64 {
        self.end(SliceKey::Gap, lane_end);
        self.unpaired_records + self.open_count as u64
    }

    fn begin_lock(&mut self, paradigm: u8, payload: &mut Cursor, position: EventPosition) {
        let lock_id = payload.c32();
        let acquisition_order = payload.c32();
        let mut slice = slice_at(AsyncSliceKind::ThreadLock, position);
        slice.subject = lock_id;
        slice.number = acquisition_order.into();
        self.begin(SliceKey::Lock { paradigm, lock_id }, slice);
    }

    fn begin_io(&mut self, payload: &mut Cursor, position: EventPosition, references: &References) {
        let handle = references.mappings.read_global_id(IdSpace::IoHandle, payload);
        let kind = match payload.u8() {
            IO_READ => AsyncSliceKind::Read,
            IO_WRITE => AsyncSliceKind::Write,
            _ => AsyncSliceKind::FileFlush,
        };
        let is_blocking = payload.c32() & IO_NON_BLOCKING == 0;
        let requested_bytes = payload.c64();
        let matching_id = payload.c64();

        let definition = references.archive.io_handles.get(&handle).copied();
        if definition.is_none() {
            self.undefined_handles += 1;
        }
        let mut slice = slice_at(kind, position);
        slice.subject = definition.map_or(AsyncSlice::UNKNOWN_FILE, |handle| handle.file);
        slice.bytes = requested_bytes;
        let operation = OpenIo { handle, matching_id, definition, is_blocking };
        slice.is_nested = self.io_strips.has_operation_around(&operation);
        slice.strip = self.io_strips.begin(operation);
        self.begin(SliceKey::IoOperation { handle, matching_id }, slice);
    }

    fn end_io(
        &mut self,
        id: u8,
        payload: &mut Cursor,
        position: EventPosition,
        references: &References,
    ) {
        let handle = references.mappings.read_global_id(IdSpace::IoHandle, payload);
        let moved_bytes = if id == IO_OPERATION_CANCELLED { 0 } else { payload.c64() };
        let matching_id = payload.c64();
        self.io_strips.end(handle, matching_id);
        if let Some(slice) = self.end(SliceKey::IoOperation { handle, matching_id }, position) {
            slice.bytes = if moved_bytes == IO_FAILED { 0 } else { moved_bytes };
        }
    }

    fn begin(&mut self, key: SliceKey, slice: AsyncSlice) {
        if self.open_count == MAX_OPEN_SLICES {
            self.unpaired_records += self.open_count as u64;
            self.open_count = 0;
            self.open.clear();
        }
        self.open.entry(key).or_default().push(slice);
        self.open_count += 1;
    }

    /// Ends the latest open slice with this key, and returns it.
    fn end(&mut self, key: SliceKey, position: EventPosition) -> Option<&mut AsyncSlice> {
        let mut nested = self.open.remove(&key).unwrap_or_default();
        let Some(mut slice) = nested.pop() else {
            // Measurement is switched on at the start, with no gap before, and that is no fault.
            if key != SliceKey::Gap {
                self.unpaired_records += 1;
            }
            return None;
        };
        if !nested.is_empty() {
            self.open.insert(key, nested);
        }
        self.open_count -= 1;
        slice.endpoint.finish = position;
        self.finished.push(slice);
        self.finished.last_mut()
    }
}

/// Returns a slice that begins at `position`, and has no length yet.
fn slice_at(kind: AsyncSliceKind, position: EventPosition) -> AsyncSlice {
    AsyncSlice::new(kind, Endpoint::at(position))
}
