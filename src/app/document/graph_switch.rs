//! Switches between the timeline and the event graph. Both stay open, and one is hidden.

use super::open_trace::Document;
use crate::engine::{Options, ViewPosition};
use crate::model::Result;
use crate::view::Theme;

pub(crate) struct GraphSwitch {
    pub hidden: Document,
    /// Whether the hidden document is to be shown as soon as it is ready.
    pub is_wanted: bool,
}

impl GraphSwitch {
    /// Starts to build the graph of a timeline.
    pub fn open(context: &egui::Context, timeline: &Document, options: &Options) -> GraphSwitch {
        let options =
            Options { is_graph: true, repairs_clocks: timeline.repairs_clocks, ..options.clone() };
        GraphSwitch { hidden: Document::open(context, &timeline.path, &options), is_wanted: true }
    }

    /// Fails if the graph cannot be built.
    pub fn poll(&mut self, theme: &'static Theme, options: &Options) -> Result<()> {
        self.hidden.take_updates(theme, options);
        match self.hidden.failure() {
            Some(error) if self.hidden.is_graph => Err(error.clone()),
            _ => Ok(()),
        }
    }

    pub fn is_building(&self) -> bool {
        self.hidden.view.is_none()
    }

    /// Swaps the two documents if that is wanted and possible, and returns whether it has.
    pub fn swap_if_ready(&mut self, shown: &mut Document) -> bool {
        let is_ready = self.is_wanted && self.carry_position_over(shown).is_some();
        if is_ready {
            self.swap(shown);
        }
        is_ready
    }

    /// Swaps at once. The lanes stay as they are, and the whole run is shown.
    pub fn swap_without_position(&mut self, shown: &mut Document) {
        if let (Some(from), Some(to)) = (&shown.view, &mut self.hidden.view) {
            to.take_over_from(from, ViewPosition { span: None, selected: None, ..from.position() });
        }
        self.swap(shown);
    }

    /// The notes stay with what is shown, so that both have the same bookmarks.
    pub fn swap(&mut self, shown: &mut Document) {
        std::mem::swap(shown, &mut self.hidden);
        std::mem::swap(&mut shown.notes, &mut self.hidden.notes);
        self.is_wanted = false;
    }

    /// Moves the hidden view to where the shown one is. Returns `None` if it is too early for that.
    fn carry_position_over(&mut self, shown: &mut Document) -> Option<()> {
        let position = shown.view.as_ref()?.position();
        // Only the graph knows both kinds of time.
        let graph = if shown.is_graph { &mut *shown } else { &mut self.hidden };
        let mapped = graph.map_position(position)?;
        self.hidden.view.as_mut()?.take_over_from(shown.view.as_ref()?, mapped);
        Some(())
    }
}
