//! One rank's part in a collective, a send or a receive, whatever library has run it.

use super::notes::ProcessGroup;
use crate::model::CollectiveOp;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Collective(CollectiveOp),
    Send,
    Receive,
}

impl Action {
    /// Reads any spelling, such as `c10d::allreduce_`, `nccl:all_reduce` or `_allgather_base`.
    pub fn named(name: &str) -> Option<Action> {
        const COLLECTIVES: [(&str, &str); 9] = [
            ("reducescatter", "reduce_scatter_block"),
            ("allreduce", "allreduce"),
            ("allgather", "allgather"),
            ("alltoall", "alltoall"),
            ("barrier", "barrier"),
            ("broadcast", "bcast"),
            ("gather", "gather"),
            ("scatter", "scatter"),
            ("reduce", "reduce"),
        ];
        // A kernel's parameters follow its name.
        let name = name.split('(').next().unwrap_or(name).replace('_', "").to_ascii_lowercase();
        if let Some((_, op)) = COLLECTIVES.iter().find(|(word, _)| name.contains(word)) {
            return CollectiveOp::named(op).map(Action::Collective);
        }
        match (name.contains("send"), name.contains("recv")) {
            (true, false) => Some(Action::Send),
            (false, true) => Some(Action::Receive),
            _ => None,
        }
    }

    /// Whether no rank can finish before all have begun.
    pub fn synchronises(self) -> bool {
        let has_root =
            |op: CollectiveOp| matches!(&*op.name(), "bcast" | "gather" | "scatter" | "reduce");
        matches!(self, Action::Collective(op) if !has_root(op))
    }
}

pub(super) struct Operation {
    pub action: Action,
    pub group: Arc<ProcessGroup>,
    pub sequence: Option<u64>,
    /// The world rank of the peer, or of the root.
    pub peer: Option<u32>,
    pub tag: u32,
    pub bytes_in: Option<u64>,
    pub bytes_out: Option<u64>,
    /// When the host starts it. All three are in the file's own time.
    pub launched: i64,
    pub start: i64,
    pub end: i64,
    /// The offset of the call in which it is posted, at `start`.
    pub posting_call: u64,
    /// The offset of the call at whose end it is complete.
    pub completing_call: u64,
}
