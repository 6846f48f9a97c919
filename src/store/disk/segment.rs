//! Segments: append-only files `N.segment`, one for each worker.
//!
//! A segment is a sequence of chunks with nothing between them. A chunk's place and checksum are in
//! the `Extent` that refers to it.
//!
//! The files are read with positioned reads. A mapped file that shrinks would kill the process.

use super::codec::{Decoder, PADDING};
use crate::model::{Error, Result};
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

const WRITE_BUFFER_BYTES: usize = 256 << 10;

/// The place of a chunk, and the CRC-32 of its bytes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Extent {
    pub segment: u16,
    pub offset: u64,
    pub bytes: u32,
    pub checksum: u32,
}

impl Extent {
    pub fn end(self) -> u64 {
        self.offset + u64::from(self.bytes)
    }

    /// `padded` is the chunk as it was read, followed by `PADDING` bytes.
    pub fn verify(self, padded: &[u8]) -> Result<Decoder<'_>> {
        if crc32fast::hash(&padded[..self.bytes as usize]) != self.checksum {
            return Err(damaged(self, "wrong checksum"));
        }
        Ok(Decoder::new(padded))
    }
}

/// The open segment files of one folder.
pub(crate) struct Segments {
    folder: PathBuf,
    files: Vec<File>,
}

impl Segments {
    pub(in crate::store) fn create(folder: &Path, count: usize) -> Result<Segments> {
        Segments::open_with(folder, count, |path| File::create_new(path))
            .map_err(|cause| Error::cache(folder, cause))
    }

    /// Opens, for writing, segments that another process has created.
    pub(in crate::store) fn join(folder: &Path, count: usize) -> Result<Segments> {
        let open = |path: &Path| File::options().read(true).write(true).open(path);
        Segments::open_with(folder, count, open).map_err(|cause| {
            Error::cache(folder, format!("{}; all nodes must see this folder", cause.kind()))
        })
    }

    /// Creates segments without names, which vanish even if the process is killed.
    pub fn scratch(folder: &Path, count: usize) -> Result<Segments> {
        Segments::open_with(folder, count, |_| tempfile::tempfile_in(folder))
            .map_err(|cause| Error::cache(folder, cause))
    }

    /// Opens published segments, and checks that they still have their `sizes`.
    pub(in crate::store) fn open_published(folder: &Path, sizes: &[u64]) -> io::Result<Segments> {
        let segments = Segments::open_with(folder, sizes.len(), |path| File::open(path))?;
        if segments.sizes()? != sizes {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(segments)
    }

    fn open_with(
        folder: &Path,
        count: usize,
        open: impl Fn(&Path) -> io::Result<File>,
    ) -> io::Result<Segments> {
        #[cfg(target_os = "linux")]
        allow_open_files(count);
        if count > u16::MAX.into() {
            return Err(io::Error::other("it would have more than 65,535 writers"));
        }
        let mut files = Vec::with_capacity(count);
        for segment in 0..count {
            files.push(open(&folder.join(format!("{segment}.segment")))?);
        }
        Ok(Segments { folder: folder.to_owned(), files })
    }

    pub(in crate::store) fn count(&self) -> usize {
        self.files.len()
    }

    pub(in crate::store) fn sizes(&self) -> io::Result<Vec<u64>> {
        self.files.iter().map(|file| Ok(file.metadata()?.len())).collect()
    }

    /// Returns a writer for each segment. Writers start at offset 0, so use only one for a segment.
    pub fn writers(&self) -> impl Iterator<Item = SegmentWriter<'_>> {
        (0..self.files.len() as u16).map(|segment| SegmentWriter::new(self, segment))
    }

    /// Returns the first of `writers`.
    pub fn writer(&self) -> SegmentWriter<'_> {
        SegmentWriter::new(self, 0)
    }

    /// Reads a chunk into `buffer`, and verifies its checksum.
    pub(super) fn read<'b>(&self, extent: Extent, buffer: &'b mut Vec<u8>) -> Result<Decoder<'b>> {
        self.read_unverified(extent, extent.bytes as usize, buffer)?;
        extent.verify(buffer)
    }

    /// Fills `buffer` with `length` bytes from the start of a chunk, and padding.
    pub(super) fn read_unverified(
        &self,
        extent: Extent,
        length: usize,
        buffer: &mut Vec<u8>,
    ) -> Result<()> {
        let Some(file) = self.files.get(usize::from(extent.segment)) else {
            return Err(damaged(extent, "no such segment"));
        };
        // Each of thousands of lanes keeps a buffer, so it must not double.
        buffer.reserve_exact((length + PADDING).saturating_sub(buffer.len()));
        buffer.resize(length + PADDING, 0);
        match read_at(file, &mut buffer[..length], extent.offset) {
            Ok(()) => Ok(()),
            Err(cause) if is_damage(&cause) => Err(damaged(extent, cause)),
            Err(cause) => Err(read_error(&self.folder, cause)),
        }
    }
}

