//! Reads the part of the stored critical path that lies in a range.

use super::profile::profile_of;
use crate::analysis::query::QueryContext;
use crate::analysis::waits::stored::{
    CriticalPath, PathChunk, PathProfile, PathSegment, SEGMENTS_PER_CHUNK,
};
use crate::model::{LaneId, Result, Span};
use crate::store::CoveragePyramid;
use rayon::prelude::*;

impl CriticalPath {
    /// Returns the intervals in which it is on a lane.
    pub fn on_lane(&self, lane: LaneId) -> &CoveragePyramid {
        &self.root.on_path[lane.index()]
    }

    /// Returns the segments in `span` in time order, clipped to it. Returns none at all if there
    /// are more than `max_count`.
    pub fn stays(&self, span: Span, max_count: usize) -> Result<Vec<PathSegment>> {
        // Only the two chunks at the edges can have segments outside the range.
        let in_chunks: usize = self.chunks_in(span).map(|chunk| chunk.segment_count).sum();
        if in_chunks > max_count + 2 * SEGMENTS_PER_CHUNK {
            return Ok(Vec::new());
        }
        let mut segments = Vec::new();
        for chunk in self.chunks_in(span) {
            segments.extend(self.clipped_segments(chunk, span)?);
        }
        Ok(if segments.len() > max_count { Vec::new() } else { segments })
    }

    /// Visits the segments in `span` in time order, clipped to it.
    pub(in crate::analysis::waits) fn for_each_segment(
        &self,
        span: Span,
        mut visit: impl FnMut(PathSegment) -> Result<()>,
    ) -> Result<()> {
        for chunk in self.chunks_in(span) {
            for segment in self.clipped_segments(chunk, span)? {
                visit(segment)?;
            }
        }
        Ok(())
    }

    /// Returns the profile of the path in the range of `context`. The filter is not applied.
    pub(in crate::analysis) fn profile(&self, context: &QueryContext) -> Result<PathProfile> {
        let span = context.scope.span;
        let profile_in_span = |chunk: &PathChunk| {
            let is_wholly_inside = chunk.span.intersect(span) == chunk.span;
            if is_wholly_inside {
                chunk.profile.read(&self.segments)
            } else {
                profile_of(context, self.clipped_segments(chunk, span)?)
            }
        };
        let chunks: Vec<&PathChunk> = self.chunks_in(span).collect();
        chunks
            .into_par_iter()
            .map(profile_in_span)
            .try_reduce(PathProfile::default, |a, b| Ok(a.merged(b)))
    }

    /// Returns how many of the whole path's moves from lane to lane rest on inferred waits.
    pub(in crate::analysis::waits) fn inferred_moves(&self) -> u64 {
        self.root.chunks.iter().map(|chunk| chunk.inferred_moves).sum()
    }

    fn chunks_in(&self, span: Span) -> impl Iterator<Item = &PathChunk> {
        self.root.chunks.iter().filter(move |chunk| !chunk.span.intersect(span).is_empty())
    }

    fn clipped_segments(&self, chunk: &PathChunk, span: Span) -> Result<Vec<PathSegment>> {
        let mut segments = chunk.segments.read(&self.segments)?;
        segments.retain_mut(|(_, segment)| {
            *segment = segment.intersect(span);
            !segment.is_empty()
        });
        Ok(segments)
    }
}
