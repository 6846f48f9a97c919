//! Makes a stored lane readable under a repaired clock.
//!
//! Its events stay as they are, and their times are corrected on reading. What is added up from them
//! is made anew: the columns are others, and under a drift a scaled sum would not round as its calls do.

use super::blocks::Block;
use super::index::{LaneIndex, LaneInfo, LaneUse};
use super::pyramid::PyramidWriter;
use super::runs::RunWriter;
use super::totals::TotalsWriter;
use super::writer::LaneWriterBuffers;
use crate::model::{Cancel, ClockCorrection, Result, Time};
use crate::store::disk::SegmentWriter;

const EVENTS_PER_PUSH: usize = 4096;

/// `recorded` must be complete, and in the segments that `out` belongs to. `trace_end` is the
/// repaired time of the last event of any lane.
pub(crate) fn repair_lane(
    recorded: &LaneIndex,
    clock: ClockCorrection,
    trace_end: Time,
    buffers: &mut LaneWriterBuffers,
    out: &mut SegmentWriter,
    cancel: &Cancel,
) -> Result<LaneIndex> {
    let mut pyramid = PyramidWriter::new(&mut buffers.column, &mut buffers.pending_events);
    let mut runs = RunWriter::new(&buffers.activities);
    let mut totals = TotalsWriter::new(&mut buffers.profile);
    let mut blocks = recorded.blocks.reader(out.segments()).with_clock(Some(clock));
    let mut block = Block::default();
    let mut events = Vec::new();
    let mut has_more = true;
    while has_more {
        cancel.check()?;
        events.clear();
        while has_more && events.len() < EVENTS_PER_PUSH {
            has_more = block.load_next(&mut blocks, |_| true)?;
            events.append(&mut block.events);
        }
        pyramid.push(&events, out);
        runs.push(&events, out);
        totals.push(&events, out);
        if let Some(intervals) = &mut buffers.intervals {
            intervals.push(&events, out);
        }
    }

    let lifetime =
        recorded.info.lifetime.map(|(first, last)| (clock.apply(first), clock.apply(last)));
    let (_, last_time) = lifetime.unwrap_or_default();
    pyramid.finish(trace_end, out);
    if !recorded.blocks.is_empty() {
        totals.write_checkpoint(last_time + 1, out);
    }
    let intervals = buffers.intervals.as_mut().map(|writer| writer.finish(last_time, out));
    let run_series = runs.snapshot(last_time, out);
    let mut tracks = Vec::new();
    for (instance, track) in &recorded.tracks {
        tracks.push((*instance, track.repaired(clock, out)?));
    }
    Ok(LaneIndex {
        info: LaneInfo { lifetime, mpi_ns: runs.totals.times.mpi_ns(), ..recorded.info },
        usage: LaneUse {
            times: runs.totals.times,
            init_end: runs.totals.init_end,
            finalize_start: runs.totals.finalize_start,
            ..recorded.usage
        },
        clock: Some(clock),
        summaries: pyramid.snapshot(out),
        runs: run_series,
        totals: totals.snapshot(out),
        intervals: intervals.unwrap_or_default(),
        tracks,
        ..recorded.clone()
    })
}
