//! Finds the lanes of the RMA windows through which a host and its devices copy data.
//!
//! The members of such a window are threads and streams. Ranks cannot tell them apart.

use super::groups::{self, GroupType};
use super::locations::Location;
use super::registry::Registry;
use crate::import::otf2::format::layout::DecodedRecord;
use crate::model::{Lane, LaneId, LaneKind};
use rustc_hash::FxHashMap;

pub(super) struct DeviceWindows<'a> {
    registry: &'a Registry,
    /// By paradigm, the lanes of each world that has a stream among its members.
    worlds: FxHashMap<&'static str, Vec<Option<LaneId>>>,
}

impl<'a> DeviceWindows<'a> {
    /// `locations` are by lane.
    pub fn new(
        registry: &'a Registry,
        locations: &[Location],
        lanes: &[Lane],
    ) -> DeviceWindows<'a> {
        let mut worlds = FxHashMap::default();
        if lanes.iter().all(|lane| lane.kind != LaneKind::Stream) {
            return DeviceWindows { registry, worlds };
        }
        let mut lane_of_location = FxHashMap::default();
        for (lane, location) in (0..).map(LaneId).zip(locations) {
            if matches!(lanes[lane.index()].kind, LaneKind::Thread | LaneKind::Stream) {
                lane_of_location.insert(location.id, lane);
            }
        }
        for group in registry.records_of_kind("Group") {
            if GroupType::of(&group) != GroupType::CommLocations {
                continue;
            }
            let ids = group.numbers("members");
            let members: Vec<_> = ids.iter().map(|id| lane_of_location.get(id).copied()).collect();
            if members.iter().flatten().any(|lane| lanes[lane.index()].kind == LaneKind::Stream) {
                worlds.insert(groups::paradigm_of(&group), members);
            }
        }
        DeviceWindows { registry, worlds }
    }

    /// Returns the lane of each peer number of a window, or `None` if no device takes part.
    pub fn peer_lanes(&self, window: &DecodedRecord) -> Option<Vec<Option<LaneId>>> {
        let comm = self.registry.follow(window, "comm")?;
        let group = self.registry.follow(&comm, "group")?;
        let world = self.worlds.get(groups::paradigm_of(&group))?;
        if GroupType::of(&group) != GroupType::CommGroup || groups::has_global_members(&group) {
            return Some(world.clone());
        }
        let lane_at = |index: u64| *world.get(usize::try_from(index).ok()?)?;
        Some(group.numbers("members").into_iter().map(lane_at).collect())
    }
}
