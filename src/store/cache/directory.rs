//! The cache as a whole: finds and creates its folders, and evicts the least recently used.

use super::entry::CacheEntry;
use super::folder::{IndexFolder, remove_folder};
use super::key::{CacheKey, FOLDER_SUFFIX};
use crate::model::{Error, Result};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::fs;
use std::path::PathBuf;

/// A folder of indexes, with a limit on their total size. Several processes can share it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cache {
    pub folder: PathBuf,
    pub limit_bytes: u64,
}

impl Cache {
    pub const DEFAULT_LIMIT: u64 = 20 << 30;

    /// Lists the cache's own folders whose names begin with `prefix`.
    fn folders(&self, prefix: &str) -> Vec<PathBuf> {
        let Ok(listing) = fs::read_dir(&self.folder) else { return Vec::new() };
        let mut folders = Vec::new();
        for entry in listing.flatten() {
            let Ok(name) = entry.file_name().into_string() else { continue };
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder && name.starts_with(prefix) && name.ends_with(FOLDER_SUFFIX) {
                folders.push(entry.path());
            }
        }
        folders.sort();
        folders
    }

    /// Opens the finished folders for `key`, one at a time.
    pub(in crate::store) fn find(
        &self,
        key: &CacheKey,
    ) -> impl Iterator<Item = IndexFolder> + use<> {
        self.folders(&key.prefix()).into_iter().filter_map(IndexFolder::open_finished)
    }

    pub(in crate::store) fn create(&self, key: &CacheKey) -> Result<IndexFolder> {
        IndexFolder::create(&self.folder, key)
            .map_err(|cause| Error::cache(&self.folder, cause.kind()))
    }

    /// Lists the entries, the most recently used first.
    pub fn entries(&self) -> Vec<CacheEntry> {
        let mut entries: Vec<_> = self.folders("").into_iter().map(CacheEntry::inspect).collect();
        entries.sort_by_key(|entry| Reverse(entry.last_used));
        entries
    }

    /// Removes every entry that is not in use, and returns those.
    pub fn clear(&self) -> Result<Vec<CacheEntry>> {
        let mut unused = self.entries();
        unused.retain(|entry| !entry.in_use);
        for entry in &unused {
            remove_folder(&entry.folder).map_err(|cause| {
                let cause = format!("{} cannot be removed: {cause}.", entry.folder.display());
                Error::unusable(cause, "Check who owns it.")
            })?;
        }
        Ok(unused)
    }

    /// Removes what killed processes left, and this version's other indexes of the trace of `key`.
    /// Then evicts the least recently used, until `needed_bytes` more fit under the limit. Entries
    /// that are in use always stay.
    pub fn tidy(&self, key: &CacheKey, needed_bytes: u64) {
        let entries = self.remove_obsolete(key);
        let mut total_bytes = needed_bytes + entries.iter().map(|entry| entry.bytes).sum::<u64>();
        for entry in entries.iter().rev() {
            if total_bytes <= self.limit_bytes {
                break;
            }
            if !entry.in_use && remove_folder(&entry.folder).is_ok() {
                total_bytes -= entry.bytes;
            }
        }
    }

    /// Returns the entries that are left, the most recently used first.
    fn remove_obsolete(&self, key: &CacheKey) -> Vec<CacheEntry> {
        let trace = key.trace.to_string_lossy();
        let mut left = Vec::new();
        for entry in self.entries() {
            let is_replaced = entry.trace == trace && entry.is_of_this_version();
            let is_obsolete = !entry.in_use && (is_replaced || !entry.finished);
            if is_obsolete && remove_folder(&entry.folder).is_ok() {
                continue;
            }
            left.push(entry);
        }
        left
    }
}

#[cfg(test)]
mod tests {
    use super::super::folder::MANIFEST;
    use super::super::lock::LEASE_TIME;
    use super::super::lock::simulated::{FILE_SYSTEM, FileSystem};
    use super::*;
    use std::fs::File;
    use std::time::SystemTime;

    #[test]
    fn the_last_use_of_an_index_is_when_it_was_closed() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), limit_bytes: Cache::DEFAULT_LIMIT };
        let left_open = build(&cache, "opened first");
        drop(build(&cache, "opened later"));
        drop(left_open);
        let traces = Vec::from_iter(cache.entries().into_iter().map(|entry| entry.trace));
        assert_eq!(traces, ["opened first", "opened later"]);
    }

    fn key(trace: &str) -> CacheKey {
        CacheKey { trace: trace.into(), fingerprint: 0 }
    }

    fn build(cache: &Cache, trace: &str) -> IndexFolder {
        let index = cache.create(&key(trace)).unwrap();
        fs::write(index.path().join(MANIFEST), "").unwrap();
        index
    }

    fn sorted_traces(cache: &Cache) -> Vec<String> {
        let mut traces: Vec<_> = cache.entries().into_iter().map(|entry| entry.trace).collect();
        traces.sort();
        traces
    }

    fn check_that_only_unused_folders_are_removed(file_system: FileSystem) {
        FILE_SYSTEM.set(file_system);
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), limit_bytes: 0 };
        drop(build(&cache, "closed"));
        drop(build(&cache, "reopened"));
        let reopened = cache.find(&key("reopened")).next().unwrap();
        let just_built = build(&cache, "just built");
        let _building = cache.create(&key("building")).unwrap();

        cache.tidy(&key("just built"), 0);
        assert_eq!(sorted_traces(&cache), ["building", "just built", "reopened"]);

        drop(reopened);
        cache.clear().unwrap();
        assert_eq!(sorted_traces(&cache), ["building", "just built"]);

        drop(just_built);
        cache.tidy(&key("another"), 0);
        assert_eq!(sorted_traces(&cache), ["building"]);
    }

    #[test]
    fn only_unused_folders_are_removed_from_a_local_disk() {
        check_that_only_unused_folders_are_removed(FileSystem::Local);
    }

    #[test]
    fn only_unused_folders_are_removed_from_nfs() {
        check_that_only_unused_folders_are_removed(FileSystem::Nfs);
    }

    #[test]
    fn only_unused_folders_are_removed_where_locks_fail() {
        check_that_only_unused_folders_are_removed(FileSystem::WithoutLocks);
    }

    #[test]
    fn only_the_lease_of_another_process_expires() {
        FILE_SYSTEM.set(FileSystem::WithoutLocks);
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), limit_bytes: 0 };
        let own = build(&cache, "own");
        let other = build(&cache, "other").path().to_owned();
        fs::write(other.join("lease-of-another-process"), "").unwrap();
        cache.tidy(&key("own"), 0);
        assert_eq!(sorted_traces(&cache), ["other", "own"]);

        let long_ago = SystemTime::now() - 2 * LEASE_TIME;
        for folder in [own.path(), &other] {
            for file in fs::read_dir(folder).unwrap() {
                let file = File::options().write(true).open(file.unwrap().path()).unwrap();
                file.set_modified(long_ago).unwrap();
            }
        }
        cache.tidy(&key("own"), 0);
        assert_eq!(sorted_traces(&cache), ["own"]);
    }
}
