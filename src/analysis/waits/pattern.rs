//! The kinds of waiting, by Scalasca's definitions.

use crate::model::{Call, CollectiveOp, LaneId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pattern {
    LateSender,
    LateReceiver,
    Barrier,
    NxN,
    Alltoallv,
    LateBroadcast,
    EarlyReduce,
    EarlyScan,
    Fence,
    NonBlocking,
}

impl Pattern {
    /// Of the blocking form.
    pub fn of(op: CollectiveOp) -> Option<Pattern> {
        if op == CollectiveOp::FENCE {
            return Some(Pattern::Fence);
        }
        Some(match *CollectiveOp::NAMES.get(usize::from(op.0))? {
            "barrier" => Pattern::Barrier,
            "allreduce"
            | "allgather"
            | "allgatherv"
            | "alltoall"
            | "reduce_scatter"
            | "reduce_scatter_block" => Pattern::NxN,
            "alltoallv" | "alltoallw" => Pattern::Alltoallv,
            "bcast" | "scatter" | "scatterv" => Pattern::LateBroadcast,
            "reduce" | "gather" | "gatherv" => Pattern::EarlyReduce,
            "scan" | "exscan" => Pattern::EarlyScan,
            _ => return None,
        })
    }

    /// Its name for scripts, and its meaning.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Pattern::LateSender => ("late_sender", "A receive waits for its send to start"),
            Pattern::LateReceiver => ("late_receiver", "A send waits for its receive to be posted"),
            Pattern::Barrier => ("wait_at_barrier", "A barrier waits for its last member"),
            Pattern::NxN => {
                ("wait_at_nxn", "An Allreduce, Allgather or the like waits for its last member")
            }
            Pattern::Alltoallv => {
                ("wait_at_alltoallv", "An Alltoallv or Alltoallw is entered before its last member")
            }
            Pattern::LateBroadcast => ("late_broadcast", "A Bcast or Scatter waits for its root"),
            Pattern::EarlyReduce => {
                ("early_reduce", "The root of a Reduce or Gather waits for the last member")
            }
            Pattern::EarlyScan => ("early_scan", "A Scan waits for a lower rank"),
            Pattern::Fence => ("wait_at_fence", "A fence waits for its last member"),
            Pattern::NonBlocking => {
                ("wait_at_nonblocking", "A non-blocking collective waits for a member to start it")
            }
        }
    }
}

/// The first part of a call, in which it can do nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wait {
    pub pattern: Pattern,
    pub lane: LaneId,
    pub call: Call,
    pub ns: i64,
    /// The lane that it waits for.
    pub partner: LaneId,
    /// Whether it rests on a guessed receive.
    pub is_inferred: bool,
}

impl Wait {
    pub fn span(&self) -> Span {
        Span::new(self.call.start, self.call.start + self.ns)
    }

    /// Of the waits of one call, only the one with the highest counts.
    pub fn precedence(&self) -> impl Ord + use<> {
        (
            self.pattern == Pattern::LateSender,
            self.pattern != Pattern::LateReceiver,
            self.ns,
            self.partner,
        )
    }
}
