//! Reads a chunked file, and hands its records to a visitor.
//!
//! Chunk k starts at k times the chunk size, with an 18-byte header that gives its byte order. No
//! record crosses the border of a chunk, so each chunk can be read without the others.

use super::cursor::{ByteOrder, Cursor};
use super::framing::{FileKind, Framed, next_record};
use super::paths::short_name;
use super::pieces::PiecedFile;
use crate::model::{DiagnosticKind, Diagnostics};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

const CHUNK_HEADER_BYTES: usize = 18;
/// How much of the padding after an end-of-chunk mark is checked for being zero.
const CHECKED_PADDING_BYTES: usize = 4096;
/// An end-of-file mark further than this from the end of the file is taken for damage.
const MAX_TRAILER_BYTES: u64 = 64;

/// Receives the records of a `ChunkFile`.
pub(crate) trait RecordVisitor {
    const FILE_KIND: FileKind;
    /// The size of a chunk's first read. Many visitors want only the first record.
    const FIRST_READ_BYTES: usize = 4 << 10;
    /// The size of the others: small enough to stay in the processor's cache until it is decoded.
    const READ_BYTES: usize = 64 << 10;

    /// May handle any number of whole records at the start of `bytes`, which are little-endian, in
    /// place of `visit`. Returns how many bytes it has consumed.
    fn fast_path(&mut self, _bytes: &[u8]) -> usize {
        0
    }

    /// Handles one record. If the visitor leaves `payload` invalid, damage is reported.
    fn visit(&mut self, id: u8, payload: &mut Cursor) -> ControlFlow<()>;

