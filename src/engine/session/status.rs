//! What a session reports without being asked: which trace it has opened, and how far the import
//! is.

use crate::model::{
    ClockRepair, CounterId, Definitions, Diagnostics, Error, Lanes, Prediction, RegionId,
    RmaWindow, Span, Time, short_name,
};
use crate::store::{LaneInfo, MessageCounts};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Update {
    /// The share that is done of the work before `Opened`, such as unpacking an archive. It comes
    /// only where that work takes a while.
    Opening(f32),
    /// A line for the user from the time before `Opened`, such as what ssh says during the login.
    Notice(String),
    /// From now on, queries are answered from what has been read. It comes a second time when the
    /// clocks have been repaired: all times have then changed, and earlier answers are void.
    Opened(TraceInfo, Status),
    Status(Status),
    /// The import has stopped. What was read can still be asked about.
    Failed(Error),
    /// Some `Pending` has an answer, a page or new progress.
    Answered,
}

/// What is known of a trace before its events are read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TraceInfo {
    pub path: PathBuf,
    pub bytes: u64,
    pub definitions: Arc<Definitions>,
    pub index_folder: PathBuf,
    /// Present if the times are not recorded, but predicted.
    pub prediction: Option<Prediction>,
}

impl TraceInfo {
    pub fn short_name(&self) -> String {
        short_name(&self.path)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    #[default]
    Reading,
    Linking,
    /// The repaired times are being added to the index.
    Repairing,
    Done,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Phase::Reading => "Reading events",
            Phase::Linking => "Matching messages",
            Phase::Repairing => "Repairing clocks",
            Phase::Done => "Done",
        }
    }
}

/// The state of the import. The fields from `messages` to `communication` are empty until the
/// phase is `Done`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Status {
    pub phase: Phase,
    /// The share of the whole import that is done, from 0 to 1.
    pub progress: f32,
    pub lanes: Vec<LaneInfo>,
    /// The time of the last event. Until all are read, it is an estimate.
    pub end: Time,
    pub events: u64,
    /// A bit for each `AsyncSliceFamily` that occurs.
    pub slice_families: u8,
    pub messages: MessageCounts,
    pub collectives: u64,
    pub windows: Arc<[RmaWindow]>,
    /// Each counter that has values, with a range of lanes on which it is shown. It is sorted, and
    /// a counter can have several ranges.
    pub counters: Vec<(CounterId, Lanes)>,
    /// The regions with the most exclusive time, the largest first.
    pub largest_regions: Vec<RegionId>,
    /// The part of the run in which processes communicate.
    pub communication: Option<Span>,
    /// Present if the recorded clocks disagree, whether or not the repair has been applied.
    pub repair: Option<ClockRepair>,
    pub diagnostics: Diagnostics,
    pub index_bytes: u64,
}

impl Status {
    pub fn has_communication(&self) -> bool {
        self.communication.is_some() || !self.windows.is_empty()
    }

    /// Whether the trace is read, and has anything that makes one lane wait for another.
    pub fn can_wait(&self, definitions: &Definitions) -> bool {
        if self.phase != Phase::Done || definitions.is_logical {
            return false;
        }
        if self.communication.is_some() || !self.windows.is_empty() {
            return true;
        }
        definitions.drawn_lanes().len() > 1
    }
}
