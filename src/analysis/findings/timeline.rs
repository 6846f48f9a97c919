//! When each group causes its waiting: a histogram over the range, and what it says in words.

use super::blame::Blame;
use super::context::FindingsContext;
use crate::analysis::run::SlowestStage;
use crate::analysis::waits::{TimedCause, TimedCauseQuery};
use crate::model::units::instant;
use crate::model::{LaneId, Result, Span, Time};
use rustc_hash::FxHashMap;

const BIN_COUNT: usize = 128;
/// The bins at each end that have this share of the waiting are left out of the time that it spans.
const TAIL_SHARE: f64 = 0.03;
/// Waiting that spans this share of the range goes on throughout.
const STEADY_SHARE: f64 = 0.75;
/// Half of the range is quiet if it has less than this share of the waiting.
const QUIET_SHARE: f64 = 0.1;
/// Waiting grows or shrinks if the first and the last third differ by this factor.
const TREND_FACTOR: f64 = 1.6;
/// The middle third then exceeds the smaller one by this factor.
const TREND_STEP: f64 = 1.2;
/// With fewer bins that have any waiting, a trend could be chance.
const MIN_BINS_FOR_TREND: usize = 8;

/// The waiting that one group causes, by the time at which it ends.
#[derive(Clone)]
pub(super) struct Timeline {
    span: Span,
    bins: Vec<f64>,
    /// The part that is directly for the late lane. A wait ends when its partner arrives, so these
    /// all end with the delay, however far its effects spread later.
    pub direct_bins: Vec<f64>,
    /// The longest of the delays that end in each bin.
    pub longest_ns: Vec<i64>,
}

impl Timeline {
    /// Returns the timeline of each group.
    pub fn of_groups(context: &FindingsContext, blame: &Blame) -> Result<Vec<Timeline>> {
        let span = context.query.scope.span;
        let empty = Timeline {
            span,
            bins: vec![0.0; BIN_COUNT],
            direct_bins: vec![0.0; BIN_COUNT],
            longest_ns: vec![0; BIN_COUNT],
        };
        let add = |timelines: &mut Vec<Timeline>, cause: TimedCause| {
            let Some(group) = blame.group_of(cause.key) else { return };
            if timelines.is_empty() {
                timelines.resize(blame.groups.len(), empty.clone());
            }
            timelines[group].add(&cause);
        };
        let query =
            TimedCauseQuery { ending_in: span, resolution_ns: span.ns() / BIN_COUNT as i64 };
        let mut sums = vec![empty.clone(); blame.groups.len()];
        for page in context.waits.fold_timed_causes(context.query, query, add)? {
            for (sum, timeline) in sums.iter_mut().zip(page) {
                for bin in 0..BIN_COUNT {
                    sum.bins[bin] += timeline.bins[bin];
                    sum.direct_bins[bin] += timeline.direct_bins[bin];
                    sum.longest_ns[bin] = sum.longest_ns[bin].max(timeline.longest_ns[bin]);
                }
            }
        }
        Ok(sums)
    }

    fn add(&mut self, cause: &TimedCause) {
        let bins_per_ns = BIN_COUNT as f64 / self.span.ns() as f64;
        let bin_of = |time: Time| {
            (((time - self.span.start) as f64 * bins_per_ns) as usize).min(BIN_COUNT - 1)
        };
        let bins = bin_of(cause.ends.start)..bin_of(cause.ends.end + -1) + 1;
        let ns_per_bin = cause.ns as f64 / bins.len() as f64;
        let is_one_wait = cause.ends.ns() == 1;
        if is_one_wait {
            let longest_ns = &mut self.longest_ns[bins.start];
            *longest_ns = (*longest_ns).max(cause.ns as i64);
        }
        if cause.key.is_direct() {
            for ns in &mut self.direct_bins[bins.clone()] {
                *ns += ns_per_bin;
            }
        }
        for ns in &mut self.bins[bins] {
            *ns += ns_per_bin;
        }
    }

    /// Takes a stall out of a bin, which leaves `direct_ns` of its direct waiting.
    pub fn lower(&mut self, bin: usize, direct_ns: f64) {
        self.bins[bin] *= direct_ns / self.direct_bins[bin];
        self.direct_bins[bin] = direct_ns;
        self.longest_ns[bin] = 0;
    }

    pub fn span_of(&self, bin: usize) -> Span {
        let start_of = |bin: usize| {
            let offset_ns = (self.span.ns() as u128 * bin as u128).div_ceil(BIN_COUNT as u128);
            self.span.start + offset_ns as i64
        };
        Span::new(start_of(bin), start_of(bin + 1))
    }

