//! Rebuilds communicators and windows by replaying every rank's constructors.
//!
//! The k-th constructor on a parent is the same on all its members. Most results follow from one
//! member's arguments. For the others a rank waits, as in the run, until all members have come.

use super::calls::Arguments;
use super::gathered::{self, Arrival};
use super::groups::Handles;
use super::roles::Role;
use super::survey::Logged;
use crate::model::{Cancel, Comm, CommId, Definitions, Members, Rank, Result, Side};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The tracer's handles.
pub(super) const WORLD: u16 = 2;
pub(super) const SELF: u16 = 3;
pub(super) const WORLD_ID: CommId = CommId(1);
pub(super) const SELF_ID: CommId = CommId(2);

/// A parent, the rank if each has the parent to itself, and the constructor's position on it.
type Occasion = (CommId, Option<Rank>, u32);
/// One side's leader, the other side's, and their tag.
type Leaders = (Rank, Option<Rank>, i32);
type List = Vec<Option<Rank>>;

/// The size of each dimension of a Cartesian communicator.
pub(super) type Topologies = BTreeMap<CommId, Vec<u32>>;

struct Player<'a> {
    log: &'a [Logged],
    handles: Handles,
    constructors_on: FxHashMap<CommId, u32>,
    made: Vec<CommId>,
}

struct Replay<'a> {
    definitions: &'a mut Definitions,
    players: Vec<Player<'a>>,
    ready: Vec<Rank>,
    waiting: BTreeMap<Occasion, Vec<Arrival<'a>>>,
    /// Of inter-communicators.
    halves: BTreeMap<Leaders, (Members, Vec<Arrival<'a>>)>,
    /// With a number that tells apart the results of one occasion.
    known: FxHashMap<(Occasion, u64), CommId>,
    topologies: Topologies,
}

/// Adds them to `definitions`. Returns, for each rank, what its constructors made, in order.
pub(super) fn rebuild<'a>(
    logs: &[&'a [Logged]],
    definitions: &'a mut Definitions,
    cancel: &Cancel,
) -> Result<(Vec<Vec<CommId>>, Topologies)> {
    let ranks = || (0..logs.len() as u32).map(Rank);
    let world = list_as_side(definitions, ranks().map(Some).collect());
    definitions.comms = vec![
        Comm::undefined(),
        Comm::named("MPI_COMM_WORLD", Members::Intra(world)),
        Comm::named("MPI_COMM_SELF", Members::Own),
    ];
    let player = |(rank, &log): (Rank, &&'a [Logged])| Player {
        log,
        handles: Handles::new(rank),
        constructors_on: FxHashMap::default(),
        made: Vec::new(),
    };
    let mut replay = Replay {
        definitions,
        players: ranks().zip(logs).map(player).collect(),
        ready: ranks().rev().collect(),
        waiting: BTreeMap::new(),
        halves: BTreeMap::new(),
        known: FxHashMap::default(),
        topologies: Topologies::new(),
    };
    // When nobody can go on, members are missing, and those who came must do without them.
    loop {
        cancel.check()?;
        if let Some(rank) = replay.ready.pop() {
            replay.play(rank);
        } else if let Some(((parent, ..), arrivals)) = replay.waiting.pop_first() {
            replay.meet(parent, arrivals);
        } else if let Some((_, (_, arrivals))) = replay.halves.pop_first() {
            replay.release(&arrivals, Members::Unknown);
        } else {
            return Ok((
                replay.players.into_iter().map(|player| player.made).collect(),
                replay.topologies,
            ));
        }
    }
}

pub(super) fn list_as_side(definitions: &mut Definitions, list: List) -> Side {
    definitions.rank_lists.push(list);
    let members = definitions.rank_lists.len() - 1;
    Side { members, numbering: members }
}

fn sizes(call: &Arguments) -> Vec<u32> {
    call.list("dims").map(|size| size.max(1) as u32).collect()
}

