//! The columns that reports on several topics have. A report may show one under a title of its own.

use super::column::Column;
use super::column_types::{
    Bytes, Count, Id, Instant, LaneNumber, Nanoseconds, RankNumber, RowFields, Share, Text,
};

pub(crate) const RANK: Column<RankNumber> = Column::new("rank", "Rank");
pub(crate) const LANE: Column<LaneNumber> = Column::untitled("lane");
pub(crate) const REGION: Column<Text> = Column::new("region", "Region");
pub(crate) const COMMUNICATOR: Column<Text> = Column::new("communicator", "Communicator");
pub(crate) const OPERATION: Column<Text> = Column::new("op", "Operation");
pub(crate) const KIND: Column<Text> = Column::new("kind", "Kind");
pub(crate) const ID: Column<Id> = Column::untitled("id");
/// The depth of a call, or of a row in a tree. The outermost is 0.
pub(crate) const DEPTH: Column<Id> = Column::untitled("depth");

pub(crate) const START: Column<Instant> = Column::new("start_ns", "Start");
pub(crate) const END: Column<Instant> = Column::new("end_ns", "To");
/// The length of one call or interval.
pub(crate) const DURATION: Column<Nanoseconds> = Column::new("duration_ns", "Duration");
/// The time that all that a row stands for takes.
pub(crate) const TIME: Column<Nanoseconds> = Column::new("time_ns", "Time");

pub(crate) const COUNT: Column<Count> = Column::new("count", "Count");
pub(crate) const CALLS: Column<Count> = Column::new("calls", "Calls");
pub(crate) const BYTES: Column<Bytes> = Column::new("bytes", "Volume");
pub(crate) const SHARE: Column<Share> = Column::new("share", "Share");

/// The unit of the row's cells in columns of the type `InRowUnit`.
pub(crate) const UNIT: Column<Text> = Column::untitled("unit");
pub(crate) const TOTAL_UNIT: Column<Text> = Column::untitled("total_unit");
pub(crate) const FIELDS: Column<RowFields> = Column::new("fields", "Fields");
