//! The time that each lane spends outside MPI in the view. It is what shows one slow rank among
//! thousands, whose rows are merged.

use super::latest_query::{Answered, LatestQuery, is_still_useful};
use super::trace::TraceState;
use crate::engine::{Session, TimeOutsideMpiQuery};
use crate::model::{Definitions, LaneId, Lanes, NumberSet, Result, Span, Time, units};
use crate::view::geometry::Viewport;

/// A lane stands out if it exceeds the median by this share of it, and of the range.
const OVER_MEDIAN: f64 = 0.1;
const OVER_RANGE: f64 = 0.02;

#[derive(Default)]
pub(crate) struct TimeOutsideMpi {
    pub range_ns: i64,
    /// Indexed by lane. `None` for a lane that never calls MPI.
    outside_ns: Vec<Option<i64>>,
    median_ns: i64,
    pub outlier: Option<LaneId>,
}

impl TimeOutsideMpi {
    pub fn new(range_ns: i64, outside_ns: Vec<Option<i64>>) -> TimeOutsideMpi {
        let mut known: Vec<i64> = outside_ns.iter().flatten().copied().collect();
        let middle = known.len().saturating_sub(1) / 2;
        let mut median_ns = 0;
        if !known.is_empty() {
            known.select_nth_unstable(middle);
            median_ns = known[middle];
        }
        let mut times = TimeOutsideMpi { range_ns, outside_ns, median_ns, outlier: None };
        let margin = (median_ns as f64 * OVER_MEDIAN).max(range_ns as f64 * OVER_RANGE);
        let busiest = times.busiest(Lanes::ALL).filter(|&(_, ns)| (ns - median_ns) as f64 > margin);
        times.outlier = busiest.map(|(lane, _)| lane);
        times
    }

    pub fn of(&self, lanes: Lanes) -> impl Iterator<Item = (LaneId, i64)> {
        let known = self.outside_ns.get(lanes.start as usize..).unwrap_or_default();
        lanes.iter().zip(known).filter_map(|(lane, ns)| Some((lane, (*ns)?)))
    }

    pub fn busiest(&self, lanes: Lanes) -> Option<(LaneId, i64)> {
        self.of(lanes).min_by_key(|&(_, ns)| -ns)
    }

    /// Returns a sentence that compares a lane with the median.
    pub fn summary(&self, lane: LaneId, definitions: &Definitions) -> String {
        let ns = self.outside_ns.get(lane.index()).copied().flatten().unwrap_or(0);
        format!(
            "{} spends {} of the visible time outside {}; the median is {}.",
            units::printable(&definitions.lane_title(lane)),
            units::duration(ns),
            definitions.mpi_or("MPI", "communication"),
            units::duration(self.median_ns)
        )
    }
}

#[derive(Default)]
pub(crate) struct OutsideMpiOverlay {
    query: LatestQuery<TimeOutsideMpiQuery>,
    /// The last answer. It stands in until the next arrives.
    times: TimeOutsideMpi,
}

impl OutsideMpiOverlay {
    /// Returns whether the times for the viewport have arrived, or none are needed.
    pub fn ask(&mut self, trace: &TraceState, viewport: &Viewport, session: &Session) -> bool {
        if trace.is_loading() || viewport.areas().outside_mpi.is_empty() {
            return true;
        }
        // Beside a longer run, the axis goes on after this one has ended.
        let run = Span::through(Time::ZERO, trace.status().end);
        let span = viewport.camera.target().span().intersect(run);
        if self.query.pending().is_some_and(|pending| is_still_useful(pending.span, span)) {
            return false;
        }
        let lanes = trace.definitions().drawn_lanes();
        self.query.ask(TimeOutsideMpiQuery { span, lanes }, session)
    }

    /// Lanes of processes other than `ranks` are left out, also of the median.
    pub(super) fn take_answer(
        &mut self,
        definitions: &Definitions,
        ranks: &NumberSet,
    ) -> Result<()> {
        let Some(Answered { query, answer: mut outside_ns }) = self.query.take_answer()? else {
            return Ok(());
        };
        for (ns, lane) in outside_ns.iter_mut().zip(&definitions.lanes) {
            if !ranks.contains(lane.rank) {
                *ns = None;
            }
        }
        self.times = TimeOutsideMpi::new(query.span.ns(), outside_ns);
        Ok(())
    }

    pub(super) fn invalidate(&mut self) {
        self.query.reset();
    }

    pub fn get(&self) -> &TimeOutsideMpi {
        &self.times
    }
}
