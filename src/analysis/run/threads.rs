//! Decides which lanes count as the run's resources, and for how long.
//!
//! Ranks and the threads of their teams count. A stream does not, and neither does a thread that
//! hardly ever works: its time would dilute every share.

use super::phases::calls_mpi;
use crate::model::{Activity, LaneId, LaneKind, Process, RegionRole, Span, Time};
use crate::store::{Index, LaneReader};
use serde::{Deserialize, Serialize};

/// A thread outside any team is a helper if it works for less than one part in this many of its
/// life.
const HELPER_WORK_DIVISOR: i64 = 10;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::analysis) enum ThreadKind {
    /// The first thread of a process.
    Main,
    /// It works in parallel regions that another thread starts, and is idle between them.
    TeamWorker,
    /// Any other thread that works, such as a POSIX thread.
    Independent,
    /// It does not count.
    Helper,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Thread {
    kind: ThreadKind,
    /// When it could work.
    available: Span,
    /// When it leaves `MPI_Init`, or zero.
    init_end: Time,
}

impl Thread {
    const HELPER: Thread = Thread {
        kind: ThreadKind::Helper,
        available: Span::new(Time::ZERO, Time::ZERO),
        init_end: Time::ZERO,
    };
}

/// Has an entry for every lane.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::analysis) struct Threads(Vec<Thread>);

impl Threads {
    pub fn of(index: &Index) -> Threads {
        let mut threads = Threads(vec![Thread::HELPER; index.definitions.lanes.len()]);
        let run = Span::new(Time::ZERO, index.end());
        for process in &index.definitions.processes {
            threads.add_process(index, process, run);
        }
        threads
    }

    #[inline]
    pub fn kind(&self, lane: LaneId) -> ThreadKind {
        self.0[lane.index()].kind
    }

    #[inline]
    pub fn counts(&self, lane: LaneId) -> bool {
        self.kind(lane) != ThreadKind::Helper
    }

    /// Returns when a lane could work. An MPI rank and its teams hold their cores for the whole
    /// run, and any other thread while it exists.
    pub fn available(&self, lane: LaneId) -> Span {
        self.0[lane.index()].available
    }

    /// Returns when a lane leaves `MPI_Init`, or time zero if it does not call that.
    #[inline]
    pub fn init_end(&self, lane: LaneId) -> Time {
        self.0[lane.index()].init_end
    }

    fn add_process(&mut self, index: &Index, process: &Process, run: Span) {
        let is_thread = |lane: &LaneId| index.definitions.lane(*lane).kind == LaneKind::Thread;
        let mut lanes = process.lanes.iter().filter(is_thread);
        let Some(main_lane) = lanes.next() else { return };
        let main = index.lane(main_lane);
        let is_missing_rank = index.definitions.has_mpi && main.info().lifetime.is_none();
        let is_rank = is_missing_rank || calls_mpi(index, process);
        let process_life = if is_rank { run } else { lifetime(&main) };

        let mut others_work = false;
        for lane in lanes {
            let thread = further_thread(&index.lane(lane), process_life);
            others_work |= thread.kind != ThreadKind::Helper;
            self.0[lane.index()] = thread;
        }
        let has_calls = is_missing_rank || main.info().depth > 0;
        if has_calls && !(others_work && only_sleeps(&main)) {
            let init_end = main.usage().init_end.unwrap_or_default();
            self.0[main_lane.index()] =
                Thread { kind: ThreadKind::Main, available: process_life, init_end };
        }
    }
}

fn further_thread(lane: &LaneReader, process_life: Span) -> Thread {
    let usage = lane.usage();
    if usage.roles.contains(RegionRole::ParallelRegion) && !usage.starts_own_team {
        return Thread { kind: ThreadKind::TeamWorker, available: process_life, ..Thread::HELPER };
    }
    // A thread that only drives MPI, or only sleeps, waits by design.
    let times = lane.total_times();
    let passive_ns = times.mpi_ns() + times[Activity::Outside] + times[Activity::ThreadAsleep];
    let life = lifetime(lane);
    if life.ns() - passive_ns <= life.ns() / HELPER_WORK_DIVISOR {
        return Thread::HELPER;
    }
    Thread { kind: ThreadKind::Independent, available: life, ..Thread::HELPER }
}

/// Returns whether a main thread only starts other threads, and then joins them.
fn only_sleeps(lane: &LaneReader) -> bool {
    let life_ns = lifetime(lane).ns();
    life_ns - lane.total_times()[Activity::ThreadAsleep] < life_ns / HELPER_WORK_DIVISOR
}

fn lifetime(lane: &LaneReader) -> Span {
    let (first, last) = lane.info().lifetime.unwrap_or_default();
    Span::new(first, last)
}