/// An index from many nodes has more segments than a process may open by default.
#[cfg(target_os = "linux")]
fn allow_open_files(count: usize) {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    const ALWAYS_ALLOWED: usize = 128;
    if count > ALWAYS_ALLOWED {
        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
    }
}

/// Returns whether a failed read shows wrong content, a wrong size or a missing file. Any other
/// failure, such as too many open files, may pass and says nothing about the index.
pub(in crate::store) fn is_damage(cause: &io::Error) -> bool {
    use io::ErrorKind::{InvalidData, NotFound, StaleNetworkFileHandle, UnexpectedEof};
    matches!(cause.kind(), InvalidData | UnexpectedEof | NotFound | StaleNetworkFileHandle)
}

fn damaged(extent: Extent, cause: impl Display) -> Error {
    Error::DamagedIndex(format!("segment {}, byte {}: {cause}", extent.segment, extent.offset))
}

/// Describes a failed read that is not damage.
pub(in crate::store) fn read_error(folder: &Path, cause: io::Error) -> Error {
    Error::unusable(
        format!("The index in {} cannot be read: {cause}.", folder.display()),
        "Try again. If it keeps failing, run `ranklane cache clear`.",
    )
}

/// Appends chunks to one segment, through a buffer.
///
/// Appending returns no error, which keeps error handling out of the hot loops. The first failure
/// is kept for `check` and `flush`.
pub(crate) struct SegmentWriter<'a> {
    segments: &'a Segments,
    segment: u16,
    /// The offset in the file at which `buffer` starts.
    written: u64,
    buffer: Vec<u8>,
    failure: Option<Error>,
}

impl<'a> SegmentWriter<'a> {
    fn new(segments: &'a Segments, segment: u16) -> SegmentWriter<'a> {
        SegmentWriter { segments, segment, written: 0, buffer: Vec::new(), failure: None }
    }

    pub fn segments(&self) -> &'a Segments {
        self.segments
    }

    pub(super) fn append(&mut self, chunk: &[u8]) -> Extent {
        let extent = Extent {
            segment: self.segment,
            offset: self.written + self.buffer.len() as u64,
            bytes: chunk.len() as u32,
            checksum: crc32fast::hash(chunk),
        };
        self.buffer.extend_from_slice(chunk);
        if self.buffer.len() >= WRITE_BUFFER_BYTES {
            self.write_buffer();
        }
        extent
    }

    fn write_buffer(&mut self) {
        let file = &self.segments.files[usize::from(self.segment)];
        if let Err(cause) = write_at(file, &self.buffer, self.written) {
            self.failure.get_or_insert(Error::cache(&self.segments.folder, cause));
        }
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
    }

    /// Returns the first failure to write, if there has been one.
    pub fn check(&self) -> Result<()> {
        match &self.failure {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Makes all that was appended readable.
    pub fn flush(&mut self) -> Result<()> {
        self.write_buffer();
        self.check()
    }
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let read = std::os::windows::fs::FileExt::seek_read(file, bytes, offset)?;
    if read == bytes.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

#[cfg(windows)]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let written = std::os::windows::fs::FileExt::seek_write(file, bytes, offset)?;
    if written == bytes.len() { Ok(()) } else { Err(io::ErrorKind::WriteZero.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_file_is_damage_but_a_failed_read_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let segments = Segments::create(folder.path(), 1).unwrap();
        let mut writer = segments.writer();
        let extent = writer.append(b"chunk");
        writer.flush().unwrap();

        let open_write_only = |path: &Path| File::options().write(true).open(path);
        let unreadable = Segments::open_with(folder.path(), 1, open_write_only).unwrap();
        let error = unreadable.read(extent, &mut Vec::new()).err();
        assert!(matches!(error, Some(Error::Unusable { .. })), "{error:?}");

        segments.files[0].set_len(2).unwrap();
        let error = segments.read(extent, &mut Vec::new()).err();
        assert!(matches!(error, Some(Error::DamagedIndex(_))), "{error:?}");
    }
}
