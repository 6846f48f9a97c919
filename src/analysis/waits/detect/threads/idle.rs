//! Idle threads: outside parallel regions, a team's workers wait for their master to fork.

use crate::analysis::run::{Phases, ThreadKind, Threads};
use crate::analysis::waits::detect::collector::Collector;
use crate::analysis::waits::detect::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{
    Activity, AsyncSlice, LaneId, Lanes, RegionRole, Span, StackEvent, StackEventKind, Time,
    WaitKind,
};
use crate::store::Index;
use rayon::prelude::*;

/// An idle stretch is cut after this many MPI calls of the master that can wait. The search for
/// causes looks back over only so many waits, and a serial part can have any number.
const MPI_CALLS_PER_WAIT: u32 = 16;
/// The fork of a team is looked for among this many of the last forks. Nested teams overlap.
const MAX_FORKS_TRIED: usize = 64;

/// The time from a fork to its join.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    pub lane: LaneId,
    span: Span,
}

impl Fork {
    pub fn of(band: &AsyncSlice) -> Fork {
        Fork { lane: band.lane(), span: band.span() }
    }
}

/// The team workers of one process.
pub(super) struct IdleWorkers {
    master: LaneId,
    /// After this time, nobody needs the workers any more.
    end: Time,
    mpi_calls_since_cut: u32,
    workers: Vec<Worker>,
}

impl IdleWorkers {
    /// Returns `None` for a process that has no team workers.
    pub fn new(
        index: &Index,
        lanes: Lanes,
        phases: &Phases,
        threads: &Threads,
    ) -> Option<IdleWorkers> {
        let is_worker = |lane: &LaneId| threads.kind(*lane) == ThreadKind::TeamWorker;
        let first_worker = lanes.iter().find(is_worker)?;
        let is_master = |lane: &LaneId| {
            !is_worker(lane) && index.lane(*lane).usage().roles.contains(RegionRole::ParallelRegion)
        };
        let master = lanes.iter().find(is_master).unwrap_or(lanes.first());
        let (start, _) = index.lane(master).info().lifetime?;
        let worker = |lane| Worker { lane, open_regions: 0, idle_since: start };
        Some(IdleWorkers {
            master,
            end: threads.available(first_worker).end.min(phases.done.time),
            mpi_calls_since_cut: 0,
            workers: lanes.iter().filter(is_worker).map(worker).collect(),
        })
    }

    /// `forks` are those of the process that touch the slice.
    pub fn find(
        &mut self,
        slice: &TimeSlice,
        mut forks: Vec<Fork>,
        collector: &mut impl Collector,
    ) {
        forks.sort_by_key(|fork| (fork.span.start, fork.lane));
        let team = Team { master: self.master, end: self.end, forks, cuts: self.cuts(slice) };
        let by_worker: Vec<Vec<Dependency>> =
            self.workers.par_iter_mut().map(|worker| worker.scan(slice, &team)).collect();
        for dependency in by_worker.into_iter().flatten() {
            collector.add(dependency);
        }
    }

    /// Returns the times in the slice at which idle stretches are cut.
    fn cuts(&mut self, slice: &TimeSlice) -> Vec<Time> {
        let mut cuts = Vec::new();
        slice.for_each_event(self.master, |event, _| {
            if event.time < self.end && ends_call_that_can_wait(slice, event) {
                self.mpi_calls_since_cut += 1;
                if self.mpi_calls_since_cut == MPI_CALLS_PER_WAIT {
                    self.mpi_calls_since_cut = 0;
                    cuts.push(event.time);
                }
            }
        });
        if slice.span.contains(self.end) {
            cuts.push(self.end);
        }
        cuts
    }
}

/// A probe or a failed test does not count, because its wait is not known until a later call.
fn ends_call_that_can_wait(slice: &TimeSlice, event: StackEvent) -> bool {
    let role = slice.role(event.region());
    if event.enters() || !role.is_mpi() || role.only_posts() {
        return false;
    }
    let needs_record = role.activity() == Activity::Polling
        || matches!(role, RegionRole::Probe | RegionRole::OtherMpi);
    !needs_record || event.kind() == StackEventKind::LeaveCommunicating
}

/// What the workers of a process share in one slice.
struct Team {
    master: LaneId,
    end: Time,
    /// In the order of their starts.
    forks: Vec<Fork>,
    cuts: Vec<Time>,
}

impl Team {
    /// Returns the latest fork that is open when a worker enters a parallel region.
    fn fork_of(&self, worker: LaneId, entry: Time) -> Option<&Fork> {
        let count = self.forks.partition_point(|fork| fork.span.start <= entry);
        let mut latest_first = self.forks[..count].iter().rev().take(MAX_FORKS_TRIED);
        latest_first.find(|fork| fork.lane != worker && fork.span.contains(entry))
    }
}

struct Worker {
    lane: LaneId,
    /// The number of open parallel regions. The worker is idle if there is none.
    open_regions: u32,
    idle_since: Time,
}

impl Worker {
    fn scan(&mut self, slice: &TimeSlice, team: &Team) -> Vec<Dependency> {
        let mut found = Vec::new();
        slice.for_each_event(self.lane, |event, _| {
            if slice.role(event.region()) != RegionRole::ParallelRegion {
                return;
            }
            if event.enters() {
                self.enter_region(team, event.time, &mut found);
            } else {
                self.open_regions = self.open_regions.saturating_sub(1);
                self.idle_since = event.time;
            }
        });
        if self.open_regions == 0 {
            self.cut_before(team, slice.span.end, &mut found);
        }
        found
    }

    /// The time from the fork to the entry is the runtime's, and no wait.
    fn enter_region(&mut self, team: &Team, entry: Time, found: &mut Vec<Dependency>) {
        self.open_regions += 1;
        if self.open_regions > 1 || entry > team.end {
            return;
        }
        let fork = team.fork_of(self.lane, entry);
        let forked = fork.map_or(entry, |fork| fork.span.start);
        self.cut_before(team, forked, found);
        found.push(self.idle_until(entry, fork.map_or(team.master, |fork| fork.lane), forked));
    }

    /// Adds the pieces of the idle stretch that end before `time`.
    fn cut_before(&mut self, team: &Team, time: Time, found: &mut Vec<Dependency>) {
        let first = team.cuts.partition_point(|&cut| cut <= self.idle_since);
        for &cut in team.cuts[first..].iter().take_while(|&&cut| cut < time) {
            found.push(self.idle_until(cut, team.master, cut));
            self.idle_since = cut;
        }
    }

    fn idle_until(&self, end: Time, partner: LaneId, arrival: Time) -> Dependency {
        let blocked =
            Blocked { lane: self.lane, call: None, span: Span::new(self.idle_since, end) };
        Dependency::new(WaitKind::IdleThread, blocked, Arrival::at(partner, arrival))
    }
}
