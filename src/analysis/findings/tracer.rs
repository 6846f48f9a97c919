//! The finding for the tracer's own time: flushes, time with measurement off, and tiny functions.

use super::blame::Blame;
use super::context::FindingsContext;
use super::finding::{Finding, FindingKind};
use super::fixes;
use super::phrases::{Who, located};
use super::timeline::between;
use crate::analysis::losses::Entry;
use crate::analysis::query::RowTarget;
use crate::model::units::{count, counted, duration};
use crate::model::{LaneId, Span, WaitKind};

/// A part is mentioned from this share of the largest.
const MIN_PART_SHARE: f64 = 0.1;

pub(super) fn find(context: &FindingsContext, blame: &Blame) -> Option<Finding> {
    let kind = FindingKind::TracerOverhead;
    // A flush is a wait that the tracer causes, so it is in the account and in the blame.
    let by_kind = context
        .account
        .wait_sums
        .totals
        .group_by(|key| key.kind.is_for_tracer() && context.waits.threads().counts(key.lane));
    let in_both_ns =
        by_kind.iter().find(|(is_tracer, _)| *is_tracer).map_or(0, |(_, total)| total.ns);
    let own_ns = context.account.main_times[Entry::Tracer] - in_both_ns;
    let cost_ns = own_ns as f64 + blame.caused_by(Entry::Tracer);
    if !context.is_at_least(cost_ns, kind.min_share()) {
        return None;
    }
    let candidates = [
        tiny_functions(context),
        interruptions(context, WaitKind::BufferFlush),
        interruptions(context, WaitKind::MeasurementOff),
    ];
    let mut parts: Vec<Finding> = candidates.into_iter().flatten().collect();
    parts.sort_by(|a, b| b.cost_ns.total_cmp(&a.cost_ns));
    let mut parts = parts.into_iter();
    let mut finding = parts.next().unwrap_or_else(|| {
        Finding::new(
            kind,
            "The tracer takes long",
            0.0,
            "The time is in the tracer's own calls.".into(),
        )
    });
    for part in parts.filter(|part| part.cost_ns >= MIN_PART_SHARE * finding.cost_ns) {
        finding.text = format!("{} {}", finding.text, part.text);
    }
    if finding.advice.is_empty() {
        finding.advice =
            "Record again with fewer events: filter small functions, and leave out counters."
                .into();
    }
    Some(Finding { cost_ns, fix: Some(fixes::of_tracer(context)), ..finding })
}

fn tiny_functions(context: &FindingsContext) -> Option<Finding> {
    let cost = &context.account.tracing_cost;
    let region = cost.most_called().filter(|_| context.account.tiny_functions_ns > 0)?;
    let text = format!(
        "Recording {} calls of {} slows the run, by an estimated {} a call, and distorts all other \
         figures. {} is called most.",
        count(cost.call_count() as u64),
        counted(cost.function_count() as u64, "tiny function"),
        duration((2.0 * cost.event_ns) as i64),
        located(context.definitions(), region)
    );
    let own_ns = context.account.tiny_functions_ns as f64;
    let finding = Finding::new(
        FindingKind::TracerOverhead,
        "Tracing tiny functions takes long",
        own_ns,
        text,
    );
    let advice =
        "Record again with a filter. `ranklane export -o NAME.filter` writes one for Score-P.";
    Some(Finding {
        region: Some(region),
        target: RowTarget::Region(region),
        advice: advice.into(),
        ..finding
    })
}

fn interruptions(context: &FindingsContext, kind: WaitKind) -> Option<Finding> {
    let mut by_lane = context.account.wait_sums.totals.group_by(|key| (key.kind, key.lane));
    by_lane
        .retain(|((of_kind, lane), _)| *of_kind == kind && context.waits.threads().counts(*lane));
    let (_, most) = *by_lane.first()?;
    let lanes: Vec<LaneId> = by_lane.iter().map(|((_, lane), _)| *lane).collect();
    let who = Who::new(context.definitions(), &lanes, false).within_sentence();
    let up_to = if lanes.len() > 1 { "up to " } else { "" };
    let length = format!("{up_to}{}", duration(most.ns));
    let (title, text, advice) = if kind == WaitKind::BufferFlush {
        let text = format!(
            "The tracer stops {who} for {length} to write its buffer. That is not the program's \
             work."
        );
        let advice = "Record again with a larger buffer (SCOREP_TOTAL_MEMORY), or with a filter.";
        ("The tracer writes its buffer", text, advice)
    } else {
        let text =
            format!("Measurement is off on {who} for {length}, so what happens then is not known.");
        ("Measurement is off", text, "If that time matters, record again with measurement on.")
    };
    let own_ns = by_lane.iter().map(|(_, total)| total.ns as f64).sum();
    let start = most.largest.position.time;
    let span = Span::new(start, start + most.largest.ns);
    let target = RowTarget::TimeRange(span, Some(lanes[0]));
    let when = Some(between(span)).filter(|_| by_lane.len() == 1 && most.count == 1);
    Some(Finding {
        lanes,
        target,
        when,
        advice: advice.into(),
        ..Finding::new(FindingKind::TracerOverhead, title, own_ns, text)
    })
}
