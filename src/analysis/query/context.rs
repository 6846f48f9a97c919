//! What a query works with, and the ways to go through the index with progress and cancellation.

use super::scope::Scope;
use crate::import::Source;
use crate::model::{AsyncSlice, AsyncSliceFamily, Cancel, Definitions, LaneId, Result, Span, Time};
use crate::store::{Bounds, Index, LinkRecord, Series};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// A pass over the index reports its progress this many times.
const PROGRESS_STEPS: u64 = 50;
/// A pass over few lanes cuts them into about this many time slices in all, so that it can report
/// progress and be cancelled within a long lane.
const SLICES_PER_PASS: usize = 256;

/// Opens the trace's own files, which only the queries that list raw records need.
pub(crate) trait LazySource: Sync {
    /// It checks that no file has changed, so it is too slow to be called for each lane.
    fn source(&self, cancel: &Cancel) -> Result<&dyn Source>;
}

/// The index, scope, memory budget and cancel flag of one query.
pub(crate) struct QueryContext<'a> {
    pub index: &'a Index,
    pub files: &'a dyn LazySource,
    pub scope: &'a Scope,
    pub memory_bytes: usize,
    pub cancel: &'a Cancel,
    /// Is called with the fraction of the work that is done.
    pub progress: &'a (dyn Fn(f32) + Sync),
}

impl<'a> QueryContext<'a> {
    pub(in crate::analysis) fn definitions(&self) -> &'a Definitions {
        &self.index.definitions
    }

    /// Returns a context for another scope. It reports no progress.
    pub(in crate::analysis) fn within<'b>(&'b self, scope: &'b Scope) -> QueryContext<'b> {
        QueryContext { scope, progress: &|_| {}, ..*self }
    }

    /// Returns the scope's time range, cut to the run.
    pub(in crate::analysis) fn clipped_span(&self) -> Span {
        self.scope.span.intersect(Span::through(Time::ZERO, self.index.end()))
    }

    /// Returns the lanes that the scope's filter leaves in, in order.
    pub(in crate::analysis) fn selected_lanes(&self) -> Vec<LaneId> {
        self.scope.filter.lanes(self.definitions())
    }

    pub(in crate::analysis) fn progress_meter(&self, total_work: u64) -> ProgressMeter<'_> {
        ProgressMeter { context: self, done: AtomicU64::new(0), total: total_work }
    }

    /// Folds the selected lanes in parallel, and returns one accumulator for each thread.
    /// `add_lane` should go through the lane's time slices, which drive the progress.
    pub(in crate::analysis) fn fold_lanes<A: Send>(
        &self,
        new_accumulator: impl Fn() -> A + Sync,
        add_lane: impl Fn(&mut A, LaneId, TimeSlices) -> Result<()> + Sync,
    ) -> Result<Vec<A>> {
        let lanes = self.selected_lanes();
        let span = self.clipped_span();
        let count = (SLICES_PER_PASS / lanes.len().max(1)).max(1);
        let meter = self.progress_meter((count * lanes.len()) as u64);
        fold_in_parallel(&lanes, new_accumulator, |accumulator, &lane| {
            let slices = TimeSlices { span, count, remaining: 0..count, meter: &meter };
            add_lane(accumulator, lane, slices)
        })
    }

    /// Folds any items in parallel, and returns one accumulator for each thread.
    pub(in crate::analysis) fn fold_items<T: Sync, A: Send>(
        &self,
        items: &[T],
        new_accumulator: impl Fn() -> A + Sync,
        add_item: impl Fn(&mut A, &T) -> Result<()> + Sync,
    ) -> Result<Vec<A>> {
        let meter = self.progress_meter(items.len() as u64);
        fold_in_parallel(items, new_accumulator, |accumulator, item| {
            add_item(accumulator, item)?;
            meter.add(1)
        })
    }

    /// Folds the messages, collectives or async slices that may touch the scope's time range in
    /// parallel, and returns one accumulator for each thread.
    pub(in crate::analysis) fn fold_records<T: LinkRecord, A: Send>(
        &self,
        new_accumulator: impl Fn() -> A + Sync,
        add_record: impl Fn(&mut A, T) + Sync,
    ) -> Result<Vec<A>> {
        let (pieces, meter) = self.pieces_with_meter::<T>();
        let is_wanted = |bounds: &Bounds| bounds.touches(self.scope.span);
        fold_in_parallel(&pieces, new_accumulator, |accumulator, piece| {
            let add = |record| add_record(accumulator, record);
            T::scan(piece, &self.index.segments, self.cancel, is_wanted, add)?;
            meter.add(piece.count())
        })
    }

    /// Visits the messages, collectives or async slices that may touch `span`, on this thread.
    pub(in crate::analysis) fn visit_records<T: LinkRecord>(
        &self,
        span: Span,
        mut visit: impl FnMut(T),
    ) -> Result<()> {
        let (pieces, meter) = self.pieces_with_meter::<T>();
        let is_wanted = |bounds: &Bounds| bounds.touches(span);
        for piece in &pieces {
            T::scan(piece, &self.index.segments, self.cancel, is_wanted, &mut visit)?;
            meter.add(piece.count())?;
        }
        Ok(())
    }

    /// Reads the async slices of one family that touch `span`.
    pub(in crate::analysis) fn async_slices(
        &self,
        family: AsyncSliceFamily,
        span: Span,
        is_wanted: impl Fn(&AsyncSlice) -> bool,
    ) -> Result<Vec<AsyncSlice>> {
        let index = self.index;
        let mut found = Vec::new();
        let Some(links) = index.links() else { return Ok(found) };
        let touches_span = |bounds: &Bounds| bounds.touches(span);
        for tier in &links.async_slices[family as usize] {
            AsyncSlice::scan(tier, &index.segments, self.cancel, touches_span, |slice| {
                if is_wanted(&slice) && slice.reach().touches(span) {
                    found.push(slice);
                }
            })?;
        }
        Ok(found)
    }

    /// Splits the records of one type into pieces that can be scanned on their own. The meter
    /// expects the number of records in all of them.
    fn pieces_with_meter<T: LinkRecord>(&self) -> (Vec<Series>, ProgressMeter<'_>) {
        let tiers = self.index.links().map(T::tiers).unwrap_or_default();
        let pieces = tiers.iter().flat_map(Series::pieces).collect();
        let record_count = tiers.iter().map(Series::count).sum();
        (pieces, self.progress_meter(record_count))
    }
}

