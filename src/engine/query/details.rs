//! What can be pointed at or selected, and all that is known about it.

use super::contract::{Pool, Query};
use crate::analysis::{Chain, Cone};
use crate::model::{
    AsyncSlice, AsyncSliceFamily, AsyncSliceKind, Call, Collective, CommId, Definitions,
    EventPosition, GpuLink, LaneId, Message, Record, RegionId, SourceText, Time,
};
use crate::store::GraphNode;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DetailsQuery {
    pub target: Target,
}

impl Query for DetailsQuery {
    /// `None` if there is nothing at the target.
    type Answer = Option<Details>;
    const POOL: Pool = Pool::Picture;

    fn is_valid(&self, found: &Option<Details>, definitions: &Definitions) -> bool {
        found.as_ref().is_none_or(|details| details.is_valid(definitions))
    }
}

/// Asks for the records of a call as they were recorded. They are read from the trace's own files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallRecordsQuery {
    pub lane: LaneId,
    pub call: Call,
}

impl Query for CallRecordsQuery {
    type Answer = Vec<Record>;
    const POOL: Pool = Pool::Lookup;
}

/// A move from one call to another on the same lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Direction {
    Previous,
    Next,
    Parent,
    Child,
}

/// Names the call, message, collective or async slice whose details are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Target {
    /// The call at `time`, or else the nearest within `reach_ns`. No `depth` means the innermost.
    Near {
        lane: LaneId,
        depth: Option<u32>,
        time: Time,
        reach_ns: i64,
    },
    Call(LaneId, Call),
    /// The innermost call that contains an event.
    CallAround(EventPosition),
    Neighbour(LaneId, Call, Direction),
    Message(Message),
    AsyncSlice(AsyncSlice),
    /// The collective that has a member leaving at `exit`.
    Collective {
        comm: CommId,
        sequence: u64,
        exit: EventPosition,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Details {
    Call(CallDetails),
    Message(MessageDetails),
    Collective(Collective),
    AsyncSlice(AsyncSlice),
}

impl Details {
    pub(super) fn is_valid(&self, definitions: &Definitions) -> bool {
        match self {
            Details::Call(call) => call.is_valid(definitions),
            Details::Message(_) => true,
            Details::Collective(collective) => !collective.members.is_empty(),
            Details::AsyncSlice(slice) => has_known_subject(slice, definitions),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallDetails {
    pub lane: LaneId,
    pub call: Call,
    /// The call stack above it, outermost first.
    pub callers: Vec<Call>,
    /// The exclusive time of each region during the call, its own too, largest first.
    pub inside: Vec<(RegionId, i64)>,
    /// The messages that the call itself starts, posts or completes, in the order they were sent.
    pub messages: Vec<Message>,
    pub collectives: Vec<Collective>,
    /// The file operations that start in it.
    pub operations: Vec<AsyncSlice>,
    /// How many messages, collectives and file operations did not fit into those three lists.
    pub unlisted: u64,
    /// The links between the host and the GPU that begin or end in it. Those of an operator are the
    /// launches inside it.
    pub gpu_links: Vec<LinkedCall>,
    /// How many such links did not fit.
    pub unlisted_gpu_links: u64,
    /// What it waits for. `None` if it does not wait, or the waits have not been worked out.
    pub chain: Option<Chain>,
    /// Only a node of the event graph has this.
    pub node: Option<Box<NodeDetails>>,
}

/// A link, and the call at its far end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LinkedCall {
    pub link: GpuLink,
    /// Whether the link leads to that call, and not from it.
    pub is_effect: bool,
    pub call: Call,
    /// For a launch, the operator that makes it.
    pub caller: Option<Call>,
}

impl LinkedCall {
    pub fn lane(&self) -> LaneId {
        if self.is_effect { self.link.to.lane } else { self.link.from.lane }
    }
}

impl CallDetails {
    fn is_valid(&self, definitions: &Definitions) -> bool {
        let is_file_operation = |slice: &AsyncSlice| {
            slice.kind.family() == AsyncSliceFamily::Files && has_known_subject(slice, definitions)
        };
        self.collectives.iter().all(|collective| !collective.members.is_empty())
            && self.operations.iter().all(is_file_operation)
            && self.chain.as_ref().is_none_or(|chain| !chain.waits.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MessageDetails {
    pub message: Message,
    /// The call around each of the four events of `Message::positions`.
    pub calls: [Option<Call>; 4],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NodeDetails {
    pub node: GraphNode,
    /// The call on the timeline that the node stands for.
    pub call: Option<Call>,
    pub cone: Cone,
}

/// Whether the file or the window that an async slice is about exists. Its `subject` is a plain
/// number, so decoding cannot check it as it does ids.
pub(super) fn has_known_subject(slice: &AsyncSlice, definitions: &Definitions) -> bool {
    let subject = slice.subject as usize;
    if slice.kind.family() == AsyncSliceFamily::Files {
        return subject < definitions.files.len();
    }
    slice.kind == AsyncSliceKind::ThreadLock || subject < definitions.comms.len()
}

/// Asks for the source file of a region, on the machine that has the trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceQuery {
    pub region: RegionId,
    /// Where to look if the file is not at its recorded path.
    pub folders: Vec<PathBuf>,
}

impl Query for SourceQuery {
    type Answer = Option<SourceText>;
    const POOL: Pool = Pool::Lookup;
}
