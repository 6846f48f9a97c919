//! Defines regions and counters, merging those of all ranks by name.
//!
//! Only names can be compared: each rank has its own function addresses and order of counters.

use super::survey::Survey;
use crate::import::dumpi::decode::{Role, Version, layouts};
use crate::import::mpi_roles::mpi_role;
use crate::model::{
    Counter, CounterId, CounterInstance, CounterInstanceId, CounterMode, Definitions, Region,
    RegionId, RegionRole,
};
use rustc_hash::FxHashMap;

/// What the tracer writes for a function whose name it could not find.
const UNRESOLVED_NAME: &str = "<none>";

/// Adds each region and counter to the definitions when its name first turns up.
pub(super) struct NameInterner<'a> {
    definitions: &'a mut Definitions,
    regions: FxHashMap<String, RegionId>,
}

impl<'a> NameInterner<'a> {
    pub fn new(definitions: &'a mut Definitions) -> NameInterner<'a> {
        NameInterner { definitions, regions: FxHashMap::default() }
    }

    pub fn region(&mut self, name: &str, role: RegionRole) -> RegionId {
        if let Some(&id) = self.regions.get(name) {
            return id;
        }
        let id = RegionId(self.definitions.regions.len() as u32);
        self.definitions.regions.push(Region::without_source(name, role));
        self.regions.insert(name.to_owned(), id);
        id
    }

    /// Returns the region of each MPI call, indexed by call id. Other ids get `RegionId::OUTSIDE`.
    pub fn call_regions(&mut self) -> Vec<RegionId> {
        let mut regions = Vec::new();
        for layout in layouts(Version::CURRENT) {
            let region = match layout {
                Some(layout)
                    if !matches!(layout.role, Role::FunctionEnter | Role::FunctionExit) =>
                {
                    self.region(layout.name, mpi_role(layout.name).unwrap_or(RegionRole::OtherMpi))
                }
                _ => RegionId::OUTSIDE,
            };
            regions.push(region);
        }
        regions
    }

    /// Returns the region of each function that a rank calls, by address. A function with no name
    /// is named by its address.
    pub fn function_regions(&mut self, survey: &Survey) -> FxHashMap<u64, RegionId> {
        let mut names = FxHashMap::default();
        for function in &survey.sections.function_names {
            if !function.name.is_empty() && function.name != UNRESOLVED_NAME {
                names.insert(function.address, &function.name);
            }
        }
        let mut regions = FxHashMap::default();
        for &address in &survey.function_addresses {
            let region = match names.get(&address) {
                Some(name) => self.region(name, RegionRole::Computation),
                None => self.region(&format!("{address:#x}"), RegionRole::Computation),
            };
            regions.insert(address, region);
        }
        regions
    }

    /// Returns the counter instance of each counter in a rank's records.
    pub fn counter_instances(&mut self, survey: &Survey) -> Vec<CounterInstanceId> {
        let mut counter_instances = Vec::new();
        for index in 0..survey.counter_count {
            let name = match survey.sections.counter_names.get(index) {
                Some(name) => name.clone(),
                None => format!("Counter {index}"),
            };
            counter_instances.push(self.instance(name));
        }
        counter_instances
    }

    /// Returns the counter instance of a counter. Each counter has exactly one, so they share their
    /// index.
    fn instance(&mut self, name: String) -> CounterInstanceId {
        let Definitions { counters, counter_instances, .. } = self.definitions;
        if let Some(index) = counters.iter().position(|counter| counter.name == name) {
            return CounterInstanceId(index as u32);
        }
        let index = counters.len() as u32;
        counters.push(Counter {
            name,
            unit: String::new(),
            description: String::new(),
            mode: CounterMode::Total,
            scale: 1.0,
        });
        counter_instances.push(CounterInstance {
            counter: CounterId(index),
            as_level: None,
            scope: None,
        });
        CounterInstanceId(index)
    }
}
