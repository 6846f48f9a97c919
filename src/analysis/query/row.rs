//! One row of a table, and what a click on it selects.

use crate::model::{
    AsyncSlice, Call, CounterId, DefinitionKey, EventPosition, Fields, Group, LaneId, Message,
    Rank, RegionId, Span, Value,
};
use serde::{Deserialize, Serialize};

/// What a click on a row selects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum RowTarget {
    Nowhere,
    Region(RegionId),
    Group(Group),
    Rank(Rank),
    Lane(LaneId),
    Counter(CounterId),
    /// A derived counter, as `NAME=FORMULA`.
    Formula(String),
    Definition(DefinitionKey),
    /// A time range, on one lane or on all.
    TimeRange(Span, Option<LaneId>),
    Call(LaneId, Call),
    /// An iteration's number, its time range, and the lane that works longest in it.
    Iteration(u64, Span, LaneId),
    /// The call that contains this event.
    CallAround(EventPosition),
    Message(Box<Message>),
    /// One message in each of two compared runs.
    Messages(Box<[Message; 2]>),
    AsyncSlice(Box<AsyncSlice>),
}

impl RowTarget {
    pub fn region(&self) -> Option<RegionId> {
        match self {
            RowTarget::Region(region) => Some(*region),
            RowTarget::Call(_, call) => Some(call.region),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    /// The cells, in the order of the table's columns.
    pub values: Vec<Value>,
    /// Named values that differ from row to row, such as the fields of a raw record.
    pub fields: Fields,
    pub target: RowTarget,
}

impl Row {
    pub fn fields_text(&self) -> String {
        format_fields(&self.fields)
    }
}

/// Formats the fields that have a value, as in `tag=7; bytes=64`.
pub(in crate::analysis) fn format_fields(fields: &Fields) -> String {
    let present = fields.iter().filter(|(_, value)| *value != Value::Missing);
    let pairs: Vec<String> = present.map(|(name, value)| format!("{name}={value}")).collect();
    pairs.join("; ")
}
