//! Collective calls. A member's bytes are the sizes of its send and receive buffers.

use super::calls::Arguments;
use super::context::Context;
use crate::model::{CollectiveCall, CollectiveOp, Exchange, Root};
use std::iter::repeat;

/// `MPI_ROOT` under Open MPI and under MPICH.
const OWN_ROOTS: [i64; 2] = [-4, -3];

pub(super) fn follow(op: CollectiveOp, call: &Arguments, context: &mut Context) {
    let comm = context.comm(call.handle("comm")).unwrap_or_default();
    let root = match call.number("root") {
        Some(peer @ 0..) => Root::Peer(peer as u32),
        Some(root) if OWN_ROOTS.contains(&root) => Root::Own,
        _ => Root::None,
    };
    let own = context.handles.own;
    let is_root = match root {
        Root::Peer(peer) => context.definitions.peer(comm, own, peer) == Some(own),
        root => root == Root::Own,
    };
    let types = &context.types;
    // Arguments that MPI ignores can be anything, so a size that is not known is no oddity here.
    let block = |count: &str, datatype: &str| {
        types.bytes(call.int(count), call.handle(datatype)).unwrap_or(0)
    };
    let blocks = |counts: &str, datatype: &str, own_types: &str| {
        types
            .sum(call.list(counts), call.list(own_types).chain(repeat(call.int(datatype))))
            .unwrap_or(0)
    };
    let for_all = |bytes: u64| bytes.saturating_mul(context.definitions.comm_size(comm) as u64);
    let (sent, received) = (|| block("sendcount", "sendtype"), || block("recvcount", "recvtype"));
    let (each_sent, each_received) = (
        || blocks("sendcounts", "sendtype", "sendtypes"),
        || blocks("recvcounts", "recvtype", "recvtypes"),
    );
    let data = types.bytes(call.int("count"), call.handle("datatype")).unwrap_or(0);
    let [bytes_sent, bytes_received] = match &call.layout.name[4..] {
        "Barrier" => [0, 0],
        "Bcast" if is_root => [data, 0],
        "Bcast" => [0, data],
        "Reduce" if !is_root => [data, 0],
        "Gather" | "Allgather" => [sent(), for_all(received())],
        "Gatherv" | "Allgatherv" => [sent(), each_received()],
        "Scatter" => [for_all(sent()), received()],
        "Scatterv" => [each_sent(), received()],
        "Alltoall" => [for_all(sent()), for_all(received())],
        "Alltoallv" | "Alltoallw" => [each_sent(), each_received()],
        "Reduce_scatter" => [blocks("recvcounts", "datatype", ""), 0],
        _ => [data, data],
    };
    let call = CollectiveCall { op, comm, root, bytes_sent, bytes_received };
    context.emit(context.end, Exchange::Collective { call, start: context.start });
}
