//! Finds the bytes of each location in a container of SIONlib, format 5 with inline keys.
//!
//! | Part | Holds |
//! |---|---|
//! | Header | the size of each task's chunks, the number of blocks, and where the trailer is |
//! | Blocks | one chunk of each task. A task is a process, and its chunks form its stream |
//! | Trailer | how many chunks each task has used, and then the bytes in each, block by block |
//!
//! A stream is a run of records: a location's id, a length, and that many bytes of its file. The rank
//! map (`NAME.srm`) is not read, because OTF2 3.0 can write wrong ids into it.

use super::pieces::PiecedFile;
use crate::model::DiagnosticKind;
use std::io;
use std::ops::Range;
use std::path::Path;

const MAGIC: &[u8] = b"sion";
const FORMAT_VERSION: u64 = 5;
const INLINE_KEYS: u64 = 51;
/// The header up to its list of ranks.
const FIXED_HEADER_BYTES: u64 = 1076;
const RECORD_HEADER_BYTES: u64 = 16;
/// No file system has smaller blocks, and a chunk is at least one.
const MIN_CHUNK_BYTES: u64 = 512;
const MAX_CHUNK_BYTES: u64 = 1 << 36;
const MAX_TASKS: u64 = 1 << 24;
/// A location writes a record for each 4 MiB, so this is for 64 TiB.
const MAX_PIECES: usize = 1 << 24;

#[derive(Default)]
pub(super) struct Container {
    /// The id of a location and a piece of its file, in the order of its bytes.
    pub pieces: Vec<(u64, Range<u64>)>,
    pub fault: Option<DiagnosticKind>,
}

/// Where one task's stream is.
#[derive(Clone, Copy)]
struct Stream {
    first_chunk: u64,
    chunk_bytes: u64,
    block_bytes: u64,
    bytes: u64,
}

impl Stream {
    /// Returns the places of a part of the stream in the file.
    fn places(self, mut part: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        std::iter::from_fn(move || {
            let within_chunk = part.start % self.chunk_bytes;
            let count = (part.end - part.start).min(self.chunk_bytes - within_chunk);
            let start =
                self.first_chunk + part.start / self.chunk_bytes * self.block_bytes + within_chunk;
            part.start += count;
            (count > 0).then(|| start..start + count)
        })
    }

    /// Returns how long the stream can be in a file of this size, if all its chunks are full.
    fn capacity(self, file_bytes: u64) -> u64 {
        let rest = file_bytes.saturating_sub(self.first_chunk);
        rest / self.block_bytes * self.chunk_bytes + self.chunk_bytes.min(rest % self.block_bytes)
    }
}

struct Reader {
    file: PiecedFile,
    is_big_endian: bool,
}

impl Container {
    /// An error of the kind `InvalidData` says what is wrong with the header.
    pub fn read(path: &Path) -> io::Result<Container> {
        let mut reader = Reader::open(path)?;
        let mut container = Container::default();
        let mut streams = reader.streams()?;
        if !reader.read_trailer(&mut streams)? {
            container.fault = Some(DiagnosticKind::CutOffFile);
        }
        for stream in streams {
            container.add_records(&mut reader, stream)?;
        }
        Ok(container)
    }

    fn add_records(&mut self, reader: &mut Reader, stream: Stream) -> io::Result<()> {
        let mut position = 0;
        while position + RECORD_HEADER_BYTES <= stream.bytes {
            let mut header = Vec::new();
            for place in stream.places(position..position + RECORD_HEADER_BYTES) {
                header.extend(reader.bytes_at(place)?);
            }
            let (location, length) = (reader.number(&header[..8]), reader.number(&header[8..]));
            // Without a trailer, the stream ends where the unwritten part of its chunk begins.
            if length == 0 {
                break;
            }
            let start = position + RECORD_HEADER_BYTES;
            position = start.saturating_add(length).min(stream.bytes);
            if position - start < length {
                self.fault.get_or_insert(DiagnosticKind::DamagedData);
            }
            for place in stream.places(start..position) {
                if self.pieces.len() == MAX_PIECES {
                    return Err(invalid("it has too many records"));
                }
                self.pieces.push((location, place));
            }
        }
        if position < stream.bytes {
            self.fault.get_or_insert(DiagnosticKind::DamagedData);
        }
        Ok(())
    }
}

