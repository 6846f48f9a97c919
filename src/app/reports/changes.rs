//! The tables that compare two runs. They take the place of the report panel.

use super::bottom_panel;
use crate::analysis::diff::ChangesBy;
use crate::analysis::query::shared_columns::REGION;
use crate::analysis::{FilterSpec, Row, RowTarget, Table};
use crate::app::actions::{Action, Alignment};
use crate::app::support::task::Task;
use crate::app::widgets::table::{NO_BARS, TableView, copy_button, summary_and_notes};
use crate::app::widgets::{self, style};
use crate::model::{Cancel, Result, units};
use crate::output::{BlockingSession, Difference, RunPair};
use crate::view::{MAX_TABLE_ROWS, View};
use egui::{Align, Layout, Ui};

/// The panel starts lower than the report panel, because two timelines share the room above it.
const HEIGHT_SHARE: f32 = 0.76;

const SENTENCES_SHARE: f32 = 0.36;

const PAGES: [(&str, Difference); 4] = [
    ("Changes", Difference::Time(ChangesBy::RankAndRegion)),
    ("By rank", Difference::Time(ChangesBy::Rank)),
    ("By region", Difference::Time(ChangesBy::Region)),
    ("Order of receives", Difference::ReceiveOrder),
];

#[derive(Default)]
pub(crate) struct Changes {
    pub is_hidden: bool,
    /// An index into `PAGES`.
    page: usize,
    /// Each page's table is made when the page is first opened.
    tables: [Option<Result<Table>>; PAGES.len()],
    task: Option<Task<Table>>,
    /// The page that `task` makes the table of.
    task_page: usize,
    cancel: Cancel,
    table_view: TableView,
}

impl Drop for Changes {
    fn drop(&mut self) {
        self.cancel.set();
    }
}

impl Changes {
    /// Returns what the open page shows.
    pub fn difference(&self) -> Difference {
        PAGES[self.page].1
    }

    /// Takes in a finished table, and starts to make the table of the open page if that is missing.
    /// `sessions_if_ready` gives a session on each run, or `None` while either is busy.
    pub fn poll(
        &mut self,
        context: &egui::Context,
        sessions_if_ready: impl FnOnce() -> Option<[BlockingSession; 2]>,
    ) {
        if let Some(table) = Task::finish(&mut self.task) {
            self.tables[self.task_page] = Some(table);
        }
        if self.is_hidden || self.tables[self.page].is_some() || self.task.is_some() {
            return;
        }
        let Some(mut runs) = sessions_if_ready() else { return };
        for run in &mut runs {
            run.cancel = self.cancel.clone();
        }
        let (_, difference) = PAGES[self.page];
        self.task_page = self.page;
        self.task = Some(Task::start(context, move || compare(runs, difference)));
    }

    pub fn show(&mut self, ui: &mut Ui, first_view: &View, actions: &mut Vec<Action>) {
        let panel = bottom_panel::resizable(ui, "changes", HEIGHT_SHARE);
        panel.frame(style::panel(ui, egui::Margin::same(4))).show(ui, |ui| {
            ui.horizontal(|ui| self.show_tabs(ui));
            let frame = egui::Frame::NONE.inner_margin(egui::Margin::symmetric(8, 2));
            frame.show(ui, |ui| self.show_table(ui, first_view, actions));
            ui.take_available_space();
        });
    }

    fn show_tabs(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.x = 0.0;
        for (page, (title, _)) in PAGES.iter().enumerate() {
            if widgets::tab(ui, title, page == self.page).clicked() {
                self.page = page;
                self.table_view = TableView::default();
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if widgets::quiet_button(ui, "Other tables").clicked() {
                self.is_hidden = true;
            }
            if let Some(Ok(table)) = &self.tables[self.page] {
                copy_button(ui, table);
            }
        });
    }

    fn show_table(&mut self, ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
        match &self.tables[self.page] {
            None => {
                ui.weak("Comparing the runs…");
            }
            Some(Err(error)) => widgets::warning(ui, error),
            Some(Ok(table)) => {
                show_summary(ui, table);
                if table.rows.is_empty() {
                    return;
                }
                let clicked = self.table_view.show(ui, view, table, NO_BARS, actions);
                if let Some(row) = clicked {
                    actions.push(action_for(table, row));
                }
            }
        }
    }
}

/// Several sentences stand to the left of the table, which is low.
fn show_summary(ui: &mut Ui, table: &Table) {
    if table.summary.lines().count() < 2 {
        return summary_and_notes(ui, table);
    }
    let area = egui::Panel::left("sentences")
        .frame(egui::Frame::NONE)
        .resizable(false)
        .show_separator_line(false);
    area.exact_size(ui.available_width() * SENTENCES_SHARE).show(ui, |ui| {
        egui::ScrollArea::vertical().id_salt("sentences").show(ui, |ui| {
            ui.set_max_width(ui.available_width() - 20.0);
            for (position, line) in table.summary.lines().enumerate() {
                let line = units::printable(line);
                let line = if position == 0 {
                    line.into()
                } else {
                    widgets::with_units_kept_together(&line)
                };
                ui.label(if position == 0 { style::bold_text(line) } else { line.into() });
            }
            for note in &table.notes {
                ui.label(widgets::note(ui, note, table.has_caveat));
            }
        });
    });
}

fn compare(mut runs: [BlockingSession; 2], difference: Difference) -> Result<Table> {
    let mut table = RunPair(runs.each_mut()).table_of(difference)?;
    keep_first_rows(&mut table, MAX_TABLE_ROWS);
    Ok(table)
}

/// Cuts a table to `limit` rows, and says so in a note.
fn keep_first_rows(table: &mut Table, limit: usize) {
    if table.rows.len() <= limit {
        return;
    }
    let shown = units::exact(limit as u64);
    let all = units::exact(table.rows.len() as u64);
    table.rows.truncate(limit);
    table.is_cut = true;
    table
        .notes
        .push(format!("These are the first {shown} of {all} rows; ranklane diff prints all."));
}

/// Returns what a click on a row does.
fn action_for(table: &Table, row: &Row) -> Action {
    let rank = match &row.target {
        RowTarget::Messages(pair) => return Action::Align(Alignment::Messages(pair.clone())),
        RowTarget::Rank(rank) => Some(*rank),
        _ => None,
    };
    let region = table.get(row, REGION).filter(|name| !name.is_empty());
    Action::ShowChange { rank, region_pattern: region.map(FilterSpec::exactly) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_says_so_only_if_rows_are_left_out() {
        let row = Row { values: Vec::new(), fields: Vec::new(), target: RowTarget::Nowhere };
        let mut table = Table { rows: vec![row; 1200], ..Table::default() };
        keep_first_rows(&mut table, 1200);
        assert!(table.notes.is_empty());

        keep_first_rows(&mut table, 1000);
        assert_eq!(table.rows.len(), 1000);
        assert_eq!(
            table.notes,
            ["These are the first 1,000 of 1,200 rows; ranklane diff prints all."]
        );
    }
}
