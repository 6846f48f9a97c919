//! Places the causes in time, by the ends of the waits that they bring about.

use super::sums::passes_filter;
use crate::analysis::query::{Filter, QueryContext};
use crate::analysis::waits::stored::{CauseKey, CauseSum, Page, Waiter, Waits};
use crate::model::{Result, Span, Time, apportion};
use crate::store::{Bounds, RecordReader, StoredWait, read_waits};
use rayon::prelude::*;

/// A page whose sums stand for its waits spans at most this many times the resolution.
const MAX_PAGE_RESOLUTIONS: i64 = 16;
/// Waits are gathered until they add up to one part in this many of the resolution. The last one
/// then stands for all of them (systematic sampling).
const SAMPLE_DIVISOR: i64 = 64;

/// Some waiting, and the time by which it is over.
pub(in crate::analysis) struct TimedCause {
    pub key: CauseKey,
    pub ns: i128,
    /// One instant for a single wait. The waits of a sum are spread over it.
    pub ends: Span,
    /// When the two lanes were last in step. The delay arose after that.
    pub since: Time,
}

/// Which causes are wanted.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct TimedCauseQuery {
    pub ending_in: Span,
    /// Shorter waits need not be placed one by one, which lets most pages be read from their sums.
    pub resolution_ns: i64,
}

impl Waits {
    /// Visits the causes of the waits in the scope. Returns the accumulator of each page.
    pub(in crate::analysis) fn fold_timed_causes<A: Default + Send>(
        &self,
        context: &QueryContext,
        query: TimedCauseQuery,
        add: impl Fn(&mut A, TimedCause) + Sync,
    ) -> Result<Vec<A>> {
        let span = context.scope.span.intersect(query.ending_in);
        let pages: Vec<&Page> = self
            .root
            .pages
            .iter()
            .filter(|page| span.touches(page.span.start, page.span.end))
            .collect();
        let fold_page = |page: &Page| {
            context.cancel.check()?;
            let mut accumulator = A::default();
            let visit = |cause| add(&mut accumulator, cause);
            let is_unfiltered = context.scope.filter == Filter::default();
            let is_inside = page.span.intersect(span).ns() >= page.span.ns() - query.resolution_ns;
            let is_even = page.longest_wait_ns < query.resolution_ns
                && page.span.ns() / MAX_PAGE_RESOLUTIONS <= query.resolution_ns;
            if is_unfiltered && is_inside && is_even {
                self.visit_sums(page, visit)?;
            } else {
                self.visit_waits(
                    context,
                    page,
                    TimedCauseQuery { ending_in: span, ..query },
                    visit,
                )?;
            }
            Ok(accumulator)
        };
        pages.into_par_iter().map(fold_page).collect()
    }

    fn visit_sums(&self, page: &Page, mut visit: impl FnMut(TimedCause)) -> Result<()> {
        RecordReader::new(&page.cause_sums, &self.segments).for_each(|sum: CauseSum| {
            visit(TimedCause {
                key: sum.key,
                ns: sum.total().ns,
                ends: page.span,
                since: page.span.start,
            });
        })
    }

    fn visit_waits(
        &self,
        context: &QueryContext,
        page: &Page,
        query: TimedCauseQuery,
        mut visit: impl FnMut(TimedCause),
    ) -> Result<()> {
        let scope = context.scope;
        let is_unfiltered = scope.filter == Filter::default();
        let ending_in = query.ending_in;
        let sample_ns = query.resolution_ns / SAMPLE_DIVISOR;
        let mut gathered_ns = 0;
        let visit_wait = |explained: StoredWait| {
            let wait = &explained.wait;
            let part = wait.span().intersect(scope.span);
            let time = part.end + -1;
            if part.is_empty() || !ending_in.contains(time) || wait.kind.is_for_gpu_link() {
                return;
            }
            if !is_unfiltered && !passes_filter(wait, &scope.filter, context.definitions()) {
                return;
            }
            gathered_ns += part.ns();
            if gathered_ns < sample_ns {
                return;
            }
            let waiter = Waiter::of(wait, &self.root.threads);
            apportion(std::mem::take(&mut gathered_ns), explained.causes.get(), |cause, ns| {
                let key = CauseKey::new(cause, waiter);
                visit(TimedCause {
                    key,
                    ns: ns.into(),
                    ends: Span::through(time, time),
                    since: explained.synchronised_at,
                });
            });
        };
        let may_end_in_it = |bounds: &Bounds| bounds.touches(ending_in);
        read_waits(&page.waits, &self.segments, may_end_in_it, visit_wait)
    }
}
