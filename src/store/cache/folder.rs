//! One folder of the cache, while this process uses it.
//!
//! It has a label file from the start (see `lock`), and a manifest once it is finished.

use super::key::{CacheKey, FOLDER_SUFFIX, has_same_key};
use super::lock::{FolderLock, LABEL, Usage, probe};
use crate::store::unfinished::Unfinished;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The name of the file that is written last, and so marks a folder as finished.
pub(in crate::store) const MANIFEST: &str = "manifest";

/// Keeps a folder from being evicted. Dropping it removes the folder, unless that is finished.
pub(in crate::store) struct IndexFolder {
    path: PathBuf,
    /// `None` if another process owns the folder.
    lock: Option<FolderLock>,
    /// It is present while this process builds the folder.
    unfinished: Mutex<Option<Unfinished>>,
}

impl IndexFolder {
    pub(super) fn create(cache_folder: &Path, key: &CacheKey) -> io::Result<IndexFolder> {
        fs::create_dir_all(cache_folder)?;
        let folder = tempfile::Builder::new()
            .prefix(&key.prefix())
            .suffix(FOLDER_SUFFIX)
            .tempdir_in(cache_folder)?;
        let unfinished = Mutex::new(Some(Unfinished::new(folder.path())));
        let mut label = File::create_new(folder.path().join(LABEL))?;
        label.write_all(key.trace.to_string_lossy().as_bytes())?;
        let lock = FolderLock::acquire_new(folder.path(), label);
        Ok(IndexFolder { path: folder.keep(), lock: Some(lock), unfinished })
    }

    /// Returns `None` if the folder is unfinished, or cannot be locked just now.
    pub(super) fn open_finished(path: PathBuf) -> Option<IndexFolder> {
        if !is_finished(&path) {
            return None;
        }
        let label = File::open(path.join(LABEL)).ok()?;
        let lock = FolderLock::acquire(&path, label)?;
        Some(IndexFolder { path, lock: Some(lock), unfinished: Mutex::default() })
    }

    /// Refers to a folder that another process has locked, and will finish or remove.
    pub fn of_another_process(path: &Path) -> IndexFolder {
        IndexFolder { path: path.into(), lock: None, unfinished: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn bytes(&self) -> u64 {
        folder_bytes(&self.path)
    }

    /// Marks the folder as finished, by renaming `draft` to the manifest.
    pub fn finish(&self, draft: &Path) -> io::Result<()> {
        // Others may open it from now on, so a signal must no longer remove it.
        self.unfinished.lock().unwrap_or_else(PoisonError::into_inner).take();
        fs::rename(draft, self.path.join(MANIFEST))
    }

    /// Makes the folder unfinished, so that nobody opens it again.
    pub fn discard(&self) {
        fs::remove_file(self.path.join(MANIFEST)).ok();
    }
}

impl Drop for IndexFolder {
    fn drop(&mut self) {
        let Some(lock) = self.lock.take() else { return };
        if is_finished(&self.path) {
            lock.mark_used();
            drop(lock);
            remove_duplicates(&self.path);
        } else {
            // NFS cannot remove a folder while a file in it is open.
            drop(lock);
            // If this fails, the next `Cache::tidy` tries again.
            remove_folder(&self.path).ok();
        }
    }
}

/// Processes that start at the same time each build the same index. Each calls this when it is done
/// with its own, so the last leaves only the first by name.
fn remove_duplicates(folder: &Path) {
    let Some(Ok(entries)) = folder.parent().map(fs::read_dir) else { return };
    let mut copies: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    copies.retain(|other| has_same_key(folder, other) && File::open(other.join(MANIFEST)).is_ok());
    copies.sort();
    for copy in copies.iter().skip(1) {
        if matches!(probe(copy), Usage::Unused | Usage::NotLeased) {
            remove_folder(copy).ok();
        }
    }
}

pub(super) fn is_finished(folder: &Path) -> bool {
    folder.join(MANIFEST).exists()
}

/// Returns the size of all files below `folder`.
pub(super) fn folder_bytes(folder: &Path) -> u64 {
    let Ok(entries) = fs::read_dir(folder) else { return 0 };
    let mut bytes = 0;
    for entry in entries.flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        bytes += if metadata.is_dir() { folder_bytes(&entry.path()) } else { metadata.len() };
    }
    bytes
}

pub(super) fn remove_folder(folder: &Path) -> io::Result<()> {
    // The manifest goes first, so that half an index is never taken for a whole one.
    fs::remove_file(folder.join(MANIFEST)).ok();
    match fs::remove_dir_all(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
