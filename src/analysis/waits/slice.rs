//! A time slice of the run, with the stack events of all lanes in memory.
//!
//! A message or collective records the positions of its events, but not when the calls around them
//! start and end. Inside the slice, that is one array look-up. Anything outside it is read from the
//! index.

use super::distant_calls::DistantCalls;
use super::long_spans::LongSpans;
use crate::analysis::query::QueryContext;
use crate::model::{
    Call, Definitions, Error, EventPosition, Group, LaneId, RegionId, RegionRole, Result, Span,
    StackEvent, Time,
};
use crate::store::{Cursor, EventCursor, Excerpt, MovingExcerpt, ProfileAccumulator};
use rayon::prelude::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The excerpts start earlier than the slice by one part in this many, because the causes of a wait
/// lie before it.
const LEAD_IN_DIVISOR: i64 = 8;
/// With very many lanes that is less than an iteration. So each lane also keeps up to this many
/// earlier events, as far as a quarter of the slice's limit allows.
const MAX_LEAD_IN_EVENTS: usize = 256;
/// The lanes are loaded in about this many parallel tasks.
const TASKS: usize = 256;
/// The next lane is often the partner of this one, so its events are fetched this many waits ahead.
const PREFETCHED_WAITS: usize = 4;
/// A span with more events is long.
const MAX_WALKED_EVENTS: usize = 512;

pub(in crate::analysis) struct TimeSlice<'a> {
    pub context: &'a QueryContext<'a>,
    pub span: Span,
    /// The lead-in of the next span starts no earlier.
    pub needed_from: Time,
    run_end: Time,
    /// The stack events of each lane.
    excerpts: Vec<MovingExcerpt<'a>>,
    distant_calls: DistantCalls<'a>,
    long_spans: LongSpans,
    /// The first failure to read the index. Storing it here keeps `Result` out of the hot loops.
    first_error: OnceLock<Error>,
}

