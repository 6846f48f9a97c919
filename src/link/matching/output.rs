//! Writes point-to-point messages to the index, and reports what is wrong with them.

use super::context::MatchContext;
use crate::link::records::{Channel, P2pRecord};
use crate::model::{DiagnosticKind, Endpoint, EventPosition, Message, MessageKind, UNKNOWN_BYTES};

/// A tracer stamps a send at most this late. A greater error is a fault of the clocks.
const MAX_STAMP_DELAY_NS: i64 = 1_000_000;

/// Writes a message whose receive names its send.
#[inline(always)]
pub(super) fn write_matched(context: &mut MatchContext, send: &P2pRecord, receive: &P2pRecord) {
    if send.bytes != receive.bytes && receive.bytes != UNKNOWN_BYTES {
        context.report(DiagnosticKind::SizeMismatch, send);
    }
    if runs_backwards(send, receive) {
        write_backwards(context, *send, receive.endpoint);
        return;
    }
    let message = to_message(send, Some(send.endpoint), Some(receive.endpoint));
    context.links.message(message, context.out);
}

/// Writes a message whose receive is a guess. One that runs backwards is evidence for a repair of
/// the clocks, and if it still does after the repair, it is wrong.
pub(super) fn write_inferred(context: &mut MatchContext, send: &P2pRecord, receive: &P2pRecord) {
    if context.index.has_repaired_clocks && runs_backwards(send, receive) {
        write_unmatched_send(context, send);
        return;
    }
    context.report(DiagnosticKind::InferredReceives, send);
    if runs_backwards(send, receive) {
        context.report(DiagnosticKind::BackwardsMessages, send);
    }
    let message = to_message(send, Some(send.endpoint), Some(receive.endpoint));
    context.links.message(Message { is_inferred: true, ..message }, context.out);
}

#[inline(never)]
pub(super) fn write_unmatched_send(context: &mut MatchContext, send: &P2pRecord) {
    context.report(DiagnosticKind::MissingReceives, send);
    context.links.message(to_message(send, Some(send.endpoint), None), context.out);
}

#[inline(never)]
pub(super) fn write_unmatched_receive(context: &mut MatchContext, receive: &P2pRecord) {
    context.report(DiagnosticKind::MissingSends, receive);
    context.links.message(to_message(receive, None, Some(receive.endpoint)), context.out);
}

#[inline(always)]
fn runs_backwards(send: &P2pRecord, receive: &P2pRecord) -> bool {
    receive.endpoint.finish.time < send.endpoint.start.time
}

/// Writes a message that arrives before it is sent.
///
/// Under repaired clocks, a send that is stamped outside any call was probably stamped late. It is
/// moved to the time of the arrival, which changes the times of no call.
#[cold]
fn write_backwards(context: &mut MatchContext, send: P2pRecord, receive: Endpoint) {
    let stamp = send.endpoint.start;
    let arrival = receive.finish.time;
    let is_outside_calls = stamp.open_calls == 0 && send.endpoint.finish == stamp;
    let is_late_stamp = context.index.has_repaired_clocks
        && is_outside_calls
        && stamp.time - arrival <= MAX_STAMP_DELAY_NS;
    let send_endpoint = if is_late_stamp {
        context.report(DiagnosticKind::LateSendStamps, &send);
        Endpoint::at(EventPosition { time: arrival, ..stamp })
    } else {
        context.report(DiagnosticKind::BackwardsMessages, &send);
        send.endpoint
    };
    context.links.message(to_message(&send, Some(send_endpoint), Some(receive)), context.out);
}

/// Returns a message with the channel and size of `record`.
#[inline(always)]
fn to_message(record: &P2pRecord, send: Option<Endpoint>, receive: Option<Endpoint>) -> Message {
    let Channel { from, to, comm, tag } = record.channel;
    Message {
        from,
        to,
        comm,
        tag,
        bytes: if record.bytes == UNKNOWN_BYTES { 0 } else { record.bytes },
        send,
        receive,
        kind: MessageKind::TwoSided,
        is_inferred: false,
        sparsity: 0,
    }
}
