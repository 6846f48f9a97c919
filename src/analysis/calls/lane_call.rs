//! What the reports on single calls share: which calls count, and the row of one.
//!
//! A call that reaches into the time range counts at its full length.

use crate::analysis::query::shared_columns::{DEPTH, DURATION, LANE, RANK, REGION, START};
use crate::analysis::query::{RowTarget, RowWriter, Scope, TableWriter};
use crate::model::{Call, Definitions, LaneId};
use std::cmp::Reverse;

#[derive(Clone, Copy)]
pub(super) struct LaneCall {
    pub lane: LaneId,
    pub call: Call,
}

impl LaneCall {
    /// Returns a key that sorts the longest call first, and breaks all ties.
    pub fn longest_first(&self) -> impl Ord + use<> {
        (Reverse(self.call.duration_ns()), self.lane, self.call.enter_index)
    }

    pub fn target(self) -> RowTarget {
        RowTarget::Call(self.lane, self.call)
    }

    pub fn add_columns(table: &mut TableWriter) {
        table.column(REGION).column(RANK).column(LANE).column(DEPTH).column(START).column(DURATION);
    }

    pub fn row<'w, 'a>(
        self,
        definitions: &Definitions,
        table: &'w mut TableWriter<'a>,
    ) -> RowWriter<'w, 'a> {
        let LaneCall { lane, call } = self;
        table
            .row(self.target())
            .with(REGION, &definitions.region(call.region).name)
            .with(RANK, definitions.lane(lane).rank)
            .with(LANE, lane)
            .with(DEPTH, call.depth)
            .with(START, call.start)
            .with(DURATION, call.duration_ns())
    }
}

/// A call that ends just as the range starts is outside it, unless it also starts there.
pub(super) fn is_in_scope(call: Call, scope: &Scope) -> bool {
    let span = scope.span;
    scope.filter.has_region(call.region)
        && call.start < span.end
        && (call.start >= span.start || call.end > span.start)
}