    /// Is called between two reads of a chunk, with the file offset of the next record.
    fn between_reads(&mut self, _offset: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// Why the scan of a chunk has ended.
enum ChunkEnd {
    /// The chunk has ended properly, and another follows.
    Complete,
    /// The file has ended properly, or the visitor wants no more.
    Stop,
    Damaged {
        offset: u64,
    },
    /// The file ends without an end-of-file mark.
    Truncated,
}

/// An open file of events, definitions or markers.
pub(crate) struct ChunkFile {
    path: PathBuf,
    file: PiecedFile,
    file_bytes: u64,
    chunk_bytes: u64,
    /// Its first `filled` bytes are those of the file just before `read_offset`.
    buffer: Vec<u8>,
    filled: usize,
    /// Where the next read from `file` starts.
    read_offset: u64,
    io_error: Option<io::Error>,
}

impl ChunkFile {
    pub fn open(path: &Path, chunk_bytes: u64) -> io::Result<ChunkFile> {
        Ok(ChunkFile::new(path.to_owned(), PiecedFile::whole(path)?, chunk_bytes))
    }

    /// `path` is for messages.
    pub(super) fn new(path: PathBuf, file: PiecedFile, chunk_bytes: u64) -> ChunkFile {
        ChunkFile {
            path,
            file_bytes: file.bytes,
            file,
            chunk_bytes,
            buffer: Vec::new(),
            filled: 0,
            read_offset: 0,
            io_error: None,
        }
    }

    pub fn file_bytes(&self) -> u64 {
        self.file_bytes
    }

    pub fn chunk_count(&self) -> u64 {
        self.file_bytes.div_ceil(self.chunk_bytes)
    }

    /// Returns the I/O error that ended a scan, if there was one.
    pub fn take_io_error(&mut self) -> Option<io::Error> {
        self.io_error.take()
    }

    /// Visits the records from `first_chunk` on, and returns the damage that it found. Damage costs
    /// the rest of its chunk, and no more.
    pub fn scan(&mut self, first_chunk: u64, visitor: &mut impl RecordVisitor) -> Diagnostics {
        let mut damage = Diagnostics::default();
        for chunk in first_chunk.. {
            match self.scan_chunk(chunk, visitor, &mut damage) {
                Ok(ChunkEnd::Complete) => {}
                Ok(ChunkEnd::Stop) => break,
                Ok(ChunkEnd::Damaged { offset }) => {
                    damage.report(DiagnosticKind::DamagedData, || self.describe_offset(offset));
                    if chunk + 1 >= self.chunk_count() {
                        break;
                    }
                }
                Ok(ChunkEnd::Truncated) => {
                    damage.report(DiagnosticKind::CutOffFile, || {
                        self.describe_offset(self.file_bytes)
                    });
                    break;
                }
                Err(cause) => {
                    let place = || format!("{}: {cause}", self.describe_offset(self.read_offset));
                    damage.report(DiagnosticKind::DamagedData, place);
                    self.io_error = Some(cause);
                    break;
                }
            }
        }
        damage
    }

    fn scan_chunk<V: RecordVisitor>(
        &mut self,
        chunk: u64,
        visitor: &mut V,
        damage: &mut Diagnostics,
    ) -> io::Result<ChunkEnd> {
        let chunk_start = chunk * self.chunk_bytes;
        let chunk_end = self.file_bytes.min(chunk_start + self.chunk_bytes);
        self.read_offset = chunk_start;
        self.filled = 0;
        self.read_more(V::FIRST_READ_BYTES, chunk_end)?;
        if self.filled < CHUNK_HEADER_BYTES {
            return Ok(ChunkEnd::Truncated);
        }
        let Some(byte_order) = ByteOrder::from_header(&self.buffer) else {
            return Ok(ChunkEnd::Damaged { offset: chunk_start });
        };

        let mut first_record = CHUNK_HEADER_BYTES;
        loop {
            let consumed = match self.scan_buffer(first_record, byte_order, visitor, damage) {
                ControlFlow::Continue(consumed) => consumed,
                ControlFlow::Break(end) => return Ok(end),
            };
            let offset = self.file_offset(consumed);
            if self.read_offset == chunk_end {
                let is_last_chunk = chunk_end == self.file_bytes;
                return Ok(if is_last_chunk {
                    ChunkEnd::Truncated
                } else {
                    ChunkEnd::Damaged { offset }
                });
            }
            if visitor.between_reads(offset).is_break() {
                return Ok(ChunkEnd::Stop);
            }
            // Keep the incomplete record. If it is a large one, the buffer doubles until it fits.
            self.buffer.copy_within(consumed..self.filled, 0);
            self.filled -= consumed;
            self.read_more(V::READ_BYTES.max(self.filled), chunk_end)?;
            first_record = 0;
        }
    }

    /// Visits the buffer's records from `position` on. Breaks if the chunk ends, and otherwise
    /// returns the position of the first record that is not wholly in the buffer.
    fn scan_buffer<V: RecordVisitor>(
        &self,
        mut position: usize,
        byte_order: ByteOrder,
        visitor: &mut V,
        damage: &mut Diagnostics,
    ) -> ControlFlow<ChunkEnd, usize> {
        let bytes = &self.buffer[..self.filled];
        let end = loop {
            if byte_order == ByteOrder::Little {
                position += visitor.fast_path(&bytes[position..]);
            }
            match next_record(&bytes[position..], V::FILE_KIND, byte_order) {
                Framed::Record { id, payload, size } => {
                    let mut payload = Cursor::new(payload, byte_order);
                    if visitor.visit(id, &mut payload).is_break() {
                        break ChunkEnd::Stop;
                    }
                    if !payload.is_valid() {
                        let place = || self.describe_offset(self.file_offset(position));
                        damage.report(DiagnosticKind::DamagedData, place);
                    }
                    position += size;
                }
                Framed::Incomplete => return ControlFlow::Continue(position),
                Framed::EndOfChunk if is_padding(&bytes[position..]) => break ChunkEnd::Complete,
                Framed::EndOfFile if self.is_near_end_of_file(position) => break ChunkEnd::Stop,
                // An end mark with data after it would hide that data, so it counts as damage.
                Framed::EndOfChunk | Framed::EndOfFile | Framed::Invalid => {
                    break ChunkEnd::Damaged { offset: self.file_offset(position) };
                }
            }
        };
        ControlFlow::Break(end)
    }

    /// Appends up to `max_bytes` of the chunk to the buffer.
    fn read_more(&mut self, max_bytes: usize, chunk_end: u64) -> io::Result<()> {
        let count = chunk_end.saturating_sub(self.read_offset).min(max_bytes as u64);
        let filled_after = self.filled + count as usize;
        if self.buffer.len() < filled_after {
            self.buffer.resize(filled_after, 0);
        }
        self.file.read_exact_at(self.read_offset, &mut self.buffer[self.filled..filled_after])?;
        self.read_offset += count;
        self.filled = filled_after;
        Ok(())
    }

    /// Converts a position in the buffer to an offset in the file.
    fn file_offset(&self, position: usize) -> u64 {
        self.read_offset - (self.filled - position) as u64
    }

    fn is_near_end_of_file(&self, position: usize) -> bool {
        self.file_bytes - self.file_offset(position) <= MAX_TRAILER_BYTES
    }

    fn describe_offset(&self, offset: u64) -> String {
        format!("{}, byte {offset}", short_name(&self.path))
    }
}

fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().take(CHECKED_PADDING_BYTES).all(|&byte| byte == 0)
}
