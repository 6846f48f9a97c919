//! Going from one iteration of the main loop to another.

use super::camera::Window;
use super::questions::Topic;
use super::state::View;
use crate::analysis::Which;
use crate::engine::{Request, Session};
use crate::model::{LaneId, Span};

#[derive(Default)]
pub(crate) struct Iterations {
    /// The call that ends each. Empty for the loop that is found.
    pub by: String,
    pub(super) wanted: Option<Which>,
    /// The last one that was gone to by number or by key.
    reached: Option<(u64, Span)>,
}

impl View {
    /// The number of the iteration that is selected.
    pub fn iteration(&self) -> Option<u64> {
        self.iterations
            .reached
            .filter(|(_, span)| Some(*span) == self.range)
            .map(|(number, _)| number)
    }

    pub(super) fn step_iterations(&mut self, forward: bool) {
        let start = self
            .range
            .map_or(self.camera.target.span().start, |range| range.start + i64::from(forward));
        self.iterations.wanted =
            Some(if forward { Which::From(start) } else { Which::Before(start) });
    }

    /// Zooms to it and selects it, so that the tables are about it.
    pub(super) fn show_iteration(&mut self, (number, span): (u64, Span), slowest: Option<LaneId>) {
        self.remember();
        self.camera.glide(Window::of(span.padded(span.ns() / 8)));
        self.set_selection(None);
        (self.range, self.iterations.reached) = (Some(span), Some((number, span)));
        slowest.into_iter().for_each(|lane| self.reveal_lane(lane));
    }

    pub(super) fn take_iteration(&mut self, found: Option<(u64, Span)>) {
        self.iterations.wanted = None;
        match found {
            Some(found) => self.show_iteration(found, None),
            None => self.hint = Some("There is no such iteration."),
        }
    }

    pub(super) fn ask_iteration(&mut self, session: &mut Session) {
        if self.questions.pending(Topic::Iteration).is_none() {
            self.questions.withdraw(Topic::Iteration, session);
        }
        if let Some(which) = self.iterations.wanted {
            self.questions.ask(
                Topic::Iteration,
                Request::Iteration(self.iterations.by.clone(), which),
                session,
            );
        }
    }
}
