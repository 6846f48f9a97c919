//! Keeps prefix sums for a lane whose long spans are asked for again and again, as are those of a
//! master by each of its workers.
//!
//! The sums are built once the lane has been walked a few times without them. This is the rule of
//! ski rental: it never costs much more than the better choice would have.

use crate::model::{LaneId, Result, Span, Time};
use crate::store::{Excerpt, Index, PrefixTimes};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The sums are built when the walks have passed this many times the lane's events in the slice.
const MAX_WALKS: usize = 8;
/// A span that must be read from the index costs at least as much as this many events in memory.
const MIN_READ_COST: usize = 2048;

#[derive(Default)]
struct Lane {
    walked_events: AtomicUsize,
    /// It holds `None` if the sums do not fit.
    sums: OnceLock<Result<Option<Box<PrefixTimes>>>>,
}

#[derive(Default)]
pub(super) struct LongSpans {
    lanes: Vec<Lane>,
    /// The sums of all lanes may be over this many events together.
    max_events: usize,
    event_count: AtomicUsize,
}

impl LongSpans {
    pub fn reset(&mut self, lane_count: usize, max_events: usize) {
        self.lanes.clear();
        self.lanes.resize_with(lane_count, Lane::default);
        self.max_events = max_events;
        self.event_count = AtomicUsize::new(0);
    }

    /// Returns sums that cover `span`, if they are worth having. `excerpt` is the lane's in the slice.
    pub fn sums_for(
        &self,
        index: &Index,
        lane: LaneId,
        excerpt: &Excerpt,
        span: Span,
    ) -> Result<Option<&PrefixTimes>> {
        let state = &self.lanes[lane.index()];
        if state.sums.get().is_none() {
            let lane_events = excerpt.count_in(excerpt.span).max(MIN_READ_COST);
            let cost = if excerpt.covers(span) { excerpt.count_in(span) } else { lane_events / 4 };
            if state.walked_events.fetch_add(cost, Relaxed) < MAX_WALKS * lane_events {
                return Ok(None);
            }
        }
        // The other spans are about as long as this one, and end in the slice.
        let start = (excerpt.span.start + -span.ns()).max(Time::ZERO);
        let build = || self.build(index, lane, Span::new(start, excerpt.span.end));
        let sums = state.sums.get_or_init(build).as_ref().map_err(Clone::clone)?;
        Ok(sums.as_deref().filter(|sums| sums.covers(span)))
    }

    fn build(&self, index: &Index, lane: LaneId, span: Span) -> Result<Option<Box<PrefixTimes>>> {
        let may_add = |more| self.event_count.fetch_add(more, Relaxed) + more <= self.max_events;
        let mut excerpt = Excerpt::default();
        let is_whole = index.lane(lane).excerpt(span, &mut excerpt, may_add)?;
        Ok(is_whole.then(|| Box::new(PrefixTimes::new(excerpt))))
    }
}
