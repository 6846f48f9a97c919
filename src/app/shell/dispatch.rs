//! Says which method carries out each action.

use super::state::{App, Dialog};
use crate::app::actions::{Action, Export, Purpose};
use crate::app::dialogs::cache_window::CacheWindow;
use crate::app::dialogs::command_palette::CommandPalette;
use crate::app::dialogs::remote_dialog::RemoteDialog;
use crate::app::sidebar::Tab;
use egui::{Context, ViewportCommand};

impl App {
    pub fn act(&mut self, context: &Context, action: Action) {
        match action {
            Action::Open(path) => self.open_path(context, path),
            Action::OpenMovedTrace(trace) => self.open_moved_trace(context, trace),
            Action::PickFile(purpose) => self.pick_file(context, purpose),
            Action::OpenChooser => self.open_chooser(context, Purpose::Trace),
            Action::OpenRemoteDialog => {
                self.dialog = Some(Dialog::Remote(RemoteDialog::new(&self.preferences.content)));
            }
            Action::OpenRemote { address, command } => self.open_remote(context, address, command),
            Action::OpenSample => self.open_sample(context),
            Action::Reconnect => self.reconnect(context),
            Action::Reload => self.reload(context),
            Action::CancelLoading => self.cancel_loading(),
            Action::Close => self.replace_document(context, None),
            Action::Quit => context.send_viewport_cmd(ViewportCommand::Close),

            Action::View(command) => self.apply_command(command),
            Action::Find(pattern) => self.find(pattern),
            Action::ShowPanel { tab, page } => self.show_panel(tab, page),
            Action::ShowCallPath(path) => self.show_call_path(path),
            Action::ShowSource(region) => self.show_source(region),
            Action::AddBookmark => self.add_bookmark(),
            Action::Write(export, file) => self.write_or_ask(context, export, file),
            Action::Overwrite(export, file) => self.write(context, export, file),
            Action::ToggleGraph => self.toggle_graph(context),
            Action::ToggleClocks => self.toggle_clocks(context),

            Action::Compare(path) => self.open_second(context, &path),
            Action::WhatIf(change) => self.what_if(context, change),
            Action::Predict(changes) => self.predict(context, changes),
            Action::ShowPredictedFindings => self.show_predicted_findings(),
            Action::CloseSecond => self.close_second(),
            Action::Align(alignment) => self.align(context, alignment),
            Action::ShowChange { rank, region_pattern } => self.show_change(rank, region_pattern),

            Action::ToggleSidePanel => self.side_panel.is_hidden = !self.side_panel.is_hidden,
            Action::ToggleTables => self.panels.toggle(),
            Action::ToggleSideBySide => self.panels.toggle_side_by_side(),
            Action::ToggleLargeTables => self.panels.toggle_large(),
            Action::ShowFindings => self.side_panel.open(Tab::Findings),
            Action::ShowBookmarks => self.side_panel.open(Tab::Bookmarks),
            Action::ShowWarnings => self.side_panel.open(Tab::Warnings),
            Action::ShowFilter => self.filter_bar.open(),
            Action::ShowPalette { for_commands } => {
                self.dialog = Some(Dialog::Palette(CommandPalette::new(for_commands)));
            }
            Action::ShowHelp => self.dialog = Some(Dialog::Help),
            Action::ShowCache => self.dialog = Some(Dialog::Cache(CacheWindow::default())),
            Action::ExportPicture => self.open_picture_dialog(None),
            Action::ExportChart(side) => self.open_picture_dialog(Some(side)),
            Action::ExportTable(side) => {
                self.exports.table_side = side;
                self.pick_file(context, Purpose::Save(Export::Table));
            }

            Action::UseCacheFolder(folder) => self.use_cache_folder(context, folder),
            Action::SetCacheLimit(bytes) => self.set_cache_limit(bytes),
            Action::AddSourceFolder(folder) => self.add_source_folder(folder),
            Action::SetEditor(command) => {
                self.preferences.change(move |settings| settings.editor.clone_from(&command))
            }
            Action::SetLevel { counter_name, is_level } => {
                self.set_level(context, counter_name, is_level)
            }
            Action::SetTheme(choice) => self.set_theme(context, choice),
            Action::ScaleText(factor) => self.set_scale(context, context.zoom_factor() * factor),
            Action::ResetTextSize => self.set_scale(context, 1.0),
            Action::ToggleColorBlind => self.toggle_color_blind(),
            Action::SetColor { region_name, color } => self.set_color(region_name, color),
        }
    }
}
