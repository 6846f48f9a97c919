//! The bar between two runs that are compared.

use crate::app::actions::{Action, Alignment};
use crate::app::document::{Comparison, Document};
use crate::app::reports::Changes;
use crate::app::widgets::{self, style};
use crate::model::{distinct_names, units};
use egui::{Align, DragValue, Layout, Role, Ui};

#[derive(Default)]
pub(crate) struct ComparisonBar {
    iteration: u64,
}

impl ComparisonBar {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        first: &Document,
        comparison: &Comparison,
        changes: &mut Changes,
        actions: &mut Vec<Action>,
    ) {
        let [_, name] = distinct_names(&first.path, &comparison.second.path);
        ui.label(style::bold_text(format!(
            "After: {}",
            widgets::shortened(&units::printable(&name), 260.0)
        )));
        ui.add_space(10.0);
        self.show_alignments(ui, first.is_graph, actions);
        let offset_ns = comparison.shared_axis.offset_ns();
        if let Some(view) = first.view.as_ref().filter(|_| offset_ns != 0) {
            ui.weak(format!("moved by {}", view.domain().format_length(offset_ns)));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.link("Close this run").clicked() {
                actions.push(Action::CloseSecond);
            }
            if changes.is_hidden && !first.is_graph && ui.link("What changed").clicked() {
                changes.is_hidden = false;
            }
        });
    }

    fn show_alignments(&mut self, ui: &mut Ui, is_graph: bool, actions: &mut Vec<Action>) {
        ui.weak("Align at");
        for (title, alignment) in
            [("the start", Alignment::Start), ("the selected call", Alignment::Calls)]
        {
            if ui.button(title).clicked() {
                actions.push(Action::Align(alignment));
            }
        }
        if is_graph {
            return;
        }
        if ui.button("iteration").clicked() {
            actions.push(Action::Align(Alignment::Iteration(self.iteration)));
        }
        let number =
            ui.add(DragValue::new(&mut self.iteration).speed(0.1).update_while_editing(false));
        widgets::set_accessible_name(&number, Role::SpinButton, "The iteration to align at");
        if number.changed() {
            actions.push(Action::Align(Alignment::Iteration(self.iteration)));
        }
    }
}
