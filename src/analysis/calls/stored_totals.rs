//! The waiting, the waiting caused and the critical path by lane and region, as they are stored.

use crate::analysis::query::QueryContext;
use crate::analysis::waits::{CausesByPage, LaneRegion, Waits};
use crate::model::{LaneId, Lanes, RegionId, Result};
use rustc_hash::FxHashMap;

/// Those of one region on one lane.
#[derive(Clone, Copy, Default)]
pub(super) struct RegionTotals {
    pub wait_ns: i64,
    pub caused_ns: i64,
    pub critical_ns: i64,
}

pub(super) type TotalsByLane = FxHashMap<LaneId, FxHashMap<RegionId, RegionTotals>>;

pub(super) struct StoredTotals<'a> {
    /// They are few, and are sorted by lane. A region can come several times.
    waits_and_path: Vec<(LaneRegion, RegionTotals)>,
    causes: CausesByPage<'a>,
}

impl<'a> StoredTotals<'a> {
    pub fn read(context: &'a QueryContext<'a>, waits: &'a Waits) -> Result<StoredTotals<'a>> {
        let none = RegionTotals::default();
        let mut waits_and_path = Vec::new();
        for (key, total) in waits.wait_sums(context)?.totals.drain() {
            let place = LaneRegion { lane: key.lane, region: key.region };
            waits_and_path.push((place, RegionTotals { wait_ns: total.ns as i64, ..none }));
        }
        for (place, time) in waits.critical_path(context)?.profile(context)?.times {
            waits_and_path.push((place, RegionTotals { critical_ns: time.ns, ..none }));
        }
        waits_and_path.sort_unstable_by_key(|(place, _)| place.lane);
        Ok(StoredTotals { waits_and_path, causes: waits.causes_by_page(context)? })
    }

    /// Returns into how many batches the lanes should be divided for `on`.
    pub fn batch_count(&self) -> usize {
        self.causes.lane_ranges().len()
    }

    pub fn on(&self, lanes: Lanes) -> Result<TotalsByLane> {
        let mut by_lane = TotalsByLane::default();
        let first = self.waits_and_path.partition_point(|(place, _)| place.lane.0 < lanes.start);
        let end = self.waits_and_path.partition_point(|(place, _)| place.lane.0 < lanes.end);
        for (place, part) in &self.waits_and_path[first..end] {
            let totals = by_lane.entry(place.lane).or_default().entry(place.region).or_default();
            totals.wait_ns += part.wait_ns;
            totals.critical_ns += part.critical_ns;
        }
        self.causes.for_each(lanes, |key, total| {
            let LaneRegion { lane, region } = key.source();
            let totals = by_lane.entry(lane).or_default().entry(region).or_default();
            let ns = i64::try_from(total.ns).unwrap_or(i64::MAX);
            totals.caused_ns = totals.caused_ns.saturating_add(ns);
        })?;
        Ok(by_lane)
    }
}
