//! Runs every source of dependencies on a time slice.

use super::bare_collectives::BareCollectives;
use super::collector::Collector;
use super::completion::Completions;
use super::dependency::Dependency;
use super::polls::Polls;
use super::threads::ThreadSources;
use super::{collectives, epochs, gpu, messages, run_end, tracer, window_locks};
use crate::analysis::query::{Filter, QueryContext, Scope};
use crate::analysis::run::{Phases, Threads};
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{Result, Time};

pub(in crate::analysis::waits) struct DependencyDetector {
    polls: Polls,
    bare_collectives: BareCollectives,
    threads: ThreadSources,
    /// The waits of the ranks that end early, until the slice in which the last one ends.
    at_run_end: Vec<Dependency>,
}

impl DependencyDetector {
    pub fn new(context: &QueryContext, phases: &Phases, threads: &Threads) -> Result<Self> {
        let index = context.index;
        Ok(DependencyDetector {
            polls: Polls::new(index),
            bare_collectives: BareCollectives::new(index)?,
            threads: ThreadSources::new(index, phases, threads),
            at_run_end: run_end::find(index, phases, threads),
        })
    }

    /// Returns the first time from `now` on that a source must see, because it follows the lanes
    /// from slice to slice.
    pub fn next_needed(&self, now: Time) -> Time {
        if self.polls.has_any_lane() || self.threads.has_any_process() {
            return now;
        }
        self.bare_collectives.next_needed(now)
    }

    /// Returns the time before which all waits are known whose lanes go on.
    pub fn known_until(&self, slice: &TimeSlice) -> Time {
        // An error of the clocks can put the moment at which a lane goes on beyond the run.
        let slice_end = if slice.is_last() { Time::MAX } else { slice.span.end };
        self.bare_collectives.first_open_end().map_or(slice_end, |end| end.min(slice_end))
    }

    /// Finds the dependencies of the lanes that go on in the slice, and of some that go on later.
    /// Slices must come in time order.
    pub fn find<C: Collector>(&mut self, slice: &TimeSlice) -> Result<Vec<C>> {
        let scope = Scope { span: slice.span, filter: Filter::default() };
        let context = slice.context.within(&scope);
        self.polls.scan(slice);
        let completions = Completions { slice, polls: &self.polls };

        let mut results = messages::find(&context, &completions)?;
        results.extend(collectives::find(&context, &completions)?);
        results.push(self.bare_collectives.find(slice, &self.polls));
        results.push(epochs::find(slice)?);
        results.push(window_locks::find(slice)?);
        results.extend(self.threads.find(slice)?);
        results.extend(gpu::find(&context, slice)?);
        results.push(tracer::find(slice)?);
        let mut at_run_end = C::default();
        let has_ended = |dependency: &mut Dependency| dependency.arrival.time < slice.span.end;
        for dependency in self.at_run_end.extract_if(.., has_ended) {
            at_run_end.add(dependency);
        }
        results.push(at_run_end);
        Ok(results)
    }
}
