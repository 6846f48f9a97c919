//! The tables that are on screen. They wait until the picture is done, and follow its range.

use super::questions::Topic;
use super::state::View;
use crate::analysis::{EventKey, Filter, Query, Report, Scope, Table};
use crate::engine::{Reply, Request, RequestId, Session};
use crate::model::Result;

/// An answer, with its question.
pub(crate) struct Panel {
    pub request: Request,
    pub table: Result<Table>,
    /// Of the rows of an event list.
    pub keys: Vec<EventKey>,
}

#[derive(Default)]
pub(crate) struct Panels {
    /// The profile serves the legend too.
    pub wants_profile: bool,
    pub profile: Option<Result<Table>>,
    pub wanted: Option<Request>,
    pub shown: Option<Panel>,
    /// How far the work on `wanted` is, once that takes a while.
    pub progress: Option<f32>,
    /// A request that the user has stopped. It is not made again until it changes.
    pub stopped: Option<Request>,
    pub profile_is_current: bool,
    /// Whether all are of the present range.
    pub are_current: bool,
    /// Each table has the count at its arrival as its `serial`.
    received: u64,
}

impl Panels {
    pub fn profile(&self) -> Option<&Table> {
        self.profile.as_ref()?.as_ref().ok()
    }

    pub(super) fn receive(&mut self, topic: Topic, request: &Request, reply: Result<Reply>) {
        self.received += 1;
        let (keys, table) = match reply {
            Ok(Reply::Events(keys, table)) => (keys, Ok(table)),
            Ok(Reply::Report(table)) => (Vec::new(), Ok(table)),
            other => (Vec::new(), other.map(|_| Table::default())),
        };
        let table = table.map(|table| Table { serial: self.received, ..table });
        match topic {
            Topic::Profile => self.profile = Some(table),
            _ => {
                (self.shown, self.progress) =
                    (Some(Panel { request: request.clone(), table, keys }), None)
            }
        }
    }
}

impl View {
    /// The window holds no more rows of a table. An export has them all.
    pub const MOST_ROWS: usize = 50_000;

    /// About the selected or visible range, under the filter. With `follows_search`, it is about the
    /// regions that are searched for.
    pub fn query(&self, report: Report, by: &str, follows_search: bool) -> Query {
        let found =
            self.search.as_ref().filter(|_| follows_search).map(|search| search.regions.clone());
        let filter =
            Filter { regions: found.or(self.filter.regions.clone()), ..self.filter.clone() };
        Query { report, by: by.into(), scope: Scope { span: self.table_span(), filter } }
    }

    pub fn request_for(query: Query) -> Request {
        Request::Report(query, View::MOST_ROWS)
    }

    pub fn profile_request(&self) -> Request {
        View::request_for(self.query(Report::Profile, "", false))
    }

    pub fn set_progress(&mut self, id: RequestId, share: f32) {
        if self.questions.is_pending(Topic::Panel, id) {
            self.panels.progress = Some(share);
        } else if self.questions.is_pending(Topic::Analysis, id) {
            self.waits.progress = Some(share);
        }
    }

    pub(super) fn ask_tables(&mut self, session: &mut Session) {
        let (profile, wanted) = (self.profile_request(), self.panels.wanted.clone());
        self.panels.stopped.take_if(|stopped| Some(&*stopped) != wanted.as_ref());
        let is_profile = wanted.as_ref() == Some(&profile);
        let panel = wanted.filter(|_| !is_profile && self.panels.stopped.is_none());
        let lacks_waits = matches!(&panel, Some(Request::Report(query, _)) if query.report.needs_waits())
            && self.is_finding_waits();
        let is_time = self.has_everything && !self.camera.is_moving() && !self.is_loading;
        self.panels.are_current = true;
        for (topic, request) in [
            (Topic::Profile, (self.panels.wants_profile || is_profile).then_some(profile)),
            (Topic::Panel, panel),
        ] {
            let is_pending = request.is_some() && self.questions.pending(topic) == request.as_ref();
            if topic == Topic::Panel && !is_pending {
                self.panels.progress = None;
            }
            match request {
                Some(request)
                    if (is_time && !(lacks_waits && topic == Topic::Panel))
                        || is_pending
                        || self.questions.answered(topic) == Some(&request) =>
                {
                    self.panels.are_current &= self.questions.ask(topic, request, session);
                }
                None if self.questions.pending(topic).is_none() => {}
                request => {
                    self.questions.withdraw(topic, session);
                    self.panels.are_current &= request.is_none();
                }
            }
            if topic == Topic::Profile {
                self.panels.profile_is_current = self.panels.are_current;
            }
        }
    }
}
