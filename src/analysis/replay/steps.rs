//! The stretches of a lane whose length a scenario can change.

use super::edges::{Edge, Position};
use crate::model::Span;
use crate::store::prefetch_all;

/// A wait, or own time that some scenario scales. The steps of a lane do not overlap.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// As recorded. A wait lasts until the last partner arrives, and has no length if all came first.
    pub span: Span,
    /// It is that of the call for a wait of no length, and otherwise 0.
    pub order: u32,
    /// The number of a wait's edges. It is 0 for own time.
    pub edge_count: u32,
}

impl Step {
    pub fn of_own_time(span: Span) -> Step {
        Step { span, order: 0, edge_count: 0 }
    }

    #[inline]
    pub fn is_wait(&self) -> bool {
        self.edge_count > 0
    }

    #[inline]
    pub fn is_before(&self, position: Position) -> bool {
        Position { time: self.span.end, order: self.order } < position
    }
}

/// The steps of one lane in one time slice.
#[derive(Default)]
pub(super) struct LaneSteps {
    pub steps: Vec<Step>,
    /// For each step of own time, a row with how much longer it gets in each scenario.
    pub changes: Vec<f64>,
    /// The edges of all its waits, in order.
    pub edges: Vec<Edge>,
}

impl LaneSteps {
    pub fn clear(&mut self) {
        self.steps.clear();
        self.changes.clear();
        self.edges.clear();
    }

    /// Brings a few of the steps, changes and edges from these positions on into the CPU cache.
    #[inline]
    pub fn prefetch_from(&self, step: usize, change: usize, edge: usize) {
        fn prefetch_few<T>(items: &[T]) {
            prefetch_all(&items[..items.len().min(6)]);
        }
        prefetch_few(&self.steps[step..]);
        prefetch_few(&self.changes[change..]);
        prefetch_few(&self.edges[edge..]);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.steps[..]) + size_of_val(&self.changes[..]) + size_of_val(&self.edges[..])
    }
}
