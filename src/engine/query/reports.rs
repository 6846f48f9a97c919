//! The queries that the analysis layer answers: tables, iterations, and the inputs for comparing
//! two runs.

use super::contract::{Pool, Query};
use super::details::has_known_subject;
use crate::analysis::calls::call_tree::PARENT;
use crate::analysis::{
    EventKey, EventQuery, IterationChoice, IterationEnd, ReceiveOrder, RegionTime, RowTarget,
    Scope, ScopedReport, Table, Unit,
};
use crate::model::{Definitions, Rank, Span};
use serde::{Deserialize, Serialize};

/// Asks for the first rows of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReportQuery {
    pub report: ScopedReport,
    pub max_rows: usize,
}

impl Query for ReportQuery {
    type Answer = Table;
    const POOL: Pool = Pool::Report;

    fn is_valid(&self, table: &Table, definitions: &Definitions) -> bool {
        is_valid_table(table, definitions) && has_parents_first(table)
    }
}

/// Asks for all rows of a report. They arrive in pages, and the answer is the last page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PagedReportQuery {
    pub report: ScopedReport,
}

impl Query for PagedReportQuery {
    type Answer = Table;
    const POOL: Pool = Pool::Report;

    fn is_valid(&self, table: &Table, definitions: &Definitions) -> bool {
        is_valid_table(table, definitions)
    }
}

/// Asks for the recorded events around one position in the event list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EventPageQuery {
    pub scope: Scope,
    pub page: EventQuery,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EventPage {
    /// The position of each row in the event list.
    pub keys: Vec<EventKey>,
    pub table: Table,
}

impl Query for EventPageQuery {
    type Answer = EventPage;
    const POOL: Pool = Pool::Lookup;

    fn is_valid(&self, page: &EventPage, definitions: &Definitions) -> bool {
        page.keys.len() == page.table.rows.len()
            && is_valid_table(&page.table, definitions)
            && has_parents_first(&page.table)
    }
}

/// Asks for one iteration of the main loop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct IterationQuery {
    /// With `None`, the loop is detected.
    pub ends_with: Option<IterationEnd>,
    pub which: IterationChoice,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FoundIteration {
    pub number: u64,
    pub span: Span,
}

impl Query for IterationQuery {
    type Answer = Option<FoundIteration>;
    const POOL: Pool = Pool::Lookup;
}

/// Asks for the time of each rank in each region.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RegionTimeQuery {
    pub scope: Scope,
}

impl Query for RegionTimeQuery {
    type Answer = Vec<RegionTime>;
    const POOL: Pool = Pool::Report;
}

/// Asks in which order each rank receives from its senders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReceiveOrderQuery {
    /// The blocks of receives that are wanted in full, each by its rank and its number.
    pub full_blocks: Vec<(Rank, usize)>,
}

impl Query for ReceiveOrderQuery {
    type Answer = ReceiveOrder;
    const POOL: Pool = Pool::Report;
}

/// Whether a table from another machine can be shown without indexing out of bounds.
pub(crate) fn is_valid_table(table: &Table, definitions: &Definitions) -> bool {
    let has_visible_column = table.shown().next().is_some();
    if !table.rows.is_empty() && !has_visible_column {
        return false;
    }
    let values_per_row = table.columns.iter().filter(|column| column.unit != Unit::Fields).count();
    for row in &table.rows {
        if row.values.len() < values_per_row {
            return false;
        }
        if let RowTarget::AsyncSlice(slice) = &row.target
            && !has_known_subject(slice, definitions)
        {
            return false;
        }
    }
    true
}

/// In a tree that is shown, each parent comes before its children, so following parents always
/// ends. A later page of a report has its parents on earlier pages.
fn has_parents_first(table: &Table) -> bool {
    let parent_of = |row| table.get(row, PARENT.as_number());
    let mut rows = table.rows.iter().enumerate();
    rows.all(|(position, row)| parent_of(row).is_none_or(|parent| parent < position as f64))
}
