//! The queries on one lane.

use super::blocks::{Block, READ_AHEAD_BYTES};
use super::excerpt::{Excerpt, MovingExcerpt};
use super::index::{LaneIndex, LaneInfo, LaneUse};
use super::intervals::{self, StoredInterval};
use super::long_calls::{decode_long_calls, duration_class};
use super::profile::{ProfileAccumulator, RegionTotal};
use super::replay::StackReplay;
use super::summary::Summary;
use super::tracks::Track;
use super::{pyramid, runs, totals};
use crate::model::{
    Activity, ActivityTimes, Call, Cancel, CounterInstanceId, EventPosition, RegionId, Result,
    Span, Time,
};
use crate::store::disk::{Bounds, Segments, SeriesReader};
use std::sync::Arc;

/// Reads one snapshot of a lane, which stays the same while the import goes on.
pub(crate) struct LaneReader<'a> {
    index: Arc<LaneIndex>,
    segments: &'a Segments,
}

impl<'a> LaneReader<'a> {
    pub(in crate::store) fn new(index: Arc<LaneIndex>, segments: &'a Segments) -> LaneReader<'a> {
        LaneReader { index, segments }
    }

    pub fn info(&self) -> LaneInfo {
        self.index.info
    }

    pub fn usage(&self) -> &LaneUse {
        &self.index.usage
    }

    pub fn tracks(&self) -> &[(CounterInstanceId, Track)] {
        &self.index.tracks
    }

    fn blocks(&self) -> SeriesReader<'a> {
        let reader = self.index.blocks.reader(self.segments);
        reader.with_clock(self.index.clock).with_read_ahead(READ_AHEAD_BYTES)
    }

    /// Starts a replay at the lane's first event.
    pub fn replay(&self) -> StackReplay<'a> {
        StackReplay::new(self.blocks())
    }

    /// Fills `excerpt` with the events of `span`. For each block, `may_add` is asked with the
    /// number of events to add. Returns false, leaving the excerpt incomplete, if it refuses.
    pub fn excerpt(
        &self,
        span: Span,
        excerpt: &mut Excerpt,
        may_add: impl Fn(usize) -> bool,
    ) -> Result<bool> {
        excerpt.load(self.blocks(), span, may_add)
    }

    /// Returns an excerpt at the lane's start, which will mostly hold `usual_count` events.
    pub fn moving_excerpt(&self, usual_count: usize) -> MovingExcerpt<'a> {
        MovingExcerpt::new(self.blocks(), usual_count)
    }

    /// Visits the stored columns of `level` that start in `span`, each with its number and its
    /// first `rows` cells.
    pub fn summaries(
        &self,
        level: u32,
        span: Span,
        rows: usize,
        visit: impl FnMut(i64, &Summary),
    ) -> Result<()> {
        match self.index.summaries.iter().find(|(stored, _)| u32::from(*stored) == level) {
            Some((_, series)) => {
                pyramid::read_level(series, self.segments, level, span, rows, visit)
            }
            None => Ok(()),
        }
    }

    /// Visits the parts of runs that are in `spans`, which must be in order.
    #[inline]
    pub fn runs(&self, spans: &[Span], visit: impl FnMut(runs::Run)) -> Result<()> {
        runs::read_runs(&self.index.runs, self.segments, spans, visit)
    }

    /// Returns the time in `span` that is spent in MPI.
    pub fn mpi_ns(&self, span: Span) -> Result<i64> {
        Ok(self.activity_times(span)?.mpi_ns())
    }

    /// Returns the time in each activity, in the part of `span` that is in the lane's lifetime.
    pub fn activity_times(&self, span: Span) -> Result<ActivityTimes> {
        let (first, last) = self.info().lifetime.unwrap_or_default();
        let span = span.intersect(Span::new(first, last));
        if span.is_empty() {
            return Ok(ActivityTimes::default());
        }
        let before = self.times_before(span.start)?;
        let after = self.times_before(span.end)?;
        Ok(ActivityTimes(std::array::from_fn(|activity| after.0[activity] - before.0[activity])))
    }

    /// Returns the time in each activity over the lane's lifetime.
    pub fn total_times(&self) -> ActivityTimes {
        let (first, _) = self.info().lifetime.unwrap_or_default();
        let mut times = self.usage().times;
        times[Activity::Outside] -= first.0;
        times
    }

    fn times_before(&self, time: Time) -> Result<ActivityTimes> {
        let (first, last) = self.info().lifetime.unwrap_or_default();
        if time <= first {
            let mut times = ActivityTimes::default();
            times[Activity::Outside] = time.0;
            return Ok(times);
        }
        if time >= last {
            return Ok(self.usage().times);
        }
        let times = runs::times_before(&self.index.runs, self.segments, time)?;
        Ok(times.unwrap_or(self.usage().times))
    }
}

