//! The top bar: the menus, the search field, and the trace's name and size.

use super::ticks::Switches;
use crate::analysis::FilterSpec;
use crate::app::actions::{Action, MENUS, Menu, Purpose};
use crate::app::document::Document;
use crate::app::widgets::{self, style};
use crate::engine::Seek;
use crate::model::{Severity, distinct_names, units};
use crate::view::{Command, View};
use egui::{
    Align, Button, Label, Layout, Response, RichText, Role, TextWrapMode, Ui, WidgetInfo, vec2,
};
use std::path::PathBuf;

/// The figures about the trace are left out where they would leave less than this for its name.
const NAME_POINTS: f32 = 200.0;

/// With less room, comparing and exporting are only in the menu.
const MIN_POINTS_FOR_FILE_BUTTONS: f32 = 520.0;
/// The room for a tick, to the left of each entry.
const TICK_POINTS: f32 = 22.0;

pub(crate) struct MenuBar<'a> {
    pub document: Option<&'a Document>,
    pub second: Option<&'a Document>,
    pub switches: Switches<'a>,
}

impl MenuBar<'_> {
    pub fn show(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let panel =
            egui::Panel::top("menus").frame(style::panel(ui, egui::Margin::symmetric(8, 4)));
        panel.show(ui, |ui| egui::MenuBar::new().ui(ui, |ui| self.show_content(ui, actions)));
    }

    fn show_content(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.spacing_mut().button_padding = vec2(7.0, 2.0);
        ui.spacing_mut().item_spacing.x = 2.0;
        for menu in &MENUS {
            ui.menu_button(menu.title, |ui| self.show_menu(ui, menu, actions));
        }
        let (Some(document), Some(active)) = (self.document, self.switches.view) else { return };
        ui.add_space(16.0);
        show_search(ui, active, actions);
        if (document.is_graph || active.status().has_communication())
            && ui
                .add(Button::new("Event graph").selected(document.is_graph))
                .on_hover_text("The operations in their logical order")
                .clicked()
        {
            actions.push(Action::ToggleGraph);
        }
        if self.second.is_none() && ui.available_width() > MIN_POINTS_FOR_FILE_BUTTONS {
            show_file_buttons(ui, actions);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 14.0;
            show_warning_count(ui, active, actions);
            match self.second.filter(|second| second.changes.is_empty()) {
                Some(second) => show_two_runs(ui, [document, second]),
                None => show_one_run(ui, document),
            }
        });
    }

    fn show_menu(&self, ui: &mut Ui, menu: &Menu, actions: &mut Vec<Action>) {
        let recent = &self.switches.preferences.recent;
        ui.spacing_mut().button_padding.x = TICK_POINTS;
        for (position, group) in menu.groups.iter().enumerate() {
            if position > 0 {
                ui.separator();
            }
            for entry in *group {
                let button = Button::new(entry.name).shortcut_text(entry.keys_text(ui.ctx()));
                let is_enabled = self.switches.view.is_some() || !entry.action.needs_trace();
                let response = ui.add_enabled(is_enabled, button);
                if let Some(is_on) = self.switches.is_on(&entry.action) {
                    show_tick(ui, &response, entry.name, is_on);
                }
                if response.clicked() {
                    actions.push(entry.action.clone());
                }
                if entry.action == Action::OpenChooser {
                    ui.add_enabled_ui(!recent.is_empty(), |ui| {
                        show_recent_menu(ui, recent, actions)
                    });
                }
            }
        }
    }
}

fn show_tick(ui: &Ui, entry: &Response, name: &str, is_on: bool) {
    entry.widget_info(|| WidgetInfo::selected(Role::CheckBox, entry.enabled(), is_on, name));
    if is_on {
        let center = entry.rect.left_center() + vec2(TICK_POINTS / 2.0, 0.0);
        let corners =
            [vec2(-4.0, 0.0), vec2(-1.0, 3.0), vec2(4.5, -3.5)].map(|offset| center + offset);
        ui.painter().line(corners.into(), (1.6, ui.visuals().text_color()));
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
    let count = view.match_count().map(|count| units::counted(count, "call"));
    let field = Button::new(text)
        .shortcut_text(count.unwrap_or("Ctrl+F".into()))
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

fn show_file_buttons(ui: &mut Ui, actions: &mut Vec<Action>) {
    if ui.button("Compare…").on_hover_text("Open another run under this one").clicked() {
        actions.push(Action::PickFile(Purpose::SecondTrace));
    }
    if ui.button("Picture…").on_hover_text("Export the timeline as PDF, SVG or PNG").clicked() {
        actions.push(Action::ExportPicture);
    }
}

fn show_warning_count(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let warnings = view.status().diagnostics.with_severity(Severity::Warning).count() as u64;
    if warnings > 0 {
        let text = RichText::new(units::counted(warnings, "warning"));
        if ui.button(text.color(ui.visuals().warn_fg_color)).clicked() {
            actions.push(Action::ShowWarnings);
        }
    }
}

/// Fills the bar from the right.
fn show_one_run(ui: &mut Ui, document: &Document) {
    let Some(view) = &document.view else { return };
    let status = view.status();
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

/// Gives both names and run times, and the speed-up. It fills the bar from the right.
fn show_two_runs(ui: &mut Ui, runs: [&Document; 2]) {
    let loaded = runs.map(|run| run.view.as_ref().filter(|view| !view.trace().is_loading()));
    let [Some(before), Some(after)] = loaded else { return show_one_run(ui, runs[0]) };
    let [before_ns, after_ns] = [before, after].map(|view| view.status().end.0);
    if before.domain().has_real_times() {
        ui.label(style::bold_text(units::speed_up(before_ns, after_ns)));
    }
    let name_points = (ui.available_width() - NAME_POINTS).max(60.0) / 2.0;
    let names = distinct_names(&runs[0].path, &runs[1].path);
    let [before_name, after_name] =
        names.map(|name| widgets::shortened(&units::printable(&name), name_points));
    let [before_time, after_time] =
        [before_ns, after_ns].map(|ns| before.domain().format_length(ns));
    ui.add(
        Label::new(format!("{before_name}: {before_time}   →   {after_name}: {after_time}"))
            .truncate(),
    );
}
