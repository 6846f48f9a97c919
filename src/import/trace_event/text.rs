//! The text of a file, which may be compressed with gzip.

use crate::model::{Error, Result};
use crate::store::{ByteBlob, SegmentWriter, Segments};
use flate2::bufread::MultiGzDecoder;
use regex::{Captures, Regex};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const READ_BUFFER_BYTES: usize = 64 << 10;
const BLOCK_BYTES: usize = 64 << 10;

pub(super) struct OpenText<'a> {
    pub reader: Box<dyn Read + 'a>,
    pub is_compressed: bool,
}

pub(super) fn open_text(file: &File) -> io::Result<OpenText<'_>> {
    let mut bytes = BufReader::with_capacity(READ_BUFFER_BYTES, file);
    let is_compressed = bytes.fill_buf()?.starts_with(GZIP_MAGIC);
    let reader: Box<dyn Read> =
        if is_compressed { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    Ok(OpenText { reader, is_compressed })
}

/// Returns as much of the start of a file's text as can be read, without leading space.
pub(super) fn head(path: &Path, bytes: u64) -> String {
    let mut head = Vec::new();
    // Opening a pipe would wait for a writer.
    if path.is_file()
        && let Ok(file) = File::open(path)
        && let Ok(text) = open_text(&file)
    {
        text.reader.take(bytes).read_to_end(&mut head).ok();
    }
    String::from_utf8_lossy(&head).trim_start_matches(BYTE_ORDER_MARK).trim_start().to_owned()
}

/// Replaces each escape of half a UTF-16 pair by that of U+FFFD, which is as long. Python writes
/// them for file names that are no UTF-8. Returns `None` if there is none.
pub(super) fn without_lone_surrogates(json: &str) -> Option<String> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?ix)
              \\\\
            | \\ud[89ab][0-9a-f]{2} \\ud[c-f][0-9a-f]{2}
            | \\ud[89ab][0-9a-f]{2} (\\u?[0-9a-f]{0,3})? $    # Its second half is not yet read.
            | (?<lone> \\ud[89a-f][0-9a-f]{2})";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mended = ESCAPES.replace_all(json, |escape: &Captures| match escape.name("lone") {
        Some(_) => r"\ufffd".to_owned(),
        None => escape[0].to_owned(),
    });
    (mended != json).then(|| mended.into_owned())
}

pub(super) fn has_json_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.ends_with(".json") || name.ends_with(".json.gz")
}

pub(in crate::import) fn is_json(path: &Path) -> bool {
    head(path, 256).starts_with(['{', '['])
}

/// Gives an event's text again, when its arguments are asked for.
pub(super) enum StoredText {
    Plain(PathBuf),
    /// A gzip file can be read only from its start, so its text is kept as LZ4 blocks.
    Blocks(Vec<ByteBlob>),
}

impl StoredText {
    pub fn read(&self, range: Range<u64>, scratch: &Segments) -> Result<String> {
        let length = (range.end - range.start) as usize;
        let mut bytes = Vec::new();
        match self {
            StoredText::Plain(path) => {
                let read = File::open(path).and_then(|mut file| {
                    file.seek(SeekFrom::Start(range.start))?;
                    file.take(length as u64).read_to_end(&mut bytes)
                });
                read.map_err(|cause| Error::unreadable(path, cause))?;
            }
            StoredText::Blocks(blocks) => {
                let first = range.start as usize / BLOCK_BYTES;
                let end = (range.end as usize).div_ceil(BLOCK_BYTES);
                for block in &blocks[first..end] {
                    let text = lz4_flex::block::decompress(&block.read(scratch)?, BLOCK_BYTES);
                    bytes.extend(text.map_err(|cause| Error::Internal(cause.to_string()))?);
                }
                bytes.drain(..range.start as usize % BLOCK_BYTES);
                bytes.truncate(length);
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

#[derive(Default)]
pub(super) struct BlockWriter {
    blocks: Vec<ByteBlob>,
    pending: Vec<u8>,
}

impl BlockWriter {
    pub fn push(&mut self, bytes: &[u8], scratch: &mut SegmentWriter) {
        self.pending.extend_from_slice(bytes);
        let (whole_blocks, _) = self.pending.as_chunks::<BLOCK_BYTES>();
        for block in whole_blocks {
            self.blocks.push(ByteBlob::write(&lz4_flex::block::compress(block), scratch));
        }
        self.pending.drain(..whole_blocks.len() * BLOCK_BYTES);
    }

    pub fn finish(mut self, scratch: &mut SegmentWriter) -> StoredText {
        self.blocks.push(ByteBlob::write(&lz4_flex::block::compress(&self.pending), scratch));
        StoredText::Blocks(self.blocks)
    }
}
