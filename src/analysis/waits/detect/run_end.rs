//! Finds the ranks that end while another still works. A job holds all its cores until the last
//! rank is done, so they wait for that one, whether or not a call shows it.

use super::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::run::{Phases, ThreadKind, Threads};
use crate::model::{DiagnosticKind, LaneId, RegionRole, Span, WaitKind};
use crate::store::Index;

/// With any of these, a rank's events may end although the rank went on.
const SIGNS_OF_LOST_EVENTS: &[DiagnosticKind] =
    &[DiagnosticKind::CutOffFile, DiagnosticKind::DamagedData, DiagnosticKind::UnclosedCall];

pub(super) fn find(index: &Index, phases: &Phases, threads: &Threads) -> Vec<Dependency> {
    // PyTorch's ranks go on after their windows.
    if index.definitions.has_torch_ranks || threads.is_gpu_run {
        return Vec::new();
    }
    let may_lack_events = index.diagnostics().is_some_and(|diagnostics| {
        diagnostics.iter().any(|diagnostic| SIGNS_OF_LOST_EVENTS.contains(&diagnostic.kind))
    });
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
    let lanes = index.definitions.drawn_lanes().iter();
    lanes.filter(|&lane| threads.kind(lane) == ThreadKind::Main).filter_map(dependency_of).collect()
}
