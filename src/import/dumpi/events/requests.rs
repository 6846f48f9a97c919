//! Tracks one rank's requests, and emits comm events where their operations start and finish.

use super::context::LaneContext;
use crate::import::dumpi::decode::Status;
use crate::model::{CommEvent, DiagnosticKind, Envelope, UNKNOWN_BYTES};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// The tracer's number for `MPI_REQUEST_NULL`.
const NULL_REQUEST: i32 = 1;
/// The most operations that queue up behind the oldest one of a request number. Beyond that the
/// oldest is forgotten, so that operations that never complete cannot fill the memory.
const MAX_QUEUED_OPERATIONS: usize = 1 << 16;

/// What a request or a blocking call does.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    Send {
        envelope: Envelope,
        bytes: u64,
    },
    Receive {
        envelope: Envelope,
    },
    /// It moves no message that can be drawn: file access, a generalised request, or a message on
    /// an unknown communicator.
    NoMessage,
}

/// An operation that has started and not yet finished.
#[derive(Clone, Copy)]
struct ActiveOperation {
    operation: Operation,
    /// Identifies the operation in comm events. Unlike a request number, it is never reused.
    id: u64,
    is_cancel_requested: bool,
}

/// The operations under one request number, which complete oldest first.
///
/// There can be several: MPI libraries return one shared request for all that finish at once.
#[derive(Default)]
struct RequestSlot {
    /// Kept apart from the queue, which then need not be touched in the usual case of only one.
    oldest: Option<ActiveOperation>,
    queued: VecDeque<ActiveOperation>,
    /// What `MPI_Start` starts, if this is a persistent request.
    persistent: Option<Operation>,
}

impl RequestSlot {
    #[inline(always)]
    fn push(&mut self, active: ActiveOperation) {
        if self.oldest.is_none() {
            self.oldest = Some(active);
            return;
        }
        if self.queued.len() == MAX_QUEUED_OPERATIONS {
            self.oldest = self.queued.pop_front();
        }
        self.queued.push_back(active);
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<ActiveOperation> {
        let oldest = self.oldest.take();
        if !self.queued.is_empty() {
            self.oldest = self.queued.pop_front();
        }
        oldest
    }
}

#[derive(Default)]
pub(super) struct Requests {
    /// Indexed by the tracer's request number, if that fits in 16 bits.
    slots: Vec<RequestSlot>,
    further_slots: FxHashMap<i32, RequestSlot>,
    last_id: u64,
}

impl Requests {
    /// Starts and finishes the operations of a blocking call. Only `MPI_Sendrecv` and
    /// `MPI_Sendrecv_replace` have a second one; other calls pass `Operation::NoMessage`.
    #[inline(always)]
    pub fn run_blocking(
        &mut self,
        first: Operation,
        second: Operation,
        status: Option<Status>,
        context: &mut LaneContext,
    ) {
        let first = self.begin(first, context);
        let second = self.begin(second, context);
        finish(first, status, context);
        finish(second, status, context);
    }

    /// Starts a non-blocking operation under the number `request`.
    #[inline(always)]
    pub fn start(&mut self, request: i32, operation: Operation, context: &mut LaneContext) {
        let active = self.begin(operation, context);
        self.slot(request).push(active);
    }

    /// Creates a persistent request, which starts nothing yet.
    #[inline(always)]
    pub fn init_persistent(&mut self, request: i32, operation: Operation) {
        self.slot(request).persistent = Some(operation);
    }

    pub fn start_persistent(&mut self, request: i32, context: &mut LaneContext) {
        match self.slot(request).persistent {
            Some(operation) => self.start(request, operation, context),
            None => context.report(DiagnosticKind::UnseenHandle),
        }
    }

    /// Follows `MPI_Cancel`, which only asks. The completing call tells whether it worked.
    pub fn cancel(&mut self, request: i32) {
        if let Some(active) = &mut self.slot(request).oldest {
            active.is_cancel_requested = true;
        }
    }

