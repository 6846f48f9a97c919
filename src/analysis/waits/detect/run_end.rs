//! Finds the ranks that end while another still works. A job holds all its cores until the last
//! rank is done, so they wait for that one, whether or not a call shows it.

use super::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::run::{Phases, SlowestStage, ThreadKind, Threads, may_lack_events};
use crate::model::{LaneId, RegionRole, Span, WaitKind};
use crate::store::Index;

pub(super) fn find(index: &Index, phases: &Phases, threads: &Threads) -> Vec<Dependency> {
    if index.definitions.has_torch_ranks {
        return of_ranks_running_ahead(index, threads);
    }
    if threads.is_gpu_run {
        return Vec::new();
    }
    let may_lack_events = may_lack_events(index);
    let last = phases.done;
    let dependency_of = |lane: LaneId| {
        let reader = index.lane(lane);
        let (_, last_event) = reader.info().lifetime?;
        let has_ended = !may_lack_events || reader.usage().roles.contains(RegionRole::MpiFinalize);
        if !has_ended || threads.available(lane).end <= last_event {
            return None;
        }
        let blocked = Blocked { lane, call: None, span: Span::new(last_event, last.time) };
        Some(Dependency::new(WaitKind::EndedEarly, blocked, Arrival::at(last.lane, last.time)))
    };
    main_threads(index, threads).filter_map(dependency_of).collect()
}

/// PyTorch's ranks go on after their windows, so only a lead that one has gained counts.
fn of_ranks_running_ahead(index: &Index, threads: &Threads) -> Vec<Dependency> {
    let Some(slowest) = SlowestStage::of(index) else { return Vec::new() };
    let dependency_of = |lane: LaneId| {
        let blocked = Blocked { lane, call: None, span: slowest.lead_of(index, lane)? };
        let arrival = Arrival::at(slowest.lane, slowest.life.end);
        Some(Dependency::new(WaitKind::EndedEarly, blocked, arrival))
    };
    main_threads(index, threads).filter_map(dependency_of).collect()
}

fn main_threads(index: &Index, threads: &Threads) -> impl Iterator<Item = LaneId> {
    let lanes = index.definitions.drawn_lanes().iter();
    lanes.filter(|&lane| threads.kind(lane) == ThreadKind::Main)
}
