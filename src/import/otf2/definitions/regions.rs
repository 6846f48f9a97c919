//! Merges the definitions of each function, and resolves the calling contexts of sampled traces.

use super::region_roles::role_of;
use super::registry::Registry;
use crate::import::otf2::format::cursor::UNDEFINED;
use crate::import::otf2::format::id_space::IdSpace;
use crate::import::otf2::format::layout::DecodedRecord;
use crate::model::{
    Definitions, DiagnosticKind, Diagnostics, Error, Region, RegionId, RegionRole, Result,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const MAX_REGIONS: usize = 1 << 22;

/// A node of the calling context tree.
struct CallingContext {
    region: RegionId,
    parent: Option<u64>,
}

/// The functions of one name. Overloads and static functions differ in their file or line.
#[derive(Default)]
struct Namesakes {
    first: Option<RegionId>,
    by_place: BTreeMap<String, RegionId>,
}

impl Namesakes {
    /// A definition with no line, and one after such a definition, stands for the first function.
    fn find(&self, source: &str) -> Option<RegionId> {
        match file_name_and_line(source) {
            Some(place) if !self.by_place.is_empty() => self.by_place.get(place).copied(),
            _ => self.first,
        }
    }

    fn add(&mut self, source: &str, region: RegionId) {
        self.first.get_or_insert(region);
        if let Some(place) = file_name_and_line(source) {
            self.by_place.insert(place.to_owned(), region);
        }
    }
}

/// Leaves out the folder, because a header is reached by many paths.
fn file_name_and_line(source: &str) -> Option<&str> {
    let (_, line) = source.rsplit_once(':')?;
    line.parse::<u32>().ok()?;
    source.rsplit(['/', '\\']).next()
}

/// Maps the global ids of regions and calling contexts to the model's regions.
pub(crate) struct Regions {
    by_id: FxHashMap<u64, RegionId>,
    /// Stands for every region that is used but not defined.
    pub undefined: RegionId,
    contexts: FxHashMap<u64, CallingContext>,
}

impl Regions {
    /// Adds one region for each function to `definitions`.
    pub fn resolve(
        registry: &Registry,
        definitions: &mut Definitions,
        diagnostics: &mut Diagnostics,
    ) -> Result<Regions> {
        let regions = &mut definitions.regions;
        let undefined = RegionId(regions.len() as u32);
        regions.push(Region::without_source("(undefined region)", RegionRole::Computation));

        let mut by_id = FxHashMap::default();
        let mut by_name: FxHashMap<String, Namesakes> = FxHashMap::default();
        for (id, record) in registry.in_space(IdSpace::Region) {
            let name = registry.name_or(&record, || format!("(region {id})"));
            let source = source_position(registry, &record);
            let namesakes = by_name.entry(name.clone()).or_default();
            if let Some(region) = namesakes.find(&source) {
                diagnostics.report(DiagnosticKind::MergedRegions, || name);
                by_id.insert(id, region);
                continue;
            }
            let region = RegionId(regions.len() as u32);
            by_id.insert(id, region);
            namesakes.add(&source, region);
            let role = role_of(&name, &record);
            regions.push(Region::new(name, role, source));
        }
        for namesakes in by_name.values().filter(|namesakes| namesakes.by_place.len() > 1) {
            for (place, region) in &namesakes.by_place {
                regions[region.index()].add_source_to_name(place);
            }
        }
        regions.push(Region::without_source("(buffer flush)", RegionRole::BufferFlush));
        regions.push(Region::without_source("(measurement off)", RegionRole::MeasurementOff));
        if regions.len() > MAX_REGIONS {
            let cause = format!("The trace has more than {MAX_REGIONS} different regions.");
            return Err(Error::unusable(cause, "Record it with a filter."));
        }

        let mut contexts = FxHashMap::default();
        for (id, record) in registry.in_space(IdSpace::CallingContext) {
            let region = record.number("region").and_then(|region| by_id.get(&region).copied());
            let region = region.unwrap_or(undefined);
            contexts.insert(id, CallingContext { region, parent: record.number("parent") });
        }
        Ok(Regions { by_id, undefined, contexts })
    }

    pub fn get(&self, id: u64) -> Option<RegionId> {
        self.by_id.get(&id).copied()
    }

    /// Replaces `path` with the call path of a calling context, outermost call first. Returns false
    /// if the chain of parents is broken or circular.
    pub fn write_call_path(&self, context: u64, path: &mut Vec<RegionId>) -> bool {
        path.clear();
        if context == u64::from(UNDEFINED) {
            return true;
        }
        let mut next = Some(context);
        while let Some(id) = next {
            let Some(context) = self.contexts.get(&id) else {
                return false;
            };
            let is_circular = path.len() >= self.contexts.len();
            if is_circular {
                return false;
            }
            path.push(context.region);
            next = context.parent;
        }
        path.reverse();
        true
    }
}

/// Returns a region's file and line, its file alone, or an empty string.
fn source_position(registry: &Registry, region: &DecodedRecord) -> String {
    let file = registry.text(region, "source_file");
    let line = region.number("begin_line_number").unwrap_or_default();
    let has_line = line != 0 && line != u64::from(UNDEFINED);
    if has_line && !file.is_empty() {
        return format!("{file}:{line}");
    }
    // Without a line, writers put the name of a library or of the program here.
    let looks_like_file = file.contains(['/', '.']);
    if looks_like_file { file } else { String::new() }
}
