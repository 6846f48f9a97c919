//! Replays the logged calls of all ranks, and defines the communicators and windows they create.
//!
//! Constructors are collective, so the k-th one on a parent is the same call on all its members.
//! Most results follow from one member's arguments. For the others a rank blocks, as it did in the
//! run, until all members have arrived.

use super::call_log::{CallLog, LoggedCall};
use super::handles::{Handles, SELF_ID, returns_null};
use super::local::Membership;
use super::rank_list::define_side;
use super::rendezvous::{self, Caller};
use super::topology::{self, Topologies};
use crate::import::dumpi::decode::{Arguments, Role};
use crate::model::{Cancel, Comm, CommId, Definitions, Members, Rank, Result};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What a replay finds, besides the communicators that it adds to the definitions.
pub(crate) struct Replayed {
    /// For each rank, what each of its constructors returned, in the order of the calls.
    pub created_by_rank: Vec<Vec<CommId>>,
    pub topologies: Topologies,
}

/// Replays `logs`, which are indexed by rank, and fills in the communicators of `definitions`.
pub(crate) fn replay<'a>(
    logs: &[&'a CallLog],
    definitions: &'a mut Definitions,
    cancel: &Cancel,
) -> Result<Replayed> {
    let mut replay = Replay::new(logs, definitions);
    loop {
        cancel.check()?;
        if let Some(rank) = replay.runnable.pop() {
            replay.run_until_blocked(rank);
        } else if let Some((instance, callers)) = replay.blocked.pop_first() {
            // No rank can run, so the other members are missing. Go on without them.
            replay.complete_constructor(instance.parent, callers);
        } else if let Some((_, half)) = replay.unpaired_halves.pop_first() {
            replay.unblock(&half.callers, Members::Unknown);
        } else {
            break;
        }
    }
    let created_by_rank = replay.ranks.into_iter().map(|rank| rank.created).collect();
    Ok(Replayed { created_by_rank, topologies: replay.topologies })
}

/// Identifies one collective call of a constructor across its callers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Instance {
    parent: CommId,
    /// The caller, if the parent is like `MPI_COMM_SELF`, of which each rank has its own.
    owner: Option<Rank>,
    /// How many constructors were called on the parent before.
    sequence: u32,
}

/// Identifies one side's call of `MPI_Intercomm_create`. The other side has the leaders swapped.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Leaders {
    local: Rank,
    remote: Rank,
    tag: i32,
}

/// One side of a new inter-communicator, which waits for the other.
struct IntercommHalf<'a> {
    members: Members,
    callers: Vec<Caller<'a>>,
}

struct RankState<'a> {
    log: &'a CallLog,
    /// How many of its calls have been replayed.
    replayed: usize,
    handles: Handles,
    /// How many constructors the rank has called on each parent.
    constructor_counts: FxHashMap<CommId, u32>,
    created: Vec<CommId>,
}

impl<'a> RankState<'a> {
    fn next_call(&mut self) -> Option<&'a LoggedCall> {
        let call = self.log.get(self.replayed)?;
        self.replayed += 1;
        Some(call)
    }
}

struct Replay<'a> {
    definitions: &'a mut Definitions,
    topologies: Topologies,
    ranks: Vec<RankState<'a>>,
    /// A stack of the ranks that are not blocked.
    runnable: Vec<Rank>,
    /// The callers that wait for the other members of their parent.
    blocked: BTreeMap<Instance, Vec<Caller<'a>>>,
    unpaired_halves: BTreeMap<Leaders, IntercommHalf<'a>>,
    /// The communicators that were created without blocking, by their call and their colour.
    created_locally: FxHashMap<(Instance, u64), CommId>,
}

impl<'a> Replay<'a> {
    fn new(logs: &[&'a CallLog], definitions: &'a mut Definitions) -> Replay<'a> {
        let all_ranks = (0..logs.len() as u32).map(Rank);
        let world = define_side(definitions, all_ranks.clone().map(Some).collect());
        definitions.comms = vec![
            Comm::undefined(),
            Comm::named("MPI_COMM_WORLD", Members::Intra(world)),
            Comm::named("MPI_COMM_SELF", Members::Own),
        ];
        let ranks = all_ranks.clone().zip(logs).map(|(rank, &log)| RankState {
            log,
            replayed: 0,
            handles: Handles::new(rank),
            constructor_counts: FxHashMap::default(),
            created: Vec::new(),
        });
        Replay {
            definitions,
            topologies: Topologies::new(),
            ranks: ranks.collect(),
            runnable: all_ranks.rev().collect(),
            blocked: BTreeMap::new(),
            unpaired_halves: BTreeMap::new(),
            created_locally: FxHashMap::default(),
        }
    }

