//! Drives the analysis slice by slice, and propagates causes from each wait to the waits that it
//! brings about.

use super::cause_list::{CauseList, CauseRange};
use super::comparison::{Comparison, LaneComparisons, compare_all};
use super::gpu_chain::WaitRef;
use super::history::{LaneHistory, PastWait};
use super::sampling::{limit_causes, sum_duplicates};
use crate::analysis::run::{ThreadKind, Threads};
use crate::analysis::waits::detect::Detected;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{
    Cause, CauseSource, Definitions, ExplainedWait, LaneId, Mechanism, Result, Span, Time, Wait,
    apportion,
};
use crate::store::prefetch_item;
use rayon::prelude::*;

/// The number of earlier waits of a lane that are looked at lies between these two.
const MIN_LOOK_BACK: usize = 4;
const MAX_LOOK_BACK: usize = 64;
/// With very many lanes, they share this look-back among them, which bounds the memory.
const TOTAL_LOOK_BACK: usize = 1 << 17;
/// A stream may wait for each of the thousands of launches in a step. The lanes of processes that
/// drive a GPU share this many waits from earlier slices.
const TOTAL_LINKED_WAITS: usize = 1 << 19;
const MAX_LINKED_WAITS: usize = 1 << 14;
/// Each step of prefetching is this many waits ahead of the next.
const PREFETCH_DISTANCE: usize = 6;

/// For each slice in time order, call `add`, then `compare`, then `explain`.
pub(in crate::analysis::waits) struct RootCauseAnalysis {
    /// The history of each lane.
    histories: Vec<LaneHistory>,
    /// The result of `compare` for each lane.
    comparisons: Vec<LaneComparisons>,
    /// The waits that have been compared, until `explain` takes them.
    queue: Vec<QueuedWait>,
    /// The root causes of the waits in the histories.
    causes: CauseList,
    /// How many of them were left when they were last compacted.
    kept_cause_count: usize,
    /// Scratch space for the causes of one wait.
    merged: Vec<Cause>,
    /// How many earlier waits of a lane are looked at.
    look_back: usize,
    /// How many waits each lane keeps for the next slice.
    waits_kept: usize,
    /// The waits that end before this time may be missing from the histories.
    complete_from: Time,
}

/// Counts some of the waits of a slice.
#[derive(Default)]
pub(in crate::analysis::waits) struct ExplainedCounts {
    /// Their interval holds more waits than are looked at.
    pub truncated: u64,
    /// Their causes depend on waits that are missing or have been passed over.
    pub uncertain: u64,
}

/// Refers to a current wait. The order of the fields is the order in which waits are explained.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct QueuedWait {
    resumed: Time,
    wait_end: Time,
    lane: LaneId,
    /// The position among the lane's current waits.
    position: u32,
}

impl RootCauseAnalysis {
    pub fn new(lane_count: usize, threads: &Threads) -> RootCauseAnalysis {
        let look_back = (TOTAL_LOOK_BACK / lane_count.max(1)).clamp(MIN_LOOK_BACK, MAX_LOOK_BACK);
        let lanes = (0..lane_count as u32).map(LaneId);
        let driven_count = lanes.filter(|&lane| threads.kind(lane) == ThreadKind::Driven).count();
        let linked_waits = TOTAL_LINKED_WAITS.checked_div(driven_count).unwrap_or(0);
        RootCauseAnalysis {
            histories: (0..lane_count).map(|_| LaneHistory::default()).collect(),
            comparisons: Vec::new(),
            queue: Vec::new(),
            causes: CauseList::default(),
            kept_cause_count: 0,
            merged: Vec::new(),
            look_back,
            waits_kept: linked_waits.clamp(2 * look_back, MAX_LINKED_WAITS),
            complete_from: Time::ZERO,
        }
    }

    pub fn set_complete_from(&mut self, time: Time) {
        self.complete_from = time;
    }

    pub fn add(&mut self, detected: Detected) {
        for (lane, sync_point) in detected.sync_points {
            self.histories[lane.index()].sync_points.push(sync_point);
        }
        for (wait, holds) in detected.lock_waits {
            let history = &mut self.histories[wait.lane.index()];
            history.holds.entry(wait.start).or_default().extend(holds);
            history.candidates.push(wait);
        }
        for waits in detected.waits.chunk_by(|a, b| a.lane == b.lane) {
            let lane = waits[0].lane;
            self.histories[lane.index()].candidates.extend_from_slice(waits);
        }
    }

    /// Takes the place of `compare` and `explain`, if the causes are not needed. Returns the number
    /// of waits.
    pub fn pass_over(&mut self, until: Time) -> usize {
        let pass_over_lane = |history: &mut LaneHistory| {
            history.begin_slice(until);
            let count = history.current.len();
            history.waits.iter_mut().for_each(|past| past.is_certain = false);
            history.end_slice(self.waits_kept);
            count
        };
        self.histories.par_iter_mut().map(pass_over_lane).sum()
    }

