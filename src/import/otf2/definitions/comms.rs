//! Resolves communicators, RMA windows and their groups to lists of ranks.

use super::device_windows::DeviceWindows;
use super::groups::{self, GroupType};
use super::locations::{Location, Ranks};
use super::registry::Registry;
use crate::import::otf2::format::id_space::IdSpace;
use crate::import::otf2::format::layout::DecodedRecord;
use crate::model::{Comm, CommGroup, CommId, Definitions, Members, Rank};
use rustc_hash::FxHashMap;

/// Maps global OTF2 ids to entries of `Definitions`.
#[derive(Default)]
pub(crate) struct Comms {
    pub communicators: FxHashMap<u64, CommId>,
    /// In the model, an RMA window is a communicator of its own.
    pub windows: FxHashMap<u64, CommId>,
    /// Indexes into `Definitions::rank_lists`. It is empty unless the trace has windows, because
    /// only RMA events refer to groups.
    pub groups: FxHashMap<u64, usize>,
}

/// Adds the communicators and windows to `definitions`.
pub(crate) fn resolve(
    registry: &Registry,
    ranks: &Ranks,
    locations: &[Location],
    definitions: &mut Definitions,
) -> Comms {
    let device_windows = DeviceWindows::new(registry, locations, &definitions.lanes);
    let mut resolver = GroupResolver::new(registry, ranks, &mut definitions.rank_lists);
    let mut comms = Comms::default();

    for (id, record) in registry.in_space(IdSpace::Comm) {
        let members = resolver.members_of_comm(&record);
        let name = resolver.name_of_comm(id, &record);
        comms.communicators.insert(id, CommId(definitions.comms.len() as u32));
        definitions.comms.push(Comm::named(name, members));
    }

    for (id, record) in registry.in_space(IdSpace::RmaWin) {
        let comm_id = record.number("comm").and_then(|id| comms.communicators.get(&id).copied());
        let comm = &definitions.comms[comm_id.unwrap_or_default().index()];
        let name = format!("{} on {}", registry.name(&record), comm.name).trim_start().to_owned();
        let peer_lanes = device_windows.peer_lanes(&record).unwrap_or_default();
        let window = Comm { name, members: comm.members, is_window: true, peer_lanes };
        comms.windows.insert(id, CommId(definitions.comms.len() as u32));
        definitions.comms.push(window);
    }

    if !comms.windows.is_empty() {
        for (id, _) in registry.in_space(IdSpace::Group) {
            if let Members::Intra(side) = resolver.members_of_group(id) {
                comms.groups.insert(id, side.members);
            }
        }
    }
    comms
}

/// Turns groups into rank lists, each group once.
struct GroupResolver<'a> {
    registry: &'a Registry,
    ranks: &'a Ranks,
    rank_lists: &'a mut Vec<Vec<Option<Rank>>>,
    /// The world of each paradigm, as an index into `rank_lists`. It is found by paradigm because
    /// EZTrace defines the world's id again for another purpose.
    worlds: FxHashMap<&'static str, usize>,
    /// The MPI groups whose ids EZTrace's OpenMP module has defined again. They win over the later
    /// definitions.
    shadowed_mpi_groups: FxHashMap<u64, DecodedRecord>,
    resolved: FxHashMap<u64, Members>,
}

impl<'a> GroupResolver<'a> {
    fn new(
        registry: &'a Registry,
        ranks: &'a Ranks,
        rank_lists: &'a mut Vec<Vec<Option<Rank>>>,
    ) -> GroupResolver<'a> {
        let mut resolver = GroupResolver {
            registry,
            ranks,
            rank_lists,
            worlds: FxHashMap::default(),
            shadowed_mpi_groups: FxHashMap::default(),
            resolved: FxHashMap::default(),
        };
        for group in registry.records_of_kind("Group") {
            if GroupType::of(&group).is_world() {
                let world = resolver.add_rank_list(ranks.of_members(&group));
                resolver.worlds.insert(groups::paradigm_of(&group), world);
            } else if groups::is_mpi(&group)
                && let Some(id) = group.id
                && let Some(in_force) = registry.get(IdSpace::Group, id)
                && !groups::is_mpi(&in_force)
            {
                resolver.shadowed_mpi_groups.insert(id, group);
            }
        }
        resolver
    }

    /// Returns a communicator's name. One whose MPI group is shadowed is named after that group.
    fn name_of_comm(&self, id: u64, comm: &DecodedRecord) -> String {
        let shadowed = comm.number("group").and_then(|group| self.shadowed_mpi_groups.get(&group));
        self.registry.name_or(shadowed.unwrap_or(comm), || format!("Communicator {id}"))
    }

    /// Returns the members of a Comm, which has one group, or of an InterComm, which has two.
    fn members_of_comm(&mut self, comm: &DecodedRecord) -> Members {
        let mut members_in = |field| match comm.number(field) {
            Some(group) => self.members_of_group(group),
            None => Members::Unknown,
        };
        let group = members_in("group");
        let group_a = members_in("group_a");
        let group_b = members_in("group_b");
        match (group_a, group_b) {
            (Members::Intra(a), Members::Intra(b)) => Members::Inter(a, b),
            _ => group,
        }
    }

    fn members_of_group(&mut self, id: u64) -> Members {
        if let Some(&members) = self.resolved.get(&id) {
            return members;
        }
        let shadowed = self.shadowed_mpi_groups.get(&id).cloned();
        let members = match shadowed.or_else(|| self.registry.get(IdSpace::Group, id)) {
            Some(group) => self.resolve_group(&group),
            None => Members::Unknown,
        };
        self.resolved.insert(id, members);
        members
    }

    fn resolve_group(&mut self, group: &DecodedRecord) -> Members {
        match GroupType::of(group) {
            GroupType::CommSelf => Members::Own,
            GroupType::CommGroup => self.resolve_comm_group(group),
            GroupType::CommLocations | GroupType::CommLocationGroups | GroupType::Locations => {
                let members = self.add_rank_list(self.ranks.of_members(group));
                Members::Intra(CommGroup { members, numbering: members })
            }
            GroupType::Unknown | GroupType::Regions | GroupType::Metric => Members::Unknown,
        }
    }

    /// Resolves a group whose members are indexes into the world of its paradigm.
    fn resolve_comm_group(&mut self, group: &DecodedRecord) -> Members {
        let Some(&world) = self.worlds.get(groups::paradigm_of(group)) else {
            return Members::Unknown;
        };
        let world_ranks = &self.rank_lists[world];
        let rank_at = |index: u64| *world_ranks.get(usize::try_from(index).ok()?)?;
        let ranks = group.numbers("members").into_iter().map(rank_at).collect();
        let members = self.add_rank_list(ranks);

        let numbering = if groups::has_global_members(group) { world } else { members };
        Members::Intra(CommGroup { members, numbering })
    }

    /// Returns the index of the new list.
    fn add_rank_list(&mut self, ranks: Vec<Option<Rank>>) -> usize {
        self.rank_lists.push(ranks);
        self.rank_lists.len() - 1
    }
}
