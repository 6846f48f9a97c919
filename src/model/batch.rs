//! What the reader of any format yields.

use super::{AsyncSlice, CommEvent, Correlation, EventPosition, Sample, StackEvent, Time};

/// Consecutive events of one lane.
#[derive(Debug, Default)]
pub(crate) struct Batch<'a> {
    pub stack_events: &'a [StackEvent],
    pub comm_events: &'a [(EventPosition, CommEvent)],
    /// The samples of each counter instance are in the order of time.
    pub samples: &'a [Sample],
    pub async_slices: &'a [AsyncSlice],
    /// Each is at the start of its call.
    pub correlations: &'a [(EventPosition, Correlation)],
    /// How many records of the file, of any kind, the batch was made from.
    pub events: u64,
    /// Their size in the file.
    pub bytes: u64,
    /// The time of the lane's first and, so far, last event.
    pub lifetime: Option<(Time, Time)>,
}
