//! The messages between a trace and whoever looks at it. All are plain, serialisable values.

use super::details::{Details, Target};
use super::overlay::{Overlay, OverlayQuery};
use super::tile::{RowSource, Tile};
use crate::analysis::{Report, Scope, Table};
use crate::model::{
    Call, Definitions, Diagnostics, Error, LaneId, Lanes, Record, Result, Span, Time,
};
use crate::store::{Budget, Cache, LaneInfo, MessageCounts};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Options {
    pub cache: Cache,
    pub budget: Budget,
    /// Whether a window is waiting on the same cores.
    pub is_interactive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct RequestId(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Request {
    Tiles {
        sources: Vec<RowSource>,
        level: u32,
        tiles: Range<i64>,
    },
    Overlay(OverlayQuery),
    /// The time that each lane spends outside MPI.
    Load(Span, Lanes),
    Inspect(Target),
    Records(LaneId, Call),
    Report(Report, Scope),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    Tiles(Vec<Tile>),
    Overlay(Overlay),
    /// Nanoseconds; `None` for a lane that never calls MPI.
    Load(Vec<Option<i64>>),
    Inspect(Option<Box<Details>>),
    Records(Vec<Record>),
    Report(Table),
}

/// What is known of a trace before its events are read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub path: PathBuf,
    pub bytes: u64,
    pub definitions: Arc<Definitions>,
    pub index_folder: PathBuf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    #[default]
    Reading,
    Linking,
    Done,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Phase::Reading => "Reading events",
            Phase::Linking => "Matching messages",
            Phase::Done => "Done",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Status {
    pub phase: Phase,
    /// Of the whole import, from 0 to 1.
    pub progress: f32,
    pub lanes: Vec<LaneInfo>,
    /// The time of the last event; until all are read, a guess.
    pub end: Time,
    pub events: u64,
    /// These are empty until the phase is `Done`.
    pub messages: MessageCounts,
    pub collectives: u64,
    /// The part of the run in which processes communicate.
    pub communication: Option<Span>,
    pub diagnostics: Diagnostics,
    pub index_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Update {
    /// How far the first look at the lanes has come. Only traces with many lanes send it.
    Opening(f32),
    /// From then on, requests are answered from what has been read.
    Opened(Outline, Status),
    Status(Status),
    /// The import has stopped. What was read can still be asked about.
    Failed(Error),
    Reply(RequestId, Result<Reply>),
}
