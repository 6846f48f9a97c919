//! Reads the files of a run in parallel, and joins them.

use super::file::{Reading, TraceFile};
use super::gloo::Gloo;
use super::joining::{CommEvents, Joiner};
use super::lanes::{define_counters, define_lanes, define_regions};
use super::nccl;
use super::ranks::Ranks;
use super::trace::{EventTrace, OpenFile};
use crate::import::OpenContext;
use crate::model::{Definitions, DiagnosticKind, Diagnostics, Error, Result, Time};
use crate::store::Segments;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

pub(super) fn open(
    main_path: &Path,
    paths: &[PathBuf],
    total_bytes: u64,
    diagnostics: &mut Diagnostics,
    context: OpenContext,
) -> Result<EventTrace> {
    let folder = context.scratch_folder;
    std::fs::create_dir_all(folder).map_err(|cause| Error::cache(folder, cause.kind()))?;
    let scratch = Segments::scratch(folder, context.budget.threads.min(paths.len()))?;
    let mut files = read_files(paths, total_bytes, &scratch, context)?;
    for file in &mut files {
        diagnostics.merge(std::mem::take(&mut file.contents.diagnostics));
    }
    let ranks = Ranks::find(main_path, &files, diagnostics)?;
    let (origin_ns, end) = extent_of(&files)?;
    let gloo: Result<Vec<Gloo>> =
        files.par_iter_mut().map(|file| Gloo::find(file, &scratch)).collect();
    let mut gloo = gloo?;

    let mut definitions = Definitions::new();
    definitions.format = "trace-event".into();
    if files.iter().any(TraceFile::is_pytorchs) {
        definitions.creator = "PyTorch".into();
    }
    let lanes = define_lanes(&files, &ranks, &mut definitions)?;
    let regions = define_regions(&files, &mut definitions)?;
    let counters = define_counters(&files, &mut definitions);
    definitions.has_torch_ranks = ranks.are_pytorchs;
    definitions.has_mpi = definitions.regions.iter().any(|region| region.name.starts_with("MPI_"));

    let events = files.iter().map(|_| CommEvents::default()).collect();
    let joiner = Joiner {
        files: &files,
        ranks: &ranks,
        origin_ns,
        definitions: &mut definitions,
        diagnostics,
        events,
        comms: BTreeMap::new(),
    };
    let comm_events = join(joiner, &mut gloo);
    definitions.has_equal_steps = has_equal_steps(&files, diagnostics);

    let mut open_files = Vec::new();
    let parts = regions.into_iter().zip(counters).zip(comm_events).zip(gloo);
    for (mut file, (((regions, counters), comm_events), gloo)) in files.into_iter().zip(parts) {
        for wait in gloo.waits.values().flatten() {
            diagnostics.report(DiagnosticKind::InferredWaits, || file.name_of(wait).text.clone());
        }
        file.contents.notes = Default::default();
        let shift_ns = file.contents.header.base_ns - origin_ns;
        let inferred_calls = gloo.waits;
        open_files.push(OpenFile {
            file,
            shift_ns,
            regions,
            counters,
            comm_events,
            inferred_calls,
        });
    }
    Ok(EventTrace { definitions: Arc::new(definitions), files: open_files, lanes, scratch, end })
}

/// Where no steps are marked, a file that lacks some shows by its missing operations.
fn has_equal_steps(files: &[TraceFile], diagnostics: &Diagnostics) -> bool {
    let steps = |file: &TraceFile| Vec::from_iter(file.contents.notes.steps.values().copied());
    let first_steps = files.first().map(steps).unwrap_or_default();
    let lacks_partners =
        diagnostics.iter().any(|found| found.kind == DiagnosticKind::UncertainMatch);
    files.iter().all(|file| steps(file) == first_steps)
        && !(first_steps.is_empty() && lacks_partners)
}

/// Each worker has a segment of `scratch`, and takes the next file that is left.
fn read_files(
    paths: &[PathBuf],
    total_bytes: u64,
    scratch: &Segments,
    context: OpenContext,
) -> Result<Vec<TraceFile>> {
    let next_file = AtomicUsize::new(0);
    let done_bytes = AtomicU64::new(0);
    let advance = |bytes| {
        let done_bytes = done_bytes.fetch_add(bytes, Relaxed) + bytes;
        (context.progress)(done_bytes as f32 / total_bytes.max(1) as f32);
    };
    let writers = Vec::from_iter(scratch.writers());
    let by_worker = writers.into_par_iter().flat_map_iter(|mut out| {
        let memory_bytes = context.budget.join_bytes();
        let reading = Reading { memory_bytes, cancel: context.cancel, advance: &advance };
        let mut files = Vec::new();
        loop {
            let position = next_file.fetch_add(1, Relaxed);
            let Some(path) = paths.get(position) else { return files };
            files.push((position, TraceFile::read(path, &reading, &mut out)));
        }
    });
    let files: BTreeMap<usize, Result<TraceFile>> = by_worker.collect();
    files.into_values().collect()
}

/// Returns when the first call starts, and the end of the last one from then.
fn extent_of(files: &[TraceFile]) -> Result<(i64, Time)> {
    let extents = files.iter().filter_map(TraceFile::extent);
    let first = extents.clone().map(|(first, _)| first).min().unwrap_or(0);
    let last = extents.map(|(_, last)| last).max().unwrap_or(0);
    match last.checked_sub(first) {
        Some(ns) if ns < Time::MAX.0 && first > -Time::MAX.0 => Ok((first, Time(ns))),
        _ => Err(Error::unusable(
            "The calls of the trace span more than 36 years.",
            "Check that all its times are microseconds of one clock.",
        )),
    }
}

/// Returns the comm events of each file.
fn join(mut joiner: Joiner, gloo: &mut [Gloo]) -> Vec<CommEvents> {
    let Joiner { files, ranks, .. } = joiner;
    let mut operations = BTreeMap::new();
    if ranks.are_pytorchs && ranks.processes.len() > 1 {
        for (&rank, process) in &ranks.processes {
            let (mut own, unknown) = nccl::operations(&files[process.file]);
            for kernel in unknown {
                joiner.report_uncertain(process.file, kernel.item.offset);
            }
            own.append(&mut gloo[process.file].operations);
            operations.insert(rank, own);
        }
    }
    joiner.join(&operations);
    for position in (0..files.len()).filter(|&at| !files[at].contents.notes.flow_ends.is_empty()) {
        joiner.join_flows(position);
    }
    joiner.events
}
