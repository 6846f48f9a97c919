//! Finds the rank that sets the pace where PyTorch's ranks run ahead.
//!
//! A rank that takes less time than that one for the same steps gains a lead. No call shows it, but
//! the rank cannot keep it, so it counts as waiting.

use super::phases::has_ranks_running_ahead;
use crate::model::{LaneId, Span};
use crate::store::Index;
use std::cmp::Reverse;

#[derive(Clone, Copy)]
pub(in crate::analysis) struct SlowestStage {
    /// The main thread that is longest outside communication.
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
            let lane = process.lanes.iter().next()?;
            let (first, last) = index.lane(lane).info().lifetime?;
            Some(SlowestStage { lane, life: Span::new(first, last) })
        });
        stages.max_by_key(|stage| {
            (stage.life.ns() - index.lane(stage.lane).info().mpi_ns, Reverse(stage.lane))
        })
    }

    /// Returns when a rank with the given life waits for this stage. It may be empty.
    pub fn lead_of(self, life: Span) -> Span {
        let start = life.end.max(self.life.start + life.ns());
        Span::new(start, self.life.end.max(start))
    }
}
