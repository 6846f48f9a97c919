//! A value over time, such as a counter's, with a min/max pyramid over it.
//!
//! Every sample is stored. A column of level k is an aligned interval of 2^k nanoseconds. Where one
//! of an even level holds many samples, their extremes and their integral are stored too. So a
//! picture reads a bounded number of records for each column, and no spike is lost.
//!
//! Both kinds of record are `Packed`, with each field as a delta word. Floats are stored by their
//! bits.

use crate::model::{ClockCorrection, Result, Span, Time};
use crate::store::disk::{
    Bounds, Packed, RecordReader, RecordWriter, SegmentWriter, Segments, Series, decode_chunk,
};
use serde::{Deserialize, Serialize};

/// A column with more samples than this is summarised.
const MAX_PLAIN_SAMPLES: u64 = 64;
/// Only the levels that are multiples of this are stored.
const LEVEL_STRIDE: u32 = 2;

#[derive(Clone, Copy)]
struct Sample {
    time: Time,
    value: f32,
}

impl Packed for Sample {
    type Words = [u64; 2];
    const DELTA_WORDS: usize = 2;
    const CHUNK_BYTES: usize = 2 << 10;

    fn pack(&self) -> [u64; 2] {
        [self.time.0 as u64, pack_value(self.value)]
    }

    fn unpack(words: &[u64; 2]) -> Sample {
        let [time, value] = *words;
        Sample { time: Time(time as i64), value: unpack_value(value) }
    }

    fn bounds(&self) -> Bounds {
        Bounds::of(self.time, self.time)
    }
}

/// The summary of one or more consecutive samples. NaN stands for no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SampleSummary {
    /// The time of the first sample.
    pub first: Time,
    /// The time of the last sample.
    pub last: Time,
    pub min: f32,
    pub max: f32,
    /// The integral of the value over the nanoseconds from `first` to `last`.
    pub integral: f64,
    /// The value from `last` on.
    pub value: f32,
}

impl SampleSummary {
    /// Returns the summary of a single sample.
    pub fn at(time: Time, value: f32) -> SampleSummary {
        SampleSummary { first: time, last: time, min: value, max: value, integral: 0.0, value }
    }

    /// Adds the samples that follow these.
    pub fn extend(&mut self, next: SampleSummary) {
        let gap_ns = (next.first - self.last) as f64;
        let gap_integral = if self.value.is_nan() { 0.0 } else { f64::from(self.value) * gap_ns };
        self.integral += gap_integral + next.integral;
        self.min = self.min.min(next.min);
        self.max = self.max.max(next.max);
        self.last = next.last;
        self.value = next.value;
    }
}

impl Packed for SampleSummary {
    type Words = [u64; 6];
    const DELTA_WORDS: usize = 6;
    const CHUNK_BYTES: usize = 4 << 10;

    fn pack(&self) -> [u64; 6] {
        [
            self.first.0 as u64,
            self.last.0 as u64,
            pack_value(self.min),
            pack_value(self.max),
            self.integral.to_bits(),
            pack_value(self.value),
        ]
    }

    fn unpack(words: &[u64; 6]) -> SampleSummary {
        let [first, last, min, max, integral, value] = *words;
        SampleSummary {
            first: Time(first as i64),
            last: Time(last as i64),
            min: unpack_value(min),
            max: unpack_value(max),
            integral: f64::from_bits(integral),
            value: unpack_value(value),
        }
    }

    fn bounds(&self) -> Bounds {
        Bounds::of(self.first, self.last)
    }
}

/// Returns the bits of a value, sign-extended.
fn pack_value(value: f32) -> u64 {
    i64::from(value.to_bits() as i32) as u64
}

fn unpack_value(word: u64) -> f32 {
    f32::from_bits(word as u32)
}

/// Consecutive samples that are alone in their column, so far, at the levels `level..merge_level`.
struct Subtree {
    summary: SampleSummary,
    samples: u64,
    /// The lowest level at which they all are in one column.
    level: u32,
    /// The lowest level at which they share a column with the subtree before, or `NEVER`.
    merge_level: u32,
}

/// The `merge_level` of the first subtree.
const NEVER: u32 = u32::MAX;

/// Builds the pyramid in one pass, as a binary trie over the times of the samples.
#[derive(Default)]
pub(super) struct TrackWriter {
    samples: RecordWriter<Sample>,
    /// A writer for each stored level.
    levels: Vec<RecordWriter<SampleSummary>>,
    /// The subtrees along the right edge of the trie, the latest on top.
    stack: Vec<Subtree>,
}

