//! Makes a stored lane readable under a repaired clock.
//!
//! Its events and summaries stay as they are, and their times are corrected on reading. Its sums of
//! durations are added up anew: under a drift, scaling them would not round as the single calls do.

use super::blocks::Block;
use super::index::{LaneIndex, LaneInfo, LaneUse};
use super::runs::RunWriter;
use super::totals::TotalsWriter;
use super::writer::LaneWriterBuffers;
use crate::model::{Cancel, ClockCorrection, Result, Span, Time};
use crate::store::disk::SegmentWriter;
use std::ops::RangeInclusive;

/// `recorded` must be complete, and in the segments that `out` belongs to.
pub(crate) fn repair_lane(
    recorded: &LaneIndex,
    clock: ClockCorrection,
    buffers: &mut LaneWriterBuffers,
    out: &mut SegmentWriter,
    cancel: &Cancel,
) -> Result<LaneIndex> {
    let mut runs = RunWriter::new(&buffers.activities);
    let mut totals = TotalsWriter::new(&mut buffers.profile);
    let mut blocks = recorded.blocks.reader(out.segments()).with_clock(Some(clock));
    let mut block = Block::default();
    while block.load_next(&mut blocks, |_| true)? {
        cancel.check()?;
        runs.push(&block.events, out);
        totals.push(&block.events, out);
        if let Some(intervals) = &mut buffers.intervals {
            intervals.push(&block.events, out);
        }
    }

    let lifetime =
        recorded.info.lifetime.map(|(first, last)| (clock.apply(first), clock.apply(last)));
    let (_, last_time) = lifetime.unwrap_or_default();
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
        runs: run_series,
        totals: totals.snapshot(out),
        intervals: intervals.unwrap_or_default(),
        tracks,
        ..recorded.clone()
    })
}

/// Moves the stored columns of one level to the nearest columns of a repaired clock. A summary is
/// only drawn, and is then off by at most half a column.
pub(super) struct MovedColumns {
    /// The recorded time in which the columns that are needed start.
    pub recorded: Span,
    clock: ClockCorrection,
    level: u32,
    /// The columns that the lane has events in.
    lifetime: RangeInclusive<i64>,
    /// The time in which the columns that are still wanted start.
    wanted: Span,
}

impl MovedColumns {
    pub fn new(clock: ClockCorrection, lane: LaneInfo, level: u32, wanted: Span) -> MovedColumns {
        let (first, last) = lane.lifetime.unwrap_or_default();
        let column_ns = 1 << level;
        let start = clock.recorded(wanted.start + -column_ns).max(clock.recorded(first));
        let end = clock.recorded(wanted.end + column_ns).min(clock.recorded(last + 1));
        let recorded = Span::new(Time(start.0 >> level << level), end);
        MovedColumns {
            recorded,
            clock,
            level,
            lifetime: first.0 >> level..=last.0 >> level,
            wanted,
        }
    }

    /// Must be given the stored columns in order. Returns `None` for one that is not wanted, or
    /// whose place is taken.
    pub fn place(&mut self, stored: i64) -> Option<i64> {
        let middle = Time((2 * stored + 1) << (self.level - 1));
        let nearest = self.clock.repaired(middle).0 >> self.level;
        let column = nearest.clamp(*self.lifetime.start(), *self.lifetime.end());
        if !self.wanted.contains(Time(column << self.level)) {
            return None;
        }
        self.wanted.start = Time((column + 1) << self.level);
        Some(column)
    }
}
