//! The three steps that fill an index. Each runs on all workers:
//!
//! 1. Read the lanes. Their calls go to the index, and their comm events into scratch buckets.
//! 2. Merge by time the comm events of each process that has several threads, into the buckets too.
//!    Link each process to its GPU.
//! 3. Match the sends, receives and collectives in each bucket.

use super::lane_reading::{LaneReading, Worker};
use super::process_group::Shard;
use super::workers;
use crate::engine::session::Phase;
use crate::import::{Source, TraceFiles};
use crate::link::{self, Bucket, GpuLinker, MatchContext, Matcher, Router};
use crate::model::{Cancel, ClockRepair, DiagnosticKind, Diagnostics, LaneId, Rank, Result};
use crate::store::{
    Budget, Index, LaneIndex, LaneWriterBuffers, LinkIndex, LinkWriter, Segments, Series,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The part of the progress bar that stands for reading. The rest is matching.
pub(super) const READING_SHARE: f32 = 0.85;
/// A smaller trace is decoded within a second, and gets no profiles of intervals.
const MIN_TRACE_BYTES_FOR_INTERVALS: u64 = 1536 << 20;
const EVENTS_PER_INTERVAL: u64 = 1 << 18;

/// Returns after how many events the lanes of a trace store a profile, if they do.
pub(super) fn events_per_interval(files: &TraceFiles) -> Option<u64> {
    (files.bytes >= MIN_TRACE_BYTES_FOR_INTERVALS).then_some(EVENTS_PER_INTERVAL)
}

pub(crate) struct IndexBuilder<'a> {
    pub source: &'a dyn Source,
    pub index: &'a Index,
    pub files: &'a TraceFiles,
    pub budget: Budget,
    pub cancel: &'a Cancel,
    /// Whether clocks that disagree are repaired.
    pub checks_clocks: bool,
    pub events_per_interval: Option<u64>,
    pub shard: &'a Shard<'a>,
    /// Is told, now and then, the share of the whole import that is done.
    pub report: &'a dyn Fn(Phase, f32),
}

/// What the other processes need from one process's steps 1 and 2.
#[derive(Serialize, Deserialize)]
pub(super) struct ReadResult {
    lanes: Vec<(LaneId, LaneIndex)>,
    buckets: Vec<Bucket>,
}

/// What one or more workers have written, and what they have found wrong.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Linked {
    pub links: LinkIndex,
    pub diagnostics: Diagnostics,
}

impl Linked {
    /// Completes what a worker has written. It can then start anew.
    pub fn take_from(worker: &mut Worker) -> Result<Linked> {
        let links = std::mem::replace(&mut worker.links, LinkWriter::new());
        let diagnostics = std::mem::take(&mut worker.diagnostics);
        Ok(Linked { links: links.finish(&mut worker.out)?, diagnostics })
    }

    pub fn add(&mut self, other: Linked) {
        self.links.merge(other.links);
        self.diagnostics.merge(other.diagnostics);
    }
}

impl<'a> IndexBuilder<'a> {
    pub(super) fn open_scratch(&self) -> Result<Segments> {
        if self.shard.is_shared() {
            self.index.shared_scratch()
        } else {
            self.index.scratch(self.budget.threads)
        }
    }

