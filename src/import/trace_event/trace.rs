//! An open trace.

use super::file::TraceFile;
use super::item::Item;
use super::joining::CommEvents;
use super::lanes::LanePlace;
use crate::model::{CounterInstanceId, Definitions, LaneId, RegionId, Result, Time};
use crate::store::{RecordReader, Segments};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

pub(super) struct EventTrace {
    pub definitions: Arc<Definitions>,
    pub files: Vec<OpenFile>,
    pub lanes: Vec<LanePlace>,
    pub scratch: Segments,
    /// The end of the last call.
    pub end: Time,
}

pub(super) struct OpenFile {
    pub file: TraceFile,
    /// It turns the file's own times into those of the trace.
    pub shift_ns: i64,
    /// For each of its names, and each of its counters.
    pub regions: Vec<RegionId>,
    pub counters: Vec<CounterInstanceId>,
    pub comm_events: CommEvents,
    /// By track, in the order of time.
    pub inferred_calls: BTreeMap<u32, Vec<Item>>,
}

impl EventTrace {
    pub fn file_of(&self, lane: LaneId) -> &OpenFile {
        &self.files[self.lanes[lane.index()].file]
    }

    /// Only calls decide the extent of a trace, so any other event is moved into it.
    pub fn time(&self, file: &OpenFile, own_ns: i64) -> Time {
        Time(own_ns.saturating_add(file.shift_ns)).clamp(Time::ZERO, self.end)
    }

    /// Visits the items of a lane in order, from `from` on or from a little before.
    pub fn visit_items(
        &self,
        lane: LaneId,
        from: Time,
        mut visit: impl FnMut(Item) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let LanePlace { track, row, .. } = self.lanes[lane.index()];
        let file = self.file_of(lane);
        let series = &file.file.contents.tracks.all[track as usize].rows[row];
        let inferred = file.inferred_calls.get(&track).filter(|_| row == 0);
        let mut inferred = inferred.into_iter().flatten().copied().peekable();
        let mut reader = RecordReader::new(series, &self.scratch);
        let mut items = Vec::new();
        loop {
            let has_read = reader.chunk_where(
                |bounds| self.time(file, bounds.last.0) >= from,
                |item: Item| {
                    let is_earlier =
                        |call: &Item| call.start < item.start || call.end <= item.start;
                    while let Some(call) = inferred.next_if(is_earlier) {
                        items.push(call);
                    }
                    items.push(item);
                },
            )?;
            if !has_read {
                items.extend(&mut inferred);
            }
            for item in items.drain(..) {
                if visit(item)?.is_break() {
                    return Ok(());
                }
            }
            if !has_read {
                return Ok(());
            }
        }
    }
}
