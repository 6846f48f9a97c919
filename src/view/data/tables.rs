//! The tables that are on screen: the profile behind the legend, and those of the open panels.

use super::table_query::{Gate, LatestTableQuery, PanelTable, TableQuery};
use crate::analysis::Table;
use crate::engine::Session;
use crate::model::Result;
use std::sync::atomic::{AtomicU64, Ordering};

/// One of the two panels that can stand side by side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    #[default]
    Left,
    Right,
}

/// The table of one panel.
#[derive(Default)]
pub(crate) struct PanelData {
    wanted: Option<TableQuery>,
    /// A query that the user has stopped. It is not asked again until `wanted` changes.
    stopped: Option<TableQuery>,
    query: LatestTableQuery,
    shown: Option<PanelTable>,
    is_stale: bool,
}

impl PanelData {
    pub fn wanted(&self) -> Option<&TableQuery> {
        self.wanted.as_ref()
    }

    pub fn set_wanted(&mut self, wanted: Option<TableQuery>) {
        if wanted != self.wanted {
            self.is_stale = wanted.is_some();
            self.wanted = wanted;
        }
    }

    /// Returns the last table. It may be the answer to an earlier query.
    pub fn shown(&self) -> Option<&PanelTable> {
        self.shown.as_ref()
    }

    pub fn is_current(&self) -> bool {
        !self.is_stale
    }

    /// Returns how far the work on the table is, once it has taken a while.
    pub fn progress(&self) -> Option<f32> {
        self.query.progress()
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.is_some()
    }

    pub fn stop(&mut self) {
        self.stopped.clone_from(&self.wanted);
    }

    pub fn resume(&mut self) {
        self.stopped = None;
    }

    fn ask(&mut self, gate: Gate, waits_gate: Gate, session: &Session) {
        let query = if self.is_stopped() { None } else { self.wanted.clone() };
        let needs_waits =
            matches!(&query, Some(TableQuery::Report(query)) if query.report.report.needs_waits());
        let gate = if needs_waits && gate == Gate::Open { waits_gate } else { gate };
        self.is_stale = !self.query.ask(query, gate, session);
    }
}

#[derive(Default)]
pub(crate) struct Tables {
    /// Whether something other than a panel, such as the legend, shows the profile.
    wants_profile: bool,
    profile_query: LatestTableQuery,
    profile: Option<Result<Table>>,
    profile_is_current: bool,
    panels: [PanelData; 2],
}

impl Tables {
    pub fn set_wants_profile(&mut self, wants_profile: bool) {
        self.wants_profile = wants_profile;
    }

    /// Returns the last profile or its error. It may be of an earlier range.
    pub fn profile_outcome(&self) -> Option<&Result<Table>> {
        self.profile.as_ref()
    }

    pub fn profile(&self) -> Option<&Table> {
        self.profile.as_ref()?.as_ref().ok()
    }

    pub fn profile_is_current(&self) -> bool {
        self.profile_is_current
    }

    pub fn panel(&self, side: Side) -> &PanelData {
        &self.panels[side as usize]
    }

    pub fn panel_mut(&mut self, side: Side) -> &mut PanelData {
        &mut self.panels[side as usize]
    }

    /// Whether the profile and the panels' tables are all of the present range.
    pub fn are_current(&self) -> bool {
        self.profile_is_current && self.panels.iter().all(PanelData::is_current)
    }

    pub fn close_panels(&mut self) {
        for panel in &mut self.panels {
            panel.set_wanted(None);
        }
    }

    /// Asks for the tables that are missing. `profile` is the query for the profile of the present
    /// range. `waits_gate` also holds back a report that needs the waits.
    pub fn ask(&mut self, profile: TableQuery, gate: Gate, waits_gate: Gate, session: &Session) {
        let shows_profile = |panel: &PanelData| panel.wanted.as_ref() == Some(&profile);
        let is_wanted = self.wants_profile || self.panels.iter().any(shows_profile);
        self.profile_is_current =
            self.profile_query.ask(is_wanted.then(|| profile.clone()), gate, session);
        for panel in &mut self.panels {
            if panel.stopped != panel.wanted {
                panel.stopped = None;
            }
            if shows_profile(panel) {
                panel.query.ask(None, gate, session);
                panel.is_stale = !self.profile_is_current;
            } else {
                panel.ask(gate, waits_gate, session);
            }
        }
    }

    pub fn take_answers(&mut self) -> Result<()> {
        if let Some(arrived) = self.profile_query.take_outcome()? {
            self.profile = Some(numbered(arrived).table);
        }
        for panel in &mut self.panels {
            if let Some(arrived) = panel.query.take_outcome()? {
                panel.shown = Some(numbered(arrived));
            }
        }
        Ok(())
    }

    pub(super) fn invalidate(&mut self) {
        self.profile_query.reset();
        for panel in &mut self.panels {
            panel.query.reset();
        }
    }
}

/// One panel shows the tables of two runs in turn, so all views share the numbers.
fn numbered(mut arrived: PanelTable) -> PanelTable {
    static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
    if let Ok(table) = &mut arrived.table {
        table.serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
    }
    arrived
}