/// Calls. See `blocks` for which are long and which are short.
impl LaneReader<'_> {
    /// Visits every call that touches `span`, in no particular order.
    pub fn calls(&self, span: Span, cancel: &Cancel, mut visit: impl FnMut(Call)) -> Result<()> {
        self.long_calls(span, 0, &mut visit)?;
        self.short_calls(span, 0, cancel, visit)
    }

    /// Visits the calls that touch `span` in the order of their entry, and so a caller first.
    pub fn calls_in_order(
        &self,
        span: Span,
        mut visit: impl FnMut(Call) -> Result<()>,
    ) -> Result<()> {
        let mut long_calls = Vec::new();
        self.long_calls(span, 0, |call| long_calls.push(call))?;
        long_calls.sort_unstable_by_key(|call| call.enter_index);
        let mut long_calls = long_calls.into_iter().peekable();

        let mut reader = self.blocks();
        let mut block = Block::default();
        let mut short_calls = Vec::new();
        while block.load_next(&mut reader, |bounds| bounds.touches(span))? {
            block.short_calls(|call| short_calls.push(call));
            short_calls.retain(|call| span.touches(call.start, call.end));
            short_calls.sort_unstable_by_key(|call| call.enter_index);
            for call in short_calls.drain(..) {
                while let Some(long) =
                    long_calls.next_if(|long| long.enter_index < call.enter_index)
                {
                    visit(long)?;
                }
                visit(call)?;
            }
        }
        long_calls.try_for_each(visit)
    }

    /// Visits the long calls of at least `min_ns` that touch `span`.
    pub fn long_calls(&self, span: Span, min_ns: i64, mut visit: impl FnMut(Call)) -> Result<()> {
        let clock = self.index.clock;
        let mut visit_if_wanted = |call: Call| {
            let call = clock.map_or(call, |clock| clock.apply_to_call(call));
            if call.duration_ns() >= min_ns && span.touches(call.start, call.end) {
                visit(call);
            }
        };
        // A drift makes a call a little longer than it is filed as.
        let min_class = duration_class(if clock.is_some() { min_ns / 2 } else { min_ns });
        for (class, series) in &self.index.long_calls {
            if usize::from(*class) < min_class {
                continue;
            }
            let mut reader = series.reader(self.segments).with_clock(clock);
            while let Some(chunk) = reader.next_chunk(|bounds| bounds.touches(span))? {
                decode_long_calls(chunk, &mut visit_if_wanted);
            }
        }
        for &call in &self.index.open_calls {
            visit_if_wanted(call);
        }
        Ok(())
    }

    /// Visits the short calls that touch `span`. It may leave out those shorter than `min_ns`.
    pub fn short_calls(
        &self,
        span: Span,
        min_ns: i64,
        cancel: &Cancel,
        visit: impl FnMut(Call),
    ) -> Result<()> {
        self.short_calls_where(span, |first, last| last - first >= min_ns, cancel, visit)
    }

    /// Does what `short_calls` does, but may also leave out those that are no MPI calls. The runs
    /// tell where the lane stays in MPI long enough, so that few blocks are decoded.
    pub fn short_mpi_calls(
        &self,
        span: Span,
        min_ns: i64,
        cancel: &Cancel,
        visit: impl FnMut(Call),
    ) -> Result<()> {
        let stretches = runs::long_mpi_stretches(&self.index.runs, self.segments, span, min_ns)?;
        let known_until = span.end.min(self.info().mark);
        let may_hold_one = |first: Time, last: Time| {
            // A call at an edge is longer than the part of it that the runs have shown.
            let is_at_edge = first <= span.start || last >= known_until;
            is_at_edge || Bounds::of(first, last).touches_any(&stretches)
        };
        self.short_calls_where(span, may_hold_one, cancel, visit)
    }

    /// Visits the short calls that touch `span`, in the blocks whose first and last time are
    /// `wanted`.
    pub fn short_calls_where(
        &self,
        span: Span,
        wanted: impl Fn(Time, Time) -> bool,
        cancel: &Cancel,
        mut visit: impl FnMut(Call),
    ) -> Result<()> {
        let wanted = |bounds: &Bounds| bounds.touches(span) && wanted(bounds.first, bounds.last);
        let mut reader = self.blocks();
        let mut block = Block::default();
        while block.load_next(&mut reader, wanted)? {
            cancel.check()?;
            block.short_calls(|call| {
                if span.touches(call.start, call.end) {
                    visit(call);
                }
            });
        }
        Ok(())
    }

    /// Returns the call that an event of this lane is in, if any.
    pub fn call_around(&self, position: EventPosition) -> Result<Option<Call>> {
        let mut found = None;
        let instant = Span::through(position.time, position.time);
        self.calls(instant, &Cancel::default(), |call| {
            if found.is_none() && position.is_in(position.lane, call) {
                found = Some(call);
            }
        })?;
        Ok(found)
    }

    /// Returns the calls that are open just after `time`, outermost first.
    pub fn stack_at(&self, time: Time, cancel: &Cancel) -> Result<Vec<Call>> {
        let mut stack = Vec::new();
        self.calls(Span::through(time, time), cancel, |call| {
            if call.end > time {
                stack.push(call);
            }
        })?;
        stack.sort_by_key(|call| call.depth);
        Ok(stack)
    }

    /// Returns the start of the outermost call that is open just before `time`, or else `time`.
    pub fn busy_since(&self, time: Time) -> Result<Time> {
        let mut since = time;
        self.calls(Span::new(time + -1, time), &Cancel::default(), |call| {
            if call.end >= time {
                since = since.min(call.start);
            }
        })?;
        Ok(since)
    }

    /// Returns parts of `span`, in order, outside which no selected region is open.
    pub fn stretches_with(&self, is_selected: &[bool], span: Span) -> Result<Vec<Span>> {
        totals::spans_with_regions(&self.index.totals, self.segments, is_selected, span)
    }
}

