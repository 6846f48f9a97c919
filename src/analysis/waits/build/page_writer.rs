//! Writes explained waits to the layer: in pages with their sums, and as intervals for drawing.

use crate::analysis::run::Threads;
use crate::analysis::waits::stored::{CauseSum, CauseSums, Page, PageSums, WaitSums};
use crate::model::{Cause, ExplainedWait, Result, Span, Time, Wait};
use crate::store::{Blob, CoveragePyramid, CoverageWriter, SegmentWriter, WaitWriter};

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

    /// The number of waits whose call returns well before the partner comes.
    pub early_returns: u64,
    pub has_inferred: bool,
}

/// Writes when each lane waits.
pub(super) struct Waiting(Vec<CoverageWriter>);

impl Waiting {
    pub fn new(lane_count: usize) -> Waiting {
        Waiting((0..lane_count).map(|_| CoverageWriter::default()).collect())
    }

    #[inline]
    pub fn push(&mut self, wait: &Wait, out: &mut SegmentWriter) {
        if !wait.kind.is_by_design() {
            self.0[wait.lane.index()].push(wait.span(), wait.depth(), out);
        }
    }

    pub fn finish(self, out: &mut SegmentWriter) -> Vec<CoveragePyramid> {
        self.0.into_iter().map(|writer| writer.finish(out)).collect()
    }
}

#[derive(Default)]
struct OpenPage {
    /// It is `None` while the page is empty.
    span: Option<Span>,
    wait_count: usize,
    wait_ns: i64,
    wait_sums: WaitSums,
    cause_sums: CauseSums,
}

impl OpenPage {
    #[inline]
    fn push(&mut self, explained: &ExplainedWait<&[Cause]>, threads: &Threads) {
        let ExplainedWait { wait, causes, .. } = explained;
        self.span = Some(self.span.map_or(wait.span(), |span| span.hull(wait.span())));
        self.wait_count += 1;
        self.wait_ns += wait.duration_ns;
        if !wait.kind.is_by_design() {
            self.wait_sums.push(wait, causes, wait.duration_ns, threads);
            self.cause_sums.push(wait, causes, wait.duration_ns, threads);
        }
    }

    #[inline]
    fn is_full(&self) -> bool {
        let sum_count = self.wait_sums.totals.len() + self.cause_sums.len();
        let could_overflow = self.wait_ns >= Time::MAX.0;
        could_overflow
            || sum_count > MAX_SUMS_PER_PAGE
            || self.wait_count > MIN_WAITS_PER_PAGE.max(MIN_WAITS_PER_SUM * sum_count)
    }
}

impl<'a> PageWriter<'a> {
    pub fn new(threads: &'a Threads) -> PageWriter<'a> {
        PageWriter {
            records: WaitWriter::default(),
            open_page: OpenPage::default(),
            pages: Vec::new(),
            threads,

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
        self.has_inferred |= wait.is_inferred && !wait.kind.is_by_design();
        if wait.resumed == wait.end() && wait.fills_its_call() && wait.kind.is_in_mpi() {
            self.early_returns += 1;
        }
        self.open_page.push(explained, self.threads);
        if self.open_page.is_full() {
            self.end_page(out)?;
        }
        Ok(())
    }

    pub fn finish(mut self, out: &mut SegmentWriter) -> Result<Vec<Page>> {
        self.end_page(out)?;
        out.flush()?;
        Ok(self.pages)
    }

    fn end_page(&mut self, out: &mut SegmentWriter) -> Result<()> {
        // The next page will have about as many sums.
        let cause_sums = CauseSums::with_capacity(self.open_page.cause_sums.len());
        let next_page = OpenPage { cause_sums, ..OpenPage::default() };
        let page = std::mem::replace(&mut self.open_page, next_page);
        let Some(span) = page.span else { return Ok(()) };
        let wait_sums = page.wait_sums.finish();
        self.pages.push(Page {
            span,
            longest_wait_ns: wait_sums.longest.first().map_or(0, |longest| longest.ns),
            waits: self.records.finish(out),
            wait_sums: Blob::write(&wait_sums, out)?,
            cause_sums: CauseSum::write_all(&page.cause_sums.finish(), out),
        });
        Ok(())
    }
}
