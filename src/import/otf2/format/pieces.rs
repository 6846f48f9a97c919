//! Reads a file whose bytes lie in pieces of another, as in a container.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

pub(super) struct PiecedFile {
    file: File,
    /// Where `file` is read next, unless a read has failed. Most reads go on from there.
    position: Option<u64>,
    /// The offset of each piece among the joined bytes, and its place in `file`.
    pieces: Vec<(u64, Range<u64>)>,
    pub bytes: u64,
}

impl PiecedFile {
    pub fn whole(path: &Path) -> io::Result<PiecedFile> {
        let file = File::open(path)?;
        let bytes = file.metadata()?.len();
        Ok(PiecedFile { file, position: Some(0), pieces: vec![(0, 0..bytes)], bytes })
    }

    pub fn joined(path: &Path, places: &[Range<u64>]) -> io::Result<PiecedFile> {
        let file = File::open(path)?;
        let mut joined = PiecedFile { file, position: Some(0), pieces: Vec::new(), bytes: 0 };
        for place in places {
            joined.pieces.push((joined.bytes, place.clone()));
            joined.bytes += place.end - place.start;
        }
        Ok(joined)
    }

    pub fn read_exact_at(&mut self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        let first = self.pieces.partition_point(|(start, _)| *start <= offset).saturating_sub(1);
        for (start, place) in &self.pieces[first..] {
            let position = place.start + (offset - start);
            let count = place.end.saturating_sub(position).min(buffer.len() as u64);
            if count == 0 {
                break;
            }
            let (part, rest) = buffer.split_at_mut(count as usize);
            if self.position.take() != Some(position) {
                self.file.seek(SeekFrom::Start(position))?;
            }
            self.file.read_exact(part)?;
            self.position = Some(position + count);
            buffer = rest;
            offset += count;
        }
        if buffer.is_empty() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}