    /// Replays a rank's calls until one needs the other members, or the log ends.
    fn run_until_blocked(&mut self, rank: Rank) {
        while let Some(logged) = self.ranks[rank.index()].next_call() {
            let call = logged.arguments();
            let handles = &mut self.ranks[rank.index()].handles;
            match call.layout.role {
                Role::GroupConstructor => handles.create_group(&call, self.definitions),
                Role::CommFree => handles.free_comm(call.handle("comm")),
                Role::CommSetName => {
                    let comm = handles.comm(call.handle("comm"));
                    self.rename(comm, call.text("name"));
                }
                Role::Constructor => {
                    let instance = self.next_instance(rank, &call);
                    if self.needs_all_callers(&call, instance.parent) {
                        self.block(rank, logged, instance);
                        return;
                    }
                    let created = self.create_locally(rank, &call, instance);
                    self.return_comm(rank, &call, created.unwrap_or(CommId::UNDEFINED));
                }
                _ => {}
            }
        }
    }

    /// Follows `MPI_Comm_set_name`. The predefined communicators keep their names.
    fn rename(&mut self, comm: CommId, name: String) {
        if comm > SELF_ID && !name.is_empty() {
            self.definitions.comms[comm.index()].name = name;
        }
    }

    /// Counts a rank's call of a constructor, and returns the instance that it is a part of.
    fn next_instance(&mut self, rank: Rank, call: &Arguments) -> Instance {
        let state = &mut self.ranks[rank.index()];
        let parent_handle =
            call.number("oldcomm").or(call.number("localcomm")).or(call.number("comm"));
        let parent = state.handles.comm(parent_handle.unwrap_or(0) as u16);
        let owner = match self.definitions.comm(parent).members {
            Members::Own => Some(rank),
            _ => None,
        };
        let count = state.constructor_counts.entry(parent).or_default();
        let sequence = *count;
        *count += 1;
        Instance { parent, owner, sequence }
    }

    /// Returns whether the result of a constructor depends on what other ranks passed to it.
    fn needs_all_callers(&self, call: &Arguments, parent: CommId) -> bool {
        match (call.layout.name, self.definitions.comm(parent).members) {
            (_, Members::Unknown) => false,
            ("MPI_Intercomm_create", _) => true,
            (_, Members::Own) => false,
            ("MPI_Comm_split" | "MPI_Intercomm_merge", _) => true,
            ("MPI_Comm_create", Members::Inter(..)) => true,
            _ => call.int("reorder") != 0,
        }
    }

    /// Returns the communicator that one rank's call creates, defining it if this is the first of
    /// its members. Returns `None` if the rank is left out, or the members cannot be known.
    fn create_locally(
        &mut self,
        rank: Rank,
        call: &Arguments,
        instance: Instance,
    ) -> Option<CommId> {
        if returns_null(call) {
            return None;
        }
        let parent = instance.parent;
        let handles = &self.ranks[rank.index()].handles;
        let membership = Membership::of(call, parent, handles, self.definitions, &self.topologies)?;
        let key = (instance, membership.color());
        if let Some(&comm) = self.created_locally.get(&key) {
            return Some(comm);
        }

        let subgrid_sizes = membership.subgrid_sizes();
        let members = match membership.ranks() {
            Some(ranks) => Members::Intra(define_side(self.definitions, ranks)),
            None => self.definitions.comm(parent).members,
        };
        let comm = self.define_comm(call, parent, members);
        if let Some(sizes) = subgrid_sizes {
            self.topologies.insert(comm, sizes);
        }
        self.created_locally.insert(key, comm);
        Some(comm)
    }

    /// Blocks a rank in a constructor. If it is the last to arrive, this completes the call.
    fn block(&mut self, rank: Rank, logged: &'a LoggedCall, instance: Instance) {
        let call = logged.arguments();
        let handles = &self.ranks[rank.index()].handles;
        let group = handles.group(call.handle("group"), self.definitions).map(<[_]>::to_vec);
        let peer_comm = handles.comm(call.handle("remotecomm"));

        let mut callers = self.blocked.remove(&instance).unwrap_or_default();
        callers.push(Caller { rank, call: logged, group, peer_comm });
        if callers.len() == self.definitions.comm_size(instance.parent) {
            self.complete_constructor(instance.parent, callers);
        } else {
            self.blocked.insert(instance, callers);
        }
    }

