//! Finds and explains the waits that end in one part of the run.
//!
//! The causes of a wait can go back through any number of earlier waits. So a part that does not
//! start the run begins with a warm-up. If any of its own waits reaches back further than that, it
//! is done again with a longer one. The results are thus those of a single pass.

use super::page_writer::{PageWriter, Waiting};
use crate::analysis::query::QueryContext;
use crate::analysis::run::{Phases, Threads};
use crate::analysis::waits::detect::Detected;
use crate::analysis::waits::root_causes::RootCauseAnalysis;
use crate::analysis::waits::stored::{KnownPartners, Page};
use crate::analysis::waits::stream::DependencyStream;
use crate::model::{AsyncSliceFamily, Result, Span, Time, Wait};
use crate::store::{Index, LaneInfo, SegmentWriter};
use serde::{Deserialize, Serialize};

/// The memory that one wait takes until it is written.
const BYTES_PER_WAIT: usize = 500;
/// The first warm-up is one part in this many of the part's length.
const FIRST_WARM_UP_DIVISOR: i64 = 16;
const WARM_UP_GROWTH: i64 = 4;

/// What `Root` needs of one part.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(super) pages: Vec<Page>,
    pub(super) partners: KnownPartners,
    pub(super) has_inferred: bool,
    pub(super) outside_mpi: u64,
    pub(super) truncated_searches: u64,
    pub(super) early_returns: u64,
}

pub(super) struct PartWriter<'a> {
    pub context: &'a QueryContext<'a>,
    pub phases: &'a Phases,
    pub threads: &'a Threads,
    pub span: Span,
}

impl PartWriter<'_> {
    pub fn write(
        &self,
        mut waiting: Option<&mut Waiting>,
        out: &mut SegmentWriter,
    ) -> Result<Part> {
        if self.span.is_empty() || !has_anything_to_wait_for(self.context.index) {
            return Ok(Part::default());
        }
        let mut warm_up_ns = self.span.ns() / FIRST_WARM_UP_DIVISOR + 1;
        loop {
            // From time zero on, it cannot fail.
            let start = (self.span.start + -warm_up_ns).max(Time::ZERO);
            if let Some(part) = self.try_from(start, waiting.as_deref_mut(), out)? {
                return Ok(part);
            }
            warm_up_ns *= WARM_UP_GROWTH;
        }
    }

    /// Returns `None` if the warm-up from `start` on is too short.
    fn try_from(
        &self,
        start: Time,
        mut waiting: Option<&mut Waiting>,
        out: &mut SegmentWriter,
    ) -> Result<Option<Part>> {
        let PartWriter { context, phases, threads, span } = *self;
        let mut stream = DependencyStream::new(context, phases, threads)?;
        let mut analysis = RootCauseAnalysis::new(context.definitions().lanes.len(), threads);
        self.pass_over(start, &mut stream, &mut analysis)?;
        if stream.complete_from() > span.start {
            return Ok(None);
        }
        analysis.set_complete_from(stream.complete_from());
        self.warm_up(&mut stream, &mut analysis)?;

        let mut part = Part::default();
        let mut pages = PageWriter::new(threads);
        stream.stop_at(span.end);
        loop {
            // Explaining takes only one thread, so the previous slice is explained while this one
            // loads.
            let explain = || analysis.explain(|explained| pages.push(&explained, out));
            let (counts, found) = rayon::join(explain, || stream.next_slice::<Detected>());
            let counts = counts?;
            out.check()?;
            if counts.uncertain > 0 {
                return Ok(None);
            }
            part.truncated_searches += counts.truncated;
            let Some(found) = found? else { break };
            for detected in &found {
                part.outside_mpi += detected.outside_mpi;
                part.partners.add_all(&detected.partners);
            }
            let share_done = self.compare(found, &mut stream, &mut analysis, |wait| {
                if let Some(waiting) = &mut waiting {
                    waiting.push(wait, out);
                }
            })?;
            (context.progress)(share_done);
        }
        part.has_inferred = pages.has_inferred;
        part.early_returns = pages.early_returns;
        part.pages = pages.finish(out)?;
        Ok(Some(part))
    }

    /// Goes up to `time` without explaining any waits.
    fn pass_over(
        &self,
        time: Time,
        stream: &mut DependencyStream,
        analysis: &mut RootCauseAnalysis,
    ) -> Result<()> {
        stream.stop_at(time);
        loop {
            stream.skip_what_is_not_needed()?;
            let Some(found) = stream.next_slice::<Detected>()? else { return Ok(()) };
            found.into_iter().for_each(|detected| analysis.add(detected));
            let wait_count = analysis.pass_over(stream.known_until());
            stream.finish_slice(wait_count * BYTES_PER_WAIT)?;
        }
    }

    fn warm_up(
        &self,
        stream: &mut DependencyStream,
        analysis: &mut RootCauseAnalysis,
    ) -> Result<()> {
        stream.stop_at(self.span.start);
        while let Some(found) = stream.next_slice::<Detected>()? {
            self.compare(found, stream, analysis, |_| {})?;
            analysis.explain(|_| Ok(()))?;
        }
        Ok(())
    }

    /// Returns the share of the run that is done.
    fn compare(
        &self,
        found: Vec<Detected>,
        stream: &mut DependencyStream,
        analysis: &mut RootCauseAnalysis,
        visit: impl FnMut(&Wait) + Send,
    ) -> Result<f32> {
        found.into_iter().for_each(|detected| analysis.add(detected));
        let wait_count =
            analysis.compare(stream.slice(), stream.known_until(), self.threads, visit);
        stream.forget_events_before(analysis.in_step_at(self.context.definitions()));
        stream.finish_slice(wait_count * BYTES_PER_WAIT)
    }
}

/// A lone lane can still wait for the tracer.
fn has_anything_to_wait_for(index: &Index) -> bool {
    let is_held_up = |lane: &LaneInfo| lane.slice_families & AsyncSliceFamily::Tracer.bit() != 0;
    index.definitions.drawn_lanes().len() > 1 || index.lane_infos().iter().any(is_held_up)
}
