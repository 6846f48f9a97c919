//! Asks the user for a file or a folder: in the system's dialog if there is one, else in our own.

use super::state::{App, Dialog};
use crate::app::actions::{Action, Purpose};
use crate::app::dialogs::chooser::Chooser;
use crate::app::dialogs::file_dialog::Picked;
use crate::app::support::task::Task;
use egui::Context;
use std::path::PathBuf;

impl App {
    pub(super) fn pick_file(&mut self, context: &Context, purpose: Purpose) {
        if matches!(purpose, Purpose::Save(_)) && self.view().is_none() {
            return;
        }
        if self.picking.is_some() {
            // The system's dialog has not answered, and may never have appeared.
            self.open_chooser(context, purpose);
        } else {
            self.picking_for = purpose;
            self.picking = Some((self.picker)(context, purpose, &self.start_folder(purpose)));
        }
    }

    pub(super) fn open_chooser(&mut self, context: &Context, purpose: Purpose) {
        let chooser = Chooser::new(context, purpose, &self.start_folder(purpose));
        self.dialog = Some(Dialog::Chooser(chooser));
    }

    pub(super) fn poll_file_dialog(&mut self, context: &Context, actions: &mut Vec<Action>) {
        match Task::finish(&mut self.picking) {
            Some(Ok(Picked::Path(path))) => actions.push(match self.picking_for {
                // The system's dialog has asked about this very name.
                Purpose::Save(export) if export.complete(path.clone()) == path => {
                    Action::Overwrite(export, path)
                }
                purpose => Action::for_picked(purpose, path),
            }),
            Some(Ok(Picked::NoDialog) | Err(_)) => self.open_chooser(context, self.picking_for),
            Some(Ok(Picked::Cancelled)) | None => {}
        }
    }

    /// Returns the folder of the last trace, unless that was remote or was the sample in the cache.
    fn start_folder(&self, purpose: Purpose) -> PathBuf {
        if purpose != Purpose::CacheFolder
            && let Some(last_trace) = self.preferences.content.recent.first()
            && let Some(folder) = last_trace.parent()
            && folder.is_absolute()
            && !folder.starts_with(&self.options.cache.folder)
        {
            return folder.to_owned();
        }
        std::env::current_dir().unwrap_or_default()
    }
}
