//! A reorder buffer: operations complete in any order, and leave in the order of their posting.
//!
//! It is a ring, until an operation stays open for so long that the ring is full. From then on the
//! operations go through an external sort, and leave when the process has ended.

use crate::link::records::SCRATCH_CHUNK_BYTES;
use crate::model::{Handle, Result};
use crate::store::{ExternalSorter, Packed, SegmentWriter, Segments, SortRecord, SortedRecords};
use std::collections::BTreeMap;

const MAX_RING_LENGTH: u64 = 65_536;
/// Beyond this many open operations outside the ring, the oldest is given up.
const MAX_OVERDUE: usize = 1 << 20;
const SORTER_MEMORY_BYTES: usize = 8 << 20;

/// Identifies an operation in its queue, by the number of operations that were posted before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SlotId(u64);

/// What a queue holds.
pub(super) trait Operation: Copy + Default {
    fn to_words(&self) -> [u64; 11];
    fn from_words(words: [u64; 11]) -> Self;
}

#[derive(Clone, Copy, Default)]
pub(super) struct Slot<T> {
    pub operation: T,
    is_cancelled: bool,
    /// The handle that will complete the operation, or `None` once the operation is settled.
    pub open_handle: Option<Handle>,
}

/// The operations of one kind that a process has posted, and that have not been routed yet.
///
/// Unlike a `VecDeque`, it lets a new slot be filled in place, which is twice as fast.
pub(super) struct PostingQueue<T> {
    /// The length is a power of two, so the low bits of a slot id are the position of its slot.
    ring: Vec<Slot<T>>,
    /// The slot ids in the ring are `first..next`.
    first: u64,
    next: u64,
    overflow: Option<Box<Overflow<T>>>,
}

/// The operations that have left the ring, from the first that was still open.
struct Overflow<T> {
    /// Those that were open when they left.
    overdue: BTreeMap<SlotId, Slot<T>>,
    /// Those of them that may have been settled since the last call of `release`.
    touched: Vec<SlotId>,
    settled: ExternalSorter<Numbered<T>>,
}

impl<T: Operation> PostingQueue<T> {
    pub fn new() -> Self {
        PostingQueue { ring: vec![Slot::default()], first: 0, next: 0, overflow: None }
    }

    /// Adds a slot. Returns its slot id and its stale operation, which the caller must overwrite.
    #[inline(always)]
    pub fn post(&mut self, open_handle: Option<Handle>) -> (SlotId, &mut T) {
        if self.len() as usize == self.ring.len() {
            self.grow();
        }
        let slot_id = SlotId(self.next);
        self.next += 1;
        let slot = self.slot(slot_id);
        slot.is_cancelled = false;
        slot.open_handle = open_handle;
        (slot_id, &mut slot.operation)
    }

    /// Settles an operation, and returns it unless it was cancelled or has been given up.
    #[inline(always)]
    pub fn complete(&mut self, slot_id: SlotId) -> Option<&mut T> {
        let slot = self.get(slot_id)?;
        slot.open_handle = None;
        if slot.is_cancelled { None } else { Some(&mut slot.operation) }
    }

    /// Settles an operation as one that never took place.
    pub fn cancel(&mut self, slot_id: SlotId) {
        if let Some(slot) = self.get(slot_id) {
            slot.open_handle = None;
            slot.is_cancelled = true;
        }
    }

    /// Makes an operation wait for another handle. It keeps its place in the queue.
    pub fn replace_handle(&mut self, slot_id: SlotId, handle: Handle) {
        if let Some(slot) = self.get(slot_id) {
            slot.open_handle = Some(handle);
        }
    }

    /// Removes and returns the oldest operation, if it is settled and the ring has never been full.
    #[inline(always)]
    pub fn pop_settled(&mut self) -> Option<T> {
        while self.len() > 0 && self.overflow.is_none() {
            let oldest = *self.slot(SlotId(self.first));
            if oldest.open_handle.is_some() {
                break;
            }
            self.first += 1;
            if !oldest.is_cancelled {
                return Some(oldest.operation);
            }
        }
        None
    }

    #[inline(always)]
    pub fn is_overflowing(&self) -> bool {
        self.len() > MAX_RING_LENGTH || self.overflow.is_some()
    }

    /// Moves the operations of an overflowing queue on, to bound its memory. Returns the open ones
    /// that it has given up. They keep their places, as they were posted.
    #[cold]
    pub fn release(&mut self, scratch: &mut SegmentWriter) -> Vec<Slot<T>> {
        let mut overflow = self.overflow.take().unwrap_or_else(Overflow::new);
        while self.len() > MAX_RING_LENGTH {
            let slot_id = SlotId(self.first);
            overflow.add(slot_id, *self.slot(slot_id), scratch);
            self.first += 1;
        }
        for slot_id in std::mem::take(&mut overflow.touched) {
            if let Some(slot) = overflow.overdue.remove(&slot_id) {
                overflow.add(slot_id, slot, scratch);
            }
        }
        let mut given_up = Vec::new();
        while overflow.overdue.len() > MAX_OVERDUE
            && let Some((slot_id, slot)) = overflow.overdue.pop_first()
        {
            overflow.settle(slot_id, slot, scratch);
            given_up.push(slot);
        }
        self.overflow = Some(overflow);
        given_up
    }

