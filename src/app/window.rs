//! The window's state, the order of its parts, and the one place where actions take effect.

use super::actions::{self, Action};
use super::cache_window::CacheWindow;
use super::chooser::Chooser;
use super::dialog::{self, Picked, Picker, Purpose};
use super::document::{Document, News, redraw};
use super::frame_log::FrameLog;
use super::palette::Palette;
use super::preferences::Preferences;
use super::side_panel::{SidePanel, Tab};
use super::tables::{self, Tables};
use super::task::Task;
use super::timeline::Timeline;
use super::{help, menu_bar, sample, status_bar, style, welcome};
use crate::analysis::Report;
use crate::engine::Options;
use crate::model::{Error, Result, Severity};
use crate::settings::{Settings, ThemeChoice};
use crate::view::{Theme, View};
use egui::{Context, ThemePreference, Ui, ViewportCommand};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

pub(crate) struct Start {
    pub trace: Option<PathBuf>,
    pub options: Options,
    pub settings_file: Option<PathBuf>,
    pub settings: Result<Settings>,
}

enum Dialog {
    Chooser(Chooser),
    Cache(CacheWindow),
    Palette(Palette),
    Help,
}

pub(super) struct App {
    options: Options,
    pub preferences: Preferences,
    pub document: Option<Document>,
    pub timeline: Timeline,
    side_panel: SidePanel,
    tables: Tables,
    /// Whether the panels have yet to adapt to a trace that has just been read.
    is_fresh: bool,
    dialog: Option<Dialog>,
    pub picker: Picker,
    picking: (Purpose, Option<Task<Picked>>),
    unpacking: Option<Task<Result<PathBuf>>>,
    /// Threads that wait for the loaders of closed traces to stop.
    closing: Vec<JoinHandle<()>>,
    frame_log: Option<FrameLog>,
}

fn set_theme(context: &Context, choice: ThemeChoice) {
    context.set_theme(match choice {
        ThemeChoice::System => ThemePreference::System,
        ThemeChoice::Light => ThemePreference::Light,
        ThemeChoice::Dark => ThemePreference::Dark,
    });
}

impl App {
    pub fn new(context: &Context, start: Start) -> App {
        style::install(context);
        let preferences = Preferences::new(start.settings_file, start.settings);
        set_theme(context, preferences.settings.theme);
        App {
            document: start.trace.map(|path| Document::open(context, &path, &start.options)),
            options: start.options,
            preferences,
            timeline: Timeline::default(),
            side_panel: SidePanel::default(),
            tables: Tables::default(),
            is_fresh: false,
            dialog: None,
            picker: dialog::pick,
            picking: (Purpose::Trace, None),
            unpacking: None,
            closing: Vec::new(),
            frame_log: FrameLog::from_environment(),
        }
    }

    pub fn view(&self) -> Option<&View> {
        self.document.as_ref()?.view.as_ref()
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let context = &ui.ctx().clone();
        let mut actions = Vec::new();
        self.take_news(context, style::theme(ui), &mut actions);
        if self.dialog.is_none() {
            actions::from_keys(context, &mut actions);
        }
        let dropped = context
            .input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        actions.extend(dropped.map(Action::Open));
        actions.drain(..).for_each(|action| self.act(context, action));

        self.show_dialog(context, &mut actions);
        menu_bar::show(ui, self.document.as_ref(), &self.preferences.settings.recent, &mut actions);
        self.show_problems(ui, &mut actions);
        if let Some(view) = self.document.as_mut().and_then(|document| document.view.as_mut()) {
            view.set_palette(style::theme(ui), view.palette.highlight);
            status_bar::show(ui, view, &mut actions);
            self.side_panel.show(ui, view, &mut actions);
            self.tables.show(ui, view, &mut actions);
        }
        let mut has_acted = !actions.is_empty();
        actions.drain(..).for_each(|action| self.act(context, action));

        // The background is the clear colour: a panel under the timeline would be filled twice.
        let shown_before = self.view().map(View::panel_state);
        egui::CentralPanel::no_frame().show(ui, |ui| match &mut self.document {
            Some(document) if document.view.is_some() => self.timeline.show(ui, document),
            document => welcome::show(
                ui,
                document.as_ref(),
                &self.preferences.settings.recent,
                &mut actions,
            ),
        });
        has_acted |= !actions.is_empty()
            || self.adapt_panels()
            || shown_before != self.view().map(View::panel_state);
        actions.into_iter().for_each(|action| self.act(context, action));
        if has_acted {
            redraw(context, self.view().is_some_and(|view| !view.is_exact()));
        }
        show_drop_target(ui);
    }

