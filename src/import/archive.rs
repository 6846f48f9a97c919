//! Unpacks a trace from a `.zip` archive, or a `.tar` that may be compressed.
//!
//! Only plain files are unpacked, and only below the given folder. No link is ever created, so no
//! later entry can be redirected elsewhere.

use super::format::OpenContext;
use super::trace_event;
use crate::model::{Error, Result, units};
use lzma_rust2::XzReader;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const XZ_MAGIC: &[u8] = b"\xfd7zXZ\0";
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const BZIP2_MAGIC: &[u8] = b"BZh";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const TAR_MAGIC: &[u8] = b"ustar";
const TAR_MAGIC_OFFSET: usize = 257;

/// `xz -9` needs 65 MiB. zstd's own limit is 128 MiB.
const MAX_XZ_MEMORY_KIB: u32 = 128 << 10;
const MAX_ENTRIES: usize = 1 << 22;
/// The most that is read after a tar archive's last entry.
const MAX_TRAILER_BYTES: u64 = 16 << 20;
const COPY_BUFFER_BYTES: usize = 64 << 10;
/// Progress is reported each time that this much more has been unpacked.
const PROGRESS_INTERVAL_BYTES: u64 = 16 << 20;

/// The folder in which macOS keeps the metadata of a zip archive's files.
const MACOS_METADATA_FOLDER: &str = "__MACOSX";
const UNPACK_IT_YOURSELF: &str = "Unpack it yourself, and open the folder.";

/// A kind of archive that can be unpacked.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ArchiveFormat {
    // These four are compressed tar archives.
    Gzip,
    Xz,
    Zstd,
    Bzip2,
    Tar,
    Zip,
}

impl ArchiveFormat {
    /// Recognises an archive by its first bytes, whatever it is called.
    pub fn of(path: &Path) -> Option<ArchiveFormat> {
        // Opening a pipe would wait for a writer.
        if !path.is_file() {
            return None;
        }
        let head_bytes = (TAR_MAGIC_OFFSET + TAR_MAGIC.len()) as u64;
        let mut head = Vec::new();
        File::open(path).ok()?.take(head_bytes).read_to_end(&mut head).ok()?;
        if head.starts_with(GZIP_MAGIC) {
            (!trace_event::is_json(path)).then_some(ArchiveFormat::Gzip)
        } else if head.starts_with(ZIP_MAGIC) {
            Some(ArchiveFormat::Zip)
        } else if head.get(TAR_MAGIC_OFFSET..) == Some(TAR_MAGIC) {
            Some(ArchiveFormat::Tar)
        } else if head.starts_with(XZ_MAGIC) {
            Some(ArchiveFormat::Xz)
        } else if head.starts_with(ZSTD_MAGIC) {
            Some(ArchiveFormat::Zstd)
        } else if head.starts_with(BZIP2_MAGIC) {
            Some(ArchiveFormat::Bzip2)
        } else {
            None
        }
    }
}

/// Unpacks the archive at `path` into `folder`. Fails if its files take more than `limit_bytes`.
pub(crate) fn unpack(
    path: &Path,
    format: ArchiveFormat,
    folder: &Path,
    limit_bytes: u64,
    open_context: OpenContext,
) -> Result<()> {
    let file = &File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
    fs::create_dir_all(folder).map_err(|cause| Error::cache(folder, cause.kind()))?;
    let mut unpacker = Unpacker {
        file,
        path,
        folder,
        open_context,
        limit_bytes,
        unpacked_bytes: 0,
        entry_count: 0,
    };
    match format {
        ArchiveFormat::Gzip => unpacker.unpack_tar(flate2::read::MultiGzDecoder::new(file)),
        ArchiveFormat::Xz => {
            let has_several_streams = true;
            let bytes = BufReader::new(file);
            unpacker.unpack_tar(XzReader::new_mem_limit(
                bytes,
                has_several_streams,
                MAX_XZ_MEMORY_KIB,
            ))
        }
        ArchiveFormat::Zstd => {
            unpacker.unpack_tar(zstd::Decoder::new(file).map_err(|cause| unpacker.damaged(cause))?)
        }
        ArchiveFormat::Bzip2 => unpacker.unpack_tar(bzip2::read::MultiBzDecoder::new(file)),
        ArchiveFormat::Tar => unpacker.unpack_tar(BufReader::new(file)),
        ArchiveFormat::Zip => unpacker.unpack_zip(),
    }
}

struct Unpacker<'a> {
    /// The open archive. Its read position is the measure of progress.
    file: &'a File,
    /// The archive's path, for messages.
    path: &'a Path,
    folder: &'a Path,
    open_context: OpenContext<'a>,
    limit_bytes: u64,
    unpacked_bytes: u64,
    entry_count: usize,
}

