//! The one way to open a trace: unpack it, find its files, look in the cache, and build what is
//! missing.
//!
//! Every process of the group runs this code. Rank 0 alone touches the cache, decides what to
//! build, and publishes the index.

use super::builder::{IndexBuilder, events_per_interval};
use super::indexed::{IndexedTrace, TraceLocation};
use super::memory_needs;
use super::process_group::{ProcessGroup, Shard};
use crate::engine::session::{Options, Phase};
use crate::import::{self, ArchiveFormat, OpenContext, Source, TraceFiles};
use crate::model::{Cancel, Definitions, Diagnostics, Error, Result};
use crate::store::{CacheKey, Index, Unpacked};
use rayon::ThreadPool;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use xxhash_rust::xxh64::xxh64;

/// An index is expected to be this many times smaller than its trace.
const TRACE_BYTES_PER_INDEX_BYTE: u64 = 3;

/// Is told how the opening of a trace goes.
pub(crate) trait BuildObserver: Sync {
    /// Is given the share that is done of the work before there is any index.
    fn opening(&self, share: f32);

    /// Is given the index that can answer queries at present, and how far the import is.
    fn progress(&self, trace: &Arc<IndexedTrace>, phase: Phase, share: f32);
}

pub(crate) struct BuildContext<'a> {
    pub options: &'a Options,
    pub group: &'a dyn ProcessGroup,
    pub observer: &'a dyn BuildObserver,
    /// For finding the trace's files and reading their definitions.
    pub pool: &'a ThreadPool,
    pub cancel: &'a Cancel,
}

pub(crate) struct EnsuredIndex {
    /// Only rank 0 gets the finished index.
    pub trace: Option<Arc<IndexedTrace>>,
    /// The time of the work that was divided among the processes. `None` if nothing was built.
    #[cfg_attr(not(feature = "mpi"), expect(dead_code))]
    pub parallel_time: Option<Duration>,
}

/// Returns the finished index of the trace at `path`, from the cache or newly built.
pub(crate) fn ensure_index(path: &Path, context: &BuildContext) -> Result<EnsuredIndex> {
    if let Some(format) = ArchiveFormat::of(path) {
        return context.ensure_for_archive(path, format);
    }
    let files = context.pool.install(|| import::locate(path));
    let files = context.same_on_all_processes(files)?;
    context.ensure(&TraceLocation::from(files))
}

/// Makes an error name the archive, because the user never sees the folder that it is unpacked to.
fn naming_archive(error: Error, folder: &Path, archive: &Path) -> Error {
    match error {
        Error::Unusable { cause, advice } => {
            let cause = cause.replace(&*folder.to_string_lossy(), &archive.to_string_lossy());
            Error::Unusable { cause, advice }
        }
        other => other,
    }
}

