//! Builds an index: reads the lanes, merges the threads of each process, and joins the buckets.

use super::protocol::Phase;
use super::together::Share;
use super::workers;
use crate::import::{Located, Source};
use crate::link::{self, Bucket, Deferred, Joiner, Process, Router};
use crate::model::{Batch, Cancel, Diagnostics, LaneId, Oddity, Rank, Repair, Result};
use crate::store::{
    Budget, Index, LaneIndex, LaneWriter, LinkIndex, LinkWriter, SegmentWriter, Series, Workspace,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

type IndexedLanes = Vec<(LaneId, LaneIndex)>;

/// A long lane becomes readable after this many steps, and then after every `SNAPSHOT_STEPS` more.
const FIRST_SNAPSHOT_STEPS: u64 = 1 << 20;
const SNAPSHOT_STEPS: u64 = 1 << 22;
/// The part of the progress bar that stands for reading; the rest is linking.
const READING_SHARE: f32 = 0.85;

pub(super) struct Loader<'a> {
    pub source: &'a dyn Source,
    pub index: &'a Index,
    pub trace: &'a Located,
    pub budget: Budget,
    pub cancel: &'a Cancel,
    /// The repair that `source` has applied.
    pub repair: Option<&'a Repair>,
    /// Where other processes build the same index.
    pub share: Option<&'a Share<'a>>,
}

struct Worker<'a> {
    out: SegmentWriter<'a>,
    router: Router<'a>,
    workspace: Workspace<'a>,
    links: LinkWriter,
    deferred: Vec<(LaneId, Series)>,
    diagnostics: Diagnostics,
}

impl<'a> Loader<'a> {
    pub fn run(&self, mut diagnostics: Diagnostics, report: &dyn Fn(Phase, f32)) -> Result<()> {
        let index = self.index;
        let scratch = self
            .share
            .map_or_else(|| index.scratch(self.budget.threads), |_| index.shared_scratch());
        self.agree(scratch.as_ref().map(drop).map_err(Clone::clone))?;
        let (scratch, own) =
            (scratch?, self.share.map_or(0..self.budget.threads, |share| share.segments.clone()));
        let worker = |(out, scratch)| Worker {
            out,
            router: Router::new(&index.definitions, scratch),
            workspace: Workspace::new(&index.groups),
            links: LinkWriter::new(),
            deferred: Vec::new(),
            diagnostics: Diagnostics::default(),
        };
        let mut workers: Vec<Worker> = index
            .segments
            .writers()
            .zip(scratch.writers())
            .take(own.end)
            .skip(own.start)
            .map(worker)
            .collect();
        let mut buckets: Vec<Bucket> = Vec::new();
        for (lanes, more) in self.divide(|| self.read(&mut workers, report))? {
            lanes.into_iter().for_each(|(lane, written)| index.set_lane(lane, written));
            buckets.resize(more.len(), Bucket::default());
            buckets.iter_mut().zip(more).for_each(|(bucket, more)| bucket.append(more));
        }
        let mut links = LinkIndex::default();
        for (more, found) in
            self.divide(|| self.join(workers, buckets, report))?.into_iter().flatten()
        {
            links.merge(more);
            diagnostics.merge(found);
        }
        if self.share.is_some_and(|share| !share.is_first()) {
            return Ok(());
        }
        drop(scratch);
        index.remove_shared_scratch();
        if index.lane_infos().iter().all(|lane| lane.events == 0) {
            diagnostics.report(Oddity::NoEvents, || "every lane".into());
        }
        if self.trace.has_changed() {
            diagnostics.report(Oddity::TraceChanged, || self.trace.path.display().to_string());
        }
        links.repair = match self.repair {
            Some(repair) => Some(Repair { is_applied: true, ..repair.clone() }),
            None => link::estimate_clocks(index, &links, self.cancel)?,
        };
        if let Some(Repair { finding, is_applied, .. }) = &links.repair {
            let oddity = if *is_applied { Oddity::ClocksRepaired } else { Oddity::ClocksDisagree };
            diagnostics.report(oddity, || finding.clone());
        }
        index.publish(links, diagnostics)
    }

    fn owns(&self, job: usize) -> bool {
        self.share.is_none_or(|share| share.owns(job))
    }

    fn agree<T: Serialize + DeserializeOwned>(&self, own: Result<T>) -> Result<Vec<T>> {
        match self.share {
            Some(share) => share.agree(own),
            None => own.map(|own| vec![own]),
        }
    }

