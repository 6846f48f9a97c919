//! One trace's index: readable while it is built, and published by its manifest.
//!
//! Its folder holds the segments, any layers, and `Manifest` as a checked file. The manifest is
//! written last and renamed into place, so a folder without one is unfinished.
//!
//! If the trace's clocks need a repair, the folder has a second manifest, for the repaired times.
//! Both refer to the same segments, and each has layers of its own.

use super::cache::{Cache, CacheKey, IndexFolder, MANIFEST};
use super::disk::{
    LayerDraft, Segments, is_damage, open_layer, read_checked, read_error, write_checked,
};
use super::lane::{LaneIndex, LaneInfo, LaneReader};
use super::links::LinkIndex;
use crate::model::{
    ClockRepair, Definitions, Diagnostics, Error, Group, LaneId, LaneKind, RegionRole, Result,
    Span, Time,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::{fs, io};

const REPAIRED_MANIFEST: &str = "manifest-repaired";

#[derive(Serialize, Deserialize)]
struct Manifest<'a> {
    segment_bytes: Vec<u64>,
    definitions: Arc<Definitions>,
    lanes: Vec<Arc<LaneIndex>>,
    links: Cow<'a, LinkIndex>,
    diagnostics: Cow<'a, Diagnostics>,
}

/// The parts of an index that are known only when the import has ended.
struct Finished {
    links: LinkIndex,
    diagnostics: Diagnostics,
    end: Time,
}

pub(crate) struct Index {
    pub definitions: Arc<Definitions>,
    /// The group of each region.
    pub groups: Vec<Group>,
    /// The role of each region.
    pub roles: Vec<RegionRole>,
    pub segments: Arc<Segments>,
    /// During import, each lane is replaced by ever longer snapshots.
    lanes: Vec<RwLock<Arc<LaneIndex>>>,
    finished: OnceLock<Finished>,
    pub has_repaired_clocks: bool,
    /// It is the last field, so that the segments are closed before an unfinished folder is
    /// removed.
    folder: Arc<IndexFolder>,
}

impl Index {
    /// Creates an index with empty lanes, and a segment for each of the `workers`.
    pub fn create(
        cache: &Cache,
        key: &CacheKey,
        definitions: &Arc<Definitions>,
        workers: usize,
    ) -> Result<Index> {
        let folder = cache.create(key)?;
        let segments = Segments::create(folder.path(), workers)?;
        Ok(Index::empty(definitions, Arc::new(segments), Arc::new(folder)))
    }

    /// Opens an index that another process has created in `folder`, to build it together.
    pub fn join(folder: &Path, definitions: &Arc<Definitions>, workers: usize) -> Result<Index> {
        let segments = Segments::join(folder, workers)?;
        let folder = IndexFolder::of_another_process(folder);
        Ok(Index::empty(definitions, Arc::new(segments), Arc::new(folder)))
    }

    /// Returns an index with empty lanes in the same files, which is to get the repaired times.
    pub fn for_repair(&self, repair: &ClockRepair) -> Index {
        let definitions = repair.apply_to_definitions(&self.definitions);
        let empty = Index::empty(&definitions, self.segments.clone(), self.folder.clone());
        Index { has_repaired_clocks: true, ..empty }
    }

    fn empty(
        definitions: &Arc<Definitions>,
        segments: Arc<Segments>,
        folder: Arc<IndexFolder>,
    ) -> Index {
        let empty_lane = Arc::new(LaneIndex::default());
        Index {
            definitions: definitions.clone(),
            groups: definitions.groups(),
            roles: definitions.roles(),
            segments,
            lanes: definitions.lanes.iter().map(|_| RwLock::new(empty_lane.clone())).collect(),
            finished: OnceLock::new(),
            has_repaired_clocks: false,
            folder,
        }
    }

    /// Opens the finished index for `key`, if there is a sound one. Damaged ones are discarded.
    pub fn open(cache: &Cache, key: &CacheKey) -> Result<Option<Index>> {
        Index::open_with_clocks(cache, key, false)
    }

