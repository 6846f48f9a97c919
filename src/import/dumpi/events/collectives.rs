//! Turns collective calls into comm events.

use super::context::LaneContext;
use super::datatypes::Datatypes;
use crate::import::dumpi::decode::Arguments;
use crate::model::{
    CollectiveCall, CollectiveOp, CommEvent, CommId, Definitions, Members, Rank, Root,
};
use std::iter::repeat;

// The values of `MPI_ROOT`, which the tracer does not translate.
const OPEN_MPI_ROOT: i64 = -4;
const MPICH_ROOT: i64 = -3;

pub(super) fn follow(op: CollectiveOp, call: &Arguments, context: &mut LaneContext) {
    let comm = context.resolve_comm(call.handle("comm")).unwrap_or(CommId::UNDEFINED);
    let root = match call.number("root") {
        Some(peer @ 0..) => Root::Peer(peer as u32),
        Some(OPEN_MPI_ROOT | MPICH_ROOT) => Root::Own,
        _ => Root::None,
    };
    let own_rank = context.handles.rank;
    let is_root = match root {
        Root::Peer(peer) => context.definitions.peer(comm, own_rank, peer) == Some(own_rank),
        _ => root == Root::Own,
    };
    let comm_size = context.definitions.comm_size(comm) as u64;
    let buffers = Buffers { call, datatypes: &context.datatypes, comm_size, is_root };
    let mut bytes_sent = buffers.bytes_sent();
    let mut bytes_received = buffers.bytes_received();
    if let Members::Intra(_) | Members::Own = context.definitions.comm(comm).members {
        let own_position = || position_in(comm, own_rank, context.definitions);
        bytes_sent = buffers.sent_in_place(own_position).unwrap_or(bytes_sent);
        bytes_received = buffers.received_in_place(own_position).unwrap_or(bytes_received);
    }

    let call = CollectiveCall { op, comm, root, bytes_sent, bytes_received };
    context.emit_at_end(CommEvent::Collective { call, start: context.call_start });
}

/// Returns a process's rank within an intra-communicator.
fn position_in(comm: CommId, rank: Rank, definitions: &Definitions) -> usize {
    let Members::Intra(group) = definitions.comm(comm).members else { return 0 };
    let members = &definitions.rank_lists[group.members];
    members.iter().position(|member| *member == Some(rank)).unwrap_or(0)
}

/// Works out the sizes of one member's send and receive buffers.
///
/// A buffer of an unknown datatype counts as empty, with no diagnostic: MPI ignores some arguments
/// on some members, and programs pass anything for those. Arguments that only the root records are
/// absent on the others, and count as empty too.
struct Buffers<'a> {
    call: &'a Arguments<'a>,
    datatypes: &'a Datatypes,
    comm_size: u64,
    is_root: bool,
}

impl Buffers<'_> {
    fn bytes_sent(&self) -> u64 {
        match self.call.layout.short_name() {
            "Barrier" => 0,
            "Bcast" if !self.is_root => 0,
            "Gather" | "Gatherv" | "Allgather" | "Allgatherv" => {
                self.one_block("sendcount", "sendtype")
            }
            "Scatter" | "Alltoall" => self.equal_blocks("sendcount", "sendtype"),
            "Scatterv" | "Alltoallv" => self.varying_blocks("sendcounts", "sendtype"),
            "Alltoallw" => self.typed_blocks("sendcounts", "sendtypes"),
            "Reduce_scatter" => self.varying_blocks("recvcounts", "datatype"),
            _ => self.one_block("count", "datatype"),
        }
    }

    fn bytes_received(&self) -> u64 {
        match self.call.layout.short_name() {
            "Barrier" | "Reduce_scatter" => 0,
            "Bcast" if self.is_root => 0,
            "Reduce" if !self.is_root => 0,
            "Scatter" | "Scatterv" => self.one_block("recvcount", "recvtype"),
            "Gather" | "Allgather" | "Alltoall" => self.equal_blocks("recvcount", "recvtype"),
            "Gatherv" | "Allgatherv" | "Alltoallv" => self.varying_blocks("recvcounts", "recvtype"),
            "Alltoallw" => self.typed_blocks("recvcounts", "recvtypes"),
            _ => self.one_block("count", "datatype"),
        }
    }

    /// Returns what a member sends, by its receive buffer.
    ///
    /// The trace does not show `MPI_IN_PLACE`, with which the arguments of the send buffer can be
    /// anything. But a member's block for itself has one size in both buffers, in place or not.
    fn sent_in_place(&self, own_position: impl Fn() -> usize) -> Option<u64> {
        let bytes = match self.call.layout.short_name() {
            "Gather" | "Allgather" => self.one_block("recvcount", "recvtype"),
            "Gatherv" if self.is_root => self.own_block("recvcounts", "recvtype", own_position()),
            "Allgatherv" => self.own_block("recvcounts", "recvtype", own_position()),
            "Alltoall" => self.bytes_received(),
            // These may send other amounts than they receive, so only a missing datatype tells.
            "Alltoallv" if self.one_element("sendtype") == 0 => self.bytes_received(),
            "Alltoallw" if self.has_only_null_send_types() => self.bytes_received(),
            _ => 0,
        };
        (bytes > 0).then_some(bytes)
    }

    /// Returns what the root of a scatter receives, by its send buffer.
    fn received_in_place(&self, own_position: impl Fn() -> usize) -> Option<u64> {
        let bytes = match self.call.layout.short_name() {
            "Scatter" => self.one_block("sendcount", "sendtype"),
            "Scatterv" if self.is_root => self.own_block("sendcounts", "sendtype", own_position()),
            _ => 0,
        };
        (bytes > 0).then_some(bytes)
    }

    fn has_only_null_send_types(&self) -> bool {
        let size_of = |datatype: i32| self.datatypes.buffer_bytes(1, datatype as u16).unwrap_or(0);
        self.call.list("sendtypes").all(|datatype| size_of(datatype) == 0)
    }

    fn one_element(&self, datatype: &str) -> u64 {
        self.datatypes.buffer_bytes(1, self.call.handle(datatype)).unwrap_or(0)
    }

    /// Returns the size of the block at one position of a buffer that has a count for each member.
    fn own_block(&self, counts: &str, datatype: &str, position: usize) -> u64 {
        let count = self.call.list(counts).nth(position).unwrap_or(0);
        self.datatypes.buffer_bytes(count, self.call.handle(datatype)).unwrap_or(0)
    }

    /// Returns the size of one block. Here and below, the parameters are names of arguments.
    #[inline(always)]
    fn one_block(&self, count: &str, datatype: &str) -> u64 {
        self.datatypes.buffer_bytes(self.call.int(count), self.call.handle(datatype)).unwrap_or(0)
    }

    /// Returns the size of a buffer that has the same block for each member.
    #[inline(always)]
    fn equal_blocks(&self, count: &str, datatype: &str) -> u64 {
        self.one_block(count, datatype).saturating_mul(self.comm_size)
    }

    /// Returns the size of a buffer that has a count for each member.
    fn varying_blocks(&self, counts: &str, datatype: &str) -> u64 {
        let datatypes = repeat(self.call.int(datatype));
        self.datatypes.blocks_bytes(self.call.list(counts), datatypes).unwrap_or(0)
    }

    /// Returns the size of a buffer that has a count and a datatype for each member.
    fn typed_blocks(&self, counts: &str, datatypes: &str) -> u64 {
        self.datatypes.blocks_bytes(self.call.list(counts), self.call.list(datatypes)).unwrap_or(0)
    }
}
