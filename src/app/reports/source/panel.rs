//! Shows the source of one region, and follows the selection to others.

use super::editor;
use super::listing::Listing;
use crate::app::actions::{Action, Purpose};
use crate::app::document::Document;
use crate::app::support::task::Task;
use crate::app::widgets::{self, source_link, style};
use crate::engine::{Options, SourceQuery};
use crate::model::{Error, RegionId, Result, SourcePlace, SourceText, units};
use crate::output::{BlockingSession, write_file};
use crate::remote::Address;
use crate::settings::Settings;
use crate::view::View;
use egui::{Align, Label, Layout, RichText, Role, TextEdit, Ui};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub(crate) struct SourceSettings<'a> {
    pub preferences: &'a Settings,
    pub options: &'a Options,
}

/// All that a listing depends on. It names no region by its id, since the active run can change.
#[derive(Clone, Default, PartialEq)]
struct Request {
    region_label: String,
    /// The file and the line, as the trace gives them.
    place: String,
    folders: Vec<PathBuf>,
    is_dark: bool,
}

#[derive(Default)]
pub(crate) struct SourcePanel {
    wanted: Request,
    asked: Option<Request>,
    task: Option<Task<Option<Listing>>>,
    /// It holds `None` if the file was not found.
    outcome: Option<Result<Option<Listing>>>,
    /// The regions of the selected call and of the search, as of the last frame.
    followed: [Option<RegionId>; 2],
    /// Where a file of another machine is copied to for the editor.
    copy_folder: Option<PathBuf>,
    typed_folder: String,
    editor: String,
    /// The command that is being typed.
    typed_editor: Option<String>,
    editor_error: Option<Error>,
}

impl SourcePanel {
    pub fn new(view: &View, region: RegionId) -> SourcePanel {
        let mut panel = SourcePanel { followed: regions_to_follow(view), ..SourcePanel::default() };
        panel.turn_to(view, region);
        panel
    }

    fn turn_to(&mut self, view: &View, region: RegionId) {
        let region = view.definitions().region(region);
        self.wanted.region_label = region.label().into();
        self.wanted.place.clone_from(&region.source);
    }

    fn follow(&mut self, view: &View) {
        let now = regions_to_follow(view);
        for (before, now) in self.followed.into_iter().zip(now) {
            if let Some(region) = now.filter(|_| now != before) {
                self.turn_to(view, region);
            }
        }
        self.followed = now;
    }

    pub fn poll(&mut self, context: &egui::Context, document: &Document, settings: SourceSettings) {
        let Some(view) = &document.view else { return };
        self.follow(view);
        self.editor.clone_from(&settings.preferences.editor);
        self.wanted.folders.clone_from(&settings.preferences.source_folders);
        self.wanted.is_dark = view.theme().is_dark;
        if let Some(outcome) = Task::finish(&mut self.task) {
            self.outcome = Some(outcome);
        }
        if self.task.is_some() || self.asked.as_ref() == Some(&self.wanted) {
            return;
        }
        let Some(session) = document.blocking_session(settings.options) else { return };
        let is_remote = Address::parse(&document.path.to_string_lossy()).is_some();
        self.copy_folder = is_remote.then(|| settings.options.cache.folder.join("source"));
        let request = self.wanted.clone();
        self.asked = Some(request.clone());
        self.outcome = None;
        self.task = Some(Task::start(context, move || read(session, request)));
    }

