//! Finds the rank that sets the pace where PyTorch's ranks run ahead.
//!
//! A rank that takes less time than that one for the same steps gains a lead. No call shows it, but
//! the rank cannot keep it, so it counts as waiting.

use super::phases::{has_ranks_running_ahead, life_with_streams};
use crate::model::{LaneId, Span};
use crate::store::Index;
use std::cmp::Reverse;

#[derive(Clone, Copy)]
pub(in crate::analysis) struct SlowestStage {
    /// The main thread of the rank that is longest outside communication.
    pub lane: LaneId,
    pub life: Span,
}

impl SlowestStage {
    /// Returns `None` unless ranks run ahead.
    pub fn of(index: &Index) -> Option<SlowestStage> {
        if !has_ranks_running_ahead(index) {
            return None;
        }
        let processes = index.definitions.processes.iter();
        let stages = processes.filter_map(|process| {
            let life = life_with_streams(index, process)?;
            Some(SlowestStage { lane: process.lanes.first(), life })
        });
        stages.max_by_key(|stage| {
            let communication_ns = index.lane(index.communicating_lane(stage.lane)).info().mpi_ns;
            (stage.life.ns() - communication_ns, Reverse(stage.lane))
        })
    }

    /// Returns when the rank of a lane waits for this stage, if it does.
    pub fn lead_of(self, index: &Index, lane: LaneId) -> Option<Span> {
        let process = &index.definitions.processes[index.definitions.lane(lane).rank.index()];
        let life = life_with_streams(index, process)?;
        let start = life.end.max(self.life.start + life.ns());
        (start < self.life.end).then(|| Span::new(start, self.life.end))
    }
}
