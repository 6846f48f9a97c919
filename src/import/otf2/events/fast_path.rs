//! The hot loop of import.
//!
//! It handles the usual case of the most frequent records: timestamps, Enter, Leave, point-to-point
//! messages and blocking collectives. At anything else it stops, and leaves that record to the
//! general reader. So it never reports a diagnostic, and never looks up a definition.

use super::fast_clock::FastClock;
use super::mpi;
use crate::import::otf2::format::cursor::ReadIntegers;
use crate::import::otf2::format::event_ids::{
    ENTER, LEAVE, MPI_COLLECTIVE_BEGIN, MPI_COLLECTIVE_END, MPI_IRECV, MPI_IRECV_REQUEST,
    MPI_ISEND, MPI_ISEND_COMPLETE, MPI_RECV, MPI_SEND, TIMESTAMP, omits_length,
};
use crate::import::otf2::format::lookahead::{LOOKAHEAD_BYTES, LOW_BYTES_MASKS, Lookahead};
use crate::import::stack::{Innermost, StackCursor};
use crate::model::{CommId, RegionId, StackEventKind, Time};

pub(super) const REGION_CACHE_SLOTS: usize = 1024;
/// A timestamp record is its id and eight bytes.
const TIMESTAMP_BYTES: usize = 9;
/// Stands in for a record's size if the fast path does not handle the record. A plain number is
/// returned in one register.
const NOT_HANDLED: usize = 0;

#[derive(Clone, Copy)]
struct CachedRegion {
    local_id: u64,
    region: RegionId,
}

/// Local ids have 32 bits, so this matches none.
const EMPTY_SLOT: CachedRegion = CachedRegion { local_id: u64::MAX, region: RegionId::OUTSIDE };

#[derive(Clone, Copy)]
struct CachedComm {
    local_id: u32,
    comm: CommId,
}

/// How much one run of the fast path has handled.
pub(super) struct Consumed {
    pub bytes: usize,
    pub events: u64,
}

/// The state of the fast path. The general reader shares it, and fills its caches.
pub(super) struct FastPath {
    /// The time of the latest timestamp.
    pub now: Time,
    pub clock: FastClock,
    /// The time of an MpiCollectiveBegin whose MpiCollectiveEnd is still to come.
    pub collective_begin: Option<Time>,
    last_comm: Option<CachedComm>,
    /// A direct-mapped cache, indexed by the low bits of the local id.
    regions: [CachedRegion; REGION_CACHE_SLOTS],
}

impl FastPath {
    pub fn new(clock: FastClock) -> FastPath {
        FastPath {
            now: Time::ZERO,
            clock,
            collective_begin: None,
            last_comm: None,
            regions: [EMPTY_SLOT; REGION_CACHE_SLOTS],
        }
    }

    #[inline(always)]
    pub fn cached_region(&self, local_id: u64) -> Option<RegionId> {
        let cached = self.regions[local_id as usize % REGION_CACHE_SLOTS];
        if cached.local_id == local_id { Some(cached.region) } else { None }
    }

    pub fn cache_region(&mut self, local_id: u32, region: RegionId) {
        let slot = local_id as usize % REGION_CACHE_SLOTS;
        self.regions[slot] = CachedRegion { local_id: local_id.into(), region };
    }

    #[inline(always)]
    pub fn cached_comm(&self, local_id: u32) -> Option<CommId> {
        match self.last_comm {
            Some(cached) if cached.local_id == local_id => Some(cached.comm),
            _ => None,
        }
    }

    pub fn cache_comm(&mut self, local_id: u32, comm: CommId) {
        self.last_comm = Some(CachedComm { local_id, comm });
    }

    /// Handles records from the start of `bytes`, which are little-endian, for as long as it can.
    #[inline(always)]
    pub fn run(&mut self, bytes: &[u8], stack: &mut StackCursor) -> Consumed {
        let mut rest = bytes;
        let mut events = 0;
        // This one length check covers a timestamp and the event after it. All lengths below are
        // constants, so the compiler removes their checks.
        while let Some(ahead) = rest.first_chunk::<{ TIMESTAMP_BYTES + LOOKAHEAD_BYTES }>() {
            let mut record = &ahead[..LOOKAHEAD_BYTES];
            if let Some(&[TIMESTAMP, timestamp @ ..]) = ahead.first_chunk::<TIMESTAMP_BYTES>() {
                match self.clock.time(u64::from_le_bytes(timestamp)) {
                    Some(time) if time >= self.now => self.now = time,
                    _ => break,
                }
                record = &ahead[TIMESTAMP_BYTES..];
                rest = &rest[TIMESTAMP_BYTES..];
            }
            let Some(record) = record.first_chunk() else {
                break;
            };
            let size = match record[0] {
                ENTER | LEAVE => self.enter_or_leave(record, stack),
                _ => self.mpi_event(record, stack.innermost()),
            };
            match rest.get(size..) {
                Some(after) if size != NOT_HANDLED => rest = after,
                _ => break,
            }
            events += 1;
        }
        Consumed { bytes: bytes.len() - rest.len(), events }
    }

