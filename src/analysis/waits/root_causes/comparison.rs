//! Compares each waiting lane with its partner, and splits the wait into the part that is passed on
//! to the partner's own waits and the part that has direct causes.

use super::cause_list::{CauseList, CauseRange};
use super::difference::ProfileDifference;
use super::gpu_chain::{GpuChain, WaitRef, carried_lateness};
use super::history::{LaneHistory, PastWait};
use super::interval::{LanePast, WaitWithPast};
use super::sampling::{limit_causes, sum_duplicates};
use super::work::{OwnWork, PartnerWork, WorkReader, WorkSpan};
use crate::analysis::run::{ThreadKind, Threads};
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{Cause, CauseSource, LaneId, Mechanism, RegionId, RegionRole, Span, Time, Wait};
use crate::store::Cursor;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The lanes are split into at most this many tasks for each thread.
const TASKS_PER_THREAD: usize = 8;

/// With a GPU, the interval begins at most so many times the wait's length before it. That bounds the
/// work for tiny waits.
const MAX_INTERVAL_FACTOR: i64 = 256;

/// What can be said about a wait without knowing the causes of other waits.
pub(super) struct Comparison {
    /// The start of the synchronisation interval.
    pub synchronised_at: Time,
    /// The part of the wait that is due to the partner's own waits in the interval.
    pub propagated_ns: i64,
    /// The end of the longest of those waits.
    pub longest_propagated_end: Time,
    /// The positions of those waits in the partner's history.
    pub partner_waits: Range<u32>,
    /// The number of the lane's own waits in the interval.
    pub own_wait_count: u32,
    /// The causes of the rest, in `LaneComparisons::direct_causes`. It is empty if there is no
    /// rest.
    pub direct_causes: CauseRange,
    /// Whether the interval held more waits than were looked at.
    pub is_truncated: bool,
}

#[derive(Default)]
pub(super) struct LaneComparisons {
    /// One for each current wait of the lane.
    pub comparisons: Vec<Comparison>,
    pub direct_causes: CauseList,
    /// With a GPU, a wait is passed on to those of several lanes. By its position, this has each of
    /// those with its weight, in the place of `partner_waits`.
    pub passed_on: FxHashMap<usize, Vec<(WaitRef, i64)>>,
}

/// Compares the current waits of all lanes. `histories` and `results` are indexed by lane.
pub(super) fn compare_all(
    slice: &TimeSlice,
    threads: &Threads,
    histories: &[LaneHistory],
    look_back: usize,
    results: &mut [LaneComparisons],
) {
    let task_count = TASKS_PER_THREAD * rayon::current_num_threads();
    let lanes_per_task = histories.len().div_ceil(task_count).max(1);
    let tasks = histories.chunks(lanes_per_task).zip(results.chunks_mut(lanes_per_task));
    // Through a bridge, each thread keeps one `Comparer` for all of its tasks.
    tasks.par_bridge().for_each_init(
        || Comparer::new(slice, threads, histories, look_back),
        |comparer, (histories, results)| {
            for (history, result) in histories.iter().zip(results) {
                *result = comparer.compare_lane(history);
            }
        },
    );
}

/// Where the lists of one lane were last searched. The next search is mostly close by.
#[derive(Clone, Copy, Default)]
struct LaneCursors {
    sync_points: Cursor,
    waits: Cursor,
}

/// The inputs and the scratch space of one thread.
struct Comparer<'a> {
    slice: &'a TimeSlice<'a>,
    threads: &'a Threads,
    histories: &'a [LaneHistory],
    look_back: usize,
    /// The cursors of each lane.
    cursors: Vec<LaneCursors>,
    reader: WorkReader<'a>,
    own_work: OwnWork,
    partner_work: PartnerWork,
    difference: ProfileDifference,
    /// The direct causes of the wait at hand.
    causes: Vec<Cause>,
}