    /// Compares the waits that end before `until` with their partners, and returns their number.
    /// Meanwhile it visits them lane by lane.
    pub fn compare(
        &mut self,
        slice: &TimeSlice,
        until: Time,
        threads: &Threads,
        visit: impl FnMut(&Wait) + Send,
    ) -> usize {
        let RootCauseAnalysis { histories, comparisons, queue, look_back, .. } = self;
        histories.par_iter_mut().for_each(|history| history.begin_slice(until));
        comparisons.resize_with(histories.len(), LaneComparisons::default);
        rayon::join(
            || {
                histories.iter().flat_map(|history| &history.current).for_each(visit);
                *queue = sorted_queue(histories);
            },
            || compare_all(slice, threads, histories, *look_back, comparisons),
        );
        queue.len()
    }

    /// Returns a time at which all ranks were in step, and before which hardly any later wait has
    /// its causes. It is zero if some lane knows of none.
    pub fn in_step_at(&self, definitions: &Definitions) -> Time {
        let of_lane = |lane: LaneId| {
            let points = &self.histories[lane.index()].sync_points;
            let last = points.iter().rfind(|point| point.includes_all_ranks(definitions));
            last.map_or(Time::ZERO, |point| point.time)
        };
        definitions.drawn_lanes().iter().map(of_lane).min().unwrap_or(Time::ZERO)
    }

    /// Visits the waits that were compared last with their root causes, in the order in which their
    /// lanes go on. It does not need the slice, so the next one can be loaded meanwhile.
    pub fn explain(
        &mut self,
        mut visit: impl FnMut(ExplainedWait<&[Cause]>) -> Result<()>,
    ) -> Result<ExplainedCounts> {
        let mut counts = ExplainedCounts::default();
        let comparisons = std::mem::take(&mut self.comparisons);
        let queue = std::mem::take(&mut self.queue);
        for (position, queued) in queue.iter().enumerate() {
            self.prefetch(&queue[position..], &comparisons);
            visit(self.explain_one(queued, &comparisons[queued.lane.index()], &mut counts))?;
        }
        self.comparisons = comparisons;
        self.forget_old_waits();
        Ok(counts)
    }

    /// Brings what `explain_one` reads into the CPU cache, because consecutive waits lie far apart
    /// in memory. Each step needs what the step before has fetched.
    #[inline]
    fn prefetch(&self, upcoming: &[QueuedWait], comparisons: &[LaneComparisons]) {
        let Some(queued) = upcoming.get(3 * PREFETCH_DISTANCE) else { return };
        prefetch_item(&self.histories, queued.lane.index());
        prefetch_item(comparisons, queued.lane.index());

        let queued = &upcoming[2 * PREFETCH_DISTANCE];
        let position = queued.position as usize;
        let history = &self.histories[queued.lane.index()];
        prefetch_item(&history.current, position);
        prefetch_item(&history.waits, history.first_current() + position);
        prefetch_item(&comparisons[queued.lane.index()].comparisons, position);

        let queued = &upcoming[PREFETCH_DISTANCE];
        let of_lane = &comparisons[queued.lane.index()];
        let comparison = &of_lane.comparisons[queued.position as usize];
        of_lane.direct_causes.prefetch(&comparison.direct_causes);
    }

    #[inline]
    fn explain_one(
        &mut self,
        queued: &QueuedWait,
        of_lane: &LaneComparisons,
        counts: &mut ExplainedCounts,
    ) -> ExplainedWait<&[Cause]> {
        let position = queued.position as usize;
        let wait = self.histories[queued.lane.index()].current[position];
        let comparison = &of_lane.comparisons[position];
        let direct_causes = of_lane.direct_causes.get(&comparison.direct_causes);
        let position_in_history = self.histories[queued.lane.index()].first_current() + position;
        let passed_on = of_lane.passed_on.get(&position);
        let is_certain = self.is_certain(&wait, comparison, passed_on.map_or(&[], Vec::as_slice));
        let causes = match passed_on {
            Some(passed_on) => {
                self.root_causes_with_gpu(&wait, comparison, direct_causes, passed_on)
            }
            None => self.root_causes(&wait, position_in_history, comparison, direct_causes),
        };

        let history = &mut self.histories[queued.lane.index()];
        history.waits[position_in_history].causes = causes.clone();
        history.waits[position_in_history].is_certain = is_certain;
        counts.truncated += u64::from(comparison.is_truncated);
        counts.uncertain += u64::from(!is_certain);
        let Comparison { synchronised_at, propagated_ns, longest_propagated_end, .. } = *comparison;
        ExplainedWait {
            wait,
            synchronised_at,
            propagated_ns,
            longest_propagated_end,
            causes: self.causes.get(&causes),
        }
    }

    #[inline]
    fn is_certain(
        &self,
        wait: &Wait,
        comparison: &Comparison,
        passed_on: &[(WaitRef, i64)],
    ) -> bool {
        let positions = &comparison.partner_waits;
        let partner_history = &self.histories[wait.partner.index()].waits;
        let partner_waits = &partner_history[positions.start as usize..positions.end as usize];
        comparison.synchronised_at >= self.complete_from
            && (comparison.propagated_ns == 0 || partner_waits.iter().all(|past| past.is_certain))
            && passed_on.iter().all(|(past, _)| past.get(&self.histories).is_certain)
    }

