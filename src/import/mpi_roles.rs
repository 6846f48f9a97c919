//! Gives each MPI function its role. No format records enough for that, so the name decides.

use crate::model::RegionRole;

const ALL_TO_ALL: &[&str] =
    &["barrier", "allreduce", "allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw"];
const OTHER_COLLECTIVES: &[&str] = &[
    "bcast",
    "gather",
    "gatherv",
    "scatter",
    "scatterv",
    "reduce",
    "reduce_scatter",
    "reduce_scatter_block",
    "scan",
    "exscan",
];
const COMM_CONSTRUCTORS: &[&str] = &[
    "comm_dup",
    "comm_dup_with_info",
    "comm_split",
    "comm_split_type",
    "comm_create",
    "comm_create_group",
    "comm_create_from_group",
    "cart_create",
    "cart_sub",
    "graph_create",
    "dist_graph_create",
    "dist_graph_create_adjacent",
    "intercomm_create",
    "intercomm_merge",
];
const WINDOW_CONSTRUCTORS: &[&str] =
    &["win_create", "win_create_dynamic", "win_allocate", "win_allocate_shared"];
const POSTS: &[&str] =
    &["isend", "ibsend", "irsend", "isendrecv", "isendrecv_replace", "start", "startall"];
/// The collective file operations whose names do not end in `_all` or `_ordered`.
const COLLECTIVE_FILE_CALLS: &[&str] =
    &["open", "close", "sync", "set_view", "set_size", "set_info", "preallocate", "seek_shared"];

/// Returns the role of an MPI function, or `None` if the name is not that of one.
pub(super) fn mpi_role(name: &str) -> Option<RegionRole> {
    // The Fortran bindings differ in case, and end in underscores. Large counts add `_c`.
    let name = name.to_ascii_lowercase();
    let function = name.strip_prefix("mpi_").or(name.strip_prefix("pmpi_"))?;
    let function = function.trim_end_matches('_');
    Some(role_of(function.strip_suffix("_c").unwrap_or(function)))
}

fn role_of(function: &str) -> RegionRole {
    if let Some(operation) = function.strip_prefix("file_") {
        return file_role(operation);
    }
    if let Some(role) = collective_role(function) {
        return role;
    }
    if function.strip_prefix('i').and_then(collective_role).is_some() {
        return RegionRole::PostCollective;
    }
    match function {
        "init" | "init_thread" => RegionRole::MpiInit,
        "finalize" => RegionRole::MpiFinalize,
        "recv" => RegionRole::Receive,
        "sendrecv" | "sendrecv_replace" => RegionRole::SendReceive,
        "ssend" => RegionRole::SynchronousSend,
        "issend" => RegionRole::PostSynchronousSend,
        "mrecv" => RegionRole::MatchedReceive,
        "irecv" | "imrecv" => RegionRole::PostReceive,
        "waitall" => RegionRole::WaitAll,
        "wait" | "waitany" | "waitsome" => RegionRole::WaitOne,
        "test" | "testany" | "testsome" | "testall" => RegionRole::Test,
        "cancel" => RegionRole::Cancel,
        "probe" | "mprobe" => RegionRole::Probe,
        "iprobe" | "improbe" => RegionRole::ProbeOnce,
        "comm_idup" | "comm_idup_with_info" => RegionRole::PostCollective,
        "comm_free" | "comm_disconnect" => RegionRole::FreeComm,
        "win_fence" => RegionRole::Fence,
        "win_free" => RegionRole::FreeWindow,
        _ if POSTS.contains(&function) => RegionRole::Post,
        _ if COMM_CONSTRUCTORS.contains(&function) => RegionRole::CreateComm,
        _ if WINDOW_CONSTRUCTORS.contains(&function) => RegionRole::CreateWindow,
        _ => RegionRole::OtherMpi,
    }
}

/// Returns the role of a blocking collective.
fn collective_role(function: &str) -> Option<RegionRole> {
    if ALL_TO_ALL.contains(&function) {
        return Some(RegionRole::AllToAllCollective);
    }
    if OTHER_COLLECTIVES.contains(&function) {
        return Some(RegionRole::Collective);
    }
    let is_neighbor = function.starts_with("neighbor_") && !function.ends_with("_init");
    is_neighbor.then_some(RegionRole::NeighborCollective)
}

fn file_role(operation: &str) -> RegionRole {
    let operation = operation.trim_end_matches("_begin").trim_end_matches("_end");
    let is_blocking = !operation.starts_with('i');
    let is_collective = operation.ends_with("_all")
        || operation.ends_with("_ordered")
        || COLLECTIVE_FILE_CALLS.contains(&operation);
    if is_blocking && is_collective { RegionRole::CollectiveFile } else { RegionRole::MpiFile }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_binding_of_a_function_has_its_role() {
        let cases = [
            ("MPI_Init_thread", Some(RegionRole::MpiInit)),
            ("MPI_Initialized", Some(RegionRole::OtherMpi)),
            ("mpi_waitall_", Some(RegionRole::WaitAll)),
            ("PMPI_Recv_c", Some(RegionRole::Receive)),
            ("MPI_Test_cancelled", Some(RegionRole::OtherMpi)),
            ("MPI_Ineighbor_alltoallv", Some(RegionRole::PostCollective)),
            ("MPI_Neighbor_alltoall_init", Some(RegionRole::OtherMpi)),
            ("MPI_Intercomm_create", Some(RegionRole::CreateComm)),
            ("MPI_File_write_at_all_end", Some(RegionRole::CollectiveFile)),
            ("MPI_File_iwrite_all", Some(RegionRole::MpiFile)),
            ("compile", None),
        ];
        for (name, role) in cases {
            assert_eq!(mpi_role(name), role, "{name}");
        }
    }
}