impl Unpacker<'_> {
    fn unpack_tar(&mut self, reader: impl Read) -> Result<()> {
        let mut archive = tar::Archive::new(reader);
        for entry in archive.entries().map_err(|cause| self.damaged(cause))? {
            let mut entry = entry.map_err(|cause| self.damaged(cause))?;
            let entry_path = entry.path().map_err(|cause| self.damaged(cause))?.into_owned();
            self.check_entry(&entry_path)?;
            let kind = entry.header().entry_type();
            if kind.is_file() || kind.is_gnu_sparse() {
                self.unpack_file(&entry_path, &mut entry)?;
            }
        }
        // The checksum is at the very end, and is verified only once that is read.
        let mut trailer = archive.into_inner().take(MAX_TRAILER_BYTES);
        io::copy(&mut trailer, &mut io::sink()).map_err(|cause| self.damaged(cause))?;
        Ok(())
    }

    fn unpack_zip(&mut self) -> Result<()> {
        let reader = BufReader::new(self.file);
        let mut archive = zip::ZipArchive::new(reader).map_err(|cause| self.damaged(cause))?;
        for index in 0..archive.len() {
            // This fails for encryption and for unusual compression, which other tools can handle.
            let mut entry = archive.by_index(index).map_err(|cause| {
                self.refusal(format!("cannot be unpacked: {cause}"), UNPACK_IT_YOURSELF)
            })?;
            // Some tools on Windows separate folders with backslashes.
            let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
            let entry_path = Path::new(&name);
            self.check_entry(entry_path)?;
            if entry.is_file() {
                self.unpack_file(entry_path, &mut entry)?;
            }
        }
        Ok(())
    }

    /// Counts an entry of any kind. Fails if there are too many, or if its path leads outside.
    fn check_entry(&mut self, entry_path: &Path) -> Result<()> {
        self.open_context.cancel.check()?;
        self.entry_count += 1;
        if self.entry_count > MAX_ENTRIES {
            let cause = format!("has more than {MAX_ENTRIES} entries");
            return Err(self.refusal(cause, UNPACK_IT_YOURSELF));
        }
        if entry_path.components().any(|part| part == Component::ParentDir) {
            let cause = format!("has an entry outside itself, {}", entry_path.display());
            return Err(self.refusal(cause, "Do not trust it."));
        }
        Ok(())
    }

    fn unpack_file(&mut self, entry_path: &Path, content: &mut dyn Read) -> Result<()> {
        // Dropping the root puts an absolute path below the folder too.
        let relative_path: PathBuf =
            entry_path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        if relative_path.file_name().is_none() || relative_path.starts_with(MACOS_METADATA_FOLDER) {
            return Ok(());
        }
        let target_path = self.folder.join(relative_path);
        if let Some(parent) = target_path.parent() {
            fs::create_dir_all(parent).map_err(|cause| self.unwritable(cause))?;
        }
        let mut target = File::create(target_path).map_err(|cause| self.unwritable(cause))?;

        let mut buffer = [0; COPY_BUFFER_BYTES];
        loop {
            let count = content.read(&mut buffer).map_err(|cause| self.damaged(cause))?;
            if count == 0 {
                return Ok(());
            }
            self.count_bytes(count as u64)?;
            target.write_all(&buffer[..count]).map_err(|cause| self.unwritable(cause))?;
        }
    }

    /// Accounts for bytes that are about to be written. Fails if they exceed the limit.
    fn count_bytes(&mut self, count: u64) -> Result<()> {
        let intervals_before = self.unpacked_bytes / PROGRESS_INTERVAL_BYTES;
        self.unpacked_bytes += count;
        if self.unpacked_bytes > self.limit_bytes {
            let limit = units::bytes(self.limit_bytes);
            let cause = format!("unpacks to more than the cache's limit of {limit}");
            return Err(self.refusal(cause, "Raise --cache-limit, or unpack it yourself."));
        }
        if self.unpacked_bytes / PROGRESS_INTERVAL_BYTES > intervals_before
            && let Ok(fraction) = self.fraction_read()
        {
            (self.open_context.progress)(fraction);
            self.open_context.cancel.check()?;
        }
        Ok(())
    }

    fn fraction_read(&self) -> io::Result<f32> {
        let mut file = self.file;
        Ok(file.stream_position()? as f32 / file.metadata()?.len() as f32)
    }

    /// Returns an error that names the archive and goes on with `cause`.
    fn refusal(&self, cause: impl Display, advice: &str) -> Error {
        Error::unusable(format!("{} {cause}.", self.path.display()), advice)
    }

    fn damaged(&self, cause: impl Display) -> Error {
        let advice = "If it was cut short or damaged, copy it again.";
        self.refusal(format!("cannot be unpacked: {cause}"), advice)
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::cache(self.folder, cause.kind())
    }
}
