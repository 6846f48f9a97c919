//! The dependencies between the host threads and the streams of a process.

use super::collector::Collector;
use super::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::query::QueryContext;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{GpuLink, GpuLinkKind, Result, Span, WaitKind};

/// Finds the dependencies of the links that end in the slice, with a collector for each thread.
pub(super) fn find<C: Collector>(context: &QueryContext, slice: &TimeSlice) -> Result<Vec<C>> {
    if context.index.links().is_none_or(|links| links.gpu_links.is_empty()) {
        return Ok(Vec::new());
    }
    context.fold_records(C::default, |collector, link: GpuLink| {
        // By the GPU's clock, a kernel may begin before its launch.
        if slice.span.contains(link.to.time) && link.from.time <= link.to.time {
            collector.add(dependency::<C>(slice, link));
        }
    })
}

fn dependency<C: Collector>(slice: &TimeSlice, link: GpuLink) -> Dependency {
    let GpuLink { from, to, ready, is_inferred, .. } = link;
    let kind = match link.kind {
        GpuLinkKind::Launch | GpuLinkKind::BackwardStart => WaitKind::Launch,
        GpuLinkKind::StreamWait => WaitKind::OtherStream,
        GpuLinkKind::HostWait => WaitKind::Gpu,
        GpuLinkKind::BackwardEnd => WaitKind::Backward,
    };
    // An idle stream is in no call. A replay needs the next one, to order the waits of one instant.
    let has_call = kind == WaitKind::Gpu || (C::WANTS_ALL && kind != WaitKind::Backward);
    let call = if has_call { slice.call_at(to) } else { None };
    let definitions = slice.definitions();
    let blocked =
        Blocked { lane: definitions.base_lane(to.lane), call, span: Span::new(ready, to.time) };
    let lane = definitions.base_lane(from.lane);
    let is_in_own_call = lane == from.lane && link.kind != GpuLinkKind::BackwardStart;
    let arrival = if is_in_own_call {
        Arrival::entering(from, from.time)
    } else {
        Arrival::at(lane, from.time)
    };
    Dependency { is_inferred, ..Dependency::new(kind, blocked, arrival) }
}
