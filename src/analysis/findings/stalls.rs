//! Finds the part of a group's blame that falls in very few of many iterations.

use super::blame::{Blame, Class, LaneBlame, total_ns};
use super::context::FindingsContext;
use super::finding::FindingKind;
use super::timeline::{LaneDelay, Timeline, delays_in};
use super::turns::is_pipeline_filling;
use super::workload::Workload;
use crate::analysis::structure::iterations::MainLoop;
use crate::model::units::{counted, instant};
use crate::model::{LaneId, LaneKind, Result, Span};
use rustc_hash::FxHashMap;

/// At most one iteration in this many has a stall, and no more than `MAX_STALLS`.
const ITERATIONS_PER_STALL: usize = 8;
const MAX_STALLS: usize = 12;
/// The bin of a stall has this many times the waiting of any other.
const PEAK_FACTOR: f64 = 3.0;
/// Its delay is this many times as long as those of all but so many other bins.
const LONGER_FACTOR: f64 = 1.3;
const MIN_USUAL_DELAYS: usize = 3;
/// A delay that arises over more iterations than this has built up, and only shows at one time.
const MAX_ITERATIONS_OF_DELAY: usize = 3;
/// A lane takes part in a stall if it causes at least one part in this many of what the first does.
const CULPRIT_DIVISOR: f64 = 4.0;
/// A longer list of iterations is given as their number.
const MAX_LISTED: usize = 4;

pub(super) struct Stalls {
    /// The part of each lane's blame that is due to the stalls.
    pub lanes: Vec<LaneBlame>,
    pub delays: Vec<LaneDelay>,
    pub count: usize,
    pub longest_ns: i64,
    pub when: String,
}

/// Takes the stalls out of `lanes` and `timeline`, which are those of the group with that number.
pub(super) fn take_stalls(
    context: &FindingsContext,
    blame: &Blame,
    workload: &Workload,
    group: usize,
    lanes: &mut [LaneBlame],
    timeline: &mut Timeline,
) -> Result<Option<Stalls>> {
    let is_worth_it = |peaks: &Peaks| {
        let share = peaks.excess_ns(timeline) / timeline.direct_bins.iter().sum::<f64>();
        // Indirect waiting may make it more, and the stalls of several regions may add up.
        context.is_at_least(share * total_ns(lanes), FindingKind::Stall.min_share() / 4.0)
    };
    if !Peaks::find(timeline, MAX_STALLS).is_some_and(|peaks| is_worth_it(&peaks)) {
        return Ok(None);
    }
    let most_blamed = lanes.iter().max_by(|a, b| a.direct_ns.total_cmp(&b.direct_ns));
    let stream = most_blamed
        .map(|blame| blame.lane)
        .filter(|&lane| context.definitions().lane(lane).kind == LaneKind::Stream);
    let steps_on_gpu;
    let main_loop = if let Some(stream) = stream {
        steps_on_gpu = MainLoop::of_stream(context.query, stream)?;
        steps_on_gpu.as_ref().or(loop_in_step_with_gpu(context)?)
    } else {
        context.main_loop()?
    };
    let iterations = iteration_count(context, main_loop);
    let max_stalls = iterations / ITERATIONS_PER_STALL;
    // The later stages of a pipeline wait once too, but for work that takes no longer than usual.
    let is_filling = |delay: LaneDelay| {
        let peers = workload.peers(context, group, Class::Ranks, delay.lane);
        let Some(late) = peers.iter().find(|peer| peer.lane == delay.lane) else {
            return Ok(false);
        };
        let first_item_ns = LONGER_FACTOR * late.group_ns / iterations as f64;
        is_pipeline_filling(context, &blame.groups[group], delay, &peers, first_item_ns)
    };
    // One stall can end several waits, as those for the buckets of a gradient.
    let is_in_few_iterations = |peaks: &Peaks| {
        let Some(spans) = main_loop.and_then(|main_loop| peaks.by_iteration(timeline, main_loop))
        else {
            return false;
        };
        // A host that runs ahead of its GPU has most of the run in its last iteration.
        let all_ns: i64 = spans.iter().map(|span| span.ns()).sum();
        spans.len() <= max_stalls && 2 * all_ns <= context.query.scope.span.ns()
    };
    let peaks = Peaks::find(timeline, MAX_STALLS).filter(is_in_few_iterations);
    let Some(peaks) = peaks.or_else(|| Peaks::find(timeline, max_stalls.min(MAX_STALLS))) else {
        return Ok(None);
    };

    let mut culprits: Vec<LaneDelay> = Vec::new();
    let mut spans = Vec::new();
    for &bin in &peaks.bins {
        let delays = delays_in(context, blame, group, timeline.span_of(bin))?;
        let Some(&first) = delays.first() else { continue };
        if !lanes.iter().any(|blame| blame.lane == first.lane) {
            continue;
        }
        if main_loop.is_some_and(|main_loop| {
            main_loop.numbers_in(first.arose).len() > MAX_ITERATIONS_OF_DELAY
        }) {
            continue;
        }
        if blame.groups[group].class == Class::Ranks && is_filling(first)? {
            continue;
        }
        // A lane may be the slow one of the other iterations too.
        let excess_ns = timeline.direct_bins[bin] - peaks.floor_ns;
        let large = delays.into_iter().filter(|delay| delay.ns >= first.ns / CULPRIT_DIVISOR);
        culprits.extend(large.map(|delay| LaneDelay { ns: delay.ns.min(excess_ns), ..delay }));
        timeline.lower(bin, peaks.floor_ns);
        spans.push(first.arose);
    }
    let Some(longest_ns) = longest_stall_ns(main_loop, &culprits) else { return Ok(None) };
    spans.sort_by_key(|span| span.end);
    let when = describe_times(context, main_loop, &mut spans);
    let lanes = move_blame(lanes, &culprits);
    Ok(Some(Stalls { lanes, delays: culprits, count: spans.len(), longest_ns, when }))
}

