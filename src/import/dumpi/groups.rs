//! A rank's handles of communicators, windows and groups. Groups it can work out alone.

use super::calls::Arguments;
use super::comms::{SELF, SELF_ID, WORLD, WORLD_ID};
use crate::model::{CommId, Definitions, Members, Rank};
use rustc_hash::{FxHashMap, FxHashSet};

const EMPTY_GROUP: u16 = 2;
const NULL_COMM: u16 = 1;

#[derive(Clone)]
enum Group {
    /// A position in `Definitions::rank_lists`. Every rank copying the world would cost its square.
    Shared(usize),
    Own(Vec<Option<Rank>>),
}

pub(super) struct Handles {
    pub own: Rank,
    /// By handle. `CommId::UNDEFINED` where no recorded call made one.
    comms: Vec<CommId>,
    pub windows: FxHashMap<u16, CommId>,
    groups: FxHashMap<u16, Group>,
}

impl Handles {
    pub fn new(own: Rank) -> Handles {
        let mut handles = Handles {
            own,
            comms: Vec::new(),
            windows: FxHashMap::default(),
            groups: [(EMPTY_GROUP, Group::Own(Vec::new()))].into_iter().collect(),
        };
        handles.comms.resize(usize::from(SELF) + 1, CommId::UNDEFINED);
        (handles.comms[usize::from(WORLD)], handles.comms[usize::from(SELF)]) = (WORLD_ID, SELF_ID);
        handles
    }

    #[inline(always)]
    pub fn comm(&self, handle: u16) -> CommId {
        self.comms.get(usize::from(handle)).copied().unwrap_or(CommId::UNDEFINED)
    }

    pub fn set_comm(&mut self, handle: u16, comm: CommId) {
        if handle > SELF {
            self.comms.resize(self.comms.len().max(usize::from(handle) + 1), CommId::UNDEFINED);
            self.comms[usize::from(handle)] = comm;
        }
    }

    /// Whether a constructor gave this rank something, and did not leave it out.
    pub fn makes_one(constructor: &Arguments) -> bool {
        constructor.number("newcomm") != Some(NULL_COMM.into())
    }

    pub fn bind(&mut self, constructor: &Arguments, made: CommId) {
        match constructor.number("win") {
            Some(handle) => _ = self.windows.insert(handle as u16, made),
            None => self.set_comm(constructor.handle("newcomm"), made),
        }
    }

    pub fn group<'a>(
        &'a self,
        handle: u16,
        definitions: &'a Definitions,
    ) -> Option<&'a [Option<Rank>]> {
        Some(match self.groups.get(&handle)? {
            Group::Shared(list) => &definitions.rank_lists[*list],
            Group::Own(list) => list,
        })
    }

    /// Follows a call that makes a group. MPI can hand one out twice, so none is ever forgotten.
    pub fn make_group(&mut self, call: &Arguments, definitions: &Definitions) {
        let (handle, group) = match call.layout.name {
            "MPI_Comm_group" | "MPI_Comm_remote_group" | "MPI_Win_get_group" => {
                let comm = match call.number("win") {
                    Some(window) => self.windows.get(&(window as u16)).copied().unwrap_or_default(),
                    None => self.comm(call.handle("comm")),
                };
                let is_remote = call.layout.name == "MPI_Comm_remote_group";
                (call.handle("group"), self.side(definitions, comm, is_remote))
            }
            _ => (call.handle("newgroup"), self.derive(call, definitions).map(Group::Own)),
        };
        match group {
            _ if handle <= EMPTY_GROUP => {}
            Some(group) => _ = self.groups.insert(handle, group),
            None => _ = self.groups.remove(&handle),
        }
    }

    fn side(&self, definitions: &Definitions, comm: CommId, is_remote: bool) -> Option<Group> {
        match definitions.comm(comm).members {
            Members::Unknown => None,
            Members::Own => Some(Group::Own(vec![Some(self.own)])),
            Members::Intra(side) => Some(Group::Shared(side.members)),
            Members::Inter(a, b) => {
                let is_in_a = definitions.rank_lists[a.members].contains(&Some(self.own));
                Some(Group::Shared(if is_in_a != is_remote { a.members } else { b.members }))
            }
        }
    }

    fn derive(&self, call: &Arguments, definitions: &Definitions) -> Option<Vec<Option<Rank>>> {
        let group = |name| self.group(call.handle(name), definitions);
        let kind = call.layout.name.strip_prefix("MPI_Group_")?;
        if let "union" | "intersection" | "difference" = kind {
            let (first, second) = (group("group1")?, group("group2")?);
            let among = |list: &[Option<Rank>], other: &[Option<Rank>], wanted: bool| -> Vec<_> {
                let other: FxHashSet<_> = other.iter().collect();
                list.iter().filter(|rank| other.contains(rank) == wanted).copied().collect()
            };
            return Some(match kind {
                "union" => [first, &among(second, first, false)].concat(),
                _ => among(first, second, kind == "intersection"),
            });
        }
        let parent = group("group")?;
        let mut positions: Vec<i64> = call.list("ranks").map(i64::from).collect();
        let ranges: Vec<i64> = call.list("ranges").map(i64::from).collect();
        for &[_, first, last, stride] in ranges.as_chunks().0 {
            let steps = 0..=(last - first).checked_div(stride)?;
            positions.extend(steps.take(parent.len()).map(|step| first + step * stride));
            if positions.len() > parent.len() {
                return None;
            }
        }
        if kind.ends_with("incl") {
            return positions
                .iter()
                .map(|&at| parent.get(usize::try_from(at).ok()?).copied())
                .collect();
        }
        let dropped: FxHashSet<i64> = positions.into_iter().collect();
        Some(
            (0..)
                .zip(parent)
                .filter(|(at, _)| !dropped.contains(at))
                .map(|(_, rank)| *rank)
                .collect(),
        )
    }
}
