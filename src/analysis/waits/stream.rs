//! Goes through the whole run slice by slice, and gives the dependencies of each. The memory does
//! not grow with the run.

use super::detect::{Blocked, Collector, DependencyDetector};
use super::slice::TimeSlice;
use super::slicing::{SlicePlanner, SliceSize};
use crate::analysis::query::QueryContext;
use crate::analysis::run::{Phases, Threads};
use crate::model::{AsyncSliceFamily, Result, Span, Time};

pub(in crate::analysis) struct DependencyStream<'a> {
    planner: SlicePlanner,
    slice: TimeSlice<'a>,
    stack_events: usize,
    detector: DependencyDetector,
    complete_from: Time,
}

impl<'a> DependencyStream<'a> {
    pub fn new(context: &'a QueryContext<'a>, phases: &Phases, threads: &Threads) -> Result<Self> {
        let planner = SlicePlanner::new(context);
        Ok(DependencyStream {
            slice: TimeSlice::new(context, planner.usual_share),
            planner,
            stack_events: 0,
            complete_from: Time::ZERO,
            detector: DependencyDetector::new(context, phases, threads)?,
        })
    }

    /// Loads the next slice and collects its dependencies. Returns `None` at the end.
    /// `finish_slice` must follow.
    pub fn next_slice<C: Collector>(&mut self) -> Result<Option<Vec<C>>> {
        while let Some(span) = self.planner.next_span() {
            if let Some(count) =
                self.slice.load(span, self.planner.max_events(span), C::LOOKS_BACK)?
            {
                self.stack_events = count;
                return self.detector.find(&self.slice).map(Some);
            }
            self.planner.retry_narrower(span);
        }
        Ok(None)
    }

    /// Lets the next slice do without the stack events before `time`. They can still be asked for,
    /// but must then be read from the index.
    pub fn forget_events_before(&mut self, time: Time) {
        self.slice.needed_from = time;
    }

    /// Ends the stream at `time`, until that is moved on.
    pub fn stop_at(&mut self, time: Time) {
        self.planner.remaining.end = time;
    }

    /// Moves towards the end, as far as no source of dependencies must see the time between.
    pub fn skip_what_is_not_needed(&mut self) -> Result<()> {
        let remaining = self.planner.remaining;
        let time = self.detector.next_needed(remaining.start).min(remaining.end);
        if time > remaining.start {
            self.planner.remaining.start = time;
            self.slice.restart_at(time, self.planner.usual_share)?;
            self.complete_from =
                self.complete_from.max(last_end_of_waits_at(self.slice.context, time)?);
        }
        Ok(())
    }

    /// Returns the time from which no wait ends that has been skipped.
    pub fn complete_from(&self) -> Time {
        self.complete_from
    }

    pub fn known_until(&self) -> Time {
        self.detector.known_until(&self.slice)
    }

    pub fn slice(&self) -> &TimeSlice<'a> {
        &self.slice
    }

    /// `result_bytes` is the memory that the caller has needed for the slice. Returns the share of
    /// the run that is done.
    pub fn finish_slice(&mut self, result_bytes: usize) -> Result<f32> {
        self.slice.check_errors()?;
        let size = SliceSize { stack_events: self.stack_events, result_bytes };
        self.planner.advance(self.slice.span, size);
        Ok(self.planner.share_done())
    }
}

/// Returns a time by which all waits for MPI or the tracer have ended that begin before `time`.
fn last_end_of_waits_at(context: &QueryContext, time: Time) -> Result<Time> {
    let index = context.index;
    let mut end = time;
    for lane in index.definitions.drawn_lanes().iter() {
        // By the clocks, a wait can last a little longer than its call.
        let recent = Span::through((time + -Blocked::MAX_CLOCK_ERROR_NS).max(Time::ZERO), time);
        index.lane(lane).calls(recent, context.cancel, |call| {
            if index.roles[call.region.index()].is_mpi() {
                end = end.max(Blocked::in_call(lane, call).latest_end() + 1);
            }
        })?;
    }
    for band in
        context.async_slices(AsyncSliceFamily::Tracer, Span::through(time, time), |_| true)?
    {
        end = end.max(band.endpoint.finish.time + 1);
    }
    Ok(end)
}