/// A loop that the host gets through in a small part of the time says nothing of its kernels.
fn loop_in_step_with_gpu<'a>(context: &'a FindingsContext) -> Result<Option<&'a MainLoop>> {
    let range = context.query.scope.span;
    Ok(context.main_loop()?.filter(|found| 2 * found.span().intersect(range).ns() >= range.ns()))
}

/// Delays of one lane that follow each other within an iteration add up.
fn longest_stall_ns(main_loop: Option<&MainLoop>, delays: &[LaneDelay]) -> Option<i64> {
    let middle = |delay: &LaneDelay| delay.arose.start + delay.arose.ns() / 2;
    let iteration_of = |delay: &LaneDelay| main_loop?.number_at(middle(delay));
    let mut delays = delays.to_vec();
    delays.sort_by_key(|delay| (delay.lane, delay.arose.end));
    let follows = |a: &LaneDelay, b: &LaneDelay| {
        a.lane == b.lane
            && middle(b) >= a.arose.end
            && iteration_of(a).is_some_and(|number| iteration_of(b) == Some(number))
    };
    delays.chunk_by(follows).map(|stall| stall.iter().map(|delay| delay.largest_ns).sum()).max()
}

/// Without a loop, the most waits of any one lane stand in for the number of iterations, but they
/// allow only one stall.
fn iteration_count(context: &FindingsContext, main_loop: Option<&MainLoop>) -> usize {
    if let Some(main_loop) = main_loop {
        return main_loop.numbers_in(context.query.scope.span).len();
    }
    let by_lane = context.account.wait_sums.totals.group_by(|key| key.lane);
    let most_waits = by_lane.iter().map(|(_, total)| total.count).max().unwrap_or(0);
    (most_waits as usize).min(ITERATIONS_PER_STALL)
}

/// The few bins that are far above all others.
struct Peaks {
    bins: Vec<usize>,
    /// The highest of the others.
    floor_ns: f64,
}

