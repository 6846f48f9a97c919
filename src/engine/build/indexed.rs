//! A trace together with its index, which may still be in the making.

use super::largest_regions::largest_regions;
use crate::analysis::LazySource;
use crate::engine::session::{Phase, Status, TraceInfo};
use crate::import::{self, OpenContext, RetimedSource, Source, TraceFiles};
use crate::model::{
    Cancel, ClockRepair, CounterId, Diagnostics, Error, Lanes, Prediction, Result, Span, Time,
};
use crate::store::{Budget, Index, LaneInfo, Series, Unpacked};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// Where a trace's files are.
#[derive(Clone)]
pub(crate) struct TraceLocation {
    pub files: TraceFiles,
    /// The path by which the user knows the trace. For an archive that is the archive's, because
    /// `files` are then in the cache.
    pub shown_path: PathBuf,
    /// Keeps the files of an archive in the cache for as long as they may be read.
    pub _unpacked: Option<Arc<Unpacked>>,
}

impl From<TraceFiles> for TraceLocation {
    fn from(files: TraceFiles) -> TraceLocation {
        TraceLocation { shown_path: files.path.clone(), files, _unpacked: None }
    }
}

pub(crate) struct IndexedTrace {
    pub location: TraceLocation,
    pub index: Index,
    /// Present if the index holds predicted times.
    pub prediction: Option<Prediction>,
    /// With a cached index, the trace's own files are opened only when a record is asked for.
    source: OnceLock<Arc<dyn Source>>,
}

impl IndexedTrace {
    pub fn new(location: TraceLocation, index: Index) -> IndexedTrace {
        IndexedTrace { location, index, prediction: None, source: OnceLock::new() }
    }

    pub(super) fn predicted(location: TraceLocation, index: Index, prediction: Prediction) -> Self {
        IndexedTrace { prediction: Some(prediction), ..IndexedTrace::new(location, index) }
    }

    /// Adds the reader that the index is built from.
    pub(super) fn with_source(self, source: Arc<dyn Source>) -> IndexedTrace {
        IndexedTrace { source: OnceLock::from(self.with_own_clocks(source)), ..self }
    }

    fn with_own_clocks(&self, recorded: Arc<dyn Source>) -> Arc<dyn Source> {
        match self.repair() {
            Some(repair) if repair.is_applied => Arc::new(RetimedSource::new(recorded, repair)),
            _ => recorded,
        }
    }

    /// Returns the reader of the trace's own files, opening them on first use.
    pub fn source(&self, cancel: &Cancel) -> Result<&dyn Source> {
        if self.prediction.is_some() {
            return Err(Error::unusable(
                "A prediction has no records.",
                "The recorded run has them.",
            ));
        }
        let files = &self.location.files;
        if files.has_changed() {
            return Err(Error::unusable(
                "The trace has changed or gone since it was opened.",
                "Open it again.",
            ));
        }
        if let Some(source) = self.source.get() {
            return Ok(source.as_ref());
        }
        let open_context = OpenContext {
            level_counters: &[],
            cancel,
            progress: &|_| {},
            scratch_folder: self.index.folder(),
            budget: Budget::new(None, Budget::MIN_MEMORY),
        };
        let source = import::open(files, &mut Diagnostics::default(), open_context)?;
        Ok(self.source.get_or_init(|| self.with_own_clocks(source)).as_ref())
    }

    /// Returns the repair of the clocks, if the index is finished and the recorded clocks disagree.
    pub fn repair(&self) -> Option<&ClockRepair> {
        self.index.links()?.repair.as_ref()
    }

    pub fn info(&self) -> TraceInfo {
        TraceInfo {
            path: self.location.shown_path.clone(),
            bytes: self.location.files.bytes,
            definitions: self.index.definitions.clone(),
            index_folder: self.index.folder().to_owned(),
            prediction: self.prediction.clone(),
        }
    }

    pub fn status(&self, phase: Phase, progress: f32) -> Status {
        let lanes = self.index.lane_infos();
        let mut end = self.index.end();
        if phase == Phase::Reading
            && let Some(source) = self.source.get()
        {
            end = end.max(source.estimated_end());
        }
        let mut status = Status {
            phase,
            progress,
            end,
            events: lanes.iter().map(|lane| lane.events).sum(),
            slice_families: lanes.iter().fold(0, |families, lane| families | lane.slice_families),
            lanes,
            repair: self.repair().cloned(),
            diagnostics: self.index.diagnostics().cloned().unwrap_or_default(),
            ..Status::default()
        };
        if phase == Phase::Done
            && let Some(links) = self.index.links()
        {
            status.messages = links.counts;
            status.collectives = links.collectives.iter().map(Series::count).sum();
            status.windows = links.windows.as_slice().into();
            status.largest_regions = largest_regions(&self.index);
            status.counters = self.counters_with_values();
            status.communication =
                links.communication().map(|span| self.after_last_start(span, &status.lanes));
            status.index_bytes = self.index.bytes();
        }
        status
    }

    /// Cuts off the part of `span` in which some process has not yet started. A rank can wait in
    /// its first collective for long before the last one appears.
    fn after_last_start(&self, span: Span, lanes: &[LaneInfo]) -> Span {
        let mut last_start: Option<Time> = None;
        for process in &self.index.definitions.processes {
            if let Some(main_lane) = process.lanes.iter().next()
                && let Some((first_event, _)) = lanes[main_lane.index()].lifetime
            {
                last_start = last_start.max(Some(first_event));
            }
        }
        match last_start {
            Some(time) if span.contains(time) => Span::new(time, span.end),
            _ => span,
        }
    }

    /// Returns each counter that has values, with the ranges of lanes on which it is shown.
    fn counters_with_values(&self) -> Vec<(CounterId, Lanes)> {
        let definitions = &self.index.definitions;
        if definitions.counter_instances.is_empty() {
            return Vec::new();
        }
        let mut ranges = Vec::new();
        for lane in Lanes::new(0, definitions.lanes.len() as u32).iter() {
            for (instance, track) in self.index.lane(lane).tracks() {
                let has_values = !track.range[0].is_nan();
                if has_values {
                    let counter = definitions.counter_instances[instance.index()].counter;
                    ranges.push((counter, definitions.lanes_of(*instance, lane)));
                }
            }
        }
        ranges.sort_by_key(|(counter, lanes)| (*counter, lanes.start));

        let mut joined: Vec<(CounterId, Lanes)> = Vec::new();
        for (counter, lanes) in ranges {
            match joined.last_mut() {
                Some((last_counter, last))
                    if *last_counter == counter && lanes.start <= last.end =>
                {
                    *last = last.hull(lanes);
                }
                _ => joined.push((counter, lanes)),
            }
        }
        joined
    }
}

impl LazySource for IndexedTrace {
    fn source(&self, cancel: &Cancel) -> Result<&dyn Source> {
        IndexedTrace::source(self, cancel)
    }
}
