//! One report panel: which page is open, and the query that it asks.

mod body;
mod header;

use super::definitions::DefinitionBrowser;
use super::events::EventList;
use super::flame::FlameGraph;
use super::matrix::Matrix;
use super::pages::{Page, TABS};
use super::pickers::{FormulaField, RankGroup};
use crate::analysis::calls::profile::ProfileBy;
use crate::analysis::{Report, ScopedReport, Table};
use crate::app::actions::Action;
use crate::app::widgets::table::TableView;
use crate::model::{NumberSet, Result, Span};
use crate::view::{Side, TableQuery, View, first_rows};
use egui::{Rect, Ui};
use std::collections::BTreeMap;

/// In a narrower panel, the options have a line of their own, and a chart has no table beside it.
const NARROW_POINTS: f32 = 720.0;

struct RankPair {
    senders: NumberSet,
    receivers: NumberSet,
}

#[derive(Default)]
pub(super) struct Panel {
    side: Side,
    /// An index into `TABS`.
    open_tab: Option<usize>,
    /// The page that each tab was left at.
    page_of_tab: BTreeMap<usize, usize>,
    /// The range that the table keeps, in place of the view's. A click on a row moves the view, and
    /// that must not take the other rows away.
    pinned_range: Option<Span>,
    /// Whether the view has shown less than the whole run since the range was pinned.
    has_zoomed_in: bool,
    /// The cell of the matrix that the pages about messages are narrowed to.
    matrix_cell: Option<RankPair>,
    /// The node or rank whose bytes in flight are shown.
    in_flight_ranks: Option<RankGroup>,
    table_view: TableView,
    formula_field: FormulaField,
    matrix: Matrix,
    flame_graph: FlameGraph,
    events: EventList,
    definitions: DefinitionBrowser,
}

impl Panel {
    pub fn on_side(self, side: Side) -> Panel {
        Panel { side, ..self }
    }

    pub fn is_open(&self) -> bool {
        self.open_tab.is_some()
    }

    /// Returns a panel at the same page, with nothing left of the trace that it showed.
    pub fn at_same_page(&self) -> Panel {
        let page_of_tab = self.page_of_tab.clone();
        Panel { open_tab: self.open_tab, page_of_tab, side: self.side, ..Panel::default() }
    }

    pub fn close(&mut self) {
        self.open_tab = None;
    }

    pub fn open_first_tab(&mut self) {
        self.open_tab = Some(0);
    }

    /// Opens a tab and a page by their titles. An empty `page_title` means the page that the tab
    /// was left at. Returns false if the trace has nothing for that tab.
    pub fn open(&mut self, view: &View, tab_title: &str, page_title: &str) -> bool {
        let Some(tab) = TABS.iter().position(|tab| tab.title == tab_title) else {
            return false;
        };
        if !(TABS[tab].has_content)(view.status(), view.definitions()) {
            return false;
        }
        let page = TABS[tab].pages.iter().position(|page| page.title == page_title);
        self.turn_to(tab, page.unwrap_or(self.page_index(tab)));
        true
    }

    fn turn_to(&mut self, tab: usize, page: usize) {
        if self.open_tab != Some(tab) {
            self.open_tab = Some(tab);
            self.pinned_range = None;
            self.matrix_cell = None;
        }
        self.page_of_tab.insert(tab, page);
        self.table_view = TableView::default();
    }

    fn page_index(&self, tab: usize) -> usize {
        self.page_of_tab.get(&tab).copied().unwrap_or(0)
    }

