//! The enters and leaves of a lane, and the calls that they make up.

use super::{Fields, LaneId, RegionId, Span, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StackEventKind {
    Leave,
    /// Leaves a call that sent, received or took part in a collective.
    LeaveCommunicating,
    Enter,
    /// Enters a call again that a task switch had suspended. It is no new call.
    Resume,
}

impl StackEventKind {
    /// Reads a kind from the two lowest bits.
    pub fn from_bits(bits: u64) -> StackEventKind {
        match bits & 3 {
            0 => StackEventKind::Leave,
            1 => StackEventKind::LeaveCommunicating,
            2 => StackEventKind::Enter,
            _ => StackEventKind::Resume,
        }
    }
}

/// One change of a lane's call stack. Times never decrease along a lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StackEvent {
    pub time: Time,
    /// The innermost region after the event.
    pub inner: RegionId,
    /// The region and the kind share a word, which keeps an event at 16 bytes.
    word: u32,
}

impl StackEvent {
    /// Holds a place in a buffer.
    pub const UNSET: StackEvent = StackEvent { time: Time::ZERO, inner: RegionId(0), word: 0 };

    pub fn new(time: Time, kind: StackEventKind, region: RegionId, inner: RegionId) -> StackEvent {
        let word = region.0 << 2 | kind as u32;
        StackEvent { time, inner, word }
    }

    /// The region entered or left.
    pub fn region(self) -> RegionId {
        RegionId(self.word >> 2)
    }

    pub fn kind(self) -> StackEventKind {
        StackEventKind::from_bits(self.word.into())
    }

    /// Whether the kind is `Enter` or `Resume`.
    pub fn enters(self) -> bool {
        self.word & 2 != 0
    }
}

/// One execution of a region on a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Call {
    /// The position of its enter among the lane's stack events. It tells apart calls that start
    /// at the same time.
    pub enter_index: u64,
    pub start: Time,
    pub end: Time,
    pub region: RegionId,
    /// 0 for an outermost call.
    pub depth: u32,
    pub communicates: bool,
}

impl Call {
    pub fn duration_ns(self) -> i64 {
        self.end - self.start
    }

    /// The range that holds both its enter and its leave.
    pub fn span(self) -> Span {
        Span::through(self.start, self.end)
    }
}

/// Where a communication event happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct EventPosition {
    pub lane: LaneId,
    pub time: Time,
    /// How many calls were open.
    pub open_calls: u32,
    /// `Call::enter_index` of the innermost of them.
    pub enter_index: u64,
}

impl EventPosition {
    pub fn entering(lane: LaneId, call: Call) -> EventPosition {
        EventPosition {
            lane,
            time: call.start,
            open_calls: call.depth + 1,
            enter_index: call.enter_index,
        }
    }

    /// Whether `call` is the innermost call around the event.
    pub fn is_in(self, lane: LaneId, call: Call) -> bool {
        self.lane == lane && self.open_calls > 0 && self.enter_index == call.enter_index
    }
}

/// A record as the file has it, in words, for a person to read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub time: Time,
    pub kind: String,
    /// The length of a record that stands for a whole call. Its fields are the arguments.
    pub duration_ns: Option<i64>,
    pub fields: Fields,
    pub attributes: Fields,
}