impl TrackWriter {
    pub fn push(&mut self, time: Time, value: f32, out: &mut SegmentWriter) {
        self.samples.push(&Sample { time, value }, out);
        let merge_level = match self.stack.last() {
            Some(top) => lowest_common_level(top.summary.last, time),
            None => NEVER,
        };
        self.end_columns_below(merge_level, out);
        let summary = SampleSummary::at(time, value);
        self.stack.push(Subtree { summary, samples: 1, level: 0, merge_level });
    }

    /// Ends the latest column of each level below `limit`.
    fn end_columns_below(&mut self, limit: u32, out: &mut SegmentWriter) {
        while let Some(top) = self.stack.last() {
            if top.samples > MAX_PLAIN_SAMPLES {
                let start = top.level.div_ceil(LEVEL_STRIDE) as usize;
                let end = top.merge_level.min(limit).div_ceil(LEVEL_STRIDE) as usize;
                for stored_level in start..end {
                    if self.levels.len() <= stored_level {
                        self.levels.resize_with(stored_level + 1, RecordWriter::default);
                    }
                    self.levels[stored_level].push(&top.summary, out);
                }
            }
            let [.., below, top] = &mut self.stack[..] else { return };
            if top.merge_level > limit {
                return;
            }
            below.summary.extend(top.summary);
            below.samples += top.samples;
            below.level = top.merge_level;
            self.stack.pop();
        }
    }

    pub fn finish(mut self, out: &mut SegmentWriter) -> Track {
        let last_ns = self.stack.last().map_or(1, |top| top.summary.last.0.max(1));
        let root_level = last_ns.ilog2() + 1;
        // The extra stride includes one stored level at which all samples are in one column.
        self.end_columns_below(root_level + LEVEL_STRIDE, out);
        let range = match self.stack.first() {
            Some(root) => [root.summary.min, root.summary.max],
            None => [f32::NAN; 2],
        };
        let samples = self.samples.finish(out);
        let levels = self.levels.iter_mut().map(|level| level.finish(out)).collect();
        Track { range, samples, levels }
    }
}

/// Returns the lowest level at which two times are in one column.
fn lowest_common_level(a: Time, b: Time) -> u32 {
    i64::BITS - (a.0 ^ b.0).leading_zeros()
}

/// The stored samples of one counter instance on one lane.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Track {
    /// The lowest and the highest value.
    pub range: [f32; 2],
    samples: Series,
    /// The summaries of every `LEVEL_STRIDE`th level.
    levels: Vec<Series>,
}

impl Track {
    /// Writes a copy with the times of another clock.
    pub(super) fn repaired(
        &self,
        clock: ClockCorrection,
        out: &mut SegmentWriter,
    ) -> Result<Track> {
        let mut writer = TrackWriter::default();
        let samples = RecordReader::new(&self.samples, out.segments());
        samples
            .for_each(|sample: Sample| writer.push(clock.apply(sample.time), sample.value, out))?;
        Ok(writer.finish(out))
    }

    /// Visits the value at the start of `span`, and then the samples in it, in order. Those in one
    /// column of `level` may come as one summary.
    pub fn read(
        &self,
        segments: &Segments,
        span: Span,
        level: u32,
        mut visit: impl FnMut(SampleSummary),
    ) -> Result<()> {
        visit(SampleSummary::at(span.start, self.value_at(segments, span.start)?));

        let highest = self.levels.len().saturating_sub(1);
        let stored_level = highest.min((level / LEVEL_STRIDE) as usize);
        let summaries = self.summaries_within(segments, span, stored_level)?;
        let gaps = gaps_between(&summaries, stored_level as u32 * LEVEL_STRIDE, span);

        let mut summaries = summaries.into_iter().peekable();
        self.samples_in(segments, &gaps, |sample| {
            while let Some(summary) = summaries.next_if(|summary| summary.first < sample.time) {
                visit(summary);
            }
            visit(SampleSummary::at(sample.time, sample.value));
        })?;
        for summary in summaries {
            visit(summary);
        }
        Ok(())
    }

    /// Returns the value of the last sample up to `time`, or NaN if there is none.
    fn value_at(&self, segments: &Segments, time: Time) -> Result<f32> {
        let mut value = f32::NAN;
        let mut reader = self.samples.reader(segments);
        if let Some(entry) = reader.last_entry(|bounds| bounds.first <= time)? {
            decode_chunk(reader.read(entry)?, |sample: Sample| {
                if sample.time <= time {
                    value = sample.value;
                }
            });
        }
        Ok(value)
    }

