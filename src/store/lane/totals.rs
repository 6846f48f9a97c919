//! Prefix sums of a lane's profile, stored at checkpoints.
//!
//! The profile of any range is then one subtraction, and the events at its two edges.
//!
//! A checkpoint is one chunk, which covers all events before its time. It has four varints for each
//! region so far: the region, its calls, its exclusive time, and its inclusive less its exclusive
//! time.

use super::profile::{ProfileAccumulator, RegionTotal};
use crate::model::{RegionId, Result, Span, StackEvent, Time};
use crate::store::disk::{Bounds, Decoder, SegmentWriter, Segments, Series, SeriesWriter};

const EVENTS_PER_CHECKPOINT: usize = 65_536;
/// With many regions checkpoints are rarer, so that they stay small beside the events.
const MIN_EVENTS_PER_REGION: usize = 64;
const VARINTS_PER_REGION: usize = 4;

pub(super) struct TotalsWriter<'w> {
    profile: &'w mut ProfileAccumulator,
    series: SeriesWriter,
    events_since_checkpoint: usize,
}

impl<'w> TotalsWriter<'w> {
    /// `profile` is a buffer, whose content is discarded.
    pub fn new(profile: &'w mut ProfileAccumulator) -> TotalsWriter<'w> {
        profile.clear();
        TotalsWriter { profile, series: SeriesWriter::default(), events_since_checkpoint: 0 }
    }

    pub fn push(&mut self, events: &[StackEvent], out: &mut SegmentWriter) {
        // A checkpoint must not come between two events of one instant.
        let now = self.profile.now();
        let (same_instant, later) =
            events.split_at(events.partition_point(|event| event.time == now));
        self.profile.feed(same_instant);
        if let Some(next) = later.first()
            && self.is_checkpoint_due()
        {
            self.write_checkpoint(next.time, out);
        }
        self.profile.feed(later);
        self.events_since_checkpoint += events.len();
    }

    fn is_checkpoint_due(&self) -> bool {
        let for_regions = MIN_EVENTS_PER_REGION * self.profile.seen_regions();
        self.events_since_checkpoint >= EVENTS_PER_CHECKPOINT.max(for_regions)
    }

    pub fn write_checkpoint(&mut self, time: Time, out: &mut SegmentWriter) {
        let mut chunk = self.series.chunk.reserve(VARINTS_PER_REGION * self.profile.seen_regions());
        for (region, total) in self.profile.totals_at(time) {
            chunk.put(region.0.into());
            chunk.put(total.calls as u64);
            chunk.put(total.exclusive_ns as u64);
            chunk.put((total.inclusive_ns - total.exclusive_ns) as u64);
        }
        drop(chunk);
        self.series.extend_bounds(Bounds::of(time, time));
        self.series.end_chunk(out);
        self.events_since_checkpoint = 0;
    }

    /// Returns the regions that have been entered so far.
    pub fn regions(&self) -> impl Iterator<Item = RegionId> {
        self.profile.totals().map(|(region, _)| region)
    }

    pub fn snapshot(&mut self, out: &mut SegmentWriter) -> Series {
        self.series.snapshot(out)
    }
}

fn decode_checkpoint(mut chunk: Decoder, mut visit: impl FnMut(RegionId, RegionTotal)) {
    while !chunk.is_done() {
        let region = RegionId(chunk.get() as u32);
        let calls = chunk.get() as i64;
        let exclusive_ns = chunk.get() as i64;
        let inclusive_ns = exclusive_ns.wrapping_add(chunk.get() as i64);
        visit(region, RegionTotal { calls, inclusive_ns, exclusive_ns });
    }
}

/// Adds to `profile` what lies between the first and the last checkpoint in `span`, and returns
/// that part of the span. All totals are zero at `lane_start`, so it serves as a checkpoint too.
pub(super) fn add_between_checkpoints(
    series: &Series,
    segments: &Segments,
    span: Span,
    lane_start: Time,
    profile: &mut ProfileAccumulator,
) -> Result<Option<Span>> {
    let is_within = |bounds: &Bounds| bounds.last >= span.start && bounds.first <= span.end;
    let mut reader = series.reader(segments);
    let Some(first) = reader.next_entry(is_within)? else {
        return Ok(None);
    };
    let last = reader.last_entry(is_within)?.unwrap_or(first);
    decode_checkpoint(reader.read(last)?, |region, total| profile.add(region, total, 1));
    if span.start <= lane_start {
        return Ok(Some(Span::new(span.start, last.bounds.first)));
    }
    decode_checkpoint(reader.read(first)?, |region, total| profile.add(region, total, -1));
    Ok(Some(Span::new(first.bounds.first, last.bounds.first)))
}

/// Returns the intervals between checkpoints, cut to `span`, in which the totals of any selected
/// region grow.
pub(super) fn spans_with_regions(
    series: &Series,
    segments: &Segments,
    is_selected: &[bool],
    span: Span,
) -> Result<Vec<Span>> {
    let mut previous_time = Time::ZERO;
    let mut previous_activity = 0;
    let mut reader = series.reader(segments);
    if let Some(entry) = reader.last_entry(|bounds| bounds.first <= span.start)? {
        previous_time = entry.bounds.first;
        previous_activity = activity(reader.read(entry)?, is_selected);
    }

    let mut spans = Vec::new();
    let mut reader = series.reader(segments);
    while previous_time < span.end
        && let Some(entry) = reader.next_entry(|bounds| bounds.last > span.start)?
    {
        let time = entry.bounds.first;
        let activity = activity(reader.read(entry)?, is_selected);
        if activity != previous_activity {
            spans.push(Span::new(previous_time, time).intersect(span));
        }
        previous_time = time;
        previous_activity = activity;
    }
    Ok(spans)
}

/// Returns a sum that grows with every call and every nanosecond of the selected regions.
fn activity(checkpoint: Decoder, is_selected: &[bool]) -> i64 {
    let mut sum = 0i64;
    decode_checkpoint(checkpoint, |region, total| {
        if is_selected[region.index()] {
            sum = sum.wrapping_add(total.calls).wrapping_add(total.inclusive_ns);
        }
    });
    sum
}
