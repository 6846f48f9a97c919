//! The bottom bar: progress, the length of the view and the selection, the pointer, and a hint.

use crate::app::actions::Action;
use crate::app::widgets::{self, style};
use crate::model::units;
use crate::view::{Command, View};
use egui::{Align, Label, Layout, RichText, Ui};

const DEFAULT_HINT: &str = "Ctrl+wheel zooms, drag pans, ? for help";

/// `message` takes the place of the default hint.
pub(crate) fn show(ui: &mut Ui, view: &View, message: Option<&str>, actions: &mut Vec<Action>) {
    let panel = egui::Panel::bottom("status")
        .frame(style::panel(ui, egui::Margin::symmetric(10, 0)))
        .exact_size(26.0);
    panel.show(ui, |ui| {
        ui.horizontal_centered(|ui| {
            if view.trace().is_loading() {
                show_progress(ui, view, actions);
            }
            ui.spacing_mut().item_spacing.x = 22.0;
            show_lengths(ui, view);
            show_hidden_lanes(ui, view, actions);
            show_pointer(ui, view);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let text = match view.hint() {
                    Some(hint) => style::bold_text(hint),
                    None => RichText::new(message.unwrap_or(DEFAULT_HINT)).weak(),
                };
                ui.add(Label::new(text).truncate());
            });
        });
    });
}

fn show_progress(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let status = view.status();
    widgets::short_progress_bar(ui, status.progress);
    ui.label(format!("{} {:.0}%", status.phase.name(), status.progress * 100.0));
    if ui.small_button("Cancel").clicked() {
        actions.push(Action::CancelLoading);
    }
}

fn show_lengths(ui: &mut Ui, view: &View) {
    let shown_ns = view.viewport().camera.target().ns as i64;
    ui.weak(format!("Showing {}", view.domain().format_length(shown_ns)));
    if let Some(ns) = selected_ns(view) {
        ui.weak(format!("Selected {}", view.domain().format_length(ns)));
    }
}

fn selected_ns(view: &View) -> Option<i64> {
    if let Some(range) = view.selection().range() {
        return Some(range.ns());
    }
    let details = view.selection().call()?;
    view.domain().has_real_times().then(|| details.call.duration_ns())
}

fn show_hidden_lanes(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let count = view.viewport().lanes.folding().hidden.len() as u64;
    if count > 0 && ui.link(format!("Show {}", units::counted(count, "hidden lane"))).clicked() {
        actions.push(Action::View(Command::ShowHiddenLanes));
    }
}

fn show_pointer(ui: &mut Ui, view: &View) {
    if let Some(at) = view.selection().pointer()
        && view.viewport().areas().lanes.contains(at)
    {
        let axis = view.viewport().axis();
        let position =
            view.domain().format_position(axis.time(at[0].into()), axis.ns_per_px as i64);
        ui.weak(format!("Pointer at {position}"));
    }
}
