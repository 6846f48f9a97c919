//! The requests of a view other than tiles. Of each kind, only the latest matters.

use crate::engine::{Request, RequestId, Session};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    Overlay,
    Load,
    Hover,
    Select,
    Records,
    Profile,
    Panel,
    Curves,
    Matches,
    Find,
    Sort,
    Analysis,
    Findings,
    Shading,
    Passage,
    Iteration,
}

const TOPICS: [Topic; 16] = [
    Topic::Overlay,
    Topic::Load,
    Topic::Hover,
    Topic::Select,
    Topic::Records,
    Topic::Profile,
    Topic::Panel,
    Topic::Curves,
    Topic::Matches,
    Topic::Find,
    Topic::Sort,
    Topic::Analysis,
    Topic::Findings,
    Topic::Shading,
    Topic::Passage,
    Topic::Iteration,
];

#[derive(Default)]
struct Question {
    pending: Option<(RequestId, Request)>,
    answered: Option<Request>,
}

#[derive(Default)]
pub(super) struct Questions([Question; TOPICS.len()]);

impl Questions {
    /// Asks unless that has been done, and drops any other request on the topic. Returns whether the
    /// answer is in.
    pub fn ask(&mut self, topic: Topic, request: Request, session: &mut Session) -> bool {
        let question = &mut self.0[topic as usize];
        if let Some((id, _)) = question.pending.take_if(|(_, pending)| *pending != request) {
            session.cancel(id);
        }
        let is_answered = question.answered.as_ref() == Some(&request);
        if !is_answered && question.pending.is_none() {
            question.pending = Some((session.request(request.clone()), request));
        }
        is_answered
    }

    pub fn pending(&self, topic: Topic) -> Option<&Request> {
        self.0[topic as usize].pending.as_ref().map(|(_, request)| request)
    }

    pub fn is_pending(&self, topic: Topic, id: RequestId) -> bool {
        self.0[topic as usize].pending.as_ref().is_some_and(|(pending, _)| *pending == id)
    }

    pub fn answered(&self, topic: Topic) -> Option<&Request> {
        self.0[topic as usize].answered.as_ref()
    }

    /// Drops the request on a topic, and lets the same be asked again.
    pub fn withdraw(&mut self, topic: Topic, session: &mut Session) {
        if let Some((id, _)) = std::mem::take(&mut self.0[topic as usize]).pending {
            session.cancel(id);
        }
    }

    /// Notes a reply, and returns what it is about.
    pub fn finish(&mut self, id: RequestId) -> Option<Topic> {
        TOPICS.into_iter().zip(&mut self.0).find_map(|(topic, question)| {
            question.answered = Some(question.pending.take_if(|(pending, _)| *pending == id)?.1);
            Some(topic)
        })
    }
}
