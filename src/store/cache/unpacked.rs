//! The files of a packed trace, as an entry of the cache. It is listed and evicted like an index.

use super::directory::Cache;
use super::folder::IndexFolder;
use super::key::CacheKey;
use crate::model::{Error, Result};
use std::fs;
use std::path::{Path, PathBuf};

/// Keeps the unpacked files from being evicted.
pub(crate) struct Unpacked {
    folder: IndexFolder,
}

impl Unpacked {
    /// Finds the files for `key` in the cache, or else has `unpack` write them to a new folder.
    pub fn obtain(
        cache: &Cache,
        key: &CacheKey,
        unpack: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Unpacked> {
        if let Some(folder) = cache.find(key).next() {
            return Ok(Unpacked { folder });
        }
        cache.tidy(key, 0);
        let unpacked = Unpacked { folder: cache.create(key)? };
        unpack(&unpacked.files())?;
        // An empty manifest is enough to mark the folder as finished.
        let draft = unpacked.folder.path().join("manifest.draft");
        fs::write(&draft, "")
            .and_then(|()| unpacked.folder.finish(&draft))
            .map_err(|cause| Error::cache(&cache.folder, cause.kind()))?;
        Ok(unpacked)
    }

    /// Returns the folder that holds the files.
    pub fn files(&self) -> PathBuf {
        self.folder.path().join("files")
    }
}
