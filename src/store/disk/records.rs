//! Writes and reads series of `Packed` records. A chunk is a sequence of `RecordCodec` records.

use super::codec::{Decoder, Encoder};
use super::packed::Packed;
use super::record_codec::RecordCodec;
use super::segment::{SegmentWriter, Segments};
use super::series::{Bounds, Series, SeriesReader, SeriesWriter};
use crate::model::{Cancel, Result};

pub(crate) struct RecordWriter<T: Packed> {
    series: SeriesWriter,
    /// Most writers are never used, so the codec is allocated on demand.
    codec: Option<Box<RecordCodec<T>>>,
}

impl<T: Packed> Default for RecordWriter<T> {
    fn default() -> Self {
        RecordWriter { series: SeriesWriter::default(), codec: None }
    }
}

impl<T: Packed> RecordWriter<T> {
    #[inline(always)]
    pub fn push(&mut self, record: &T, out: &mut SegmentWriter) {
        self.push_with(
            record.bounds(),
            out,
            #[inline(always)]
            |codec, chunk| codec.encode(record, chunk),
        );
    }

    /// Appends a compound record, such as a collective with its members, which `encode` writes.
    #[inline(always)]
    pub(in crate::store) fn push_with(
        &mut self,
        bounds: Bounds,
        out: &mut SegmentWriter,
        encode: impl FnOnce(&mut RecordCodec<T>, &mut Encoder),
    ) {
        let codec = match &mut self.codec {
            Some(codec) if !self.series.is_at_chunk_start() => codec,
            codec => reset_codec(codec),
        };
        encode(codec, &mut self.series.chunk);
        self.series.extend_bounds(bounds);
        self.series.end_chunk_if_full(T::CHUNK_BYTES, out);
    }

    /// Ends the series. The writer can then start another.
    pub fn finish(&mut self, out: &mut SegmentWriter) -> Series {
        self.series.finish(out)
    }
}

#[cold]
fn reset_codec<T: Packed>(codec: &mut Option<Box<RecordCodec<T>>>) -> &mut Box<RecordCodec<T>> {
    codec.insert(Box::default())
}

/// Reads a series in the order in which it was written, a chunk at a time.
pub(crate) struct RecordReader<'a> {
    series: SeriesReader<'a>,
}

impl<'a> RecordReader<'a> {
    pub fn new(series: &Series, segments: &'a Segments) -> RecordReader<'a> {
        RecordReader { series: series.reader(segments) }
    }

    /// Visits the records of the next chunk. Returns false if there is none.
    #[inline]
    pub fn chunk<T: Packed>(&mut self, visit: impl FnMut(T)) -> Result<bool> {
        self.chunk_where(|_| true, visit)
    }

    /// Visits the records of the next chunk whose bounds are `wanted`.
    #[inline]
    pub fn chunk_where<T: Packed>(
        &mut self,
        wanted: impl FnMut(&Bounds) -> bool,
        visit: impl FnMut(T),
    ) -> Result<bool> {
        let Some(chunk) = self.series.next_chunk(wanted)? else {
            return Ok(false);
        };
        decode_chunk(chunk, visit);
        Ok(true)
    }

    /// Visits all remaining records.
    #[inline]
    pub fn for_each<T: Packed>(mut self, mut visit: impl FnMut(T)) -> Result<()> {
        while let Some(mut chunk) = self.series.next_chunk(|_| true)? {
            let mut codec = RecordCodec::default();
            while !chunk.is_done() {
                visit(codec.decode(&mut chunk));
            }
        }
        Ok(())
    }
}

/// Writes a copy of a series, with `change` applied to each record.
pub(crate) fn map_records<T: Packed>(
    series: &Series,
    out: &mut SegmentWriter,
    cancel: &Cancel,
    change: impl Fn(T) -> T,
) -> Result<Series> {
    let mut writer = RecordWriter::default();
    let segments = out.segments();
    scan_records(series, segments, cancel, |_| true, |record| writer.push(&change(record), out))?;
    Ok(writer.finish(out))
}

/// Visits the records of one chunk.
#[inline(always)]
pub(in crate::store) fn decode_chunk<T: Packed>(mut chunk: Decoder, mut visit: impl FnMut(T)) {
    let mut codec = RecordCodec::default();
    while !chunk.is_done() {
        visit(codec.decode(&mut chunk));
    }
}

/// Visits the chunks of `series` whose bounds are `wanted`.
pub(in crate::store) fn scan_chunks(
    series: &Series,
    segments: &Segments,
    cancel: &Cancel,
    mut wanted: impl FnMut(&Bounds) -> bool,
    mut visit: impl FnMut(Decoder),
) -> Result<()> {
    let mut reader = series.reader(segments);
    while let Some(chunk) = reader.next_chunk(&mut wanted)? {
        cancel.check()?;
        visit(chunk);
    }
    Ok(())
}

/// Visits all records in the chunks of `series` whose bounds are `wanted`.
pub(in crate::store) fn scan_records<T: Packed>(
    series: &Series,
    segments: &Segments,
    cancel: &Cancel,
    wanted: impl FnMut(&Bounds) -> bool,
    mut visit: impl FnMut(T),
) -> Result<()> {
    scan_chunks(series, segments, cancel, wanted, |chunk| decode_chunk(chunk, &mut visit))
}
