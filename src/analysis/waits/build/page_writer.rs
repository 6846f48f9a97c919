//! Writes explained waits to the layer: in pages with their sums, and as intervals for drawing.

use crate::analysis::run::Threads;
use crate::analysis::waits::stored::{CauseSums, Page, PageSums, Root, WaitSums};
use crate::model::{Cause, Definitions, ExplainedWait, Result, Span};
use crate::store::{Blob, CoverageWriter, SegmentWriter, WaitWriter};

/// A page usually takes at least this many waits.
const MIN_WAITS_PER_PAGE: usize = 1 << 14;
/// It also takes at least this many for each of its sums, so that reading the sums saves work.
const MIN_WAITS_PER_SUM: usize = 8;
/// A page with more sums is full in any case, which bounds the memory.
const MAX_SUMS_PER_PAGE: usize = 1 << 17;

pub(super) struct PageWriter<'a> {
    records: WaitWriter,
    open_page: OpenPage,
    pages: Vec<Page>,
    threads: &'a Threads,
    /// When each lane waits.
    waiting: Vec<CoverageWriter>,
    /// The number of waits whose call returns well before the partner comes.
    early_returns: u64,
    has_inferred: bool,
}

#[derive(Default)]
struct OpenPage {
    /// It is `None` while the page is empty.
    span: Option<Span>,
    wait_count: usize,
    wait_sums: WaitSums,
    cause_sums: CauseSums,
}

impl OpenPage {
    #[inline]
    fn push(&mut self, explained: &ExplainedWait<&[Cause]>, threads: &Threads) {
        let ExplainedWait { wait, causes, .. } = explained;
        self.span = Some(self.span.map_or(wait.span(), |span| span.hull(wait.span())));
        self.wait_count += 1;
        if !wait.kind.is_by_design() {
            self.wait_sums.push(wait, causes, wait.duration_ns, threads);
            self.cause_sums.push(wait, causes, wait.duration_ns, threads);
        }
    }

    #[inline]
    fn is_full(&self) -> bool {
        let sum_count = self.wait_sums.totals.len() + self.cause_sums.totals.len();
        sum_count > MAX_SUMS_PER_PAGE
            || self.wait_count > MIN_WAITS_PER_PAGE.max(MIN_WAITS_PER_SUM * sum_count)
    }
}

impl<'a> PageWriter<'a> {
    pub fn new(definitions: &Definitions, threads: &'a Threads) -> PageWriter<'a> {
        let lane_count = definitions.lanes.len() as u32;
        PageWriter {
            records: WaitWriter::default(),
            open_page: OpenPage::default(),
            pages: Vec::new(),
            threads,
            waiting: (0..lane_count).map(|_| CoverageWriter::default()).collect(),
            early_returns: 0,
            has_inferred: false,
        }
    }

    /// Writes a wait. Waits must come in the order in which their lanes go on.
    #[inline]
    pub fn push(
        &mut self,
        explained: &ExplainedWait<&[Cause]>,
        out: &mut SegmentWriter,
    ) -> Result<()> {
        let wait = &explained.wait;
        self.records.push(explained, out);
        if !wait.kind.is_by_design() {
            self.waiting[wait.lane.index()].push(wait.span(), wait.depth(), out);
            self.has_inferred |= wait.is_inferred;
        }
        if wait.resumed == wait.end() && wait.fills_its_call() && wait.kind.is_in_mpi() {
            self.early_returns += 1;
        }
        self.open_page.push(explained, self.threads);
        if self.open_page.is_full() {
            self.end_page(out)?;
        }
        Ok(())
    }

    /// Writes what is left, and enters the results in `root`.
    pub fn finish(mut self, root: &mut Root, out: &mut SegmentWriter) -> Result<()> {
        self.end_page(out)?;
        root.pages = self.pages;
        root.early_returns = self.early_returns;
        root.has_inferred = self.has_inferred;
        root.waiting = self.waiting.into_iter().map(|writer| writer.finish(out)).collect();
        out.flush()
    }

    fn end_page(&mut self, out: &mut SegmentWriter) -> Result<()> {
        let page = std::mem::take(&mut self.open_page);
        let Some(span) = page.span else { return Ok(()) };
        let wait_sums = page.wait_sums.finish();
        self.pages.push(Page {
            span,
            longest_wait_ns: wait_sums.longest.first().map_or(0, |longest| longest.ns),
            waits: self.records.finish(out),
            wait_sums: Blob::write(&wait_sums, out)?,
            cause_sums: Blob::write(&page.cause_sums.finish(), out)?,
        });
        Ok(())
    }
}
