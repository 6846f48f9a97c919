//! Replays the fixes of all findings in one pass, and puts each gain into words.

use super::context::FindingsContext;
use super::finding::{Finding, Fix};
use super::phrases::Who;
use crate::analysis::query::{QueryContext, TableWriter};
use crate::analysis::replay::{Outcome, Scenario, replay};
use crate::model::Result;
use crate::model::units::{duration, percent};

/// A gain is explained if it is less than this share of what the cost suggests.
const LITTLE_GAIN_SHARE: f64 = 0.4;
/// Below this share of the range, a gain is none to speak of.
const NO_GAIN_SHARE: f64 = 0.001;

pub(super) struct Gain {
    pub ns: i64,
    pub text: String,
}

/// Returns the gain of each finding that has a fix. The fixes apply within the range of `query`.
pub(super) fn predict(
    query: &QueryContext,
    context: &FindingsContext,
    findings: &[Finding],
    table: &mut TableWriter,
) -> Result<Vec<Option<Gain>>> {
    let mut scenarios: Vec<Scenario> = Vec::new();
    for fix in findings.iter().filter_map(|finding| finding.fix.as_ref()) {
        scenarios.push(fix.scenario.clone());
        if !fix.baseline.is_empty() {
            scenarios.push(fix.baseline.clone());
        }
    }
    let replayed = replay(query, &scenarios)?;
    for warning in replayed.warnings {
        table.add_caveat(warning);
    }
    let mut outcomes = replayed.outcomes.into_iter();
    let gain_of = |finding: &Finding| {
        let fix = finding.fix.as_ref()?;
        let mut outcome = outcomes.next()?;
        if !fix.baseline.is_empty() {
            outcome.gain_ns -= outcomes.next()?.gain_ns;
        }
        Some(Gain { ns: outcome.gain_ns, text: describe(context, finding, fix, &outcome) })
    };
    Ok(findings.iter().map(gain_of).collect())
}

fn describe(context: &FindingsContext, finding: &Finding, fix: &Fix, outcome: &Outcome) -> String {
    let gain_ns = outcome.gain_ns as f64;
    let share = gain_ns / context.query.index.end().0.max(1) as f64;
    let mut text = if gain_ns < NO_GAIN_SHARE * context.account.span.ns() as f64 {
        let how_much = if gain_ns > 0.0 { "hardly any" } else { "no" };
        format!("{}, the run would be {how_much} shorter.", fix.phrase)
    } else {
        let gain = duration(outcome.gain_ns);
        format!("{}, the run would be {gain} shorter ({}).", fix.phrase, percent(share))
    };
    if !fix.baseline.is_empty() {
        text += " That is once the other finding about these calls is fixed.";
    }
    let account = context.account;
    let suggested_ns = account.share_of(finding.cost_ns) * account.span.ns() as f64;
    if gain_ns < LITTLE_GAIN_SHARE * suggested_ns {
        text += " ";
        text += &why_little(context, finding, outcome, suggested_ns - gain_ns);
    }
    text
}

/// `missing_ns` is how much more the cost suggests.
fn why_little(
    context: &FindingsContext,
    finding: &Finding,
    outcome: &Outcome,
    missing_ns: f64,
) -> String {
    if 2.0 * outcome.added_lock_waiting_ns > missing_ns {
        return "The time would go into waiting for locks, if they are taken in the same order."
            .into();
    }
    if context.waits.threads().is_gpu_run {
        return "That is less than it costs, because other work of a host or a GPU then sets the pace."
            .into();
    }
    let Some(busiest) = outcome.busiest else { return String::new() };
    let definitions = context.definitions();
    let has_threads =
        context.account.lanes.iter().any(|&lane| lane != definitions.main_thread(lane));
    let who = Who::new(definitions, &[busiest], !has_threads).within_sentence();
    let is_named = finding.lanes.iter().any(|&lane| {
        lane == busiest || (finding.is_about_ranks && lane == definitions.main_thread(busiest))
    });
    if finding.kind.names_all_lanes() && !is_named {
        format!("That is less than it costs, because others are just behind: {who} is next.")
    } else {
        format!(
            "That is less than it costs, because most of the time would turn into waiting for other \
             work, of which {who} has most."
        )
    }
}
