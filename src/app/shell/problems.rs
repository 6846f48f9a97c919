//! Errors that leave the timeline usable. They are shown above it, and written to the log file.

use super::state::App;
use crate::app::actions::{Action, Purpose};
use crate::app::dialogs::failure;
use crate::app::document::Document;
use crate::app::support::logging;
use crate::app::widgets::{self, style};
use crate::model::{Error, units};
use egui::Ui;

impl App {
    pub(super) fn show_problems(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        self.show_document_failure(ui, actions);
        self.show_moved_trace(ui, actions);
        let of_notes = self.document.as_mut().and_then(|document| document.notes.problem());
        let problems = [Some(&mut self.preferences.problem), Some(&mut self.problem), of_notes];
        for (position, problem) in problems.into_iter().flatten().enumerate() {
            let Some(error) = problem.clone() else { continue };
            if self.logged_errors.insert(error.to_string()) {
                logging::record(&error.to_string());
            }
            banner(ui, &format!("problem {position}")).show(ui, |ui| {
                failure::show(ui, &error, actions);
                if ui.button("Dismiss").clicked() {
                    *problem = None;
                }
            });
        }
    }

    fn show_moved_trace(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let Some(file) = &self.view_of_moved_trace else { return };
        let trace = units::printable(&file.trace.to_string_lossy()).into_owned();
        banner(ui, "moved trace").show(ui, |ui| {
            widgets::warning(ui, format!("The trace of this view is no longer at {trace}."));
            if self.view().is_some() {
                ui.label("The view is shown on the trace that is open.");
            }
            ui.horizontal(|ui| {
                if ui.button("Find the trace…").clicked() {
                    actions.push(Action::PickFile(Purpose::MovedTrace));
                }
                if ui.button("Dismiss").clicked() {
                    self.view_of_moved_trace = None;
                }
            });
        });
    }

    /// Shows why the first of the runs that has a view can be read no further.
    fn show_document_failure(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let second = self.comparison.as_ref().map(|comparison| &comparison.runs.second);
        for document in self.document.iter().chain(second) {
            if document.view.is_some()
                && let Some(error) = document.failure()
            {
                if self.logged_errors.insert(error.to_string()) {
                    logging::record(&format!("{}: {error}", document.path.display()));
                }
                banner(ui, "failure").show(ui, |ui| show_failure(ui, document, error, actions));
                return;
            }
        }
    }
}

fn banner(ui: &Ui, name: &str) -> egui::Panel {
    egui::Panel::top(name.to_owned()).frame(style::panel(ui, egui::Margin::symmetric(14, 8)))
}

fn show_failure(ui: &mut Ui, document: &Document, error: &Error, actions: &mut Vec<Action>) {
    if document.is_reconnecting {
        ui.label("Reconnecting…");
        widgets::notices(ui, &document.notices);
        return;
    }
    failure::show(ui, error, actions);
    let reconnecting_has_failed =
        document.is_disconnected() && matches!(error, Error::Unusable { .. });
    if reconnecting_has_failed && ui.button("Reconnect").clicked() {
        actions.push(Action::Reconnect);
    }
}
