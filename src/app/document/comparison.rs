//! A second run under the first, and how the two are aligned.

use super::graph_switch::GraphSwitch;
use super::open_trace::Document;
use crate::analysis::IterationEnd;
use crate::app::actions::Alignment;
use crate::app::support::task::Task;
use crate::engine::{Options, Target};
use crate::model::{Call, LaneId, Message, Result, Span, Time};
use crate::output::RunPair;
use crate::view::{Command, SharedAxis, View};

pub(crate) struct Comparison {
    pub second: Document,
    /// Whether keys and panels act on the second run. A click in a run makes it the active one.
    pub is_second_active: bool,
    pub shared_axis: SharedAxis,
    /// Holds the second run's timeline or graph, whichever is not shown.
    pub graph_switch: Option<GraphSwitch>,
    /// The offset between the two documents that are not shown.
    hidden_offset_ns: i64,
    /// Gives `None` if one of the runs has nothing to align at.
    aligning: Option<Task<Option<[Anchor; 2]>>>,
}

/// The part of one run that is lined up with the other run.
struct Anchor {
    span: Span,
    to_select: Option<Target>,
}

impl Anchor {
    fn at_span(span: Span) -> Anchor {
        Anchor { span, to_select: None }
    }

    fn at_call((lane, call): (LaneId, Call)) -> Anchor {
        Anchor { span: call.span(), to_select: Some(Target::Call(lane, call)) }
    }

    fn at_message(message: Message) -> Anchor {
        let (from, to) = message.arrow();
        Anchor {
            span: Span::through(from.time, to.time),
            to_select: Some(Target::Message(message)),
        }
    }
}

/// What the search for anchors needs to know of the two views. It runs on another thread.
struct ViewFacts {
    selected_calls: [Option<(LaneId, Call)>; 2],
    iteration_ends: [Option<IterationEnd>; 2],
    ends: [Time; 2],
}

impl ViewFacts {
    fn of(views: [&View; 2]) -> ViewFacts {
        let selected_call =
            |view: &View| view.selection().call().map(|details| (details.lane, details.call));
        ViewFacts {
            selected_calls: views.map(selected_call),
            iteration_ends: views.map(|view| view.options().iteration_end.clone()),
            ends: views.map(|view| view.status().end),
        }
    }
}

impl Comparison {
    pub fn new(second: Document) -> Comparison {
        let shared_axis = SharedAxis::default();
        Comparison {
            second,
            is_second_active: false,
            shared_axis,
            graph_switch: None,
            hidden_offset_ns: 0,
            aligning: None,
        }
    }

    /// Switches the second run between its timeline and its graph. The first run leads the way to
    /// the right place.
    pub fn switch_domain(&mut self) {
        let Some(switch) = &mut self.graph_switch else { return };
        switch.swap_without_position(&mut self.second);
        let offset_ns = std::mem::replace(&mut self.hidden_offset_ns, self.shared_axis.offset_ns());
        self.shared_axis = SharedAxis::with_offset(offset_ns);
        self.aligning = None;
    }

    /// Sets the offset between the timelines, or between the graphs.
    pub fn set_offset(&mut self, offset_ns: i64, is_of_graphs: bool) {
        if is_of_graphs == self.second.is_graph {
            self.shared_axis = SharedAxis::with_offset(offset_ns);
        } else {
            self.hidden_offset_ns = offset_ns;
        }
    }

    /// Starts to look for what `alignment` names in both runs. `poll` then lines them up.
    pub fn align(
        &mut self,
        context: &egui::Context,
        first: &mut Document,
        alignment: Alignment,
        options: &Options,
    ) {
        let Some(mut before) = first.blocking_session(options) else { return };
        let Some(mut after) = self.second.blocking_session(options) else { return };
        let (Some(upper), Some(lower)) = (&mut first.view, &mut self.second.view) else { return };
        let facts = ViewFacts::of([upper, lower]);
        if alignment == Alignment::Calls && facts.selected_calls == [None, None] {
            set_hints([upper, lower], "Select a call in one of the runs first.");
            return;
        }
        let find = move || find_anchors(&mut RunPair([&mut before, &mut after]), alignment, &facts);
        self.aligning = Some(Task::start(context, find));
    }

    pub fn poll(&mut self, first: &mut Document) -> Result<()> {
        let Some(outcome) = Task::finish(&mut self.aligning) else { return Ok(()) };
        let anchors = outcome?;
        let (Some(upper), Some(lower)) = (&mut first.view, &mut self.second.view) else {
            return Ok(());
        };
        let Some(anchors) = anchors else {
            set_hints([upper, lower], "One of the runs has no such call or iteration.");
            return Ok(());
        };
        self.shared_axis.align(upper, anchors[0].span, lower, anchors[1].span);
        for (view, anchor) in [upper, lower].into_iter().zip(anchors) {
            view.apply(anchor.to_select.map_or(Command::Clear, Command::Select));
        }
        Ok(())
    }
}

fn set_hints(views: [&mut View; 2], hint: &'static str) {
    for view in views {
        view.set_hint(Some(hint));
    }
}

fn find_anchors(
    runs: &mut RunPair,
    alignment: Alignment,
    facts: &ViewFacts,
) -> Result<Option<[Anchor; 2]>> {
    Ok(match alignment {
        Alignment::Start => {
            Some(facts.ends.map(|end| Anchor::at_span(Span::through(Time::ZERO, end))))
        }
        Alignment::Messages(messages) => Some(messages.map(Anchor::at_message)),
        Alignment::Iteration(number) => match runs.iteration(&facts.iteration_ends, number)? {
            [Some(first), Some(second)] => Some([first, second].map(Anchor::at_span)),
            _ => None,
        },
        Alignment::Calls => {
            complete_pair(runs, facts.selected_calls)?.map(|calls| calls.map(Anchor::at_call))
        }
    })
}

/// Where only one run has a selected call, finds its counterpart in the other.
fn complete_pair(
    runs: &mut RunPair,
    calls: [Option<(LaneId, Call)>; 2],
) -> Result<Option<[(LaneId, Call); 2]>> {
    Ok(match calls {
        [Some(first), Some(second)] => Some([first, second]),
        [Some((lane, call)), None] => {
            runs.counterpart(0, lane, call)?.map(|second| [(lane, call), second])
        }
        [None, Some((lane, call))] => {
            runs.counterpart(1, lane, call)?.map(|first| [first, (lane, call)])
        }
        [None, None] => None,
    })
}
