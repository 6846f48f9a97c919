//! The index at the end of a rank's file, and the sections that it leads to.

use super::bytes::Bytes;
use super::calls::{CURRENT, Version};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

pub(super) const MAGIC: [u8; 8] = *b"\xFF\xAA\xDDDUMPI";
const FOOTER_MAGIC: u64 = 0xF007_FEE7;
const FOOTER_CALLS: usize = 291;
/// The sections are read as one piece, of this size at most.
const LARGEST_SECTIONS: u64 = 64 << 20;

#[derive(Default)]
pub(super) struct Sections {
    /// The two clock biases, and then the records.
    pub body: Range<u64>,
    /// `None` if the run was killed: the sections are written last.
    pub version: Option<Version>,
    pub host: String,
    /// By call id: how many calls are recorded, and how many are not.
    pub counts: Vec<(u32, u32)>,
    pub counters: Vec<String>,
    pub type_sizes: Vec<i32>,
    pub functions: Vec<(u64, String)>,
}

pub(super) fn read_range(file: &mut File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(range.start))?;
    file.take(range.end.saturating_sub(range.start)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Sections {
    pub fn version(&self) -> Version {
        self.version.unwrap_or(CURRENT)
    }

    /// `None` if the file does not start as one of this format.
    pub fn read(file: &mut File, size: u64) -> io::Result<Option<Sections>> {
        if read_range(file, 0..8)? != MAGIC {
            return Ok(None);
        }
        let unindexed = Sections { body: 8..size, ..Sections::default() };
        let tail = read_range(file, size.saturating_sub(64).max(8)..size)?;
        // Older indexes lack fields at the front, so positions count from the end.
        let words: Vec<u64> = tail.rchunks_exact(8).map(|word| Bytes(word).u64()).collect();
        let Some(length) = (4..words.len()).rfind(|&at| words[at].to_be_bytes() == MAGIC) else {
            return Ok(Some(unindexed));
        };
        let [footer, body, header, counters, functions, type_sizes] =
            [1, 2, 3, 4, 5, 6].map(|at| words[..length].get(at).copied().unwrap_or(0));
        if body < 8 || header < body || header > size || size - header > LARGEST_SECTIONS {
            return Ok(Some(unindexed));
        }
        let all = read_range(file, header..size)?;
        let section = |offset: u64| {
            let start = offset.checked_sub(header).and_then(|start| usize::try_from(start).ok());
            Bytes(start.and_then(|start| all.get(start..)).unwrap_or_default())
        };
        let mut head = section(header);
        let (version, _started, host) = (head.array(), head.u64(), head.name());
        Ok(Some(Sections {
            body: body..header,
            version: Some(version),
            host,
            counts: counts(section(footer)),
            counters: section(counters).list(Bytes::name),
            type_sizes: section(type_sizes).list(Bytes::i32),
            functions: section(functions).list(|entry| (entry.u64(), entry.name())),
        }))
    }
}

fn counts(mut footer: Bytes) -> Vec<(u32, u32)> {
    if footer.u64() != FOOTER_MAGIC || footer.0.len() < 8 * FOOTER_CALLS {
        return Vec::new();
    }
    let mut called = Bytes(footer.take(4 * FOOTER_CALLS));
    let count = |_| {
        let (called, unrecorded) = (called.u32(), footer.u32());
        (called.wrapping_sub(unrecorded), unrecorded)
    };
    // The last entry is the total.
    (1..FOOTER_CALLS).map(count).collect()
}