    pub fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let frame = egui::Frame::NONE.inner_margin(egui::Margin::symmetric(8, 0));
        frame.show(ui, |ui| {
            ui.horizontal(|ui| self.show_title(ui));
            if let Some(error) = &self.editor_error {
                widgets::warning(ui, error);
            }
            self.show_editor_field(ui, actions);
            match &mut self.outcome {
                None => drop(ui.weak("Looking for the file…")),
                Some(Err(error)) => widgets::warning(ui, error),
                Some(Ok(None)) => self.ask_for_folder(ui, actions),
                Some(Ok(Some(listing))) => {
                    if listing.is_too_short() {
                        widgets::warning(
                            ui,
                            "This file is too short to be the one that was compiled.",
                        );
                    }
                    listing.show(ui);
                }
            }
        });
    }

    fn listing(&self) -> Option<&Listing> {
        self.outcome.as_ref()?.as_ref().ok()?.as_ref()
    }

    fn show_title(&mut self, ui: &mut Ui) {
        ui.spacing_mut().button_padding.y = 1.0;
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if self.listing().is_some() {
                let title = if self.copy_folder.is_some() {
                    "Open a copy in the editor"
                } else {
                    "Open in the editor"
                };
                let button = ui.button(title).on_hover_text("A right click changes the editor");
                if button.secondary_clicked() || (button.clicked() && self.editor.is_empty()) {
                    self.typed_editor = Some(self.editor.clone());
                } else if button.clicked() {
                    self.open_editor(self.editor.clone());
                }
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let name =
                    widgets::shortened(&self.wanted.region_label, ui.available_width() / 2.0);
                ui.label(style::bold_text(name));
                if let Some(listing) = self.listing() {
                    let path = widgets::shortened_path(&listing.source.path, ui.available_width());
                    ui.add(Label::new(RichText::new(path).weak()).truncate());
                }
            });
        });
    }

    fn show_editor_field(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let Some(typed) = &mut self.typed_editor else { return };
        let mut chosen = None;
        ui.horizontal_wrapped(|ui| {
            for (name, command) in editor::EXAMPLES {
                if ui.button(name).on_hover_text(command).clicked() {
                    chosen = Some(command.to_owned());
                }
            }
            let field = ui.add(
                TextEdit::singleline(typed)
                    .hint_text("or: kate -l {line} {file}")
                    .desired_width(170.0),
            );
            widgets::set_accessible_name(&field, Role::TextInput, "The editor's command");
            if widgets::was_submitted(ui, &field) {
                chosen = Some(typed.clone());
            }
        });
        if let Some(command) = chosen {
            actions.push(Action::SetEditor(command.clone()));
            self.open_editor(command);
        }
    }

    /// If that fails, the command is offered for correction.
    fn open_editor(&mut self, command: String) {
        let Some(Listing { source, .. }) = self.listing() else { return };
        let line = SourcePlace::parse(&self.wanted.place).and_then(|place| place.line).unwrap_or(1);
        let file = match &self.copy_folder {
            Some(folder) => write_copy(source, folder),
            None => Ok(source.path.clone()),
        };
        self.editor_error = file.and_then(|file| editor::open(&command, &file, line)).err();
        self.typed_editor = self.editor_error.is_some().then_some(command);
    }

    fn ask_for_folder(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let file =
            SourcePlace::parse(&self.wanted.place).map(|place| place.file).unwrap_or_default();
        ui.label(format!(
            "{} was not found. Which folder has the source?",
            widgets::shortened(&units::printable(&file), 900.0)
        ));
        ui.horizontal_wrapped(|ui| {
            let hint = if self.copy_folder.is_some() {
                "A folder here or on that machine"
            } else {
                "Type a folder"
            };
            let field = ui.add(
                TextEdit::singleline(&mut self.typed_folder).hint_text(hint).desired_width(220.0),
            );
            widgets::set_accessible_name(&field, Role::TextInput, "The folder of the source");
            if widgets::was_submitted(ui, &field) && !self.typed_folder.trim().is_empty() {
                actions.push(Action::AddSourceFolder(self.typed_folder.trim().into()));
            }
            if ui.button("Choose…").clicked() {
                actions.push(Action::PickFile(Purpose::SourceFolder));
            }
        });
    }
}

/// Returns the region of the selected call, and the only one that the search finds.
fn regions_to_follow(view: &View) -> [Option<RegionId>; 2] {
    let definitions = view.definitions();
    let selected = view
        .selection()
        .call()
        .and_then(|call| source_link::nearest_with_source(definitions, call));
    let found = view.options().search().and_then(|search| {
        let first = search.regions.iter().position(|&is_found| is_found)?;
        let is_alone = !search.regions[first + 1..].contains(&true);
        is_alone.then_some(RegionId(first as u32))
    });
    [selected, found.filter(|&region| source_link::has_source(definitions, region))]
}

/// Looks on the machine that has the trace, and then in the user's folders on this one.
fn read(mut session: BlockingSession, request: Request) -> Result<Option<Listing>> {
    let Some(place) = SourcePlace::parse(&request.place) else { return Ok(None) };
    let regions = &session.info.definitions.regions;
    let mut source = None;
    if let Some(position) = regions.iter().position(|region| region.source == request.place) {
        let region = RegionId(position as u32);
        source = session.ask(SourceQuery { region, folders: request.folders.clone() })?;
    }
    let source = source.or_else(|| place.find(&request.folders, None));
    Ok(source.map(|source| Listing::new(source, place.line, request.is_dark)))
}

fn write_copy(source: &SourceText, folder: &Path) -> Result<PathBuf> {
    let name = source.path.file_name().unwrap_or("source".as_ref());
    // If there is no folder, writing the file says so.
    std::fs::create_dir_all(folder).ok();
    let file = std::path::absolute(folder).unwrap_or(folder.into()).join(name);
    write_file(&file, |out| Ok(out.write_all(source.text.as_bytes())?))?;
    Ok(file)
}
