//! Switches one run, or two together, between the timeline and the event graph.

use super::state::App;
use crate::app::document::{Document, GraphSwitch};
use crate::engine::Phase;
use crate::model::Result;
use crate::view::Theme;
use egui::Context;

impl App {
    fn runs(&self) -> impl Iterator<Item = &Document> {
        self.document.iter().chain(self.comparison.as_ref().map(|split| &split.runs.second))
    }

    fn graph_switches(&self) -> impl Iterator<Item = &GraphSwitch> {
        let second = self.comparison.as_ref().and_then(|split| split.runs.graph_switch.as_ref());
        self.graph_switch.iter().chain(second)
    }

    /// Returns how far the graphs are, while any is being built.
    pub(super) fn graph_progress(&self) -> Option<f32> {
        let building = self.graph_switches().filter(|switch| switch.is_building());
        building.map(|switch| switch.hidden.opening).reduce(f32::min)
    }

    /// Builds the graphs the first time, and cancels that if it is still going on.
    pub(super) fn toggle_graph(&mut self, context: &Context) {
        if self.graph_progress().is_some() {
            return self.close_graph();
        }
        let refusal = self.runs().find_map(why_no_graph);
        self.views_mut().for_each(|view| view.set_hint(refusal));
        let Some(document) = self.document.as_ref().filter(|_| refusal.is_none()) else { return };
        if let Some(switch) = &mut self.graph_switch {
            switch.is_wanted = true;
            return;
        }
        self.graph_switch = Some(GraphSwitch::open(context, document, &self.options));
        if let Some(split) = &mut self.comparison {
            split.runs.graph_switch =
                Some(GraphSwitch::open(context, &split.runs.second, &self.options));
        }
    }

    /// Closes the graphs, and shows the timelines as they were left.
    pub(super) fn close_graph(&mut self) {
        let Some(mut switch) = self.graph_switch.take() else { return };
        if let Some(shown) = &mut self.document {
            shown.notes.view_to_restore.take_if(|saved| saved.view.is_graph);
            if shown.is_graph {
                switch.swap(shown);
            }
        }
        self.closing.add(switch.hidden);
        let Some(split) = &mut self.comparison else { return };
        if split.runs.second.is_graph {
            split.runs.switch_domain();
        }
        if let Some(switch) = split.runs.graph_switch.take() {
            self.closing.add(switch.hidden);
        }
    }

    pub(super) fn poll_graph(&mut self, context: &Context, theme: &'static Theme) {
        self.switch_for_saved_view(context);
        if let Err(error) = self.poll_hidden_documents(theme) {
            self.close_graph();
            self.problem = Some(error);
        }
        if self.graph_progress().is_none()
            && let (Some(shown), Some(switch)) = (&mut self.document, &mut self.graph_switch)
            && switch.swap_if_ready(shown)
            && let Some(split) = &mut self.comparison
        {
            split.runs.switch_domain();
        }
    }

    fn poll_hidden_documents(&mut self, theme: &'static Theme) -> Result<()> {
        let second = self.comparison.as_mut().and_then(|split| split.runs.graph_switch.as_mut());
        self.graph_switch
            .iter_mut()
            .chain(second)
            .try_for_each(|switch| switch.poll(theme, &self.options))
    }

    /// Goes to the graph, or back, if a saved view or a bookmark is of that.
    fn switch_for_saved_view(&mut self, context: &Context) {
        let is_loading = |run: &Document| {
            run.failure().is_none()
                && run.view.as_ref().is_none_or(|view| view.trace().is_loading())
        };
        let Some(shown) = &self.document else { return };
        let Some(saved) = &shown.notes.view_to_restore else { return };
        let is_switching = self.graph_switch.as_ref().is_some_and(|switch| switch.is_wanted);
        if saved.view.is_graph == shown.is_graph || is_switching || self.runs().any(is_loading) {
            return;
        }
        self.toggle_graph(context);
        if let (None, Some(shown)) = (&self.graph_switch, &mut self.document) {
            shown.notes.view_to_restore = None;
        }
    }
}

fn why_no_graph(run: &Document) -> Option<&'static str> {
    let Some(status) =
        run.view.as_ref().map(|view| view.status()).filter(|status| status.phase == Phase::Done)
    else {
        return Some("The event graph needs all of the trace.");
    };
    if !run.changes.is_empty() {
        Some("A prediction has the event graph of the recorded run. Close it first.")
    } else if !run.is_graph && !status.has_communication() {
        Some("This trace has no communication.")
    } else {
        None
    }
}
