//! Sums the waits in a scope, page by page.

use crate::analysis::query::{Filter, QueryContext, Scope};
use crate::analysis::waits::stored::{Page, PageSums, WaitSums, Waits};
use crate::model::{
    Definitions, ExplainedWait, LaneId, LaneKind, RegionRole, Result, Span, Wait, WaitKind,
};
use crate::store::{Bounds, read_waits};
use rayon::prelude::*;
use std::collections::BTreeMap;

impl Waits {
    /// Returns the waiting time in the scope of `context`. Waits are clipped to the range.
    pub(in crate::analysis) fn wait_sums(&self, context: &QueryContext) -> Result<WaitSums> {
        let pages = self.pages_in(context.scope.span);
        let meter = context.progress_meter(pages.len() as u64);
        let sums_of = |page: &Page| {
            meter.add(1)?;
            if has_sums_for(page, context.scope) {
                page.wait_sums.read(&self.segments)
            } else {
                self.decode_and_sum::<WaitSums>(context, page)
            }
        };
        pages.into_par_iter().map(sums_of).try_reduce(WaitSums::default, |a, b| Ok(a.merged(b)))
    }

    /// Returns, by lane and in the order of time, when streams wait for other ranks.
    pub(in crate::analysis) fn of_streams(
        &self,
        context: &QueryContext,
    ) -> Result<BTreeMap<LaneId, Vec<Span>>> {
        let definitions = context.definitions();
        let mut spans: BTreeMap<LaneId, Vec<Span>> = BTreeMap::new();
        if context.index.roles.contains(&RegionRole::CommunicationKernel) {
            let touches_span = |bounds: &Bounds| bounds.touches(context.scope.span);
            for page in &self.root.pages {
                context.cancel.check()?;
                read_waits(
                    &page.waits,
                    &self.segments,
                    touches_span,
                    |ExplainedWait { wait, .. }| {
                        let kind = definitions.lane(definitions.base_lane(wait.lane)).kind;
                        if wait.kind.is_in_mpi() && kind == LaneKind::Stream {
                            spans.entry(wait.lane).or_default().push(wait.span());
                        }
                    },
                )?;
            }
        }
        Ok(spans)
    }

    pub(super) fn pages_in(&self, span: Span) -> Vec<&Page> {
        self.root.pages.iter().filter(|page| !page.span.intersect(span).is_empty()).collect()
    }

    pub(super) fn decode_and_sum<S: PageSums>(
        &self,
        context: &QueryContext,
        page: &Page,
    ) -> Result<S::Finished> {
        let span = context.scope.span;
        let filter = &context.scope.filter;
        let is_unfiltered = *filter == Filter::default();
        let touches_span = |bounds: &Bounds| bounds.touches(span);
        let mut sums = S::default();
        read_waits(&page.waits, &self.segments, touches_span, |explained| {
            let wait = &explained.wait;
            let ns = wait.span().intersect(span).ns();
            let passes = is_unfiltered || passes_filter(wait, filter, context.definitions());
            if ns > 0 && passes && !wait.kind.is_by_design() {
                let causes = if S::NEEDS_CAUSES { explained.causes.get() } else { &[] };
                sums.push(wait, causes, ns, &self.root.threads);
            }
        })?;
        Ok(sums.finish())
    }
}

/// Returns whether all of a page's waits count, so that its stored sums can be used.
pub(super) fn has_sums_for(page: &Page, scope: &Scope) -> bool {
    page.span.intersect(scope.span) == page.span && scope.filter == Filter::default()
}

pub(super) fn passes_filter(wait: &Wait, filter: &Filter, definitions: &Definitions) -> bool {
    let rank_of = |lane| definitions.lane(lane).rank;
    let receiver = match wait.kind {
        WaitKind::LateSender | WaitKind::Probe => Some(wait.lane),
        WaitKind::LateReceiver => Some(wait.partner),
        _ => None,
    };
    // Tags and receivers filter only the waits for messages.
    let message_passes = |receiver| {
        filter.tags.contains_number(wait.tag) && filter.receivers.contains(rank_of(receiver))
    };
    filter.ranks.contains(rank_of(wait.lane))
        && !filter.hides(wait.lane)
        && filter.has_region(wait.region())
        && filter.has_comm(wait.comm)
        && receiver.is_none_or(message_passes)
}