    /// Like `open`. With `repairs_clocks` it has the repaired times, if the clocks need a repair.
    pub fn open_with_clocks(
        cache: &Cache,
        key: &CacheKey,
        repairs_clocks: bool,
    ) -> Result<Option<Index>> {
        for folder in cache.find(key) {
            match read_published(folder.path(), repairs_clocks) {
                Ok((manifest, segments)) => {
                    return Ok(Some(Index::from_manifest(manifest, segments, folder)));
                }
                Err(cause) if is_damage(&cause) => folder.discard(),
                // It is another user's.
                Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {}
                Err(cause) => return Err(read_error(folder.path(), cause)),
            }
        }
        Ok(None)
    }

    fn from_manifest(manifest: Manifest, segments: Segments, folder: IndexFolder) -> Index {
        let has_repaired_clocks =
            manifest.links.repair.as_ref().is_some_and(|repair| repair.is_applied);
        let finished = Finished {
            links: manifest.links.into_owned(),
            diagnostics: manifest.diagnostics.into_owned(),
            end: end_of(manifest.lanes.iter().map(|lane| lane.info)),
        };
        Index {
            groups: manifest.definitions.groups(),
            roles: manifest.definitions.roles(),
            definitions: manifest.definitions,
            segments: Arc::new(segments),
            lanes: manifest.lanes.into_iter().map(RwLock::new).collect(),
            finished: OnceLock::from(finished),
            has_repaired_clocks,
            folder: Arc::new(folder),
        }
    }

    /// Completes the index for this process alone.
    pub fn finish(&self, mut links: LinkIndex, diagnostics: Diagnostics) {
        links.arrange_windows();
        let end = self.end();
        self.finished.get_or_init(|| Finished { links, diagnostics, end });
    }

    /// Writes the manifest of the finished index, whose segments must be complete. That of the
    /// recorded times lets other processes find the folder, so that of a repair must come first.
    pub fn publish(&self) -> Result<()> {
        let finished = self.finished.get();
        let finished = finished.ok_or_else(|| Error::Internal("the index is unfinished".into()))?;
        self.write_manifest(finished).map_err(|cause| Error::cache(self.folder(), cause))
    }

    fn write_manifest(&self, finished: &Finished) -> io::Result<()> {
        let manifest = Manifest {
            segment_bytes: self.segments.sizes()?,
            definitions: self.definitions.clone(),
            lanes: self.lane_indexes().collect(),
            links: Cow::Borrowed(&finished.links),
            diagnostics: Cow::Borrowed(&finished.diagnostics),
        };
        if self.has_repaired_clocks {
            return write_checked(&self.folder().join(REPAIRED_MANIFEST), &manifest);
        }
        let draft = self.folder().join("manifest.draft");
        write_checked(&draft, &manifest)?;
        self.folder.finish(&draft)
    }

    /// Withdraws a damaged index, so that the next opening builds a new one.
    pub fn discard(&self) {
        self.folder.discard();
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Returns the size on disk, with all layers.
    pub fn bytes(&self) -> u64 {
        self.folder.bytes()
    }
}

/// Lanes and links.
impl Index {
    pub fn lane(&self, lane: LaneId) -> LaneReader<'_> {
        LaneReader::new(self.lane_index(lane), &self.segments)
    }

