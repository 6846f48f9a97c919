//! Fills an index, in three steps that each run on all workers:
//!
//! 1. Read the lanes. Their calls go to the index, and their comm events into scratch buckets.
//! 2. Merge by time the comm events of each process that has several threads, into the buckets too.
//!    Link each process to its GPU.
//! 3. Match the sends, receives and collectives in each bucket.

use super::lane_reading::{LaneReading, Worker};
use super::process_group::Shard;
use super::workers::{self, catch_panic};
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
use std::time::{Duration, Instant};

/// The part of the progress bar that stands for reading. The rest is matching.
const READING_SHARE: f32 = 0.85;
/// A smaller trace is decoded within a second, and gets no profiles of intervals.
const MIN_TRACE_BYTES_FOR_INTERVALS: u64 = 1536 << 20;
const EVENTS_PER_INTERVAL: u64 = 1 << 18;

/// Returns after how many events the lanes of a trace store a profile, if they do.
pub(super) fn events_per_interval(files: &TraceFiles) -> Option<u64> {
    (files.bytes >= MIN_TRACE_BYTES_FOR_INTERVALS).then_some(EVENTS_PER_INTERVAL)
}

/// Which times a source gives.
#[derive(Clone, Copy)]
pub(crate) enum Times<'a> {
    Recorded,
    Repaired(&'a ClockRepair),
    Predicted,
}

pub(crate) struct IndexBuilder<'a> {
    pub source: &'a dyn Source,
    pub index: &'a Index,
    pub files: &'a TraceFiles,
    pub budget: Budget,
    pub cancel: &'a Cancel,
    pub times: Times<'a>,
    pub events_per_interval: Option<u64>,
    pub shard: &'a Shard<'a>,
    /// Is told, now and then, the share of the whole import that is done.
    pub report: &'a dyn Fn(Phase, f32),
}

/// What the other processes need from one process's steps 1 and 2.
#[derive(Serialize, Deserialize)]
struct ReadResult {
    lanes: Vec<(LaneId, LaneIndex)>,
    buckets: Vec<Bucket>,
}

/// What rank 0 needs from one worker's step 3.
#[derive(Serialize, Deserialize)]
struct MatchResult {
    links: LinkIndex,
    diagnostics: Diagnostics,
}

impl<'a> IndexBuilder<'a> {
    /// Builds and publishes the index. `diagnostics` are those of the definitions. Returns the time
    /// of the work that is divided among the processes.
    pub fn build(&self, mut diagnostics: Diagnostics) -> Result<Duration> {
        let group = self.shard.group;
        let scratch = group.all_succeed(self.open_scratch())?;
        let mut workers = self.workers(&scratch);

        let started = Instant::now();
        let own_result = catch_panic(|| self.read(&mut workers));
        let mut parallel_time = started.elapsed();
        let buckets = self.combine(group.all_gather_results(own_result)?);

        let started = Instant::now();
        let own_results = catch_panic(|| self.match_buckets(workers, buckets));
        parallel_time += started.elapsed();
        let mut links = LinkIndex::default();
        for result in group.all_gather_results(own_results)?.into_iter().flatten() {
            links.merge(result.links);
            diagnostics.merge(result.diagnostics);
        }

        drop(scratch);
        if group.rank() == 0 {
            self.index.remove_shared_scratch();
            self.publish(links, diagnostics)?;
        }
        Ok(parallel_time)
    }

    fn open_scratch(&self) -> Result<Segments> {
        if self.shard.is_shared() {
            self.index.shared_scratch()
        } else {
            self.index.scratch(self.budget.threads)
        }
    }