    /// Completes a constructor for the callers that have arrived, of which there is at least one.
    fn complete_constructor(&mut self, parent: CommId, callers: Vec<Caller<'a>>) {
        if callers[0].arguments().layout.name == "MPI_Intercomm_create" {
            self.pair_intercomm_half(parent, callers);
            return;
        }
        for new_comm in rendezvous::resolve(self.definitions, parent, callers) {
            self.unblock(&new_comm.callers, new_comm.members);
        }
    }

    /// Joins one side of `MPI_Intercomm_create` with the other, or leaves it to wait for that.
    fn pair_intercomm_half(&mut self, local_comm: CommId, mut callers: Vec<Caller<'a>>) {
        let members = match self.definitions.comm(local_comm).members {
            Members::Own => {
                Members::Intra(define_side(self.definitions, vec![Some(callers[0].rank)]))
            }
            members => members,
        };
        let Some(leaders) = self.find_leaders(local_comm, &callers) else {
            self.unblock(&callers, Members::Unknown);
            return;
        };
        let swapped = Leaders { local: leaders.remote, remote: leaders.local, tag: leaders.tag };
        let Some(other_half) = self.unpaired_halves.remove(&swapped) else {
            self.unpaired_halves.insert(leaders, IntercommHalf { members, callers });
            return;
        };

        // The side with the lower leader comes first, whichever was replayed first.
        let both_sides = match (members, other_half.members) {
            (Members::Intra(local), Members::Intra(remote)) if leaders.local < leaders.remote => {
                Members::Inter(local, remote)
            }
            (Members::Intra(local), Members::Intra(remote)) => Members::Inter(remote, local),
            _ => Members::Unknown,
        };
        callers.extend(other_half.callers);
        self.unblock(&callers, both_sides);
    }

    /// Finds the leaders of `MPI_Intercomm_create`. Only the local leader's call names the remote.
    fn find_leaders(&self, local_comm: CommId, callers: &[Caller]) -> Option<Leaders> {
        let leader = callers.iter().find(|caller| {
            let local_leader = caller.arguments().int("localleader") as u32;
            self.definitions.peer(local_comm, caller.rank, local_leader) == Some(caller.rank)
        })?;
        let call = leader.arguments();
        let remote_leader = call.int("remoteleader") as u32;
        let remote = self.definitions.peer(leader.peer_comm, leader.rank, remote_leader)?;
        Some(Leaders { local: leader.rank, remote, tag: call.int("tag") })
    }

    /// Returns one new communicator to blocked callers, and lets them run again.
    fn unblock(&mut self, callers: &[Caller], members: Members) {
        // It is defined on first use, since every caller may have been left out.
        let mut new_comm = None;
        for caller in callers {
            let call = caller.arguments();
            let created = if returns_null(&call) {
                CommId::UNDEFINED
            } else {
                *new_comm.get_or_insert_with(|| self.define_comm(&call, CommId::UNDEFINED, members))
            };
            self.return_comm(caller.rank, &call, created);
            self.runnable.push(caller.rank);
        }
    }

    /// Makes `created` the result of a rank's call of a constructor.
    fn return_comm(&mut self, rank: Rank, call: &Arguments, created: CommId) {
        let state = &mut self.ranks[rank.index()];
        state.handles.bind(call, created);
        state.created.push(created);
    }

    /// Adds a communicator or an RMA window to the definitions. `parent` matters only for the name
    /// of a window and the topology of a duplicate.
    fn define_comm(&mut self, call: &Arguments, parent: CommId, members: Members) -> CommId {
        let id = CommId(self.definitions.comms.len() as u32);
        let constructor = call.layout.short_name();
        let comm = if constructor == "Win_create" {
            let name = format!("on {}", self.definitions.comm(parent).name);
            Comm { is_window: true, ..Comm::named(name, members) }
        } else {
            let number = id.0 - SELF_ID.0;
            Comm::named(format!("Communicator {number} ({constructor})"), members)
        };
        self.definitions.comms.push(comm);

        let dimension_sizes = match constructor {
            "Cart_create" => Some(topology::dimension_sizes(call)),
            "Comm_dup" => self.topologies.get(&parent).cloned(),
            _ => None,
        };
        if let Some(sizes) = dimension_sizes {
            self.topologies.insert(id, sizes);
        }
        id
    }
}
