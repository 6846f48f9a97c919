//! Adds the times of repaired clocks to an index, without reading the trace again.
//!
//! The lanes keep their events, and get new summaries. The buckets are matched once more, because guesses
//! and the filing of links depend on the times.

use super::builder::{IndexBuilder, Linked};
use super::lane_reading::Worker;
use super::workers::{self, catch_panic};
use crate::engine::session::Phase;
use crate::link::Bucket;
use crate::model::{ClockRepair, Diagnostics, LaneId, Result, Time};
use crate::store::{Index, LaneIndex, repair_lane, repair_local_links};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The part of the progress bar that stands for the lanes. The rest is matching.
const LANES_SHARE: f32 = 0.6;

pub(super) struct Repairer<'a> {
    builder: &'a IndexBuilder<'a>,
    repair: &'a ClockRepair,
    pub index: Index,
}

impl<'a> Repairer<'a> {
    pub fn new(builder: &'a IndexBuilder<'a>, repair: &'a ClockRepair) -> Repairer<'a> {
        Repairer { builder, repair, index: builder.index.for_repair(repair) }
    }

    /// Every process must call it, with its own links and buckets in the recorded times. Returns
    /// the time of the work that is divided among them.
    pub fn write(
        &self,
        workers: &mut [Worker],
        local: &[Linked],
        buckets: &[Bucket],
        of_definitions: &Diagnostics,
    ) -> Result<Duration> {
        let Repairer { builder, repair, index } = self;
        let group = builder.shard.group;
        self.report(0.0);

        let started = Instant::now();
        let own_lanes = catch_panic(|| self.write_lanes(workers));
        let mut parallel_time = started.elapsed();
        for (lane, lane_index) in group.all_gather_results(own_lanes)?.into_iter().flatten() {
            index.set_lane(lane, lane_index);
        }

        let started = Instant::now();
        let progress = |share| self.report(LANES_SHARE + (1.0 - LANES_SHARE) * share);
        let own_links = catch_panic(|| {
            self.write_local_links(workers, local)?;
            builder.match_buckets(index, Some(repair), workers, buckets, &progress)
        });
        parallel_time += started.elapsed();
        let mut linked = builder.gather(&[], own_links, of_definitions)?;
        linked.links.repair = Some(ClockRepair { is_applied: true, ..ClockRepair::clone(repair) });
        builder.finish(index, linked);
        Ok(parallel_time)
    }

    fn report(&self, share: f32) {
        (self.builder.report)(Phase::Repairing, share);
    }

    fn trace_end(&self) -> Time {
        let recorded = self.builder.index;
        let lanes = recorded.definitions.lanes.iter().zip(recorded.lane_infos());
        let ends = lanes
            .filter_map(|(lane, info)| Some(self.repair.clock(lane.rank).apply(info.lifetime?.1)));
        ends.max().unwrap_or_default()
    }

    /// Returns the lanes that the other processes need.
    fn write_lanes(&self, workers: &mut [Worker]) -> Result<Vec<(LaneId, LaneIndex)>> {
        let Repairer { repair, index, .. } = self;
        let IndexBuilder { index: recorded, cancel, .. } = *self.builder;
        let lanes = self.builder.own_lanes();
        let trace_end = self.trace_end();
        let done = AtomicUsize::new(0);
        let tick = || self.report(LANES_SHARE * done.load(Relaxed) as f32 / lanes.len() as f32);
        workers::run(workers, lanes.len(), &tick, |Worker { workspace, out, .. }, job| {
            let lane = lanes[job];
            let clock = repair.clock_of_lane(&index.definitions, lane);
            let repaired =
                repair_lane(&recorded.lane_index(lane), clock, trace_end, workspace, out, cancel)?;
            index.set_lane(lane, repaired);
            done.fetch_add(1, Relaxed);
            out.check()
        })?;
        for worker in workers {
            worker.out.flush()?;
        }
        Ok(self.builder.lanes_for_others(index))
    }

    fn write_local_links(&self, workers: &mut [Worker], local: &[Linked]) -> Result<()> {
        let Repairer { repair, index, .. } = self;
        let cancel = self.builder.cancel;
        let clock_of = |lane| repair.clock_of_lane(&index.definitions, lane);
        workers::run(workers, local.len(), &|| {}, |worker, job| {
            worker.diagnostics.merge(local[job].diagnostics.clone());
            repair_local_links(
                &local[job].links,
                clock_of,
                &mut worker.links,
                &mut worker.out,
                cancel,
            )
        })
    }
}
