//! Computes the exclusive time of each lane and region in some segments of the critical path.

use crate::analysis::query::QueryContext;
use crate::analysis::waits::excerpts::try_read_excerpt;
use crate::analysis::waits::stored::{LaneRegion, PathProfile, PathSegment, PathTime};
use crate::model::{AsyncSlice, AsyncSliceFamily, RegionId, Result, Span, WaitKind};
use crate::store::{Excerpt, ProfileAccumulator};
use rayon::prelude::*;

/// One task profiles this many segments of one lane.
const SEGMENTS_PER_BATCH: usize = 256;
/// A batch is decoded in one go, unless that takes more stack events than this.
const MAX_EVENTS_PER_BATCH: usize = 1 << 19;
/// There is also a limit for each segment, or all that lies between distant segments would be
/// decoded.
const MAX_EVENTS_PER_SEGMENT: usize = 1 << 12;
/// A batch with too many events is split into this many.
const SPLIT_FACTOR: usize = 16;

/// Returns the profile of `segments`, which must be in time order.
pub(super) fn profile_of(
    context: &QueryContext,
    mut segments: Vec<PathSegment>,
) -> Result<PathProfile> {
    segments.sort_by_key(|(lane, _)| *lane);
    let mut tracer_profile = PathProfile::default();
    let segments = without_tracer(context, segments, &mut tracer_profile)?;
    let by_lane = segments.chunk_by(|(lane, _), (next_lane, _)| lane == next_lane);
    let batches: Vec<&[PathSegment]> =
        by_lane.flat_map(|of_lane| of_lane.chunks(SEGMENTS_PER_BATCH)).collect();
    let profile_batch = |profiler: &mut Profiler, batch: &[PathSegment]| {
        let mut profile = PathProfile::default();
        profiler.add_batch(batch, &mut profile)?;
        Ok(profile)
    };
    let profile = batches
        .into_par_iter()
        .map_init(|| Profiler::new(context), profile_batch)
        .try_reduce(PathProfile::default, |a, b| Ok(a.merged(b)))?;
    Ok(profile.merged(tracer_profile))
}

/// Cuts the tracer's time out of segments that are sorted by lane and time, and adds it to
/// `profile`. It does not belong to the calls that are open meanwhile.
fn without_tracer(
    context: &QueryContext,
    segments: Vec<PathSegment>,
    profile: &mut PathProfile,
) -> Result<Vec<PathSegment>> {
    let Some(hull) = segments.iter().map(|(_, span)| *span).reduce(Span::hull) else {
        return Ok(segments);
    };
    let mut bands = context.async_slices(AsyncSliceFamily::Tracer, hull, |_| true)?;
    bands.sort_by_key(|band| (band.lane(), band.endpoint.start.time));
    let mut rest = Vec::with_capacity(segments.len());
    for (lane, segment) in segments {
        let first = bands.partition_point(|band| {
            (band.lane(), band.endpoint.finish.time) <= (lane, segment.start)
        });
        let is_in_segment =
            |band: &&AsyncSlice| band.lane() == lane && band.endpoint.start.time < segment.end;
        let mut remaining = segment;
        for band in bands[first..].iter().take_while(is_in_segment) {
            let part =
                Span::new(band.endpoint.start.time, band.endpoint.finish.time).intersect(remaining);
            if part.is_empty() {
                continue;
            }
            let region = WaitKind::of_tracer(band.kind).tracer_region(context.definitions());
            let time = PathTime { ns: part.ns(), longest_segment: segment };
            profile.add(LaneRegion { lane, region }, time);
            rest.push((lane, Span::new(remaining.start, part.start)));
            remaining.start = part.end;
        }
        rest.push((lane, remaining));
    }
    rest.retain(|(_, span)| !span.is_empty());
    Ok(rest)
}

/// Holds the buffers that a thread reuses from batch to batch.
struct Profiler<'a> {
    context: &'a QueryContext<'a>,
    excerpt: Excerpt,
    accumulator: ProfileAccumulator,
}

impl<'a> Profiler<'a> {
    fn new(context: &'a QueryContext<'a>) -> Profiler<'a> {
        let accumulator = ProfileAccumulator::new(context.index.groups.len());
        Profiler { context, excerpt: Excerpt::default(), accumulator }
    }

    /// Adds one or more segments, which are of one lane and in time order.
    fn add_batch(&mut self, batch: &[PathSegment], profile: &mut PathProfile) -> Result<()> {
        self.context.cancel.check()?;
        let (lane, first) = batch[0];
        let (_, last) = batch[batch.len() - 1];
        let reader = self.context.index.lane(lane);
        let mut add = |region: RegionId, ns: i64, segment: Span| {
            profile.add(LaneRegion { lane, region }, PathTime { ns, longest_segment: segment });
        };

        let max_events = MAX_EVENTS_PER_BATCH.min(batch.len() * MAX_EVENTS_PER_SEGMENT);
        if try_read_excerpt(&reader, first.hull(last), max_events, &mut self.excerpt)? {
            for &(_, segment) in batch {
                self.excerpt.stretches(segment, |part, region| add(region, part.ns(), segment));
            }
        } else if batch.len() == 1 {
            // The lane's stored totals serve a long segment without decoding it.
            reader.exclusive(first, &mut self.accumulator, |region, ns| add(region, ns, first))?;
        } else {
            for smaller_batch in batch.chunks(batch.len().div_ceil(SPLIT_FACTOR)) {
                self.add_batch(smaller_batch, profile)?;
            }
        }
        Ok(())
    }
}
