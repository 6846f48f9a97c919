//! The time that each lane spends in the regions of each group.

use super::blame::{Class, Group};
use super::context::FindingsContext;
use crate::analysis::losses::{Entry, OwnTimes};
use crate::analysis::query::Scope;
use crate::analysis::run::{ThreadKind, has_ranks_running_ahead};
use crate::model::{LaneId, RegionId, Result};
use crate::store::ProfileAccumulator;

/// The own time of one lane.
struct LaneWork {
    lane: LaneId,
    /// In the regions of each group.
    by_group: Vec<f64>,
    /// In all its work and its files.
    total_ns: f64,
}

/// The work of the lanes that count and of those that they drive, in their order.
pub(super) struct Workload(Vec<LaneWork>);

/// A lane that is compared with others.
#[derive(Clone, Copy)]
pub(super) struct Peer {
    pub lane: LaneId,
    /// Its own time in the regions of the group.
    pub group_ns: f64,
    /// That time less the mean of those that it waits with. Only differences of it matter.
    pub excess_ns: f64,
    /// The same for all its work.
    pub total_excess_ns: f64,
}

impl Workload {
    pub fn measure(context: &FindingsContext, groups: &[Group]) -> Result<Workload> {
        let regions = || (0..context.query.index.roles.len() as u32).map(RegionId);
        let is_work = |region| {
            let entry = context.account.entry_of(region, context.role(region));
            matches!(entry, Entry::Useful | Entry::Gpu | Entry::Files)
        };
        let is_work: Vec<bool> = regions().map(is_work).collect();
        let members: Vec<Vec<bool>> =
            groups.iter().map(|group| regions_of(context, group, groups)).collect();

        let add_lane = |works: &mut Vec<LaneWork>, lane, profile: &ProfileAccumulator| {
            let time_in = |is_member: &Vec<bool>| -> f64 {
                let totals = profile.totals().filter(|(region, _)| is_member[region.index()]);
                totals.map(|(_, total)| total.exclusive_ns.max(0) as f64).sum()
            };
            let by_group = members.iter().map(time_in).collect();
            works.push(LaneWork { lane, by_group, total_ns: time_in(&is_work) });
        };
        let account = context.account;
        let whole_recordings = own_times_of_whole_recordings(context)?;
        let own_times = whole_recordings.as_ref().unwrap_or(&account.own_times);
        let parts = own_times.fold(context.query, &account.working_lanes, Vec::new, add_lane)?;
        Ok(Workload(parts.into_iter().flatten().collect()))
    }

    /// Returns whether a master is further ahead of its team's workers than half of `excess_ns`.
    pub fn is_ahead_of_its_team(
        &self,
        context: &FindingsContext,
        number: usize,
        master: LaneId,
        excess_ns: f64,
    ) -> bool {
        let Ok(position) = self.0.binary_search_by_key(&master, |work| work.lane) else {
            return false;
        };
        let is_in_team = |work: &&LaneWork| context.definitions().main_thread(work.lane) == master;
        let team = self.0[position + 1..].iter().take_while(is_in_team);
        let most_ns = team.map(|work| work.by_group[number]).reduce(f64::max);
        most_ns.is_some_and(|most_ns| self.0[position].by_group[number] - most_ns > excess_ns / 2.0)
    }

    /// Returns the lanes that `lane` can be compared with, itself among them. Threads are compared
    /// within their process, and ranks by their threads of the same kind.
    pub fn peers(
        &self,
        context: &FindingsContext,
        number: usize,
        class: Class,
        lane: LaneId,
    ) -> Vec<Peer> {
        let definitions = context.definitions();
        let threads = context.waits.threads();
        let rank_of = |work: &LaneWork| definitions.lane(work.lane).rank;
        let processes = self.0.chunk_by(|a, b| rank_of(a) == rank_of(b));
        if !threads.counts(lane) {
            // Streams have no fixed order, so the one that does most of that work is taken.
            let order = |work: &LaneWork| {
                (work.lane == lane, !threads.counts(work.lane), work.by_group[number] as i64)
            };
            let alike = processes.filter_map(|works| works.iter().max_by_key(|work| order(work)));
            return compare(&alike.collect::<Vec<_>>(), number);
        }
        let counts = |work: &&LaneWork| threads.counts(work.lane);
        let is_worker = |lane| threads.kind(lane) == ThreadKind::TeamWorker;
        let is_among_threads = class == Class::Threads || definitions.processes.len() == 1;
        if !is_among_threads {
            let alike =
                self.0.iter().filter(counts).filter(|work| is_worker(work.lane) == is_worker(lane));
            return compare(&alike.collect::<Vec<_>>(), number);
        }
        processes
            .flat_map(|works| compare(&works.iter().filter(counts).collect::<Vec<_>>(), number))
            .collect()
    }
}

/// Ranks that run ahead have done some of the same steps before the main part begins.
fn own_times_of_whole_recordings(context: &FindingsContext) -> Result<Option<OwnTimes>> {
    if !has_ranks_running_ahead(context.query.index) {
        return Ok(None);
    }
    let scope = Scope { span: context.account.span, ..context.account.main_part.clone() };
    let wait_sums = context.waits.wait_sums(&context.query.within(&scope))?;
    Ok(Some(OwnTimes::new(scope.span, &wait_sums)))
}

fn compare(works: &[&LaneWork], number: usize) -> Vec<Peer> {
    let count = works.len() as f64;
    let mean_ns = works.iter().map(|work| work.by_group[number]).sum::<f64>() / count;
    let mean_total_ns = works.iter().map(|work| work.total_ns).sum::<f64>() / count;
    let peer_of = |work: &&LaneWork| Peer {
        lane: work.lane,
        group_ns: work.by_group[number],
        excess_ns: work.by_group[number] - mean_ns,
        total_excess_ns: work.total_ns - mean_total_ns,
    };
    works.iter().map(peer_of).collect()
}

/// Returns a flag for each region. A pool also has the regions of its class that cause no waiting,
/// or the comparison would be of only those in which some lane is ahead.
fn regions_of(context: &FindingsContext, group: &Group, all_groups: &[Group]) -> Vec<bool> {
    let account = context.account;
    let is_in_pool = |region: RegionId| {
        let entry = account.entry_of(region, context.role(region));
        let is_work = matches!(entry, Entry::Useful | Entry::Gpu);
        match group.class {
            Class::Ranks => is_work,
            // Outside its calls, a team's worker is idle.
            Class::Threads => {
                is_work
                    && account.regions[region.index()].is_on_threads
                    && region != RegionId::OUTSIDE
            }
            Class::Files => entry == Entry::Files,
            Class::Transfer => entry == Entry::Transfer,
            Class::Serial | Class::Lock => false,
        }
    };
    let regions = (0..account.regions.len() as u32).map(RegionId);
    let mut is_member: Vec<bool> =
        regions.map(|region| group.is_pool && is_in_pool(region)).collect();
    for other in all_groups.iter().filter(|other| other.class == group.class && !other.is_pool) {
        let (region, _) = other.regions[0];
        is_member[region.index()] = false;
    }
    for (region, _) in &group.regions {
        is_member[region.index()] = true;
    }
    is_member
}
