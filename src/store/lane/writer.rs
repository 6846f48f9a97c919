//! Builds everything that the index holds for one lane, in one pass over its events.

use super::blocks::BlockWriter;
use super::column::ColumnAccumulator;
use super::index::{LaneIndex, LaneInfo, LaneUse};
use super::intervals::IntervalWriter;
use super::parallel::{self, Helper, Job};
use super::profile::ProfileAccumulator;
use super::pyramid::PyramidWriter;
use super::runs::RunWriter;
use super::totals::TotalsWriter;
use super::tracks::{Track, TrackWriter};
use crate::model::{
    Activity, AsyncSliceFamily, AsyncSliceKind, Batch, CounterInstanceId, Group, RegionId,
    RegionRole, Result, RoleSet, StackEvent, Time,
};
use crate::store::disk::{SegmentWriter, Series};
use rustc_hash::FxHashMap;

/// The writers get at most this many events at a time. They then find them in the processor's
/// cache, and can store sums between two pushes.
const EVENTS_PER_PUSH: usize = 1 << 14;

/// The buffers of a `LaneWriter`. They grow with the number of regions, so a worker keeps them from
/// lane to lane.
pub(crate) struct LaneWriterBuffers<'a> {
    roles: &'a [RegionRole],
    pub(super) activities: Vec<Activity>,
    pub(super) column: ColumnAccumulator,
    pub(super) profile: ProfileAccumulator,
    pub(super) pending_events: Vec<StackEvent>,
    pub(super) intervals: Option<IntervalWriter>,
}

impl<'a> LaneWriterBuffers<'a> {
    /// The lists have an entry for each region.
    pub fn new(groups: &[Group], roles: &'a [RegionRole]) -> LaneWriterBuffers<'a> {
        LaneWriterBuffers {
            roles,
            activities: roles.iter().map(|role| role.activity()).collect(),
            column: ColumnAccumulator::new(groups),
            profile: ProfileAccumulator::new(groups.len()),
            pending_events: Vec::new(),
            intervals: None,
        }
    }

    /// Makes its writers also store the profiles of intervals that have this many events.
    pub fn with_intervals(self, events_per_interval: Option<u64>) -> LaneWriterBuffers<'a> {
        let new_writer = |events| IntervalWriter::new(self.roles.len(), events);
        LaneWriterBuffers { intervals: events_per_interval.map(new_writer), ..self }
    }

    /// Lends the buffers, and a file, to the writer of another lane.
    pub fn as_helper<'h, 'o>(&'h mut self, out: &'h mut SegmentWriter<'o>) -> Helper<'h, 'o> {
        Helper { accumulator: &mut self.column, out }
    }
}

pub(crate) struct LaneWriter<'w, 'a> {
    blocks: BlockWriter,
    pyramid: PyramidWriter<'w>,
    intervals: Option<&'w mut IntervalWriter>,
    runs: RunWriter<'w>,
    roles: &'a [RegionRole],
    totals: TotalsWriter<'w>,
    tracks: FxHashMap<CounterInstanceId, TrackWriter>,
    /// A bit for each family of async slices that has occurred.
    slice_families: u8,
    file_strips: u8,
    /// The start of the first fork, and of the first team.
    first_fork: Time,
    first_team: Time,
    events: u64,
    lifetime: Option<(Time, Time)>,
}

impl<'w, 'a> LaneWriter<'w, 'a> {
    pub fn new(workspace: &'w mut LaneWriterBuffers<'a>) -> Self {
        LaneWriter {
            blocks: BlockWriter::default(),
            pyramid: PyramidWriter::new(&mut workspace.column, &mut workspace.pending_events),
            intervals: workspace.intervals.as_mut(),
            runs: RunWriter::new(&workspace.activities),
            roles: workspace.roles,
            totals: TotalsWriter::new(&mut workspace.profile),
            tracks: FxHashMap::default(),
            slice_families: 0,
            file_strips: 0,
            first_fork: Time::MAX,
            first_team: Time::MAX,
            events: 0,
            lifetime: None,
        }
    }

    /// Returns the number of stack events so far.
    pub fn stack_event_count(&self) -> u64 {
        self.blocks.event_count()
    }

    pub fn push(&mut self, batch: &Batch, out: &mut SegmentWriter) {
        for events in batch.stack_events.chunks(EVENTS_PER_PUSH) {
            self.pyramid.push(events, out);
            self.blocks.push(events, out);
            self.runs.push(events, out);
            self.totals.push(events, out);
            if let Some(intervals) = &mut self.intervals {
                intervals.push(events, out);
            }
        }
        self.push_all_but_stack_events(batch, out);
    }