impl<'a> Comparer<'a> {
    fn new(
        slice: &'a TimeSlice<'a>,
        threads: &'a Threads,
        histories: &'a [LaneHistory],
        look_back: usize,
    ) -> Self {
        let region_count = slice.definitions().regions.len();
        Comparer {
            slice,
            threads,
            histories,
            look_back,
            cursors: vec![LaneCursors::default(); histories.len()],
            reader: WorkReader::new(slice),
            own_work: OwnWork::new(region_count),
            partner_work: PartnerWork::new(region_count),
            difference: ProfileDifference::new(region_count),
            causes: Vec::new(),
        }
    }

    fn compare_lane(&mut self, history: &'a LaneHistory) -> LaneComparisons {
        let mut comparisons = Vec::with_capacity(history.current.len());
        let mut direct_causes = CauseList::with_capacity(2 * history.current.len());
        let mut passed_on = FxHashMap::default();
        for (wait, position) in history.current.iter().zip(history.first_current()..) {
            self.slice.prefetch_after(wait.lane, comparisons.len(), history.current.len());
            if wait.kind.is_for_tracer() || wait.kind.is_for_lock() || wait.kind.is_by_design() {
                comparisons.push(self.blame_directly(wait, history, &mut direct_causes));
                continue;
            }
            let waiter = LanePast { history, waits: &history.waits[..position] };
            let partner = self.partner_past(wait);
            let with_past = WaitWithPast { wait, waiter, partner };
            if self.threads.linked_lanes(wait.partner).is_some() && wait.kind.is_for_rank_or_gpu() {
                let waits = passed_on.entry(comparisons.len()).or_default();
                comparisons.push(self.compare_chains(&with_past, waits, &mut direct_causes));
            } else {
                comparisons.push(self.compare(&with_past, &mut direct_causes));
            }
        }
        LaneComparisons { comparisons, direct_causes, passed_on }
    }

    /// Explains a wait that needs no comparison: the cause is the tracer, or what the holders of a
    /// lock do while they hold it. A wait by design needs no cause.
    fn blame_directly(
        &mut self,
        wait: &Wait,
        history: &LaneHistory,
        all_causes: &mut CauseList,
    ) -> Comparison {
        self.causes.clear();
        if wait.kind.is_for_tracer() {
            let region = wait.kind.tracer_region(self.slice.definitions());
            self.causes.push(Cause {
                source: CauseSource::new(wait.lane, region, Mechanism::LateRank),
                weight: 1,
            });
        } else if wait.kind.is_for_lock() {
            for hold in history.holds.get(&wait.start).into_iter().flatten() {
                self.blame_holder(hold.holder, hold.span);
            }
            if self.causes.is_empty() {
                // The library has granted the lock only in the call that releases it.
                self.blame_holder(wait.partner, wait.span());
            }
            sum_duplicates(&mut self.causes);
        }
        Comparison {
            synchronised_at: wait.start,
            propagated_ns: 0,
            longest_propagated_end: wait.end(),
            partner_waits: 0..0,
            own_wait_count: 0,
            direct_causes: all_causes.push(self.finish_causes(wait)),
            is_truncated: false,
        }
    }

    fn blame_holder(&mut self, lane: LaneId, span: Span) {
        let work = WorkSpan { lane, span, waits: &[] };
        for &(region, weight) in self.partner_work.read(work, &mut self.reader) {
            let source = CauseSource::new(lane, region, Mechanism::Lock);
            self.causes.push(Cause { source, weight });
        }
    }

