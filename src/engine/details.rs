//! What can be pointed at, and all that is known about it.

use crate::analysis::{Chain, Cone};
use crate::model::{Band, Call, Collective, CommId, LaneId, Message, RegionId, Site, Time};
use crate::store::GraphNode;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Direction {
    Previous,
    Next,
    Parent,
    Child,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Target {
    /// The call at `time`, or else the nearest within reach. No `depth` means the innermost.
    Near {
        lane: LaneId,
        depth: Option<u32>,
        time: Time,
        reach_ns: i64,
    },
    Call(LaneId, Call),
    CallAround(Site),
    Neighbour(LaneId, Call, Direction),
    Message(Message),
    Band(Band),
    /// The collective that has a member leaving at `exit`.
    Collective {
        comm: CommId,
        sequence: u64,
        exit: Site,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Details {
    Call(CallDetails),
    Message(MessageDetails),
    Collective(Collective),
    Band(Band),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallDetails {
    pub lane: LaneId,
    pub call: Call,
    /// Outermost first.
    pub callers: Vec<Call>,
    /// The exclusive time of each region during the call, its own too, largest first.
    pub inside: Vec<(RegionId, i64)>,
    /// Those that the call itself starts, posts or completes, in the order they were sent.
    pub messages: Vec<Message>,
    pub collectives: Vec<Collective>,
    /// The file operations that start in it.
    pub operations: Vec<Band>,
    /// How many more of these there are than are listed.
    pub unlisted: u64,
    /// If it waits, and the waits have been worked out.
    pub chain: Option<Chain>,
    /// If it is a node of the event graph.
    pub node: Option<Box<NodeDetails>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MessageDetails {
    pub message: Message,
    /// The call around each of `Message::sites`.
    pub calls: [Option<Call>; 4],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NodeDetails {
    pub node: GraphNode,
    /// The real one.
    pub call: Option<Call>,
    pub cone: Cone,
}
