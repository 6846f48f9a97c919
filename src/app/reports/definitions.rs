//! The browser of definitions: a list to search, and beside it one definition, whose references are
//! links.

use crate::analysis::{Filter, Row, Table};
use crate::app::actions::Action;
use crate::app::widgets::table::{NO_BARS, TableView};
use crate::app::widgets::{self, style};
use crate::model::{DefinitionKey, Value, units};
use crate::view::View;
use egui::{Label, Role, ScrollArea, TextEdit, Ui, UiBuilder};

/// A list is cut after this many items, since a group can name every location.
const MAX_LIST_ITEMS: usize = 64;

/// Each title, with a pattern that matches the names of its OTF2 records.
const KINDS: [(&str, &str); 7] = [
    ("System tree", "^SystemTreeNode$|^Location(Group)?$"),
    ("Communicators", "^(Inter)?Comm$|^RmaWin$"),
    ("Topologies", "^Cart(Topology|Dimension|Coordinate)$"),
    ("Regions", "^Region$"),
    ("Source", "^Callsite$|^SourceCodeLocation$|^CallingContext$"),
    ("Metrics", "^Metric(Member|Class|Instance)$"),
    ("Files", "^Io(RegularFile|Directory|Handle)$"),
];

#[derive(Default)]
pub(super) struct DefinitionBrowser {
    search: String,
    /// The pattern of one of `KINDS`, or empty for all.
    kind_pattern: &'static str,
    /// The links that have been followed, the latest last.
    history: Vec<DefinitionKey>,
}

impl DefinitionBrowser {
    pub fn filter(&self) -> Filter {
        let mut filter = Filter::default();
        match self.history.last() {
            Some(key) => filter.definition = Some(key.clone()),
            None => filter.text = format!("{} {}", self.kind_pattern, self.search),
        }
        filter
    }

    pub fn show_options(&mut self, ui: &mut Ui) {
        let field = TextEdit::singleline(&mut self.search).hint_text("Search definitions");
        let field = ui.add(field.desired_width(190.0));
        widgets::set_accessible_name(&field, Role::TextInput, "Search definitions");
        ui.add_space(8.0);
        let previous_pattern = self.kind_pattern;
        ui.selectable_value(&mut self.kind_pattern, "", "All");
        for (title, pattern) in KINDS {
            ui.selectable_value(&mut self.kind_pattern, pattern, title);
        }
        if field.changed() || self.kind_pattern != previous_pattern {
            self.history.clear();
        }
        if !self.history.is_empty() && ui.button("← Back").clicked() {
            self.history.pop();
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: &View,
        table: &Table,
        list: &mut TableView,
        actions: &mut Vec<Action>,
    ) {
        let (left, right) = ui.available_rect_before_wrap().split_left_right_at_fraction(0.62);
        ui.scope_builder(UiBuilder::new().max_rect(left), |ui| {
            list.show(ui, view, table, NO_BARS, actions)
        });

        let row = match list.clicked_row() {
            Some(index) => table.rows.get(index),
            None if self.history.is_empty() => table.rows.first(),
            // Of several records with the key of a link, the last one counts.
            None => table.rows.last(),
        };
        let Some(row) = row else { return };
        let ui =
            &mut ui.new_child(UiBuilder::new().max_rect(right.with_min_x(right.left() + 16.0)));
        let area = ScrollArea::vertical().id_salt("definition").auto_shrink(false);
        area.show(ui, |ui| self.show_definition(ui, table, row));
    }

    fn show_definition(&mut self, ui: &mut Ui, table: &Table, row: &Row) {
        let [kind, id, name] = [0, 1, 2].map(|position| table.readable(row, position));
        ui.add(Label::new(style::bold_text(format!("{kind} {id}  {name}"))).wrap());
        ui.spacing_mut().item_spacing = egui::vec2(6.0, 1.0);
        for (name, value) in row.fields.iter().filter(|(_, value)| !value.to_string().is_empty()) {
            ui.horizontal_wrapped(|ui| {
                ui.weak(name.replace('_', " "));
                self.show_value(ui, value);
            });
        }
    }

    fn show_value(&mut self, ui: &mut Ui, value: &Value) {
        match value {
            Value::Link(link) => {
                let (title, key) = &**link;
                if ui.link(units::printable(title)).clicked() {
                    self.history.push(key.clone());
                }
            }
            Value::List(items) => {
                for item in items.iter().take(MAX_LIST_ITEMS) {
                    self.show_value(ui, item);
                }
                if items.len() > MAX_LIST_ITEMS {
                    ui.weak(format!("and {} more", items.len() - MAX_LIST_ITEMS));
                }
            }
            _ => {
                ui.label(units::printable(&value.to_string()));
            }
        }
    }
}
