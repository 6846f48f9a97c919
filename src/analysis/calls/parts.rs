//! Cuts the selected lanes into parts that can be added up side by side.

use crate::analysis::query::QueryContext;
use crate::model::{Call, LaneId, Result, Span};
use crate::store::StoredInterval;

/// Few lanes are cut into about this many parts in all. So they use all cores, report their
/// progress, and can be cancelled.
const PARTS_PER_PASS: usize = 256;

/// Some time of one lane. The parts of a lane cover the scope's range, and do not overlap.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub lane: LaneId,
    pub span: Span,
    /// Without a stored profile, its events must be decoded.
    pub stored: Option<StoredInterval>,
    pub is_first: bool,
    is_last: bool,
}

impl Part {
    /// A call belongs to the part in which it ends, or to the last if it outlasts the range.
    pub fn owns(&self, call: Call) -> bool {
        call.end >= self.span.start && (call.end < self.span.end || self.is_last)
    }
}

pub(super) fn parts_of_scope(context: &QueryContext) -> Result<Vec<Part>> {
    let range = context.clipped_span();
    if range.is_empty() {
        return Ok(Vec::new());
    }
    let lanes = context.selected_lanes();
    let parts_per_lane = (PARTS_PER_PASS / lanes.len().max(1)).max(1);
    let max_ns = range.ns() / parts_per_lane as i64 + 1;

    let mut parts = Vec::new();
    for lane in lanes {
        let mut add = |span: Span, stored| {
            let is_first = span.start == range.start;
            parts.push(Part { lane, span, stored, is_first, is_last: span.end == range.end });
        };
        let mut reached = range.start;
        for interval in context.index.lane(lane).stored_intervals(range)? {
            let gap = Span::new(reached, interval.span().start);
            slices(gap, max_ns).for_each(|slice| add(slice, None));
            add(interval.span(), Some(interval));
            reached = interval.span().end;
        }
        slices(Span::new(reached, range.end), max_ns).for_each(|slice| add(slice, None));
    }
    Ok(parts)
}

fn slices(span: Span, max_ns: i64) -> impl Iterator<Item = Span> {
    let first_of = move |start| Span::new(start, span.end.min(start + max_ns));
    let all =
        std::iter::successors(Some(first_of(span.start)), move |last| Some(first_of(last.end)));
    all.take_while(|slice| !slice.is_empty())
}
