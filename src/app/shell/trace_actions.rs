//! The actions on the traces that are open. Most act on the active run, and end the status bar's
//! message about the last export.

use super::split_view::SplitView;
use super::state::{App, Dialog, active_document};
use crate::app::actions::{Alignment, Export};
use crate::app::document::{ComparedRun, Document, ExportRequest};
use crate::app::sidebar::Tab;
use crate::model::{Rank, RegionId};
use crate::settings::{SavedView, SecondRun};
use crate::view::{Command, Side, Snapshot, View};
use egui::Context;
use std::path::PathBuf;

const NOT_IN_GRAPH: &str = "That is for the timeline; G goes there.";

impl App {
    pub(super) fn apply_command(&mut self, command: Command) {
        let active = active_document(&mut self.document, &mut self.comparison);
        let Some(Document { view: Some(view), notes, is_graph, .. }) = active else { return };
        self.exports.status = None;
        if let Command::Restore(snapshot) = &command
            && snapshot.is_graph != *is_graph
        {
            let mut saved = SavedView::of(Snapshot::clone(snapshot));
            saved.colors = notes.colors.clone();
            notes.view_to_restore = Some(saved);
            return;
        }
        if let Command::FindNext { .. } = command {
            self.panels.pin_range(view);
        }
        view.apply(command);
    }

    pub(super) fn find(&mut self, pattern: String) {
        let active = active_document(&mut self.document, &mut self.comparison);
        let Some(Document { view: Some(view), .. }) = active else { return };
        self.exports.status = None;
        view.apply(Command::Search(pattern));
        if view.domain().has_real_times() {
            self.panels.open(view, "Profile", "Longest");
        }
    }

    pub(super) fn show_panel(&mut self, tab: &str, page: &str) {
        let active = active_document(&mut self.document, &mut self.comparison);
        let Some(Document { view: Some(view), .. }) = active else { return };
        self.exports.status = None;
        if !view.domain().has_real_times() {
            view.set_hint(Some(NOT_IN_GRAPH));
            return;
        }
        if self.panels.open(view, tab, page) {
            view.set_hint(None);
        } else if view.trace().is_loading() {
            view.set_hint(Some("That panel needs the rest of the trace."));
        } else {
            view.set_hint(Some("This trace has nothing for that panel."));
        }
        if let Some(comparison) = &mut self.comparison {
            comparison.changes.is_hidden = true;
        }
    }

    pub(super) fn show_call_path(&mut self, path: String) {
        let active = active_document(&mut self.document, &mut self.comparison);
        let Some(Document { view: Some(view), .. }) = active else { return };
        view.apply(Command::ChooseCallPath(path));
        if view.definitions().drawn_lanes().len() > 1 {
            self.panels.open_beside_if_free(view, "Call tree", "Path by rank");
        }
    }

    pub(super) fn show_source(&mut self, region: RegionId) {
        let active = active_document(&mut self.document, &mut self.comparison);
        let Some(Document { view: Some(view), .. }) = active else { return };
        if !view.domain().has_real_times() {
            return view.set_hint(Some(NOT_IN_GRAPH));
        }
        self.panels.show_source(view, region);
        if let Some(comparison) = &mut self.comparison {
            comparison.changes.is_hidden = true;
        }
    }

    pub(super) fn add_bookmark(&mut self) {
        let active = active_document(&mut self.document, &mut self.comparison);
        let Some(Document { view: Some(view), notes, .. }) = active else { return };
        self.exports.status = None;
        if !notes.has_notebook {
            view.set_hint(Some("Bookmarks are kept for the first run."));
        } else {
            notes.add_bookmark(view);
            self.side_panel.open(Tab::Bookmarks);
        }
    }

    pub(super) fn open_picture_dialog(&mut self, chart_side: Option<Side>) {
        self.exports.chart_side = chart_side;
        self.dialog = self.view().map(|_| Dialog::Picture);
    }

    fn write_chart(&mut self, context: &Context, side: Side, file: PathBuf) {
        let active = active_document(&mut self.document, &mut self.comparison);
        let Some(Document { view: Some(view), .. }) = active else { return };
        let size = self.exports.picture(view).size;
        if let Some(chart) = self.panels.figure(side, view, size) {
            self.exports.start_chart(context, chart, size, file);
        }
    }

    pub(super) fn write_or_ask(&mut self, context: &Context, export: Export, file: PathBuf) {
        let file = export.complete(file);
        if file.is_file() {
            self.dialog = Some(Dialog::Replace(export, file));
        } else {
            self.write(context, export, file);
        }
    }

    pub(super) fn write(&mut self, context: &Context, export: Export, file: PathBuf) {
        if let Some(side) = self.exports.chart_side.filter(|_| export.is_picture()) {
            return self.write_chart(context, side, file);
        }
        let compared = self.comparison.as_ref().and_then(|split| self.compared_run(split, export));
        let document = match compared {
            Some(_) => self.document.as_mut(),
            None => active_document(&mut self.document, &mut self.comparison),
        };
        let Some(document) = document else { return };
        let session = document.blocking_session(&self.options);
        let Document { view: Some(view), notes, .. } = document else { return };
        self.exports.status = None;
        if !export.is_picture() && export != Export::View && !view.domain().has_real_times() {
            view.set_hint(Some(NOT_IN_GRAPH));
            return;
        }
        let panel_query = self.panels.query(self.exports.table_side, view);
        let bookmarks = notes.bookmarks();
        let request =
            ExportRequest { export, file, view, session, panel_query, bookmarks, compared };
        self.exports.start(context, request);
    }

    /// Returns the second run, if an export is about both.
    fn compared_run(&self, split: &SplitView, export: Export) -> Option<ComparedRun> {
        let is_about_both = match export {
            Export::View | Export::Pdf | Export::Svg | Export::Png => true,
            Export::Table => !split.changes.is_hidden,
            Export::TraceEvents | Export::ScorepFilter => false,
        };
        let second = &split.runs.second;
        let run = SecondRun {
            trace: second.path.clone(),
            view: second.view.as_ref().map(View::snapshot).unwrap_or_default(),
            offset_ns: split.runs.shared_axis.offset_ns(),
            changes: second.changes.clone(),
            ..SecondRun::default()
        };
        let difference = split.changes.difference();
        is_about_both.then(|| ComparedRun {
            run,
            session: second.blocking_session(&self.options),
            difference,
        })
    }

    pub(super) fn align(&mut self, context: &Context, alignment: Alignment) {
        if let (Some(first), Some(comparison)) = (&mut self.document, &mut self.comparison) {
            comparison.runs.align(context, first, alignment, &self.options);
        }
    }

    pub(super) fn show_change(&mut self, rank: Option<Rank>, region_pattern: Option<String>) {
        for view in self.views_mut() {
            view.apply(Command::Search(region_pattern.clone().unwrap_or_default()));
            if let Some(rank) = rank {
                reveal_rank(view, rank);
            }
        }
    }
}

fn reveal_rank(view: &mut View, rank: Rank) {
    let process = view.definitions().processes.get(rank.index());
    if let Some(lane) = process.and_then(|process| process.lanes.iter().next()) {
        view.apply(Command::RevealLane(lane));
    }
}