    fn take_news(&mut self, context: &Context, theme: &'static Theme, actions: &mut Vec<Action>) {
        self.preferences.poll();
        let purpose = self.picking.0;
        match Task::finish(&mut self.picking.1) {
            Some(Picked::Path(path)) => actions.push(chosen(purpose, path)),
            Some(Picked::NoDialog) => self.open_chooser(context, purpose),
            Some(Picked::Cancelled) | None => {}
        }
        match Task::finish(&mut self.unpacking) {
            Some(Ok(anchor)) => actions.push(Action::Open(anchor)),
            Some(Err(error)) => self.replace_document(context, Some(Document::failed(error))),
            None => {}
        }
        let Some(document) = &mut self.document else {
            return;
        };
        let news = document.take_updates(theme, &self.options);
        self.is_fresh |= news.contains(&News::Finished);
        if news.contains(&News::Opened) {
            context.send_viewport_cmd(ViewportCommand::Title(format!(
                "{} – ranklane",
                document.name()
            )));
            let path = document.path.clone();
            self.preferences.change(move |settings| settings.remember(&path));
        }
        if let (Some(Error::DamagedIndex(_)), false) = (document.failure(), document.is_rebuilt) {
            self.act(context, Action::Reload);
            self.document.iter_mut().for_each(|document| document.is_rebuilt = true);
        }
    }

    /// A small trace leaves room for its profile; one with nothing to draw needs its warnings.
    fn adapt_panels(&mut self) -> bool {
        let is_fresh = std::mem::take(&mut self.is_fresh);
        let Some(view) =
            self.document.as_ref().and_then(|document| document.view.as_ref()).filter(|_| is_fresh)
        else {
            return false;
        };
        if view.status.events == 0 && view.status.diagnostics.of(Severity::Warning).next().is_some()
        {
            self.side_panel.tab = Tab::Warnings;
        } else if view.spare_points() > tables::USUAL_POINTS {
            self.tables.open.get_or_insert(Report::Profile);
        }
        true
    }

    fn show_dialog(&mut self, context: &Context, actions: &mut Vec<Action>) {
        let view = self.document.as_ref().and_then(|document| document.view.as_ref());
        let stays_open = match &mut self.dialog {
            None => return,
            Some(Dialog::Help) => help::show(context),
            Some(Dialog::Palette(palette)) => palette.show(context, view, actions),
            Some(Dialog::Cache(window)) => window.show(context, &self.options.cache, actions),
            Some(Dialog::Chooser(chooser)) => {
                let (stays_open, path) = chooser.show(context);
                actions.extend(path.map(|path| chosen(chooser.purpose, path)));
                stays_open
            }
        };
        if !stays_open {
            self.dialog = None;
            redraw(context, !actions.is_empty());
        }
    }

    /// Problems that leave the timeline usable stand above it.
    fn show_problems(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let failure = self
            .document
            .as_ref()
            .filter(|document| document.view.is_some())
            .and_then(Document::failure);
        if let Some(error) = failure {
            egui::Panel::top("failure")
                .frame(style::panel(ui, [14, 8]))
                .show(ui, |ui| welcome::failure(ui, error, actions));
        }
        if let Some(error) = self.preferences.problem.clone() {
            egui::Panel::top("settings").frame(style::panel(ui, [14, 8])).show(ui, |ui| {
                welcome::failure(ui, &error, actions);
                self.preferences.problem.take_if(|_| ui.button("Dismiss").clicked());
            });
        }
    }