/// Profiles.
impl LaneReader<'_> {
    /// Returns the intervals with a stored profile that lie within `span`, in order. No call of
    /// theirs ends just as `span` starts, and none is open where `span` ends with one of them.
    pub fn stored_intervals(&self, span: Span) -> Result<Vec<StoredInterval>> {
        let (_, last_event) = self.info().lifetime.unwrap_or_default();
        let mut found = intervals::within(&self.index.intervals, self.segments, span)?;
        found.retain(|interval| {
            let Span { start, end } = interval.span();
            (start > span.start || start == Time::ZERO) && (end < span.end || end > last_event)
        });
        Ok(found)
    }

    /// Adds the profile of `span` to `profile`. Calls are cut at its edges, and count once each.
    pub fn tally(&self, span: Span, profile: &mut ProfileAccumulator) -> Result<()> {
        let info = self.info();
        let Some((first, last)) = info.lifetime else {
            return Ok(());
        };
        let span = span.intersect(Span::new(first, info.mark.min(last + 1)));
        if span.is_empty() {
            return Ok(());
        }
        if span.start > first {
            self.count_calls_across(span.start, profile)?;
        }
        let checkpoints = &self.index.totals;
        let middle =
            totals::add_between_checkpoints(checkpoints, self.segments, span, first, profile)?;
        let middle = middle.unwrap_or(Span::new(span.end, span.end));

        let mut replay = self.replay();
        add_events(&mut replay, Span::new(span.start, middle.start), profile)?;
        add_events(&mut replay, Span::new(middle.end, span.end), profile)
    }

    /// Counts the calls that begin before `time` and end after it.
    fn count_calls_across(&self, time: Time, profile: &mut ProfileAccumulator) -> Result<()> {
        let mut replay = self.replay();
        let open = replay.seek(time, &mut |_| {})?.to_vec();
        // Some of those may end at that very instant.
        let mut depth = open.len();
        let mut min_depth = depth;
        replay.advance(time + 1, &mut |_| {}, |events| {
            for event in events {
                depth = if event.enters() { depth + 1 } else { depth.saturating_sub(1) };
                min_depth = min_depth.min(depth);
            }
        })?;
        let one_call = RegionTotal { calls: 1, ..RegionTotal::default() };
        for &region in &open[..min_depth] {
            profile.add(region, one_call, 1);
        }
        Ok(())
    }

    /// Visits the exclusive time of each region in `span`, and then any rest as
    /// `RegionId::OUTSIDE`. `profile` is a buffer, whose content is discarded.
    pub fn exclusive(
        &self,
        span: Span,
        profile: &mut ProfileAccumulator,
        mut visit: impl FnMut(RegionId, i64),
    ) -> Result<()> {
        profile.clear();
        self.tally(span, profile)?;
        let mut outside_ns = span.ns();
        for (region, total) in profile.totals() {
            if total.exclusive_ns > 0 {
                visit(region, total.exclusive_ns);
                outside_ns -= total.exclusive_ns;
            }
        }
        if outside_ns > 0 {
            visit(RegionId::OUTSIDE, outside_ns);
        }
        Ok(())
    }
}

/// Adds the profile of `span` by decoding its events.
fn add_events(
    replay: &mut StackReplay,
    span: Span,
    profile: &mut ProfileAccumulator,
) -> Result<()> {
    if span.is_empty() {
        return Ok(());
    }
    let stack = replay.seek(span.start, &mut |_| {})?;
    profile.begin(span.start, stack);
    replay.advance(span.end, &mut |_| {}, |events| profile.feed(events))?;
    profile.end(span.end, replay.stack());
    Ok(())
}
