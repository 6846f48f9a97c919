//! Passes the queries for tables, iterations and comparisons on to the analysis layer.

use super::executor::Executor;
use crate::analysis::{self, ReceiveOrder, RegionTime, RowSink, Scope, ScopedReport, Table};
use crate::engine::build::memory_needs;
use crate::engine::query::{
    EventPage, EventPageQuery, Execute, FoundIteration, IterationQuery, PagedReportQuery,
    ReceiveOrderQuery, RegionTimeQuery, ReportQuery,
};
use crate::model::Result;

impl Executor<'_> {
    fn report(&self, query: &ScopedReport, outlet: RowSink) -> Result<Table> {
        let mut context = self.context(&query.scope);
        if query.report.needs_replay() {
            let budget = memory_needs::for_waits(self.trace.budget, self.index())?;
            context.memory_bytes = budget.report_bytes();
        }
        query.report.run(&context, self.trace, outlet)
    }
}

impl Execute<ReportQuery> for Executor<'_> {
    fn execute(&self, query: ReportQuery) -> Result<Table> {
        self.report(&query.report, RowSink::Limit(query.max_rows))
    }
}

impl Execute<PagedReportQuery> for Executor<'_> {
    fn execute(&self, query: PagedReportQuery) -> Result<Table> {
        self.report(&query.report, RowSink::Pages(&mut |page| (self.send_page)(page)))
    }
}

impl Execute<EventPageQuery> for Executor<'_> {
    fn execute(&self, query: EventPageQuery) -> Result<EventPage> {
        let (keys, table) = analysis::event_page(&self.context(&query.scope), query.page)?;
        Ok(EventPage { keys, table })
    }
}

impl Execute<IterationQuery> for Executor<'_> {
    fn execute(&self, query: IterationQuery) -> Result<Option<FoundIteration>> {
        let whole = Scope::whole();
        let ends_with = query.ends_with.as_ref();
        let found = analysis::iteration(&self.context(&whole), ends_with, query.which)?;
        Ok(found.map(|(number, span)| FoundIteration { number, span }))
    }
}

impl Execute<RegionTimeQuery> for Executor<'_> {
    fn execute(&self, query: RegionTimeQuery) -> Result<Vec<RegionTime>> {
        let context = self.context(&query.scope);
        let pair_count = analysis::diff::compared_pairs(&context);
        memory_needs::for_comparison(self.trace.budget, &self.index().definitions, pair_count)?;
        analysis::region_times(&context, self.waits()?)
    }
}

impl Execute<ReceiveOrderQuery> for Executor<'_> {
    fn execute(&self, query: ReceiveOrderQuery) -> Result<ReceiveOrder> {
        analysis::receive_order(&self.context(&Scope::whole()), &query.full_blocks)
    }
}
