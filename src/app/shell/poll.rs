//! Takes in what other threads have finished since the last frame.

use super::state::App;
use crate::app::actions::Action;
use crate::app::document::Document;
use crate::app::sidebar::Tab;
use crate::app::support::task::Task;
use crate::engine::Options;
use crate::model::Error;
use crate::output::BlockingSession;
use crate::view::Theme;
use egui::{Context, ViewportCommand};

impl App {
    pub(super) fn poll_tasks(&mut self, context: &Context, actions: &mut Vec<Action>) {
        self.preferences.poll();
        if let Err(error) = self.exports.poll() {
            self.problem = Some(error);
        }
        match Task::finish(&mut self.reading_view_file) {
            Some(Ok(file)) => self.open_view_file(context, file),
            Some(Err(error)) => self.problem = Some(error),
            None => {}
        }
        self.poll_file_dialog(context, actions);
        match Task::finish(&mut self.unpacking_sample) {
            Some(Ok(path)) => actions.push(Action::Open(path)),
            Some(Err(error)) => self.replace_document(context, Some(Document::failed(error))),
            None => {}
        }
    }

    pub(super) fn poll_document(&mut self, context: &Context, theme: &'static Theme) {
        let Some(document) = &mut self.document else { return };
        let milestones = document.take_updates(theme, &self.options);
        if milestones.has_finished_loading {
            self.has_just_loaded = true;
        }
        if milestones.has_opened {
            self.on_opened(context);
        }
        self.rebuild_once_if_damaged(context);
    }

    /// Sets the window's title, starts to read the trace's notes, and remembers it as recent.
    fn on_opened(&mut self, context: &Context) {
        let Some(document) = &mut self.document else { return };
        let title = format!("{} – ranklane", document.name());
        context.send_viewport_cmd(ViewportCommand::Title(title));

        let settings_file = self.settings_file.as_deref();
        let wait_for_saving = self.closing.wait_for_saved_notes();
        document.notes.start_reading(context, settings_file, &document.path, wait_for_saving);

        let path = document.path.clone();
        self.preferences.change(move |settings| settings.remember(&path));
    }

    fn rebuild_once_if_damaged(&mut self, context: &Context) {
        let Some(document) = &self.document else { return };
        let is_damaged = matches!(document.failure(), Some(Error::DamagedIndex(_)));
        if !is_damaged || document.is_retry_after_damage {
            return;
        }
        self.reload(context);
        if let Some(reloaded) = &mut self.document {
            reloaded.is_retry_after_damage = true;
        }
    }

    pub(super) fn poll_comparison(&mut self, context: &Context, theme: &'static Theme) {
        let (Some(first), Some(comparison)) = (&mut self.document, &mut self.comparison) else {
            return;
        };
        let milestones = comparison.runs.second.take_updates(theme, &self.options);
        if milestones.has_opened && !comparison.runs.second.changes.is_empty() {
            // The next bottleneck is what a prediction is opened for.
            comparison.runs.is_second_active = true;
            self.side_panel.tab = Tab::Findings;
        }
        if let Err(error) = comparison.runs.poll(first) {
            self.problem = Some(error);
        }
        let second = &comparison.runs.second;
        comparison.changes.poll(context, || {
            let of_first = session_if_ready(first, &self.options)?;
            let of_second = session_if_ready(second, &self.options)?;
            Some([of_first, of_second])
        });
    }
}

/// Returns `None` while the run loads or its waits are being analysed. Comparing needs the waits,
/// and would otherwise start a second analysis of them.
fn session_if_ready(run: &Document, options: &Options) -> Option<BlockingSession> {
    let view = run.view.as_ref()?;
    if run.is_graph || view.is_analysing_waits() {
        return None;
    }
    run.blocking_session(options)
}
