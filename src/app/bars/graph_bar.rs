//! The bar above the event graph, which also shows the progress of building it.

use super::text_and_link;
use crate::app::actions::Action;
use crate::app::widgets::{self, style};
use crate::model::{CounterId, Severity, units};
use crate::view::{Command, TimeDomain, View};
use egui::{RichText, Ui};

/// The only counter that a graph has.
const LATENESS: CounterId = CounterId(0);

/// `view` is the one that is shown. `progress` is given while the graph is being built.
pub(crate) fn show(ui: &mut Ui, progress: Option<f32>, view: &View, actions: &mut Vec<Action>) {
    let shows_graph = view.domain() == TimeDomain::Logical;
    if !shows_graph && progress.is_none() {
        return;
    }
    egui::Panel::top("graph")
        .frame(style::panel(ui, egui::Margin::symmetric(14, 0)))
        .exact_size(28.0)
        .show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                ui.label(style::bold_text("Event graph"));
                if let Some(share) = progress {
                    show_progress(ui, share, actions);
                } else {
                    show_choices(ui, view, actions);
                }
            });
        });
}

fn show_progress(ui: &mut Ui, share: f32, actions: &mut Vec<Action>) {
    ui.label("Putting the events in order…");
    widgets::short_progress_bar(ui, share);
    if ui.small_button("Cancel").clicked() {
        actions.push(Action::ToggleGraph);
    }
}

fn show_choices(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    ui.weak("Colour by");
    for (title, counter) in [("operation", None), ("lateness", Some(LATENESS))] {
        if ui.radio(view.options().counters().is_empty() == counter.is_none(), title).clicked() {
            actions.push(Action::View(Command::ShowCounter { counter, as_heat_map: true }));
        }
    }
    let text = explanation(ui, view);
    if text_and_link::show(ui, text, "Back to real time") {
        actions.push(Action::ToggleGraph);
    }
}

fn explanation(ui: &Ui, view: &View) -> RichText {
    if let Some(warning) = view.status().diagnostics.with_severity(Severity::Warning).next() {
        return RichText::new(units::printable(&warning.message()))
            .color(ui.visuals().warn_fg_color);
    }
    let text = match view.options().counters() {
        [] => "Each operation stands at the first step after all that it depends on.",
        _ => "Lateness is how long after the first rank an operation finishes its step.",
    };
    RichText::new(text).weak()
}
