//! Shows the open page's table or chart, and follows a click on a row.

use super::{NARROW_POINTS, Panel, RankPair, lacks_call_path};

use crate::analysis::calls::call_tree::path_to;
use crate::analysis::comm::matrix::MatrixBy;
use crate::analysis::comm::matrix::{LAST_RECEIVER, LAST_SENDER};
use crate::analysis::comm::traffic::{RECEIVER, SENDER};

use crate::analysis::query::shared_columns::REGION;
use crate::analysis::{
    ChosenCounter, FilterSpec, NumberColumn, Report, Row, RowTarget, Table, Unit,
};
use crate::app::actions::Action;
use crate::app::reports::flame::FlameGraph;
use crate::app::reports::occupancy;
use crate::app::reports::pages::{Page, PageKind};
use crate::app::widgets::table::{NO_BARS, TableView, summary_and_notes};
use crate::app::widgets::{self, ROW_POINTS};
use crate::engine::Target;
use crate::model::{NumberSet, units};
use crate::view::{Command, View};
use egui::{Label, Rect, RichText, Ui, UiBuilder};

/// The width of the table beside a chart.
const TABLE_POINTS: f32 = 470.0;
const MATRIX_MARGIN_POINTS: f32 = 180.0;
const ITERATIONS_TABLE_POINTS: f32 = 600.0;

impl Panel {
    pub(super) fn show_body(
        &mut self,
        ui: &mut Ui,
        view: &View,
        page: &Page,
        timeline: Rect,
        actions: &mut Vec<Action>,
    ) {
        if lacks_call_path(page, view) {
            ui.weak("Click a row of the call tree.");
            return;
        }
        let Some(table) = self.table_or_placeholder(ui, view) else { return };
        let data = view.tables().panel(self.side);
        if let (Report::Counters { .. }, Some(error)) = (&page.report, &self.formula_field.error) {
            widgets::warning(ui, units::printable(error));
        }
        if !page.explanation.is_empty() {
            ui.add(Label::new(RichText::new(page.explanation).small().weak()).truncate());
        }
        summary_and_notes(ui, table);
        // The event list asks for rows as it scrolls, and would flicker.
        if !data.is_current() && page.report != Report::Events {
            ui.multiply_opacity(0.6);
        }
        if table.rows.is_empty() {
            if let Some(text) = text_for_no_rows(&page.report) {
                ui.weak(text);
            }
            return;
        }

        let clicked = match page.kind {
            PageKind::Table(bar_column) => {
                self.table_view.show(ui, view, table, bar_column, actions)
            }
            PageKind::Chart(chart_of) => {
                let chart = |ui: &mut Ui| chart_of(table, view).show(ui, view, table);
                show_beside_table(ui, view, page, &mut self.table_view, table, chart, actions)
            }
            PageKind::Matrix => {
                let matrix = |ui: &mut Ui| self.matrix.show(ui, view, table);
                let cell =
                    show_beside_table(ui, view, page, &mut self.table_view, table, matrix, actions);
                if let Some(row) = cell {
                    self.open_matrix_cell(view, page, table, row);
                }
                None
            }
            PageKind::Flame => self.flame_graph.show(ui, view, table),
            PageKind::Occupancy => occupancy::show(ui, view, table, timeline),
            PageKind::Definitions => {
                self.definitions.show(ui, view, table, &mut self.table_view, actions);
                None
            }
            PageKind::Events => {
                self.events.show(ui, view, data, table, actions);
                None
            }
        };
        if let (Report::CallTree(_), Some(row)) = (&page.report, clicked) {
            let region = row.target.region().map(|region| view.definitions().region(region));
            let pattern = region.map(|region| FilterSpec::exactly(region.label()));
            actions.push(Action::View(Command::Search(pattern.unwrap_or_default())));
            actions.push(Action::ShowCallPath(path_to(table, row)));
        } else if let Some(command) = clicked.and_then(|row| command_for(view, &row.target)) {
            if matches!(command, Command::Show(..) | Command::Focus(_)) {
                self.pin_range(view);
            }
            actions.push(Action::View(command));
        }
    }

    /// Draws the page for a picture: only its chart, or else its first rows.
    pub fn draw_figure(&self, ui: &mut Ui, view: &View) {
        let (Some(page), Some(Ok(table))) = (self.page(), self.table(view)) else { return };
        match page.kind {
            PageKind::Table(bar_column) => {
                // A row must not be cut by the lower edge. The header is 2 points higher than one.
                let row_count = ((ui.available_height() - 2.0) / ROW_POINTS).floor();
                ui.set_max_height(row_count * ROW_POINTS + 2.0);
                let chart =
                    bar_column.map_or_else(|| table.clone(), |bars| only_names_and(bars, table));
                self.table_view.in_same_order().show(ui, view, &chart, bar_column, &mut Vec::new());
                None
            }
            PageKind::Chart(chart_of) => chart_of(table, view).show(ui, view, table),
            PageKind::Matrix => self.matrix.of_same_metric().show(ui, view, table),
            PageKind::Flame => FlameGraph::default().show(ui, view, table),
            PageKind::Occupancy => occupancy::show(ui, view, table, Rect::NOTHING),
            PageKind::Definitions | PageKind::Events => None,
        };
    }

