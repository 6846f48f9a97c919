//! An open DUMPI trace: its definitions, and what is known about each rank's file.

use super::comms::Topologies;
use super::decode::{RecordStream, Sections, StreamPosition};
use crate::model::{CommId, CounterInstanceId, Definitions, Error, LaneId, RegionId, Result, Time};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::Mutex;

pub(super) struct DumpiTrace {
    pub definitions: Arc<Definitions>,
    /// Indexed by rank. `None` where the file is missing, empty or unreadable.
    pub files: Vec<Option<RankFile>>,
    /// The region of each MPI call, indexed by call id.
    pub call_regions: Vec<RegionId>,
    /// The region of the instrumented functions that the survey did not see.
    pub unnamed_function: RegionId,
    pub topologies: Topologies,
    /// Time zero: the start of the first call, in nanoseconds of the ranks' clocks.
    pub origin_ns: i64,
    pub estimated_end: Time,
}

impl DumpiTrace {
    /// Converts a reading of a rank's clock. Returns `None` if it is before time zero or too late.
    #[inline(always)]
    pub fn time(&self, clock_ns: i64) -> Option<Time> {
        let time = Time(clock_ns.checked_sub(self.origin_ns)?);
        if (Time::ZERO..=Time::MAX).contains(&time) { Some(time) } else { None }
    }

    /// Returns where a lane's records are, or `None` if its rank has no usable file.
    pub fn thread_of(&self, lane: LaneId) -> Option<RankThread<'_>> {
        let rank = self.definitions.lane(lane).rank.index();
        let file = self.files[rank].as_ref()?;
        let first_lane = self.definitions.processes[rank].lanes.start;
        let id = file.threads[(lane.0 - first_lane) as usize];
        Some(RankThread { file, id })
    }
}

/// One rank's file, which holds the records of all its threads.
pub(super) struct RankFile {
    pub path: PathBuf,
    pub sections: Sections,
    /// The thread ids in ascending order, which is the order of their lanes. Never empty.
    pub threads: Vec<u16>,
    /// What each of the rank's constructors returned, in the order of the calls.
    pub created_comms: Vec<CommId>,
    /// The region of each instrumented function, by address.
    pub function_regions: FxHashMap<u64, RegionId>,
    /// The counter instance of each counter in a record.
    pub instances: Vec<CounterInstanceId>,
    /// Positions that earlier listings have passed, in ascending order. Later ones start there.
    pub checkpoints: Mutex<Vec<StreamPosition>>,
}

impl RankFile {
    pub fn name(&self) -> String {
        file_name(&self.path)
    }

    pub fn open_stream(&self) -> Result<RecordStream> {
        let unreadable = |cause| Error::unreadable(&self.path, cause);
        let file = File::open(&self.path).map_err(unreadable)?;
        RecordStream::open(file, &self.sections).map_err(unreadable)
    }
}

/// One thread of a rank, which is one lane.
#[derive(Clone, Copy)]
pub(super) struct RankThread<'a> {
    pub file: &'a RankFile,
    pub id: u16,
}

impl RankThread<'_> {
    /// Returns whether this is the rank's first lane.
    pub fn is_first(self) -> bool {
        self.id == self.file.threads[0]
    }

    /// Returns whether this lane shows the records of another thread. A rank's first lane does so
    /// for each thread that the survey did not see, which has no lane of its own.
    pub fn adopts(self, other_thread: u16) -> bool {
        self.is_first() && self.file.threads.binary_search(&other_thread).is_err()
    }
}

/// Returns the last component of a path, for messages.
pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