impl BuildContext<'_> {
    fn cache_key(&self, files: &TraceFiles) -> CacheKey {
        let kernels = self.options.communication_kernels.iter();
        let hash = kernels.fold(files.fingerprint, |hash, text| xxh64(text.as_bytes(), hash));
        let levels = self.options.level_counters.iter();
        let fingerprint = levels.fold(hash, |hash, name| xxh64(name.as_bytes(), !hash));
        CacheKey { trace: files.path.clone(), fingerprint }
    }

    fn ensure_for_archive(&self, path: &Path, format: ArchiveFormat) -> Result<EnsuredIndex> {
        let full_path = dunce::canonicalize(path).map_err(|cause| Error::unreadable(path, cause));
        let archive = TraceFiles::at(self.group.all_succeed(full_path)?);
        let unpacked = self.group.on_root(|| self.unpack(path, format, &archive))?;
        let folder = self.group.broadcast(unpacked.as_ref().map(Unpacked::files))?;
        let folder = dunce::canonicalize(folder.unwrap_or_default());
        let folder = folder.map_err(|cause| Error::cache(&self.options.cache.folder, cause.kind()));
        let folder = self.group.all_succeed(folder)?;

        let ensured =
            self.same_on_all_processes(import::locate_within(&folder)).and_then(|files| {
                let unpacked = unpacked.map(Arc::new);
                self.ensure(&TraceLocation { files, shown_path: archive.path, _unpacked: unpacked })
            });
        ensured.map_err(|error| naming_archive(error, &folder, path))
    }

    /// Unpacks an archive into the cache, unless it is there already.
    fn unpack(&self, path: &Path, format: ArchiveFormat, archive: &TraceFiles) -> Result<Unpacked> {
        let cache = &self.options.cache;
        let progress = |share| self.observer.opening(share);
        let open_context = self.open_context(&progress);
        Unpacked::obtain(cache, &self.cache_key(archive), |folder| {
            import::unpack(path, format, folder, cache.limit_bytes, open_context)
        })
    }

    fn open_context<'a>(&'a self, progress: &'a (dyn Fn(f32) + Sync)) -> OpenContext<'a> {
        let Options { cache, budget, .. } = self.options;
        OpenContext {
            level_counters: &self.options.level_counters,
            cancel: self.cancel,
            progress,
            scratch_folder: &cache.folder,
            budget: *budget,
        }
    }

    /// Returns this process's files, if all processes have found files of the same size.
    fn same_on_all_processes(&self, files: Result<TraceFiles>) -> Result<TraceFiles> {
        let files = self.group.all_succeed(files)?;
        let sizes = self.group.all_gather_results(Ok(files.bytes))?;
        if sizes.iter().any(|&bytes| bytes != files.bytes) {
            return Err(Error::unusable(
                "The processes see different files at that path.",
                "Put the trace on a file system that all nodes share.",
            ));
        }
        Ok(files)
    }

    /// Finds the index in the cache, or builds it.
    fn ensure(&self, location: &TraceLocation) -> Result<EnsuredIndex> {
        let cached = self.group.on_root(|| self.find_cached(location))?.flatten();
        let is_cached = self.group.broadcast(Some(cached.is_some()))? == Some(true);
        let ensured = if is_cached {
            EnsuredIndex { trace: cached, parallel_time: None }
        } else {
            self.build(location)?
        };
        if let Some(trace) = &ensured.trace {
            self.observer.progress(trace, Phase::Done, 1.0);
        }
        Ok(ensured)
    }

    fn find_cached(&self, location: &TraceLocation) -> Result<Option<Arc<IndexedTrace>>> {
        let Options { cache, repairs_clocks, .. } = self.options;
        let key = self.cache_key(&location.files);
        let index = Index::open_with_clocks(cache, &key, *repairs_clocks)?;
        Ok(index.map(|index| Arc::new(IndexedTrace::new(location.clone(), index))))
    }

    fn open_source(
        &self,
        location: &TraceLocation,
        diagnostics: &mut Diagnostics,
    ) -> Result<Arc<dyn Source>> {
        let progress = |share| self.observer.opening(share);
        let open_context = self.open_context(&progress);
        let source = self.pool.install(|| import::open(&location.files, diagnostics, open_context));
        let kernels = &self.options.communication_kernels;
        let source = source.and_then(|source| import::with_communication_kernels(source, kernels));
        self.group.all_succeed(source)
    }

    /// The index answers queries while it is built, in the recorded times.
    fn build(&self, location: &TraceLocation) -> Result<EnsuredIndex> {
        let mut diagnostics = Diagnostics::default();
        let source = self.open_source(location, &mut diagnostics)?;
        let Options { cache, budget, .. } = self.options;
        let budget = memory_needs::for_indexing(*budget, source.definitions());
        let budget = self.group.all_succeed(budget)?;
        let files = &location.files;
        let key = self.cache_key(files);
        let shard = Shard::new(self.group, budget.threads)?;

        let expected_bytes = files.bytes / TRACE_BYTES_PER_INDEX_BYTE;
        let index = self.create_index(&key, source.definitions(), &shard, expected_bytes)?;
        let trace = IndexedTrace::new(location.clone(), index).with_source(source.clone());
        let mut trace = Arc::new(trace);
        self.observer.progress(&trace, Phase::Reading, 0.0);

        let builder = IndexBuilder {
            source: source.as_ref(),
            index: &trace.index,
            files,
            budget,
            cancel: self.cancel,
            checks_clocks: true,
            events_per_interval: events_per_interval(files),
            shard: &shard,
            report: &|phase, share| self.observer.progress(&trace, phase, share),
        };
        let built = self.group.all_succeed(builder.build(diagnostics))?;
        let parallel_time = Some(built.parallel_time);
        if self.group.rank() != 0 {
            return Ok(EnsuredIndex { trace: None, parallel_time });
        }
        cache.tidy(&key, 0);
        if let Some(index) = built.repaired.filter(|_| self.options.repairs_clocks) {
            trace = Arc::new(IndexedTrace::new(location.clone(), index).with_source(source));
        }
        Ok(EnsuredIndex { trace: Some(trace), parallel_time })
    }

    /// Rank 0 makes room in the cache and creates the index's folder. The others then open it.
    fn create_index(
        &self,
        key: &CacheKey,
        definitions: &Arc<Definitions>,
        shard: &Shard,
        expected_bytes: u64,
    ) -> Result<Index> {
        let cache = &self.options.cache;
        let created = self.group.on_root(|| {
            cache.tidy(key, expected_bytes);
            let index = Index::create(cache, key, definitions, shard.segment_count)?;
            if shard.is_shared() {
                index.make_shared_scratch(shard.segment_count)?;
            }
            Ok(index)
        })?;
        let folder = created.as_ref().map(|index| index.folder().to_owned());
        let folder = self.group.broadcast(folder)?.unwrap_or_default();
        let index = match created {
            Some(index) => Ok(index),
            None => Index::join(&folder, definitions, shard.segment_count),
        };
        self.group.all_succeed(index)
    }
}
