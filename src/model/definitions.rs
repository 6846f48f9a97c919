//! What the events of a trace refer to, with every reference resolved.

use super::{CommId, LaneId, Lanes, Rank, RegionId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Definitions {
    /// The name of the file format, as `info` prints it.
    pub format: String,
    pub creator: String,
    pub machines: Vec<Machine>,
    pub nodes: Vec<Node>,
    /// By rank.
    pub processes: Vec<Process>,
    /// Threads and streams by machine, node and rank; after them, the lanes that hold only counters.
    pub lanes: Vec<Lane>,
    pub regions: Vec<Region>,
    pub comms: Vec<Comm>,
    /// The lists that communicators share. `None` is a member that the trace does not define.
    pub rank_lists: Vec<Vec<Option<Rank>>>,
    /// Whether ranks come from `MPI_COMM_WORLD`.
    pub has_mpi: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub name: String,
    pub lanes: Lanes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Node {
    pub name: String,
    pub lanes: Lanes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Process {
    pub name: String,
    /// Its threads and streams.
    pub lanes: Lanes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Lane {
    pub name: String,
    pub kind: LaneKind,
    pub rank: Rank,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum LaneKind {
    Thread,
    Stream,
    Counters,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Region {
    pub name: String,
    pub group: Group,
    /// File and line, or empty.
    pub source: String,
}

impl Region {
    pub fn without_source(name: &str, group: Group) -> Region {
        Region { name: name.into(), group, source: String::new() }
    }

    /// The region at `RegionId::OUTSIDE`.
    pub fn outside() -> Region {
        Region::without_source("(uninstrumented)", Group::Outside)
    }
}

/// What kind of work a region is. It decides the hue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Group {
    Application,
    Threading,
    Gpu,
    Io,
    Tracer,
    ThreadWait,
    Mpi,
    Outside,
}

impl Group {
    /// Every group but `Outside`, in the order of their numbers.
    pub const INSIDE: [Group; 7] = [
        Group::Application,
        Group::Threading,
        Group::Gpu,
        Group::Io,
        Group::Tracer,
        Group::ThreadWait,
        Group::Mpi,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Group::Application => "Application",
            Group::Threading => "Threading",
            Group::Gpu => "GPU",
            Group::Io => "I/O",
            Group::Tracer => "Tracer",
            Group::ThreadWait => "Synchronisation",
            Group::Mpi => "MPI",
            Group::Outside => "Outside calls",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Comm {
    pub name: String,
    pub members: Members,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Members {
    Unknown,
    /// Each process that uses it is alone in it.
    Own,
    Intra(Side),
    Inter(Side, Side),
}

/// One group of a communicator, as positions in `Definitions::rank_lists`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Side {
    pub members: usize,
    /// The list that the ranks in events index. It is the world for some writers.
    pub numbering: usize,
}

impl Definitions {
    pub fn lane(&self, lane: LaneId) -> &Lane {
        &self.lanes[lane.index()]
    }

    pub fn region(&self, region: RegionId) -> &Region {
        &self.regions[region.index()]
    }

    pub fn comm(&self, comm: CommId) -> &Comm {
        &self.comms[comm.index()]
    }

    /// The threads and streams.
    pub fn drawn_lanes(&self) -> Lanes {
        let count = self.lanes.partition_point(|l| l.kind != LaneKind::Counters);
        Lanes::new(0, count as u32)
    }

    /// The group of each region, by id.
    pub fn groups(&self) -> Vec<Group> {
        self.regions.iter().map(|region| region.group).collect()
    }

    /// How many processes take part in a collective on `comm`.
    pub fn comm_size(&self, comm: CommId) -> usize {
        let size = |side: Side| self.rank_lists[side.members].len();
        match self.comm(comm).members {
            Members::Unknown | Members::Own => 1,
            Members::Intra(side) => size(side),
            Members::Inter(a, b) => size(a) + size(b),
        }
    }

    pub fn process_name(&self, rank: Rank) -> &str {
        &self.processes[rank.index()].name
    }

    /// The process's name, and the lane's too where the process has several.
    pub fn lane_title(&self, id: LaneId) -> String {
        let lane = self.lane(id);
        let process = &self.processes[lane.rank.index()];
        match process.lanes == Lanes::one(id) {
            true => process.name.clone(),
            false => format!("{}, {}", process.name, lane.name),
        }
    }
}
