//! Series of fixed-shape records. A record is stored as the words that differ from the one before.

use super::codec::{Decoder, Encoder};
use super::segment::{SegmentWriter, Segments};
use super::series::{Bounds, Series, SeriesWriter, Walk};
use crate::model::{LaneId, Result, Site, Time};

pub(crate) trait Packed: Sized {
    /// An array of at most 32 words. Those that change most often are cheapest in front.
    type Words: Copy + Default + AsRef<[u64]> + AsMut<[u64]>;
    /// Small chunks suit queries, large ones suit bulk reading.
    const CHUNK_BYTES: usize;

    fn pack(&self) -> Self::Words;
    fn unpack(words: &Self::Words) -> Self;

    /// What queries may select it by.
    fn bounds(&self) -> Bounds {
        Bounds::of(Time::ZERO, Time::ZERO)
    }
}

#[inline]
pub(crate) fn pack_site(site: Site) -> [u64; 4] {
    [site.time.0 as u64, site.step, site.lane.0.into(), site.open_calls.into()]
}

#[inline]
pub(crate) fn unpack_site([time, step, lane, open_calls]: [u64; 4]) -> Site {
    Site { lane: LaneId(lane as u32), time: Time(time as i64), open_calls: open_calls as u32, step }
}

#[inline]
pub(super) fn encode<T: Packed>(record: &T, previous: &mut T::Words, to: &mut Encoder) {
    let words = record.pack();
    let (now, before) = (words.as_ref(), previous.as_ref());
    let mut changed = 0;
    for (position, (a, b)) in now.iter().zip(before).enumerate() {
        changed |= u32::from(a != b) << position;
    }
    to.put(changed.into());
    while changed != 0 {
        let position = changed.trailing_zeros() as usize;
        to.put_signed(now[position].wrapping_sub(before[position]) as i64);
        changed &= changed - 1;
    }
    *previous = words;
}

#[inline]
pub(super) fn decode<T: Packed>(previous: &mut T::Words, from: &mut Decoder) -> T {
    let mut changed = from.get() as u32;
    while let Some(word) = previous.as_mut().get_mut(changed.trailing_zeros() as usize) {
        *word = word.wrapping_add(from.get_signed() as u64);
        changed &= changed - 1;
    }
    T::unpack(previous)
}

#[inline]
pub(super) fn decode_chunk<T: Packed>(mut chunk: Decoder, mut each: impl FnMut(T)) {
    let mut previous = T::Words::default();
    while !chunk.is_done() {
        each(decode(&mut previous, &mut chunk));
    }
}

pub(crate) struct RecordWriter<T: Packed> {
    series: SeriesWriter,
    previous: T::Words,
}

impl<T: Packed> Default for RecordWriter<T> {
    fn default() -> Self {
        RecordWriter { series: SeriesWriter::default(), previous: T::Words::default() }
    }
}

impl<T: Packed> RecordWriter<T> {
    #[inline]
    pub fn push(&mut self, record: &T, out: &mut SegmentWriter) {
        if self.series.is_at_chunk_start() {
            self.previous = T::Words::default();
        }
        encode(record, &mut self.previous, &mut self.series.chunk);
        self.series.cover(record.bounds());
        self.series.seal_at(T::CHUNK_BYTES, out);
    }

    pub fn snapshot(&mut self, out: &mut SegmentWriter) -> Series {
        self.series.snapshot(out)
    }

    pub fn finish(&mut self, out: &mut SegmentWriter) -> Series {
        self.series.finish(out)
    }
}

/// Reads a series in the order in which it was written, a chunk at a time.
pub(crate) struct RecordReader<'a>(Walk<'a>);

impl<'a> RecordReader<'a> {
    pub fn new(series: &Series, segments: &'a Segments) -> RecordReader<'a> {
        RecordReader(series.walk(segments))
    }

    /// Visits the records of the next chunk. False at the end.
    pub fn chunk<T: Packed>(&mut self, each: impl FnMut(T)) -> Result<bool> {
        let chunk = self.0.next_chunk(|_| true)?;
        Ok(chunk.map(|chunk| decode_chunk(chunk, each)).is_some())
    }

    pub fn for_each<T: Packed>(mut self, mut each: impl FnMut(T)) -> Result<()> {
        while self.chunk(&mut each)? {}
        Ok(())
    }
}
