//! Holds the chunk that was read last, and those after it that the same system call has brought.
//!
//! As in a file system, the read-ahead grows while all of it is used. So a short query reads little
//! in vain.

use super::codec::{Decoder, PADDING};
use super::segment::{Extent, Segments};
use crate::model::Result;
use std::ops::Range;

/// A read is up to this many times as large as the one before.
const GROWTH: u64 = 3;

#[derive(Default)]
pub(super) struct ChunkBuffer {
    /// Chunks are read together up to this size.
    pub max_read_bytes: u32,
    /// The part of a segment at `offsets`, and padding.
    bytes: Vec<u8>,
    segment: u16,
    offsets: Range<u64>,
    /// Where the current chunk is in `bytes`, with the padding that its decoder needs.
    current: Range<usize>,
}

impl ChunkBuffer {
    /// Makes a chunk the current one. `upcoming` are those that are likely to be asked for next.
    pub fn read(
        &mut self,
        segments: &Segments,
        chunk: Extent,
        upcoming: impl Iterator<Item = Extent>,
    ) -> Result<Decoder<'_>> {
        let is_held = chunk.segment == self.segment
            && self.offsets.contains(&chunk.offset)
            && chunk.end() <= self.offsets.end;
        if !is_held {
            let end = self.end_of_read(chunk, upcoming);
            // A failed read leaves nothing of use.
            self.offsets = 0..0;
            segments.read_unverified(chunk, (end - chunk.offset) as usize, &mut self.bytes)?;
            self.segment = chunk.segment;
            self.offsets = chunk.offset..end;
        }
        let start = (chunk.offset - self.offsets.start) as usize;
        self.current = start..start + chunk.bytes as usize + PADDING;
        chunk.verify(self.current())
    }

    fn end_of_read(&self, chunk: Extent, upcoming: impl Iterator<Item = Extent>) -> u64 {
        let was_used_up = self.current.end == self.bytes.len();
        let wanted_bytes = if was_used_up { GROWTH * self.bytes.len() as u64 } else { 0 };
        let limit = chunk.offset + wanted_bytes.min(self.max_read_bytes.into());
        let is_near = |next: &Extent| next.segment == chunk.segment && next.end() <= limit;
        upcoming.take_while(is_near).map(Extent::end).fold(chunk.end(), u64::max)
    }

    /// Returns the current chunk, followed by `PADDING` bytes.
    #[inline]
    pub fn current(&self) -> &[u8] {
        self.bytes.get(self.current.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Error;

    #[test]
    fn chunks_come_back_whatever_is_read_ahead_and_damage_is_found_only_where_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let segments = Segments::create(folder.path(), 2).unwrap();
        let mut writers = Vec::from_iter(segments.writers());
        let contents = Vec::from_iter((0..30).map(|number| vec![number; 1 + usize::from(number)]));
        let mut chunks = Vec::new();
        for (number, content) in contents.iter().enumerate() {
            chunks.push(writers[number / 4 % 2].append(content));
        }
        writers.iter_mut().for_each(|writer| writer.flush().unwrap());
        const DAMAGED: usize = 10;
        chunks[DAMAGED].checksum ^= 1;

        for max_read_bytes in [0, 25, 60, 10_000] {
            let mut buffer = ChunkBuffer { max_read_bytes, ..ChunkBuffer::default() };
            for number in (0..30).chain((0..30).rev()) {
                let upcoming = chunks[number + 1..].iter().copied();
                let error = buffer.read(&segments, chunks[number], upcoming).err();
                assert_eq!(matches!(error, Some(Error::DamagedIndex(_))), number == DAMAGED);
                let padded = buffer.current();
                assert_eq!(padded[..padded.len() - PADDING], contents[number]);
            }
        }
    }
}
