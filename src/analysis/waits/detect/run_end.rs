//! Finds the ranks that end while another still works. A job holds all its cores until the last
//! rank is done, so they wait for that one, whether or not a call shows it.

use super::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::run::{Phases, ThreadKind, Threads, has_ranks_running_ahead, may_lack_events};
use crate::model::{LaneId, RegionRole, Span, WaitKind};
use crate::store::Index;

pub(super) fn find(index: &Index, phases: &Phases, threads: &Threads) -> Vec<Dependency> {
    // PyTorch's ranks go on after their windows, but one that is ahead must wait sooner or later.
    let are_ends_arbitrary = index.definitions.has_torch_ranks && !has_ranks_running_ahead(index);
    if are_ends_arbitrary || threads.is_gpu_run {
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
        let span = Span::new(last_event.max(threads.init_end(lane)), last.time);
        let blocked = Blocked { lane, call: None, span };
        Some(Dependency::new(WaitKind::EndedEarly, blocked, Arrival::at(last.lane, last.time)))
    };
    let lanes = index.definitions.drawn_lanes().iter();
    lanes.filter(|&lane| threads.kind(lane) == ThreadKind::Main).filter_map(dependency_of).collect()
}