impl<'a> Replay<'a> {
    fn play(&mut self, rank: Rank) {
        while let Some(logged) = self.players[rank.index()].log.split_off_first() {
            let (call, player) = (logged.arguments(), &mut self.players[rank.index()]);
            match call.layout.role {
                Role::Group => player.handles.make_group(&call, self.definitions),
                Role::Constructor => {
                    let Some(()) = self.construct(rank, logged, &call) else { return };
                }
                _ if call.layout.name != "MPI_Comm_set_name" => {
                    player.handles.set_comm(call.handle("comm"), CommId::UNDEFINED);
                }
                _ => {
                    let (comm, name) =
                        (player.handles.comm(call.handle("comm")), call.text("name"));
                    if comm > SELF_ID && !name.is_empty() {
                        self.definitions.comms[comm.index()].name = name;
                    }
                }
            }
        }
    }

    /// `None` if the rank must wait for the other members.
    fn construct(&mut self, rank: Rank, logged: &'a Logged, call: &Arguments) -> Option<()> {
        let player = &mut self.players[rank.index()];
        let handle =
            ["oldcomm", "localcomm", "comm"].into_iter().find_map(|name| call.number(name));
        let parent = player.handles.comm(handle.unwrap_or_default() as u16);
        let members = self.definitions.comm(parent).members;
        let so_far = player.constructors_on.entry(parent).or_default();
        let owner = matches!(members, Members::Own).then_some(rank);
        let occasion = (parent, owner, std::mem::replace(so_far, *so_far + 1));
        let needs_all = match (call.layout.name, members) {
            (_, Members::Unknown) => false,
            ("MPI_Intercomm_create", _) => true,
            (_, Members::Own) => false,
            ("MPI_Comm_split" | "MPI_Intercomm_merge", _)
            | ("MPI_Comm_create", Members::Inter(..)) => true,
            _ => call.int("reorder") != 0,
        };
        if !needs_all {
            let made =
                Handles::makes_one(call).then(|| self.make_alone(rank, occasion, call)).flatten();
            self.give(rank, call, made.unwrap_or_default());
            return Some(());
        }
        let group = player.handles.group(call.handle("group"), self.definitions).map(<[_]>::to_vec);
        let remote = player.handles.comm(call.handle("remotecomm"));
        let arrivals = self.waiting.entry(occasion).or_default();
        arrivals.push(Arrival { rank, logged, group, remote });
        if arrivals.len() == self.definitions.comm_size(parent) {
            let arrivals = self.waiting.remove(&occasion)?;
            self.meet(parent, arrivals);
        }
        None
    }

    fn give(&mut self, rank: Rank, call: &Arguments, made: CommId) {
        let player = &mut self.players[rank.index()];
        player.handles.bind(call, made);
        player.made.push(made);
    }

    fn define(&mut self, call: &Arguments, parent: CommId, members: Members) -> CommId {
        let id = CommId(self.definitions.comms.len() as u32);
        let parent_name = &self.definitions.comm(parent).name;
        self.definitions.comms.push(match call.layout.name {
            "MPI_Win_create" => {
                Comm { is_window: true, ..Comm::named(format!("on {parent_name}"), members) }
            }
            name => {
                Comm::named(format!("Communicator {} ({})", id.0 - SELF_ID.0, &name[4..]), members)
            }
        });
        let inherited =
            self.topologies.get(&parent).filter(|_| call.layout.name == "MPI_Comm_dup").cloned();
        let own = (call.layout.name == "MPI_Cart_create").then(|| sizes(call));
        self.topologies.extend(own.or(inherited).map(|sizes| (id, sizes)));
        id
    }

