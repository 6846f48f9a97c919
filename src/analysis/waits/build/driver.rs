//! Runs the steps of the analysis over the whole run, slice by slice, so that the memory does not
//! grow with the run.

use super::page_writer::PageWriter;
use super::slicing::{SlicePlanner, SliceSize};
use crate::analysis::query::QueryContext;
use crate::analysis::run::{Phases, Threads};
use crate::analysis::waits::critical_path::write_critical_path;
use crate::analysis::waits::detect::{Detected, WaitDetector};
use crate::analysis::waits::root_causes::RootCauseAnalysis;
use crate::analysis::waits::slice::TimeSlice;
use crate::analysis::waits::stored::{LAYER_NAME, Root, Waits};
use crate::model::{AsyncSliceFamily, Result, Span};
use crate::store::{Index, LaneInfo, SegmentWriter};

/// The share of the progress bar that stands for the waits. The rest is for the critical path.
const PROGRESS_OF_WAITS: f32 = 0.9;

impl Waits {
    /// Analyses the whole run, whatever the scope of `context`, and keeps the result in the index.
    pub fn build(context: &QueryContext) -> Result<Waits> {
        let draft = context.index.draft(LAYER_NAME, 1)?;
        let out = &mut draft.segments.writer();
        let phases = Phases::of(context.index);
        let threads = Threads::of(context.index);
        let mut root = Root { phases, threads, ..Root::default() };
        write_waits(context, &mut root, out)?;
        write_critical_path(context, &mut root, out)?;
        let segments = draft.publish(&root)?;
        Ok(Waits { root, segments })
    }
}

/// Finds all waits and their root causes, writes them to `out`, and enters them in `root`.
fn write_waits(context: &QueryContext, root: &mut Root, out: &mut SegmentWriter) -> Result<()> {
    let lane_count = context.definitions().lanes.len();
    let mut planner = SlicePlanner::new(context);
    let mut slice = TimeSlice::new(context);
    let mut detector = WaitDetector::new(context, &root.phases, &root.threads)?;
    let mut analysis = RootCauseAnalysis::new(lane_count);
    let mut writer = PageWriter::new(context.definitions(), &root.threads);

    let can_find_waits = has_anything_to_wait_for(context.index);
    while can_find_waits && let Some(span) = planner.next_span() {
        // Explaining takes only one thread, so the previous slice is explained while this one
        // loads.
        let (written, loaded) = rayon::join(
            || explain_and_write(&mut analysis, &mut writer, out),
            || load_and_detect(&mut slice, &mut detector, span, planner.max_events(span)),
        );
        written?;
        let Some(loaded) = loaded? else {
            planner.retry_narrower(span);
            continue;
        };
        for detected in loaded.detected {
            root.outside_mpi += detected.outside_mpi;
            root.partners.add_all(&detected.partners);
            analysis.add(detected);
        }
        let waits = analysis.compare(&slice, &root.threads);
        slice.check_errors()?;
        planner.advance(span, SliceSize { stack_events: loaded.stack_events, waits });
        (context.progress)(PROGRESS_OF_WAITS * planner.share_done());
    }
    explain_and_write(&mut analysis, &mut writer, out)?;
    root.truncated_searches = analysis.truncated_count();
    writer.finish(root, out)
}

/// A lone lane can still wait for the tracer.
fn has_anything_to_wait_for(index: &Index) -> bool {
    let is_held_up = |lane: &LaneInfo| lane.slice_families & AsyncSliceFamily::Tracer.bit() != 0;
    index.definitions.drawn_lanes().len() > 1 || index.lane_infos().iter().any(is_held_up)
}

struct LoadedSlice {
    stack_events: usize,
    detected: Vec<Detected>,
}

/// Moves the slice to `span` and finds its waits. Returns `None` if it has too many events.
fn load_and_detect(
    slice: &mut TimeSlice,
    detector: &mut WaitDetector,
    span: Span,
    max_events: usize,
) -> Result<Option<LoadedSlice>> {
    let Some(stack_events) = slice.load(span, max_events)? else { return Ok(None) };
    let detected = detector.find(slice)?;
    Ok(Some(LoadedSlice { stack_events, detected }))
}

fn explain_and_write(
    analysis: &mut RootCauseAnalysis,
    writer: &mut PageWriter,
    out: &mut SegmentWriter,
) -> Result<()> {
    analysis.explain(|explained| writer.push(&explained, out))?;
    out.check()
}
