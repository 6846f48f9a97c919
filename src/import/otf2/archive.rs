//! An open archive: its resolved definitions, and access to the files of each location.

use super::definitions::clock_offsets::ClockOffsets;
use super::definitions::comms::Comms;
use super::definitions::io_files::IoHandles;
use super::definitions::local::{self, LocalDefinitions};
use super::definitions::locations::Location;
use super::definitions::metrics::MetricCounters;
use super::definitions::regions::Regions;
use super::definitions::registry::Registry;
use super::definitions::timer::Timer;
use super::format::anchor::Anchor;
use super::format::chunks::ChunkFile;
use super::format::location_files::LocationFiles;
use super::pairing::{LanePlan, MovedCall};
use crate::model::{Definitions, Diagnostics, LaneId, Time};
use rustc_hash::FxHashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

/// Everything that is known of an archive before its events are read. It keeps no file open.
pub(crate) struct Archive {
    pub(super) anchor: Anchor,
    pub(super) event_files: LocationFiles,
    pub(super) definition_files: LocationFiles,
    /// The global definitions as the archive has them.
    pub(super) registry: Registry,
    /// The definitions, resolved into the types of the model.
    pub(super) definitions: Arc<Definitions>,
    /// Indexed by lane.
    pub(super) locations: Vec<Location>,
    /// By the id of each location whose calls do not all nest.
    pub(super) plans: FxHashMap<u64, LanePlan>,
    pub(super) regions: Regions,
    pub(super) comms: Comms,
    pub(super) metric_counters: MetricCounters,
    pub(super) io_handles: IoHandles,
    pub(super) timer: Timer,
    /// The tick after which the definitions expect no event.
    pub(super) declared_end_tick: Option<i64>,
    pub(super) estimated_end: Time,
}

impl Archive {
    pub(super) fn plan(&self, lane: LaneId) -> Option<&LanePlan> {
        self.plans.get(&self.locations[lane.index()].id)
    }

    /// Returns the calls of an extra lane, or `None` for any other.
    pub(super) fn moved_calls(&self, lane: LaneId) -> Option<&[MovedCall]> {
        let position = self.locations[lane.index()].extra_lane?;
        Some(&self.plan(lane)?.extra_lanes[position])
    }

    pub(super) fn event_file(&self, lane: LaneId) -> PathBuf {
        self.event_files.path(self.locations[lane.index()].id)
    }

    pub(super) fn open_events(&self, lane: LaneId) -> io::Result<ChunkFile> {
        self.event_files.open(self.locations[lane.index()].id)
    }

    pub(super) fn read_local_definitions(
        &self,
        lane: LaneId,
        diagnostics: &mut Diagnostics,
    ) -> LocalDefinitions {
        local::read(&self.definition_files, self.locations[lane.index()].id, diagnostics)
    }

    pub(super) fn read_clock_offsets(&self, lane: LaneId) -> ClockOffsets {
        local::read_clock_offsets(&self.definition_files, self.locations[lane.index()].id)
    }
}