    /// Makes a worker for each segment that this process writes.
    fn workers<'w>(&self, scratch: &'w Segments) -> Vec<Worker<'w>>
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

    /// Steps 1 and 2.
    fn read(&self, workers: &mut [Worker]) -> Result<ReadResult> {
        let own_lanes = self.own_lanes();
        self.read_lanes(workers, &own_lanes)?;
        self.merge_threads(workers)?;
        self.link_gpus(workers)?;

        let mut result = ReadResult { lanes: Vec::new(), buckets: Vec::new() };
        for worker in workers {
            worker.router.finish(&mut result.buckets);
            worker.router.scratch.flush()?;
        }
        if self.shard.is_shared() {
            for lane in own_lanes {
                result.lanes.push((lane, LaneIndex::clone(&self.index.lane_index(lane))));
            }
        }
        Ok(result)
    }

    /// All lanes of a traced process are read in one place, because they share their MPI requests.
    fn own_lanes(&self) -> Vec<LaneId> {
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
        let (pairs, _) = workers.as_chunks_mut::<2>();
        if lanes.len() <= pairs.len() {
            return workers::run(pairs, lanes.len(), &tick, |[worker, helper], job| {
                reader.read_in_pipeline(lanes[job], worker, helper)
            });
        }
        workers::run(workers, lanes.len(), &tick, |worker, job| reader.read(lanes[job], worker))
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
    fn combine(&self, results: Vec<ReadResult>) -> Vec<Bucket> {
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
        buckets
    }

    /// Step 3, for the buckets that fall to this process.
    fn match_buckets<'w>(
        &self,
        mut workers: Vec<Worker<'w>>,
        all_buckets: Vec<Bucket>,
    ) -> Result<Vec<MatchResult>>
    where
        'a: 'w,
    {
        let filled = all_buckets.into_iter().filter(|bucket| bucket.records() > 0);
        let mut buckets = Vec::new();
        for (job, bucket) in filled.enumerate() {
            if self.shard.owns(job) {
                buckets.push(bucket);
            }
        }

        let all_records: u64 = buckets.iter().map(Bucket::records).sum();
        let matched_records = AtomicU64::new(0);
        let tick = || {
            let share = matched_records.load(Relaxed) as f32 / all_records.max(1) as f32;
            (self.report)(Phase::Linking, READING_SHARE + (1.0 - READING_SHARE) * share);
        };
        let IndexBuilder { index, budget, cancel, times, .. } = *self;
        workers::run(&mut workers, buckets.len(), &tick, |worker, job| {
            let mut matcher = Matcher::new(MatchContext {
                index,
                links: &mut worker.links,
                out: &mut worker.out,
                scratch: &mut worker.router.scratch,
                diagnostics: &mut worker.diagnostics,
                memory_bytes: budget.join_bytes(),
                cancel,
                has_repaired_clocks: matches!(times, Times::Repaired(_)),
            });
            matcher.match_bucket(&buckets[job])?;
            matched_records.fetch_add(buckets[job].records(), Relaxed);
            Ok(())
        })?;

        let mut results = Vec::new();
        for mut worker in workers {
            let links = worker.links.finish(&mut worker.out)?;
            results.push(MatchResult { links, diagnostics: worker.diagnostics });
        }
        Ok(results)
    }

    /// Checks the trace as a whole, fits its clocks, and makes the index visible in the cache.
    fn publish(&self, mut links: LinkIndex, mut diagnostics: Diagnostics) -> Result<()> {
        if self.index.lane_infos().iter().all(|lane| lane.events == 0) {
            diagnostics.report(DiagnosticKind::NoEvents, || "every lane".into());
        }
        if self.files.has_changed() {
            diagnostics
                .report(DiagnosticKind::TraceChanged, || self.files.path.display().to_string());
        }
        links.repair = match self.times {
            Times::Repaired(repair) => Some(ClockRepair { is_applied: true, ..repair.clone() }),
            Times::Recorded => link::estimate_clocks(self.index, &links, self.cancel)?,
            Times::Predicted => None,
        };
        if let Some(repair) = &links.repair {
            let kind = if repair.is_applied {
                DiagnosticKind::ClocksRepaired
            } else {
                DiagnosticKind::ClocksDisagree
            };
            diagnostics.report(kind, || repair.finding.clone());
        }
        self.index.publish(links, diagnostics)
    }
}
