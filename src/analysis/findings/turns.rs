//! Tells serialisation from an imbalance that moves. In both, all lanes have equally much work over
//! the run. In serialisation they also have in each iteration, but do it one after another.

use super::blame::{Blame, LaneBlame, total_ns};
use super::context::FindingsContext;
use super::timeline::delays_in;
use crate::model::{LaneId, RegionId, Result, Span};
use crate::store::ProfileAccumulator;
use rustc_hash::FxHashSet;

/// The lanes take turns if, for this share of the blame, the others have had nothing to do.
const MIN_ALONE_SHARE: f64 = 0.4;
const SAMPLED_ITERATIONS: usize = 5;
const SAMPLED_LANES: usize = 16;
/// They also do if their extra work explains less than this share of the waiting.
const MAX_EXPLAINED_SHARE: f64 = 0.25;

/// `lanes` is what is left of the blame of the group with that number.
pub(super) fn take_turns(
    context: &FindingsContext,
    blame: &Blame,
    group: usize,
    lanes: &[LaneBlame],
) -> Result<bool> {
    let alone_ns: f64 = lanes.iter().map(|lane| lane.alone_ns).sum();
    if alone_ns >= MIN_ALONE_SHARE * total_ns(lanes) {
        return Ok(true);
    }
    let Some(main_loop) = context.main_loop()? else { return Ok(false) };
    let regions: FxHashSet<RegionId> =
        blame.groups[group].regions.iter().map(|(region, _)| *region).collect();
    if !main_loop.is_marked_on_all_lanes(context.query) {
        // Its turns may be those of the imbalance itself, in which every lane has it once.
        return Ok(false);
    }

    let numbers = main_loop.numbers_in(context.query.scope.span);
    let mut waiting_ns = 0.0;
    let mut explained_ns = 0.0;
    for number in numbers.clone().step_by(numbers.len().div_ceil(SAMPLED_ITERATIONS).max(1)) {
        let span = main_loop.span_of(number);
        let delays = delays_in(context, blame, group, span)?;
        let Some(top) = delays.first() else { continue };
        let direct_ns: f64 = delays.iter().map(|delay| delay.ns).sum();
        let excess_ns = excess_of(context, top.lane, lanes, &regions, span)?;
        waiting_ns += direct_ns;
        explained_ns += direct_ns * (excess_ns / top.largest_ns as f64).min(1.0);
    }
    Ok(explained_ns < MAX_EXPLAINED_SHARE * waiting_ns)
}

/// Returns how much longer `lane` is in `regions` than the median of some of `lanes`.
fn excess_of(
    context: &FindingsContext,
    lane: LaneId,
    lanes: &[LaneBlame],
    regions: &FxHashSet<RegionId>,
    span: Span,
) -> Result<f64> {
    let mut buffer = ProfileAccumulator::new(context.query.index.roles.len());
    let mut time_of = |lane: LaneId| {
        let mut total_ns = 0;
        context.query.index.lane(lane).exclusive(span, &mut buffer, |region, ns| {
            if regions.contains(&region) {
                total_ns += ns;
            }
        })?;
        Ok(total_ns)
    };
    let others = lanes.iter().map(|blame| blame.lane).filter(|&other| other != lane);
    let sample = others.step_by(lanes.len().div_ceil(SAMPLED_LANES).max(1));
    let mut times: Vec<i64> = sample.map(&mut time_of).collect::<Result<_>>()?;
    times.sort_unstable();
    let median_ns = times.get(times.len().saturating_sub(1) / 2).copied().unwrap_or(0);
    Ok((time_of(lane)? - median_ns).max(0) as f64)
}
