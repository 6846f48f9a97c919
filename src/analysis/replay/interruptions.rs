//! The times in which the tracer writes its buffer, or measurement is off. They are no part of the
//! own time of the call that happens to be open.

use crate::analysis::query::QueryContext;
use crate::model::{AsyncSliceFamily, LaneId, RegionId, Result, Span, Time, WaitKind};

#[derive(Clone, Copy)]
struct Interruption {
    lane: LaneId,
    span: Span,
    /// The region that stands for the tracer.
    region: RegionId,
}

/// Sorted by lane and time. Those of one lane do not overlap.
pub(super) struct Interruptions(Vec<Interruption>);

impl Interruptions {
    pub fn of(context: &QueryContext) -> Result<Interruptions> {
        let flush = WaitKind::BufferFlush.tracer_region(context.definitions());
        let gap = WaitKind::MeasurementOff.tracer_region(context.definitions());
        let mut all = Vec::new();
        for band in context.async_slices(AsyncSliceFamily::Tracer, Span::ALL, |_| true)? {
            let is_flush = WaitKind::of_tracer(band.kind) == WaitKind::BufferFlush;
            let span = Span::new(band.endpoint.start.time, band.endpoint.finish.time);
            all.push(Interruption {
                lane: band.lane(),
                span,
                region: if is_flush { flush } else { gap },
            });
        }
        all.sort_by_key(|interruption| (interruption.lane, interruption.span.start));
        all.dedup_by(|next, kept| next.lane == kept.lane && next.span.start < kept.span.end);
        Ok(Interruptions(all))
    }

    pub fn of_lane(&self, lane: LaneId) -> LaneInterruptions<'_> {
        let start = self.0.partition_point(|interruption| interruption.lane < lane);
        let end = self.0.partition_point(|interruption| interruption.lane <= lane);
        LaneInterruptions(&self.0[start..end])
    }
}

/// Those that a lane has not yet passed. It must ask in the order of time.
pub(super) struct LaneInterruptions<'a>(&'a [Interruption]);

impl LaneInterruptions<'_> {
    #[inline]
    pub fn start_before(&self, time: Time) -> bool {
        self.0.first().is_some_and(|next| next.span.start < time)
    }

    /// Visits the region of each one that overlaps `span`, with the length of the overlap.
    #[inline]
    pub fn visit(&mut self, span: Span, mut visit: impl FnMut(RegionId, i64)) {
        while let Some(next) = self.0.first().filter(|next| next.span.start < span.end) {
            let overlap = next.span.intersect(span);
            if !overlap.is_empty() {
                visit(next.region, overlap.ns());
            }
            if next.span.end > span.end {
                return;
            }
            self.0 = &self.0[1..];
        }
    }
}
