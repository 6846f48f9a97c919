//! Chooses the marker of a survey, from how often its lanes call each region.

use crate::analysis::query::QueryContext;
use crate::analysis::run::{ThreadKind, Threads};
use crate::model::{LaneId, RegionId, RegionRole, Result, RoleSet, Span};
use crate::store::ProfileAccumulator;
use rustc_hash::FxHashMap;

/// Other calls at which lanes meet. A receive that ends in a loop of tests shows only by its post.
const SYNCHRONISING: RoleSet = RoleSet::of(&[
    RegionRole::PostReceive,
    RegionRole::ThreadBarrier,
    RegionRole::Fence,
    RegionRole::CollectiveFile,
    RegionRole::CreateComm,
]);

#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub region: RegionId,
    pub calls: u64,
    /// Whether only the main threads call it.
    pub is_of_main_threads: bool,
    /// It synchronises, or is the region that is asked about. So it lies at the same place of an
    /// iteration on all lanes.
    is_well_placed: bool,
}

/// How some lanes use one region.
#[derive(Clone, Copy)]
struct RegionUse {
    lane_count: usize,
    /// It is `None` unless all those lanes call it equally often.
    calls: Option<u64>,
    is_on_worker: bool,
}

pub(super) struct Usage<'a> {
    regions: FxHashMap<RegionId, RegionUse>,
    /// Sorted.
    lanes: &'a [LaneId],
    has_workers: bool,
}

impl<'a> Usage<'a> {
    pub fn of(context: &QueryContext, threads: &Threads, lanes: &'a [LaneId]) -> Result<Self> {
        let mut usage = Usage { regions: FxHashMap::default(), lanes, has_workers: false };
        let mut profile = ProfileAccumulator::new(context.index.roles.len());
        for &lane in lanes {
            context.cancel.check()?;
            profile.clear();
            context.index.lane(lane).tally(Span::ALL, &mut profile)?;
            let is_worker = threads.kind(lane) == ThreadKind::TeamWorker;
            usage.has_workers |= is_worker;
            for (region, total) in profile.totals() {
                let calls = Some(total.calls as u64);
                let unused = RegionUse { lane_count: 0, calls, is_on_worker: false };
                let region_use = usage.regions.entry(region).or_insert(unused);
                region_use.lane_count += 1;
                region_use.calls = calls.filter(|_| region_use.calls == calls);
                region_use.is_on_worker |= is_worker;
            }
        }
        Ok(usage)
    }

    /// The teams of different ranks keep in step only through their main threads. So a marker of
    /// those is taken, unless one of all lanes cuts much finer.
    pub fn choose_marker(
        &self,
        context: &QueryContext,
        threads: &Threads,
        own: &[RegionId],
    ) -> Result<Option<Marker>> {
        let of_all = self.best_marker(context, own);
        let main_thread_of = |&lane: &LaneId| context.definitions().main_thread(lane);
        let mut main_threads: Vec<LaneId> = self.lanes.iter().map(main_thread_of).collect();
        main_threads.dedup();
        let has_teams = (2..self.lanes.len()).contains(&main_threads.len())
            && main_threads.iter().all(|lane| self.lanes.binary_search(lane).is_ok());
        if !has_teams {
            return Ok(of_all);
        }
        let mut usage = Usage::of(context, threads, &main_threads)?;
        usage.regions.retain(|region, _| context.index.roles[region.index()].is_mpi());
        let Some(of_main) = usage.best_marker(context, own).filter(|best| best.calls > 1) else {
            return Ok(of_all);
        };
        if of_all.is_some_and(|marker| marker.is_well_placed && marker.calls >= 2 * of_main.calls) {
            return Ok(of_all);
        }
        Ok(Some(Marker { is_of_main_threads: true, ..of_main }))
    }

    fn best_marker(&self, context: &QueryContext, own: &[RegionId]) -> Option<Marker> {
        let as_marker = |(&region, used): (&RegionId, &RegionUse)| {
            let calls = used.calls.filter(|_| used.lane_count == self.lanes.len())?;
            let role = context.index.roles[region.index()];
            let is_shared = RoleSet::NEED_PARTNERS.contains(role)
                || SYNCHRONISING.contains(role)
                || own == [region];
            let is_well_placed = is_shared && calls > 1;
            Some(Marker { region, calls, is_of_main_threads: false, is_well_placed })
        };
        let markers = self.regions.iter().filter_map(as_marker);
        markers.max_by_key(|marker| (marker.is_well_placed, marker.calls, marker.region))
    }

    /// Among a team, what only the master runs is serial, and so can take no share of the work.
    pub fn other_work(&self, context: &QueryContext, own: &[RegionId]) -> Vec<RegionId> {
        let shared = self.regions.iter().filter(|(_, used)| used.is_on_worker || !self.has_workers);
        let mut regions: Vec<RegionId> = shared.map(|(&region, _)| region).collect();
        if !self.has_workers {
            regions.push(RegionId::OUTSIDE);
        }
        let mut is_own = vec![false; context.index.roles.len()];
        for region in own {
            is_own[region.index()] = true;
        }
        regions.retain(|region| {
            context.index.roles[region.index()].is_own_code() && !is_own[region.index()]
        });
        regions
    }
}
