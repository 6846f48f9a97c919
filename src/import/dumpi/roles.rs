//! What each call means for the reader.

use crate::model::{CollectiveOp, MessageKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// Only its time is of interest.
    Plain,
    FunctionEnter,
    FunctionExit,
    PointToPoint(PointToPoint),
    Collective(CollectiveOp),
    /// Makes a communicator or a window.
    Constructor,
    /// Frees or names a communicator.
    CommChange,
    /// Tells the rank in a communicator, or its size.
    CommWitness,
    Group,
    Datatype,
    Transfer(MessageKind),
    /// Opens or closes an epoch, or frees a window.
    Window,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PointToPoint {
    Send,
    Receive,
    Sendrecv,
    SendrecvReplace,
    Isend,
    Irecv,
    SendInit,
    ReceiveInit,
    Start,
    StartAll,
    /// Starts a request that moves no message.
    OtherRequest,
    Cancel,
    Free,
    Complete {
        which: Which,
        has_flag: bool,
    },
}

/// Which of its requests a Wait or Test completes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Which {
    Only,
    All,
    Any,
    /// Like `Any`, with the flag before the index.
    AnyAfterFlag,
    Some,
}

const GROUP_CALLS: &str = "Comm_group Comm_remote_group Win_get_group Group_union Group_intersection \
    Group_difference Group_incl Group_excl Group_range_incl Group_range_excl";
const CONSTRUCTORS: &str = "Comm_dup Comm_create Comm_split Intercomm_create Intercomm_merge Cart_create \
    Graph_create Cart_sub Comm_accept Comm_connect Comm_spawn Comm_spawn_multiple Win_create";
const DATATYPE_CALLS: &str = "contiguous vector hvector indexed hindexed struct size dup match_size \
    create_darray create_hindexed create_hvector create_indexed_block create_resized create_struct \
    create_subarray";
const WINDOW_CALLS: &str = "complete fence free lock post start test unlock wait";

impl Role {
    pub fn of(call: &str) -> Role {
        let name = call.split_once('_').map_or(call, |(_, name)| name);
        let is_in = |prefix: &str, names: &str| {
            name.strip_prefix(prefix)
                .is_some_and(|name| names.split_whitespace().any(|n| n == name))
        };
        if let Some(op) = CollectiveOp::named(&name.to_ascii_lowercase()) {
            return Role::Collective(op);
        }
        match name {
            "enter" => Role::FunctionEnter,
            "exit" => Role::FunctionExit,
            "Put" => Role::Transfer(MessageKind::Put),
            "Get" => Role::Transfer(MessageKind::Get),
            "Accumulate" => Role::Transfer(MessageKind::Accumulate),
            "Comm_free" | "Comm_disconnect" | "Comm_set_name" => Role::CommChange,
            "Comm_rank" | "Comm_size" => Role::CommWitness,
            _ if is_in("", CONSTRUCTORS) => Role::Constructor,
            _ if is_in("", GROUP_CALLS) => Role::Group,
            _ if is_in("Type_", DATATYPE_CALLS) => Role::Datatype,
            _ if is_in("Win_", WINDOW_CALLS) => Role::Window,
            _ if is_in("File_", "open close") => Role::File,
            _ if name.starts_with("File_") && (name.contains("read") || name.contains("write")) => {
                Role::File
            }
            _ => PointToPoint::of(call, name).map_or(Role::Plain, Role::PointToPoint),
        }
    }

    /// Whether messages or epochs can come out wrong if such a call is not recorded.
    pub fn matters(self) -> bool {
        !matches!(self, Role::Plain | Role::CommWitness | Role::CommChange | Role::File)
    }
}

impl PointToPoint {
    fn of(call: &str, name: &str) -> Option<PointToPoint> {
        let complete = |which, has_flag| PointToPoint::Complete { which, has_flag };
        Some(match name {
            "Send" | "Bsend" | "Ssend" | "Rsend" => PointToPoint::Send,
            "Isend" | "Ibsend" | "Issend" | "Irsend" => PointToPoint::Isend,
            "Send_init" | "Bsend_init" | "Ssend_init" | "Rsend_init" => PointToPoint::SendInit,
            "Recv" => PointToPoint::Receive,
            "Irecv" => PointToPoint::Irecv,
            "Recv_init" => PointToPoint::ReceiveInit,
            "Sendrecv" => PointToPoint::Sendrecv,
            "Sendrecv_replace" => PointToPoint::SendrecvReplace,
            "Start" => PointToPoint::Start,
            "Startall" => PointToPoint::StartAll,
            "Grequest_start" => PointToPoint::OtherRequest,
            "Cancel" => PointToPoint::Cancel,
            "Request_free" => PointToPoint::Free,
            "Wait" | "Test" => complete(Which::Only, name == "Test"),
            "Waitall" | "Testall" => complete(Which::All, name == "Testall"),
            "Testany" if call == "MPIO_Testany" => complete(Which::AnyAfterFlag, true),
            "Waitany" | "Testany" => complete(Which::Any, name == "Testany"),
            "Waitsome" | "Testsome" => complete(Which::Some, false),
            _ => return None,
        })
    }
}