    pub fn lane_index(&self, lane: LaneId) -> Arc<LaneIndex> {
        self.lanes[lane.index()].read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set_lane(&self, lane: LaneId, index: LaneIndex) {
        *self.lanes[lane.index()].write().unwrap_or_else(PoisonError::into_inner) = Arc::new(index);
    }

    fn lane_indexes(&self) -> impl Iterator<Item = Arc<LaneIndex>> {
        (0..self.lanes.len() as u32).map(|lane| self.lane_index(LaneId(lane)))
    }

    pub fn lane_infos(&self) -> Vec<LaneInfo> {
        self.lane_indexes().map(|lane| lane.info).collect()
    }

    /// Returns the time of the last event.
    pub fn end(&self) -> Time {
        match self.finished.get() {
            Some(finished) => finished.end,
            None => end_of(self.lane_indexes().map(|lane| lane.info)),
        }
    }

    /// Returns the time from a lane's first kernel or copy to its last, once the index is finished.
    pub fn gpu_work(&self, lane: LaneId) -> Option<Span> {
        self.links()?.gpu_work.get(&lane).copied()
    }

    /// Returns the lane by whose time outside communication a rank is judged: its main thread, or a
    /// stream that communicates for longer than that.
    pub fn communicating_lane(&self, main: LaneId) -> LaneId {
        let lanes =
            self.definitions.processes[self.definitions.lane(main).rank.index()].lanes.iter();
        let lanes = lanes
            .filter(|&lane| lane == main || self.definitions.lane(lane).kind == LaneKind::Stream);
        lanes.rev().max_by_key(|&lane| self.lane(lane).info().mpi_ns).unwrap_or(main)
    }

    /// Returns `None` until the index is finished.
    pub fn links(&self) -> Option<&LinkIndex> {
        self.finished.get().map(|finished| &finished.links)
    }

    /// Returns `None` until the index is finished.
    pub fn diagnostics(&self) -> Option<&Diagnostics> {
        self.finished.get().map(|finished| &finished.diagnostics)
    }
}

/// Layers and scratch files.
impl Index {
    /// Returns the folder for a result that depends on the times.
    pub fn subfolder(&self, name: &str) -> PathBuf {
        self.folder().join(self.subfolder_name(name))
    }

    fn subfolder_name(&self, name: &str) -> String {
        if self.has_repaired_clocks { format!("repaired-{name}") } else { name.into() }
    }

    /// Starts to build the layer `name`.
    pub fn draft(&self, name: &str, writers: usize) -> Result<LayerDraft> {
        LayerDraft::create(self.folder(), &self.subfolder_name(name), writers)
    }

    /// Returns the root value and the segments of the layer `name`, if it has been built.
    pub fn layer<T: DeserializeOwned>(&self, name: &str) -> Option<(T, Segments)> {
        open_layer(&self.subfolder(name))
    }

    /// Creates temporary segments beside the index. If that is in somebody else's cache, they go to
    /// the system's temporary folder.
    pub fn scratch(&self, workers: usize) -> Result<Segments> {
        Segments::scratch(self.folder(), workers)
            .or_else(|_| Segments::scratch(&std::env::temp_dir(), workers))
    }

    /// Creates temporary segments with names, for processes that build one index together.
    pub fn make_shared_scratch(&self, workers: usize) -> Result<()> {
        let folder = self.shared_scratch_folder();
        fs::create_dir(&folder).map_err(|cause| Error::cache(&folder, cause))?;
        Segments::create(&folder, workers)?;
        Ok(())
    }

    /// Opens the segments that `make_shared_scratch` has created, in any of the processes.
    pub fn shared_scratch(&self) -> Result<Segments> {
        Segments::join(&self.shared_scratch_folder(), self.segments.count())
    }

    pub fn remove_shared_scratch(&self) {
        fs::remove_dir_all(self.shared_scratch_folder()).ok();
    }

    fn shared_scratch_folder(&self) -> PathBuf {
        self.folder().join("scratch")
    }
}

fn end_of(lanes: impl Iterator<Item = LaneInfo>) -> Time {
    lanes.filter_map(|lane| lane.lifetime).map(|(_, last)| last).max().unwrap_or_default()
}

fn read_published(
    folder: &Path,
    repairs_clocks: bool,
) -> io::Result<(Manifest<'static>, Segments)> {
    let mut manifest: Manifest = read_checked(&folder.join(MANIFEST))?;
    if repairs_clocks && manifest.links.repair.is_some() {
        drop(manifest);
        manifest = read_checked(&folder.join(REPAIRED_MANIFEST))?;
    }
    let segments = Segments::open_published(folder, &manifest.segment_bytes)?;
    Ok((manifest, segments))
}