    /// Only waits that are over when the partner arrives are blamed, so there can be no cycles.
    #[inline]
    fn partner_past(&mut self, wait: &Wait) -> LanePast<'a> {
        let history = &self.histories[wait.partner.index()];
        let cursor = &mut self.cursors[wait.partner.index()].waits;
        let arrival = if wait.fills_its_call() { wait.resumed } else { wait.end() };
        let count = cursor.partition_point(&history.waits, |past| past.resumed <= arrival);
        LanePast { history, waits: &history.waits[..count] }
    }

    #[inline]
    fn compare(&mut self, with_past: &WaitWithPast, all_causes: &mut CauseList) -> Comparison {
        let WaitWithPast { wait, waiter, partner } = with_past;
        let cursor = &mut self.cursors[wait.lane.index()].sync_points;
        let interval = with_past.sync_interval(self.slice, self.threads, self.look_back, cursor);
        let synchronised_at = interval.span.start;

        let partner_waits = partner.waits_after(synchronised_at);
        let own_waits = waiter.waits_after(synchronised_at);
        let lag_ns = |past: &PastWait| past.lag_ns(interval.span, own_waits);
        let propagated_ns = partner_waits.iter().map(lag_ns).sum::<i64>().min(wait.duration_ns);
        let longest = partner_waits.iter().max_by_key(|past| lag_ns(past));

        let mut direct_causes = CauseRange::default();
        if propagated_ns < wait.duration_ns {
            let before_wait = Span::new(synchronised_at, wait.start);
            let own = WorkSpan { lane: wait.lane, span: before_wait, waits: own_waits };
            let partner =
                WorkSpan { lane: wait.partner, span: interval.span, waits: partner_waits };
            self.blame_excess(wait, partner, own);
            debug_assert_eq!(self.plain_excess(wait, partner, own), self.causes);
            direct_causes = all_causes.push(self.finish_causes(wait));
        }

        let history_end = partner.waits.len() as u32;
        Comparison {
            synchronised_at,
            propagated_ns,
            longest_propagated_end: longest
                .map_or(wait.end(), |past| past.span.end)
                .min(wait.end()),
            partner_waits: history_end - partner_waits.len() as u32..history_end,
            own_wait_count: own_waits.len() as u32,
            direct_causes,
            is_truncated: interval.is_truncated,
        }
    }

    /// Makes the regions in which the partner has worked longer the causes.
    #[inline]
    fn blame_excess(&mut self, wait: &Wait, partner: WorkSpan, own: WorkSpan) {
        let mechanism = self.mechanism_of(wait);
        self.own_work.load(own, &mut self.reader);
        let partner_times = if wait.kind.is_for_message() {
            self.partner_work.read(partner, &mut self.reader)
        } else {
            self.partner_work.read_shared(partner, &mut self.reader)
        };
        self.causes.resize(partner_times.len(), Cause { source: CauseSource(0), weight: 0 });
        let causes = &mut self.causes[..];
        let mut count = 0;
        for &(region, ns) in partner_times {
            let weight = ns - self.own_work.ns_in(region);
            // A branch on whether it is kept would often be mispredicted.
            causes[count] =
                Cause { source: CauseSource::new(partner.lane, region, mechanism), weight };
            count += usize::from(weight > 0);
        }
        self.causes.truncate(count);
    }

    /// The plain twin of `blame_excess`. A debug build checks on every wait that they agree.
    fn plain_excess(&mut self, wait: &Wait, partner: WorkSpan, own: WorkSpan) -> Vec<Cause> {
        let mechanism = self.mechanism_of(wait);
        self.reader.read(partner, |region, ns| self.difference.add(region, ns));
        self.reader.read(own, |region, ns| self.difference.add(region, -ns));
        let mut causes = Vec::new();
        self.difference.drain_positive(|region, weight| {
            causes
                .push(Cause { source: CauseSource::new(partner.lane, region, mechanism), weight });
        });
        causes
    }

    /// Does what `compare` does, for a partner that drives a GPU or is driven.
    fn compare_chains(
        &mut self,
        with_past: &WaitWithPast,
        passed_on: &mut Vec<(WaitRef, i64)>,
        all_causes: &mut CauseList,
    ) -> Comparison {
        let wait = with_past.wait;
        let cursor = &mut self.cursors[wait.lane.index()].sync_points;
        let interval = with_past.sync_interval(self.slice, self.threads, usize::MAX, cursor);
        let earliest = wait.start + -wait.duration_ns.saturating_mul(MAX_INTERVAL_FACTOR);
        let synchronised_at = interval.span.start.max(earliest);
        let partner =
            GpuChain::of(self.histories, wait.partner, Span::new(synchronised_at, wait.end()));
        let own = GpuChain::of(self.histories, wait.lane, Span::new(synchronised_at, wait.start));

        let mut rest_ns = wait.duration_ns;
        if let Some(carried) = self.carried_by(with_past) {
            let ns = rest_ns.min(carried.get(self.histories).span.ns());
            passed_on.push((carried, ns));
            rest_ns -= ns;
        }
        let lags =
            partner.waits.iter().map(|&(past, part)| (past, part.ns() - own.waiting_ns(part)));
        let lag_ns: i64 = lags.clone().map(|(_, ns)| ns).sum();
        let share = (rest_ns as f64 / lag_ns.max(1) as f64).min(1.0);
        passed_on.extend(lags.map(|(past, ns)| (past, (ns as f64 * share).ceil() as i64)));
        rest_ns -= lag_ns.min(rest_ns);

        let mut direct_causes = CauseRange::default();
        if rest_ns > 0 {
            self.blame_difference(wait, &partner, &own);
            direct_causes = all_causes.push(self.finish_causes(wait));
        }
        let longest = passed_on.iter().max_by_key(|(_, ns)| *ns);
        let longest_end = longest.map(|(past, _)| past.get(self.histories).span.end);
        Comparison {
            synchronised_at,
            propagated_ns: wait.duration_ns - rest_ns,
            longest_propagated_end: longest_end.unwrap_or(Time::MAX).min(wait.end()),
            partner_waits: 0..0,
            own_wait_count: 0,
            direct_causes,
            is_truncated: false,
        }
    }

    fn carried_by(&mut self, with_past: &WaitWithPast) -> Option<WaitRef> {
        let wait = with_past.wait;
        if self.threads.kind(wait.lane) != ThreadKind::Driven || !wait.kind.is_in_mpi() {
            return None;
        }
        let lanes =
            [self.threads.linked_lanes(wait.lane)?, self.threads.linked_lanes(wait.partner)?];
        carried_lateness(self.histories, wait, with_past.waiter.waits.len(), lanes, |span| {
            let mut computes = false;
            self.reader.read(WorkSpan { lane: wait.lane, span, waits: &[] }, |region, ns| {
                computes |= ns > 0 && self.slice.role(region) == RegionRole::Kernel;
            });
            computes
        })
    }

    /// Blames each region in which the partner's chain has worked longer, on a lane that runs it.
    fn blame_difference(&mut self, wait: &Wait, partner: &GpuChain, own: &GpuChain) {
        let mut lanes = FxHashMap::default();
        for (chain, sign) in [(own, -1), (partner, 1)] {
            for &(lane, span) in &chain.work {
                // Between its kernels, a stream only reacts to what it has waited for.
                let is_driven = self.threads.kind(lane) == ThreadKind::Driven;
                self.reader.read(WorkSpan { lane, span, waits: &[] }, |region, ns| {
                    if ns > 0 && (region != RegionId::OUTSIDE || !is_driven) {
                        self.difference.add(region, sign * ns);
                        lanes.insert(region, lane);
                    }
                });
            }
        }
        let mechanism = self.mechanism_of(wait);
        self.causes.clear();
        self.difference.drain_positive(|region, weight| {
            self.causes.push(Cause {
                source: CauseSource::new(lanes[&region], region, mechanism),
                weight,
            });
        });
        sum_duplicates(&mut self.causes);
    }

    #[inline]
    fn mechanism_of(&self, wait: &Wait) -> Mechanism {
        if wait.kind.is_idle() {
            return Mechanism::Serial;
        }
        let rank_of = |lane| self.slice.definitions().lane(lane).rank;
        let is_within_process = rank_of(wait.lane) == rank_of(wait.partner);
        if is_within_process { Mechanism::LateThread } else { Mechanism::LateRank }
    }

    /// Returns the direct causes of the wait at hand: at least one, and not too many.
    #[inline]
    fn finish_causes(&mut self, wait: &Wait) -> &[Cause] {
        let causes = &mut self.causes;
        if causes.is_empty() {
            let region = RegionId::OUTSIDE;
            causes.push(Cause {
                source: CauseSource::new(wait.partner, region, Mechanism::LateRank),
                weight: 1,
            });
        }
        limit_causes(causes, wait.end());
        causes
    }
}
