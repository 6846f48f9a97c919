//! Estimates what the recording of tiny functions adds to a run.
//!
//! No trace says what an event costs. But each call has the cost of one event inside it and of one
//! in its caller, so the smallest functions show it: they consist of little else.

use crate::model::{RegionId, RegionRole};
use crate::store::ProfileAccumulator;
use rustc_hash::FxHashMap;

/// A function is tiny on a lane if it is called at least this often there,
const MIN_CALLS: i64 = 1_000;
/// and its own time is at most this much a call.
const MAX_TINY_NS: f64 = 1_000.0;
/// If even the smallest function takes more than this, it does real work, and so shows nothing.
const MAX_EVENT_NS: f64 = 300.0;

pub(in crate::analysis) struct TracingCost {
    /// The calls of each tiny function.
    calls: FxHashMap<RegionId, i64>,
    /// What one event costs.
    pub event_ns: f64,
}

impl Default for TracingCost {
    fn default() -> Self {
        TracingCost { calls: FxHashMap::default(), event_ns: MAX_TINY_NS }
    }
}

impl TracingCost {
    pub(super) fn add_lane(&mut self, profile: &ProfileAccumulator, roles: &[RegionRole]) {
        for (region, total) in profile.totals() {
            let mean_ns = total.exclusive_ns.max(0) as f64 / total.calls as f64;
            let is_function = roles[region.index()] == RegionRole::Computation;
            if is_function && total.calls >= MIN_CALLS && mean_ns <= MAX_TINY_NS {
                *self.calls.entry(region).or_default() += total.calls;
                self.event_ns = self.event_ns.min(mean_ns);
            }
        }
    }

    pub(super) fn add_all(&mut self, other: TracingCost) {
        for (region, calls) in other.calls {
            *self.calls.entry(region).or_default() += calls;
        }
        self.event_ns = self.event_ns.min(other.event_ns);
    }

    pub fn is_tiny(&self, region: RegionId) -> bool {
        self.calls.contains_key(&region)
    }

    pub fn function_count(&self) -> usize {
        self.calls.len()
    }

    pub fn call_count(&self) -> i64 {
        self.calls.values().sum()
    }

    pub fn most_called(&self) -> Option<RegionId> {
        let most = self.calls.iter().max_by_key(|(region, calls)| (**calls, **region));
        most.map(|(region, _)| *region)
    }

    pub(super) fn total_ns(&self) -> i128 {
        if self.event_ns > MAX_EVENT_NS {
            return 0;
        }
        (2.0 * self.event_ns * self.call_count() as f64) as i128
    }
}