    /// `None` if its members cannot be known.
    fn make_alone(&mut self, rank: Rank, occasion: Occasion, call: &Arguments) -> Option<CommId> {
        let (parent, name) = (occasion.0, call.layout.name);
        let parent_members = self.definitions.comm(parent).members;
        let handles = &self.players[rank.index()].handles;
        let (part, list, topology): (u64, Option<&[Option<Rank>]>, _) = match (name, parent_members)
        {
            (_, Members::Unknown) => return None,
            (
                "MPI_Comm_accept"
                | "MPI_Comm_connect"
                | "MPI_Comm_spawn"
                | "MPI_Comm_spawn_multiple",
                _,
            ) => return None,
            ("MPI_Comm_dup" | "MPI_Win_create", _) | (_, Members::Own) => (0, None, None),
            ("MPI_Comm_create", _) => {
                let group = handles.group(call.handle("group"), self.definitions)?;
                (group.iter().flatten().next()?.0.into(), Some(group), None)
            }
            ("MPI_Cart_sub", Members::Intra(side)) => {
                let list = &self.definitions.rank_lists[side.members];
                let sizes = self.topologies.get(&parent)?.iter().copied();
                let grid: Vec<(u32, bool)> =
                    sizes.zip(call.list("remain_dims").map(|kept| kept != 0)).collect();
                let own = list.iter().position(|member| *member == Some(rank))?;
                (slice_of(&grid, own), Some(list), Some(grid))
            }
            (_, Members::Intra(side)) => {
                let list = &self.definitions.rank_lists[side.members];
                (0, Some(list.get(..gathered::grid_size(call))?), None)
            }
            _ => return None,
        };
        if let Some(&known) = self.known.get(&(occasion, part)) {
            return Some(known);
        }
        let is_in = |at: &usize| topology.as_ref().is_none_or(|grid| slice_of(grid, *at) == part);
        let list = list.map(|list| (0..list.len()).filter(is_in).map(|at| list[at]).collect());
        let members = list
            .map_or(parent_members, |list| Members::Intra(list_as_side(self.definitions, list)));
        let id = self.define(call, parent, members);
        let kept = |grid: Vec<(u32, bool)>| {
            grid.iter().filter(|(_, kept)| *kept).map(|(size, _)| *size).collect()
        };
        self.topologies.extend(topology.map(|grid| (id, kept(grid))));
        self.known.insert((occasion, part), id);
        Some(id)
    }

    fn meet(&mut self, parent: CommId, arrivals: Vec<Arrival<'a>>) {
        if arrivals[0].logged.arguments().layout.name == "MPI_Intercomm_create" {
            return self.meet_other_half(parent, arrivals);
        }
        for (arrivals, members) in gathered::results(self.definitions, parent, arrivals) {
            self.release(&arrivals, members);
        }
    }

    fn meet_other_half(&mut self, local: CommId, mut arrivals: Vec<Arrival<'a>>) {
        let own = match self.definitions.comm(local).members {
            Members::Own => {
                Members::Intra(list_as_side(self.definitions, vec![Some(arrivals[0].rank)]))
            }
            members => members,
        };
        let leaders = arrivals.iter().find_map(|arrival| {
            let call = arrival.logged.arguments();
            let peer =
                |comm, name| self.definitions.peer(comm, arrival.rank, call.int(name) as u32);
            let key = (arrival.rank, peer(arrival.remote, "remoteleader"), call.int("tag"));
            (peer(local, "localleader") == Some(arrival.rank)).then_some(key)
        });
        let Some((leader, Some(other), tag)) = leaders else {
            return self.release(&arrivals, Members::Unknown);
        };
        let Some((theirs, mut others)) = self.halves.remove(&(other, Some(leader), tag)) else {
            self.halves.insert((leader, Some(other), tag), (own, arrivals));
            return;
        };
        arrivals.append(&mut others);
        let members = match (own, theirs) {
            (Members::Intra(a), Members::Intra(b)) if leader < other => Members::Inter(a, b),
            (Members::Intra(a), Members::Intra(b)) => Members::Inter(b, a),
            _ => Members::Unknown,
        };
        self.release(&arrivals, members);
    }

    /// Gives the ranks one new communicator, and lets them go on.
    fn release(&mut self, arrivals: &[Arrival], members: Members) {
        let mut made = None;
        for Arrival { rank, logged, .. } in arrivals {
            let call = logged.arguments();
            let comm = Handles::makes_one(&call).then(|| {
                *made.get_or_insert_with(|| self.define(&call, CommId::UNDEFINED, members))
            });
            self.give(*rank, &call, comm.unwrap_or_default());
            self.ready.push(*rank);
        }
    }
}

/// A number for the dropped coordinates of the member at `position`. The last dimension is fastest.
fn slice_of(grid: &[(u32, bool)], position: usize) -> u64 {
    let (mut rest, mut slice) = (position as u64, 0u64);
    for &(size, is_kept) in grid.iter().rev() {
        if !is_kept {
            slice = slice.wrapping_mul(size.into()).wrapping_add(rest % u64::from(size));
        }
        rest /= u64::from(size);
    }
    slice
}
