//! Sums the waits in a scope, page by page.

use crate::analysis::query::{Filter, QueryContext};
use crate::analysis::waits::stored::{Page, PageSums, WaitSums, Waits};
use crate::model::{
    Definitions, ExplainedWait, LaneId, LaneKind, RegionRole, Result, Span, Wait, WaitKind,
};
use crate::store::{Blob, Bounds, read_waits};
use rayon::prelude::*;
use std::collections::BTreeMap;

impl Waits {
    /// Returns the waiting time in the scope of `context`. Waits are clipped to the range.
    pub(in crate::analysis) fn wait_sums(&self, context: &QueryContext) -> Result<WaitSums> {
        self.sums_by_page::<WaitSums>(context, |page| &page.wait_sums)
            .try_reduce(WaitSums::default, |a, b| Ok(a.merged(b)))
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

    /// Returns the sums of each page that overlaps the range. `stored_sums` picks the kind of sums.
    pub(super) fn sums_by_page<S: PageSums>(
        &self,
        context: &QueryContext,
        stored_sums: fn(&Page) -> &Blob<S::Finished>,
    ) -> impl ParallelIterator<Item = Result<S::Finished>> {
        let span = context.scope.span;
        let is_filtered = context.scope.filter != Filter::default();
        let pages: Vec<&Page> =
            self.root.pages.iter().filter(|page| !page.span.intersect(span).is_empty()).collect();
        let meter = context.progress_meter(pages.len() as u64);
        pages.into_par_iter().map(move |page| {
            meter.add(1)?;
            let is_wholly_inside = page.span.intersect(span) == page.span;
            if is_wholly_inside && !is_filtered {
                stored_sums(page).read(&self.segments)
            } else {
                self.decode_and_sum::<S>(context, page)
            }
        })
    }

    fn decode_and_sum<S: PageSums>(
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
                sums.push(wait, explained.causes, ns, &self.root.threads);
            }
        })?;
        Ok(sums.finish())
    }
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
