//! The first step of the import: reads a lane, stores its calls, and routes its comm events.

use super::workers::IdleWorkers;
use crate::import::{Source, read_ahead};
use crate::link::{DeferredCorrelations, DeferredEvents, RequestTracker, Router};
use crate::model::{Batch, Cancel, Diagnostics, LaneId, Result};
use crate::store::{
    Helper, Index, LaneWriter, LaneWriterBuffers, LinkWriter, SegmentWriter, Series,
};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A long lane becomes readable after this many stack events, for an early first picture.
const FIRST_SNAPSHOT_EVENTS: u64 = 1 << 20;
/// After that, more of it becomes readable at this interval.
const EVENTS_PER_SNAPSHOT: u64 = 1 << 22;
/// A batch with fewer stack events is stored by one thread.
const MIN_SHARED_EVENTS: usize = 1 << 15;
/// With this many, storing a lane keeps up with decoding it, which one thread must do.
const MAX_HELPERS: usize = 7;

/// The files and buffers of one thread.
pub(super) struct Worker<'a> {
    pub out: SegmentWriter<'a>,
    pub router: Router<'a>,
    pub workspace: LaneWriterBuffers<'a>,
    pub links: LinkWriter,
    /// The comm events that wait to be merged with those of the other threads of their process.
    pub deferred: Vec<(LaneId, Series)>,
    pub correlations: Vec<(LaneId, Series)>,
    pub diagnostics: Diagnostics,
}

/// What all workers share.
pub(super) struct LaneReading<'a> {
    source: &'a dyn Source,
    index: &'a Index,
    cancel: &'a Cancel,
    /// The number of lanes of each traced process.
    lane_counts: Vec<usize>,
    pub bytes_read: AtomicU64,
}

impl<'a> LaneReading<'a> {
    pub fn new(source: &'a dyn Source, index: &'a Index, cancel: &'a Cancel) -> LaneReading<'a> {
        let mut lane_counts = vec![0; index.definitions.processes.len()];
        for lane in &index.definitions.lanes {
            lane_counts[lane.rank.index()] += 1;
        }
        LaneReading { source, index, cancel, lane_counts, bytes_read: AtomicU64::new(0) }
    }

    /// While there are idle workers, one thread decodes a long lane, and several store it.
    pub fn read(
        &self,
        lane: LaneId,
        worker: &mut Worker,
        idle: &IdleWorkers<Worker>,
    ) -> Result<()> {
        let Worker { out, router, workspace, links, .. } = worker;
        let definitions = &self.index.definitions;
        let rank = definitions.lane(lane).rank;
        // One thread may complete a request that another has started. So only the comm events of a
        // process's sole lane can be routed as they are read.
        let is_sole_lane = self.lane_counts[rank.index()] == 1;

        let mut writer = LaneWriter::new(workspace);
        let mut requests = RequestTracker::new(definitions, rank);
        let mut deferred = DeferredEvents::default();
        let mut correlations = DeferredCorrelations::default();
        let mut next_snapshot = FIRST_SNAPSHOT_EVENTS;
        let mut store = |batch: &Batch| {
            self.cancel.check()?;
            push_shared(&mut writer, batch, out, idle)?;
            for slice in batch.async_slices {
                links.async_slice(slice, out);
            }
            if is_sole_lane {
                requests.push(batch.comm_events, router);
            } else {
                deferred.push(batch.comm_events, router);
            }
            correlations.push(batch.correlations, &mut router.scratch);
            if writer.stack_event_count() >= next_snapshot {
                self.index.set_lane(lane, writer.snapshot(out)?);
                next_snapshot += EVENTS_PER_SNAPSHOT;
            }
            self.bytes_read.fetch_add(batch.bytes, Relaxed);
            out.check()?;
            router.scratch.check()
        };
        let mut diagnostics = Diagnostics::default();
        read_ahead(self.source, lane, &mut diagnostics, || !idle.is_empty(), &mut store)?;

        links.cut_async_slices(out);
        self.index.set_lane(lane, writer.finish(self.source.estimated_end(), out)?);
        worker.diagnostics.merge(diagnostics);
        worker.diagnostics.merge(requests.finish(router)?);
        let deferred = deferred.finish(router);
        if !deferred.is_empty() {
            worker.deferred.push((lane, deferred));
        }
        let correlations = correlations.finish(&mut router.scratch);
        if !correlations.is_empty() {
            worker.correlations.push((lane, correlations));
        }
        Ok(())
    }
}

fn push_shared(
    writer: &mut LaneWriter,
    batch: &Batch,
    out: &mut SegmentWriter,
    idle: &IdleWorkers<Worker>,
) -> Result<()> {
    if batch.stack_events.len() < MIN_SHARED_EVENTS || idle.is_empty() {
        writer.push(batch, out);
        return Ok(());
    }
    idle.lend(MAX_HELPERS, |workers| {
        let helpers = workers.iter_mut().map(|worker| worker.workspace.as_helper(&mut worker.out));
        let mut helpers: Vec<Helper> = helpers.collect();
        writer.push_with_helpers(batch, out, &mut helpers)
    })
}