    /// Combines the direct causes of a wait with the root causes of its partner's waits.
    fn root_causes(
        &mut self,
        wait: &Wait,
        position_in_history: usize,
        comparison: &Comparison,
        direct_causes: &[Cause],
    ) -> CauseRange {
        let positions = &comparison.partner_waits;
        let partner_history = &self.histories[wait.partner.index()].waits;
        let partner_waits = &partner_history[positions.start as usize..positions.end as usize];

        // Weights are relative, so causes from a single source can be taken as they are.
        if !direct_causes.is_empty() && comparison.propagated_ns == 0 {
            return self.causes.push_or_share(direct_causes);
        }
        if direct_causes.is_empty()
            && let [only] = partner_waits
            && !only.causes.is_empty()
        {
            return only.causes.clone();
        }

        let first_own = position_in_history - comparison.own_wait_count as usize;
        let own_waits = &self.histories[wait.lane.index()].waits[first_own..position_in_history];
        let merged = &mut self.merged;
        merged.clear();
        add_scaled(merged, direct_causes, wait.duration_ns - comparison.propagated_ns);
        add_indirect_causes(merged, wait, comparison, partner_waits, own_waits, &self.causes);
        sum_duplicates(merged);
        limit_causes(merged, wait.end());
        self.causes.push_or_share(merged)
    }

    fn root_causes_with_gpu(
        &mut self,
        wait: &Wait,
        comparison: &Comparison,
        direct_causes: &[Cause],
        passed_on: &[(WaitRef, i64)],
    ) -> CauseRange {
        let merged = &mut self.merged;
        merged.clear();
        add_scaled(merged, direct_causes, wait.duration_ns - comparison.propagated_ns);
        for &(past, ns) in passed_on {
            add_causes_of(merged, past.lane, past.get(&self.histories), ns, &self.causes);
        }
        sum_duplicates(merged);
        limit_causes(merged, wait.end());
        self.causes.push_or_share(merged)
    }

    /// Shortens the histories. Whenever the list of causes has doubled, it is compacted to those
    /// that they still refer to.
    fn forget_old_waits(&mut self) {
        for history in &mut self.histories {
            history.end_slice(self.waits_kept);
        }
        if self.causes.len() > 2 * self.kept_cause_count {
            let waits = self.histories.iter_mut().flat_map(|history| &mut history.waits);
            self.causes.keep_only(waits.map(|past| &mut past.causes).collect());
            self.kept_cause_count = self.causes.len();
        }
    }
}

fn sorted_queue(histories: &[LaneHistory]) -> Vec<QueuedWait> {
    let count = histories.iter().map(|history| history.current.len()).sum();
    let mut queue = Vec::with_capacity(count);
    for history in histories {
        for (wait, position) in history.current.iter().zip(0..) {
            queue.push(QueuedWait {
                resumed: wait.resumed,
                wait_end: wait.end(),
                lane: wait.lane,
                position,
            });
        }
    }
    queue.par_sort();
    queue
}

/// Appends `causes`, scaled so that their weights add up to `ns`.
#[inline]
fn add_scaled(merged: &mut Vec<Cause>, causes: &[Cause], ns: i64) {
    apportion(ns, causes, |cause, weight| merged.push(Cause { weight, ..*cause }));
}

/// Divides the part of a wait that is passed on among the partner's waits, in proportion to how
/// far each has put it behind, and appends the root causes of each.
#[inline]
fn add_indirect_causes(
    merged: &mut Vec<Cause>,
    wait: &Wait,
    comparison: &Comparison,
    partner_waits: &[PastWait],
    own_waits: &[PastWait],
    known_causes: &CauseList,
) {
    let interval = Span::new(comparison.synchronised_at, wait.end());
    let total_ns =
        partner_waits.iter().map(|past| past.lag_ns(interval, own_waits)).sum::<i64>().max(1);
    // Rounding the running sum, and not each share, makes the shares add up exactly.
    let mut running_ns = 0;
    let mut given_ns = 0;
    for past in partner_waits {
        running_ns += i128::from(past.lag_ns(interval, own_waits));
        let due_ns =
            (running_ns * i128::from(comparison.propagated_ns) / i128::from(total_ns)) as i64;
        let share_ns = due_ns - given_ns;
        given_ns = due_ns;
        add_causes_of(merged, wait.partner, past, share_ns, known_causes);
    }
}

/// Appends the root causes of an earlier wait of `lane`, scaled to `ns`.
#[inline]
fn add_causes_of(
    merged: &mut Vec<Cause>,
    lane: LaneId,
    past: &PastWait,
    ns: i64,
    known_causes: &CauseList,
) {
    if past.causes.is_empty() {
        // It is not explained yet, which only happens among calls that end at the same instant.
        let the_call_itself =
            Cause { source: CauseSource::new(lane, past.region, Mechanism::LateRank), weight: 1 };
        add_scaled(merged, &[the_call_itself], ns);
    } else {
        add_scaled(merged, known_causes.get(&past.causes), ns);
    }
}
