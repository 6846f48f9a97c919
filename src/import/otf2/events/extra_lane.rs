//! Reads an extra lane: the calls that do not nest with the others of their location.

use crate::import::Sink;
use crate::import::nesting::Nesting;
use crate::import::otf2::archive::Archive;
use crate::import::otf2::pairing::MovedCall;
use crate::model::{Batch, DiagnosticKind, Diagnostics, LaneId, Result, Time, units};

const CALLS_PER_BATCH: usize = 4096;

pub(super) fn read_extra_lane(
    archive: &Archive,
    lane: LaneId,
    calls: &[MovedCall],
    diagnostics: &mut Diagnostics,
    sink: Sink,
) -> Result<()> {
    let mut clock_offsets = archive.read_clock_offsets(lane);
    let mut time_of = |timestamp| archive.timer.time(clock_offsets.global_tick(timestamp));
    let mut nesting = Nesting::new(lane);
    let mut first_time = None;
    let mut now = Time::ZERO;
    for batch_calls in calls.chunks(CALLS_PER_BATCH) {
        for call in batch_calls {
            now = now.max(time_of(call.start).unwrap_or(now));
            first_time.get_or_insert(now);
            nesting.enter(now, call.region);
            diagnostics.report(DiagnosticKind::CrossingCalls, || {
                format!("{} at {}", archive.definitions.lane_title(lane), units::instant(now, 1))
            });
            now = now.max(time_of(call.end).unwrap_or(now));
            nesting.pop(now);
        }
        let (stack_events, _) = nesting.stack.batch();
        sink(&Batch {
            stack_events,
            events: stack_events.len() as u64,
            lifetime: first_time.map(|first| (first, now)),
            ..Batch::default()
        })?;
        nesting.stack.start_batch();
    }
    Ok(())
}
