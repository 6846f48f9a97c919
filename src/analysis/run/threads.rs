//! Decides which lanes count as the run's resources, and for how long.
//!
//! Ranks and the threads of their teams count. A stream does not, and neither does a thread that
//! hardly ever works: its time would dilute every share.

use super::phases::{calls_mpi, life_with_streams};
use super::slowest_stage::SlowestStage;
use crate::model::{Activity, LaneId, LaneKind, Lanes, Process, RegionRole, Span, Time, Wait};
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
    /// A stream, or the thread of a backward pass. It does not count, and the trace says what it
    /// waits for.
    Driven,
    /// It does not count.
    Helper,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Thread {
    kind: ThreadKind,
    /// When it could work.
    available: Span,
    /// When it leaves `MPI_Init`, or zero. Where PyTorch's ranks run ahead, it is when the recording
    /// of the slowest begins.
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
pub(in crate::analysis) struct Threads {
    all: Vec<Thread>,
    /// For each lane of a process that drives a GPU, all lanes of that. It is empty if none does.
    linked_lanes: Vec<Lanes>,
    /// Whether the GPUs are the run's resources, and the hosts only feed them. Each main thread then
    /// stands for the GPU of its process.
    pub is_gpu_run: bool,
}

impl Threads {
    pub fn of(index: &Index) -> Threads {
        let mut threads = Threads {
            all: vec![Thread::HELPER; index.definitions.lanes.len()],
            ..Threads::default()
        };
        let run = Span::new(Time::ZERO, index.end());
        for process in &index.definitions.processes {
            threads.add_process(index, process, run);
        }
        threads.add_driven_lanes(index);
        if let Some(slowest) = SlowestStage::of(index) {
            for main in threads.all.iter_mut().filter(|thread| thread.kind == ThreadKind::Main) {
                // A GPU would seem idle in that time, so its account adds the lead by itself.
                if !threads.is_gpu_run {
                    main.available.end = main.available.end.max(slowest.life.end);
                }
                main.init_end = slowest.life.start;
            }
        }
        threads
    }

    #[inline]
    pub fn kind(&self, lane: LaneId) -> ThreadKind {
        self.all[lane.index()].kind
    }

    #[inline]
    pub fn counts(&self, lane: LaneId) -> bool {
        !matches!(self.kind(lane), ThreadKind::Helper | ThreadKind::Driven)
    }

    /// Returns whether a lane counts, or works for one that does.
    pub fn works(&self, lane: LaneId) -> bool {
        self.kind(lane) != ThreadKind::Helper
    }

    /// Returns the lanes of the process, if that drives a GPU.
    #[inline]
    pub fn linked_lanes(&self, lane: LaneId) -> Option<Lanes> {
        self.linked_lanes.get(lane.index()).copied().filter(|lanes| !lanes.is_empty())
    }

    /// Returns whether a wait holds up a resource of the run. A host's wait for its GPU does not: it
    /// has an entry of its own in the account.
    #[inline]
    pub fn loses_by(&self, wait: &Wait) -> bool {
        match self.kind(wait.lane) {
            _ if wait.kind.is_for_gpu_link() => false,
            ThreadKind::Driven => self.is_gpu_run,
            ThreadKind::Helper => false,
            _ => true,
        }
    }

    /// Returns when a lane could work. An MPI rank and its teams hold their cores for the whole
    /// run, and any other thread while it exists.
    pub fn available(&self, lane: LaneId) -> Span {
        self.all[lane.index()].available
    }

    /// Returns the time before which no cause of a lane's waits is looked for.
    #[inline]
    pub fn init_end(&self, lane: LaneId) -> Time {
        self.all[lane.index()].init_end
    }

    fn add_driven_lanes(&mut self, index: &Index) {
        let definitions = &index.definitions;
        for &lane in index.links().map_or(&[][..], |links| &links.driven_lanes) {
            let lanes = definitions.processes[definitions.lane(lane).rank.index()].lanes;
            self.linked_lanes.resize(self.all.len(), Lanes::default());
            self.linked_lanes[lanes.start as usize..lanes.end as usize].fill(lanes);
            self.all[lane.index()].kind = ThreadKind::Driven;
        }
        let has_teams = self.all.iter().any(|thread| thread.kind == ThreadKind::TeamWorker);
        self.is_gpu_run = !self.linked_lanes.is_empty() && !definitions.has_mpi && !has_teams;
        for (thread, linked) in self.all.iter_mut().zip(&self.linked_lanes) {
            if self.is_gpu_run && !linked.is_empty() && thread.kind == ThreadKind::Independent {
                *thread = Thread::HELPER;
            }
        }
    }

    fn add_process(&mut self, index: &Index, process: &Process, run: Span) {
        let is_thread = |lane: &LaneId| index.definitions.lane(*lane).kind == LaneKind::Thread;
        let mut lanes = process.lanes.iter().filter(is_thread);
        let Some(main_lane) = lanes.next() else { return };
        let main = index.lane(main_lane);
        let is_missing_rank = index.definitions.has_mpi && main.info().lifetime.is_none();
        let is_rank = is_missing_rank || calls_mpi(index, process);
        let process_life = match life_with_streams(index, process) {
            _ if is_rank && !index.definitions.has_torch_ranks => run,
            Some(life) if !index.definitions.has_mpi => life,
            _ => lifetime(&main),
        };

        let mut others_work = false;
        for lane in lanes {
            let thread = further_thread(&index.lane(lane), process_life);
            others_work |= thread.kind != ThreadKind::Helper;
            self.all[lane.index()] = thread;
        }
        let has_calls = is_missing_rank || main.info().depth > 0;
        if has_calls && !(others_work && only_sleeps(&main)) {
            let init_end = main.usage().init_end.unwrap_or_default();
            self.all[main_lane.index()] =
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
