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
    let lanes_per_task = lanes.len().div_ceil(rayon::current_num_threads()).max(1);
    let slowest_of = |lanes: &[LaneId]| {
        let mut slowest = Slowest::new(spans, lanes[0]);
        for &lane in lanes {
            slowest.add_lane(context, lane)?;
        }
        Ok(slowest.by_span)
    };
    lanes
        .par_chunks(lanes_per_task)
        .map(slowest_of)
        .try_reduce_with(|a, b| Ok(a.into_iter().zip(b).map(|(a, b)| slower(a, b)).collect()))
        .unwrap_or(Ok(Vec::new()))
}

/// Of two lanes with equally much work, the lower counts as the slower.
fn slower(a: LaneWork, b: LaneWork) -> LaneWork {
    std::cmp::max_by_key(a, b, |work| (work.work_ns, Reverse(work.lane)))
}

/// The slowest of the lanes so far, which must come in order. A lane costs time in proportion to
/// its own events, even if another has so many more that there are far more spans.
struct Slowest<'a> {
    spans: &'a [Span],
    by_span: Vec<LaneWork>,
    /// No later lane can beat one that works throughout a span. For such a span this has a later
    /// position to go on at, and for any other its own.
    skip_to: Vec<usize>,
    /// The span that the lane at hand has reached, and its work in that.
    current: usize,
    work_ns: i64,
}

impl<'a> Slowest<'a> {
    fn new(spans: &'a [Span], first_lane: LaneId) -> Slowest<'a> {
        let by_span = vec![LaneWork { lane: first_lane, work_ns: 0 }; spans.len()];
        Slowest { spans, by_span, skip_to: (0..=spans.len()).collect(), current: 0, work_ns: 0 }
    }

    fn add_lane(&mut self, context: &QueryContext, lane: LaneId) -> Result<()> {
        let (Some(first), Some(last)) = (self.spans.first(), self.spans.last()) else {
            return Ok(());
        };
        let reader = context.index.lane(lane);
        let main = context.index.lane(context.definitions().main_thread(lane));
        let (first_event, last_event) = main.info().lifetime.unwrap_or_default();
        let range = Span::new(first.start, last.end).intersect(Span::new(first_event, last_event));
        self.current = 0;
        self.work_ns = 0;
        let mut work_start = range.start;
        reader.runs(&[range], |run| {
            if run.activity.is_mpi() {
                self.add_work(lane, Span::new(work_start, run.span.start));
                work_start = run.span.end;
            }
        })?;
        self.add_work(lane, Span::new(work_start, range.end));
        context.cancel.check()
    }

    /// The work of a lane must come in time order.
    fn add_work(&mut self, lane: LaneId, work: Span) {
        if work.is_empty() {
            return;
        }
        let mut position = self.current;
        if self.spans[position].end <= work.start {
            position = self.spans.partition_point(|span| span.end <= work.start);
        }
        loop {
            position = self.first_undecided(position);
            let Some(span) = self.spans.get(position).filter(|span| span.start < work.end) else {
                return;
            };
            if position != self.current {
                self.current = position;
                self.work_ns = 0;
            }
            self.work_ns += span.intersect(work).ns();
            let candidate = LaneWork { lane, work_ns: self.work_ns };
            self.by_span[position] = slower(self.by_span[position], candidate);
            if self.work_ns == span.ns() {
                self.skip_to[position] = position + 1;
            }
            position += 1;
        }
    }

    /// This is the search of a disjoint-set forest, with path halving.
    fn first_undecided(&mut self, mut position: usize) -> usize {
        while self.skip_to[position] != position {
            self.skip_to[position] = self.skip_to[self.skip_to[position]];
            position = self.skip_to[position];
        }
        position
    }
}
