//! Two views that show two runs on one axis.

use super::camera::Window;
use super::state::View;
use crate::model::{Span, Time};

#[derive(Default)]
pub(crate) struct Pairing {
    /// The time of the first run at which the second starts.
    pub offset_ns: i64,
    /// Where the first view was going when the two last agreed.
    agreed: Option<Window>,
}

impl Pairing {
    /// Gives both the same margins, so that one time is at one place.
    pub fn line_up(&self, views: [&mut View; 2]) {
        let [first, second] = views.each_ref().map(|view| view.own_margins());
        views
            .into_iter()
            .for_each(|view| view.margins = Some((first.0.max(second.0), first.1 || second.1)));
    }

    /// The one that has been moved takes the other along.
    pub fn follow(&mut self, [first, second]: [&mut View; 2]) {
        let offset = self.offset_ns as f64;
        let second_leads = self.agreed.is_some_and(|agreed| {
            agreed == first.camera.target && agreed.shifted(-offset) != second.camera.target
        });
        let both = Span::through(Time::ZERO, first.status.end)
            .hull(Span::through(Time(self.offset_ns), second.status.end + self.offset_ns));
        first.camera.set_whole(Window::of(both));
        second.camera.set_whole(Window::of(both).shifted(-offset));
        match second_leads {
            true => first.camera.follow(&second.camera, offset),
            false => second.camera.follow(&first.camera, -offset),
        }
        self.agreed = Some(first.camera.target);
    }

    /// Makes two ranges start together, and shows both.
    pub fn align(&mut self, [first, second]: [&mut View; 2], spans: [Span; 2]) {
        (self.offset_ns, self.agreed) = (spans[0].start - spans[1].start, None);
        self.follow([first, second]);
        let both = Span::new(spans[0].start, spans[0].start + spans[0].ns().max(spans[1].ns()));
        first.remember();
        first.camera.jump(Window::of(both.padded(both.ns() / 4)));
    }
}

impl View {
    /// Ends a pairing.
    pub fn stand_alone(&mut self) {
        self.margins = None;
        self.camera.set_end(self.status.end);
    }
}
