//! The finding for the time that is lost before the last rank has left `MPI_Init`, and after the
//! last has entered `MPI_Finalize`.

use super::context::FindingsContext;
use super::finding::{Finding, FindingKind};
use super::fixes;
use crate::analysis::losses::Entry;
use crate::analysis::query::RowTarget;
use crate::analysis::run::Phases;
use crate::model::units::duration;
use crate::model::{Span, Time};

const PAID_ONCE: &str = "This is paid once, however long the run.";

pub(super) fn find(context: &FindingsContext) -> Option<Finding> {
    let account = context.account;
    let [start_up, shut_down] = &account.edges;
    let cost_ns = account.times[Entry::StartUp] as f64;
    // Until its first event, a rank is not known to do anything.
    let skew_ns = (start_up[Entry::Waiting] + start_up[Entry::Unknown]) as f64;
    let phases = context.waits.phases();
    let ready = phases.ready;
    let before_ready = Span::new(Time::ZERO, ready.time);

    if context.definitions().has_torch_ranks {
        return of_recorded_windows(context);
    }
    let finding = if skew_ns > (start_up[Entry::StartUp] + shut_down[Entry::StartUp]) as f64 {
        let name = context.definitions().process_name(context.definitions().lane(ready.lane).rank);
        let text = format!("{name} starts {} after the first. {PAID_ONCE}", duration(ready.time.0));
        let finding = Finding::new(
            FindingKind::StartUpSkew,
            "The ranks start at different times",
            cost_ns,
            text,
        );
        let advice = "Put a barrier before the part that you time, or record a longer run.".into();
        Finding { target: RowTarget::TimeRange(before_ready, Some(ready.lane)), advice, ..finding }
    } else {
        let after_done = Span::new(phases.done.time, context.query.index.end());
        let longer = std::cmp::max_by_key(before_ready, after_done, |span| span.ns());
        let text = format!(
            "It takes {} until all ranks have left MPI_Init, and {} after the last has entered \
             MPI_Finalize. {PAID_ONCE}",
            duration(before_ready.ns()),
            duration(after_done.ns())
        );
        let title =
            if longer == before_ready { "Start-up takes long" } else { "Shut-down takes long" };
        let finding = Finding::new(FindingKind::StartUp, title, cost_ns, text);
        let advice =
            "In a long run it hardly matters. For many short ones, do more work in each job.";
        Finding { target: RowTarget::TimeRange(longer, None), advice: advice.into(), ..finding }
    };
    (account.share_of(cost_ns) >= finding.kind.min_share())
        .then(|| Finding { fix: Some(fixes::of_start_up(context)), ..finding })
}

/// PyTorch records a window of each rank's run, so the edges say nothing about the program.
fn of_recorded_windows(context: &FindingsContext) -> Option<Finding> {
    let Phases { ready, done } = *context.waits.phases();
    let cost_ns = context.account.times[Entry::StartUp] as f64;
    if context.account.share_of(cost_ns) < FindingKind::SmallLosses.min_share() {
        return None;
    }
    let ends_earlier_ns = context.query.index.end() - done.time;
    let is_start = ready.time.0 >= ends_earlier_ns;
    let lane = if is_start { ready.lane } else { done.lane };
    let rank = context.definitions().lane(lane).rank.0;
    let text = if is_start {
        let delay = duration(ready.time.0);
        format!(
            "The recording of rank {rank} begins {delay} after the first, and no earlier time is examined."
        )
    } else {
        let lead = duration(ends_earlier_ns);
        format!(
            "The recording of rank {rank} ends {lead} before the last, and no later time is examined."
        )
    };
    let title = "The ranks are recorded at different times";
    Some(Finding {
        target: RowTarget::TimeRange(Span::new(ready.time, done.time), Some(lane)),
        advice: "Record more steps, with some for warming up before them.".into(),
        ..Finding::new(FindingKind::StartUp, title, cost_ns, text)
    })
}
