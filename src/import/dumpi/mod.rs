//! The SST DUMPI reader, for all versions.
//!
//! A run is a file `PREFIX-NNNN.bin` for each rank, which logs its MPI calls with their arguments,
//! and perhaps a `PREFIX.meta`. There are no definitions: they are worked out from the calls.

mod bytes;
mod calls;
mod collectives;
mod comms;
mod context;
mod datatypes;
mod events;
mod gathered;
mod groups;
mod listing;
mod opening;
mod records;
mod requests;
mod roles;
mod runs;
mod sections;
mod stream;
mod survey;
mod windows;

pub(super) use opening::open;
pub(super) use runs::{Run, runs};

use super::{DefinitionSink, RecordSink, Sink, Source};
use crate::model::{
    Call, CommId, Definitions, Diagnostics, Error, GaugeId, LaneId, Record, RegionId, Result, Time,
};
use rustc_hash::FxHashMap;
use sections::Sections;
use std::fs::File;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Mutex;
use stream::{Position, Stream};

struct RankFile {
    path: PathBuf,
    sections: Sections,
    /// In the order of their lanes. Never empty.
    threads: Vec<u16>,
    /// What each of its constructors makes.
    made: Vec<CommId>,
    /// By address.
    functions: FxHashMap<u64, RegionId>,
    gauges: Vec<GaugeId>,
    checkpoints: Mutex<Vec<Position>>,
}

impl RankFile {
    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn open(&self) -> Result<Stream> {
        let stream = File::open(&self.path).and_then(|file| Stream::open(file, &self.sections));
        stream.map_err(|cause| Error::unreadable(&self.path, cause))
    }
}

pub(super) struct Archive {
    definitions: Definitions,
    /// By rank.
    files: Vec<Option<RankFile>>,
    /// By call id.
    call_regions: Vec<RegionId>,
    unnamed_function: RegionId,
    topologies: comms::Topologies,
    /// The start of the first call, by the ranks' clock.
    origin: i64,
    estimated_end: Time,
}

impl Archive {
    #[inline(always)]
    fn time(&self, raw: i64) -> Option<Time> {
        raw.checked_sub(self.origin)
            .map(Time)
            .filter(|time| (Time::ZERO..=Time::MAX).contains(time))
    }

    /// A lane's file, and its thread there.
    fn file_of(&self, lane: LaneId) -> Option<(&RankFile, u16)> {
        let rank = self.definitions.lane(lane).rank.index();
        let file = self.files[rank].as_ref()?;
        Some((file, file.threads[(lane.0 - self.definitions.processes[rank].lanes.start) as usize]))
    }
}

impl Source for Archive {
    fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    fn estimated_end(&self) -> Time {
        self.estimated_end
    }

    fn read_lane(&self, lane: LaneId, diagnostics: &mut Diagnostics, sink: Sink) -> Result<()> {
        events::read(self, lane, diagnostics, sink)
    }

    fn list_definitions(&self, each: DefinitionSink) -> Result<()> {
        listing::visit(self, each)
    }

    fn records(&self, lane: LaneId, from: Time, each: RecordSink) -> Result<()> {
        records::read(self, lane, from, each)
    }

    fn call_records(&self, lane: LaneId, call: Call) -> Result<Vec<Record>> {
        let (name, mut found) = (&self.definitions.region(call.region).name, Vec::new());
        self.records(lane, call.start, &mut |time, record| {
            if time > call.start {
                return ControlFlow::Break(());
            }
            let record = record();
            // With a coarse clock, several calls start at one instant.
            let is_better = found.is_empty() || record.ns == Some(call.ns());
            if record.kind == *name && is_better {
                found = vec![record];
            }
            ControlFlow::Continue(())
        })?;
        Ok(found)
    }
}
