//! Opens an archive, and offers it to the layers above as a `Source`.

use super::archive::Archive;
use super::definitions::locations::Locations;
use super::definitions::regions::Regions;
use super::definitions::registry::Registry;
use super::definitions::scopes::ScopeLanes;
use super::definitions::timer::ClockProperties;
use super::definitions::{comms, io_files, metrics};
use super::format::anchor::Anchor;
use super::format::location_files::LocationFiles;
use super::format::paths;
use super::pairing::{SurveyedLocation, Surveyor};
use super::{events, listings, markers, time_range};
use crate::import::{DefinitionSink, OpenContext, RecordSink, Sink, Source};
use crate::model::{Call, Definitions, Diagnostics, LaneId, Rank, Record, Result, Time};
use std::path::Path;
use std::sync::Arc;

impl Archive {
    /// Reads the definitions, the markers and the first event of each location. `path` is the
    /// anchor file.
    pub fn open(
        path: &Path,
        diagnostics: &mut Diagnostics,
        open_context: OpenContext,
    ) -> Result<Archive> {
        let anchor = Anchor::read(path)?;
        let registry = Registry::read(&paths::definitions_file(path), &anchor, diagnostics)?;
        let marker_file = paths::marker_file(path);

        let mut definitions = Definitions {
            format: "otf2".into(),
            creator: anchor.creator.clone(),
            ..Definitions::new()
        };
        let [event_files, definition_files] = LocationFiles::find(path, &anchor, diagnostics)?;
        let locations = Locations::read(&registry)?;
        let regions = Regions::resolve(&registry, &mut definitions, diagnostics)?;
        let surveyor = Surveyor {
            anchor: &anchor,
            event_files: &event_files,
            definition_files: &definition_files,
            region_ids: &regions,
            regions: &definitions.regions,
            cancel: open_context.cancel,
        };
        let surveyed = locations.iter().map(|(id, kind, rank)| SurveyedLocation { id, kind, rank });
        let plans = surveyor.plans(&Vec::from_iter(surveyed))?;
        let extra_lanes = |id| plans.get(&id).map_or(0, |plan| plan.extra_lanes.len());
        let by_lane = locations.define_lanes(&registry, extra_lanes, &mut definitions)?;

        // Processes on one node need not share a clock: EZTrace starts each one's at its own start.
        definitions.clock_owners = (0..definitions.processes.len() as u32).map(Rank).collect();
        let comms = comms::resolve(&registry, &locations.ranks, &by_lane, &mut definitions);
        definitions.omits_completions = is_from_eztrace(&definitions);
        let wrapper = if is_from_eztrace(&definitions) { "Working" } else { "PARALLEL" };
        for region in &mut definitions.regions {
            region.is_wrapper = region.name == wrapper;
        }
        // Most traces have no use for scopes, and with many locations they take a while to find.
        let scopes = if has_metric_instances(&registry) || marker_file.is_file() {
            ScopeLanes::new(&registry, &by_lane, &definitions)
        } else {
            ScopeLanes::default()
        };
        let metric_counters = metrics::resolve(&registry, &scopes, &mut definitions);
        definitions.declare_levels(open_context.level_counters);
        let io_handles = io_files::resolve(&registry, &mut definitions);
        let clock = ClockProperties::resolve(&registry, diagnostics);

        let mut archive = Archive {
            anchor,
            event_files,
            definition_files,
            registry,
            definitions: Arc::new(definitions),
            locations: by_lane,
            plans,
            regions,
            comms,
            metric_counters,
            io_handles,
            timer: clock.timer,
            declared_end_tick: clock.end_tick,
            estimated_end: Time::ZERO,
        };
        // The origin comes first, because the end and the markers are counted from it.
        archive.timer.origin = time_range::first_tick(&archive, open_context)?;
        archive.estimated_end = time_range::estimate_end(&archive);
        let annotations = markers::read(&archive, &marker_file, &scopes, diagnostics);
        Arc::make_mut(&mut archive.definitions).annotations = annotations;
        Ok(archive)
    }
}

/// EZTrace does not name itself as an archive's creator, but its own regions give it away.
fn is_from_eztrace(definitions: &Definitions) -> bool {
    definitions.regions.iter().any(|region| region.name.starts_with("EZTrace "))
}

fn has_metric_instances(registry: &Registry) -> bool {
    registry.records_of_kind("MetricInstance").next().is_some()
}

impl Source for Archive {
    fn definitions(&self) -> &Arc<Definitions> {
        &self.definitions
    }

    fn estimated_end(&self) -> Time {
        self.estimated_end
    }

    fn read_lane(&self, lane: LaneId, diagnostics: &mut Diagnostics, sink: Sink) -> Result<()> {
        events::read_lane(self, lane, diagnostics, sink)
    }

    fn list_definitions(&self, sink: DefinitionSink) -> Result<()> {
        listings::definitions::visit(self, sink)
    }

    fn records(&self, lane: LaneId, from: Time, sink: RecordSink) -> Result<()> {
        // The records of an extra lane are listed with the others of its location.
        if self.moved_calls(lane).is_some() {
            return Ok(());
        }
        listings::records::visit(self, lane, from, sink)
    }

    fn call_records(&self, lane: LaneId, call: Call) -> Result<Vec<Record>> {
        listings::call_records::read(self, lane, call)
    }
}
