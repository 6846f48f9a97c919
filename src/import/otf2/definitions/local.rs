//! Reads a location's local definitions: its mapping tables and its clock offsets.

use super::clock_offsets::{ClockOffset, ClockOffsets};
use crate::import::otf2::format::chunks::RecordVisitor;
use crate::import::otf2::format::cursor::{Cursor, ReadIntegers};
use crate::import::otf2::format::framing::FileKind;
use crate::import::otf2::format::id_space::IdSpace;
use crate::import::otf2::format::location_files::LocationFiles;
use crate::import::otf2::format::paths::short_name;
use crate::model::{DiagnosticKind, Diagnostics};
use rustc_hash::FxHashMap;
use std::ops::ControlFlow;

// The ids of the records that matter. The others are skipped, because events refer only to global
// definitions once their ids are mapped.
const MAPPING_TABLE: u8 = 5;
const CLOCK_OFFSET: u8 = 6;

// The modes of a mapping table.
const DENSE: u8 = 0;
const SPARSE: u8 = 1;

/// Maps the local ids of one space to global ones.
#[derive(Default)]
enum MappingTable {
    #[default]
    Identity,
    /// Indexed by local id.
    Dense(Vec<u64>),
    Sparse(FxHashMap<u64, u64>),
}

/// The mapping tables of one location, indexed by mapping type.
#[derive(Default)]
pub(crate) struct MappingTables([MappingTable; IdSpace::MAPPED.len()]);

impl MappingTables {
    /// Returns the global id for a local one. An id that no table mentions is global already.
    pub fn global_id(&self, space: IdSpace, local_id: u64) -> u64 {
        let mapped = match self.0.get(space as usize) {
            Some(MappingTable::Dense(ids)) => {
                usize::try_from(local_id).ok().and_then(|index| ids.get(index))
            }
            Some(MappingTable::Sparse(ids)) => ids.get(&local_id),
            Some(MappingTable::Identity) | None => None,
        };
        mapped.copied().unwrap_or(local_id)
    }

    /// Reads a 32-bit reference from an event, and returns its global id.
    pub fn read_global_id(&self, space: IdSpace, payload: &mut Cursor) -> u64 {
        self.global_id(space, payload.c32().into())
    }

    fn read_table(&mut self, payload: &mut Cursor) {
        let mapping_type = payload.u8();
        let count = payload.c64();
        let mode = payload.u8();
        // Each entry takes a byte at least, which bounds what a damaged count can allocate.
        let count_fits = count <= payload.remaining().len() as u64;
        let table = match mode {
            DENSE if count_fits => MappingTable::Dense((0..count).map(|_| payload.c64()).collect()),
            SPARSE if count_fits => {
                let local_and_global_ids = (0..count).map(|_| (payload.c64(), payload.c64()));
                MappingTable::Sparse(local_and_global_ids.collect())
            }
            _ => {
                payload.invalidate();
                return;
            }
        };
        if payload.is_valid()
            && let Some(slot) = self.0.get_mut(usize::from(mapping_type))
        {
            *slot = table;
        }
    }
}

pub(crate) struct LocalDefinitions {
    pub mappings: MappingTables,
    pub clock_offsets: ClockOffsets,
}

pub(crate) fn read(
    files: &LocationFiles,
    location: u64,
    diagnostics: &mut Diagnostics,
) -> LocalDefinitions {
    let mut mappings = MappingTables::default();
    let collector = Collector { mappings: Some(&mut mappings), measurements: Vec::new() };
    let clock_offsets = collector.scan(files, location, diagnostics);
    LocalDefinitions { mappings, clock_offsets }
}

/// Reads only the clock offsets. Any damage is left for `read` to report.
pub(crate) fn read_clock_offsets(files: &LocationFiles, location: u64) -> ClockOffsets {
    let collector = Collector { mappings: None, measurements: Vec::new() };
    collector.scan(files, location, &mut Diagnostics::default())
}

struct Collector<'a> {
    /// Where the mapping tables go. Without it they are skipped.
    mappings: Option<&'a mut MappingTables>,
    measurements: Vec<ClockOffset>,
}

impl Collector<'_> {
    fn scan(
        mut self,
        files: &LocationFiles,
        location: u64,
        diagnostics: &mut Diagnostics,
    ) -> ClockOffsets {
        match files.open(location) {
            Ok(file) if file.file_bytes() == 0 => {}
            Ok(mut file) => diagnostics.merge(file.scan(0, &mut self)),
            Err(_) => diagnostics.report(DiagnosticKind::MissingLocalDefinitions, || {
                short_name(&files.path(location))
            }),
        }
        ClockOffsets::new(&self.measurements)
    }

    fn read_clock_offset(&mut self, payload: &mut Cursor) {
        let timestamp = payload.u64();
        let offset = payload.c64() as i64;
        let is_in_order = self.measurements.last().is_none_or(|last| last.timestamp < timestamp);
        if payload.is_valid() && is_in_order {
            self.measurements.push(ClockOffset { timestamp, offset });
        } else {
            payload.invalidate();
        }
    }
}

impl RecordVisitor for Collector<'_> {
    const FILE_KIND: FileKind = FileKind::Definitions;

    fn visit(&mut self, id: u8, payload: &mut Cursor) -> ControlFlow<()> {
        match id {
            MAPPING_TABLE => {
                if let Some(mappings) = &mut self.mappings {
                    mappings.read_table(payload);
                }
            }
            CLOCK_OFFSET => self.read_clock_offset(payload),
            _ => {}
        }
        ControlFlow::Continue(())
    }
}
