//! One-sided calls.

use super::bytes::Bytes;
use super::calls::Arguments;
use super::context::Context;
use crate::model::{CommId, Exchange, MessageKind, Oddity, OneSided};

const EXCLUSIVE: i32 = 2;

fn window(handle: u16, context: &mut Context) -> Option<CommId> {
    let window =
        context.handles.windows.get(&handle).copied().filter(|&id| id != CommId::UNDEFINED);
    if window.is_none() {
        context.report(Oddity::UnseenHandle);
    }
    window
}

fn emit(window: CommId, action: OneSided, context: &mut Context) {
    context.emit(context.end, Exchange::OneSided { window, action, start: context.start });
}

pub(super) fn created(call: &Arguments, context: &mut Context) {
    if let Some(window) = window(call.handle("win"), context) {
        // The tracer cuts the size to 32 bits.
        emit(window, OneSided::Create { bytes: (call.int("size") as u32).into() }, context);
    }
}

pub(super) fn transfer(kind: MessageKind, bytes: &[u8], context: &mut Context) {
    let (mut bytes, handle) = (Bytes(bytes), bytes.last_chunk().copied().unwrap_or_default());
    let (count, datatype, target) = (bytes.i32(), bytes.u16(), bytes.i32());
    if let Some(window) = window(u16::from_be_bytes(handle), context) {
        let bytes = context.bytes(count, datatype);
        emit(
            window,
            OneSided::Transfer { kind, target: target as u32, bytes, id: OneSided::NO_ID },
            context,
        );
    }
}

pub(super) fn synchronise(call: &Arguments, context: &mut Context) {
    let Some(window) = window(call.handle("win"), context) else {
        return;
    };
    let target = call.int("winrank") as u32;
    let action = match &call.layout.name["MPI_Win_".len()..] {
        "fence" => OneSided::Fence,
        "lock" | "unlock" if call.int("winrank") < 0 => return,
        "lock" => OneSided::Lock { target, is_exclusive: call.int("locktype") == EXCLUSIVE },
        "unlock" => OneSided::Unlock { target },
        "start" => OneSided::Start,
        "complete" => OneSided::Complete,
        "post" => OneSided::Post,
        "test" if call.int("flag") == 0 => return,
        "wait" | "test" => OneSided::Wait,
        _ => {
            context.handles.windows.remove(&call.handle("win"));
            OneSided::Free
        }
    };
    emit(window, action, context);
    if let OneSided::Start | OneSided::Post = action {
        let Some(group) =
            context.handles.group(call.handle("group"), context.definitions).map(<[_]>::to_vec)
        else {
            return context.report(Oddity::UnseenHandle);
        };
        group.into_iter().flatten().for_each(|rank| emit(window, OneSided::Partner(rank), context));
    }
}
