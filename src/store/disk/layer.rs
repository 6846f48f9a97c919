//! Layers: results that are computed from a finished index, and kept in a folder inside it.
//!
//! The folder holds segments and a checked file `root`, with their sizes and the layer's own root
//! value. It is built as a draft and renamed into place, so a layer is either whole or absent.

use super::checked_file::{read_checked, write_checked};
use super::segment::{Segments, is_damage};
use crate::model::{Error, Result};
use crate::store::unfinished::Unfinished;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};
use tempfile::TempDir;

const ROOT_FILE: &str = "root";
/// A builder writes all the time, so a draft that is idle this long was left by a killed one.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// A layer that is being built. Dropping it removes its folder.
pub(crate) struct LayerDraft {
    pub segments: Segments,
    folder: TempDir,
    published_folder: PathBuf,
    _unfinished: Unfinished,
}

impl LayerDraft {
    /// Starts the layer `name`. If the index is in somebody else's cache, the draft is made in the
    /// system's temporary folder, and serves this process only.
    pub(in crate::store) fn create(
        index_folder: &Path,
        name: &str,
        writers: usize,
    ) -> Result<LayerDraft> {
        let prefix = format!("{name}-draft-");
        remove_abandoned_drafts(index_folder, &prefix);
        let folder = TempDir::with_prefix_in(&prefix, index_folder)
            .or_else(|_| TempDir::with_prefix(&prefix))
            .map_err(|cause| Error::cache(index_folder, cause.kind()))?;
        let _unfinished = Unfinished::new(folder.path());
        let segments = Segments::create(folder.path(), writers)?;
        Ok(LayerDraft { segments, folder, published_folder: index_folder.join(name), _unfinished })
    }

    #[cfg(feature = "mpi")]
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Opens the segments of a draft that another process has made.
    #[cfg(feature = "mpi")]
    pub fn join(folder: &Path, writers: usize) -> Result<Segments> {
        Segments::join(folder, writers)
    }

    /// Stores `root`, and moves the layer into place. The writers must have been flushed.
    pub fn publish(self, root: &impl Serialize) -> Result<Segments> {
        self.write_root(root).map_err(|cause| Error::cache(self.folder.path(), cause))?;
        // This fails if another builder was first. The open files stay readable all the same.
        fs::rename(self.folder.path(), &self.published_folder).ok();
        Ok(self.segments)
    }

    fn write_root(&self, root: &impl Serialize) -> io::Result<()> {
        let sizes = self.segments.sizes()?;
        write_checked(&self.folder.path().join(ROOT_FILE), &(sizes, root))
    }
}

fn remove_abandoned_drafts(index_folder: &Path, prefix: &str) {
    let Ok(entries) = fs::read_dir(index_folder) else { return };
    for entry in entries.flatten() {
        let is_draft = entry.file_name().to_string_lossy().starts_with(prefix);
        if is_draft && idle_time(&entry.path()).is_some_and(|idle| idle > ABANDONED_AFTER) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

/// Returns the time since any file in `folder` was last written.
fn idle_time(folder: &Path) -> Option<Duration> {
    let age = |file: fs::DirEntry| file.metadata().ok()?.modified().ok()?.elapsed().ok();
    fs::read_dir(folder).ok()?.flatten().filter_map(age).min()
}

/// Returns the root value and the segments of the layer in `folder`, if it can be read.
pub(in crate::store) fn open_layer<T: DeserializeOwned>(folder: &Path) -> Option<(T, Segments)> {
    if !folder.is_dir() {
        return None;
    }
    let layer = read_layer(folder);
    if layer.as_ref().is_err_and(is_damage) {
        // It would be in the way of its replacement.
        fs::remove_dir_all(folder).ok();
    }
    layer.ok()
}

fn read_layer<T: DeserializeOwned>(folder: &Path) -> io::Result<(T, Segments)> {
    let (sizes, root): (Vec<u64>, T) = read_checked(&folder.join(ROOT_FILE))?;
    Ok((root, Segments::open_published(folder, &sizes)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_is_removed_for_damage_but_not_for_a_failed_read() {
        let index = tempfile::tempdir().unwrap();
        LayerDraft::create(index.path(), "layer", 1).unwrap().publish(&7u32).unwrap();
        let folder = index.path().join("layer");
        assert!(matches!(open_layer(&folder), Some((7u32, _))));

        // Reading a folder fails, but not in a way that shows damage.
        let root = folder.join(ROOT_FILE);
        fs::remove_file(&root).unwrap();
        fs::create_dir(&root).unwrap();
        assert!(open_layer::<u32>(&folder).is_none());
        assert!(folder.exists());

        fs::remove_dir(&root).unwrap();
        fs::write(&root, "garbage").unwrap();
        assert!(open_layer::<u32>(&folder).is_none());
        assert!(!folder.exists());
    }
}
