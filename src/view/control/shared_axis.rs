//! Two views that show two runs on one time axis.

use super::view::View;
use crate::model::{Span, Time};
use crate::view::geometry::TimeWindow;

#[derive(Default)]
pub(crate) struct SharedAxis {
    /// The time of the first run at which the second starts.
    offset_ns: i64,
    /// Where the first view was going when the two were last in step.
    synced_window: Option<TimeWindow>,
}

impl SharedAxis {
    pub fn with_offset(offset_ns: i64) -> SharedAxis {
        SharedAxis { offset_ns, synced_window: None }
    }

    pub fn offset_ns(&self) -> i64 {
        self.offset_ns
    }

    /// Gives both views the same colours, and the same margins, so that one time is at one place.
    pub fn line_up(first: &mut View, second: &mut View) {
        second.take_colors_of(first);
        let margins = first.viewport().own_margins().union(second.viewport().own_margins());
        first.viewport_mut().share_margins(Some(margins));
        second.viewport_mut().share_margins(Some(margins));
    }

    /// Gives a view its own margins and its own range back.
    pub fn detach(view: &mut View) {
        let end = view.status().end;
        let viewport = view.viewport_mut();
        viewport.share_margins(None);
        viewport.camera.set_end(end);
    }

    /// Lets the view that has been moved take the other along.
    pub fn follow(&mut self, first: &mut View, second: &mut View) {
        let first_run = Span::through(Time::ZERO, first.status().end);
        let second_run = Span::through(Time(self.offset_ns), second.status().end + self.offset_ns);
        let whole = TimeWindow::of(first_run.hull(second_run));
        let offset = self.offset_ns as f64;

        let first = &mut first.viewport_mut().camera;
        let second = &mut second.viewport_mut().camera;
        let second_leads = self.synced_window.is_some_and(|synced| {
            synced == first.target() && synced.shifted(-offset) != second.target()
        });
        first.set_whole(whole);
        second.set_whole(whole.shifted(-offset));
        if second_leads {
            first.follow(second, offset);
        } else {
            second.follow(first, -offset);
        }
        self.synced_window = Some(first.target());
    }

    /// Makes a range of each run start at the same place, and shows both.
    pub fn align(
        &mut self,
        first: &mut View,
        first_span: Span,
        second: &mut View,
        second_span: Span,
    ) {
        self.offset_ns = first_span.start - second_span.start;
        self.synced_window = None;
        self.follow(first, second);
        let longer_ns = first_span.ns().max(second_span.ns());
        let both = Span::new(first_span.start, first_span.start + longer_ns);
        first.push_history();
        first.viewport_mut().camera.jump(TimeWindow::of(both.padded(both.ns() / 4)));
    }
}
