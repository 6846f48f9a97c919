//! Builds the layer of the critical path on first use. The findings do not need it, so they do not
//! wait for it.

use super::walk::walk_back;
use crate::analysis::query::QueryContext;
use crate::analysis::waits::stored::{CriticalPath, PathChunk, PathRoot, Waits};
use crate::model::Result;
use crate::store::{CoveragePyramid, CoverageWriter, SegmentWriter};

const LAYER_NAME: &str = "critical-path";

impl Waits {
    /// Returns the path of the whole run, whatever the scope of `context`. As with the waits, there
    /// is no lock, and the first result is kept.
    pub fn critical_path(&self, context: &QueryContext) -> Result<&CriticalPath> {
        if let Some(path) = self.critical_path.get() {
            return Ok(path);
        }
        let path = match context.index.layer(LAYER_NAME) {
            Some((root, segments)) => CriticalPath { root, segments },
            None => build(context, self)?,
        };
        Ok(self.critical_path.get_or_init(|| path))
    }
}

fn build(context: &QueryContext, waits: &Waits) -> Result<CriticalPath> {
    let draft = context.index.draft(LAYER_NAME, 1)?;
    let mut out = draft.segments.writer();
    let chunks = walk_back(context, waits, &mut out)?;
    out.flush()?;
    let on_path = write_coverage(context, &chunks, &mut out)?;
    out.flush()?;
    let root = PathRoot { chunks, on_path };
    let segments = draft.publish(&root)?;
    Ok(CriticalPath { root, segments })
}

/// Writes, for each lane, the intervals in which it is on the path.
fn write_coverage(
    context: &QueryContext,
    path: &[PathChunk],
    out: &mut SegmentWriter,
) -> Result<Vec<CoveragePyramid>> {
    let mut writers: Vec<CoverageWriter> =
        context.index.lane_infos().iter().map(|_| CoverageWriter::default()).collect();
    for chunk in path {
        for (lane, span) in chunk.segments.read(out.segments())? {
            writers[lane.index()].push(span, 0, out);
        }
    }
    Ok(writers.into_iter().map(|writer| writer.finish(out)).collect())
}