/// Lets each thread take items from a shared queue, and returns the threads' accumulators.
/// Rayon's own `fold` would make an unbounded number of them, and they can be large.
fn fold_in_parallel<T: Sync, A: Send>(
    items: &[T],
    new_accumulator: impl Fn() -> A + Sync,
    add_item: impl Fn(&mut A, &T) -> Result<()> + Sync,
) -> Result<Vec<A>> {
    let next_item = AtomicUsize::new(0);
    let run_worker = |_| {
        let mut accumulator = new_accumulator();
        while let Some(item) = items.get(next_item.fetch_add(1, Relaxed)) {
            add_item(&mut accumulator, item)?;
        }
        Ok(accumulator)
    };
    (0..rayon::current_num_threads()).into_par_iter().map(run_worker).collect()
}

/// Counts finished work from any thread, and reports it as the query's progress.
pub(in crate::analysis) struct ProgressMeter<'a> {
    context: &'a QueryContext<'a>,
    done: AtomicU64,
    total: u64,
}

impl ProgressMeter<'_> {
    /// Fails if the query has been cancelled.
    pub fn add(&self, work: u64) -> Result<()> {
        let done_before = self.done.fetch_add(work, Relaxed);
        let step = self.step_at(done_before + work);
        if step > self.step_at(done_before) {
            let fraction = step as f32 / PROGRESS_STEPS as f32;
            (self.context.progress)(fraction.min(1.0));
        }
        self.context.cancel.check()
    }

    fn step_at(&self, done: u64) -> u64 {
        done.saturating_mul(PROGRESS_STEPS) / self.total.max(1)
    }
}

/// A time range in equal slices, in order. Taking a slice counts as progress, and fails if the
/// query has been cancelled.
pub(in crate::analysis) struct TimeSlices<'a> {
    span: Span,
    count: usize,
    remaining: Range<usize>,
    meter: &'a ProgressMeter<'a>,
}

impl TimeSlices<'_> {
    fn start_of(&self, slice: usize) -> Time {
        let offset = i128::from(self.span.ns()) * slice as i128 / self.count as i128;
        self.span.start + offset as i64
    }
}

impl Iterator for TimeSlices<'_> {
    type Item = Result<Span>;

    fn next(&mut self) -> Option<Result<Span>> {
        let slice = self.remaining.next()?;
        let span = Span::new(self.start_of(slice), self.start_of(slice + 1));
        Some(self.meter.add(1).map(|()| span))
    }
}
