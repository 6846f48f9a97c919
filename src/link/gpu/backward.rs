//! With a GPU, PyTorch runs the backward pass on a thread of its own, and the main thread blocks
//! meanwhile. No call records that. It shows as a stretch in which only the other thread has events.

use crate::model::{Call, Cancel, EventPosition, GpuLink, GpuLinkKind, LaneId, Result, Span, Time};
use crate::store::Index;

/// The first and the last outermost call of one backward pass.
#[derive(Clone, Copy)]
struct Pass {
    first: Call,
    last: Call,
    /// When the thread has ended its call before.
    ready: Time,
}

/// Visits the links between the main thread and a thread that runs backward passes.
pub(super) fn link_passes(
    index: &Index,
    lane: LaneId,
    cancel: &Cancel,
    mut visit: impl FnMut(GpuLink),
) -> Result<()> {
    let main_lane = index.definitions.main_thread(lane);
    let main = index.lane(main_lane);
    let mut end_pass = |Pass { first, last, ready }| -> Result<()> {
        let blocked = match main.stack_at(first.start, cancel)?.last() {
            Some(&call) => EventPosition::entering(main_lane, call),
            None => EventPosition { lane: main_lane, ..EventPosition::default() },
        };
        visit(GpuLink {
            kind: GpuLinkKind::BackwardStart,
            from: EventPosition { time: first.start, ..blocked },
            to: EventPosition::entering(lane, first),
            ready,
            is_inferred: true,
        });
        visit(GpuLink {
            kind: GpuLinkKind::BackwardEnd,
            from: EventPosition { time: last.end, ..EventPosition::entering(lane, last) },
            to: EventPosition { time: last.end, ..blocked },
            ready: first.start,
            is_inferred: true,
        });
        Ok(())
    };

    let mut main_events = main.replay();
    let mut has_events_before = |time| main_events.advance(time, &mut |_| {}, |_| {});
    let (mut ready, _) = main.info().lifetime.unwrap_or_default();
    let mut open_pass: Option<Pass> = None;
    index.lane(lane).calls_in_order(Span::ALL, |call| {
        if call.depth > 0 {
            return cancel.check();
        }
        let has_main_resumed = has_events_before(call.start + 1)?;
        let is_main_busy = has_events_before(call.end)?;
        if let Some(pass) = open_pass.take_if(|_| has_main_resumed || is_main_busy) {
            end_pass(pass)?;
        }
        if !is_main_busy {
            let new_pass = Pass { first: call, last: call, ready: ready.min(call.start) };
            open_pass.get_or_insert(new_pass).last = call;
        }
        ready = call.end;
        Ok(())
    })?;
    open_pass.map_or(Ok(()), end_pass)
}
