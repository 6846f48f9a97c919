//! The menu of a right click on a row.

use crate::analysis::RowTarget;
use crate::app::actions::Action;
use crate::app::widgets::{source_link, what_if_menu};
use crate::model::CounterId;
use crate::view::{Command, View};
use egui::{Response, Ui};

pub(super) fn attach(
    response: &Response,
    view: &View,
    target: &RowTarget,
    actions: &mut Vec<Action>,
) {
    if let Some(region) = target.region() {
        if source_link::has_source(view.definitions(), region) || view.trace().can_predict() {
            response.context_menu(|ui| {
                source_link::menu_entry(ui, view.definitions(), region, actions);
                what_if_menu::show(ui, view, region, None, actions);
            });
        }
    } else if let RowTarget::Counter(counter) = target {
        response.context_menu(|ui| show_level_entries(ui, view, *counter, actions));
    } else if let RowTarget::Formula(text) = target {
        response.context_menu(|ui| {
            if ui.button("Remove this formula").clicked() {
                actions.push(Action::View(Command::ForgetFormula(text.clone())));
            }
        });
    }
}

fn show_level_entries(ui: &mut Ui, view: &View, counter: CounterId, actions: &mut Vec<Action>) {
    let counter = &view.definitions().counters[counter.index()];
    let (title, is_level) = match counter.is_rate() {
        true => ("It is a level, not a running total", true),
        false => ("Take it as the trace declares it", false),
    };
    if ui.button(title).clicked() {
        actions.push(Action::SetLevel { counter_name: counter.name.clone(), is_level });
    }
}
