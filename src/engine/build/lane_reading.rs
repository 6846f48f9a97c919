//! The first step of the import: reads a lane, stores its calls, and routes its comm events.

use crate::import::{Source, read_ahead};
use crate::link::{DeferredCorrelations, DeferredEvents, RequestTracker, Router};
use crate::model::{Batch, Cancel, Diagnostics, LaneId, Result};
use crate::store::{Index, LaneWriter, LaneWriterBuffers, LinkWriter, SegmentWriter, Series};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::Scope;

/// A long lane becomes readable after this many stack events, for an early first picture.
const FIRST_SNAPSHOT_EVENTS: u64 = 1 << 20;
/// After that, more of it becomes readable at this interval.
const EVENTS_PER_SNAPSHOT: u64 = 1 << 22;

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

/// A worker that has no lane of its own, and the scope in which threads may use its buffers.
struct Helper<'s, 'e, 'a> {
    scope: &'s Scope<'s, 'e>,
    worker: &'s mut Worker<'a>,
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

    pub fn read(&self, lane: LaneId, worker: &mut Worker) -> Result<()> {
        self.read_with(lane, worker, None)
    }

    /// Does the same on three threads: one decodes the trace, one stores the events, and one
    /// summarises them.
    pub fn read_in_pipeline(
        &self,
        lane: LaneId,
        worker: &mut Worker,
        helper: &mut Worker,
    ) -> Result<()> {
        std::thread::scope(|scope| {
            self.read_with(lane, worker, Some(Helper { scope, worker: helper }))
        })
    }

    fn read_with(&self, lane: LaneId, worker: &mut Worker, helper: Option<Helper>) -> Result<()> {
        let Worker { out, router, workspace, links, .. } = worker;
        let definitions = &self.index.definitions;
        let rank = definitions.lane(lane).rank;
        // One thread may complete a request that another has started. So only the comm events of a
        // process's sole lane can be routed as they are read.
        let is_sole_lane = self.lane_counts[rank.index()] == 1;

        let mut writer = LaneWriter::new(workspace);
        let is_pipeline = helper.is_some();
        if let Some(Helper { scope, worker }) = helper {
            writer.use_second_thread(scope, &mut worker.workspace, &mut worker.out);
        }
        let mut requests = RequestTracker::new(definitions, rank);
        let mut deferred = DeferredEvents::default();
        let mut correlations = DeferredCorrelations::default();
        let mut next_snapshot = FIRST_SNAPSHOT_EVENTS;
        let mut store = |batch: &Batch| {
            self.cancel.check()?;
            writer.push(batch, out);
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
        if is_pipeline {
            read_ahead(self.source, lane, &mut diagnostics, &mut store)?;
        } else {
            self.source.read_lane(lane, &mut diagnostics, &mut store)?;
        }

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
