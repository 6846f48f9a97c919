//! Finds the lanes that have more work again and again.
//!
//! Blame alone cannot tell: of two equally slow ranks, the one that is a microsecond later gets it
//! all, and in a wavefront every rank gets some. So it is compared with the time in the regions.

use super::blame::{Class, Group, LaneBlame, total_ns};
use super::context::FindingsContext;
use crate::analysis::losses::Entry;
use crate::analysis::run::ThreadKind;
use crate::model::{LaneId, RegionId, Result};
use crate::store::ProfileAccumulator;
use rustc_hash::FxHashMap;

/// The slow lanes' extra work over the whole range must explain this share of their blame.
const MIN_EXPLAINED_SHARE: f64 = 0.6;
/// Unless they have most of the group's blame, they have this many times that of any other lane.
const OUTLIER_FACTOR: f64 = 3.0;
/// A lane with one part in this many of the largest blame is itself late at times.
const LATE_DIVISOR: f64 = 10.0;

/// The own time of one lane.
struct LaneWork {
    lane: LaneId,
    /// In the regions of each group.
    by_group: Vec<f64>,
    /// In all its work and its files.
    total_ns: f64,
}

/// The work of the lanes that count, in their order.
pub(super) struct Workload(Vec<LaneWork>);

/// Lanes that have more work in the regions of a group than the others.
pub(super) struct SlowLanes {
    /// The one with most blame first.
    pub lanes: Vec<LaneBlame>,
    pub work: WorkComparison,
}

/// The mean own time of the slow lanes, and of the others.
#[derive(Clone, Copy)]
pub(super) struct WorkComparison {
    pub slow_ns: f64,
    pub others_ns: f64,
}

impl Workload {
    pub fn measure(context: &FindingsContext, groups: &[Group]) -> Result<Workload> {
        let entries: Vec<Entry> = (0..context.query.index.roles.len() as u32)
            .map(RegionId)
            .map(|region| context.account.entry_of(region, context.role(region)))
            .collect();
        let group_numbers = group_of_each_region(&entries, groups);
        let add_lane = |works: &mut Vec<LaneWork>, lane, profile: &ProfileAccumulator| {
            let mut work = LaneWork { lane, by_group: vec![0.0; groups.len()], total_ns: 0.0 };
            for (region, total) in profile.totals() {
                let ns = total.exclusive_ns.max(0) as f64;
                if matches!(entries[region.index()], Entry::Useful | Entry::Gpu | Entry::Files) {
                    work.total_ns += ns;
                }
                if let Some(number) = group_numbers[region.index()] {
                    work.by_group[number] += ns;
                }
            }
            works.push(work);
        };
        let account = context.account;
        let parts = account.own_times.fold(context.query, &account.lanes, Vec::new, add_lane)?;
        Ok(Workload(parts.into_iter().flatten().collect()))
    }

    /// Returns the slow lanes around the first of `blamed`, which is sorted by blame.
    pub fn slow_lanes(
        &self,
        context: &FindingsContext,
        group: usize,
        blamed: &[LaneBlame],
    ) -> Option<SlowLanes> {
        let top_blame = blamed.first()?;
        let position = self.0.binary_search_by_key(&top_blame.lane, |work| work.lane).ok()?;
        let top = &self.0[position];
        let peers = self.peers_of(context, top, group);
        let deficit = |work: &LaneWork| (top.by_group[group] - work.by_group[group]).max(0.0);
        let total_deficit_ns: f64 = peers.iter().map(|work| deficit(work)).sum();
        if total_deficit_ns <= 0.0 {
            return None;
        }
        // The mean is weighted by the deficit, so that the other slow lanes do not lower it.
        let typical_deficit_ns =
            peers.iter().map(|work| deficit(work).powi(2)).sum::<f64>() / total_deficit_ns;
        let mean_wait_ns = total_ns(blamed) / self.0.len() as f64;

        let by_lane: FxHashMap<LaneId, &LaneBlame> =
            blamed.iter().map(|blame| (blame.lane, blame)).collect();
        let blame_of = |work: &LaneWork| {
            by_lane
                .get(&work.lane)
                .map_or(LaneBlame { lane: work.lane, ..LaneBlame::default() }, |blame| **blame)
        };
        let is_slow = |work: &&LaneWork| {
            let is_late = blame_of(work).ns >= top_blame.ns / LATE_DIVISOR;
            let is_just_behind =
                deficit(work).max(top.total_ns - work.total_ns) <= mean_wait_ns / 2.0;
            deficit(work) <= typical_deficit_ns / 2.0 && (is_late || is_just_behind)
        };
        let (slow, others): (Vec<&LaneWork>, Vec<&LaneWork>) =
            peers.iter().copied().partition(is_slow);

        let mut lanes: Vec<LaneBlame> = slow.iter().map(|work| blame_of(work)).collect();
        super::blame::sort_by_blame(&mut lanes);
        let slow_blame_ns = total_ns(&lanes);
        let explained_ns = total_deficit_ns * self.0.len() as f64 / peers.len() as f64;
        let largest_other_ns = others.iter().map(|work| blame_of(work).ns).fold(0.0, f64::max);
        let stands_out = 2.0 * slow_blame_ns >= total_ns(blamed)
            || top_blame.ns >= OUTLIER_FACTOR * largest_other_ns;
        if !stands_out || explained_ns < MIN_EXPLAINED_SHARE * slow_blame_ns {
            return None;
        }
        let mean_ns = |works: &[&LaneWork]| {
            works.iter().map(|work| work.by_group[group]).sum::<f64>() / works.len() as f64
        };
        Some(SlowLanes {
            lanes,
            work: WorkComparison { slow_ns: mean_ns(&slow), others_ns: mean_ns(&others) },
        })
    }

    /// Returns the lanes that can be compared with `top`. Code that no team runs is compared only
    /// among the masters.
    fn peers_of(&self, context: &FindingsContext, top: &LaneWork, group: usize) -> Vec<&LaneWork> {
        let is_worker =
            |work: &LaneWork| context.waits.threads().kind(work.lane) == ThreadKind::TeamWorker;
        let most_on_a_worker_ns = self
            .0
            .iter()
            .filter(|work| is_worker(work))
            .map(|work| work.by_group[group])
            .fold(0.0, f64::max);
        let masters: Vec<&LaneWork> = self.0.iter().filter(|work| !is_worker(work)).collect();
        let is_for_masters = most_on_a_worker_ns < top.by_group[group] / LATE_DIVISOR;
        let is_parallel_code = top.by_group[group] > 0.0 && masters.len() == 1;
        if is_for_masters && !is_parallel_code { masters } else { self.0.iter().collect() }
    }
}

/// A pool also has the regions of its class that cause no waiting, or the comparison would be of
/// only those in which some lane is ahead.
fn group_of_each_region(entries: &[Entry], groups: &[Group]) -> Vec<Option<usize>> {
    let pool_of = |class| groups.iter().position(|group| group.is_pool && group.class == class);
    let work_pool = pool_of(Class::Work);
    let file_pool = pool_of(Class::Files);
    let pool_for = |entry: &Entry| match entry {
        Entry::Useful | Entry::Gpu => work_pool,
        Entry::Files => file_pool,
        _ => None,
    };
    let mut numbers: Vec<Option<usize>> = entries.iter().map(pool_for).collect();
    for (number, group) in groups.iter().enumerate() {
        if group.class == Class::Work && !group.is_pool {
            let (region, _) = group.regions[0];
            numbers[region.index()] = Some(number);
        }
    }
    numbers
}
