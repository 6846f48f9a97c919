//! What joins lanes: messages and collective operations.

use super::{CommId, Definitions, EventPosition, Lanes, Members, Rank, Time};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// One side of an operation. For a blocking call both positions are in that call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Endpoint {
    pub start: EventPosition,
    /// Equal to `start` where no completion is recorded.
    pub finish: EventPosition,
}

impl Endpoint {
    pub fn at(position: EventPosition) -> Endpoint {
        Endpoint { start: position, finish: position }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    VariantArray,
)]
pub(crate) enum MessageKind {
    #[default]
    TwoSided,
    Put,
    Get,
    Accumulate,
}

impl MessageKind {
    /// All kinds, indexed by their number.
    pub const ALL: &[MessageKind] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        match self {
            MessageKind::TwoSided => "message",
            MessageKind::Put => "put",
            MessageKind::Get => "get",
            MessageKind::Accumulate => "accumulate",
        }
    }
}

/// Data on its way from one process to another. At least one of its ends is known.
///
/// A one-sided transfer has both ends. Its `comm` is the window and its `tag` the epoch. Its `send`
/// lasts as long as the call that starts it. Its `receive` finishes at its bound: the end of the
/// call by which MPI guarantees that the data has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Message {
    pub from: Rank,
    pub to: Rank,
    pub comm: CommId,
    pub tag: u32,
    pub bytes: u64,
    pub send: Option<Endpoint>,
    pub receive: Option<Endpoint>,
    pub kind: MessageKind,
    /// Whether the receiving end is a guess. A transfer then has no bound.
    pub is_inferred: bool,
    /// Where only one message in `1 << n` is drawn, this one is drawn if `n <= sparsity`. The index
    /// sets it.
    pub sparsity: u32,
}

impl Message {
    /// The `tag` of a transfer that is in no recorded epoch.
    pub const NO_EPOCH: u32 = u32::MAX;

    pub fn is_transfer(&self) -> bool {
        self.kind != MessageKind::TwoSided
    }

    /// Returns the origin and the target in MPI's sense. The data of a get flows to its origin.
    pub fn origin_and_target(&self) -> (Rank, Rank) {
        if self.kind == MessageKind::Get { (self.to, self.from) } else { (self.from, self.to) }
    }

    /// Returns the longest that a transfer can have taken, if a recorded call bounds it.
    pub fn bound_ns(&self) -> Option<i64> {
        if self.is_inferred { None } else { self.duration_ns() }
    }

    /// The send and the receive. A missing one is given as the other.
    #[inline(always)]
    pub fn endpoints(&self) -> [Endpoint; 2] {
        match (self.send, self.receive) {
            (Some(send), Some(receive)) => [send, receive],
            (send, receive) => [send.or(receive).unwrap_or_default(); 2],
        }
    }

    /// Returns the start and the finish of the send, then those of the receive.
    #[inline(always)]
    pub fn positions(&self) -> [EventPosition; 4] {
        let [send, receive] = self.endpoints();
        [send.start, send.finish, receive.start, receive.finish]
    }

    /// Where its arrow starts and ends: one place twice, if an end is missing.
    #[inline(always)]
    pub fn arrow(&self) -> (EventPosition, EventPosition) {
        let [sent, _, _, received] = self.positions();
        let tail = if self.send.is_some() { sent } else { received };
        let head = if self.receive.is_some() { received } else { sent };
        (tail, head)
    }

