//! What stays the same during a pass.

use super::leaders::Leaders;
use super::rules::Rules;
use crate::analysis::query::QueryContext;
use crate::analysis::run::{ThreadKind, Threads};
use crate::model::{LaneId, Span};

#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub context: &'a QueryContext<'a>,
    pub threads: &'a Threads,
    pub leaders: &'a Leaders,
    pub rules: &'a Rules,
}

impl Setting<'_> {
    pub fn lanes(&self) -> impl Iterator<Item = LaneId> + use<> {
        (0..self.context.definitions().lanes.len() as u32).map(LaneId)
    }

    pub fn life(&self, lane: LaneId) -> Option<Span> {
        let (first, last) = self.context.index.lane(lane).info().lifetime?;
        Some(Span::new(first, last))
    }

    /// A thread outside any team is taken to be created by its main thread.
    pub fn creator_of(&self, lane: LaneId) -> Option<LaneId> {
        let is_created =
            matches!(self.threads.kind(lane), ThreadKind::Independent | ThreadKind::Helper);
        if !is_created || !self.leaders.is_replayed(lane) {
            return None;
        }
        let process = self.context.definitions().lane(lane).rank;
        let main = self.context.definitions().processes[process.index()].lanes.iter().next()?;
        (main != lane && self.leaders.is_replayed(main)).then_some(main)
    }
}
