//! The exclusive time and the waiting time of each rank and region in one run.

use crate::analysis::query::QueryContext;
use crate::analysis::waits::Waits;
use crate::model::{Group, LaneId, LaneKind, Rank, RegionId, Result, Span};
use crate::store::ProfileAccumulator;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// With more pairs of lane and region than this, the ranks are added up.
const MAX_PAIRS: usize = 1 << 20;
/// To estimate the number of pairs, a lane is taken to call no more regions than this.
const ASSUMED_REGIONS_PER_LANE: usize = 256;
/// The lanes are profiled in this many parallel tasks.
const TASK_COUNT: usize = 8;

/// Some of the time that a rank spends in a region. Entries for the same pair add up.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct RegionTime {
    /// It is `None` if the ranks are added up.
    pub(super) rank: Option<Rank>,
    pub(super) region: RegionId,
    /// The exclusive time, which includes any waiting.
    pub(super) ns: i64,
    pub(super) wait_ns: i64,
}

/// Returns about how many entries `region_times` gives at most.
pub(crate) fn compared_pairs(context: &QueryContext) -> u64 {
    let lanes = context.selected_lanes();
    if !keeps_ranks_apart(context, &lanes) {
        return (TASK_COUNT * context.definitions().regions.len()) as u64;
    }
    lanes.iter().map(|&lane| u64::from(context.index.lane(lane).usage().region_count)).sum()
}

fn keeps_ranks_apart(context: &QueryContext, lanes: &[LaneId]) -> bool {
    lanes.len() * context.definitions().regions.len().min(ASSUMED_REGIONS_PER_LANE) <= MAX_PAIRS
}

/// Returns the times in the scope of `context`, sorted by rank. A pair of rank and region may
/// come several times.
pub(crate) fn region_times(context: &QueryContext, waits: &Waits) -> Result<Vec<RegionTime>> {
    let definitions = context.definitions();
    let lanes = context.scope.filter.lanes(definitions);
    let is_by_rank = keeps_ranks_apart(context, &lanes);
    let rank_of = |lane| is_by_rank.then(|| definitions.lane(lane).rank);

    let mut waiting = WaitTimes::default();
    for (key, total) in waits.wait_sums(context)?.totals.group_by(|key| *key) {
        if !key.kind.is_after_last_event() {
            *waiting.entry((key.lane, key.region)).or_default() += total.ns;
        }
    }

    let lanes_per_task = lanes.len().div_ceil(TASK_COUNT).max(1);
    let by_task: Vec<Vec<RegionTime>> = lanes
        .par_chunks(lanes_per_task)
        .map(|lanes| exclusive_times(context, waits, lanes, &waiting, rank_of))
        .collect::<Result<_>>()?;
    let mut times: Vec<RegionTime> = by_task.into_iter().flatten().collect();
    times.retain(|time| context.scope.filter.has_region(time.region));
    times.sort_unstable_by_key(|time| (time.rank, time.region));
    Ok(times)
}

type WaitTimes = FxHashMap<(LaneId, RegionId), i128>;

/// Between its calls a stream or a helper thread is idle. A stream's extra lanes repeat the host's
/// ranges and waits.
fn is_own_time(context: &QueryContext, waits: &Waits, lane: LaneId, region: RegionId) -> bool {
    let definitions = context.definitions();
    if region == RegionId::OUTSIDE {
        return waits.threads().counts(lane);
    }
    // gloo's threads repeat the waits of the main thread.
    let is_communication = context.index.groups[region.index()] == Group::Mpi;
    if definitions.has_torch_ranks && is_communication && !waits.threads().works(lane) {
        return false;
    }
    let base_lane = definitions.base_lane(lane);
    let is_beside_stream =
        base_lane != lane && definitions.lane(base_lane).kind == LaneKind::Stream;
    !is_beside_stream || context.index.roles[region.index()].runs_on_gpu()
}

/// Sums the exclusive time of `lanes`, each between its own first and last event.
fn exclusive_times(
    context: &QueryContext,
    waits: &Waits,
    lanes: &[LaneId],
    waiting: &WaitTimes,
    rank_of: impl Fn(LaneId) -> Option<Rank>,
) -> Result<Vec<RegionTime>> {
    let mut accumulator = ProfileAccumulator::new(context.definitions().regions.len());
    let mut totals: Vec<RegionTime> = Vec::new();
    // Where the total of each region was added last.
    let mut positions = vec![usize::MAX; context.definitions().regions.len()];
    for &lane in lanes {
        let reader = context.index.lane(lane);
        let has_calls = reader.info().depth > 0;
        if !has_calls {
            continue;
        }
        let rank = rank_of(lane);
        let (first_event, last_event) = reader.info().lifetime.unwrap_or_default();
        let span = context.scope.span.intersect(Span::new(first_event, last_event));
        reader.exclusive(span, &mut accumulator, |region, ns| {
            if !is_own_time(context, waits, lane, region) {
                return;
            }
            // A polling loop waits between its calls too, and a worker before its first event.
            let all_wait_ns = waiting.get(&(lane, region)).copied().unwrap_or_default();
            let wait_ns = all_wait_ns.min(ns.into()) as i64;
            match totals.get_mut(positions[region.index()]) {
                Some(total) if total.rank == rank && total.ns.checked_add(ns).is_some() => {
                    total.ns += ns;
                    total.wait_ns += wait_ns;
                }
                _ => {
                    positions[region.index()] = totals.len();
                    totals.push(RegionTime { rank, region, ns, wait_ns });
                }
            }
        })?;
        context.cancel.check()?;
    }
    Ok(totals)
}
