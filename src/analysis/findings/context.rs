//! The inputs that all findings share, and what makes a cost worth reporting.

use crate::analysis::losses::{Account, Entry};
use crate::analysis::query::QueryContext;
use crate::analysis::structure::iterations::MainLoop;
use crate::analysis::waits::{WaitKey, Waits};
use crate::model::{Definitions, DiagnosticKind, RegionId, RegionRole, Result};
use std::cell::OnceCell;

/// However much of the range is start-up, a finding costs at least this share of all of it.
const MIN_SHARE_OF_RANGE: f64 = 0.005;

pub(super) struct FindingsContext<'a> {
    /// Its range is the main part: start-up and shut-down are left out.
    pub query: &'a QueryContext<'a>,
    pub waits: &'a Waits,
    pub account: &'a Account,
    main_loop: OnceCell<Option<MainLoop>>,
}

impl<'a> FindingsContext<'a> {
    pub fn new(query: &'a QueryContext<'a>, waits: &'a Waits, account: &'a Account) -> Self {
        FindingsContext { query, waits, account, main_loop: OnceCell::new() }
    }

    pub fn definitions(&self) -> &'a Definitions {
        self.query.definitions()
    }

    pub fn role(&self, region: RegionId) -> RegionRole {
        self.query.index.roles[region.index()]
    }

    /// Returns whether a cost is at least `min_share` of the main part. A short test run then has
    /// the findings that a long run would have.
    pub fn is_at_least(&self, cost_ns: f64, min_share: f64) -> bool {
        cost_ns > 0.0
            && cost_ns >= min_share * self.account.main_times.total_ns() as f64
            && self.account.share_of(cost_ns) >= MIN_SHARE_OF_RANGE
    }

    pub fn has_diagnostic(&self, kind: DiagnosticKind) -> bool {
        let diagnostics = self.query.index.diagnostics();
        diagnostics.is_some_and(|all| all.iter().any(|found| found.kind == kind))
    }

    /// Returns the share of the waiting that is lost. On a GPU, some is hidden behind computing.
    pub fn exposed_share(&self) -> f64 {
        if !self.waits.threads().is_gpu_run {
            return 1.0;
        }
        let is_lost = |key: &WaitKey| key.kind.is_in_mpi() && self.waits.threads().works(key.lane);
        let sums = self.account.wait_sums.totals.group_by(is_lost);
        let all_ns = sums.iter().find(|(is_lost, _)| *is_lost).map_or(1, |(_, total)| total.ns);
        (self.account.main_times[Entry::Waiting] as f64 / all_ns as f64).min(1.0)
    }

    /// Finding the loop reads a whole lane, so it is done only when a finding needs it.
    pub fn main_loop(&self) -> Result<Option<&MainLoop>> {
        if let Some(main_loop) = self.main_loop.get() {
            return Ok(main_loop.as_ref());
        }
        let main_loop = MainLoop::find(self.query, None)?;
        Ok(self.main_loop.get_or_init(|| main_loop).as_ref())
    }
}
