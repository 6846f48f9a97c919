//! What the manifest holds about one lane: some figures, and the roots of its series.

use super::tracks::Track;
use crate::model::{ActivityTimes, Call, ClockCorrection, CounterInstanceId, RoleSet, Time};
use crate::store::disk::Series;
use serde::{Deserialize, Serialize};

/// What is known about a lane without reading any of its series.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LaneInfo {
    /// The number of events of all kinds.
    pub events: u64,
    /// The most calls that are open at once.
    pub depth: u32,
    /// The times of the first and the last event.
    pub lifetime: Option<(Time, Time)>,
    pub mpi_ns: i64,
    /// A bit for each family of async slices that the lane has. Epochs are not among them: they
    /// belong to RMA windows.
    pub slice_families: u8,
    /// How many strips its file operations need.
    pub file_strips: u8,
    /// The lane can be read up to this time. After its import, that is `COMPLETE`.
    pub mark: Time,
}

impl LaneInfo {
    pub const COMPLETE: Time = Time(i64::MAX);
}

/// What a lane does over its whole life.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LaneUse {
    /// The roles of the regions that it enters.
    pub roles: RoleSet,
    /// The number of those regions.
    pub region_count: u32,
    /// The time in each activity, from time zero to the lane's last event.
    pub(super) times: ActivityTimes,
    /// Whether it forks the first team that it is in.
    pub starts_own_team: bool,
    /// When it leaves `MPI_Init`.
    pub init_end: Option<Time>,
    /// When it enters `MPI_Finalize`.
    pub finalize_start: Option<Time>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LaneIndex {
    pub(in crate::store) info: LaneInfo,
    pub(super) usage: LaneUse,
    /// Under repaired clocks, the events and calls below have the recorded times, and this is
    /// applied as they are read.
    pub(super) clock: Option<ClockCorrection>,
    pub(super) blocks: Series,
    /// Each class of durations that has any long calls, with their series.
    pub(super) long_calls: Vec<(u8, Series)>,
    /// During import, the calls whose end has not been read.
    pub(super) open_calls: Vec<Call>,
    /// Each level of the pyramid that has any columns, with their series.
    pub(super) summaries: Vec<(u8, Series)>,
    pub(super) runs: Series,
    pub(super) totals: Series,
    /// It and `tracks` are empty until the lane has been read to its end.
    pub(super) intervals: Series,
    pub(super) tracks: Vec<(CounterInstanceId, Track)>,
}
