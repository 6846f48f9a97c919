//! A file chooser of our own, for systems that have no dialog. It opens folders too.

use super::folder_listing::{self, Item};
use crate::app::actions::{Action, Purpose};
use crate::app::support::task::Task;
use crate::app::widgets::{self, ListRow, ROW_POINTS};
use crate::model::expand_home;
use egui::{Button, ScrollArea, TextEdit, Ui};
use std::io;
use std::path::{Path, PathBuf};

const LIST_POINTS: f32 = 280.0;

pub(crate) struct Chooser {
    purpose: Purpose,
    folder: PathBuf,
    typed: String,
    /// The folder's content, or the text to show in its place.
    items: Result<Vec<Item>, String>,
    listing: Option<Task<io::Result<Vec<Item>>>>,
    wants_focus: bool,
}

/// What the user has done in one frame.
enum Step {
    EnterFolder(PathBuf),
    /// Puts a file's path in the text field.
    Propose(PathBuf),
    Choose(PathBuf),
}

impl Chooser {
    pub fn new(context: &egui::Context, purpose: Purpose, folder: &Path) -> Chooser {
        let proposed = match purpose {
            Purpose::Save(export) => folder.join(export.file_name()),
            _ => folder.to_owned(),
        };
        let to_list = folder.to_owned();
        let listing = Task::start(context, move || Ok(folder_listing::list(&to_list, purpose)));
        Chooser {
            purpose,
            folder: folder.to_owned(),
            typed: proposed.to_string_lossy().into(),
            items: Err("Reading…".into()),
            listing: Some(listing),
            wants_focus: true,
        }
    }

    pub fn show(&mut self, context: &egui::Context, actions: &mut Vec<Action>) -> bool {
        self.poll_listing();
        let title = match self.purpose {
            Purpose::Trace => "Open a trace",
            Purpose::SecondTrace => "Compare with another run",
            Purpose::MovedTrace => "Find the view's trace",
            Purpose::CacheFolder => "Choose a folder for indexes",
            Purpose::SourceFolder => "Choose the folder of the source",
            Purpose::Save(_) => "Save as",
        };
        let mut step = None;
        let stays_open = widgets::modal(context, title, 560.0, |ui| {
            let in_path_row = ui.horizontal(|ui| self.show_path_row(ui)).inner;
            ui.add_space(6.0);
            ui.set_min_height(LIST_POINTS);
            let in_list = self.show_items(ui);
            step = in_list.or(in_path_row);
        });
        match step {
            Some(Step::EnterFolder(folder)) => *self = Chooser::new(context, self.purpose, &folder),
            Some(Step::Propose(file)) => self.typed = file.to_string_lossy().into(),
            Some(Step::Choose(path)) => {
                actions.push(Action::for_picked(self.purpose, path));
                return false;
            }
            None => {}
        }
        stays_open
    }

    fn poll_listing(&mut self) {
        self.items = match Task::finish(&mut self.listing) {
            None => return,
            Some(Ok(Ok(items))) => Ok(items),
            Some(Ok(Err(cause))) => Err(format!("This folder cannot be read: {cause}.")),
            Some(Err(error)) => Err(error.to_string()),
        };
    }

    fn typed_path(&self) -> PathBuf {
        let typed = self.typed.trim();
        // The folder's name may not be Unicode, and then its text names another folder.
        if typed == self.folder.to_string_lossy() {
            return self.folder.clone();
        }
        self.folder.join(expand_home(Path::new(typed)))
    }

    fn button_title(&self) -> &'static str {
        match self.purpose {
            Purpose::Trace | Purpose::SecondTrace | Purpose::MovedTrace => "Open",
            Purpose::CacheFolder | Purpose::SourceFolder => "Use",
            Purpose::Save(_) => "Save",
        }
    }

    fn show_path_row(&mut self, ui: &mut Ui) -> Option<Step> {
        let mut step = None;
        let parent = self.folder.parent();
        if ui.add_enabled(parent.is_some(), Button::new("Up")).clicked() {
            step = parent.map(|parent| Step::EnterFolder(parent.to_owned()));
        }
        let label = ui.label("Path");
        let field =
            TextEdit::singleline(&mut self.typed).desired_width(ui.available_width() - 80.0);
        let field = ui.add(field).labelled_by(label.id);
        if self.wants_focus {
            self.wants_focus = false;
            field.request_focus();
        }
        if ui.button(self.button_title()).clicked() || widgets::was_submitted(ui, &field) {
            step = Some(Step::Choose(self.typed_path()));
        }
        step
    }

    fn show_items(&self, ui: &mut Ui) -> Option<Step> {
        let items = match &self.items {
            Ok(items) => items,
            Err(text) => {
                ui.weak(text);
                return None;
            }
        };
        if items.is_empty() {
            ui.weak("There is no such file and no folder here.");
            return None;
        }
        let mut step = None;
        let area = ScrollArea::vertical().max_height(LIST_POINTS).auto_shrink(false);
        area.show_rows(ui, ROW_POINTS, items.len(), |ui, visible| {
            for item in &items[visible] {
                if let Some(clicked) = self.show_item(ui, item) {
                    step = Some(clicked);
                }
            }
        });
        step
    }

    fn show_item(&self, ui: &mut Ui, item: &Item) -> Option<Step> {
        let path = item.path.clone();
        let (kind, step) = match self.purpose {
            _ if item.is_folder => ("folder", Step::EnterFolder(path)),
            Purpose::Save(_) => ("file", Step::Propose(path)),
            _ => ("file", Step::Choose(path)),
        };
        let row = ListRow {
            name: &item.name,
            value: kind,
            is_button: true,
            is_heading: !item.is_folder,
            ..ListRow::default()
        };
        row.show(ui).clicked().then_some(step)
    }
}
