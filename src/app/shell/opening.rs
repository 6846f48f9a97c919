//! Opening and closing: traces, saved views, the second run, and the event graph.

use super::split_view::SplitView;
use super::state::{App, ViewFile};
use crate::app::bars::filter_bar::FilterBar;
use crate::app::document::{Document, GraphSwitch};
use crate::app::reports::Panels;
use crate::app::support::sample;
use crate::app::support::task::Task;
use crate::engine::{Options, Phase, Status};
use crate::model::{Result, expand_home};
use crate::remote::Address;
use crate::settings::{SavedView, trace_exists};
use crate::view::SharedAxis;
use egui::{Context, ViewportCommand};
use std::path::{Path, PathBuf};

impl App {
    /// Opens a trace or a saved view.
    pub(super) fn open_path(&mut self, context: &Context, path: PathBuf) {
        let path = expand_home(&path);
        if SavedView::is_view_file(&path) {
            self.reading_view_file = Some(Task::start(context, move || read_view_file(&path)));
        } else {
            self.open_trace(context, &path, self.options.repairs_clocks);
        }
    }

    fn open_trace(&mut self, context: &Context, trace: &Path, repairs_clocks: bool) {
        let options = Options { repairs_clocks, ..self.options.clone() };
        let mut document = Document::open(context, trace, &options);
        document.notes.has_notebook = true;
        self.replace_document(context, Some(document));
    }

    /// If the file's trace does not exist on this machine, the view is applied to the open trace,
    /// and the user is asked to find the right one.
    pub(super) fn open_view_file(&mut self, context: &Context, file: ViewFile) {
        let is_open = self.view().is_some_and(|view| view.trace().info().path == file.trace);
        if file.trace_exists && !is_open {
            let repairs_clocks =
                self.options.repairs_clocks && !file.saved.view.has_recorded_clocks();
            self.open_trace(context, &file.trace, repairs_clocks);
        }
        self.view_of_moved_trace = if file.trace_exists { None } else { Some(file.clone()) };
        if self.document.is_none() {
            return;
        }
        if let Some(second) = &file.saved.second {
            if second.changes.is_empty() {
                self.open_second(context, &second.trace);
            } else {
                self.predict(context, second.changes.clone());
            }
            if let Some(comparison) = &mut self.comparison {
                comparison.runs.shared_axis = SharedAxis::with_offset(second.offset_ns);
                comparison.runs.second.notes.view_to_restore =
                    Some(SavedView::of(second.view.clone()));
            }
        }
        if let Some(document) = &mut self.document {
            document.notes.view_to_restore = Some(file.saved);
        }
    }

    pub(super) fn open_moved_trace(&mut self, context: &Context, trace: PathBuf) {
        if let Some(file) = self.view_of_moved_trace.take() {
            self.open_view_file(context, ViewFile { trace, trace_exists: true, ..file });
        }
    }

    pub(super) fn open_remote(&mut self, context: &Context, address: Address, command: String) {
        let trace = PathBuf::from(format!("{}:{}", address.host, address.path));
        self.set_remote_command(address.host, command);
        self.open_path(context, trace);
    }

    pub(super) fn open_sample(&mut self, context: &Context) {
        let cache = self.options.cache.folder.clone();
        self.unpacking_sample = Some(Task::start(context, move || sample::unpack(&cache)));
    }

    pub(super) fn reconnect(&mut self, context: &Context) {
        let hidden = self.graph_switch.as_mut().map(|switch| &mut switch.hidden);
        let second = self.comparison.as_mut().map(|comparison| &mut comparison.runs.second);
        for document in [self.document.as_mut(), hidden, second].into_iter().flatten() {
            if document.is_disconnected() {
                document.reconnect(context, &self.options);
            }
        }
    }

    pub(super) fn reload(&mut self, context: &Context) {
        let Some(document) = &self.document else { return };
        if document.is_disconnected() {
            self.reconnect(context);
        } else if document.path.as_os_str().is_empty() {
            // Only the sample can fail before it has a path.
            self.open_sample(context);
        } else {
            let path = document.path.clone();
            self.open_trace(context, &path, document.repairs_clocks);
        }
    }

