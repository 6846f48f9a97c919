//! The account of one lane: its time in each activity, with its waits taken out.

use super::entry::{Entry, EntryTimes};
use crate::analysis::gpu::GpuUsage;
use crate::analysis::query::QueryContext;
use crate::analysis::run::{ThreadKind, Threads};
use crate::analysis::waits::{WaitKey, WaitSums};
use crate::model::{Activity, ActivityTimes, LaneId, Result, Span, WaitKind};
use rustc_hash::FxHashMap;

/// A wait is taken from the activity that it is expected in. Where that has too little, as when a
/// polling loop calls other functions, the rest is taken from these in turn.
const FALLBACKS: [Activity; 3] = [Activity::Outside, Activity::Application, Activity::Mpi];

/// The waiting of each lane in some span, by kind and region.
pub(super) struct LaneWaits(FxHashMap<LaneId, Vec<(WaitKey, i64)>>);

impl LaneWaits {
    pub fn new(sums: &WaitSums) -> LaneWaits {
        let mut by_lane: FxHashMap<LaneId, Vec<(WaitKey, i64)>> = FxHashMap::default();
        for (key, total) in sums.totals.group_by(|key| *key) {
            by_lane.entry(key.lane).or_default().push((key, total.ns as i64));
        }
        LaneWaits(by_lane)
    }

    pub fn of(&self, lane: LaneId) -> &[(WaitKey, i64)] {
        self.0.get(&lane).map_or(&[], Vec::as_slice)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct LaneAccount {
    pub times: EntryTimes,
    /// The part of `Entry::Files` that is in MPI.
    pub mpi_file_ns: i128,
    /// The part of `Entry::Unknown` in which a rank has no events.
    pub unrecorded_ns: i128,
    /// The part of `Entry::Runtime` from a fork until a worker begins.
    pub thread_start_ns: i128,
}

impl LaneAccount {
    pub fn of(
        context: &QueryContext,
        threads: &Threads,
        lane: LaneId,
        span: Span,
        waits: &[(WaitKey, i64)],
    ) -> Result<LaneAccount> {
        let span = span.intersect(threads.available(lane));
        let activities = context.index.lane(lane).activity_times(span)?;
        let mut rest = Unassigned { absent_ns: span.ns() - activities.total_ns(), activities };
        let mut times = EntryTimes::default();
        for &(key, ns) in waits {
            let activity = match key.kind {
                WaitKind::Polling => Activity::Polling,
                _ => context.index.roles[key.region.index()].activity(),
            };
            times[entry_of_wait(key.kind)] += i128::from(rest.take(key.kind, activity, ns));
        }

        // A worker that is neither idle nor in a call has been forked, and has not yet begun.
        let is_worker = threads.kind(lane) == ThreadKind::TeamWorker;
        for &activity in Activity::ALL {
            let is_starting = is_worker && activity == Activity::Outside;
            let entry = if is_starting { Entry::Runtime } else { entry_of(activity) };
            times[entry] += i128::from(rest.activities[activity]);
        }
        let outside_ns = i128::from(rest.activities[Activity::Outside]);
        let absent_ns = i128::from(rest.absent_ns);
        let absent_entry = if is_worker {
            Entry::Runtime
        } else if context.definitions().has_torch_ranks {
            // The rank goes on outside the window that is recorded.
            Entry::StartUp
        } else {
            Entry::Unknown
        };
        times[absent_entry] += absent_ns;
        Ok(LaneAccount {
            times,
            mpi_file_ns: rest.activities[Activity::MpiFile].into(),
            thread_start_ns: if is_worker { absent_ns + outside_ns } else { 0 },
            unrecorded_ns: if absent_entry == Entry::Unknown { absent_ns } else { 0 },
        })
    }

    /// `host_waits` are those of the main thread that feeds it.
    pub fn of_gpu(usage: &GpuUsage, host_waits: &[(WaitKey, i64)]) -> LaneAccount {
        let leads = host_waits.iter().filter(|(key, _)| key.kind == WaitKind::EndedEarly);
        let lead_ns: i64 = leads.map(|(_, ns)| ns).sum();
        let mut times = EntryTimes::default();
        times[Entry::Useful] = usage.compute_ns.into();
        times[Entry::Waiting] = (usage.exposed_waiting_ns + lead_ns).into();
        times[Entry::Transfer] =
            (usage.exposed_communication_ns() - usage.exposed_waiting_ns).into();
        times[Entry::GpuCopies] = usage.memory_only_ns.into();
        times[Entry::GpuIdle] = usage.idle_ns.into();
        LaneAccount { times, ..LaneAccount::default() }
    }

    pub fn plus(mut self, other: LaneAccount) -> LaneAccount {
        self.times.add_all(&other.times);
        self.mpi_file_ns += other.mpi_file_ns;
        self.thread_start_ns += other.thread_start_ns;
        self.unrecorded_ns += other.unrecorded_ns;
        self
    }
}

/// The time of a lane that is not yet in an entry.
struct Unassigned {
    activities: ActivityTimes,
    /// The time before its first event and after its last.
    absent_ns: i64,
}

impl Unassigned {
    /// Takes out the time of some waits, and returns how much of it there was.
    fn take(&mut self, kind: WaitKind, expected: Activity, ns: i64) -> i64 {
        let mut missing_ns = ns;
        let mut take_from = |available_ns: &mut i64| {
            let taken_ns = missing_ns.min(*available_ns);
            *available_ns -= taken_ns;
            missing_ns -= taken_ns;
        };
        if matches!(kind, WaitKind::IdleThread | WaitKind::EndedEarly) {
            take_from(&mut self.absent_ns);
        }
        if kind == WaitKind::IdleThread {
            take_from(&mut self.activities[Activity::ThreadAsleep]);
        }
        for activity in [expected].iter().chain(&FALLBACKS).chain(Activity::ALL) {
            take_from(&mut self.activities[*activity]);
        }
        ns - missing_ns
    }
}

fn entry_of_wait(kind: WaitKind) -> Entry {
    if kind.is_for_tracer() {
        Entry::Tracer
    } else if kind == WaitKind::Gpu {
        Entry::Gpu
    } else if kind.is_idle() {
        Entry::IdleThreads
    } else {
        Entry::Waiting
    }
}

/// Returns the entry of the time in an activity that is no wait.
pub(super) fn entry_of(activity: Activity) -> Entry {
    use Activity::*;
    match activity {
        Outside | Application | ThreadedCode | Gpu => Entry::Useful,
        ThreadManagement | ThreadSync => Entry::Runtime,
        // These wait for something, and the trace does not say for what.
        ThreadAsleep | Polling => Entry::Unknown,
        GpuWait => Entry::Gpu,
        File | MpiFile => Entry::Files,
        Tracer => Entry::Tracer,
        Mpi => Entry::Transfer,
        MpiInit | MpiFinalize => Entry::StartUp,
    }
}