    /// Returns a phrase such as "throughout", or `None` if the waiting ends all at one time.
    pub fn describe(&self) -> Option<String> {
        let total_ns: f64 = self.bins.iter().sum();
        let bins_in_tail = |bins: &mut dyn Iterator<Item = &f64>| {
            let running_sums = bins.scan(0.0, |sum, ns| {
                *sum += ns;
                Some(*sum)
            });
            running_sums.take_while(|&sum| sum <= TAIL_SHARE * total_ns).count()
        };
        let first = bins_in_tail(&mut self.bins.iter());
        let end = BIN_COUNT - bins_in_tail(&mut self.bins.iter().rev());
        if end <= first + 2 {
            return None;
        }
        let ends = self.span_of(first).hull(self.span_of(end - 1));
        let starts = (first..end).map(|bin| self.span_of(bin).start + -self.longest_ns[bin]);
        let span = Span::new(starts.fold(ends.start, Time::min), ends.end).intersect(self.span);
        if (span.ns() as f64) < STEADY_SHARE * self.span.ns() as f64 {
            return Some(between(span));
        }
        if self.is_only_at_the_ends() {
            return Some("near the start and the end".into());
        }
        // A steady delay reaches ever more ranks at first, so only its direct effect counts.
        Some(trend(&self.direct_bins[first..end]).into())
    }

    /// Returns whether the middle half of the range has hardly any of the waiting.
    fn is_only_at_the_ends(&self) -> bool {
        let total_ns: f64 = self.bins.iter().sum();
        let middle_ns: f64 = self.bins[BIN_COUNT / 4..BIN_COUNT * 3 / 4].iter().sum();
        middle_ns < QUIET_SHARE * total_ns
    }
}

fn trend(bins: &[f64]) -> &'static str {
    let mut used: Vec<f64> = bins.iter().copied().filter(|&ns| ns > 0.0).collect();
    if used.len() < MIN_BINS_FOR_TREND {
        return "several times";
    }
    // A few high bins are no trend.
    used.sort_by(f64::total_cmp);
    let ceiling_ns = used[used.len() * 3 / 4];
    let [early, middle, late] = [0, 1, 2].map(|third| {
        let part = &bins[third * bins.len() / 3..(third + 1) * bins.len() / 3];
        part.iter().map(|ns| ns.min(ceiling_ns)).sum::<f64>()
    });
    if late > TREND_FACTOR * early && middle > TREND_STEP * early && late > middle {
        "throughout, and grows"
    } else if early > TREND_FACTOR * late && middle > TREND_STEP * late && early > middle {
        "throughout, and shrinks"
    } else {
        "throughout"
    }
}

/// Returns a phrase such as "between 1.2 s and 1.8 s".
pub(super) fn between(span: Span) -> String {
    let resolution_ns = (span.ns() / 20).max(1);
    format!(
        "between {} and {}",
        instant(span.start, resolution_ns),
        instant(span.end, resolution_ns)
    )
}

/// The direct waiting that one lane causes in a short time.
#[derive(Clone, Copy)]
pub(super) struct LaneDelay {
    pub lane: LaneId,
    pub ns: f64,
    /// The most that it adds to one wait.
    pub largest_ns: i64,
    /// The time in which that delay arose.
    pub arose: Span,
}

/// Returns the lanes behind those waits of a group that end in `span`, the one with most first.
pub(super) fn delays_in(
    context: &FindingsContext,
    blame: &Blame,
    group: usize,
    span: Span,
) -> Result<Vec<LaneDelay>> {
    let merge = |delays: &mut FxHashMap<LaneId, LaneDelay>, new: LaneDelay| {
        let delay = delays.entry(new.lane).or_insert(LaneDelay { ns: 0.0, ..new });
        delay.ns += new.ns;
        // Of the long waits, that of the lane which was last in step narrows the time down most.
        let is_alike = (delay.largest_ns / 2..=delay.largest_ns * 2).contains(&new.largest_ns);
        let is_better = if is_alike {
            new.arose.start > delay.arose.start
        } else {
            new.largest_ns > delay.largest_ns
        };
        if is_better {
            delay.arose = new.arose;
        }
        delay.largest_ns = delay.largest_ns.max(new.largest_ns);
    };
    // The lead of a rank that runs ahead builds up over all steps, and only shows at the end.
    let end_of_leads = SlowestStage::of(context.query.index).map(|slowest| slowest.life.end);
    let add = |delays: &mut FxHashMap<LaneId, LaneDelay>, cause: TimedCause| {
        let is_lead = Some(cause.ends.start) == end_of_leads;
        if cause.key.is_direct() && !is_lead && blame.group_of(cause.key) == Some(group) {
            let lane = cause.key.source().lane;
            let arose = Span::new(cause.since, cause.ends.start);
            merge(
                delays,
                LaneDelay { lane, ns: cause.ns as f64, largest_ns: cause.ns as i64, arose },
            );
        }
    };
    let query = TimedCauseQuery { ending_in: span, resolution_ns: 0 };
    let mut delays = FxHashMap::default();
    for page in context.waits.fold_timed_causes(context.query, query, add)? {
        for delay in page.into_values() {
            merge(&mut delays, delay);
        }
    }
    let mut delays: Vec<LaneDelay> = delays.into_values().collect();
    delays.sort_by(|a, b| b.ns.total_cmp(&a.ns).then(a.lane.cmp(&b.lane)));
    Ok(delays)
}
