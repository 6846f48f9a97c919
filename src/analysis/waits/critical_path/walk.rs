//! Finds the critical path by walking back in time from the last event.
//!
//! At the end of a wait, the path moves to the lane that was waited for. Where a thread begins, or
//! a stream or helper thread is in no call, it moves to the main thread of the process. So it
//! reaches time zero without a gap.

use super::profile::profile_of;
use crate::analysis::query::QueryContext;
use crate::analysis::run::{ThreadKind, Threads};
use crate::analysis::waits::stored::{Page, PathChunk, PathSegment, SEGMENTS_PER_CHUNK, Waits};
use crate::model::{LaneId, Result, Span, Time};
use crate::store::{Blob, SegmentWriter, Segments, read_waits};
use rayon::prelude::*;

/// Writes the path to `out`, and returns its chunks in time order.
pub(super) fn walk_back(
    context: &QueryContext,
    waits: &Waits,
    out: &mut SegmentWriter,
) -> Result<Vec<PathChunk>> {
    let Some((end, lane)) = last_event(context) else { return Ok(Vec::new()) };
    let pages = &waits.root.pages;
    let meter = context.progress_meter(pages.len() as u64);
    let mut walker = Walker::start_at(context, waits.threads(), lane, end, out)?;
    // The walk is serial, but a page for each thread can be decoded at once.
    for batch in pages.rchunks(rayon::current_num_threads()) {
        meter.add(batch.len() as u64)?;
        let decoded: Vec<Vec<WaitEnd>> = batch
            .par_iter()
            .map(|page| read_wait_ends(page, &waits.segments))
            .collect::<Result<_>>()?;
        for wait in decoded.iter().flatten().rev() {
            walker.visit(wait)?;
        }
    }
    walker.finish()
}

fn last_event(context: &QueryContext) -> Option<(Time, LaneId)> {
    let infos = context.index.lane_infos();
    let last_event_of = |lane: LaneId| {
        let (_, last) = infos[lane.index()].lifetime?;
        Some((last, context.definitions().base_lane(lane)))
    };
    context.definitions().drawn_lanes().iter().filter_map(last_event_of).max()
}

/// What the walk needs to know about a wait.
struct WaitEnd {
    lane: LaneId,
    start: Time,
    time: Time,
    partner: LaneId,
    is_inferred: bool,
}

fn read_wait_ends(page: &Page, files: &Segments) -> Result<Vec<WaitEnd>> {
    let mut ends = Vec::with_capacity(page.waits.count() as usize);
    let every_chunk = |_: &_| true;
    read_waits(&page.waits, files, every_chunk, |explained| {
        let wait = explained.wait;
        if wait.kind.is_for_tracer() {
            return;
        }
        ends.push(WaitEnd {
            lane: wait.lane,
            start: wait.start,
            time: wait.end(),
            partner: wait.partner,
            is_inferred: wait.is_inferred,
        });
    })?;
    Ok(ends)
}

struct Walker<'a, 'files> {
    context: &'a QueryContext<'a>,
    threads: &'a Threads,
    out: &'a mut SegmentWriter<'files>,
    /// The lane that the path is on.
    lane: LaneId,
    /// When the path leaves that lane. Everything later is done.
    now: Time,
    /// The lane was idle before this time. It is zero for a main thread, and for a team's worker
    /// or a stream whose idle time is among the waits.
    busy_since: Time,
    /// The segments of the open chunk, the latest first.
    segments: Vec<PathSegment>,
    /// The number of moves in the open chunk that rest on inferred waits.
    inferred_moves: u64,
    /// The finished chunks, the latest first.
    chunks: Vec<PathChunk>,
}

impl<'a, 'files> Walker<'a, 'files> {
    fn start_at(
        context: &'a QueryContext<'a>,
        threads: &'a Threads,
        lane: LaneId,
        now: Time,
        out: &'a mut SegmentWriter<'files>,
    ) -> Result<Self> {
        let mut walker = Walker {
            context,
            threads,
            out,
            lane,
            now,
            busy_since: Time::ZERO,
            segments: Vec::new(),
            inferred_moves: 0,
            chunks: Vec::new(),
        };
        walker.move_to(lane, now)?;
        Ok(walker)
    }

    /// Moves to the partner of a wait, if the wait is on the path. Waits must come the latest
    /// first.
    #[inline]
    fn visit(&mut self, wait: &WaitEnd) -> Result<()> {
        if wait.start >= self.now {
            return Ok(());
        }
        // With an error of the clocks, the path can come to a lane just before its wait ends.
        let time = wait.time.min(self.now);
        let may_be_on_path = wait.lane == self.lane
            || (time < self.busy_since && wait.lane == self.main_thread(self.lane));
        if !may_be_on_path {
            return Ok(());
        }
        self.leave_thread_if_idle_at(time)?;
        if wait.lane == self.lane {
            if wait.is_inferred {
                self.inferred_moves += 1;
            }
            self.move_to(wait.partner, time)?;
        }
        Ok(())
    }

    /// Extends the path to time zero, and returns its chunks in time order.
    fn finish(mut self) -> Result<Vec<PathChunk>> {
        self.leave_thread_if_idle_at(Time::ZERO)?;
        self.move_to(self.lane, Time::ZERO)?;
        self.end_chunk()?;
        self.chunks.reverse();
        Ok(self.chunks)
    }

    fn leave_thread_if_idle_at(&mut self, time: Time) -> Result<()> {
        if time < self.busy_since {
            self.move_to(self.main_thread(self.lane), self.busy_since)?;
        }
        Ok(())
    }

    /// Records the segment from `time` until now on the current lane, and goes on from `time` on
    /// `lane`.
    fn move_to(&mut self, lane: LaneId, time: Time) -> Result<()> {
        if time < self.now {
            self.segments.push((self.lane, Span::new(time, self.now)));
        }
        self.lane = lane;
        self.now = time;
        self.busy_since = match self.threads.kind(lane) {
            _ if lane == self.main_thread(lane) => Time::ZERO,
            ThreadKind::Main | ThreadKind::TeamWorker | ThreadKind::Driven => Time::ZERO,
            ThreadKind::Independent => self.threads.available(lane).start.min(time),
            ThreadKind::Helper => self.context.index.lane(lane).busy_since(time)?,
        };
        if self.segments.len() == SEGMENTS_PER_CHUNK {
            self.end_chunk()?;
        }
        Ok(())
    }

    fn end_chunk(&mut self) -> Result<()> {
        let mut segments = std::mem::take(&mut self.segments);
        segments.reverse();
        let Some(span) = segments.iter().map(|(_, span)| *span).reduce(Span::hull) else {
            return Ok(());
        };
        self.chunks.push(PathChunk {
            span,
            segment_count: segments.len(),
            inferred_moves: std::mem::take(&mut self.inferred_moves),
            segments: Blob::write(&segments, self.out)?,
            profile: Blob::write(&profile_of(self.context, segments)?, self.out)?,
        });
        Ok(())
    }

    fn main_thread(&self, lane: LaneId) -> LaneId {
        self.context.definitions().main_thread(lane)
    }
}
