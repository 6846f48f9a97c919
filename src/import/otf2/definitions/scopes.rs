//! Finds the lanes that the scope of a metric or a marker covers.

use super::groups::GroupType;
use super::locations::Location;
use super::registry::Registry;
use super::system_tree::{self, MAX_TREE_DEPTH};
use crate::import::otf2::format::id_space::IdSpace;
use crate::import::otf2::format::layout::DecodedRecord;
use crate::model::{Definitions, LaneId, LaneKind, Lanes};
use rustc_hash::FxHashMap;

/// What a metric or a marker is about: a location, a location group, a system tree node or a group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    pub space: IdSpace,
    pub id: u64,
}

/// Returns the space of a MetricInstance's `scope` field, or `None` if its kind is not known.
pub(crate) fn metric_scope_space(instance: &DecodedRecord) -> Option<IdSpace> {
    match instance.enum_name("metric_scope")? {
        "location" => Some(IdSpace::Location),
        "location_group" => Some(IdSpace::LocationGroup),
        "system_tree_node" => Some(IdSpace::SystemTreeNode),
        "group" => Some(IdSpace::Group),
        _ => None,
    }
}

/// For each scope, the smallest range of lanes that holds all of its locations.
#[derive(Default)]
pub(crate) struct ScopeLanes(FxHashMap<Scope, Lanes>);

impl ScopeLanes {
    /// `locations` are by lane.
    pub fn new(
        registry: &Registry,
        locations: &[Location],
        definitions: &Definitions,
    ) -> ScopeLanes {
        let mut scopes = ScopeLanes::default();
        for (index, location) in locations.iter().enumerate() {
            let lane = &definitions.lanes[index];
            if lane.kind == LaneKind::Extra {
                continue;
            }
            // A metric location is not drawn, so it stands for its process.
            let lanes = if lane.kind == LaneKind::Counters {
                definitions.processes[lane.rank.index()].lanes
            } else {
                Lanes::one(LaneId(index as u32))
            };
            scopes.add_location(registry, location.id, lanes);
        }
        for (id, group) in registry.in_space(IdSpace::Group) {
            if !matches!(GroupType::of(&group), GroupType::Locations | GroupType::CommLocations) {
                continue;
            }
            for member in group.numbers("members") {
                let lanes = scopes.get(registry, Scope { space: IdSpace::Location, id: member });
                scopes.widen(Scope { space: IdSpace::Group, id }, lanes);
            }
        }
        scopes
    }

    /// Returns the lanes of a scope, which are empty if nothing is known. A system tree node on
    /// which nothing runs, such as a power supply, stands for the nearest ancestor on which
    /// something does.
    pub fn get(&self, registry: &Registry, mut scope: Scope) -> Lanes {
        for _ in 0..MAX_TREE_DEPTH {
            if let Some(&lanes) = self.0.get(&scope) {
                return lanes;
            }
            if scope.space == IdSpace::SystemTreeNode
                && let Some(node) = registry.get(scope.space, scope.id)
                && let Some(parent) = node.number("parent")
            {
                scope.id = parent;
            } else {
                break;
            }
        }
        Lanes::default()
    }

    /// Adds `lanes` to a location, to its location group, and to the system tree nodes above that.
    fn add_location(&mut self, registry: &Registry, id: u64, lanes: Lanes) {
        self.widen(Scope { space: IdSpace::Location, id }, lanes);
        let location = registry.get(IdSpace::Location, id);
        let Some(group) =
            location.and_then(|location| registry.follow(&location, "location_group"))
        else {
            return;
        };
        if let Some(id) = group.id {
            self.widen(Scope { space: IdSpace::LocationGroup, id }, lanes);
        }
        for node in system_tree::ancestors(registry, &group) {
            if let Some(id) = node.id {
                self.widen(Scope { space: IdSpace::SystemTreeNode, id }, lanes);
            }
        }
    }

    fn widen(&mut self, scope: Scope, lanes: Lanes) {
        if !lanes.is_empty() {
            self.0.entry(scope).and_modify(|known| *known = known.hull(lanes)).or_insert(lanes);
        }
    }
}
