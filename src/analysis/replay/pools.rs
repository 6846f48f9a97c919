//! A master that hands jobs to whichever worker asks: self-scheduling.
//!
//! Which worker got which job was decided by the recorded times, and a changed run would decide
//! anew. A replay cannot move jobs, but it can scale them so that all workers have equally much.

use super::edit::{Edit, Factor, regions_where};
use super::receive_order::{ReceiveOrder, Senders};
use super::rules::Rules;
use crate::model::{LaneId, RegionRole, Result, Span};
use crate::store::{Index, ProfileAccumulator};

pub(super) struct Pool {
    pub master: LaneId,
    /// Each with the number of its jobs. They get messages from nobody else.
    workers: Vec<(LaneId, u64)>,
    span: Span,
    /// Whether the times show that nothing fixed the order. A plain round could be written so.
    pub is_dynamic: bool,
}

/// `orders` has one for every lane.
pub(super) fn find_pools(orders: &[ReceiveOrder]) -> Vec<Pool> {
    let mut pools = Vec::new();
    for (master, order) in (0..).map(LaneId).zip(orders) {
        if !order.serves_whoever_is_ready() {
            continue;
        }
        let is_worker =
            |(lane, _): &(LaneId, u64)| orders[lane.index()].senders == Senders::Only(master);
        let mut workers: Vec<(LaneId, u64)> = order.message_counts().filter(is_worker).collect();
        workers.sort_unstable();
        let counts = || workers.iter().map(|(_, count)| *count);
        let spread = counts().max().unwrap_or(0) - counts().min().unwrap_or(0);
        if workers.len() > 1 {
            pools.push(Pool {
                master,
                workers,
                span: order.span,
                is_dynamic: spread > 1 || order.is_irregular(),
            });
        }
    }
    pools
}

/// Returns the edit that shares the jobs anew for the run as recorded, and then one for each
/// scenario of `rules`.
pub(super) fn sharing_edits(index: &Index, pools: &[&Pool], rules: &Rules) -> Result<Vec<Edit>> {
    let mut factors = vec![Vec::new(); 1 + rules.scenario_count()];
    let mut buffer = ProfileAccumulator::new(index.roles.len());
    for pool in pools {
        let mut works = Vec::new();
        for &(lane, _) in &pool.workers {
            works.push(work_of(index, lane, pool.span, rules, &mut buffer)?);
        }
        let all_jobs: u64 = pool.workers.iter().map(|(_, jobs)| jobs).sum();
        let workers = || pool.workers.iter().zip(&works);
        for (column, factors) in factors.iter_mut().enumerate() {
            // A worker that a change makes twice as fast takes twice as many jobs.
            let jobs_per_ns: f64 =
                workers().map(|((_, jobs), work)| *jobs as f64 / work[column]).sum();
            let each_ns = all_jobs as f64 / jobs_per_ns;
            for (&(lane, _), work) in workers() {
                factors.push(Factor { lane, span: pool.span, value: each_ns / work[column] });
            }
        }
    }
    let regions = regions_where(index, RegionRole::is_work);
    Ok(factors
        .into_iter()
        .map(|factors| Edit::Scale { regions: regions.clone(), factors })
        .collect())
}

/// Returns a lane's work in `span` as recorded, and then in each scenario. None is less than 1 ns.
fn work_of(
    index: &Index,
    lane: LaneId,
    span: Span,
    rules: &Rules,
    buffer: &mut ProfileAccumulator,
) -> Result<Vec<f64>> {
    let mut lane_rules = rules.of_lane(lane);
    let mut recorded_ns = 0.0;
    let mut changes_ns = vec![0.0; 1 + rules.scenario_count()];
    index.lane(lane).exclusive(span, buffer, |region, ns| {
        if index.roles[region.index()].is_work() {
            recorded_ns += ns as f64;
            lane_rules.add_changes(rules.of_region(region), span, ns, &mut changes_ns[1..]);
        }
    })?;
    Ok(changes_ns.into_iter().map(|change_ns| (recorded_ns + change_ns).max(1.0)).collect())
}