    /// Does what `push` does, with a thread for each helper. It is for a large batch.
    pub fn push_with_helpers(
        &mut self,
        batch: &Batch,
        out: &mut SegmentWriter,
        helpers: &mut [Helper],
    ) -> Result<()> {
        let events = batch.stack_events;
        let stack: Vec<RegionId> =
            self.blocks.open_calls().iter().map(|call| call.region).collect();
        // The longest come first.
        let mut jobs = Vec::new();
        if let Some(intervals) = &mut self.intervals {
            jobs.push(job(events, |events, out| intervals.push(events, out)));
        }
        jobs.push(job(events, |events, out| self.blocks.push(events, out)));
        jobs.push(job(events, |events, out| self.totals.push(events, out)));
        jobs.push(job(events, |events, out| self.runs.push(events, out)));
        parallel::write(events, &stack, &mut self.pyramid, jobs, out, helpers)?;
        self.push_all_but_stack_events(batch, out);
        Ok(())
    }

    fn push_all_but_stack_events(&mut self, batch: &Batch, out: &mut SegmentWriter) {
        for sample in batch.samples {
            self.tracks.entry(sample.instance).or_default().push(sample.time, sample.value, out);
        }
        for slice in batch.async_slices {
            self.slice_families |= slice.kind.family().bit();
            if slice.kind.family() == AsyncSliceFamily::Files {
                self.file_strips = self.file_strips.max(slice.strip + 1);
            }
            let start = slice.endpoint.start.time;
            match slice.kind {
                AsyncSliceKind::Fork => self.first_fork = self.first_fork.min(start),
                AsyncSliceKind::Team => self.first_team = self.first_team.min(start),
                _ => {}
            }
        }
        self.events += batch.events;
        self.lifetime = batch.lifetime;
    }

    /// Makes the lane readable as far as it has been summarised. Writing can go on.
    pub fn snapshot(&mut self, out: &mut SegmentWriter) -> Result<LaneIndex> {
        self.flush(self.pyramid.summarised_until(), out)
    }

    /// Completes the lane. `trace_end` is a hint: summaries are made for zooms up to that length.
    pub fn finish(mut self, trace_end: Time, out: &mut SegmentWriter) -> Result<LaneIndex> {
        let last_time = self.last_time();
        self.pyramid.finish(trace_end.max(last_time), out);
        if self.stack_event_count() > 0 {
            self.totals.write_checkpoint(last_time + 1, out);
        }
        let tracks = self.finish_tracks(out);
        let intervals = self.intervals.as_mut().map(|writer| writer.finish(last_time, out));
        let index = self.flush(LaneInfo::COMPLETE, out)?;
        Ok(LaneIndex { intervals: intervals.unwrap_or_default(), tracks, ..index })
    }

    fn last_time(&self) -> Time {
        self.lifetime.map_or(Time::ZERO, |(_, last)| last)
    }

    fn usage(&self) -> LaneUse {
        let mut roles = RoleSet::default();
        for region in self.totals.regions() {
            roles.insert(self.roles[region.index()]);
        }
        let totals = &self.runs.totals;
        LaneUse {
            roles,
            region_count: self.totals.regions().count() as u32,
            times: totals.times,
            starts_own_team: self.first_fork <= self.first_team && self.first_team < Time::MAX,
            init_end: totals.init_end,
            finalize_start: totals.finalize_start,
        }
    }

    fn finish_tracks(&mut self, out: &mut SegmentWriter) -> Vec<(CounterInstanceId, Track)> {
        let mut tracks = Vec::new();
        for (instance, writer) in self.tracks.drain() {
            tracks.push((instance, writer.finish(out)));
        }
        tracks.sort_by_key(|(instance, _)| *instance);
        tracks
    }

    /// Writes all open chunks, and returns the lane without its intervals and tracks.
    fn flush(&mut self, readable_until: Time, out: &mut SegmentWriter) -> Result<LaneIndex> {
        let summaries = self.pyramid.snapshot(out);
        let long_calls = self.blocks.long_calls.snapshot(out);
        let blocks = self.blocks.snapshot_blocks(out);
        let runs = self.runs.snapshot(readable_until.min(self.last_time()), out);
        let totals = self.totals.snapshot(out);
        out.flush()?;

        let info = LaneInfo {
            events: self.events,
            depth: self.blocks.max_depth() as u32,
            lifetime: self.lifetime,
            mpi_ns: self.runs.totals.times.mpi_ns(),
            slice_families: self.slice_families,
            file_strips: self.file_strips,
            mark: readable_until,
        };
        Ok(LaneIndex {
            info,
            usage: self.usage(),
            clock: None,
            blocks,
            long_calls,
            open_calls: self.blocks.open_calls(),
            summaries,
            runs,
            totals,
            intervals: Series::default(),
            tracks: Vec::new(),
        })
    }
}

fn job<'j>(
    events: &'j [StackEvent],
    mut push: impl FnMut(&[StackEvent], &mut SegmentWriter) + Send + 'j,
) -> Job<'j> {
    Box::new(move |out| events.chunks(EVENTS_PER_PUSH).for_each(|events| push(events, out)))
}
