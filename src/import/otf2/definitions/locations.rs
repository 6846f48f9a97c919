//! Turns locations into lanes, and location groups into processes with ranks.

use super::groups::{self, GroupType};
use super::registry::Registry;
use super::system_tree;
use crate::import::hosts::Hosts;
use crate::import::otf2::format::id_space::IdSpace;
use crate::import::otf2::format::layout::DecodedRecord;
use crate::import::{MAX_LANES, too_many_lanes};
use crate::model::{Definitions, Lane, LaneKind, Lanes, Process, Rank, Result};
use rustc_hash::{FxHashMap, FxHashSet};

/// Stands for the location group of all locations that name none.
const NO_LOCATION_GROUP: u64 = u64::MAX;

/// What is needed to find and check the events of a lane.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub id: u64,
    /// How many events the definitions say it has.
    pub declared_events: u64,
    /// The lane's position among the extra lanes of the location, if it is one.
    pub extra_lane: Option<usize>,
}

/// The locations of an archive, before they have their places among the lanes.
pub(crate) struct Locations {
    defined: Vec<DefinedLocation>,
    pub ranks: Ranks,
}

impl Locations {
    pub fn read(registry: &Registry) -> Result<Locations> {
        let mut defined: Vec<DefinedLocation> = registry
            .in_space(IdSpace::Location)
            .map(|(id, record)| DefinedLocation::new(registry, id, &record))
            .collect();
        if defined.len() > MAX_LANES {
            return Err(too_many_lanes());
        }
        adopt_accelerators(registry, &mut defined);
        let ranks = Ranks::assign(registry, &defined);
        Ok(Locations { defined, ranks })
    }

    /// Returns the id, the kind and the rank of each location.
    pub fn iter(&self) -> impl Iterator<Item = (u64, LaneKind, Rank)> {
        self.defined.iter().map(|defined| {
            let id = defined.location.id;
            (id, defined.kind, self.ranks.of_location[&id])
        })
    }

    /// Adds the lanes, processes, nodes and machines to `definitions`. Returns the location of each
    /// lane. `extra_lanes` gives their number for a location's id.
    pub fn define_lanes(
        &self,
        registry: &Registry,
        extra_lanes: impl Fn(u64) -> usize,
        definitions: &mut Definitions,
    ) -> Result<Vec<Location>> {
        definitions.has_mpi = self.ranks.mpi_world_size > 0;
        let hosts = add_processes(registry, &self.ranks, definitions);
        let mut lanes = Vec::with_capacity(self.defined.len());
        for DefinedLocation { location, name, kind, .. } in &self.defined {
            let rank = self.ranks.of_location[&location.id];
            let lane = Lane { name: name.clone(), kind: *kind, rank };
            lanes.push((lane.clone(), *location));
            for position in 0..extra_lanes(location.id) {
                let extra = Location { extra_lane: Some(position), ..*location };
                lanes.push((lane.extra(position), extra));
            }
        }
        if lanes.len() > MAX_LANES {
            return Err(too_many_lanes());
        }
        Ok(hosts.arrange(lanes, definitions))
    }
}

/// Gives an accelerator that names no process to the only one on its node, if there is just one.
fn adopt_accelerators(registry: &Registry, locations: &mut [DefinedLocation]) {
    if locations.iter().all(|location| location.kind != LaneKind::Stream) {
        return;
    }
    let group_of =
        |location: &DefinedLocation| registry.get(IdSpace::LocationGroup, location.process);
    let node_of = |group: &DecodedRecord| system_tree::placement(registry, Some(group)).node.key;
    let is_accelerator =
        |group: &DecodedRecord| group.enum_name("location_group_type") == Some("accelerator");

    let mut processes_by_node: FxHashMap<u64, FxHashSet<u64>> = FxHashMap::default();
    for thread in locations.iter().filter(|location| location.kind == LaneKind::Thread) {
        if let Some(group) = group_of(thread).filter(|group| !is_accelerator(group)) {
            processes_by_node.entry(node_of(&group)).or_default().insert(thread.process);
        }
    }
    for location in locations {
        if let Some(accelerator) = group_of(location).filter(is_accelerator)
            && let Some(processes) = processes_by_node.get(&node_of(&accelerator))
            && let [process] = Vec::from_iter(processes.iter().take(2))[..]
        {
            location.process = *process;
        }
    }
}

