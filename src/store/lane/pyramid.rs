//! Summaries of a lane at every power of two, down to where its events are few enough to decode.
//!
//! The leaves of `column_tree` and all their ancestors are stored, so the depth adapts to bursts.
//!
//! Each level is a series. A column is a varint, its number less that of the column before (or
//! zero, at the start of a chunk), and then its `Summary`.

use super::column::ColumnAccumulator;
use super::column_tree::{Branches, Column, ColumnSink, ColumnTree, LEAF_EVENTS, LEVELS};
use super::summary::Summary;
use crate::model::{Result, Span, StackEvent, Time};
use crate::store::disk::{Bounds, SegmentWriter, Segments, Series, SeriesWriter};

/// A lane with fewer events decodes fast enough as a whole, and gets no summaries.
const MIN_LANE_EVENTS: usize = 16_384;
const CHUNK_BYTES: usize = 4 << 10;

#[derive(Default)]
struct LevelWriter {
    series: SeriesWriter,
    previous_column: i64,
}

impl LevelWriter {
    fn push(&mut self, column: Column, summary: &Summary, out: &mut SegmentWriter) {
        if self.series.is_at_chunk_start() {
            self.previous_column = 0;
        }
        self.series.chunk.put((column.number - self.previous_column) as u64);
        self.previous_column = column.number;
        summary.encode(&mut self.series.chunk);
        self.series.extend_bounds(Bounds::of(column.start(), column.start()));
        self.series.end_chunk_if_full(CHUNK_BYTES, out);
    }
}

fn sink_into(levels: &mut Vec<LevelWriter>, out: &mut SegmentWriter) -> impl ColumnSink {
    levels.resize_with(LEVELS, LevelWriter::default);
    |column: Column, summary: &Summary| levels[column.level as usize].push(column, summary, out)
}

pub(super) struct PyramidWriter<'w> {
    tree: ColumnTree<'w>,
    /// It is empty until the lane has `MIN_LANE_EVENTS`.
    levels: Vec<LevelWriter>,
    /// Events that are held back until it is known where their leaf ends.
    pending: &'w mut Vec<StackEvent>,
}

impl<'w> PyramidWriter<'w> {
    /// The arguments are buffers, whose content is discarded.
    pub fn new(accumulator: &'w mut ColumnAccumulator, pending: &'w mut Vec<StackEvent>) -> Self {
        pending.clear();
        let tree = ColumnTree::new(accumulator, Time::ZERO, &[]);
        PyramidWriter { tree, levels: Vec::new(), pending }
    }

    pub fn summarised_until(&self) -> Time {
        self.tree.end()
    }

    pub fn push(&mut self, events: &[StackEvent], out: &mut SegmentWriter) {
        let PyramidWriter { tree, levels, pending } = self;
        if levels.is_empty() && pending.len() + events.len() < MIN_LANE_EVENTS {
            pending.extend_from_slice(events);
            return;
        }
        let sink = &mut sink_into(levels, out);
        // Only enough events are copied to complete the leaves that straddle two batches.
        let held_back = pending.len();
        pending.extend_from_slice(&events[..events.len().min(LEAF_EVENTS)]);
        let consumed = tree.add_leaves(pending, sink);
        if consumed < held_back {
            // The batch was too short to complete them, so all of it has been copied.
            pending.drain(..consumed);
        } else {
            let rest = &events[consumed - held_back..];
            let consumed = tree.add_leaves(rest, sink);
            pending.clear();
            pending.extend_from_slice(&rest[consumed..]);
        }
    }

    /// Summarises up to `end`. All events before then must have been pushed, and no others.
    pub fn complete(&mut self, end: Time, out: &mut SegmentWriter) {
        self.tree.complete(self.pending, end, &mut sink_into(&mut self.levels, out));
        self.pending.clear();
    }

    /// Appends what another tree has summarised, from where this one has been completed.
    pub fn append(
        &mut self,
        branches: Branches,
        columns: &[(Column, Summary)],
        out: &mut SegmentWriter,
    ) {
        let mut sink = sink_into(&mut self.levels, out);
        self.tree.graft(branches, &mut sink);
        for (column, summary) in columns {
            sink(*column, summary);
        }
    }

    /// Completes the tree up to one root that reaches `end`, so that a short, busy lane has
    /// summaries at the zoom of the whole trace too.
    pub fn finish(&mut self, end: Time, out: &mut SegmentWriter) {
        if !self.levels.is_empty() {
            let root_level = end.0.max(1).ilog2() + 1;
            self.complete(Time(1 << root_level), out);
        }
    }

    /// Returns the series of each level that has any columns.
    pub fn snapshot(&mut self, out: &mut SegmentWriter) -> Vec<(u8, Series)> {
        let mut levels = Vec::new();
        for (level, writer) in (0..).zip(&mut self.levels) {
            let series = writer.series.snapshot(out);
            if !series.is_empty() {
                levels.push((level, series));
            }
        }
        levels
    }
}

/// Visits the columns in the `series` of `level` that start in `span`, in order. Each comes with
/// its number and its first `rows` cells.
pub(super) fn read_level(
    series: &Series,
    segments: &Segments,
    level: u32,
    span: Span,
    rows: usize,
    mut visit: impl FnMut(i64, &Summary),
) -> Result<()> {
    let mut reader = series.reader(segments);
    let mut summary = Summary::default();
    while let Some(mut chunk) = reader.next_chunk(|bounds| bounds.touches(span))? {
        let mut column = 0;
        while !chunk.is_done() {
            column += chunk.get() as i64;
            let is_wanted = span.contains(Time(column << level));
            summary.decode(&mut chunk, if is_wanted { rows } else { 0 });
            if is_wanted {
                visit(column, &summary);
            }
        }
    }
    Ok(())
}
