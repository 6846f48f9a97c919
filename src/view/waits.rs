//! The waits of a view: having them worked out, their marks, the findings, and the chain of causes.

use super::camera::Window;
use super::layout::RowKind;
use super::navigation::Arrival;
use super::questions::Topic;
use super::state::View;
use crate::analysis::{Chain, Delay, Query, Report, Scope, Table};
use crate::engine::{Details, Reply, Request, Session, Shading, ShadingQuery, Target};
use crate::model::{LaneId, Lanes, RegionId, Result};

#[derive(Default)]
pub(crate) struct WaitLayer {
    /// Whether they are worked out in the background, with the findings. A figure waits for them.
    pub is_eager: bool,
    pub shows_waiting: bool,
    pub shows_path: bool,
    pub is_ready: bool,
    pub progress: Option<f32>,
    /// Or why the waits cannot be worked out.
    pub findings: Option<Result<Table>>,
    pub(super) shading: Option<(ShadingQuery, Shading)>,
}

impl View {
    pub fn can_wait(&self) -> bool {
        self.status.can_wait(self.definitions())
    }

    pub fn is_finding_waits(&self) -> bool {
        self.waits.is_eager
            && !self.waits.is_ready
            && self.waits.findings.is_none()
            && self.can_wait()
    }

    /// Whether a finding says that others wait for one of these.
    pub(super) fn holds_others_up(&self, lanes: Lanes) -> bool {
        let Some(Ok(findings)) = &self.waits.findings else { return false };
        let mut slow = findings.rows.iter().filter_map(|row| findings.value(row, "lane").as_f64());
        slow.any(|lane| lanes.contains(LaneId(lane as u32)))
    }

    pub(super) fn chain(&self) -> Option<&Chain> {
        if let Some(Details::Call(details)) = &self.selection {
            details.chain.as_ref()
        } else {
            None
        }
    }

    pub(super) fn receive_waits(&mut self, topic: Topic, request: Request, reply: Result<Reply>) {
        let waits = &mut self.waits;
        match (reply, request) {
            (Ok(Reply::Shading(shading)), Request::Shading(query)) => {
                waits.shading = Some((query, shading))
            }
            (Ok(Reply::Report(table)), _) => waits.findings = Some(Ok(table)),
            (Ok(_), _) => (waits.is_ready, self.details_are_stale) = (true, true),
            (Err(error), _) => waits.findings = Some(Err(error)),
        }
        waits.progress.take_if(|_| topic == Topic::Analysis);
    }

    /// Returns whether the picture has its marks. In the window it does not wait for the analysis.
    pub(super) fn ask_waits(&mut self, session: &mut Session) -> bool {
        let WaitLayer { is_eager, shows_waiting, shows_path, is_ready, .. } = self.waits;
        if !(is_eager || (self.is_figure && (shows_waiting || shows_path))) || !self.can_wait() {
            return true;
        }
        if !is_ready {
            // The first picture goes first.
            let has_failed = (self.has_everything || self.is_figure)
                && self.questions.ask(Topic::Analysis, Request::AnalyseWaits, session);
            return has_failed || !self.is_figure;
        }
        if is_eager {
            let query =
                Query { report: Report::Findings, by: String::new(), scope: Scope::whole() };
            self.questions.ask(Topic::Findings, View::request_for(query), session);
        }
        if !(shows_waiting || shows_path) {
            self.questions.withdraw(Topic::Shading, session);
            return true;
        }
        let grid = self.grid();
        let is_stacked = |lanes: &Lanes| {
            self.layout
                .row_of(lanes.first())
                .is_some_and(|row| matches!(row.kind, RowKind::Nested { .. }))
        };
        let query = ShadingQuery {
            stacked: grid.rows.iter().map(is_stacked).collect(),
            grid,
            wants_waiting: shows_waiting,
            wants_path: shows_path,
        };
        self.questions.ask(Topic::Shading, Request::Shading(query), session)
    }

    /// One link back along the chain of the selected wait, and at last to the delay itself.
    pub(super) fn step_to_cause(&mut self) {
        match self.chain().map(|chain| (chain.waits.get(1).map(|next| next.wait), chain.delay)) {
            Some((Some(next), _)) => self.seek(Target::Call(next.lane, next.call), Arrival::Reveal),
            Some((None, Some(delay))) => self.show_delay(delay),
            Some((None, None)) => self.hint = Some("The cause of this wait is not known."),
            None if self.waits.is_ready || !self.can_wait() => {
                self.hint = Some("Select a call that waits first.")
            }
            None => self.hint = Some("The waits are still being worked out."),
        }
    }

    /// Selects the call that was late, or its stretch where it is no call of its own.
    pub(super) fn show_delay(&mut self, delay: Delay) {
        if delay.region != RegionId::OUTSIDE && delay.between == [None; 2] {
            let (lane, depth, time) =
                (delay.lane, Some(delay.depth), delay.span.start + delay.span.ns() / 2);
            return self.seek(Target::Near { lane, depth, time, reach_ns: 0 }, Arrival::Reveal);
        }
        self.remember();
        self.set_selection(None);
        if self.camera.target.span().intersect(delay.span) != delay.span {
            self.camera.glide(Window::of(self.camera.target.span().hull(delay.span)));
        }
        self.range = Some(delay.span);
        self.reveal_lane(delay.lane);
    }
}