    pub(super) fn cancel_loading(&self) {
        if let Some(document) = &self.document {
            document.cancel_loading();
        }
    }

    /// Opens the trace again with the other times, and leaves the panels where they are.
    pub(super) fn toggle_clocks(&mut self, context: &Context) {
        let Some(Document { view: Some(view), path, .. }) = &mut self.document else { return };
        let Some(repair) = &view.status().repair else {
            view.set_hint(Some("This trace's clocks have no repair."));
            return;
        };
        let repairs_clocks = !repair.is_applied;
        let path = path.clone();
        let panels = self.panels.at_same_page();
        let side_tab = self.side_panel.tab;
        self.open_trace(context, &path, repairs_clocks);
        self.panels = panels;
        self.side_panel.tab = side_tab;
    }

    pub(super) fn replace_document(&mut self, context: &Context, new: Option<Document>) {
        self.close_graph();
        self.close_second();
        if let Some(old) = std::mem::replace(&mut self.document, new) {
            self.keep_view_if_reloaded(&old);
            self.closing.add(old);
        }
        self.side_panel.reset();
        self.panels = Panels::default();
        self.filter_bar = FilterBar::default();
        self.has_just_loaded = false;
        context.send_viewport_cmd(ViewportCommand::Title("ranklane".into()));
    }

    /// A trace that is read again gets its view directly, with no detour over the disk.
    fn keep_view_if_reloaded(&mut self, old: &Document) {
        if let Some(new) = &mut self.document
            && new.path == old.path
            && let Some(view) = &old.view
            && !view.trace().is_loading()
        {
            new.notes.view_to_restore = Some(SavedView::of(view.snapshot()));
        }
    }

    pub(super) fn open_second(&mut self, context: &Context, trace: &Path) {
        self.close_graph();
        self.close_second();
        self.comparison = Some(SplitView::new(Document::open(context, trace, &self.options)));
    }

    pub(super) fn close_second(&mut self) {
        if let Some(comparison) = self.comparison.take() {
            self.closing.add(comparison.runs.second);
        }
        if let Some(Document { view: Some(view), .. }) = &mut self.document {
            SharedAxis::detach(view);
        }
    }

    /// Builds the graph the first time, and cancels that if it is still going on.
    pub(super) fn toggle_graph(&mut self, context: &Context) {
        let Some(document) = &mut self.document else { return };
        let Some(view) = &mut document.view else { return };
        match &mut self.graph_switch {
            Some(switch) if switch.hidden.view.is_some() => {
                switch.is_wanted = true;
                view.set_hint(None);
            }
            Some(_) => self.close_graph(),
            None => match why_no_graph(view.status(), self.comparison.is_some()) {
                Some(reason) => view.set_hint(Some(reason)),
                None => {
                    self.graph_switch = Some(GraphSwitch::open(context, document, &self.options))
                }
            },
        }
    }

    /// Closes the graph, and shows the timeline as it was left.
    pub(super) fn close_graph(&mut self) {
        let Some(mut switch) = self.graph_switch.take() else { return };
        if let Some(shown) = &mut self.document
            && shown.is_graph
        {
            std::mem::swap(shown, &mut switch.hidden);
        }
        self.closing.add(switch.hidden);
    }
}

fn why_no_graph(status: &Status, has_second_run: bool) -> Option<&'static str> {
    if has_second_run {
        Some("The event graph is of one run. Close the second first.")
    } else if status.phase != Phase::Done {
        Some("The event graph needs all of the trace.")
    } else if status.communication.is_none() && status.windows.is_empty() {
        Some("This trace has no communication.")
    } else {
        None
    }
}

fn read_view_file(file: &Path) -> Result<ViewFile> {
    let (trace, saved) = SavedView::open(file)?;
    let trace_exists = trace_exists(&trace);
    Ok(ViewFile { saved, trace, trace_exists })
}
