//! Runs the sources of waits among threads, for each process that has several.

use super::idle::{Fork, IdleWorkers};
use super::sleepers::Sleepers;
use super::sync_calls::{SyncCalls, SyncScanner};
use super::tasks::TaskEvents;
use super::{barriers, locks};
use crate::analysis::run::{Phases, Threads};
use crate::analysis::waits::detect::collector::Collector;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{AsyncSlice, AsyncSliceFamily, AsyncSliceKind, Lanes, Result};
use crate::store::Index;
use rayon::prelude::*;

pub(in crate::analysis::waits::detect) struct ThreadSources {
    processes: Vec<ProcessSources>,
}

impl ThreadSources {
    pub fn new(index: &Index, phases: &Phases, threads: &Threads) -> ThreadSources {
        let sources_of = |lanes: Lanes| ProcessSources {
            lanes,
            scanners: lanes.iter().filter_map(|lane| SyncScanner::new(index, lane)).collect(),
            task_events: TaskEvents::default(),
            idle_workers: IdleWorkers::new(index, lanes, phases, threads),
            sleepers: Sleepers::new(index, lanes),
        };
        let all = index.definitions.processes.iter().map(|process| process.lanes);
        ThreadSources { processes: all.filter(|lanes| lanes.len() > 1).map(sources_of).collect() }
    }

    pub fn has_any_process(&self) -> bool {
        !self.processes.is_empty()
    }

    /// Slices must come in time order.
    pub fn find<C: Collector>(&mut self, slice: &TimeSlice) -> Result<Vec<C>> {
        if self.processes.is_empty() {
            return Ok(Vec::new());
        }
        let is_wanted = |band: &AsyncSlice| band.kind != AsyncSliceKind::Team;
        let bands = slice.context.async_slices(AsyncSliceFamily::Threads, slice.span, is_wanted)?;
        let (forks, holds): (Vec<_>, Vec<_>) =
            bands.into_iter().partition(|band| band.kind == AsyncSliceKind::Fork);
        let mut forks: Vec<Fork> = forks.iter().map(Fork::of).collect();
        forks.sort_unstable_by_key(|fork| fork.lane);

        let find = |process: &mut ProcessSources| process.find(slice, &forks);
        let mut results: Vec<C> = self.processes.par_iter_mut().map(find).collect();
        results.push(locks::find(slice, holds)?);
        Ok(results)
    }
}

struct ProcessSources {
    lanes: Lanes,
    scanners: Vec<SyncScanner>,
    task_events: TaskEvents,
    idle_workers: Option<IdleWorkers>,
    sleepers: Sleepers,
}

impl ProcessSources {
    /// `all_forks` are those of all processes, sorted by lane.
    fn find<C: Collector>(&mut self, slice: &TimeSlice, all_forks: &[Fork]) -> C {
        let mut collector = C::default();
        self.find_in_barriers_and_tasks(slice, &mut collector);
        if let Some(idle_workers) = &mut self.idle_workers {
            let start = all_forks.partition_point(|fork| fork.lane.0 < self.lanes.start);
            let end = all_forks.partition_point(|fork| fork.lane.0 < self.lanes.end);
            idle_workers.find(slice, all_forks[start..end].to_vec(), &mut collector);
        }
        self.sleepers.find(slice, &mut collector);
        collector
    }

    fn find_in_barriers_and_tasks(&mut self, slice: &TimeSlice, collector: &mut impl Collector) {
        let by_lane: Vec<SyncCalls> =
            self.scanners.par_iter_mut().map(|scanner| scanner.scan(slice)).collect();
        self.task_events.advance(by_lane.iter().flat_map(|calls| &calls.task_events));
        for idle in by_lane.iter().flat_map(|calls| &calls.task_waits) {
            self.task_events.explain(idle, collector);
        }
        let members = by_lane.into_iter().flat_map(|calls| calls.barrier_members).collect();
        for member in barriers::find(members, slice.span.end, collector) {
            let found = self.scanners.binary_search_by_key(&member.lane, |scanner| scanner.lane);
            if let Ok(position) = found {
                self.scanners[position].mark_as_released(member.call);
            }
        }
    }
}
