//! Writes a file so that it ends up either complete or unchanged.

use crate::model::{Error, Result};
use crate::store::Unfinished;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use tempfile::NamedTempFile;

/// Why an export has failed.
pub(crate) enum ExportError {
    /// The trace could not be read.
    Trace(Error),
    /// The destination could not be written.
    Output(io::Error),
}

impl From<Error> for ExportError {
    fn from(error: Error) -> ExportError {
        ExportError::Trace(error)
    }
}

impl From<io::Error> for ExportError {
    fn from(error: io::Error) -> ExportError {
        ExportError::Output(error)
    }
}

pub(super) type ExportResult<T = ()> = std::result::Result<T, ExportError>;

/// Writes a temporary file and renames it to `path`. There is no `fsync`, which can take a second
/// while a new index is being written out.
pub(crate) fn write_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> ExportResult,
) -> Result<()> {
    // Renaming needs no right to write to the file, and the superuser has that right anyway.
    if path.metadata().is_ok_and(|file| file.is_file() && file.permissions().readonly()) {
        return Err(Error::unusable(
            format!("{} is read-only, and is left as it is.", path.display()),
            "Choose another name, or make the file writable.",
        ));
    }
    // Renaming would replace a device or a link instead of writing to it.
    let is_special = path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file());
    let result =
        if is_special { write_in_place(path, write) } else { write_and_rename(path, write) };
    result.map_err(|error| match error {
        ExportError::Trace(error) => error,
        ExportError::Output(cause) if cause.kind() == io::ErrorKind::Other => Error::unusable(
            format!("{} cannot be written: {cause}.", path.display()),
            "Choose another format or place.",
        ),
        ExportError::Output(cause) => Error::unusable(
            format!("{} cannot be written: {}.", path.display(), cause.kind()),
            "Choose another place.",
        ),
    })
}

fn write_in_place(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> ExportResult,
) -> ExportResult {
    write_buffered(&File::create(path)?, write)
}

fn write_and_rename(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> ExportResult,
) -> ExportResult {
    let temporary = temporary_file_beside(path)?;
    let _unfinished = Unfinished::new(temporary.path());
    if let Ok(replaced) = path.metadata() {
        // Not every file system keeps permissions.
        temporary.as_file().set_permissions(replaced.permissions()).ok();
    }
    write_buffered(temporary.as_file(), write)?;
    temporary.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

fn write_buffered(
    file: &File,
    write: impl FnOnce(&mut BufWriter<&File>) -> ExportResult,
) -> ExportResult {
    let mut out = BufWriter::new(file);
    write(&mut out)?;
    Ok(out.flush()?)
}

fn temporary_file_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    };
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default. This leaves it to the umask, as for any new file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.tempfile_in(folder)
}
