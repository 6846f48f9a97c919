//! Point-to-point calls, and the requests that they start and complete.
//!
//! These are most of a trace, so their arguments are read by position and not by name.

use super::bytes::Bytes;
use super::calls::Element;
use super::context::Context;
use super::roles::{PointToPoint, Which};
use super::stream::Record;
use crate::model::{Envelope, Exchange, Oddity, UNKNOWN_BYTES};
use std::collections::VecDeque;

const NULL_REQUEST: i32 = 1;
/// Also the null process under MPICH.
const ANY: i32 = -1;
/// Operations that never complete must not fill the memory.
const MOST_LIVE: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Operation {
    Send(Envelope, u64),
    Receive(Envelope),
    /// It moves no message that can be drawn.
    Other,
}

#[derive(Clone, Copy)]
struct Live {
    operation: Operation,
    /// Unlike the tracer's number, it is never used twice.
    id: u64,
    is_asked_to_cancel: bool,
}

/// Libraries give one shared request to all operations that finish at once.
#[derive(Default)]
struct Slot {
    /// Mostly it is the only one, and then no queue is touched.
    oldest: Option<Live>,
    later: VecDeque<Live>,
    persistent: Option<Operation>,
}

impl Slot {
    #[inline(always)]
    fn push(&mut self, live: Live) {
        if self.oldest.is_none() {
            self.oldest = Some(live);
            return;
        }
        if self.later.len() == MOST_LIVE {
            self.oldest = self.later.pop_front();
        }
        self.later.push_back(live);
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Live> {
        let oldest = self.oldest.take();
        if !self.later.is_empty() {
            self.oldest = self.later.pop_front();
        }
        oldest
    }
}

#[derive(Clone, Copy)]
pub(super) struct Status {
    pub bytes: i32,
    pub source: i32,
    pub is_cancelled: bool,
    /// Early versions have none.
    pub tag: Option<i32>,
}

/// The last field of a record.
#[derive(Clone, Copy)]
pub(super) struct Statuses<'a> {
    entries: &'a [u8],
    size: usize,
}

