//! Goes through the whole run slice by slice, and gives the dependencies of each. The memory does
//! not grow with the run.

use super::detect::{Collector, DependencyDetector};
use super::slice::TimeSlice;
use super::slicing::{SlicePlanner, SliceSize};
use crate::analysis::query::QueryContext;
use crate::analysis::run::{Phases, Threads};
use crate::model::Result;

pub(in crate::analysis) struct DependencyStream<'a> {
    planner: SlicePlanner,
    slice: TimeSlice<'a>,
    stack_events: usize,
    detector: DependencyDetector,
}

impl<'a> DependencyStream<'a> {
    pub fn new(context: &'a QueryContext<'a>, phases: &Phases, threads: &Threads) -> Result<Self> {
        let planner = SlicePlanner::new(context);
        Ok(DependencyStream {
            slice: TimeSlice::new(context, planner.usual_share),
            planner,
            stack_events: 0,
            detector: DependencyDetector::new(context, phases, threads)?,
        })
    }

    /// Loads the next slice and collects its dependencies. Returns `None` at the end of the run.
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
