//! The one way to open a trace: unpack it, find its files, look in the cache, and build what is
//! missing.
//!
//! A trace whose clocks disagree has two indexes: one with the recorded times, from which the
//! repair is worked out, and one with the repaired times. Switching between them needs no import.
//!
//! Every process of the group runs this code. Rank 0 alone touches the cache, decides what to
//! build, and publishes the index.

use super::builder::{IndexBuilder, Times, events_per_interval};
use super::indexed::{IndexedTrace, TraceLocation};
use super::memory_needs;
use super::process_group::{ProcessGroup, Shard};
use crate::engine::session::{Options, Phase};
use crate::import::{self, ArchiveFormat, OpenContext, RetimedSource, Source, TraceFiles};
use crate::model::{Cancel, ClockRepair, Definitions, Diagnostics, Error, Result};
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

#[derive(Clone, Copy)]
enum Clocks {
    Recorded,
    Repaired,
}

/// The reader of a trace's files, with the diagnostics of its definitions.
struct Reader {
    source: Arc<dyn Source>,
    diagnostics: Diagnostics,
}

struct BuiltIndex {
    trace: Arc<IndexedTrace>,
    parallel_time: Duration,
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
    fn cache_key(&self, files: &TraceFiles, clocks: Clocks) -> CacheKey {
        let kernels = self.options.communication_kernels.iter();
        let recorded = kernels.fold(files.fingerprint, |hash, text| xxh64(text.as_bytes(), hash));
        let levels = self.options.level_counters.iter();
        let recorded = levels.fold(recorded, |hash, name| xxh64(name.as_bytes(), !hash));
        let fingerprint = match clocks {
            Clocks::Recorded => recorded,
            Clocks::Repaired => !recorded,
        };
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
        Unpacked::obtain(cache, &self.cache_key(archive, Clocks::Recorded), |folder| {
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

    /// Decides what to build, and builds it.
    fn ensure(&self, location: &TraceLocation) -> Result<EnsuredIndex> {
        let mut trace = self.group.on_root(|| self.find_cached(location))?.flatten();
        let mut reader = None;
        let mut parallel_time = None;

        let is_cached = self.group.broadcast(Some(trace.is_some()))? == Some(true);
        if !is_cached {
            let reader = reader.insert(self.open_reader(location)?);
            let built = self.build_recorded(location, reader)?;
            trace = Some(built.trace);
            parallel_time = Some(built.parallel_time);
        }

        let wanted_repair = trace.as_deref().and_then(|trace| self.wanted_repair(trace));
        if let Some(repair) = self.group.broadcast(wanted_repair)? {
            // The recorded times stay on screen until the repaired index is finished.
            let report = |share| self.report(trace.as_ref(), Phase::Repairing, share);
            report(0.0);
            let reader = match reader {
                Some(reader) => reader,
                None => self.open_reader(location)?,
            };
            let built = self.build_repaired(location, reader, &repair, &report)?;
            trace = Some(built.trace);
            parallel_time = Some(parallel_time.unwrap_or_default() + built.parallel_time);
        }

        let trace = if self.group.rank() == 0 { trace } else { None };
        self.report(trace.as_ref(), Phase::Done, 1.0);
        Ok(EnsuredIndex { trace, parallel_time })
    }

    fn report(&self, trace: Option<&Arc<IndexedTrace>>, phase: Phase, share: f32) {
        if let Some(trace) = trace {
            self.observer.progress(trace, phase, share);
        }
    }

    /// Returns the cached index that is nearest to what the options ask for.
    fn find_cached(&self, location: &TraceLocation) -> Result<Option<Arc<IndexedTrace>>> {
        let open =
            |clocks| Index::open(&self.options.cache, &self.cache_key(&location.files, clocks));
        let mut index = None;
        if self.options.repairs_clocks {
            index = open(Clocks::Repaired)?;
        }
        if index.is_none() {
            index = open(Clocks::Recorded)?;
        }
        Ok(index.map(|index| Arc::new(IndexedTrace::new(location.clone(), index))))
    }

    /// Returns the repair that is still to be applied, if any.
    fn wanted_repair(&self, trace: &IndexedTrace) -> Option<ClockRepair> {
        let repair = trace.repair()?;
        if self.options.repairs_clocks && !repair.is_applied { Some(repair.clone()) } else { None }
    }

    fn open_reader(&self, location: &TraceLocation) -> Result<Reader> {
        let mut diagnostics = Diagnostics::default();
        let progress = |share| self.observer.opening(share);
        let open_context = self.open_context(&progress);
        let source =
            self.pool.install(|| import::open(&location.files, &mut diagnostics, open_context));
        let kernels = &self.options.communication_kernels;
        let source = source.and_then(|source| import::with_communication_kernels(source, kernels));
        let source = self.group.all_succeed(source)?;
        Ok(Reader { source, diagnostics })
    }

    /// The index answers queries while it is built.
    fn build_recorded(&self, location: &TraceLocation, reader: &Reader) -> Result<BuiltIndex> {
        self.build(location, reader, None, &|trace, phase, share| {
            self.observer.progress(trace, phase, share)
        })
    }

    fn build_repaired(
        &self,
        location: &TraceLocation,
        recorded: Reader,
        repair: &ClockRepair,
        report: &dyn Fn(f32),
    ) -> Result<BuiltIndex> {
        let source = Arc::new(RetimedSource::new(recorded.source, repair));
        let reader = Reader { source, diagnostics: recorded.diagnostics };
        self.build(location, &reader, Some(repair), &|_, _, share| report(share))
    }

    /// `repair` is the one that the reader applies.
    fn build(
        &self,
        location: &TraceLocation,
        reader: &Reader,
        repair: Option<&ClockRepair>,
        report: &dyn Fn(&Arc<IndexedTrace>, Phase, f32),
    ) -> Result<BuiltIndex> {
        let Options { cache, budget, .. } = self.options;
        let budget = memory_needs::for_indexing(*budget, reader.source.definitions());
        let budget = self.group.all_succeed(budget)?;
        let files = &location.files;
        let clocks = if repair.is_some() { Clocks::Repaired } else { Clocks::Recorded };
        let key = self.cache_key(files, clocks);
        let shard = Shard::new(self.group, budget.threads)?;

        let expected_bytes = files.bytes / TRACE_BYTES_PER_INDEX_BYTE;
        let index = self.create_index(&key, reader.source.definitions(), &shard, expected_bytes)?;
        let trace = IndexedTrace::new(location.clone(), index).with_source(reader.source.clone());
        let trace = Arc::new(trace);
        report(&trace, Phase::Reading, 0.0);

        let builder = IndexBuilder {
            source: reader.source.as_ref(),
            index: &trace.index,
            files,
            budget,
            cancel: self.cancel,
            times: repair.map_or(Times::Recorded, Times::Repaired),
            events_per_interval: events_per_interval(files),
            shard: &shard,
            report: &|phase, share| report(&trace, phase, share),
        };
        let parallel_time = self.group.all_succeed(builder.build(reader.diagnostics.clone()))?;
        if self.group.rank() == 0 {
            cache.tidy(&key, 0);
        }
        Ok(BuiltIndex { trace, parallel_time })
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
