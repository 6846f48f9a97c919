//! A view of the event graph, and the way between it and the timeline.

use super::camera::Window;
use super::command::Command;
use super::questions::Topic;
use super::state::View;
use crate::engine::{Details, Passage, Request, Session, Target};
use crate::model::{Site, Time, units};
use crate::store::{GraphNode, STEP_NS};

#[derive(Default)]
pub(crate) struct Crossing {
    /// The answer to `View::ask_passage`.
    pub passed: Option<Passage>,
    /// Where this view was entered from the other, and whether with a selection.
    entered: Option<(Window, bool)>,
}

impl View {
    pub fn is_graph(&self) -> bool {
        self.definitions().is_logical
    }

    /// A length on the axis, in words.
    pub fn length(&self, ns: i64) -> String {
        if self.is_graph() {
            units::counted(((ns + STEP_NS / 2) / STEP_NS) as u64, "step")
        } else {
            units::duration(ns)
        }
    }

    /// A place on the axis, in words.
    pub fn moment(&self, time: Time, resolution_ns: i64) -> String {
        if self.is_graph() {
            format!("step {}", units::exact(GraphNode::step_at(time)))
        } else {
            units::instant(time, resolution_ns)
        }
    }

    /// What is to be found in the other view.
    pub fn place(&self) -> Passage {
        let selected = self.selection.as_ref().and_then(|details| match details {
            Details::Call(details) => {
                Some(Target::CallAround(Site::entering(details.lane, details.call)))
            }
            Details::Message(details) => Some(Target::Message(details.message)),
            Details::Collective(it) => Some(Target::Collective {
                comm: it.comm,
                sequence: it.sequence,
                exit: it.members[0].end.finish,
            }),
            Details::Band(_) => None,
        });
        let span = (!self.camera.shows_whole()).then(|| self.camera.target.span());
        Passage { is_to_graph: !self.is_graph(), lanes: self.visible_lanes(), span, selected }
    }

    /// Of the graph, whichever way the passage leads.
    pub fn ask_passage(&mut self, passage: Passage, session: &mut Session) {
        if self.questions.pending(Topic::Passage).is_none() && self.crossing.passed.is_none() {
            self.questions.withdraw(Topic::Passage, session);
            self.questions.ask(Topic::Passage, Request::Pass(passage), session);
        }
    }

    /// Takes over from the other view. If that has not moved, this one is as it was left.
    pub fn enter(&mut self, from: &View, passed: Passage) {
        let (own, is_unmoved) = (
            self.snapshot(),
            from.crossing.entered.is_some_and(|(window, _)| window == from.camera.target),
        );
        // A call that is no node could not be taken along.
        let kept = self.selection.clone().filter(|_| {
            from.selection.is_none() && from.crossing.entered.is_some_and(|(_, had)| !had)
        });
        let mut snapshot = from.snapshot().elsewhere(passed.span);
        (snapshot.counter, snapshot.heat_map) = (own.counter, own.heat_map);
        let window = self.camera.target;
        self.resize([from.areas.all.width(), from.areas.all.height()], from.areas.scale);
        self.apply(Command::Restore(snapshot.into()));
        if is_unmoved {
            self.camera.jump(window);
        }
        self.set_selection(kept);
        passed.selected.into_iter().for_each(|target| self.apply(Command::Select(target)));
        self.crossing.entered = Some((self.camera.target, passed.selected.is_some()));
    }
}
