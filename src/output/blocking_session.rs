//! A session for callers that can wait for each answer: commands, and the window's exports.

use super::files::ExportResult;
use super::graph::{GraphFormat, GraphWriter};
use super::parquet::ParquetWriter;
use super::table::{TableFormat, TablePrinter};
use super::trace_events::TraceEventWriter;
use crate::analysis::comm::messages::MessagesBy;
use crate::analysis::{Report, Scope, ScopedReport, Table};
use crate::engine::{
    AnalyseWaits, FindCriticalPath, Options, PagedReportQuery, Pending, Phase, RegisteredQuery,
    Session, Status, TraceInfo, Update,
};
use crate::model::{Cancel, Result};
use crate::remote;
use crate::store::Budget;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

/// How long a wait for the session lasts before the cancel flag is looked at.
const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Is told what is being done, and which share of it is done.
pub(crate) type OnProgress = Box<dyn Fn(&'static str, f32) + Send>;

/// An open trace whose index is finished.
pub(crate) struct BlockingSession {
    pub session: Session,
    pub info: TraceInfo,
    pub status: Status,
    /// Lets another thread stop the waiting.
    pub cancel: Cancel,
    pub(super) budget: Budget,
    progress: OnProgress,
}

impl BlockingSession {
    /// Wraps a session that is open already.
    pub fn new(
        session: Session,
        info: TraceInfo,
        status: Status,
        budget: Budget,
    ) -> BlockingSession {
        let progress = Box::new(|_, _| {});
        BlockingSession { session, info, status, cancel: Cancel::default(), budget, progress }
    }

    /// Opens a trace, and waits until its index is built.
    pub fn open(
        path: &Path,
        options: &Options,
        progress: OnProgress,
        on_notice: fn(&str),
    ) -> Result<BlockingSession> {
        let session = remote::open(path, options, Box::new(|_| {}))?;
        let mut opened = None;
        loop {
            let status = match session.wait() {
                Update::Opened(info, status) => {
                    opened = Some(info);
                    status
                }
                Update::Status(status) => status,
                Update::Failed(error) => return Err(error),
                Update::Opening(share) => {
                    progress("Opening", share);
                    continue;
                }
                Update::Notice(line) => {
                    on_notice(&line);
                    continue;
                }
                Update::Answered => continue,
            };
            if status.phase == Phase::Done
                && let Some(info) = opened
            {
                progress("Done", 1.0);
                let mut blocking = BlockingSession::new(session, info, status, options.budget);
                blocking.progress = progress;
                return Ok(blocking);
            }
            progress(status.phase.name(), status.progress);
        }
    }

    /// Waits for the answer to a query that has no pages.
    pub fn ask<Q: RegisteredQuery>(&mut self, query: Q) -> Result<Q::Answer> {
        self.ask_as("Working", query)
    }

    pub fn analyse_waits(&mut self) -> Result<()> {
        self.ask_as("Finding waits", AnalyseWaits)
    }

    pub fn find_critical_path(&mut self) -> Result<()> {
        self.ask_as("Finding the critical path", FindCriticalPath)
    }

    /// Waits for an answer, and reports the progress under the name `activity`.
    fn ask_as<Q: RegisteredQuery>(
        &mut self,
        activity: &'static str,
        query: Q,
    ) -> Result<Q::Answer> {
        let mut pending = self.session.ask(query);
        loop {
            self.poll(activity, &pending)?;
            if let Some(answer) = pending.try_take() {
                (self.progress)(activity, 1.0);
                return answer;
            }
        }
    }

    /// Waits briefly for the session to deliver something, and reports the progress of `pending`.
    fn poll<A>(&mut self, activity: &'static str, pending: &Pending<A>) -> Result<()> {
        self.cancel.check()?;
        match self.session.wait_for(CANCEL_CHECK_INTERVAL) {
            Some(Update::Failed(error)) => return Err(error),
            Some(_) => {
                if let Some(share) = pending.progress() {
                    (self.progress)(activity, share);
                }
            }
            None => {}
        }
        Ok(())
    }

    /// Passes every page of a report to `each`, and returns the last one.
    fn stream(
        &mut self,
        report: ScopedReport,
        mut each: impl FnMut(&Table) -> io::Result<()>,
    ) -> ExportResult<Table> {
        if report.report.needs_waits() {
            self.analyse_waits()?;
        }
        let mut pending = self.session.ask(PagedReportQuery { report });
        let last_page = loop {
            self.poll("Working", &pending)?;
            if let Some(page) = pending.try_take_page() {
                each(&page)?;
            }
            if let Some(answer) = pending.try_take() {
                (self.progress)("Working", 1.0);
                break answer?;
            }
        };
        each(&last_page)?;
        Ok(last_page)
    }

    /// Writes all rows of a report. Returns its last page, which has the summary and the notes.
    pub fn write_report(
        &mut self,
        query: ScopedReport,
        format: TableFormat,
        out: &mut impl Write,
    ) -> ExportResult<Table> {
        let mut printer = TablePrinter::new(format);
        let last_page = self.stream(query, |page| printer.page(page, out))?;
        printer.finish(out)?;
        Ok(last_page)
    }

    /// Does what `write_report` does, as Parquet.
    pub fn write_parquet(
        &mut self,
        query: ScopedReport,
        out: impl Write + Send,
    ) -> ExportResult<Table> {
        let mut writer = ParquetWriter::new(out);
        let last_page = self.stream(query, |page| writer.page(page))?;
        writer.finish()?;
        Ok(last_page)
    }

    pub fn write_trace_events(&mut self, scope: &Scope, out: &mut impl Write) -> ExportResult {
        let definitions = self.info.definitions.clone();
        let mut writer = TraceEventWriter::start(&definitions, scope, out)?;
        for report in [Report::PlainCalls, Report::Messages(MessagesBy::Message)] {
            self.stream(ScopedReport { report, scope: scope.clone() }, |page| writer.page(page))?;
        }
        Ok(writer.finish()?)
    }

    /// Writes the nodes and edges. The session must be that of an event graph, but the range of
    /// `scope` is in real time.
    pub fn write_graph(
        &mut self,
        scope: &Scope,
        format: GraphFormat,
        out: &mut impl Write,
    ) -> ExportResult {
        let mut writer = GraphWriter::start(format, out)?;
        let query = |report| ScopedReport { report, scope: scope.clone() };
        self.stream(query(Report::GraphNodes), |page| writer.nodes(page))?;
        self.stream(query(Report::GraphEdges), |page| writer.edges(page))?;
        Ok(writer.finish()?)
    }
}
