//! The three reports that say where the time of one range goes, and why.

use super::latest_query::LatestQuery;
use super::table_query::first_rows;
use crate::analysis::findings::report::{FindingsBy, RANKS, THREAD};
use crate::analysis::query::shared_columns::LANE;
use crate::analysis::{Report, Scope, ScopedReport, Table};
use crate::engine::{ReportQuery, Session};
use crate::model::{Definitions, Error, LaneId, NumberSet, Rank, Result, Span};

const REPORTS: [Report; 3] =
    [Report::Findings(FindingsBy::Cost), Report::Losses, Report::QuickEfficiency];

pub(crate) struct LostTime<'a> {
    pub findings: &'a Table,
    pub losses: &'a Table,
    pub efficiency: &'a Table,
    /// While the gains of the findings are being predicted, the share of that work that is done.
    pub gains_progress: Option<f32>,
    pub gains_failure: Option<&'a Error>,
}

#[derive(Default)]
pub(super) struct LostTimeQueries {
    span: Option<Span>,
    queries: [LatestQuery<ReportQuery>; REPORTS.len()],
    /// The answers for `span`.
    tables: [Option<Result<Table>>; REPORTS.len()],
    gains_query: LatestQuery<ReportQuery>,
    /// The findings again, with their gains. They take longer, and are asked for afterwards.
    with_gains: Option<Result<Table>>,
}

impl LostTimeQueries {
    /// `None` cancels the work, and forgets the answers.
    pub fn ask(&mut self, span: Option<Span>, session: &Session) {
        if span != self.span {
            *self = LostTimeQueries { span, ..LostTimeQueries::default() };
        }
        let Some(span) = span else { return };
        for (query, report) in self.queries.iter_mut().zip(REPORTS) {
            let scope = Scope { span, ..Scope::whole() };
            query.ask(first_rows(ScopedReport { report, scope }), session);
        }
    }

    pub fn ask_gains(&mut self, session: &Session) {
        let has_findings =
            matches!(self.answer(), Some(Ok(lost)) if !lost.findings.rows.is_empty());
        if let Some(span) = self.span.filter(|_| has_findings) {
            let report = Report::Findings(FindingsBy::Gain);
            let scope = Scope { span, ..Scope::whole() };
            self.gains_query.ask(first_rows(ScopedReport { report, scope }), session);
        }
    }

    pub fn take_answers(&mut self) -> Result<()> {
        if let Some(outcome) = self.gains_query.take_outcome()? {
            self.with_gains = Some(outcome.answer);
        }
        for (query, table) in self.queries.iter_mut().zip(&mut self.tables) {
            if let Some(outcome) = query.take_outcome()? {
                *table = Some(outcome.answer);
            }
        }
        Ok(())
    }

    /// Returns `None` until all three have arrived.
    pub fn answer(&self) -> Option<Result<LostTime<'_>>> {
        match self.tables.each_ref().map(Option::as_ref) {
            [Some(Ok(findings)), Some(Ok(losses)), Some(Ok(efficiency))] => {
                let is_predicting = self.with_gains.is_none() && !findings.rows.is_empty();
                let gains_progress =
                    is_predicting.then(|| self.gains_query.progress().unwrap_or(0.0));
                let (findings, gains_failure) = match &self.with_gains {
                    Some(Ok(with_gains)) => (with_gains, None),
                    outcome => {
                        (findings, outcome.as_ref().and_then(|outcome| outcome.as_ref().err()))
                    }
                };
                Some(Ok(LostTime { findings, losses, efficiency, gains_progress, gains_failure }))
            }
            tables => tables.into_iter().find_map(|table| table?.as_ref().err()).cloned().map(Err),
        }
    }
}

/// Returns the lanes that the findings name as those that others wait for, in order. Of a whole
/// rank, that is its first.
pub(super) fn late_lanes(findings: &Table, definitions: &Definitions) -> Vec<LaneId> {
    let mut lanes = Vec::new();
    for row in findings.rows.iter().filter(|row| findings.get(row, LANE).is_some()) {
        let Some(Ok(ranks)) = findings.get(row, RANKS).map(str::parse::<NumberSet>) else {
            continue;
        };
        let thread = findings.get(row, THREAD).unwrap_or(0) as usize;
        let processes = || (0..).map(Rank).zip(&definitions.processes);
        // The mark stands at a rank's name, where it says nothing if every rank has it.
        let is_every_master = thread == 0
            && definitions.processes.len() > 1
            && processes().all(|(rank, _)| ranks.contains(rank));
        if is_every_master {
            continue;
        }
        for (_, process) in processes().filter(|(rank, _)| ranks.contains(*rank)) {
            lanes.extend(process.lanes.iter().nth(thread));
        }
    }
    lanes.sort_unstable();
    lanes
}
