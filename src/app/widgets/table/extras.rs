//! What goes with a table: its summary and notes, a button to copy it, and a row as a tooltip.

use crate::analysis::{Row, Table};
use crate::app::widgets::controls::{note, quiet_button};
use crate::app::widgets::list::shortened;
use crate::model::units;
use crate::output::{TableFormat, write_table};
use egui::{Label, Response, Ui};

/// Shows a row's figures at the pointer, while it is over `response`.
pub(crate) fn row_tooltip(response: Response, table: &Table, row: &Row) -> Response {
    response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_ui_at_pointer(|ui| {
        egui::Grid::new("figures").spacing([14.0, 2.0]).show(ui, |ui| {
            for position in table.shown() {
                ui.weak(&table.columns[position].title);
                ui.label(shortened(&table.readable(row, position), 480.0));
                ui.end_row();
            }
        });
    })
}

pub(crate) fn copy_button(ui: &mut Ui, table: &Table) {
    if quiet_button(ui, "Copy").on_hover_text("Copy these rows as CSV").clicked() {
        let mut csv = Vec::new();
        // Writing to memory cannot fail.
        write_table(table, TableFormat::Csv, &mut csv).ok();
        ui.copy_text(String::from_utf8_lossy(&csv).into());
    }
}

pub(crate) fn summary_and_notes(ui: &mut Ui, table: &Table) {
    for line in table.summary.lines() {
        ui.add(Label::new(units::printable(line)).truncate());
    }
    if !table.notes.is_empty() {
        let notes = table.notes.join(" ");
        ui.add(Label::new(note(ui, &units::printable(&notes), table.has_caveat)).truncate());
    }
}