    fn act(&mut self, context: &Context, action: Action) {
        match action {
            Action::View(command) => {
                if let Some(view) =
                    self.document.as_mut().and_then(|document| document.view.as_mut())
                {
                    view.apply(command);
                }
            }
            Action::Open(path) => {
                self.replace_document(context, Some(Document::open(context, &path, &self.options)))
            }
            Action::OpenDialog => self.pick(context, Purpose::Trace),
            Action::OpenChooser => self.open_chooser(context, Purpose::Trace),
            Action::OpenSample => {
                let folder = self.options.cache.folder.clone();
                self.unpacking = Some(Task::start(context, move || sample::unpack(&folder)));
            }
            Action::Reload => match self.document.as_ref().map(|document| document.path.clone()) {
                // Only the sample can fail before it has a path.
                Some(path) if path.as_os_str().is_empty() => self.act(context, Action::OpenSample),
                Some(path) => self.act(context, Action::Open(path)),
                None => {}
            },
            Action::CancelLoading => self.document.iter().for_each(Document::cancel_loading),
            Action::Close => self.replace_document(context, None),
            Action::Quit => context.send_viewport_cmd(ViewportCommand::Close),
            Action::ShowCache => self.dialog = Some(Dialog::Cache(CacheWindow::default())),
            Action::ChooseCacheFolder => self.pick(context, Purpose::CacheFolder),
            Action::UseCacheFolder(folder) => {
                self.options.cache.folder.clone_from(&folder);
                self.preferences.change(move |settings| settings.cache_dir = Some(folder.clone()));
                if let Some(Error::Cache { .. }) =
                    self.document.as_ref().and_then(Document::failure)
                {
                    self.act(context, Action::Reload);
                }
            }
            Action::SetCacheLimit(bytes) => {
                self.options.cache.limit_bytes = bytes;
                self.preferences.change(move |settings| settings.cache_limit_bytes = bytes);
            }
            Action::SetTheme(choice) => {
                set_theme(context, choice);
                self.preferences.change(move |settings| settings.theme = choice);
            }
            Action::ToggleSidePanel => self.side_panel.is_hidden ^= true,
            Action::ToggleTables => self.tables.toggle(self.tables.open.unwrap_or(Report::Profile)),
            Action::ShowWarnings => {
                (self.side_panel.is_hidden, self.side_panel.tab) = (false, Tab::Warnings)
            }
            Action::ShowPalette => self.dialog = Some(Dialog::Palette(Palette::default())),
            Action::ShowHelp => self.dialog = Some(Dialog::Help),
        }
    }

    fn replace_document(&mut self, context: &Context, document: Option<Document>) {
        if let Some(old) = std::mem::replace(&mut self.document, document) {
            self.closing.retain(|thread| !thread.is_finished());
            self.closing.push(std::thread::spawn(move || drop(old)));
        }
        let is_hidden = self.side_panel.is_hidden;
        (self.side_panel, self.tables, self.is_fresh) = Default::default();
        self.side_panel.is_hidden = is_hidden;
        context.send_viewport_cmd(ViewportCommand::Title("ranklane".into()));
    }

    fn start_folder(&self, purpose: Purpose) -> PathBuf {
        let beside_last =
            self.preferences.settings.recent.first().and_then(|anchor| anchor.parent());
        let beside_last = beside_last.filter(|folder| {
            purpose == Purpose::Trace && !folder.starts_with(&self.options.cache.folder)
        });
        beside_last.map(Path::to_owned).or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    fn pick(&mut self, context: &Context, purpose: Purpose) {
        match self.picking.1 {
            // The system's dialog has not answered, and may never have appeared.
            Some(_) => self.open_chooser(context, purpose),
            None => {
                self.picking =
                    (purpose, Some((self.picker)(context, purpose, &self.start_folder(purpose))))
            }
        }
    }

    fn open_chooser(&mut self, context: &Context, purpose: Purpose) {
        self.dialog =
            Some(Dialog::Chooser(Chooser::new(context, purpose, &self.start_folder(purpose))));
    }
}

fn chosen(purpose: Purpose, path: PathBuf) -> Action {
    match purpose {
        Purpose::Trace => Action::Open(path),
        Purpose::CacheFolder => Action::UseCacheFolder(path),
    }
}

fn show_drop_target(ui: &Ui) {
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        let (theme, rect) = (style::theme(ui), ui.ctx().content_rect());
        let painter = ui
            .ctx()
            .layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop")));
        painter.rect_filled(rect, 0.0, style::color(theme.canvas).gamma_multiply(0.88));
        painter.text(
            rect.center(),
            egui::Align2::CENTER_CENTER,
            "Drop to open",
            style::bold(24.0),
            style::color(theme.accent),
        );
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, frame: &mut eframe::Frame) {
        self.show(ui);
        if let Some(log) = &mut self.frame_log {
            let corner = self
                .timeline
                .rect
                .map_or(egui::Pos2::ZERO, |rect| rect.min * ui.pixels_per_point());
            let view = self.document.as_ref().and_then(|document| document.view.as_ref());
            log.describe(view, corner.into(), frame.info().cpu_usage);
        }
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        style::color(Theme::of(visuals.dark_mode).canvas).to_normalized_gamma_f32()
    }

    fn raw_input_hook(&mut self, _: &Context, _: &mut egui::RawInput) {
        self.frame_log.iter_mut().for_each(FrameLog::begin);
    }

    fn output_hook(&mut self, context: &Context, output: &mut egui::FullOutput) {
        self.frame_log.iter_mut().for_each(|log| log.end(context, output));
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.closing.drain(..).for_each(|thread| _ = thread.join());
    }
}