    /// From the start of the send to the end of the receive.
    #[inline(always)]
    pub fn duration_ns(&self) -> Option<i64> {
        Some(self.receive?.finish.time - self.send?.start.time)
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct CollectiveOp(pub u8);

impl CollectiveOp {
    /// The names, indexed by OTF2's numbers for the operations.
    pub const NAMES: [&str; 23] = [
        "barrier",
        "bcast",
        "gather",
        "gatherv",
        "scatter",
        "scatterv",
        "allgather",
        "allgatherv",
        "alltoall",
        "alltoallv",
        "alltoallw",
        "allreduce",
        "reduce",
        "reduce_scatter",
        "scan",
        "exscan",
        "reduce_scatter_block",
        "create_handle",
        "destroy_handle",
        "allocate",
        "deallocate",
        "create_handle_and_allocate",
        "destroy_handle_and_deallocate",
    ];

    /// `MPI_Win_fence`, which is a collective on a window. OTF2 has no number for it.
    pub const FENCE: CollectiveOp = CollectiveOp(254);

    pub fn named(name: &str) -> Option<CollectiveOp> {
        let number = Self::NAMES.iter().position(|known| *known == name)?;
        Some(CollectiveOp(number as u8))
    }

    pub fn name(self) -> String {
        if self == Self::FENCE {
            return "fence".into();
        }
        match Self::NAMES.get(usize::from(self.0)) {
            Some(name) => (*name).into(),
            None => format!("operation_{}", self.0),
        }
    }
}

/// An access epoch, from `MPI_Win_start` to `MPI_Win_complete`, with the exposure epoch of one of
/// its targets, from `MPI_Win_post` to `MPI_Win_wait`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EpochPair {
    pub window: CommId,
    pub access: Endpoint,
    pub exposure: Endpoint,
}

/// One process's part in a collective.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CollectiveMember {
    pub endpoint: Endpoint,
    pub bytes_sent: u64,
    pub bytes_received: u64,
}

/// One collective operation, across all its members.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Collective {
    pub comm: CommId,
    /// Its position among the collectives of `comm`, from 0.
    pub sequence: u64,
    pub op: CollectiveOp,
    pub root: Option<Rank>,
    /// In the order of their lanes. Never empty.
    pub members: Vec<CollectiveMember>,
}

impl Collective {
    /// The first entry and the last exit.
    pub fn times(&self) -> (Time, Time) {
        let start = self.members.iter().map(|member| member.endpoint.start.time).min();
        let end = self.members.iter().map(|member| member.endpoint.finish.time).max();
        (start.unwrap_or_default(), end.unwrap_or_default())
    }

    pub fn lanes(&self) -> Lanes {
        let lanes = |member: &CollectiveMember| {
            Lanes::one(member.endpoint.start.lane).hull(Lanes::one(member.endpoint.finish.lane))
        };
        let hull = self.members.iter().map(lanes).reduce(Lanes::hull);
        hull.unwrap_or_default()
    }

    pub fn root_member(&self, definitions: &Definitions) -> Option<&CollectiveMember> {
        let root = self.root?;
        self.members.iter().find(|member| definitions.lane(member.endpoint.start.lane).rank == root)
    }

    /// Whether no member can leave before all have entered. An Allreduce or the like that moves no
    /// data may return at once. PyTorch often records no sizes, and its collectives are checked when
    /// they are matched, so they need neither.
    pub fn synchronises_all(&self, definitions: &Definitions) -> bool {
        let waits_for_all = match CollectiveOp::NAMES.get(usize::from(self.op.0)).copied() {
            Some("barrier") => true,
            Some("allreduce" | "allgather" | "alltoall" | "reduce_scatter_block") => {
                definitions.has_torch_ranks
                    || self.members.iter().all(|member| member.bytes_sent > 0)
            }
            _ => false,
        };
        waits_for_all
            && matches!(definitions.comm(self.comm).members, Members::Intra(_))
            && (definitions.has_torch_ranks
                || self.members.len() == definitions.comm_size(self.comm))
    }

    /// Whether a member leaves before another has entered.
    pub fn has_early_exit(&self) -> bool {
        let first_exit = self.members.iter().map(|member| member.endpoint.finish.time).min();
        first_exit < self.last_to_arrive().map(|member| member.endpoint.start.time)
    }

    pub fn last_to_arrive(&self) -> Option<&CollectiveMember> {
        self.members.iter().max_by_key(|member| member.endpoint.start.time)
    }
}