impl<'a> TimeSlice<'a> {
    /// A slice is expected to hold `usual_share` of the run's events.
    pub fn new(context: &'a QueryContext<'a>, usual_share: f64) -> TimeSlice<'a> {
        let lanes = (0..context.definitions().lanes.len() as u32).map(LaneId);
        let excerpt_of = |lane| {
            let reader = context.index.lane(lane);
            reader.moving_excerpt((usual_share * reader.info().events as f64) as usize)
        };
        let excerpts = lanes.map(excerpt_of).collect();
        TimeSlice {
            context,
            span: Span::default(),
            needed_from: Time::ZERO,
            run_end: context.index.end(),
            excerpts,
            distant_calls: DistantCalls::new(context),
            long_spans: LongSpans::default(),
            first_error: OnceLock::new(),
        }
    }

    /// Makes the next slice start at `time`, without decoding what is before.
    pub fn restart_at(&mut self, time: Time, usual_share: f64) -> Result<()> {
        *self = TimeSlice::new(self.context, usual_share);
        self.excerpts.par_iter_mut().try_for_each(|excerpt| excerpt.start_at(time))
    }

    /// Moves the slice on to `span`, and returns the number of stack events loaded. Returns `None` if
    /// there are more than `max_events`; the slice must then be loaded again before it is used.
    ///
    /// With `looks_far_back`, each lane keeps more of its events from before `span`.
    pub fn load(
        &mut self,
        span: Span,
        max_events: usize,
        looks_far_back: bool,
    ) -> Result<Option<usize>> {
        let context = self.context;
        let lead_in_ns = span.ns() / LEAD_IN_DIVISOR;
        let needed_from = self.needed_from.min(span.start);
        let lead_in_events = MAX_LEAD_IN_EVENTS.min(max_events / 4 / self.excerpts.len().max(1));
        self.long_spans.reset(self.excerpts.len(), max_events);
        let event_count = AtomicUsize::new(0);
        let may_add = |more| event_count.fetch_add(more, Relaxed) + more <= max_events;
        let lanes_per_task = (self.excerpts.len() / TASKS).max(1);
        self.excerpts.par_chunks_mut(lanes_per_task).try_for_each(|mut excerpts| {
            while let Some(excerpt) = excerpts.split_off_first_mut() {
                if let Some(next) = excerpts.first() {
                    next.prefetch();
                }
                let mut start = (span.start + -lead_in_ns).max(Time::ZERO);
                if looks_far_back {
                    start = start.min(excerpt.start_of_last_events(lead_in_events, span.start));
                }
                excerpt.move_to(Span::new(start.max(needed_from), span.end), may_add)?;
            }
            context.cancel.check()
        })?;
        self.span = span;
        let event_count = event_count.into_inner();
        Ok(if event_count <= max_events { Some(event_count) } else { None })
    }

    /// Fails if any look-up so far could not read the index, and so gave a default answer.
    pub fn check_errors(&self) -> Result<()> {
        match self.first_error.get() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    #[inline]
    pub fn definitions(&self) -> &'a Definitions {
        self.context.definitions()
    }

    #[inline(always)]
    fn excerpt(&self, lane: LaneId) -> &Excerpt {
        &self.excerpts[lane.index()].excerpt
    }

    #[inline]
    pub fn role(&self, region: RegionId) -> RegionRole {
        self.context.index.roles[region.index()]
    }

    pub fn is_last(&self) -> bool {
        self.span.end > self.run_end
    }

    /// Visits a lane's stack events in the slice. An event counts as inside the call that it enters
    /// or leaves, but only that of an enter has the call's `enter_index`.
    #[inline]
    pub fn for_each_event(&self, lane: LaneId, mut visit: impl FnMut(StackEvent, EventPosition)) {
        for (event, enter_index, depth) in self.events_of(lane) {
            let open_calls = depth + 1;
            visit(event, EventPosition { lane, time: event.time, open_calls, enter_index });
        }
    }

    #[inline]
    pub fn events_of(&self, lane: LaneId) -> EventCursor<'_> {
        if let Some(next) = self.excerpts.get(lane.index() + 1) {
            next.excerpt.prefetch_events();
        }
        self.excerpt(lane).events_in(self.span)
    }

    /// Brings a part of the lanes after `lane` into the CPU cache. Call it for each of that lane's
    /// `wait_count` waits, so that the loading is spread over the work on them.
    #[inline]
    pub fn prefetch_after(&self, lane: LaneId, wait_number: usize, wait_count: usize) {
        let ahead = wait_number + PREFETCHED_WAITS;
        if let Some(later) = self.excerpts.get(lane.index() + 1 + ahead / wait_count) {
            later.excerpt.prefetch_part(ahead % wait_count, wait_count);
        }
    }

    /// Brings the call at `position` into the CPU cache, without waiting for it.
    #[inline]
    pub fn prefetch(&self, position: EventPosition) {
        self.excerpt(position.lane).prefetch(position.enter_index);
    }

    /// Returns the innermost call around `position`.
    #[inline(always)]
    pub fn call_at(&self, position: EventPosition) -> Option<Call> {
        let depth = position.open_calls.checked_sub(1)?;
        let in_memory = self.excerpt(position.lane).call(position.enter_index, depth);
        in_memory.or_else(|| self.call_from_index(position))
    }

    /// Returns the innermost call around `position`, if it is an MPI call.
    #[inline(always)]
    pub fn mpi_call_at(&self, position: EventPosition) -> Option<Call> {
        // The enter event alone can rule a call out, which spares the search for its end.
        if let Some(enter) = self.excerpt(position.lane).event(position.enter_index)
            && !self.is_mpi(enter.region())
        {
            return None;
        }
        self.call_at(position).filter(|call| self.is_mpi(call.region))
    }

    /// Returns the role of the innermost call around `position`.
    #[inline]
    pub fn role_at(&self, position: EventPosition) -> RegionRole {
        let region = match self.excerpt(position.lane).event(position.enter_index) {
            Some(enter) if position.open_calls > 0 => enter.region(),
            _ => self.call_at(position).map_or(RegionId::OUTSIDE, |call| call.region),
        };
        self.role(region)
    }

    /// Returns when the MPI call around `position` starts. Outside MPI calls, it returns the time
    /// of the event itself.
    #[inline]
    pub fn entry_time(&self, position: EventPosition) -> Time {
        if position.open_calls > 0
            && let Some(enter) = self.excerpt(position.lane).event(position.enter_index)
            && self.is_mpi(enter.region())
        {
            return enter.time;
        }
        self.mpi_call_at(position).map_or(position.time, |call| call.start)
    }

    /// Visits a lane's exclusive time in `span`. A region may be visited several times. Time before
    /// the lane's first event counts as outside all calls.
    ///
    /// `cursor` speeds up the search in this lane's excerpt, and `accumulator` is scratch space.
    #[inline(always)]
    pub fn exclusive_time(
        &self,
        lane: LaneId,
        span: Span,
        cursor: &mut Cursor,
        accumulator: &mut ProfileAccumulator,
        mut visit: impl FnMut(RegionId, i64),
    ) {
        if span.is_empty() {
            return;
        }
        let excerpt = self.excerpt(lane);
        let mut rest = span;
        if excerpt.covers(span) {
            let visit_part = |part: Span, region| visit(region, part.end - part.start);
            rest = excerpt.first_stretches(span, MAX_WALKED_EVENTS, cursor, visit_part);
        }
        if !rest.is_empty() {
            self.defer_error(self.exclusive_time_of_long_span(lane, rest, accumulator, visit));
        }
    }

    #[inline(never)]
    fn exclusive_time_of_long_span(
        &self,
        lane: LaneId,
        span: Span,
        accumulator: &mut ProfileAccumulator,
        mut visit: impl FnMut(RegionId, i64),
    ) -> Result<()> {
        let index = self.context.index;
        let excerpt = self.excerpt(lane);
        if let Some(sums) = self.long_spans.sums_for(index, lane, excerpt, span)? {
            sums.exclusive(span, visit);
        } else if excerpt.covers(span) {
            excerpt.stretches(span, |part, region| visit(region, part.ns()));
        } else {
            index.lane(lane).exclusive(span, accumulator, visit)?;
        }
        Ok(())
    }

    /// Returns when a lane last became busy in `span`: the start of the outermost call that is open
    /// at its end.
    pub fn busy_since(&self, lane: LaneId, span: Span) -> Time {
        if !self.excerpt(lane).covers(span) {
            let since = self.defer_error(self.context.index.lane(lane).busy_since(span.end));
            return since.max(span.start);
        }
        let mut since = span.start;
        self.excerpt(lane).stretches(span, |part, region| {
            if region == RegionId::OUTSIDE && !part.is_empty() {
                since = part.end;
            }
        });
        since
    }

    #[cold]
    fn call_from_index(&self, position: EventPosition) -> Option<Call> {
        self.defer_error(self.distant_calls.call_around(position))
    }

    #[inline]
    fn is_mpi(&self, region: RegionId) -> bool {
        self.context.index.groups[region.index()] == Group::Mpi
    }

    /// Keeps an error for `check_errors`, and returns a default value in its place.
    fn defer_error<T: Default>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.first_error.get_or_init(|| error);
            T::default()
        })
    }
}
