//! What the events of a trace refer to, with every reference resolved.

use super::demangle::demangled;
use super::{
    CommId, Counter, CounterInstance, CounterInstanceId, CounterMode, Group, IdLimits, LaneId,
    Lanes, Rank, RegionId, RegionRole, Span,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Definitions {
    /// The name of the file format, as `info` prints it.
    pub format: String,
    pub creator: String,
    pub machines: Vec<Machine>,
    pub nodes: Vec<Node>,
    /// Indexed by rank.
    pub processes: Vec<Process>,
    /// Threads and streams, sorted by machine, node and rank. The lanes that hold only counters
    /// come last.
    pub lanes: Vec<Lane>,
    pub regions: Vec<Region>,
    /// Communicators and RMA windows.
    pub comms: Vec<Comm>,
    pub counters: Vec<Counter>,
    pub counter_instances: Vec<CounterInstance>,
    /// The names of the files that the program reads or writes.
    pub files: Vec<String>,
    /// In the order of their starts.
    pub annotations: Vec<Annotation>,
    /// The lists that communicators share. `None` is a member that the trace does not define.
    pub rank_lists: Vec<Vec<Option<Rank>>>,
    /// Whether ranks come from `MPI_COMM_WORLD`.
    pub has_mpi: bool,
    /// Whether they are those of PyTorch's distributed package. A rank whose file is missing then
    /// has no lanes, and each rank is recorded only for a window of its run.
    pub has_torch_ranks: bool,
    /// Whether all those windows have the same steps.
    pub has_equal_steps: bool,
    /// For each rank, the lowest rank that reads the same clock. Empty if the times of different
    /// ranks cannot be compared.
    pub clock_owners: Vec<Rank>,
    /// Whether the tracer is known to leave out the completions of receives. With any other, a
    /// receive that never completes is the program's fault, and a guess would hide it.
    pub omits_completions: bool,
    /// Whether this is the event graph of a trace, whose times are steps.
    pub is_logical: bool,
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
    /// It follows a thread or a stream, and holds those of its calls that do not nest with the
    /// others.
    Extra,
    Counters,
}

impl Lane {
    /// Returns one of the lane's extra lanes. They count from 0.
    pub fn extra(&self, position: usize) -> Lane {
        let name = format!("{}, overlap {}", self.name, position + 1);
        Lane { name, kind: LaneKind::Extra, rank: self.rank }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Region {
    pub name: String,
    pub role: RegionRole,
    /// It follows from the role.
    pub group: Group,
    /// File and line, or empty.
    pub source: String,
    /// Whether the tracer wraps all of a thread in it. Its own time is the time between calls.
    pub is_wrapper: bool,
    demangled: Option<String>,
}

impl Region {
    pub fn new(name: String, role: RegionRole, source: String) -> Region {
        let group = role.activity().group();
        Region { demangled: demangled(&name), name, role, group, source, is_wrapper: false }
    }

    pub fn without_source(name: &str, role: RegionRole) -> Region {
        Region::new(name.into(), role, String::new())
    }

    /// Adds its file and line to its name, to tell it from another function of that name.
    pub fn add_source_to_name(&mut self, file_and_line: &str) {
        let suffix = format!(" ({file_and_line})");
        self.name += &suffix;
        if let Some(demangled) = &mut self.demangled {
            *demangled += &suffix;
        }
    }

    /// Returns its name without what `add_source_to_name` has added.
    pub fn recorded_name(&self) -> &str {
        match self.name.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")) {
            Some((name, file_and_line))
                if self.source.ends_with(file_and_line) && !self.source.is_empty() =>
            {
                name
            }
            _ => &self.name,
        }
    }

    /// The name for people. Files for scripts keep the recorded one.
    pub fn label(&self) -> &str {
        self.demangled.as_ref().unwrap_or(&self.name)
    }

    pub fn text_bytes(&self) -> usize {
        self.name.len() + self.source.len() + self.demangled.as_ref().map_or(0, String::len)
    }

    /// The region at `RegionId::OUTSIDE`.
    pub fn outside() -> Region {
        Region::without_source("(uninstrumented)", RegionRole::Outside)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Comm {
    pub name: String,
    pub members: Members,
    /// A window synchronises on its own, like a duplicate of its communicator.
    pub is_window: bool,
    /// For a window between a host and its devices, the lane that each peer number stands for.
    /// Empty for any other.
    pub peer_lanes: Vec<Option<LaneId>>,
}

impl Comm {
    pub fn named(name: impl Into<String>, members: Members) -> Comm {
        Comm { name: name.into(), members, is_window: false, peer_lanes: Vec::new() }
    }

    /// The one at `CommId::UNDEFINED`.
    pub fn undefined() -> Comm {
        Comm::named("(undefined communicator)", Members::Unknown)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Members {
    Unknown,
    /// Like `MPI_COMM_SELF`: each process that uses it is alone in it.
    Own,
    Intra(CommGroup),
    Inter(CommGroup, CommGroup),
}

/// One group of a communicator, as positions in `Definitions::rank_lists`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct CommGroup {
    pub members: usize,
    /// The list into which events' peer numbers point. Some tracers write world ranks there.
    pub numbering: usize,
}

/// A note that somebody has attached to the trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Annotation {
    pub span: Span,
    pub lanes: Lanes,
    pub category: String,
    pub severity: String,
    pub text: String,
}

impl Definitions {
    /// Returns definitions that hold only the placeholders for an unknown region, communicator
    /// and file.
    pub fn new() -> Definitions {
        Definitions {
            regions: vec![Region::outside()],
            comms: vec![Comm::undefined()],
            files: vec!["(unknown file)".into()],
            ..Definitions::default()
        }
    }

    pub fn limits(&self) -> IdLimits {
        IdLimits {
            lanes: self.lanes.len(),
            ranks: self.processes.len(),
            regions: self.regions.len(),
            comms: self.comms.len(),
            counters: self.counters.len(),
            counter_instances: self.counter_instances.len(),
        }
    }

    /// Makes the counters with these names levels, whatever the trace declares them as.
    pub fn declare_levels(&mut self, names: &[String]) {
        for counter in self.counters.iter_mut().filter(|counter| counter.is_rate()) {
            if names.contains(&counter.name) {
                counter.mode = CounterMode::Level;
            }
        }
        for instance in &mut self.counter_instances {
            if !self.counters[instance.counter.index()].is_rate() {
                instance.as_level = None;
            }
        }
    }

    pub fn counter_of(&self, instance: CounterInstanceId) -> &Counter {
        &self.counters[self.counter_instances[instance.index()].counter.index()]
    }

    /// The drawn lanes on which a counter instance's values belong.
    pub fn lanes_of(&self, instance: CounterInstanceId, recorder: LaneId) -> Lanes {
        if let Some((_, lanes)) = self.counter_instances[instance.index()].scope
            && !lanes.is_empty()
        {
            return lanes;
        }
        let recorded_by = self.lane(recorder);
        if recorded_by.kind != LaneKind::Counters {
            return Lanes::one(recorder);
        }
        let of_process = self.processes[recorded_by.rank.index()].lanes;
        if of_process.is_empty() { self.drawn_lanes() } else { of_process }
    }

    /// Translates `peer`, a rank within `comm` as process `own` names it, to a world rank.
    #[inline(always)]
    pub fn peer(&self, comm: CommId, own: Rank, peer: u32) -> Option<Rank> {
        let list = match self.comm(comm).members {
            Members::Intra(side) => side.numbering,
            Members::Own => return (peer == 0).then_some(own),
            Members::Unknown => return None,
            Members::Inter(a, b) => self.remote_list([a, b], own)?,
        };
        *self.rank_lists[list].get(peer as usize)?
    }

    /// The list that `own` takes its peers from on an inter-communicator.
    pub fn remote_list(&self, [a, b]: [CommGroup; 2], own: Rank) -> Option<usize> {
        let is_in = |side: CommGroup| self.rank_lists[side.members].contains(&Some(own));
        if is_in(a) {
            Some(b.numbering)
        } else if is_in(b) {
            Some(a.numbering)
        } else {
            None
        }
    }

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
        let count = self.lanes.partition_point(|lane| lane.kind != LaneKind::Counters);
        Lanes::new(0, count as u32)
    }

    /// The number of threads and streams that the trace has recorded, without extra lanes.
    pub fn recorded_lane_count(&self) -> usize {
        let is_recorded = |lane: &&Lane| matches!(lane.kind, LaneKind::Thread | LaneKind::Stream);
        self.lanes.iter().filter(is_recorded).count()
    }

    /// The group of each region, by id.
    pub fn groups(&self) -> Vec<Group> {
        self.regions.iter().map(|region| region.group).collect()
    }

    /// The role of each region, by id.
    pub fn roles(&self) -> Vec<RegionRole> {
        self.regions.iter().map(|region| region.role).collect()
    }

    /// The first thread of the process that a lane belongs to.
    pub fn main_thread(&self, lane: LaneId) -> LaneId {
        self.processes[self.lane(lane).rank.index()].lanes.first()
    }

    /// How many processes take part in a collective on `comm`.
    pub fn comm_size(&self, comm: CommId) -> usize {
        let size = |side: CommGroup| self.rank_lists[side.members].len();
        match self.comm(comm).members {
            Members::Unknown | Members::Own => 1,
            Members::Intra(side) => size(side),
            Members::Inter(a, b) => size(a) + size(b),
        }
    }

    /// Whether a rank's main thread computes wherever it is in no call. That is not so if the
    /// tracer leaves its MPI calls out.
    pub fn computes_between_calls(&self) -> bool {
        self.has_mpi && !self.is_logical && self.regions.iter().any(|region| region.role.is_mpi())
    }

    pub fn has_ranks(&self) -> bool {
        self.has_mpi || self.has_torch_ranks
    }

    /// The number of processes, without the ranks of PyTorch whose files are missing.
    pub fn process_count(&self) -> usize {
        let is_missing = |process: &&Process| self.has_torch_ranks && process.lanes.is_empty();
        self.processes.len() - self.processes.iter().filter(is_missing).count()
    }

    /// Returns the wording that suits the trace.
    pub fn mpi_or(&self, with_mpi: &'static str, without_mpi: &'static str) -> &'static str {
        if self.has_mpi { with_mpi } else { without_mpi }
    }

    pub fn group_name(&self, group: Group) -> &'static str {
        if group == Group::Mpi && !self.has_mpi { Group::COMMUNICATION } else { group.name() }
    }

    /// Returns the thread or stream that an extra lane follows, and any other lane itself.
    pub fn base_lane(&self, lane: LaneId) -> LaneId {
        if self.lane(lane).kind != LaneKind::Extra {
            return lane;
        }
        let mut back_to_first = Lanes::new(self.main_thread(lane).0, lane.0 + 1).iter().rev();
        back_to_first.find(|&other| self.lane(other).kind != LaneKind::Extra).unwrap_or(lane)
    }

    pub fn process_name(&self, rank: Rank) -> &str {
        &self.processes[rank.index()].name
    }

    /// The process's name, and the lane's too where the process has several.
    pub fn lane_title(&self, id: LaneId) -> String {
        let lane = self.lane(id);
        let process = &self.processes[lane.rank.index()];
        if process.lanes == Lanes::one(id) {
            process.name.clone()
        } else {
            format!("{}, {}", process.name, lane.name)
        }
    }
}