    /// Returns the summaries of one stored level whose samples all are in `span`.
    fn summaries_within(
        &self,
        segments: &Segments,
        span: Span,
        stored_level: usize,
    ) -> Result<Vec<SampleSummary>> {
        let mut summaries = Vec::new();
        let Some(series) = self.levels.get(stored_level) else {
            return Ok(summaries);
        };
        let mut reader = series.reader(segments);
        while let Some(chunk) = reader.next_chunk(|bounds| bounds.touches(span))? {
            decode_chunk(chunk, |summary: SampleSummary| {
                if span.contains(summary.first) && span.contains(summary.last) {
                    summaries.push(summary);
                }
            });
        }
        Ok(summaries)
    }

    /// Visits the samples in `spans`, which must be in order.
    fn samples_in(
        &self,
        segments: &Segments,
        spans: &[Span],
        mut visit: impl FnMut(Sample),
    ) -> Result<()> {
        let mut remaining = spans;
        let mut reader = self.samples.reader(segments);
        while let Some(chunk) = reader.next_chunk(|bounds| bounds.touches_any(spans))? {
            decode_chunk(chunk, |sample: Sample| {
                while remaining.first().is_some_and(|span| span.end <= sample.time) {
                    remaining = &remaining[1..];
                }
                if remaining.first().is_some_and(|span| span.contains(sample.time)) {
                    visit(sample);
                }
            });
        }
        Ok(())
    }
}

/// Returns the parts of `span` that are outside the columns of `summaries`, which are of `level`.
fn gaps_between(summaries: &[SampleSummary], level: u32, span: Span) -> Vec<Span> {
    let mut gaps = Vec::new();
    let mut start = span.start;
    for summary in summaries {
        let column = summary.first.0 >> level;
        gaps.push(Span::new(start, Time(column << level)));
        start = Time((column + 1) << level);
    }
    gaps.push(Span::new(start, span.end));
    gaps.retain(|gap| !gap.is_empty());
    gaps
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Makes bursts of samples, with long pauses between them.
    fn samples() -> impl Strategy<Value = Vec<(i64, f32)>> {
        let pause_ns = prop_oneof![40 => 0..4i64, 1 => 0..50_000i64];
        prop::collection::vec((pause_ns, -900..900i16), 1..4000).prop_map(|changes| {
            let mut samples = Vec::new();
            let mut now = 0;
            for (pause_ns, value) in changes {
                now += pause_ns;
                samples.push((now, f32::from(value)));
            }
            samples
        })
    }

    fn write_track(samples: &[(i64, f32)], segments: &Segments) -> Track {
        let mut out = segments.writer();
        let mut writer = TrackWriter::default();
        for &(time, value) in samples {
            writer.push(Time(time), value, &mut out);
        }
        let track = writer.finish(&mut out);
        out.flush().unwrap();
        track
    }

    /// Returns the integral and the maximum over `span`, by brute force.
    fn integral_and_max(samples: &[(i64, f32)], span: Span) -> (f64, f32) {
        let mut integral = 0.0;
        let mut max = f32::NAN;
        for (position, &(time, value)) in samples.iter().enumerate() {
            let until = samples.get(position + 1).map_or(span.end, |next| Time(next.0));
            let held_ns = Span::new(Time(time), until).intersect(span).ns();
            integral += held_ns as f64 * f64::from(value);
            if held_ns > 0 || span.contains(Time(time)) {
                max = max.max(value);
            }
        }
        (integral, max)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_range_at_any_level_has_the_extremes_and_the_integral_of_its_samples(
            samples in samples(),
            start_permille in 0..1000i64,
            length_permille in 1..1000i64,
            level in 0..30u32,
        ) {
            let folder = tempfile::tempdir().unwrap();
            let segments = Segments::scratch(folder.path(), 1).unwrap();
            let track = write_track(&samples, &segments);
            let whole_ns = samples[samples.len() - 1].0 + 1;
            let start = Time(whole_ns * start_permille / 1000);
            let end = Time(whole_ns * (start_permille + length_permille) / 1000 + 1);
            let span = Span::new(start, end);

            let mut read = SampleSummary::at(start, f32::NAN);
            let add = |next: SampleSummary| {
                assert!(next.first >= read.last);
                assert_eq!(next.first.0 >> level, next.last.0 >> level);
                read.extend(next);
            };
            track.read(&segments, span, level, add).unwrap();
            read.extend(SampleSummary::at(end, f32::NAN));

            let (integral, max) = integral_and_max(&samples, span);
            prop_assert_eq!(read.integral, integral);
            prop_assert_eq!(read.max.to_bits(), max.to_bits());
        }
    }
}
