//! The time that each lane spends outside MPI in the view. It is what shows one slow rank among
//! thousands, whose rows are merged.

use crate::model::{LaneId, Lanes};

/// A lane stands out if it exceeds the median by this share of it, and of the range.
const OVER_MEDIAN: f64 = 0.1;
const OVER_RANGE: f64 = 0.02;

#[derive(Default)]
pub(crate) struct Load {
    pub range_ns: i64,
    /// By lane; `None` for one that never calls MPI.
    pub outside_ns: Vec<Option<i64>>,
    pub median_ns: i64,
    pub outlier: Option<LaneId>,
}

impl Load {
    pub fn new(range_ns: i64, outside_ns: Vec<Option<i64>>) -> Load {
        let mut known: Vec<i64> = outside_ns.iter().flatten().copied().collect();
        let middle = known.len().saturating_sub(1) / 2;
        let median_ns = if known.is_empty() { 0 } else { *known.select_nth_unstable(middle).1 };
        let mut load = Load { range_ns, outside_ns, median_ns, outlier: None };
        let margin = (median_ns as f64 * OVER_MEDIAN).max(range_ns as f64 * OVER_RANGE);
        let busiest = load.busiest(Lanes::ALL).filter(|&(_, ns)| (ns - median_ns) as f64 > margin);
        load.outlier = busiest.map(|(lane, _)| lane);
        load
    }

    pub fn of(&self, lanes: Lanes) -> impl Iterator<Item = (LaneId, i64)> {
        let known = self.outside_ns.get(lanes.start as usize..).unwrap_or_default();
        lanes.iter().zip(known).filter_map(|(lane, ns)| Some((lane, (*ns)?)))
    }

    pub fn busiest(&self, lanes: Lanes) -> Option<(LaneId, i64)> {
        self.of(lanes).min_by_key(|&(_, ns)| -ns)
    }
}
