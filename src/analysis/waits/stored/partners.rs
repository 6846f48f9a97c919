//! Which MPI calls have partners in the trace. The time in a call that lacks them may be waiting or
//! transfer, and must not be called either.

use crate::model::RegionId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(in crate::analysis) struct KnownPartners {
    /// The regions in which some operation with a known partner completes. They are few.
    known: Vec<RegionId>,
    /// For each region, the time in the calls that complete an operation whose partner is missing.
    missing_ns: FxHashMap<RegionId, i64>,
}

impl KnownPartners {
    #[inline]
    pub fn add_known(&mut self, region: RegionId) {
        // This runs for every operation, and the list is too short for `contains` to be quick.
        if self.known.iter().all(|&known| known != region) {
            self.known.push(region);
        }
    }

    pub fn add_missing(&mut self, region: RegionId, ns: i64) {
        let total = self.missing_ns.entry(region).or_default();
        *total = total.saturating_add(ns);
    }

    pub fn add_all(&mut self, other: &KnownPartners) {
        for &region in &other.known {
            self.add_known(region);
        }
        for (&region, &ns) in &other.missing_ns {
            self.add_missing(region, ns);
        }
    }

    pub fn has_any(&self, region: RegionId) -> bool {
        self.known.contains(&region)
    }

    pub fn missing_ns(&self, region: RegionId) -> i64 {
        self.missing_ns.get(&region).copied().unwrap_or(0)
    }
}