/// Adds a process for each rank, as yet without lanes. Returns where they run.
fn add_processes(registry: &Registry, ranks: &Ranks, definitions: &mut Definitions) -> Hosts<u64> {
    let mut hosts = Hosts::default();
    for (rank, id) in ranks.location_groups.iter().enumerate() {
        let location_group = id.and_then(|id| registry.get(IdSpace::LocationGroup, id));
        let default_name = || format!("Process {rank}");
        let name = if rank < ranks.mpi_world_size {
            format!("Rank {rank}")
        } else if let Some(location_group) = &location_group {
            registry.name_or(location_group, default_name)
        } else {
            default_name()
        };
        definitions.processes.push(Process { name, lanes: Lanes::default() });
        let placement = system_tree::placement(registry, location_group.as_ref());
        hosts.add(placement.machine, placement.node);
    }
    hosts
}

/// A location before it has its place among the lanes.
struct DefinedLocation {
    location: Location,
    name: String,
    kind: LaneKind,
    /// The id of its process's location group.
    process: u64,
}

impl DefinedLocation {
    fn new(registry: &Registry, id: u64, record: &DecodedRecord) -> DefinedLocation {
        let declared_events = record.number("number_of_events").unwrap_or_default();
        let kind = match record.enum_name("location_type") {
            Some("metric") => LaneKind::Counters,
            Some("accelerator_stream") => LaneKind::Stream,
            _ => LaneKind::Thread,
        };
        DefinedLocation {
            location: Location { id, declared_events, extra_lane: None },
            name: registry.name_or(record, || format!("Location {id}")),
            kind,
            process: process_of(registry, record),
        }
    }
}

/// Returns the location group of a location's process. An accelerator context belongs to the
/// process that created it.
fn process_of(registry: &Registry, location: &DecodedRecord) -> u64 {
    if let Some(group) = registry.follow(location, "location_group")
        && group.enum_name("location_group_type") == Some("accelerator")
        && let Some(creator) = group.number("creating_location_group")
    {
        return creator;
    }
    location.number("location_group").unwrap_or(NO_LOCATION_GROUP)
}

/// The rank of each location and location group. The members of MPI's world have their MPI ranks,
/// and any other processes follow them.
#[derive(Default)]
pub(crate) struct Ranks {
    of_location: FxHashMap<u64, Rank>,
    of_location_group: FxHashMap<u64, Rank>,
    /// By rank. `None` is a member of MPI's world whose location is not defined.
    location_groups: Vec<Option<u64>>,
    mpi_world_size: usize,
}

impl Ranks {
    /// Returns the ranks of a group whose members are locations or location groups.
    pub(super) fn of_members(&self, group: &DecodedRecord) -> Vec<Option<Rank>> {
        let ranks = match GroupType::of(group) {
            GroupType::CommLocationGroups => &self.of_location_group,
            _ => &self.of_location,
        };
        group.numbers("members").iter().map(|id| ranks.get(id).copied()).collect()
    }

    fn assign(registry: &Registry, locations: &[DefinedLocation]) -> Ranks {
        let mut ranks = Ranks::default();
        let mpi_worlds = registry
            .records_of_kind("Group")
            .filter(|group| GroupType::of(group).is_world() && groups::is_mpi(group));
        if let Some(world) = mpi_worlds.last() {
            ranks.add_mpi_world(&world, locations);
        }

        // The other processes: first those that are defined, then those that are only referred to.
        let with_locations: FxHashSet<u64> = locations.iter().map(|each| each.process).collect();
        for (id, _) in registry.in_space(IdSpace::LocationGroup) {
            if with_locations.contains(&id) {
                ranks.get_or_add(id);
            }
        }
        for defined in locations {
            let rank = ranks.get_or_add(defined.process);
            ranks.of_location.entry(defined.location.id).or_insert(rank);
        }
        ranks
    }

    fn add_mpi_world(&mut self, world: &DecodedRecord, locations: &[DefinedLocation]) {
        let process_of_location: FxHashMap<u64, u64> =
            locations.iter().map(|defined| (defined.location.id, defined.process)).collect();
        let members_are_locations = GroupType::of(world) == GroupType::CommLocations;
        for member in world.numbers("members") {
            let rank = Rank(self.location_groups.len() as u32);
            let process = if members_are_locations {
                process_of_location.get(&member).copied()
            } else {
                Some(member)
            };
            if let Some(process) = process {
                self.of_location_group.entry(process).or_insert(rank);
                if members_are_locations {
                    self.of_location.entry(member).or_insert(rank);
                }
            }
            self.location_groups.push(process);
        }
        self.mpi_world_size = self.location_groups.len();
    }

    /// Returns the rank of a location group, giving it the next one if it has none.
    fn get_or_add(&mut self, location_group: u64) -> Rank {
        *self.of_location_group.entry(location_group).or_insert_with(|| {
            let rank = Rank(self.location_groups.len() as u32);
            self.location_groups.push(Some(location_group));
            rank
        })
    }
}
