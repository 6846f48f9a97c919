//! Maps a lane's recorded times to predicted ones.
//!
//! It is a series of the stretches whose length changes. Between them, time passes as recorded. A
//! record has four delta words: the recorded start and length, and the predicted ones.

use crate::model::{Result, Span, Time};
use crate::store::disk::{
    Bounds, Packed, RecordWriter, SegmentWriter, Segments, Series, decode_chunk,
};

#[derive(Clone, Copy, Default)]
struct ChangedStretch {
    recorded: Span,
    predicted: Span,
}

impl ChangedStretch {
    /// Holds up to the stretch's end, and back to the end of the one before.
    fn predicted(&self, time: Time) -> Time {
        let offset_ns = time - self.recorded.start;
        if offset_ns <= 0 {
            return self.predicted.start + offset_ns;
        }
        let scaled_ns = i128::from(offset_ns) * i128::from(self.predicted.ns());
        self.predicted.start + (scaled_ns / i128::from(self.recorded.ns())) as i64
    }
}

impl Packed for ChangedStretch {
    type Words = [u64; 4];
    const DELTA_WORDS: usize = 4;
    const CHUNK_BYTES: usize = 2 << 10;

    fn pack(&self) -> [u64; 4] {
        let ChangedStretch { recorded, predicted } = self;
        [recorded.start.0, recorded.ns(), predicted.start.0, predicted.ns()].map(|ns| ns as u64)
    }

    fn unpack(words: &[u64; 4]) -> ChangedStretch {
        let span = |start: u64, ns: u64| Span::new(Time(start as i64), Time((start + ns) as i64));
        ChangedStretch { recorded: span(words[0], words[1]), predicted: span(words[2], words[3]) }
    }

    fn bounds(&self) -> Bounds {
        Bounds::of(self.recorded.start, self.recorded.end)
    }
}

#[derive(Default)]
pub(crate) struct TimeMapWriter {
    records: RecordWriter<ChangedStretch>,
    last: ChangedStretch,
}

impl TimeMapWriter {
    /// Notes that the lane is `shift_ns` later than recorded at the end of a stretch. What
    /// overlaps the stretch before it is cut off, so that the map never runs backwards.
    pub fn push(&mut self, stretch: Span, shift_ns: i64, out: &mut SegmentWriter) {
        let start = stretch.start.max(self.last.recorded.end);
        let end = stretch.end.max(start);
        let predicted_start = self.last.predicted.end + (start - self.last.recorded.end);
        let predicted_end = (end + shift_ns).max(predicted_start);
        if predicted_end - predicted_start != end - start {
            let predicted = Span::new(predicted_start, predicted_end);
            self.last = ChangedStretch { recorded: Span::new(start, end), predicted };
            self.records.push(&self.last, out);
        }
    }

    pub fn finish(mut self, out: &mut SegmentWriter) -> TimeMap {
        TimeMap { series: self.records.finish(out), last: self.last }
    }
}

#[derive(Clone, Default)]
pub(crate) struct TimeMap {
    series: Series,
    last: ChangedStretch,
}

impl TimeMap {
    pub fn reader<'a>(&'a self, segments: &'a Segments) -> TimeMapReader<'a> {
        let covered = Span::default();
        TimeMapReader { map: self, segments, chunk: Vec::new(), covered, position: 0 }
    }
}

/// It is fastest for times that come in order.
pub(crate) struct TimeMapReader<'a> {
    map: &'a TimeMap,
    segments: &'a Segments,
    chunk: Vec<ChangedStretch>,
    /// The times that `chunk` is known to answer.
    covered: Span,
    position: usize,
}

impl TimeMapReader<'_> {
    /// If a wait of no length grows, the events of that instant stay before it.
    #[inline]
    pub fn predicted(&mut self, time: Time) -> Result<Time> {
        let last = self.map.last;
        if time > last.recorded.end || self.map.series.is_empty() {
            return Ok(last.predicted.end + (time - last.recorded.end));
        }
        if !self.covered.contains(time) {
            self.load(time)?;
        }
        while self.position > 0 && self.chunk[self.position - 1].recorded.end >= time {
            self.position -= 1;
        }
        while self.chunk[self.position].recorded.end < time {
            self.position += 1;
        }
        Ok(self.chunk[self.position].predicted(time))
    }

    #[cold]
    fn load(&mut self, time: Time) -> Result<()> {
        self.chunk.clear();
        self.position = 0;
        let mut reader = self.map.series.reader(self.segments);
        if let Some(chunk) = reader.next_chunk(|bounds| bounds.last >= time)? {
            decode_chunk(chunk, |stretch| self.chunk.push(stretch));
        }
        if let (Some(first), Some(last)) = (self.chunk.first(), self.chunk.last()) {
            self.covered = Span::new(time.min(first.recorded.start + 1), last.recorded.end + 1);
        }
        Ok(())
    }
}
