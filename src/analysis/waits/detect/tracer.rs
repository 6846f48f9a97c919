//! Finds the time in which the tracer writes its buffer, or measurement is off. It counts as a wait
//! of a lane for itself, so that no one blames the call that happens to be open.

use super::collector::Collector;
use super::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{AsyncSliceFamily, Result, Span, WaitKind};

pub(super) fn find<C: Collector>(slice: &TimeSlice) -> Result<C> {
    let mut collector = C::default();
    let context = slice.context;
    for band in context.async_slices(AsyncSliceFamily::Tracer, slice.span, |_| true)? {
        let lane = band.lane();
        let reader = context.index.lane(lane);
        let (_, last_event) = reader.info().lifetime.unwrap_or_default();
        let span = Span::new(band.endpoint.start.time, band.endpoint.finish.time.min(last_event));
        if !slice.span.contains(span.start) {
            continue;
        }
        // The event that sets a flush off has the same time, so the record's own call is no guide.
        let call = reader.stack_at(span.start + span.ns() / 2, context.cancel)?.pop();
        let kind = WaitKind::of_tracer(band.kind);
        let blocked = Blocked { lane, call, span };
        collector.add(Dependency::new(kind, blocked, Arrival::at(lane, span.end)));
    }
    Ok(collector)
}