    /// Handles an Enter or Leave of a cached region. Returns the record's size, or `NOT_HANDLED`.
    #[inline(always)]
    fn enter_or_leave(&self, record: &[u8; LOOKAHEAD_BYTES], stack: &mut StackCursor) -> usize {
        // The record is its id, a size byte, and that many bytes of the region's local id.
        const HEADER_BYTES: usize = 2;
        let id_bytes = usize::from(record[1]);
        if id_bytes > size_of::<u32>() {
            return NOT_HANDLED;
        }
        let word = Lookahead { bytes: record, position: HEADER_BYTES }.peek_word();
        let Some(region) = self.cached_region(word & LOW_BYTES_MASKS[id_bytes]) else {
            return NOT_HANDLED;
        };
        let is_handled = if record[0] == ENTER {
            stack.try_push(self.now, StackEventKind::Enter, region)
        } else {
            stack.try_pop(self.now, region)
        };
        if is_handled { HEADER_BYTES + id_bytes } else { NOT_HANDLED }
    }

    /// Handles a frequent MPI record on the cached communicator. Returns the record's size, or
    /// `NOT_HANDLED`. If it were inlined, it would take the registers that Enter and Leave need.
    #[inline(never)]
    fn mpi_event(&mut self, record: &[u8; LOOKAHEAD_BYTES], call: Innermost) -> usize {
        let mut input = Lookahead { bytes: record, position: 1 };
        let is_handled = match record[0] {
            MPI_SEND => self.try_comm_event::<MPI_SEND>(&mut input, call),
            MPI_ISEND => self.try_comm_event::<MPI_ISEND>(&mut input, call),
            MPI_ISEND_COMPLETE => self.try_comm_event::<MPI_ISEND_COMPLETE>(&mut input, call),
            MPI_IRECV_REQUEST => self.try_comm_event::<MPI_IRECV_REQUEST>(&mut input, call),
            MPI_RECV => self.try_comm_event::<MPI_RECV>(&mut input, call),
            MPI_IRECV => self.try_comm_event::<MPI_IRECV>(&mut input, call),
            MPI_COLLECTIVE_BEGIN => self.try_collective_begin(&mut input),
            MPI_COLLECTIVE_END => self.try_collective_end(&mut input, call),
            _ => false,
        };
        if is_handled { input.position } else { NOT_HANDLED }
    }

    #[inline(always)]
    fn try_collective_begin(&mut self, input: &mut Lookahead) -> bool {
        let payload_bytes = input.u8();
        if self.collective_begin.is_some() || payload_bytes != 0 {
            return false;
        }
        self.collective_begin = Some(self.now);
        true
    }

    #[inline(always)]
    fn try_collective_end(&mut self, input: &mut Lookahead, call: Innermost) -> bool {
        if !self.try_comm_event::<MPI_COLLECTIVE_END>(input, call) {
            return false;
        }
        self.collective_begin = None;
        true
    }

    /// Decodes a record and adds its comm event to `call`. Returns false, having added nothing, if
    /// the record is unusual. With `ID` a constant, only that record's part of `mpi::decode` is
    /// compiled in.
    #[inline(always)]
    fn try_comm_event<const ID: u8>(&self, input: &mut Lookahead, call: Innermost) -> bool {
        let declared_end = if omits_length(ID) {
            None
        } else {
            let payload_bytes = usize::from(input.u8());
            Some(input.position + payload_bytes)
        };
        let mut is_comm_cached = true;
        let collective_begin = self.collective_begin.unwrap_or(self.now);
        let event = mpi::decode(ID, input, collective_begin, |local_id| {
            let comm = self.cached_comm(local_id);
            is_comm_cached = comm.is_some();
            comm.unwrap_or_default()
        });
        let is_usual = is_comm_cached
            && input.is_valid()
            && declared_end.is_none_or(|end| end == input.position);
        match event {
            Some(event) if is_usual => {
                call.push_comm_event(self.now, event);
                true
            }
            _ => false,
        }
    }
}