impl Reader {
    fn open(path: &Path) -> io::Result<Reader> {
        let mut reader = Reader { file: PiecedFile::whole(path)?, is_big_endian: false };
        let start = reader.bytes_at(0..8)?;
        if !start.starts_with(MAGIC) {
            return Err(invalid("it does not start like one"));
        }
        reader.is_big_endian = start[4] & 1 == 1;
        let version = reader.number_at(16, 4)?;
        if version != FORMAT_VERSION {
            return Err(invalid(format!(
                "it has format {version}, and only {FORMAT_VERSION} is read"
            )));
        }
        if reader.number_at(36, 8)? >> 32 != INLINE_KEYS {
            return Err(invalid("it does not name its locations by inline keys"));
        }
        Ok(reader)
    }

    /// Returns the streams with as many bytes as the file has room for.
    fn streams(&mut self) -> io::Result<Vec<Stream>> {
        let alignment = self.number_at(20, 4)?.max(1);
        let task_count = self.number_at(24, 4)?;
        if !(1..=MAX_TASKS).contains(&task_count) {
            return Err(invalid("its number of tasks is impossible"));
        }
        let sizes = self.numbers_at(FIXED_HEADER_BYTES + 8 * task_count, task_count)?;
        if sizes.iter().any(|size| !(MIN_CHUNK_BYTES..=MAX_CHUNK_BYTES).contains(size)) {
            return Err(invalid("its chunk sizes are impossible"));
        }
        let block_bytes = sizes.iter().sum();
        let mut first_chunk =
            (FIXED_HEADER_BYTES + 16 * task_count + 12).next_multiple_of(alignment);
        let mut streams = Vec::new();
        for chunk_bytes in sizes {
            let stream = Stream { first_chunk, chunk_bytes, block_bytes, bytes: 0 };
            streams.push(Stream { bytes: stream.capacity(self.file.bytes), ..stream });
            first_chunk += chunk_bytes;
        }
        Ok(streams)
    }

    /// Cuts each stream to its used bytes. Returns false if there is no whole trailer, as after a
    /// killed run.
    fn read_trailer(&mut self, streams: &mut [Stream]) -> io::Result<bool> {
        let task_count = streams.len() as u64;
        let after_sizes = FIXED_HEADER_BYTES + 16 * task_count;
        let block_count = self.number_at(after_sizes, 4)?;
        let trailer = self.number_at(after_sizes + 4, 8)?;
        let blocks_end = streams[0].block_bytes.checked_mul(block_count);
        let is_in_place =
            blocks_end.is_some_and(|end| Some(end) == trailer.checked_sub(streams[0].first_chunk));
        if !is_in_place
            || trailer.saturating_add(8 * task_count * (block_count + 1)) > self.file.bytes
        {
            return Ok(false);
        }
        let mut used_bytes = vec![0; streams.len()];
        for block in 1..=block_count {
            let in_block = self.numbers_at(trailer + 8 * task_count * block, task_count)?;
            for ((used, stream), bytes) in used_bytes.iter_mut().zip(&*streams).zip(in_block) {
                *used += bytes.min(stream.chunk_bytes);
            }
        }
        streams.iter_mut().zip(used_bytes).for_each(|(stream, bytes)| stream.bytes = bytes);
        Ok(true)
    }

    fn bytes_at(&mut self, place: Range<u64>) -> io::Result<Vec<u8>> {
        if place.end > self.file.bytes {
            return Err(invalid("its header is cut short"));
        }
        let mut bytes = vec![0; (place.end - place.start) as usize];
        self.file.read_exact_at(place.start, &mut bytes)?;
        Ok(bytes)
    }

    fn number(&self, bytes: &[u8]) -> u64 {
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        if self.is_big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        }
    }

    fn number_at(&mut self, offset: u64, width: u64) -> io::Result<u64> {
        let bytes = self.bytes_at(offset..offset + width)?;
        Ok(self.number(&bytes))
    }

    fn numbers_at(&mut self, offset: u64, count: u64) -> io::Result<Vec<u64>> {
        let bytes = self.bytes_at(offset..offset + 8 * count)?;
        Ok(bytes.chunks(8).map(|bytes| self.number(bytes)).collect())
    }
}

fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}