    /// Returns the page's table. If there is none, it shows the reason.
    fn table_or_placeholder<'a>(&self, ui: &mut Ui, view: &'a View) -> Option<&'a Table> {
        if view.tables().panel(self.side).is_stopped() {
            ui.weak("Stopped. Choose a shorter range, or start again.");
            return None;
        }
        match self.table(view) {
            Some(Ok(table)) => return Some(table),
            Some(Err(error)) => widgets::warning(ui, error),
            None => {
                let is_loading = view.trace().is_loading();
                ui.weak(if is_loading { "Shown once the trace is read." } else { "Working…" });
            }
        }
        None
    }

    /// Opens a block of ranks as a matrix of its own, and a single pair as the list of its
    /// messages.
    fn open_matrix_cell(&mut self, view: &View, page: &Page, table: &Table, row: &Row) {
        let rank = |column| table.get(row, column).map_or(0, |rank: crate::model::Rank| rank.0);
        let senders = rank(SENDER)..=rank(LAST_SENDER);
        let receivers = rank(RECEIVER)..=rank(LAST_RECEIVER);
        let is_pair = senders.start() == senders.end() && receivers.start() == receivers.end();
        if is_pair && page.report == Report::Matrix(MatrixBy::Messages) {
            self.open(view, "Messages", "List");
        }
        self.matrix_cell = Some(RankPair {
            senders: NumberSet::from_numbers(senders),
            receivers: NumberSet::from_numbers(receivers),
        });
    }
}

/// Returns a table that shows only what its rows stand for and one figure, so that bars have room.
fn only_names_and(figure: NumberColumn, table: &Table) -> Table {
    let mut narrow = table.clone();
    for (position, column) in narrow.columns.iter_mut().enumerate() {
        let names_the_row =
            position < 2 && matches!(column.unit, Unit::Text | Unit::Code | Unit::Id);
        let is_region = table.position_of(REGION) == Some(position);
        if !names_the_row && !is_region && table.position_of(figure) != Some(position) {
            column.title.clear();
        }
    }
    narrow
}

fn text_for_no_rows(report: &Report) -> Option<&'static str> {
    match report {
        // Its summary says that no loop was found.
        Report::Iterations { .. } => None,
        Report::Definitions => Some("No definition matches."),
        _ => Some("There is nothing in this range."),
    }
}

/// Shows a chart on the left and its table on the right. Returns the row that was clicked in
/// either.
fn show_beside_table<'a>(
    ui: &mut Ui,
    view: &View,
    page: &Page,
    table_view: &mut TableView,
    table: &'a Table,
    show_chart: impl FnOnce(&mut Ui) -> Option<&'a Row>,
    actions: &mut Vec<Action>,
) -> Option<&'a Row> {
    if ui.available_width() < NARROW_POINTS {
        return show_chart(ui);
    }
    let all = ui.available_rect_before_wrap();
    let max_table_points = match page.report {
        Report::Iterations { .. } => ITERATIONS_TABLE_POINTS,
        // The matrix is square, so a tall panel gives it more of the width.
        Report::Matrix(_) => (all.width() - all.height() - MATRIX_MARGIN_POINTS)
            .clamp(0.6 * TABLE_POINTS, TABLE_POINTS),
        _ => TABLE_POINTS,
    };
    let table_left = all.right() - (all.width() * 0.55).min(max_table_points);
    let chart_area = UiBuilder::new().max_rect(all.with_max_x(table_left - 18.0));
    let table_area = UiBuilder::new().max_rect(all.with_min_x(table_left));
    let in_chart = show_chart(&mut ui.new_child(chart_area));
    let in_table =
        ui.scope_builder(table_area, |ui| table_view.show(ui, view, table, NO_BARS, actions)).inner;
    in_chart.or(in_table)
}

/// Returns what a click on a row does.
fn command_for(view: &View, target: &RowTarget) -> Option<Command> {
    Some(match target {
        RowTarget::Nowhere | RowTarget::Definition(_) | RowTarget::Messages(_) => return None,
        RowTarget::Iteration(number, span, lane) => Command::ShowIteration(*number, *span, *lane),
        RowTarget::Region(region) => Command::ToggleHighlight(*region),
        RowTarget::Group(group) => Command::ToggleGroupFilter(*group),
        RowTarget::Rank(rank) => {
            Command::RevealLane(view.definitions().processes[rank.index()].lanes.first())
        }
        RowTarget::Lane(lane) => Command::RevealLane(*lane),
        RowTarget::Counter(counter) => {
            Command::ToggleCounter(ChosenCounter::recorded(*counter, view.definitions()))
        }
        RowTarget::Formula(text) => Command::ToggleCounter(view.trace().choose_counter(text).ok()?),
        RowTarget::TimeRange(span, lane) => Command::Show(*span, *lane),
        RowTarget::Call(lane, call) => Command::Focus(Target::Call(*lane, *call)),
        RowTarget::CallAround(event) => Command::Focus(Target::CallAround(*event)),
        RowTarget::Message(message) => Command::Focus(Target::Message(**message)),
        RowTarget::AsyncSlice(slice) => Command::Focus(Target::AsyncSlice(**slice)),
    })
}
