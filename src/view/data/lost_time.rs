//! The three reports that say where the time of one range goes, and why.

use super::latest_query::LatestQuery;
use super::table_query::first_rows;
use crate::analysis::findings::report::{RANKS, THREAD};
use crate::analysis::query::shared_columns::LANE;
use crate::analysis::{Report, Scope, ScopedReport, Table};
use crate::engine::{ReportQuery, Session};
use crate::model::{Definitions, LaneId, NumberSet, Rank, Result, Span};

const REPORTS: [Report; 3] = [Report::Findings, Report::Losses, Report::Efficiency];

pub(crate) struct LostTime<'a> {
    pub findings: &'a Table,
    pub losses: &'a Table,
    pub efficiency: &'a Table,
}

#[derive(Default)]
pub(super) struct LostTimeQueries {
    span: Option<Span>,
    queries: [LatestQuery<ReportQuery>; REPORTS.len()],
    /// The answers for `span`.
    tables: [Option<Result<Table>>; REPORTS.len()],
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

    pub fn take_answers(&mut self) -> Result<()> {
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
                Some(Ok(LostTime { findings, losses, efficiency }))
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