    /// Does this process's part of a step, and returns the results of all.
    fn divide<T: Serialize + DeserializeOwned>(
        &self,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Vec<T>> {
        let started = Instant::now();
        let own = workers::guarded(work);
        self.share.iter().for_each(|share| {
            _ = share.divided_ns.fetch_add(started.elapsed().as_nanos() as u64, Relaxed)
        });
        self.agree(own)
    }

    /// All lanes of a process are read in one place.
    fn own_lanes(&self) -> Vec<LaneId> {
        let lanes = (0..).map(LaneId).zip(&self.index.definitions.lanes);
        lanes.filter(|(_, lane)| self.owns(lane.rank.index())).map(|(id, _)| id).collect()
    }

    /// Returns what other processes need: the lanes, and the buckets.
    fn read(
        &self,
        workers: &mut [Worker],
        report: &dyn Fn(Phase, f32),
    ) -> Result<(IndexedLanes, Vec<Bucket>)> {
        self.read_lanes(workers, report)?;
        self.merge_threads(workers, report)?;
        let mut buckets = Vec::new();
        for worker in workers.iter_mut() {
            worker.router.finish(&mut buckets);
            worker.router.scratch.flush()?;
        }
        let lanes = self.share.iter().flat_map(|_| self.own_lanes());
        Ok((
            lanes.map(|lane| (lane, LaneIndex::clone(&self.index.lane_index(lane)))).collect(),
            buckets,
        ))
    }

    fn read_lanes(&self, workers: &mut [Worker], report: &dyn Fn(Phase, f32)) -> Result<()> {
        let definitions = &self.index.definitions;
        let mut lanes_of_rank = vec![0; definitions.processes.len()];
        definitions.lanes.iter().for_each(|lane| lanes_of_rank[lane.rank.index()] += 1);
        let bytes = AtomicU64::new(0);
        let share = || (bytes.load(Relaxed) as f32 / self.trace.bytes.max(1) as f32).min(1.0);
        let tick = || report(Phase::Reading, READING_SHARE * share());
        let lanes = self.own_lanes();
        workers::run(workers, lanes.len(), &tick, |worker, job| {
            let is_alone = lanes_of_rank[definitions.lane(lanes[job]).rank.index()] == 1;
            self.read_lane(worker, lanes[job], is_alone, &bytes)
        })
    }

    /// The exchanges of a lane that `is_alone` in its process are routed at once.
    fn read_lane(
        &self,
        worker: &mut Worker,
        lane: LaneId,
        is_alone: bool,
        bytes: &AtomicU64,
    ) -> Result<()> {
        let Worker { out, router, workspace, links, .. } = worker;
        let definitions = &self.index.definitions;
        let mut writer = LaneWriter::new(workspace);
        let mut process = Process::new(definitions, definitions.lane(lane).rank);
        let mut deferred = Deferred::default();
        let mut snapshot_at = FIRST_SNAPSHOT_STEPS;
        let mut diagnostics = Diagnostics::default();
        self.source.read_lane(lane, &mut diagnostics, &mut |batch: &Batch| {
            self.cancel.check()?;
            writer.push(batch, out);
            batch.bands.iter().for_each(|band| links.band(band, out));
            match is_alone {
                true => process.push(batch.exchanges, router),
                false => deferred.push(batch.exchanges, router),
            }
            if writer.steps() >= snapshot_at {
                self.index.set_lane(lane, writer.snapshot(out)?);
                snapshot_at += SNAPSHOT_STEPS;
            }
            bytes.fetch_add(batch.bytes, Relaxed);
            out.check().and(router.scratch.check())
        })?;
        links.cut_bands(out);
        self.index.set_lane(lane, writer.finish(self.source.estimated_end(), out)?);
        worker.diagnostics.merge(diagnostics);
        worker.diagnostics.merge(process.finish(router));
        worker
            .deferred
            .extend(Some((lane, deferred.finish(router))).filter(|(_, s)| !s.is_empty()));
        Ok(())
    }

    fn merge_threads(&self, workers: &mut [Worker], report: &dyn Fn(Phase, f32)) -> Result<()> {
        let mut lanes = Vec::new();
        for worker in workers.iter_mut() {
            worker.router.scratch.flush()?;
            lanes.append(&mut worker.deferred);
        }
        lanes.sort_by_key(|(lane, _)| *lane);
        let mut by_rank: BTreeMap<Rank, Vec<Series>> = BTreeMap::new();
        for (lane, series) in lanes {
            by_rank.entry(self.index.definitions.lane(lane).rank).or_default().push(series);
        }
        let processes: Vec<_> = by_rank.into_iter().collect();
        let tick = || report(Phase::Linking, READING_SHARE);
        workers::run(workers, processes.len(), &tick, |worker, job| {
            let (rank, lanes) = &processes[job];
            let found = link::merge_threads(*rank, lanes, &mut worker.router, self.cancel)?;
            worker.diagnostics.merge(found);
            Ok(())
        })
    }

    fn join<'w>(
        &self,
        mut workers: Vec<Worker<'w>>,
        mut buckets: Vec<Bucket>,
        report: &dyn Fn(Phase, f32),
    ) -> Result<Vec<(LinkIndex, Diagnostics)>>
    where
        'a: 'w,
    {
        let mut jobs = 0..;
        buckets
            .retain(|bucket| bucket.records() > 0 && jobs.next().is_some_and(|job| self.owns(job)));
        let (done, all) = (AtomicU64::new(0), buckets.iter().map(Bucket::records).sum::<u64>());
        let share = || done.load(Relaxed) as f32 / all.max(1) as f32;
        let tick = || report(Phase::Linking, READING_SHARE + (1.0 - READING_SHARE) * share());
        workers::run(&mut workers, buckets.len(), &tick, |worker, job| {
            let writers = [&mut worker.out, &mut worker.router.scratch];
            let joiner = Joiner::new(
                self.index,
                &mut worker.links,
                writers,
                self.budget.join_bytes(),
                self.cancel,
                self.repair.is_some(),
            );
            worker.diagnostics.merge(joiner.join(&buckets[job])?);
            done.fetch_add(buckets[job].records(), Relaxed);
            Ok(())
        })?;
        workers
            .into_iter()
            .map(|mut worker| Ok((worker.links.finish(&mut worker.out)?, worker.diagnostics)))
            .collect()
    }
}
