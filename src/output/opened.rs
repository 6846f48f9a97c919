//! Pictures, tables and exports of an open trace. The window and the command line both write them here.

use super::files::{Trouble, Written, write_file};
use super::graph::{GraphFormat, GraphWriter};
use super::picture::write_png;
use super::svg::write_svg;
use super::table::{Format, TableWriter};
use super::trace_events::TraceEvents;
use crate::analysis::{Query, Report, Scope, Table};
use crate::engine::{Options, Outline, Reply, Request, Session, Status, Update};
use crate::model::{Cancel, Error, Result};
use crate::remote;
use crate::store::Budget;
use crate::view::{ChosenColors, Snapshot, Theme, View};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

pub(crate) struct Figure {
    pub view: Snapshot,
    pub size: [u32; 2],
    pub theme: &'static Theme,
    pub colors: ChosenColors,
}

/// A trace whose index is finished, for whoever can afford to wait.
pub(crate) struct Opened {
    pub session: Session,
    pub outline: Outline,
    pub status: Status,
    /// The notes and the summary of the last table.
    pub notes: Vec<String>,
    pub summary: String,
    /// Lets another thread stop the waiting.
    pub cancel: Cancel,
    budget: Budget,
    progress: Box<dyn Fn(&'static str, f32) + Send>,
}

impl Opened {
    pub fn of(session: Session, outline: Outline, status: Status, budget: Budget) -> Opened {
        Opened {
            session,
            outline,
            status,
            notes: Vec::new(),
            summary: String::new(),
            cancel: Cancel::default(),
            budget,
            progress: Box::new(|_, _| {}),
        }
    }

    /// `progress` is told what is being done, and how far it is.
    pub fn open(
        path: &Path,
        options: &Options,
        progress: Box<dyn Fn(&'static str, f32) + Send>,
    ) -> Result<Opened> {
        let (mut session, mut opened) = (remote::open(path, options, Box::new(|_| {}))?, None);
        loop {
            let status = match session.wait() {
                Update::Opened(outline, status) => (opened = Some(outline), status).1,
                Update::Status(status) => status,
                Update::Failed(error) => return Err(error),
                Update::Opening(share) => {
                    progress("Opening", share);
                    continue;
                }
                _ => continue,
            };
            if let Some(outline) = opened.take_if(|_| status.phase == crate::engine::Phase::Done) {
                progress("Done", 1.0);
                return Ok(Opened {
                    progress,
                    ..Opened::of(session, outline, status, options.budget)
                });
            }
            progress(status.phase.name(), status.progress);
        }
    }

    /// Waits for the reply. `each` takes the pages before it.
    fn ask(
        &mut self,
        request: Request,
        mut each: impl FnMut(&Table) -> io::Result<()>,
    ) -> std::result::Result<Reply, Trouble> {
        let what = if request == Request::AnalyseWaits { "Finding waits" } else { "Working" };
        self.session.request(request);
        loop {
            self.cancel.check()?;
            let Some(update) = self.session.wait_for(Duration::from_millis(100)) else { continue };
            match update {
                Update::Progress(_, share) => (self.progress)(what, share),
                Update::Page(_, page) => each(&page)?,
                Update::Reply(_, reply) => {
                    (self.progress)(what, 1.0);
                    return Ok(reply?);
                }
                Update::Failed(error) => return Err(error.into()),
                _ => {}
            }
        }
    }

    /// For a request that has no pages.
    pub fn answer(&mut self, request: Request) -> Result<Reply> {
        self.ask(request, |_| Ok(())).map_err(|trouble| match trouble {
            Trouble::Trace(error) => error,
            Trouble::Output(cause) => Error::Internal(cause.to_string()),
        })
    }

    pub fn analyse_waits(&mut self) -> Result<()> {
        self.answer(Request::AnalyseWaits).map(drop)
    }

    fn stream(&mut self, query: Query, mut each: impl FnMut(&Table) -> io::Result<()>) -> Written {
        if query.report.needs_waits() {
            self.analyse_waits()?;
        }
        if let Reply::Report(page) = self.ask(Request::Stream(query), &mut each)? {
            each(&page)?;
            (self.notes, self.summary) = (page.notes, page.summary);
        }
        Ok(())
    }

    pub fn write_report(&mut self, query: Query, format: Format, to: &mut impl Write) -> Written {
        let mut writer = TableWriter::new(format);
        self.stream(query, |page| writer.page(page, to))?;
        Ok(writer.finish(to)?)
    }

    pub fn write_trace_events(&mut self, scope: &Scope, to: &mut impl Write) -> Written {
        let definitions = self.outline.definitions.clone();
        let mut events = TraceEvents::start(&definitions, scope, to)?;
        for (report, by) in [(Report::Calls, ""), (Report::Messages, "message")] {
            self.stream(Query { report, by: by.into(), scope: scope.clone() }, |page| {
                events.page(page)
            })?;
        }
        Ok(events.finish()?)
    }

    /// Of an event graph. The range is in real time.
    pub fn write_graph(
        &mut self,
        scope: &Scope,
        format: GraphFormat,
        to: &mut impl Write,
    ) -> Written {
        let mut graph = GraphWriter::start(format, to)?;
        let query = |report| Query { report, by: String::new(), scope: scope.clone() };
        self.stream(query(Report::GraphNodes), |page| graph.nodes(page))?;
        self.stream(query(Report::GraphEdges), |page| graph.edges(page))?;
        Ok(graph.finish()?)
    }

    /// As SVG if the file's name says so, and else as PNG.
    pub fn write_figure(&mut self, figure: &Figure, file: &Path) -> Result<()> {
        let mut view =
            View::new(self.outline.clone(), self.status.clone(), figure.theme, &self.budget);
        (view.is_figure, view.panels.wants_profile) = (true, true);
        view.set_colors(figure.theme, &figure.colors);
        let [width, height] = figure.size;
        // A large picture is the same picture, sharper, so that its text stays readable.
        view.resize([width as i32, height as i32], (width / 1600).min(height / 800).max(1) as f32);
        view.restore(&figure.view).map_err(|cause| {
            Error::unusable(format!("The view's filter is wrong: {cause}."), "Correct it.")
        })?;
        view.settle(&mut self.session)?;
        let scene = view.scene(isize::MAX);
        let is_svg =
            file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
        write_file(file, |to| {
            Ok(if is_svg { write_svg(&scene, to) } else { write_png(&scene, to) }?)
        })
    }
}
