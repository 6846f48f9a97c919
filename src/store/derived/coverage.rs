//! The intervals of one lane that something covers, such as its waits, at several resolutions.
//!
//! Level 0 has every interval, and each level above has one for every `FAN_OUT` of the level below.
//! A picture starts at the top, and goes down only where an interval is wider than its columns.
//!
//! An interval is four varints: the time since the end of the one before (since zero, at the start
//! of a chunk), its covered time, its uncovered time and its depth.

use crate::model::{Result, Span, Time};
use crate::store::disk::{
    Bounds, Decoder, SegmentWriter, Segments, Series, SeriesReader, SeriesWriter,
};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const FAN_OUT: u32 = 8;
const CHUNK_BYTES: usize = 1 << 10;
/// A level with this many intervals is about one chunk, and is read as fast as any above it.
const MAX_TOP_INTERVALS: u64 = (FAN_OUT * FAN_OUT) as u64;

/// One covered interval, or several with the gaps between them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CoveredSpan {
    pub span: Span,
    /// How much of the span is covered.
    pub ns: i64,
    /// The call depth at which it is drawn.
    pub depth: u32,
}

impl CoveredSpan {
    fn followed_by(self, next: CoveredSpan) -> CoveredSpan {
        CoveredSpan {
            span: Span::new(self.span.start, next.span.end),
            ns: self.ns + next.ns,
            depth: if 2 * next.ns > self.ns { next.depth } else { self.depth },
        }
    }

    fn decode(chunk: &mut Decoder, previous_end: Time) -> CoveredSpan {
        let start = previous_end + chunk.get() as i64;
        let covered_ns = chunk.get() as i64;
        let uncovered_ns = chunk.get() as i64;
        let depth = chunk.get() as u32;
        CoveredSpan {
            span: Span::new(start, start + covered_ns + uncovered_ns),
            ns: covered_ns,
            depth,
        }
    }
}

#[derive(Default)]
struct LevelWriter {
    series: SeriesWriter,
    /// The end of the last interval.
    end: Time,
    /// The latest `children` intervals as one, for the level above.
    parent: CoveredSpan,
    children: u32,
}

impl LevelWriter {
    /// Writes an interval. Returns its parent if that is complete.
    fn push(&mut self, interval: CoveredSpan, out: &mut SegmentWriter) -> Option<CoveredSpan> {
        self.encode(interval);
        self.series.extend_bounds(Bounds::of(interval.span.start, interval.span.end + -1));
        self.series.end_chunk_if_full(CHUNK_BYTES, out);
        self.end = interval.span.end;

        self.parent = if self.children == 0 { interval } else { self.parent.followed_by(interval) };
        self.children += 1;
        if self.children < FAN_OUT {
            return None;
        }
        self.children = 0;
        Some(self.parent)
    }

    fn encode(&mut self, interval: CoveredSpan) {
        let previous_end = if self.series.is_at_chunk_start() { Time::ZERO } else { self.end };
        let mut chunk = self.series.chunk.reserve(4);
        chunk.put((interval.span.start - previous_end) as u64);
        chunk.put(interval.ns as u64);
        chunk.put((interval.span.ns() - interval.ns) as u64);
        chunk.put(interval.depth.into());
    }
}

#[derive(Default)]
pub(crate) struct CoverageWriter {
    levels: Vec<LevelWriter>,
}

impl CoverageWriter {
    /// Adds an interval, in the order of time. The part that overlaps an earlier one is left out.
    pub fn push(&mut self, mut span: Span, depth: u32, out: &mut SegmentWriter) {
        if let Some(finest) = self.levels.first() {
            span = Span::new(span.start.max(finest.end), span.end);
        }
        if !span.is_empty() {
            self.push_at(0, CoveredSpan { span, ns: span.ns(), depth }, out);
        }
    }

    fn push_at(&mut self, level: usize, interval: CoveredSpan, out: &mut SegmentWriter) {
        if level == self.levels.len() {
            self.levels.push(LevelWriter::default());
        }
        if let Some(parent) = self.levels[level].push(interval, out) {
            self.push_at(level + 1, parent, out);
        }
    }

