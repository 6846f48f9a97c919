//! The names of the folders in the cache: `VERSION-PATH-FILES-RANDOM.ranklane-index`.
//!
//! - `VERSION` is the CRC-32 of `MAGIC`, so that releases can share a cache.
//! - `PATH` is the XXH64 of the trace's path.
//! - `FILES` is the fingerprint of the trace's files.
//! - `RANDOM` keeps two builders of the same index apart.
//!
//! The hashes are specified, so every build of a release finds the same folder.

use crate::store::disk::MAGIC;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh64::xxh64;

/// Only folders with this suffix are ever removed, so any folder can serve as the cache.
pub(super) const FOLDER_SUFFIX: &str = ".ranklane-index";

/// Identifies a trace, in one state of its files.
pub(crate) struct CacheKey {
    pub trace: PathBuf,
    pub fingerprint: u64,
}

impl CacheKey {
    /// Returns how the names of this key's folders begin.
    pub(super) fn prefix(&self) -> String {
        let path_hash = xxh64(self.trace.to_string_lossy().as_bytes(), 0);
        format!("{}{path_hash:016x}-{:016x}-", version_prefix(), self.fingerprint)
    }
}

/// Returns whether two folders of the cache have names that differ only in `RANDOM`.
pub(super) fn has_same_key(a: &Path, b: &Path) -> bool {
    fn key_of(folder: &Path) -> Option<&str> {
        let name = folder.file_name()?.to_str()?.strip_suffix(FOLDER_SUFFIX)?;
        Some(name.rsplit_once('-')?.0)
    }
    key_of(a).is_some() && key_of(a) == key_of(b)
}

/// Returns how the names of all folders of this version begin.
pub(super) fn version_prefix() -> String {
    format!("{:08x}-", crc32fast::hash(MAGIC))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected hash comes from the reference implementation of XXH64.
    #[test]
    fn every_build_gives_a_trace_the_same_folder_name() {
        let key = CacheKey { trace: "/scratch/run42/traces.otf2".into(), fingerprint: 0xabc };
        assert!(key.prefix().ends_with("3b8a1a123225c482-0000000000000abc-"), "{}", key.prefix());
    }
}
