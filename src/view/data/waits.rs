//! The analysis of waits, and what rests on it: the findings and the marks in the lanes.

use super::latest_query::{Answered, LatestQuery};
use super::lost_time::{LostTime, LostTimeQueries, late_lanes};
use super::toggles::Toggles;
use super::trace::TraceState;
use crate::engine::{AnalyseWaits, FindCriticalPath, Session, WaitOverlay, WaitOverlayQuery};
use crate::model::{Error, LaneId, Lanes, Result, Span};
use crate::view::geometry::{RowKind, Viewport};

#[derive(Default)]
pub(crate) struct WaitAnalysis {
    /// Whether the waits and the findings are worked out in the background, even if nothing shows
    /// them.
    is_eager: bool,
    analysis: LatestQuery<AnalyseWaits>,
    is_ready: bool,
    path_analysis: LatestQuery<FindCriticalPath>,
    /// Why the waits cannot be worked out or read.
    failure: Option<Error>,
    whole_run: LostTimeQueries,
    selected_range: LostTimeQueries,
    /// The lanes that the whole run's findings blame, in order.
    late_lanes: Option<Vec<LaneId>>,
    shading_query: LatestQuery<WaitOverlayQuery>,
    /// The last answer. It stands in until the next arrives.
    shading: Option<(WaitOverlayQuery, WaitOverlay)>,
}

impl WaitAnalysis {
    pub fn analyse_in_background(&mut self) {
        self.is_eager = true;
    }

    /// Whether the waits have been worked out.
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    /// Whether the analysis in the background has yet to end.
    pub fn is_analysing(&self, trace: &TraceState) -> bool {
        self.is_eager && !self.is_ready && self.failure.is_none() && trace.can_wait()
    }

    #[cfg(test)]
    pub fn has_started(&self) -> bool {
        self.analysis.knows(&AnalyseWaits)
    }

    pub fn progress(&self) -> Option<f32> {
        self.analysis.progress()
    }

    /// Returns where the time goes in the selected range, or else in the whole run.
    pub fn lost_time(&self, has_range: bool) -> Option<Result<LostTime<'_>>> {
        if let Some(error) = &self.failure {
            return Some(Err(error.clone()));
        }
        if has_range { self.selected_range.answer() } else { self.whole_run.answer() }
    }

    pub fn overlay(&self) -> Option<&(WaitOverlayQuery, WaitOverlay)> {
        self.shading.as_ref()
    }

    /// Whether a finding says that others wait for one of these lanes.
    pub fn is_root_cause(&self, lanes: Lanes) -> bool {
        let late = self.late_lanes.as_deref().unwrap_or_default();
        let first = late.partition_point(|lane| lane.0 < lanes.start);
        late.get(first).is_some_and(|&lane| lanes.contains(lane))
    }

    /// Starts the analysis in the background. A window calls this once its first picture is
    /// complete, so that the picture does not compete with the analysis.
    pub fn start_analysis(&mut self, trace: &TraceState, session: &Session) {
        if self.is_eager && !self.is_ready && trace.can_wait() {
            self.analysis.ask(AnalyseWaits, session);
        }
    }

    /// Asks where the time goes in the whole run, and in the selected range if there is one. The
    /// critical path comes after the findings, so that it is there when a panel wants it.
    pub fn ask_lost_time(&mut self, trace: &TraceState, range: Option<Span>, session: &Session) {
        if !self.is_eager || !self.is_ready {
            return;
        }
        if self.ask_late_lanes(trace, session) {
            self.path_analysis.ask(FindCriticalPath, session);
        }
        self.selected_range.ask(range, session);
        self.whole_run.ask_gains(session);
        self.selected_range.ask_gains(session);
    }

    /// Returns whether the findings of the whole run have arrived, or have failed.
    fn ask_late_lanes(&mut self, trace: &TraceState, session: &Session) -> bool {
        self.whole_run.ask(Some(Span::ALL), session);
        let answer = self.whole_run.answer();
        if self.late_lanes.is_none()
            && let Some(Ok(lost_time)) = &answer
        {
            self.late_lanes = Some(late_lanes(lost_time.findings, trace.definitions()));
        }
        answer.is_some()
    }

    /// Returns whether the picture has its marks. Only a figure waits for the analysis.
    pub fn ask(
        &mut self,
        trace: &TraceState,
        viewport: &Viewport,
        toggles: Toggles,
        session: &Session,
    ) -> bool {
        let shows_marks = toggles.waiting || toggles.critical_path;
        let is_needed = self.is_eager || (viewport.is_figure() && shows_marks);
        if !is_needed || !trace.can_wait() {
            return true;
        }
        if !self.is_ready {
            // If the analysis is answered but not ready, it has failed, and no marks will come.
            return !viewport.is_figure() || self.analysis.ask(AnalyseWaits, session);
        }
        // The query for the marks is cancelled whenever the view moves, so it must not find the path.
        let lacks_path =
            toggles.critical_path && !self.path_analysis.ask(FindCriticalPath, session);
        let toggles = Toggles { critical_path: toggles.critical_path && !lacks_path, ..toggles };
        let query = shows_marks.then(|| shading_query(viewport, toggles));
        let has_shading = self.shading_query.ask_or_reset(query, session);
        let needs_causes = viewport.is_figure() && toggles.waiting;
        has_shading && !lacks_path && (!needs_causes || self.ask_late_lanes(trace, session))
    }

    /// The error of any of the queries is shown in place of the findings.
    pub(super) fn take_answers(&mut self) -> Result<()> {
        if let Some(outcome) = self.analysis.take_outcome()? {
            match outcome.answer {
                Ok(()) => self.is_ready = true,
                Err(error) => self.failure = Some(error),
            }
        }
        // If it has failed, the query that needs the path tries again and reports that.
        self.path_analysis.take_outcome()?;
        self.whole_run.take_answers()?;
        self.selected_range.take_answers()?;
        if let Some(Answered { query, answer }) = self.shading_query.take_outcome()? {
            match answer {
                Ok(shading) => self.shading = Some((query, shading)),
                Err(error) => self.failure = Some(error),
            }
        }
        Ok(())
    }
}

fn shading_query(viewport: &Viewport, toggles: Toggles) -> WaitOverlayQuery {
    let grid = viewport.grid();
    let is_stacked = |lanes: &Lanes| {
        let row = viewport.lanes.layout().row_of(lanes.first());
        row.is_some_and(|row| matches!(row.kind, RowKind::Nested { .. }))
    };
    WaitOverlayQuery {
        stacked: grid.rows.iter().map(is_stacked).collect(),
        grid,
        wants_waiting: toggles.waiting,
        wants_path: toggles.critical_path,
    }
}
