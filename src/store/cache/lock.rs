//! Tells other processes, and other sessions of this one, that a cache folder is in use.
//!
//! A user of the folder holds a shared lock on its label file. Where the file system has no locks,
//! it leaves a lease instead: an empty file `lease-PROCESS-RANDOM`, which it removes when done.

use crate::store::unfinished::Unfinished;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use tempfile::NamedTempFile;

/// The name of the label file. It holds the trace's path, and its time is that of the last use.
pub(super) const LABEL: &str = "trace";
/// A killed process cannot remove its lease, so the leases of other processes expire.
pub(super) const LEASE_TIME: Duration = Duration::from_secs(24 * 3600);
const LEASE_PREFIX: &str = "lease-";

/// How the leases of this process begin. Process ids would not be unique among nodes.
static OWN_LEASE_PREFIX: LazyLock<String> = LazyLock::new(|| {
    let random = RandomState::new().hash_one(std::process::id());
    format!("{LEASE_PREFIX}{random:016x}-")
});

/// Marks a folder as in use until it is dropped.
pub(super) struct FolderLock {
    label: File,
    _lease: Option<(NamedTempFile, Unfinished)>,
}

impl FolderLock {
    /// Locks `label`, the label file of `folder`. Returns `None` if it is locked exclusively.
    pub fn acquire(folder: &Path, label: File) -> Option<FolderLock> {
        let lease = match try_lock(&label, Mode::Shared) {
            Ok(()) => None,
            Err(TryLockError::WouldBlock) => return None,
            Err(TryLockError::Error(_)) => create_lease(folder),
        };
        Some(FolderLock::new(label, lease))
    }

    /// Locks the label file of a new folder, waiting for any `probe` of it to end.
    pub fn acquire_new(folder: &Path, label: File) -> FolderLock {
        let locked = match try_lock(&label, Mode::Shared) {
            Err(TryLockError::WouldBlock) => label.lock_shared().is_ok(),
            result => result.is_ok(),
        };
        let lease = if locked { None } else { create_lease(folder) };
        FolderLock::new(label, lease)
    }

    fn new(label: File, lease: Option<NamedTempFile>) -> FolderLock {
        let lease = lease.map(|file| {
            let unfinished = Unfinished::new(file.path());
            (file, unfinished)
        });
        let lock = FolderLock { label, _lease: lease };
        lock.mark_used();
        lock
    }

    /// Sets the time of the last use. The time that a write leaves would not do: it comes from a
    /// coarser clock, or from a file server's.
    pub fn mark_used(&self) {
        // In somebody else's cache this fails, and only the order of eviction suffers.
        self.label.set_modified(SystemTime::now()).ok();
    }
}

/// Returns `None` in a folder that this user cannot write to, and so cannot remove either.
fn create_lease(folder: &Path) -> Option<NamedTempFile> {
    NamedTempFile::with_prefix_in(&*OWN_LEASE_PREFIX, folder).ok()
}

/// What `probe` can tell about a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    InUse,
    Unused,
    /// The file system has no locks, and nobody holds a lease.
    NotLeased,
    /// The folder could not be examined. It must be left alone.
    Unknown,
}

/// Finds out whether anybody uses `folder`.
pub(super) fn probe(folder: &Path) -> Usage {
    match has_lease(folder) {
        Ok(true) => return Usage::InUse,
        Ok(false) => {}
        Err(_) => return Usage::Unknown,
    }
    let path = folder.join(LABEL);
    // NFS grants an exclusive lock only on a file that is open for writing.
    let writable = File::options().read(true).write(true).open(&path);
    let on_lock_error = if writable.is_ok() { Usage::NotLeased } else { Usage::Unknown };
    let label = match writable.or_else(|_| File::open(&path)) {
        Ok(label) => label,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Usage::Unused,
        Err(_) => return Usage::Unknown,
    };
    match try_lock(&label, Mode::Exclusive) {
        Ok(()) => Usage::Unused,
        Err(TryLockError::WouldBlock) => Usage::InUse,
        Err(TryLockError::Error(_)) => on_lock_error,
    }
}

fn has_lease(folder: &Path) -> io::Result<bool> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with(&*OWN_LEASE_PREFIX) {
            return Ok(true);
        }
        if name.starts_with(LEASE_PREFIX) {
            let age = entry.metadata()?.modified()?.elapsed().unwrap_or_default();
            if age < LEASE_TIME {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Shared,
    Exclusive,
}

fn try_lock(file: &File, mode: Mode) -> Result<(), TryLockError> {
    #[cfg(test)]
    simulated::check(file, mode).map_err(TryLockError::Error)?;
    match mode {
        Mode::Shared => file.try_lock_shared(),
        Mode::Exclusive => file.try_lock(),
    }
}

/// Lets a test choose how locks behave on its thread.
#[cfg(test)]
pub(super) mod simulated {
    use super::*;
    use std::cell::Cell;

    #[derive(Clone, Copy, Debug)]
    pub enum FileSystem {
        Local,
        /// An exclusive lock needs a file that is open for writing.
        Nfs,
        WithoutLocks,
    }

    thread_local! {
        pub static FILE_SYSTEM: Cell<FileSystem> = const { Cell::new(FileSystem::Local) };
    }

    pub(super) fn check(mut file: &File, mode: Mode) -> io::Result<()> {
        match FILE_SYSTEM.get() {
            FileSystem::WithoutLocks => Err(io::ErrorKind::Unsupported.into()),
            // An empty write changes nothing, but fails on a read-only file.
            FileSystem::Nfs if mode == Mode::Exclusive => {
                io::Write::write(&mut file, &[]).map(drop)
            }
            _ => Ok(()),
        }
    }
}
