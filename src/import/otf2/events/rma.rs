//! Decodes the RMA records of an event file into comm events.
//!
//! An RMA record is a point inside a call, but epochs and the bounds of a transfer are defined by
//! the call's entry and exit. So inside an MPI call, the events are held back until it is left.

use super::references::References;
use crate::import::otf2::format::cursor::{Cursor, ReadIntegers};
use crate::import::otf2::format::event_ids::*;
use crate::import::stack::Stack;
use crate::model::{CommEvent, CommId, Group, MessageKind, OneSided, Rank, Time, UNKNOWN_BYTES};

/// No real MPI call has more RMA events than this. They are emitted early, to bound the memory.
const MAX_PENDING: usize = 1 << 20;
/// The collective operation that stands for a fence.
const COLLECTIVE_OP_BARRIER: u8 = 0;
const LOCK_EXCLUSIVE: u8 = 0;
/// The level of synchronisation of an `MPI_Win_test` that has failed.
const SYNC_LEVEL_NONE: u32 = 0;

pub(super) fn is_rma_record(id: u8) -> bool {
    matches!(id, RMA_WIN_CREATE..=RMA_OP_COMPLETE_REMOTE)
}

/// The error for a record that names a window which is not defined.
pub(super) struct UndefinedWindow;

/// The RMA events of the current call that have not been emitted yet.
#[derive(Default)]
pub(super) struct PendingRma {
    /// Each action with its window.
    actions: Vec<(CommId, OneSided)>,
    /// The depth of the call that they are in.
    depth: usize,
    /// The start time that they will be given.
    start: Time,
    /// The time of an RmaCollectiveBegin whose RmaCollectiveEnd is still to come.
    collective_begin: Option<Time>,
}

impl PendingRma {
    pub fn is_empty(&self) -> bool {
        self.actions.is_empty()
    }

    /// Handles an RMA record that occurs at `now`.
    pub fn read(
        &mut self,
        id: u8,
        payload: &mut Cursor,
        now: Time,
        stack: &mut Stack,
        references: &References,
    ) -> Result<(), UndefinedWindow> {
        if id == RMA_COLLECTIVE_BEGIN {
            self.collective_begin = Some(now);
            return Ok(());
        }
        let call = references.archive.definitions.region(stack.top().region);
        let record = decode(id, payload, &call.name, references)?;
        let collective_begin =
            if id == RMA_COLLECTIVE_END { self.collective_begin.take() } else { None };

        let is_in_mpi_call = call.group == Group::Mpi;
        let depth = stack.depth();
        if depth != self.depth || !is_in_mpi_call {
            self.emit(now, stack);
        }
        self.depth = depth;
        self.start =
            if is_in_mpi_call { stack.enter_time(depth) } else { collective_begin.unwrap_or(now) };

        if payload.is_valid()
            && let Some(action) = record.action
        {
            self.actions.push((record.window, action));
            for &rank in record.partners.iter().flatten() {
                self.actions.push((record.window, OneSided::Partner(rank)));
            }
        }
        if !is_in_mpi_call || self.actions.len() > MAX_PENDING {
            self.emit(now, stack);
        }
        Ok(())
    }

    /// Must be called before each Leave. It emits the events unless a deeper call than theirs is
    /// left.
    pub fn before_leave(&mut self, now: Time, stack: &mut Stack) {
        if stack.depth() <= self.depth {
            self.emit(now, stack);
        }
    }

    /// Adds the pending events to the innermost call, as ending at `now`.
    pub fn emit(&mut self, now: Time, stack: &mut Stack) {
        for (window, action) in self.actions.drain(..) {
            let event = CommEvent::OneSided { window, action, start: self.start };
            stack.innermost().push_comm_event(now, event);
        }
    }
}

struct RmaRecord<'a> {
    window: CommId,
    /// `None` if the record has no bearing on epochs or transfers.
    action: Option<OneSided>,
    /// The group of a `Start` or `Post`. Empty for any other action.
    partners: &'a [Option<Rank>],
}

/// Decodes any RMA record but RmaCollectiveBegin. `call_name` is that of the call it is in.
fn decode<'a>(
    id: u8,
    payload: &mut Cursor,
    call_name: &str,
    references: &References<'a>,
) -> Result<RmaRecord<'a>, UndefinedWindow> {
    let read_window =
        |payload: &mut Cursor| references.window(payload.c32()).ok_or(UndefinedWindow);
    match id {
        RMA_COLLECTIVE_END => {
            let operation = payload.u8();
            let _sync_level = payload.c32();
            let window = read_window(payload)?;
            let action =
                if operation == COLLECTIVE_OP_BARRIER { Some(OneSided::Fence) } else { None };
            Ok(RmaRecord { window, action, partners: &[] })
        }
        RMA_GROUP_SYNC => {
            let sync_level = payload.c32();
            let window = read_window(payload)?;
            let group = references.group_members(payload.c32());
            let action = group_sync_action(call_name, sync_level);
            let partners = match action {
                Some(OneSided::Start | OneSided::Post) => group.unwrap_or_default(),
                _ => &[],
            };
            Ok(RmaRecord { window, action, partners })
        }
        _ => {
            let window = read_window(payload)?;
            Ok(RmaRecord { window, action: read_action(id, payload), partners: &[] })
        }
    }
}

/// RmaGroupSync stands for all four steps of general active target synchronisation, so only the
/// name of the call, such as `MPI_Win_post`, tells them apart.
fn group_sync_action(call_name: &str, sync_level: u32) -> Option<OneSided> {
    match call_name.rsplit('_').next()? {
        "start" => Some(OneSided::Start),
        "complete" => Some(OneSided::Complete),
        "post" => Some(OneSided::Post),
        "wait" => Some(OneSided::Wait),
        "test" if sync_level != SYNC_LEVEL_NONE => Some(OneSided::Wait),
        _ => None,
    }
}

/// Reads the fields after the window, for the records that start with one.
fn read_action(id: u8, payload: &mut Cursor) -> Option<OneSided> {
    let action = match id {
        RMA_WIN_CREATE => OneSided::Create { bytes: UNKNOWN_BYTES },
        RMA_WIN_DESTROY => OneSided::Free,
        RMA_REQUEST_LOCK | RMA_ACQUIRE_LOCK => {
            let target = payload.c32();
            let _lock_id = payload.c64();
            let lock_type = payload.u8();
            OneSided::Lock { target, is_exclusive: lock_type == LOCK_EXCLUSIVE }
        }
        RMA_RELEASE_LOCK => OneSided::Unlock { target: payload.c32() },
        RMA_PUT | RMA_GET => OneSided::Transfer {
            kind: if id == RMA_PUT { MessageKind::Put } else { MessageKind::Get },
            target: payload.c32(),
            bytes: payload.c64(),
            id: payload.c64(),
        },
        RMA_ATOMIC => {
            let target = payload.c32();
            let _atomic_type = payload.u8();
            let bytes_sent = payload.c64();
            let bytes_received = payload.c64();
            OneSided::Transfer {
                kind: MessageKind::Accumulate,
                target,
                bytes: bytes_sent.max(bytes_received),
                id: payload.c64(),
            }
        }
        RMA_OP_COMPLETE_BLOCKING | RMA_OP_COMPLETE_NON_BLOCKING => {
            OneSided::Done { id: payload.c64(), is_remote: false }
        }
        RMA_OP_COMPLETE_REMOTE => OneSided::Done { id: payload.c64(), is_remote: true },
        _ => return None,
    };
    Some(action)
}