    pub fn finish(mut self, out: &mut SegmentWriter) -> CoveragePyramid {
        let mut levels = Vec::new();
        while let Some(level) = self.levels.get_mut(levels.len()) {
            let series = level.series.finish(out);
            let is_top = series.count() <= MAX_TOP_INTERVALS;
            levels.push(series);
            if is_top {
                break;
            }
            if level.children > 0 {
                let incomplete_parent = level.parent;
                self.push_at(levels.len(), incomplete_parent, out);
            }
        }
        CoveragePyramid { levels }
    }
}

/// The covered intervals of one lane.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CoveragePyramid {
    /// The finest is first.
    levels: Vec<Series>,
}

/// Goes through the exact intervals of a lane, in order.
pub(crate) struct CoverageReader<'a> {
    /// It is `None` once all are read.
    chunks: Option<SeriesReader<'a>>,
    upcoming: VecDeque<Span>,
}

impl CoverageReader<'_> {
    /// Returns how much of `span` is covered. It must not start before the end of the last one.
    #[inline]
    pub fn covered_ns(&mut self, span: Span) -> Result<i64> {
        let mut ns = 0;
        loop {
            while let Some(&interval) = self.upcoming.front() {
                ns += interval.intersect(span).ns();
                if interval.end > span.end {
                    return Ok(ns);
                }
                self.upcoming.pop_front();
            }
            if !self.read_chunk(span.start)? {
                return Ok(ns);
            }
        }
    }

    /// Returns false if no interval reaches `time`.
    fn read_chunk(&mut self, time: Time) -> Result<bool> {
        let Some(chunks) = &mut self.chunks else { return Ok(false) };
        let Some(mut chunk) = chunks.next_chunk(|bounds| bounds.last >= time)? else {
            self.chunks = None;
            return Ok(false);
        };
        let mut previous_end = Time::ZERO;
        while !chunk.is_done() {
            let span = CoveredSpan::decode(&mut chunk, previous_end).span;
            previous_end = span.end;
            self.upcoming.push_back(span);
        }
        Ok(true)
    }
}

impl CoveragePyramid {
    pub fn reader<'a>(&'a self, segments: &'a Segments) -> CoverageReader<'a> {
        let chunks = self.levels.first().map(|finest| finest.reader(segments));
        CoverageReader { chunks, upcoming: VecDeque::new() }
    }

    /// Visits the intervals that touch `span`, in no order. Several may come as one if they lie
    /// within `detail_ns`, or have no gap between them.
    pub fn read(
        &self,
        segments: &Segments,
        span: Span,
        detail_ns: i64,
        mut visit: impl FnMut(CoveredSpan),
    ) -> Result<()> {
        let mut unresolved = vec![span];
        for level in self.levels.iter().rev() {
            let mut too_coarse = Vec::new();
            read_level(level, segments, &unresolved, |interval| {
                if interval.span.ns() <= detail_ns.max(interval.ns) {
                    visit(interval);
                } else {
                    too_coarse.push(interval.span.intersect(span));
                }
            })?;
            unresolved = too_coarse;
        }
        Ok(())
    }
}

/// Visits the intervals of one level that overlap any of `spans`, which are in order.
fn read_level(
    level: &Series,
    segments: &Segments,
    spans: &[Span],
    mut visit: impl FnMut(CoveredSpan),
) -> Result<()> {
    let mut remaining = spans;
    let mut reader = level.reader(segments);
    while let Some(mut chunk) = reader.next_chunk(|bounds| bounds.touches_any(spans))? {
        let mut previous_end = Time::ZERO;
        while !chunk.is_done() {
            let interval = CoveredSpan::decode(&mut chunk, previous_end);
            previous_end = interval.span.end;
            while remaining.first().is_some_and(|span| span.end <= interval.span.start) {
                remaining = &remaining[1..];
            }
            let Some(span) = remaining.first() else { break };
            if span.start < interval.span.end {
                visit(interval);
            }
        }
    }
    Ok(())
}
