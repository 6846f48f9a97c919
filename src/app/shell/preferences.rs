//! Applies and saves the user's settings.

use super::state::App;
use crate::app::document::Document;
use crate::engine::RemoteCommands;
use crate::model::Error;
use crate::settings::{ThemeChoice, WindowShape};
use crate::view::{Color, Theme};
use egui::{Context, ThemePreference, ViewportCommand};
use std::path::PathBuf;

/// About their height together, in points.
const TITLE_AND_TASK_BARS: f32 = 70.0;
const MIN_SCALE: f32 = 0.5;
const MAX_SCALE: f32 = 3.0;
/// A new scale is rounded to a multiple of 5%.
const SCALE_STEPS: f32 = 20.0;

impl App {
    /// Gives egui the stored theme and scale.
    pub(super) fn apply_preferences(&self, context: &Context) {
        let settings = &self.preferences.content;
        context.set_theme(theme_preference(settings.theme));
        // Our own keys change the scale, so that it is saved.
        context.options_mut(|options| options.zoom_with_keyboard = false);
        context.set_zoom_factor(settings.scale.unwrap_or(1.0).clamp(MIN_SCALE, MAX_SCALE));
    }

    /// Gives the views the theme and the chosen colours. Those of a saved view take precedence.
    pub(super) fn apply_colors(&mut self, theme: &'static Theme) {
        let Some(first) = &self.document else { return };
        let theme = theme.color_blind(self.preferences.content.color_blind);
        let mut colors = self.preferences.content.colors.clone();
        colors.extend(first.notes.colors.clone());
        for view in self.views_mut() {
            view.set_colors(theme, &colors);
        }
    }

    pub(super) fn set_theme(&mut self, context: &Context, choice: ThemeChoice) {
        context.set_theme(theme_preference(choice));
        self.preferences.change(move |settings| settings.theme = choice);
    }

    pub(super) fn set_scale(&mut self, context: &Context, scale: f32) {
        let scale = ((scale * SCALE_STEPS).round() / SCALE_STEPS).clamp(MIN_SCALE, MAX_SCALE);
        context.set_zoom_factor(scale);
        self.preferences.change(move |settings| settings.scale = Some(scale));
    }

    pub(super) fn toggle_color_blind(&mut self) {
        let is_on = !self.preferences.content.color_blind;
        self.preferences.change(move |settings| settings.color_blind = is_on);
    }

    pub(super) fn set_color(&mut self, region_name: String, color: Option<Color>) {
        if let Some(document) = &mut self.document {
            document.notes.colors.remove(&region_name);
        }
        self.preferences.change(move |settings| {
            match color {
                Some(color) => settings.colors.insert(region_name.clone(), color.to_hex()),
                None => settings.colors.remove(&region_name),
            };
        });
    }

    /// A trace that has failed for want of a cache is then opened again.
    pub(super) fn use_cache_folder(&mut self, context: &Context, folder: PathBuf) {
        self.options.cache.folder = folder.clone();
        self.preferences.change(move |settings| settings.cache_dir = Some(folder.clone()));
        if let Some(Error::Cache { .. }) = self.document.as_ref().and_then(Document::failure) {
            self.reload(context);
        }
    }

    pub(super) fn add_source_folder(&mut self, folder: PathBuf) {
        // JSON cannot hold a path that is not Unicode.
        let folder = PathBuf::from(&*folder.to_string_lossy());
        self.preferences.change(move |settings| {
            settings.source_folders.retain(|other| *other != folder);
            settings.source_folders.insert(0, folder.clone());
        });
    }

    /// The index holds the rates of a running total, so the trace is read again.
    pub(super) fn set_level(&mut self, context: &Context, counter_name: String, is_level: bool) {
        let was_level = self.options.level_counters.contains(&counter_name);
        let change = move |names: &mut Vec<String>| {
            names.retain(|name| *name != counter_name);
            names.extend(is_level.then(|| counter_name.clone()));
        };
        change(&mut self.options.level_counters);
        self.preferences.change(move |settings| change(&mut settings.level_counters));
        if let Some(document) = self.document.as_ref().filter(|_| was_level != is_level) {
            self.reopen(context, document.repairs_clocks);
        }
    }

    pub(super) fn set_cache_limit(&mut self, bytes: u64) {
        self.options.cache.limit_bytes = bytes;
        self.preferences.change(move |settings| settings.cache_limit_bytes = bytes);
    }

    /// An empty command means the default. It also ends the effect of `--remote-command`.
    pub(super) fn set_remote_command(&mut self, host: String, command: String) {
        self.preferences.change(move |settings| {
            if command.is_empty() {
                settings.remote_commands.remove(&host);
            } else {
                settings.remote_commands.insert(host.clone(), command.clone());
            }
        });
        let by_host = self.preferences.content.remote_commands.clone();
        self.options.remote_commands = RemoteCommands { for_all: None, by_host };
    }

    /// eframe fits the window's content to the screen, and leaves no room for a title bar. Wayland
    /// names the screen only once the window is on it.
    pub(super) fn maximize_if_too_tall(&mut self, context: &Context) {
        let screen = context.input(|input| input.viewport().monitor_size);
        let Some(screen) = screen.filter(|_| !self.is_fitted_to_screen) else { return };
        self.is_fitted_to_screen = true;
        if context.viewport_rect().height() + TITLE_AND_TASK_BARS > screen.y {
            context.send_viewport_cmd(ViewportCommand::Maximized(true));
        }
    }

    pub(super) fn track_window_shape(&mut self, context: &Context) {
        let is_maximized = context
            .input(|input| input.viewport().maximized.or(input.viewport().fullscreen))
            .unwrap_or(false);
        let size = (context.viewport_rect().size() * context.zoom_factor()).round();
        self.shape = Some(match self.shape.or(self.preferences.content.window) {
            // A maximised window remembers the size that it goes back to.
            Some(before) if is_maximized => WindowShape { is_maximized, ..before },
            _ => WindowShape { width: size.x, height: size.y, is_maximized },
        });
    }
}

impl Drop for App {
    fn drop(&mut self) {
        // The timeline is what is reopened, so its view is the one to remember.
        self.close_graph();
        let shape = self.shape;
        if shape.is_some() && shape != self.preferences.content.window {
            self.preferences.change(move |settings| settings.window = shape);
        }
    }
}

fn theme_preference(choice: ThemeChoice) -> ThemePreference {
    match choice {
        ThemeChoice::System => ThemePreference::System,
        ThemeChoice::Light => ThemePreference::Light,
        ThemeChoice::Dark => ThemePreference::Dark,
    }
}