    /// Passes on all that is left when the process has ended, whether it is settled or not.
    pub fn drain(&mut self, scratch: &mut SegmentWriter) -> Result<Drained<T>> {
        let mut sorted = None;
        if let Some(mut overflow) = self.overflow.take() {
            for (slot_id, slot) in std::mem::take(&mut overflow.overdue) {
                overflow.settle(slot_id, slot, scratch);
            }
            sorted = Some(overflow.settled.finish(scratch)?);
        }
        let slots = (self.first..self.next).map(|slot_id| *self.slot(SlotId(slot_id)));
        let newest = slots.filter(|slot| !slot.is_cancelled).map(|slot| slot.operation).collect();
        self.first = self.next;
        Ok(Drained { sorted, newest })
    }

    #[inline(always)]
    fn len(&self) -> u64 {
        self.next - self.first
    }

    /// Returns the slot of a slot id, unless it has been settled and has left the ring.
    #[inline(always)]
    fn get(&mut self, slot_id: SlotId) -> Option<&mut Slot<T>> {
        if slot_id.0 >= self.first {
            return Some(self.slot(slot_id));
        }
        self.overflow.as_mut()?.touch(slot_id)
    }

    #[inline(always)]
    fn slot(&mut self, slot_id: SlotId) -> &mut Slot<T> {
        let position = slot_id.0 as usize & (self.ring.len() - 1);
        &mut self.ring[position]
    }

    /// Doubles the ring. Positions then use one more bit of the slot id, and with a copy of each
    /// slot in both halves, a slot id finds its slot whatever that bit is.
    #[cold]
    fn grow(&mut self) {
        self.ring.extend_from_within(..);
    }
}

impl<T: Operation> Overflow<T> {
    fn new() -> Box<Overflow<T>> {
        let settled = ExternalSorter::new(SORTER_MEMORY_BYTES);
        Box::new(Overflow { overdue: BTreeMap::new(), touched: Vec::new(), settled })
    }

    fn add(&mut self, slot_id: SlotId, slot: Slot<T>, scratch: &mut SegmentWriter) {
        if slot.open_handle.is_some() {
            self.overdue.insert(slot_id, slot);
        } else {
            self.settle(slot_id, slot, scratch);
        }
    }

    fn settle(&mut self, slot_id: SlotId, slot: Slot<T>, scratch: &mut SegmentWriter) {
        if !slot.is_cancelled {
            self.settled.push(Numbered { slot_id, operation: slot.operation }, scratch);
        }
    }

    #[cold]
    fn touch(&mut self, slot_id: SlotId) -> Option<&mut Slot<T>> {
        self.touched.push(slot_id);
        self.overdue.get_mut(&slot_id)
    }
}

/// The last operations of a queue.
pub(super) struct Drained<T> {
    sorted: Option<SortedRecords<Numbered<T>>>,
    newest: Vec<T>,
}

impl<T: Operation> Drained<T> {
    /// Visits them in the order of their posting.
    pub fn for_each(self, scratch: &Segments, mut visit: impl FnMut(T)) -> Result<()> {
        if let Some(sorted) = &self.sorted {
            let mut reader = sorted.read(scratch)?;
            while let Some(numbered) = reader.next_record()? {
                visit(numbered.operation);
            }
        }
        self.newest.into_iter().for_each(visit);
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Numbered<T> {
    slot_id: SlotId,
    operation: T,
}

impl<T: Operation> SortRecord for Numbered<T> {
    type Key = SlotId;

    fn key(&self) -> SlotId {
        self.slot_id
    }
}

impl<T: Operation> Packed for Numbered<T> {
    type Words = [u64; 12];
    /// The slot id, and the times and positions with which the words of an operation begin.
    const DELTA_WORDS: usize = 5;
    const CHUNK_BYTES: usize = SCRATCH_CHUNK_BYTES;

    fn pack(&self) -> [u64; 12] {
        let mut words = [0; 12];
        let [slot_id, operation @ ..] = &mut words;
        *slot_id = self.slot_id.0;
        *operation = self.operation.to_words();
        words
    }

    fn unpack(words: &[u64; 12]) -> Numbered<T> {
        let [slot_id, operation @ ..] = *words;
        Numbered { slot_id: SlotId(slot_id), operation: T::from_words(operation) }
    }
}