    /// Follows `MPI_Request_free`. An active operation still happens, but this is the last that the
    /// trace shows of it, so it finishes here.
    pub fn free(&mut self, request: i32, context: &mut LaneContext) {
        let slot = self.slot(request);
        slot.persistent = None;
        if let Some(active) = slot.pop() {
            finish(active, None, context);
        }
    }

    /// Finishes the oldest operation of a request that a Wait or Test call has completed.
    #[inline(always)]
    pub fn complete(&mut self, request: i32, status: Option<Status>, context: &mut LaneContext) {
        let slot = self.slot(request);
        match slot.pop() {
            Some(active) => finish(active, status, context),
            // MPI allows waiting for the null request, and for an inactive persistent one.
            None if request == NULL_REQUEST || slot.persistent.is_some() => {}
            None => context.report(DiagnosticKind::UnseenHandle),
        }
    }

    #[inline(always)]
    fn slot(&mut self, request: i32) -> &mut RequestSlot {
        let Ok(index) = u16::try_from(request).map(usize::from) else {
            std::hint::cold_path();
            return self.further_slots.entry(request).or_default();
        };
        if index >= self.slots.len() {
            self.slots.resize_with(index + 1, RequestSlot::default);
        }
        &mut self.slots[index]
    }

    /// Gives an operation its id, and emits its start at the start of the current call.
    #[inline(always)]
    fn begin(&mut self, operation: Operation, context: &mut LaneContext) -> ActiveOperation {
        self.last_id += 1;
        let id = self.last_id;
        match operation {
            Operation::Send { envelope, bytes } => {
                context.emit_at_start(CommEvent::Send { envelope, bytes, request: Some(id) });
            }
            Operation::Receive { .. } => {
                context.emit_at_start(CommEvent::PostReceive { request: id });
            }
            Operation::NoMessage => {}
        }
        ActiveOperation { operation, id, is_cancel_requested: false }
    }
}

impl ActiveOperation {
    #[inline(always)]
    fn was_cancelled(&self, status: Option<Status>) -> bool {
        if !self.is_cancel_requested {
            return false;
        }
        match status {
            Some(status) => status.is_cancelled,
            // Cancelling a receive nearly always works, and cancelling a send hardly ever does.
            None => matches!(self.operation, Operation::Receive { .. }),
        }
    }
}

/// Emits the end of an operation at the end of the current call.
#[inline(always)]
fn finish(active: ActiveOperation, status: Option<Status>, context: &mut LaneContext) {
    let event = match active.operation {
        Operation::NoMessage => return,
        _ if active.was_cancelled(status) => CommEvent::Cancel { request: active.id },
        Operation::Send { .. } => CommEvent::SendComplete { request: active.id },
        Operation::Receive { envelope } => receive_event(envelope, status, active.id),
    };
    context.emit_at_end(event);
}

/// Returns the comm event of a finished receive. The status, if any, fills in its wildcards.
#[inline(always)]
fn receive_event(mut envelope: Envelope, status: Option<Status>, id: u64) -> CommEvent {
    if let Some(status) = status {
        if envelope.peer == Envelope::ANY {
            // MPICH has one value for any source and the null process. The status tells them apart.
            envelope.peer = u32::try_from(status.source).unwrap_or(Envelope::NULL);
        }
        if envelope.tag == Envelope::ANY {
            envelope.tag = status.tag.map_or(Envelope::ANY, |tag| tag as u32);
        }
    }
    let has_wildcard = envelope.peer == Envelope::ANY || envelope.tag == Envelope::ANY;
    if has_wildcard && envelope.peer != Envelope::NULL {
        return CommEvent::Wildcard { envelope, request: Some(id) };
    }
    let bytes = status.and_then(|status| u64::try_from(status.bytes).ok());
    CommEvent::Receive { envelope, bytes: bytes.unwrap_or(UNKNOWN_BYTES), request: Some(id) }
}
