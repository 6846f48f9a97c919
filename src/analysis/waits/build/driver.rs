//! Runs the steps of the analysis. The processes of an MPI job each take one part of the run, and
//! the first joins the parts.

use super::page_writer::Waiting;
use super::part::{Part, PartWriter};
use crate::analysis::query::QueryContext;
use crate::analysis::run::{Phases, Threads};
use crate::analysis::waits::stored::{LAYER_NAME, Root, Waits};
use crate::model::{Result, Span, Time};
use crate::store::{Index, LayerDraft, SegmentWriter, Segments, read_waits};

impl Waits {
    /// Analyses the whole run, whatever the scope of `context`, and keeps the result in the index.
    pub fn build(context: &QueryContext) -> Result<Waits> {
        let draft = Waits::draft(context.index, 1)?;
        let mut builder = WaitsBuilder::new(context, &draft.segments, 0);
        let part = builder.write_part()?;
        builder.join(vec![part])?.publish(draft)
    }

    /// Makes the files, with a segment for each part.
    pub fn draft(index: &Index, part_count: usize) -> Result<LayerDraft> {
        index.draft(LAYER_NAME, part_count)
    }
}

pub(crate) struct WaitsBuilder<'a> {
    context: &'a QueryContext<'a>,
    phases: Phases,
    threads: Threads,
    span: Span,
    out: SegmentWriter<'a>,
    /// Only the builder of the first part has it.
    waiting: Option<Waiting>,
}

/// A layer that is all written.
pub(crate) struct Joined(Root);

impl Joined {
    pub fn publish(self, draft: LayerDraft) -> Result<Waits> {
        let segments = draft.publish(&self.0)?;
        Ok(Waits::new(self.0, segments))
    }
}

impl<'a> WaitsBuilder<'a> {
    /// The run is cut into as many equally long parts as there are segments.
    pub fn new(context: &'a QueryContext<'a>, segments: &'a Segments, part: usize) -> Self {
        let index = context.index;
        let run = Span::through(Time::ZERO, index.end());
        let count = segments.writers().count();
        let cut = |part: usize| Time((i128::from(run.ns()) * part as i128 / count as i128) as i64);
        WaitsBuilder {
            context,
            phases: Phases::of(index),
            threads: Threads::of(index),
            span: Span::new(cut(part), cut(part + 1)),
            out: segments.writers().nth(part).expect("each part has a segment"),
            waiting: (part == 0).then(|| Waiting::new(index.definitions.lanes.len())),
        }
    }

    /// Writes the waits that end in this builder's part, with their root causes.
    pub fn write_part(&mut self) -> Result<Part> {
        let WaitsBuilder { context, phases, threads, span, out, waiting } = self;
        PartWriter { context, phases, threads, span: *span }.write(waiting.as_mut(), out)
    }

    /// Takes all parts in their order. It is for the builder of the first.
    pub fn join(self, parts: Vec<Part>) -> Result<Joined> {
        let WaitsBuilder { phases, threads, mut out, waiting, .. } = self;
        let mut waiting = waiting.expect("this builder has written the first part");
        for page in parts.iter().skip(1).flat_map(|part| &part.pages) {
            read_waits(
                &page.waits,
                out.segments(),
                |_| true,
                |explained| {
                    waiting.push(&explained.wait, &mut out);
                },
            )?;
        }
        let mut root =
            Root { phases, threads, waiting: waiting.finish(&mut out), ..Root::default() };
        for part in parts {
            root.pages.extend(part.pages);
            root.partners.add_all(&part.partners);
            root.has_inferred |= part.has_inferred;
            root.outside_mpi += part.outside_mpi;
            root.truncated_searches += part.truncated_searches;
            root.early_returns += part.early_returns;
        }
        out.flush()?;
        Ok(Joined(root))
    }
}
