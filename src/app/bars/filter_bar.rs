//! The fields of the filter, above the timeline. They stay in sight while anything is filtered out.

use crate::analysis::FilterSpec;
use crate::app::actions::Action;
use crate::app::widgets::style;
use crate::model::{Definitions, Group, NumberSet, units};
use crate::view::{Command, View};
use egui::{Response, RichText, ScrollArea, TextEdit, Ui};

/// How many communicators the menu offers. Any other can be typed.
const LISTED_COMMUNICATORS: usize = 200;

#[derive(Default)]
pub(crate) struct FilterBar {
    is_open: bool,
    wants_focus: bool,
    /// What the fields hold, which may not be valid yet.
    typed: FilterSpec,
    /// The view's filter in the previous frame. A menu or a saved view can change that too.
    applied: FilterSpec,
}

impl FilterBar {
    pub fn open(&mut self) {
        self.is_open = true;
        self.wants_focus = true;
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
        let applied = view.options().filter_spec();
        if self.applied != *applied {
            self.applied = applied.clone();
            self.typed = applied.clone();
        }
        if !self.is_open && *applied == FilterSpec::default() {
            return;
        }
        let before = self.typed.clone();
        let panel =
            egui::Panel::top("filter").frame(style::panel(ui, egui::Margin::symmetric(12, 5)));
        panel.show(ui, |ui| ui.horizontal_wrapped(|ui| self.show_fields(ui, view)));
        if self.typed != before && self.typed.resolve(view.definitions()).is_ok() {
            actions.push(Action::View(Command::Filter(self.typed.clone().into())));
        }
    }

    fn show_fields(&mut self, ui: &mut Ui, view: &View) {
        let typed = &mut self.typed;
        let first_field = numbers_field(ui, "Ranks", &mut typed.ranks, "as 0-3,8");
        if self.wants_focus {
            self.wants_focus = false;
            first_field.request_focus();
        }
        numbers_field(ui, "Sending to", &mut typed.receivers, "all");
        numbers_field(ui, "Tags", &mut typed.tags, "all");

        let comms = view.options().filter().comms.as_ref();
        let is_valid = !comms.is_some_and(|comms| comms.is_empty());
        pattern_field(ui, "Communicators", &mut typed.communicators, is_valid);
        communicator_menu(ui, view.definitions(), &mut typed.communicators);
        pattern_field(ui, "Regions", &mut typed.regions, true);
        group_menu(ui, view.definitions(), &mut typed.groups);

        if ui.button("Clear the filter").clicked() {
            self.typed = FilterSpec::default();
            self.is_open = false;
        }
    }
}

struct Field<'a> {
    name: &'a str,
    hint: &'a str,
    width_points: f32,
    is_valid: bool,
}

impl Field<'_> {
    fn show(self, ui: &mut Ui, text: &mut String) -> Response {
        let label = ui.weak(self.name);
        let hint = RichText::new(self.hint).color(style::color(style::theme(ui).other_groups));
        let mut edit = TextEdit::singleline(text).hint_text(hint).desired_width(self.width_points);
        if !self.is_valid {
            edit = edit.text_color(ui.visuals().warn_fg_color);
        }
        ui.add(edit).labelled_by(label.id)
    }
}

fn numbers_field(ui: &mut Ui, name: &str, text: &mut String, hint: &str) -> Response {
    let is_valid = NumberSet::parse_or_all(text).is_ok();
    Field { name, hint, width_points: 74.0, is_valid }.show(ui, text)
}

fn pattern_field(ui: &mut Ui, name: &str, text: &mut String, is_valid: bool) {
    Field { name, hint: "name or pattern", width_points: 124.0, is_valid }.show(ui, text);
}

fn communicator_menu(ui: &mut Ui, definitions: &Definitions, pattern: &mut String) {
    ui.menu_button("Choose", |ui| {
        ScrollArea::vertical().show(ui, |ui| {
            // The first entry stands for an unknown communicator.
            for comm in definitions.comms.iter().skip(1).take(LISTED_COMMUNICATORS) {
                if ui.button(units::printable(&comm.name)).clicked() {
                    *pattern = FilterSpec::exactly(&comm.name);
                }
            }
        });
    });
}

/// `groups` holds names with commas between them.
fn group_menu(ui: &mut Ui, definitions: &Definitions, groups: &mut String) {
    let title = if groups.is_empty() { "All groups".into() } else { groups.clone() };
    ui.menu_button(title, |ui| {
        let mut checked_names = Vec::new();
        let mut has_changed = false;
        for name in Group::INSIDE.map(|group| definitions.group_name(group)) {
            let mut is_checked =
                groups.split(',').any(|typed| typed.trim().eq_ignore_ascii_case(name));
            if ui.checkbox(&mut is_checked, name).changed() {
                has_changed = true;
            }
            if is_checked {
                checked_names.push(name);
            }
        }
        if has_changed {
            *groups = checked_names.join(",");
        }
    });
}