    /// Makes a worker for each segment that this process writes.
    pub(super) fn workers<'w>(&self, scratch: &'w Segments) -> Vec<Worker<'w>>
    where
        'a: 'w,
    {
        let index = self.index;
        let own = &self.shard.segments;
        let writers = index.segments.writers().zip(scratch.writers());
        let mut workers = Vec::new();
        for (out, scratch) in writers.take(own.end).skip(own.start) {
            workers.push(Worker {
                out,
                router: Router::new(&index.definitions, scratch),
                workspace: LaneWriterBuffers::new(&index.groups, &index.roles)
                    .with_intervals(self.events_per_interval),
                links: LinkWriter::new(),
                deferred: Vec::new(),
                correlations: Vec::new(),
                diagnostics: Diagnostics::default(),
            });
        }
        workers
    }

    /// Steps 1 and 2. Also returns each worker's links that stay within a process.
    pub(super) fn read(&self, workers: &mut [Worker]) -> Result<(ReadResult, Vec<Linked>)> {
        let own_lanes = self.own_lanes();
        self.read_lanes(workers, &own_lanes)?;
        self.merge_threads(workers)?;
        self.link_gpus(workers)?;

        let mut buckets = Vec::new();
        let mut local = Vec::new();
        for worker in workers {
            worker.router.finish(&mut buckets);
            worker.router.scratch.flush()?;
            local.push(Linked::take_from(worker)?);
        }
        Ok((ReadResult { lanes: self.lanes_for_others(self.index), buckets }, local))
    }

    /// Returns the lanes that this process has written, if any other needs them.
    pub(super) fn lanes_for_others(&self, index: &Index) -> Vec<(LaneId, LaneIndex)> {
        if !self.shard.is_shared() {
            return Vec::new();
        }
        let lanes = self.own_lanes().into_iter();
        lanes.map(|lane| (lane, LaneIndex::clone(&index.lane_index(lane)))).collect()
    }

    /// All lanes of a traced process are read in one place, because they share their MPI requests.
    pub(super) fn own_lanes(&self) -> Vec<LaneId> {
        let mut own = Vec::new();
        for (position, lane) in self.index.definitions.lanes.iter().enumerate() {
            if self.shard.owns(lane.rank.index()) {
                own.push(LaneId(position as u32));
            }
        }
        own
    }

    fn read_lanes(&self, workers: &mut [Worker], lanes: &[LaneId]) -> Result<()> {
        let reader = LaneReading::new(self.source, self.index, self.cancel);
        let tick = || {
            let share = reader.bytes_read.load(Relaxed) as f32 / self.files.bytes.max(1) as f32;
            (self.report)(Phase::Reading, READING_SHARE * share.min(1.0));
        };
        workers::run_with_idle(workers, lanes.len(), &tick, |worker, idle, job| {
            reader.read(lanes[job], worker, idle)
        })
    }

    fn merge_threads(&self, workers: &mut [Worker]) -> Result<()> {
        let mut deferred = Vec::new();
        for worker in workers.iter_mut() {
            worker.router.scratch.flush()?;
            deferred.append(&mut worker.deferred);
        }
        deferred.sort_by_key(|(lane, _)| *lane);
        let mut by_rank: BTreeMap<Rank, Vec<Series>> = BTreeMap::new();
        for (lane, comm_events) in deferred {
            let rank = self.index.definitions.lane(lane).rank;
            by_rank.entry(rank).or_default().push(comm_events);
        }

        let processes: Vec<_> = by_rank.into_iter().collect();
        let cancel = self.cancel;
        let tick = || (self.report)(Phase::Linking, READING_SHARE);
        workers::run(workers, processes.len(), &tick, |worker, job| {
            let (rank, lanes) = &processes[job];
            let diagnostics = link::merge_threads(*rank, lanes, &mut worker.router, cancel)?;
            worker.diagnostics.merge(diagnostics);
            Ok(())
        })
    }

    fn link_gpus(&self, workers: &mut [Worker]) -> Result<()> {
        let IndexBuilder { index, budget, cancel, .. } = *self;
        let mut by_rank = vec![Vec::new(); index.definitions.processes.len()];
        for (lane, series) in workers.iter_mut().flat_map(|worker| worker.correlations.drain(..)) {
            by_rank[index.definitions.lane(lane).rank.index()].push(series);
        }
        let lanes_of = |rank: usize| index.definitions.processes[rank].lanes;
        let own_ranks = (0..by_rank.len()).filter(|&rank| self.shard.owns(rank));
        let ranks: Vec<usize> =
            own_ranks.filter(|&rank| link::uses_gpu(index, lanes_of(rank))).collect();

        let tick = || (self.report)(Phase::Linking, READING_SHARE);
        workers::run(workers, ranks.len(), &tick, |worker, job| {
            let linker = GpuLinker {
                index,
                lanes: lanes_of(ranks[job]),
                correlations: &by_rank[ranks[job]],
                memory_bytes: budget.join_bytes(),
                cancel,
            };
            linker.write(&mut worker.links, &mut worker.out, &mut worker.router.scratch)
        })
    }

    /// Takes over the lanes that other processes have read, and joins the parts of each bucket.
    /// Returns the buckets that fall to this process.
    pub(super) fn own_buckets(&self, results: Vec<ReadResult>) -> Vec<Bucket> {
        let mut buckets: Vec<Bucket> = Vec::new();
        for result in results {
            for (lane, lane_index) in result.lanes {
                self.index.set_lane(lane, lane_index);
            }
            buckets.resize(result.buckets.len(), Bucket::default());
            for (bucket, part) in buckets.iter_mut().zip(result.buckets) {
                bucket.append(part);
            }
        }
        let filled = buckets.into_iter().filter(|bucket| bucket.records() > 0);
        let own = filled.enumerate().filter(|(job, _)| self.shard.owns(*job));
        own.map(|(_, bucket)| bucket).collect()
    }

    /// Step 3. With a `repair`, `index` must have the repaired times.
    pub(super) fn match_buckets(
        &self,
        index: &Index,
        repair: Option<&ClockRepair>,
        workers: &mut [Worker],
        buckets: &[Bucket],
        progress: &dyn Fn(f32),
    ) -> Result<Vec<Linked>> {
        let all_records: u64 = buckets.iter().map(Bucket::records).sum();
        let matched_records = AtomicU64::new(0);
        let tick = || progress(matched_records.load(Relaxed) as f32 / all_records.max(1) as f32);
        let IndexBuilder { budget, cancel, .. } = *self;
        workers::run(workers, buckets.len(), &tick, |worker, job| {
            let scratch = &mut worker.router.scratch;
            let bucket = match repair {
                Some(repair) => {
                    buckets[job].repaired(repair, &index.definitions, scratch, cancel)?
                }
                None => buckets[job].clone(),
            };
            let mut matcher = Matcher::new(MatchContext {
                index,
                links: &mut worker.links,
                out: &mut worker.out,
                scratch,
                diagnostics: &mut worker.diagnostics,
                memory_bytes: budget.join_bytes(),
                cancel,
            });
            matcher.match_bucket(&bucket)?;
            matched_records.fetch_add(bucket.records(), Relaxed);
            Ok(())
        })?;
        workers.iter_mut().map(Linked::take_from).collect()
    }

    /// Joins the links and diagnostics of all processes, and checks the trace as a whole.
    pub(super) fn gather(
        &self,
        local: &[Linked],
        matched: Result<Vec<Linked>>,
        of_definitions: &Diagnostics,
    ) -> Result<Linked> {
        let own = matched.map(|matched| Vec::from_iter(local.iter().cloned().chain(matched)));
        let mut all = Linked { diagnostics: of_definitions.clone(), ..Linked::default() };
        for part in self.shard.group.all_gather_results(own)?.into_iter().flatten() {
            all.add(part);
        }
        if self.index.lane_infos().iter().all(|lane| lane.events == 0) {
            all.diagnostics.report(DiagnosticKind::NoEvents, || "every lane".into());
        }
        Ok(all)
    }

    /// Fits the clocks, and completes the index of the recorded times. Returns any repair.
    pub(super) fn finish_recorded(&self, mut linked: Linked) -> Result<Option<ClockRepair>> {
        if self.checks_clocks {
            linked.links.repair =
                link::estimate_clocks(self.index, &linked.links, self.budget.threads, self.cancel)?;
        }
        let repair = linked.links.repair.clone();
        self.finish(self.index, linked);
        Ok(repair)
    }

    pub(super) fn finish(&self, index: &Index, Linked { links, mut diagnostics }: Linked) {
        if self.files.has_changed() {
            diagnostics
                .report(DiagnosticKind::TraceChanged, || self.files.path.display().to_string());
        }
        if let Some(repair) = &links.repair {
            let kind = if repair.is_applied {
                DiagnosticKind::ClocksRepaired
            } else {
                DiagnosticKind::ClocksDisagree
            };
            diagnostics.report(kind, || repair.finding.clone());
        }
        index.finish(links, diagnostics);
    }
}
