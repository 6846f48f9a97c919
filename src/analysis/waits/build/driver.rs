//! Runs the steps of the analysis over the whole run, slice by slice.

use super::page_writer::PageWriter;
use crate::analysis::query::QueryContext;
use crate::analysis::run::{Phases, Threads};
use crate::analysis::waits::critical_path::write_critical_path;
use crate::analysis::waits::detect::Detected;
use crate::analysis::waits::root_causes::RootCauseAnalysis;
use crate::analysis::waits::stored::{LAYER_NAME, Root, Waits};
use crate::analysis::waits::stream::DependencyStream;
use crate::model::{AsyncSliceFamily, Result};
use crate::store::{Index, LaneInfo, SegmentWriter};

/// The share of the progress bar that stands for the waits. The rest is for the critical path.
const PROGRESS_OF_WAITS: f32 = 0.9;
/// The memory that one wait takes until it is written.
const BYTES_PER_WAIT: usize = 500;

impl Waits {
    /// Analyses the whole run, whatever the scope of `context`, and keeps the result in the index.
    pub fn build(context: &QueryContext) -> Result<Waits> {
        let draft = context.index.draft(LAYER_NAME, 1)?;
        let out = &mut draft.segments.writer();
        let phases = Phases::of(context.index);
        let threads = Threads::of(context.index);
        let mut root = Root { phases, ..Root::default() };
        write_waits(context, &threads, &mut root, out)?;
        root.threads = threads;
        write_critical_path(context, &mut root, out)?;
        let segments = draft.publish(&root)?;
        Ok(Waits { root, segments })
    }
}

/// Finds all waits and their root causes, writes them to `out`, and enters them in `root`.
fn write_waits(
    context: &QueryContext,
    threads: &Threads,
    root: &mut Root,
    out: &mut SegmentWriter,
) -> Result<()> {
    let lane_count = context.definitions().lanes.len();
    let mut stream = DependencyStream::new(context, &root.phases, threads)?;
    let mut analysis = RootCauseAnalysis::new(lane_count, threads);
    let mut writer = PageWriter::new(context.definitions(), threads);

    if has_anything_to_wait_for(context.index) {
        loop {
            // Explaining takes only one thread, so the previous slice is explained while this one
            // loads.
            let (written, found) = rayon::join(
                || explain_and_write(&mut analysis, &mut writer, out),
                || stream.next_slice::<Detected>(),
            );
            written?;
            let Some(found) = found? else { break };
            for detected in found {
                root.outside_mpi += detected.outside_mpi;
                root.partners.add_all(&detected.partners);
                analysis.add(detected);
            }
            let wait_count = analysis.compare(stream.slice(), threads);
            let share_done = stream.finish_slice(wait_count * BYTES_PER_WAIT)?;
            (context.progress)(PROGRESS_OF_WAITS * share_done);
        }
    }
    root.truncated_searches = analysis.truncated_count();
    writer.finish(root, out)
}

/// A lone lane can still wait for the tracer.
fn has_anything_to_wait_for(index: &Index) -> bool {
    let is_held_up = |lane: &LaneInfo| lane.slice_families & AsyncSliceFamily::Tracer.bit() != 0;
    index.definitions.drawn_lanes().len() > 1 || index.lane_infos().iter().any(is_held_up)
}

fn explain_and_write(
    analysis: &mut RootCauseAnalysis,
    writer: &mut PageWriter,
    out: &mut SegmentWriter,
) -> Result<()> {
    analysis.explain(|explained| writer.push(&explained, out))?;
    out.check()
}