impl Peaks {
    fn find(timeline: &Timeline, max_count: usize) -> Option<Peaks> {
        let mut bins: Vec<usize> = (0..timeline.direct_bins.len()).collect();
        bins.sort_by(|&a, &b| timeline.direct_bins[b].total_cmp(&timeline.direct_bins[a]));
        let ns_of = |place: usize| timeline.direct_bins[bins[place]];
        let count =
            (1..=max_count).rev().find(|&count| ns_of(count - 1) > PEAK_FACTOR * ns_of(count))?;
        let floor_ns = ns_of(count);
        // In a quiet run, a little noise is also far above the rest.
        let highest_ns = ns_of(0);
        bins.truncate(count);
        bins.retain(|&bin| timeline.direct_bins[bin] > highest_ns / MAX_STALLS as f64);
        // More lanes may wait for a delay that is no longer than usual, as at the end of the run.
        let others = (0..timeline.longest_ns.len()).filter(|bin| !bins.contains(bin));
        let mut other_delays = Vec::from_iter(others.map(|bin| timeline.longest_ns[bin]));
        other_delays.sort_unstable();
        let usual_ns = other_delays[other_delays.len() - MIN_USUAL_DELAYS];
        bins.retain(|&bin| {
            usual_ns == 0 || timeline.longest_ns[bin] as f64 > LONGER_FACTOR * usual_ns as f64
        });
        (!bins.is_empty()).then_some(Peaks { bins, floor_ns })
    }

    /// Returns the time from the first peak to the last in each iteration that has any.
    fn by_iteration(&self, timeline: &Timeline, main_loop: &MainLoop) -> Option<Vec<Span>> {
        let mut spans = FxHashMap::default();
        for span in self.bins.iter().map(|&bin| timeline.span_of(bin)) {
            let hull = spans.entry(main_loop.number_at(span.start)?).or_insert(span);
            *hull = hull.hull(span);
        }
        Some(spans.into_values().collect())
    }

    fn excess_ns(&self, timeline: &Timeline) -> f64 {
        self.bins.iter().map(|&bin| timeline.direct_bins[bin] - self.floor_ns).sum()
    }
}

/// Gives the stalls the same share of each lane's blame that they have of its direct blame.
fn move_blame(lanes: &mut [LaneBlame], culprits: &[LaneDelay]) -> Vec<LaneBlame> {
    let mut stalled_ns: FxHashMap<LaneId, f64> = FxHashMap::default();
    for delay in culprits {
        *stalled_ns.entry(delay.lane).or_default() += delay.ns;
    }
    let mut moved = Vec::new();
    for blame in lanes {
        let Some(ns) = stalled_ns.get(&blame.lane) else { continue };
        let share = (ns / blame.direct_ns).min(1.0);
        moved.push(blame.scaled(share));
        *blame = blame.scaled(1.0 - share);
    }
    moved
}

/// Returns a phrase such as "in iteration 37, between 0.61 s and 0.74 s". The spans must be in order,
/// and those of one delay or one iteration become one.
fn describe_times(
    context: &FindingsContext,
    main_loop: Option<&MainLoop>,
    spans: &mut Vec<Span>,
) -> String {
    let range = context.query.scope.span;
    let middle = |span: &Span| span.start + span.ns() / 2;
    // During a long delay, the lane that marks the iterations may get into the next.
    let iteration_of = |span: &Span| {
        let main_loop = main_loop?;
        let usual_ns = range.ns() / main_loop.numbers_in(range).len().max(1) as i64;
        main_loop.number_at(span.start + span.ns().min(usual_ns) / 2)
    };
    spans.dedup_by(|next, kept| {
        middle(next) < kept.end
            || iteration_of(next).is_some_and(|own| iteration_of(kept) == Some(own))
    });
    let [start, end] =
        [spans[0].start, spans[0].end].map(|time| instant(time, (spans[0].ns() / 10).max(1)));
    let first = format!("between {start} and {end}");
    let step_of = |span: &Span| main_loop?.step_number(context.definitions(), iteration_of(span)?);
    let is_training = step_of(&spans[0]).is_some();
    let noun = if is_training { "step" } else { "iteration" };
    let number_of = |span: &Span| {
        let number = if is_training { step_of(span)? } else { iteration_of(span)? as u64 };
        Some(number.to_string())
    };
    let numbers: Option<Vec<String>> = spans.iter().map(number_of).collect();
    match numbers.as_deref() {
        Some([only]) => format!("in {noun} {only}, {first}"),
        Some([others @ .., last]) if spans.len() <= MAX_LISTED => {
            format!("in {noun}s {} and {last}", others.join(", "))
        }
        _ if spans.len() == 1 => first,
        _ => format!("{}, first {first}", counted(spans.len() as u64, "time")),
    }
}
