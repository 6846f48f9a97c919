//! Finds the lane that works longest in each iteration.

use crate::analysis::query::QueryContext;
use crate::model::{LaneId, Result, Span};
use rayon::prelude::*;
use std::cmp::Reverse;

#[derive(Clone, Copy)]
pub(super) struct LaneWork {
    pub lane: LaneId,
    /// The lane's time outside MPI.
    pub work_ns: i64,
}

/// Returns, for each of `spans`, the lane with the most time outside MPI. The spans must be in time
/// order. Without lanes, the result is empty.
pub(super) fn slowest_lanes(
    context: &QueryContext,
    lanes: &[LaneId],
    spans: &[Span],
) -> Result<Vec<LaneWork>> {
    lanes
        .par_iter()
        .map(|&lane| work_in_spans(context, lane, spans))
        .try_reduce_with(|a, b| Ok(a.into_iter().zip(b).map(|(a, b)| slower(a, b)).collect()))
        .unwrap_or(Ok(Vec::new()))
}

/// Of two lanes with equally much work, the lower counts as the slower.
fn slower(a: LaneWork, b: LaneWork) -> LaneWork {
    std::cmp::max_by_key(a, b, |work| (work.work_ns, Reverse(work.lane)))
}

fn work_in_spans(context: &QueryContext, lane: LaneId, spans: &[Span]) -> Result<Vec<LaneWork>> {
    let reader = context.index.lane(lane);
    let (first_event, last_event) = reader.info().lifetime.unwrap_or_default();
    let lifetime = Span::new(first_event, last_event);
    let mut work: Vec<LaneWork> = spans
        .iter()
        .map(|span| LaneWork { lane, work_ns: span.intersect(lifetime).ns() })
        .collect();
    let mut current = 0;
    // The runs come in time order, each clipped to one of the spans.
    reader.runs(spans, |run| {
        while spans[current].end <= run.span.start {
            current += 1;
        }
        if run.activity.is_mpi() {
            work[current].work_ns -= run.span.ns();
        }
    })?;
    context.cancel.check()?;
    Ok(work)
}
