//! Cuts the run into time slices that fit in memory. The width of each follows from the memory that
//! the one before it took.

use crate::analysis::query::QueryContext;
use crate::model::{Span, Time};

const BYTES_PER_STACK_EVENT: usize = 24;
/// Larger slices are slower, because they do not fit in the CPU cache.
const PREFERRED_BYTES: usize = 48 << 20;
/// With less, most of the work would be to find each lane's position again.
const MIN_BYTES_PER_LANE: usize = 12 << 10;
/// The first slice is narrower by this factor than the average density of events suggests.
const FIRST_SLICE_MARGIN: f64 = 4.0;
/// A slice is at most this many times as wide as the one before it.
const MAX_GROWTH: f64 = 4.0;
/// A slice that does not fit is tried again, narrower by this factor.
const RETRY_DIVISOR: f64 = 4.0;

/// How much a slice held.
pub(super) struct SliceSize {
    pub stack_events: usize,
    pub result_bytes: usize,
}

pub(super) struct SlicePlanner {
    run: Span,
    pub remaining: Span,
    target_bytes: usize,
    width_ns: f64,
    /// The share of all events that fits in a slice.
    pub usual_share: f64,
}

impl SlicePlanner {
    pub fn new(context: &QueryContext) -> SlicePlanner {
        let run = Span::through(Time::ZERO, context.index.end());
        let lane_count = context.definitions().lanes.len();
        let target_bytes =
            PREFERRED_BYTES.max(lane_count * MIN_BYTES_PER_LANE).min(context.memory_bytes);
        let events: u64 = context.index.lane_infos().iter().map(|lane| lane.events).sum();
        let share = target_bytes as f64 / (events.max(1) as f64 * BYTES_PER_STACK_EVENT as f64);
        let width_ns = run.ns() as f64 * share / FIRST_SLICE_MARGIN;
        SlicePlanner { run, remaining: run, target_bytes, width_ns, usual_share: share.min(1.0) }
    }

    /// Returns the slice to try next, or `None` at the end of the run.
    pub fn next_span(&self) -> Option<Span> {
        if self.remaining.is_empty() {
            return None;
        }
        let width_ns = (self.width_ns as i64).clamp(1, self.remaining.ns());
        Some(Span::new(self.remaining.start, self.remaining.start + width_ns))
    }

    /// Returns how many stack events a slice may hold before it is given up as too large.
    pub fn max_events(&self, span: Span) -> usize {
        let can_be_split = span.ns() > 1;
        if can_be_split { 2 * self.target_bytes / BYTES_PER_STACK_EVENT } else { usize::MAX }
    }

    /// Makes the next slice a narrower one in place of `span`, which was too large.
    pub fn retry_narrower(&mut self, span: Span) {
        self.width_ns = span.ns() as f64 / RETRY_DIVISOR;
    }

    /// Moves on past `span`, which is done.
    pub fn advance(&mut self, span: Span, size: SliceSize) {
        let bytes = size.stack_events * BYTES_PER_STACK_EVENT + size.result_bytes;
        let growth = (self.target_bytes as f64 / bytes as f64).min(MAX_GROWTH);
        self.width_ns = (span.ns() as f64 * growth).ceil();
        self.remaining.start = span.end;
    }

    /// Returns the share of the run that is done, from 0 to 1.
    pub fn share_done(&self) -> f32 {
        self.remaining.start.0 as f32 / self.run.ns() as f32
    }
}