impl<'a> Statuses<'a> {
    #[inline(always)]
    pub fn new(element: Option<Element>, mut field: Bytes<'a>) -> Statuses<'a> {
        let size = if let Some(Element::Statuses(size)) = element { size } else { 1 };
        Statuses { entries: field.items(size), size }
    }

    #[inline(always)]
    pub fn get(self, position: usize) -> Option<Status> {
        let mut entry = Bytes(self.entries.get(position * self.size..)?.get(..self.size)?);
        let (bytes, source, [cancelled, _error]) = (entry.i32(), entry.i32(), entry.array());
        Some(Status {
            bytes,
            source,
            is_cancelled: cancelled != 0,
            tag: (!entry.0.is_empty()).then(|| entry.i32()),
        })
    }
}

#[derive(Default)]
pub(super) struct Requests {
    /// By the tracer's number, which has 16 bits.
    slots: Vec<Slot>,
    started: u64,
}

#[inline(always)]
fn send(
    context: &mut Context,
    (count, datatype): (i32, u16),
    (to, tag): (i32, i32),
    comm: u16,
) -> Operation {
    match context.comm(comm) {
        Some(comm) => {
            let peer = if to < 0 { Envelope::NULL } else { to as u32 };
            Operation::Send(
                Envelope { comm, peer, tag: tag as u32 },
                context.bytes(count, datatype),
            )
        }
        None => Operation::Other,
    }
}

#[inline(always)]
fn receive(context: &mut Context, (from, tag): (i32, i32), comm: u16) -> Operation {
    let peer = if from < ANY { Envelope::NULL } else { from as u32 };
    context.comm(comm).map_or(Operation::Other, |comm| {
        Operation::Receive(Envelope { comm, peer, tag: tag as u32 })
    })
}

/// A status fills in the wildcards.
#[inline(always)]
fn received(mut envelope: Envelope, status: Option<Status>, request: Option<u64>) -> Exchange {
    if let Some(Status { source, tag, .. }) = status {
        if envelope.peer == Envelope::ANY {
            envelope.peer = if source < 0 { Envelope::NULL } else { source as u32 };
        }
        if envelope.tag == Envelope::ANY {
            envelope.tag = tag.unwrap_or(ANY) as u32;
        }
    }
    if envelope.peer != Envelope::NULL
        && (envelope.peer == Envelope::ANY || envelope.tag == Envelope::ANY)
    {
        return Exchange::Wildcard { envelope, request };
    }
    let bytes = status.and_then(|status| u64::try_from(status.bytes).ok());
    Exchange::Receive { envelope, bytes: bytes.unwrap_or(UNKNOWN_BYTES), request }
}

impl Requests {
    #[inline(always)]
    pub fn follow(&mut self, role: PointToPoint, record: &Record, context: &mut Context) {
        use PointToPoint::*;
        let mut bytes = Bytes(record.bytes);
        let statuses =
            |bytes| Statuses::new(record.layout.fields.last().map(|field| field.element), bytes);
        match role {
            Send | Isend | SendInit | Receive | Irecv | ReceiveInit => {
                // One check of the length serves all five.
                let head = bytes.array::<16>();
                let mut head = Bytes(&head);
                let (data, peer, comm) =
                    ((head.i32(), head.u16()), (head.i32(), head.i32()), head.u16());
                let operation = match role {
                    Send | Isend | SendInit => send(context, data, peer, comm),
                    _ => receive(context, peer, comm),
                };
                match (role, operation) {
                    (Isend | Irecv, _) => self.start(bytes.i32(), operation, context),
                    (SendInit | ReceiveInit, _) => {
                        self.slot(bytes.i32()).persistent = Some(operation)
                    }
                    _ => self.block([operation, Operation::Other], statuses(bytes).get(0), context),
                }
            }
            Sendrecv | SendrecvReplace => {
                let (data, to) = ((bytes.i32(), bytes.u16()), (bytes.i32(), bytes.i32()));
                bytes.take(if role == Sendrecv { 6 } else { 0 });
                let (from, comm) = ((bytes.i32(), bytes.i32()), bytes.u16());
                let both = [send(context, data, to, comm), receive(context, from, comm)];
                self.block(both, statuses(bytes).get(0), context);
            }
            Start => self.restart(bytes.i32(), context),
            StartAll => {
                bytes.i32();
                numbers(bytes.items(4)).for_each(|number| self.restart(number, context));
            }
            OtherRequest => self.start_other(bytes.i32(), context),
            Cancel => self
                .slot(bytes.i32())
                .oldest
                .iter_mut()
                .for_each(|live| live.is_asked_to_cancel = true),
            Free => {
                let slot = self.slot(bytes.i32());
                slot.persistent = None;
                // The operation still happens, and this is the last that is seen of it.
                slot.pop().into_iter().for_each(|live| finish(live, None, context));
            }
            Complete { which: Which::Only, has_flag } => {
                let number = bytes.i32();
                if !has_flag || bytes.i32() != 0 {
                    self.complete(number, statuses(bytes).get(0), context);
                }
            }
            Complete { which, has_flag } => {
                let (_, requests) = (bytes.i32(), bytes.items(4));
                let mut flag = |is_here: bool| !(has_flag && is_here) || bytes.i32() != 0;
                let is_done = flag(which != Which::Any);
                let chosen = match which {
                    Which::Some => (bytes.i32() > 0, bytes.items(4)),
                    Which::All => (is_done, &[][..]),
                    _ => (is_done, bytes.take(4)),
                };
                if !chosen.0 || (which == Which::Any && has_flag && bytes.i32() == 0) {
                    return;
                }
                let statuses = statuses(bytes);
                if which == Which::All {
                    for (position, number) in numbers(requests).enumerate() {
                        self.complete(number, statuses.get(position), context);
                    }
                }
                for (position, index) in numbers(chosen.1).enumerate() {
                    if let Some(number) =
                        usize::try_from(index).ok().and_then(|at| numbers(requests).nth(at))
                    {
                        self.complete(number, statuses.get(position), context);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn slot(&mut self, number: i32) -> &mut Slot {
        let number = usize::from(number as u16);
        if number >= self.slots.len() {
            self.slots.resize_with(number + 1, Slot::default);
        }
        &mut self.slots[number]
    }

    /// Emits the start of an operation, which is where its call starts.
    #[inline(always)]
    fn begin(&mut self, operation: Operation, context: &mut Context) -> Live {
        self.started += 1;
        let (id, request) = (self.started, Some(self.started));
        match operation {
            Operation::Send(envelope, bytes) => {
                context.emit(context.start, Exchange::Send { envelope, bytes, request })
            }
            Operation::Receive(_) => {
                context.emit(context.start, Exchange::PostReceive { request: id })
            }
            Operation::Other => {}
        }
        Live { operation, id, is_asked_to_cancel: false }
    }

    #[inline(always)]
    fn block(&mut self, operations: [Operation; 2], status: Option<Status>, context: &mut Context) {
        for live in operations.map(|operation| self.begin(operation, context)) {
            finish(live, status, context);
        }
    }

    #[inline(always)]
    fn start(&mut self, number: i32, operation: Operation, context: &mut Context) {
        let live = self.begin(operation, context);
        self.slot(number).push(live);
    }

    pub fn start_other(&mut self, number: i32, context: &mut Context) {
        self.start(number, Operation::Other, context);
    }

    fn restart(&mut self, number: i32, context: &mut Context) {
        match self.slot(number).persistent {
            Some(operation) => self.start(number, operation, context),
            None => context.report(Oddity::UnseenHandle),
        }
    }

    #[inline(always)]
    fn complete(&mut self, number: i32, status: Option<Status>, context: &mut Context) {
        let slot = self.slot(number);
        match slot.pop() {
            Some(live) => finish(live, status, context),
            None if number == NULL_REQUEST || slot.persistent.is_some() => {}
            None => context.report(Oddity::UnseenHandle),
        }
    }
}

/// Emits the end of an operation, which is where its call ends.
#[inline(always)]
fn finish(
    Live { operation, id, is_asked_to_cancel }: Live,
    status: Option<Status>,
    context: &mut Context,
) {
    // With no status to tell, cancelling a receive nearly always works, and a send hardly ever.
    let is_receive = matches!(operation, Operation::Receive(_));
    let exchange = match operation {
        Operation::Other => return,
        _ if is_asked_to_cancel && status.map_or(is_receive, |status| status.is_cancelled) => {
            Exchange::Cancel { request: id }
        }
        Operation::Send(..) => Exchange::SendComplete { request: id },
        Operation::Receive(envelope) => received(envelope, status, Some(id)),
    };
    context.emit(context.end, exchange);
}

#[inline(always)]
fn numbers(items: &[u8]) -> impl Iterator<Item = i32> {
    items.as_chunks().0.iter().map(|&item| i32::from_be_bytes(item))
}
