//! What the code that answers one query has to work with.

use super::trace::Trace;
use crate::analysis::{DerivedData, QueryContext, Scope, Table, Waits};
use crate::model::{Cancel, Result};
use crate::store::Index;

/// It implements `Execute` for every query.
pub(crate) struct Executor<'a> {
    pub trace: &'a Trace,
    pub cancel: &'a Cancel,
    /// Is told the share of the work that is done.
    pub progress: &'a (dyn Fn(f32) + Sync),
    /// Takes the pages of a `PagedReportQuery`, all but the last.
    pub send_page: &'a dyn Fn(Table) -> Result<()>,
}

impl<'a> Executor<'a> {
    pub(super) fn index(&self) -> &'a Index {
        &self.trace.indexed.index
    }

    /// Returns what the analysis layer needs to answer a question about `scope`.
    pub(super) fn context<'s>(&'s self, scope: &'s Scope) -> QueryContext<'s> {
        QueryContext {
            index: self.index(),
            files: self.trace.indexed.as_ref(),
            scope,
            memory_bytes: self.trace.budget.report_bytes(),
            cancel: self.cancel,
            progress: self.progress,
        }
    }

    /// Returns the waits, building them on first use.
    pub(super) fn waits(&self) -> Result<&'a Waits> {
        self.trace.waits(&self.context(&Scope::whole()))
    }
}
