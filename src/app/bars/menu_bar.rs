//! The top bar: the menus, the search field, and the trace's name and size.

use crate::analysis::FilterSpec;
use crate::app::actions::{Action, MENUS, Menu};
use crate::app::document::Document;
use crate::app::widgets::{self, style};
use crate::engine::Seek;
use crate::model::{Severity, units};
use crate::view::{Command, View};
use egui::{Align, Button, Label, Layout, RichText, Role, TextWrapMode, Ui, vec2};
use std::path::PathBuf;

/// The figures about the trace are left out where they would leave less than this for its name.
const NAME_POINTS: f32 = 200.0;

pub(crate) fn show(
    ui: &mut Ui,
    document: Option<&Document>,
    recent: &[PathBuf],
    actions: &mut Vec<Action>,
) {
    let view = document.and_then(|document| document.view.as_ref());
    egui::Panel::top("menus").frame(style::panel(ui, egui::Margin::symmetric(8, 4))).show(
        ui,
        |ui| {
            egui::MenuBar::new().ui(ui, |ui| {
                ui.spacing_mut().button_padding = vec2(7.0, 2.0);
                ui.spacing_mut().item_spacing.x = 2.0;
                for menu in &MENUS {
                    ui.menu_button(menu.title, |ui| {
                        show_menu(ui, menu, view.is_some(), recent, actions)
                    });
                }
                if let (Some(document), Some(view)) = (document, view) {
                    ui.add_space(16.0);
                    show_search(ui, view, actions);
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                        show_summary(ui, document, view, actions);
                    });
                }
            });
        },
    );
}

fn show_menu(
    ui: &mut Ui,
    menu: &Menu,
    has_trace: bool,
    recent: &[PathBuf],
    actions: &mut Vec<Action>,
) {
    for (position, group) in menu.groups.iter().enumerate() {
        if position > 0 {
            ui.separator();
        }
        for entry in *group {
            let button = Button::new(entry.name).shortcut_text(entry.keys_text(ui.ctx()));
            let is_enabled = has_trace || !entry.action.needs_trace();
            if ui.add_enabled(is_enabled, button).clicked() {
                actions.push(entry.action.clone());
            }
            if entry.action == Action::OpenChooser {
                ui.add_enabled_ui(!recent.is_empty(), |ui| show_recent_menu(ui, recent, actions));
            }
        }
    }
}

fn show_recent_menu(ui: &mut Ui, recent: &[PathBuf], actions: &mut Vec<Action>) {
    ui.menu_button("Open recent", |ui| {
        for path in recent {
            let name = widgets::shortened_path(path, 480.0);
            if ui.add(Button::new(name).wrap_mode(TextWrapMode::Extend)).clicked() {
                actions.push(Action::Open(path.clone()));
            }
        }
    });
}

fn show_search(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let search = view.options().search();
    let text = match search {
        Some(search) => RichText::new(widgets::shortened(&FilterSpec::plain(&search.text), 150.0)),
        None => RichText::new("Go to or find…").weak(),
    };
    let field = Button::new(text)
        .shortcut_text("Ctrl+F")
        .fill(style::color(style::theme(ui).raised))
        .min_size(vec2(210.0, 0.0));
    if ui.add(field).clicked() {
        actions.push(Action::ShowPalette { for_commands: false });
    }
    if search.is_some() {
        for (sign, name, command) in [
            ("←", "Previous match", Command::FindNext(Seek::Backward)),
            ("→", "Next match", Command::FindNext(Seek::Forward)),
            ("×", "End the search", Command::Search(String::new())),
        ] {
            let response = ui.button(sign).on_hover_text(name);
            widgets::set_accessible_name(&response, Role::Button, name);
            if response.clicked() {
                actions.push(Action::View(command));
            }
        }
    }
    if ui.button("Filter").on_hover_text("By rank, tag, communicator, region or group").clicked() {
        actions.push(Action::ShowFilter);
    }
}

/// Fills the bar from the right.
fn show_summary(ui: &mut Ui, document: &Document, view: &View, actions: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.x = 14.0;
    let status = view.status();
    let warnings = status.diagnostics.with_severity(Severity::Warning).count() as u64;
    if warnings > 0 {
        let text = RichText::new(units::counted(warnings, "warning"));
        if ui.button(text.color(ui.visuals().warn_fg_color)).clicked() {
            actions.push(Action::ShowWarnings);
        }
    }
    let definitions = view.definitions();
    let process_noun = if definitions.has_ranks() { "rank" } else { "process" };
    for figure in [
        view.domain().format_length(status.end.0),
        units::counted(status.events, view.domain().event_noun()),
        units::counted(definitions.process_count() as u64, process_noun),
    ] {
        if ui.available_width() > NAME_POINTS {
            ui.weak(figure);
        }
    }
    let name = Label::new(style::bold_text(document.name())).truncate();
    ui.add(name).on_hover_text(units::printable(&document.path.to_string_lossy()));
}