    fn page(&self) -> Option<&'static Page> {
        self.open_tab.map(|tab| &TABS[tab].pages[self.page_index(tab)])
    }

    /// Keeps the table at its present range while the view moves.
    pub fn pin_range(&mut self, view: &View) {
        self.pinned_range.get_or_insert(view.table_span());
        self.has_zoomed_in = false;
    }

    /// Follows the view again once the user goes back to the whole run, or selects another range.
    fn release_range(&mut self, view: &View) {
        let shows_whole = view.viewport().camera.shows_whole();
        if !shows_whole {
            self.has_zoomed_in = true;
        }
        let is_back_at_whole = self.has_zoomed_in && shows_whole;
        let selected = view.selection().range();
        if is_back_at_whole || (selected.is_some() && selected != self.pinned_range) {
            self.pinned_range = None;
        }
    }

    /// Returns the pinned range, unless the page is drawn on the timeline's own axis.
    fn pinned_range_of(&self, page: &Page) -> Option<Span> {
        if page.report == Report::Occupancy { None } else { self.pinned_range }
    }

    /// Returns the query of the page that is open.
    pub fn query(&self, view: &View) -> Option<ScopedReport> {
        let page = self.page().filter(|page| !lacks_call_path(page, view))?;
        let mut query = if page.follows_search {
            view.query_of_matches(page.report.clone())
        } else {
            view.query(page.report.clone())
        };
        let options = view.options();
        let scope = &mut query.scope;
        if let Some(range) = self.pinned_range_of(page) {
            scope.span = range;
        }
        match &mut query.report {
            Report::Matrix(_) | Report::Messages(_) => {
                if let Some(cell) = &self.matrix_cell {
                    scope.filter.ranks = cell.senders.clone();
                    scope.filter.receivers = cell.receivers.clone();
                }
            }
            Report::InFlight => {
                if let Some(group) = &self.in_flight_ranks {
                    scope.filter.ranks = group.ranks.clone();
                }
            }
            Report::Iterations { ends_with } => {
                scope.span = Span::ALL;
                ends_with.clone_from(&options.iteration_end);
            }
            Report::CallTree(figure) => figure.clone_from(&options.path_figure),
            Report::CallPath { path, figure } => {
                path.clone_from(&options.call_path);
                figure.clone_from(&options.path_figure);
            }
            Report::Counters { formulas, .. } => formulas.clone_from(&options.formulas),
            Report::Events => self.events.narrow(view, &mut scope.filter),
            Report::Definitions => {
                scope.span = Span::ALL;
                scope.filter = self.definitions.filter();
            }
            _ => {}
        }
        Some(query)
    }

    /// `timeline` is where the view is in the window.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: &mut View,
        timeline: Rect,
        actions: &mut Vec<Action>,
    ) {
        self.release_range(view);
        let Some(page) = self.page() else { return };
        ui.push_id(self.side, |ui| {
            self.show_header(ui, view, page, actions);
            let frame = egui::Frame::NONE.inner_margin(egui::Margin::symmetric(8, 0));
            frame.show(ui, |ui| self.show_body(ui, view, page, timeline, actions));
        });
    }

    /// Tells the view which table to get.
    pub fn ask(&mut self, view: &mut View) {
        let wanted = self.query(view).map(|query| match query.report {
            Report::Events => TableQuery::Events(self.events.query(query.scope)),
            _ => TableQuery::Report(first_rows(query)),
        });
        view.tables_mut().panel_mut(self.side).set_wanted(wanted);
    }

    /// Returns the latest table that the open page can show. It may be of an earlier range.
    fn table<'a>(&self, view: &'a View) -> Option<&'a Result<Table>> {
        let page = self.page()?;
        let tables = view.tables();
        let data = tables.panel(self.side);
        // The legend needs the profile too, so the view keeps that apart from the other tables.
        if data.wanted() == Some(&view.profile_query()) {
            return tables.profile_outcome();
        }
        match data.shown() {
            Some(shown) if is_query_of(page, &shown.query) => Some(&shown.table),
            _ if page.report == Report::Profile(ProfileBy::Region) => tables.profile_outcome(),
            _ => None,
        }
    }
}

fn lacks_call_path(page: &Page, view: &View) -> bool {
    matches!(page.report, Report::CallPath { .. }) && view.options().call_path.is_empty()
}

fn is_query_of(page: &Page, query: &TableQuery) -> bool {
    match query {
        TableQuery::Events(_) => page.report == Report::Events,
        TableQuery::Report(query) => match (&query.report.report, &page.report) {
            (Report::Iterations { .. }, Report::Iterations { .. })
            | (Report::CallTree(_), Report::CallTree(_))
            | (Report::CallPath { .. }, Report::CallPath { .. }) => true,
            (Report::Counters { by: asked, .. }, Report::Counters { by: own, .. }) => asked == own,
            (asked, own) => asked == own,
        },
    }
}
