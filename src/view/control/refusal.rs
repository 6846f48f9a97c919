//! Which commands a trace cannot serve, in its time domain and at its stage of loading.

use crate::model::Span;
use crate::view::data::TraceState;
use crate::view::geometry::TimeDomain;
use crate::view::state::{Command, Hint};

/// Returns why a command makes no sense for this trace, if it does not.
pub(super) fn refusal(command: &Command, trace: &TraceState) -> Option<Hint> {
    let is_graph = trace.domain() == TimeDomain::Logical;
    let is_loading = trace.is_loading();
    match command {
        Command::JumpTo(Span { start: time, .. }) | Command::GoToTime(time)
            if *time > trace.status().end =>
        {
            Some("That is after the end of the trace.")
        }
        Command::NextCounter | Command::ToggleHeatMap if trace.status().counters.is_empty() => {
            if is_loading {
                Some("Counters are shown once the trace is read.")
            } else {
                Some("This trace has no counters.")
            }
        }
        Command::ToggleWaiting | Command::ToggleCriticalPath | Command::StepToCause if is_graph => {
            Some("Waits are shown in the timeline; G goes there.")
        }
        Command::ToggleWaiting | Command::ToggleCriticalPath
            if !trace.can_wait() && !is_loading =>
        {
            Some("Nothing in this trace waits for another lane.")
        }
        Command::ToggleClusters if is_graph => {
            Some("Ranks are grouped in the timeline; G goes there.")
        }
        Command::StepIterations { .. } | Command::GoToIteration(_) if is_graph || is_loading => {
            Some("Iterations need the timeline of a trace that has been read.")
        }
        _ => None,
    }
}
