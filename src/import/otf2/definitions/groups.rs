//! Tells what a Group definition holds, in any version of OTF2.

use crate::import::otf2::format::layout::DecodedRecord;

/// What the members of a group are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GroupType {
    Unknown,
    Locations,
    Regions,
    Metric,
    /// The locations that take part in a paradigm, in the order of their ranks.
    CommLocations,
    /// The location groups that take part in a paradigm, in the order of their ranks.
    CommLocationGroups,
    /// The members of a communicator, as ranks in the world of its paradigm.
    CommGroup,
    /// A communicator in which each process is alone.
    CommSelf,
}

// Before OTF2 1.2, one number stood for both the type and the paradigm.
const OLD_LOCATIONS: u64 = 1;
const OLD_MPI_GROUP: u64 = 4;
const OLD_MPI_COMM_SELF: u64 = 5;
const OLD_MPI_LOCATIONS: u64 = 6;

impl GroupType {
    pub fn of(group: &DecodedRecord) -> GroupType {
        match group.enum_name("group_type") {
            Some("locations") => GroupType::Locations,
            Some("regions") => GroupType::Regions,
            Some("metric") => GroupType::Metric,
            Some("comm_locations") => GroupType::CommLocations,
            Some("comm_location_groups") => GroupType::CommLocationGroups,
            Some("comm_group") => GroupType::CommGroup,
            Some("comm_self") => GroupType::CommSelf,
            Some(_) => GroupType::Unknown,
            None => match group.number("group_type_pre12") {
                Some(OLD_LOCATIONS) => GroupType::Locations,
                Some(OLD_MPI_GROUP) => GroupType::CommGroup,
                Some(OLD_MPI_COMM_SELF) => GroupType::CommSelf,
                Some(OLD_MPI_LOCATIONS) => GroupType::CommLocations,
                _ => GroupType::Unknown,
            },
        }
    }

    /// Returns whether such a group is the world of its paradigm: the list of all who take part.
    pub(super) fn is_world(self) -> bool {
        matches!(self, GroupType::CommLocations | GroupType::CommLocationGroups)
    }
}

/// Returns the name of a group's paradigm, such as "mpi".
pub(super) fn paradigm_of(group: &DecodedRecord) -> &'static str {
    if group.get("group_type").is_some() {
        return group.enum_name("paradigm").unwrap_or("unknown");
    }
    match group.number("group_type_pre12") {
        Some(OLD_MPI_GROUP | OLD_MPI_COMM_SELF | OLD_MPI_LOCATIONS) => "mpi",
        _ => "unknown",
    }
}

pub(super) fn is_mpi(group: &DecodedRecord) -> bool {
    paradigm_of(group) == "mpi"
}

/// Returns whether events name their peers by ranks of the world, and not of the group.
pub(super) fn has_global_members(group: &DecodedRecord) -> bool {
    const GLOBAL_MEMBERS_FLAG: u64 = 1;
    group.number("group_flags").unwrap_or_default() & GLOBAL_MEMBERS_FLAG != 0
}
