//! Chooses the locations whose calls may not nest, and reads their Enter and Leave records.
//!
//! Reading every location twice would slow down the traces that need none of this. So the streams
//! are read whole, and the threads only if a sample shows a fault.

use super::lane_survey::{CallRecord, LaneSurvey};
use super::plan::{LanePlan, plan_process};
use crate::import::otf2::definitions::local::{self, MappingTables};
use crate::import::otf2::definitions::regions::Regions;
use crate::import::otf2::format::anchor::Anchor;
use crate::import::otf2::format::chunks::RecordVisitor;
use crate::import::otf2::format::cursor::Cursor;
use crate::import::otf2::format::event_ids::*;
use crate::import::otf2::format::framing::FileKind;
use crate::import::otf2::format::id_space::IdSpace;
use crate::import::otf2::format::location_files::LocationFiles;
use crate::import::otf2::format::timestamps;
use crate::model::{Cancel, Diagnostics, LaneKind, Rank, Region, RegionRole, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// The sample has this many evenly spaced threads, and this many bytes of them all together.
const SAMPLED_THREADS: usize = 64;
const SAMPLED_BYTES: u64 = 4 << 20;
/// The survey of a location is given up beyond this many faults, or open calls.
const MAX_FAULTS: usize = 1 << 22;

#[derive(Clone, Copy)]
pub(crate) struct SurveyedLocation {
    pub id: u64,
    pub kind: LaneKind,
    pub rank: Rank,
}

pub(crate) struct Surveyor<'a> {
    pub anchor: &'a Anchor,
    pub event_files: &'a LocationFiles,
    pub definition_files: &'a LocationFiles,
    pub region_ids: &'a Regions,
    pub regions: &'a [Region],
    pub cancel: &'a Cancel,
}

impl Surveyor<'_> {
    /// Returns the plan of each location that needs one, by its id.
    pub fn plans(&self, locations: &[SurveyedLocation]) -> Result<FxHashMap<u64, LanePlan>> {
        let mut plans = FxHashMap::default();
        // APEX renames a call while it is open, so its Leave records cannot be paired by name.
        if self.anchor.creator.starts_with("APEX") || !self.finds_fault(locations) {
            self.cancel.check()?;
            return Ok(plans);
        }
        let mut ids_by_rank: BTreeMap<Rank, Vec<u64>> = BTreeMap::new();
        for location in locations.iter().filter(|location| location.kind != LaneKind::Counters) {
            ids_by_rank.entry(location.rank).or_default().push(location.id);
        }
        let plan_of = |ids: &Vec<u64>| {
            let surveys: Vec<_> = ids.par_iter().map(|&id| self.survey(id, u64::MAX)).collect();
            plan_process(&surveys)
        };
        let planned: Vec<_> = ids_by_rank.par_iter().map(|(_, ids)| plan_of(ids)).collect();
        self.cancel.check()?;
        for (&id, plan) in ids_by_rank.values().flatten().zip(planned.into_iter().flatten()) {
            if !plan.exceptions.is_empty() {
                plans.insert(id, plan);
            }
        }
        Ok(plans)
    }

    fn finds_fault(&self, locations: &[SurveyedLocation]) -> bool {
        let ids_of = |kind| -> Vec<u64> {
            let of_kind = locations.iter().filter(|location| location.kind == kind);
            of_kind.map(|location| location.id).collect()
        };
        let threads = ids_of(LaneKind::Thread);
        let stride = threads.len().div_ceil(SAMPLED_THREADS).max(1);
        let bytes_each = SAMPLED_BYTES / threads.len().clamp(1, SAMPLED_THREADS) as u64;
        let has_fault = |id, max_bytes| self.survey(id, max_bytes).fault_count() > 0;
        threads.par_iter().step_by(stride).any(|&id| has_fault(id, bytes_each))
            || ids_of(LaneKind::Stream).par_iter().any(|&id| has_fault(id, u64::MAX))
    }

    /// Reads a location up to about `max_bytes`. What is wrong with its files is left for the
    /// reader of its events to report.
    fn survey(&self, id: u64, max_bytes: u64) -> LaneSurvey {
        let open_events = || self.event_files.open(id).ok();
        if open_events().and_then(|mut file| timestamps::first_in_chunk(&mut file, 0)).is_none() {
            return LaneSurvey::default();
        }
        // A thread has only one file open at a time.
        let local = local::read(self.definition_files, id, &mut Diagnostics::default());
        let mut reader = CallRecordReader {
            surveyor: self,
            mappings: local.mappings,
            max_bytes,
            timestamp: 0,
            events: 0,
            survey: LaneSurvey::default(),
        };
        if let Some(mut file) = open_events() {
            file.scan(0, &mut reader);
        }
        reader.survey
    }
}

struct CallRecordReader<'a> {
    surveyor: &'a Surveyor<'a>,
    mappings: MappingTables,
    max_bytes: u64,
    timestamp: u64,
    events: u64,
    survey: LaneSurvey,
}

impl CallRecordReader<'_> {
    /// Returns `None` for a call of the tracer. EZTrace's last one crosses the program's, and is
    /// not worth a lane.
    fn read_call_record(&self, payload: &mut Cursor) -> Option<CallRecord> {
        let Surveyor { region_ids, regions, .. } = self.surveyor;
        let id = self.mappings.read_global_id(IdSpace::Region, payload);
        let region = region_ids.get(id).unwrap_or(region_ids.undefined);
        let record = CallRecord { number: self.events, timestamp: self.timestamp, region };
        (regions[region.index()].role != RegionRole::Tracer).then_some(record)
    }

    fn give_up(&mut self) -> ControlFlow<()> {
        self.survey = LaneSurvey::default();
        ControlFlow::Break(())
    }
}

impl RecordVisitor for CallRecordReader<'_> {
    const FILE_KIND: FileKind = FileKind::Events;

    fn visit(&mut self, id: u8, payload: &mut Cursor) -> ControlFlow<()> {
        match id {
            TIMESTAMP => self.timestamp = payload.u64(),
            ATTRIBUTE_LIST => {}
            // These change the stack by rules of their own.
            OMP_TASK_SWITCH
            | THREAD_TASK_SWITCH
            | CALLING_CONTEXT_ENTER
            | CALLING_CONTEXT_SAMPLE => return self.give_up(),
            ENTER | LEAVE => {
                self.events += 1;
                match self.read_call_record(payload) {
                    Some(record) if id == ENTER => self.survey.enter(record),
                    Some(record) => self.survey.leave(record),
                    None => {}
                }
            }
            _ => self.events += 1,
        }
        ControlFlow::Continue(())
    }

    fn between_reads(&mut self, offset: u64) -> ControlFlow<()> {
        if self.survey.fault_count().max(self.survey.depth()) > MAX_FAULTS {
            return self.give_up();
        }
        if offset > self.max_bytes || self.surveyor.cancel.check().is_err() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}
