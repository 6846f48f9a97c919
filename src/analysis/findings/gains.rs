//! Replays the fixes of all findings in one pass, and puts each gain into words.

use super::context::FindingsContext;
use super::finding::{Finding, FindingKind, Fix};
use super::phrases::Who;
use crate::analysis::query::{QueryContext, TableWriter};
use crate::analysis::replay::{Outcome, Scenario, replay};
use crate::model::Result;
use crate::model::units::{duration, percent};
use rustc_hash::FxHashSet;

/// A gain is explained if it is less than this share of what the cost suggests.
const LITTLE_GAIN_SHARE: f64 = 0.4;
/// Below this share of the range, a gain is none to speak of.
const NO_GAIN_SHARE: f64 = 0.001;

/// The gain of several fixes is mentioned if it exceeds their sum by this share of the range.
const MIN_JOINT_SURPLUS_SHARE: f64 = 0.03;
/// More might not fit in one replay.
const MAX_JOINT_EDITS: usize = 32;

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
    let joint_fix = joint_fix(findings);
    scenarios.extend(joint_fix.clone());
    let mut replayed = replay(query, &scenarios)?;
    let joint_ns = joint_fix.and_then(|_| replayed.outcomes.pop()).map(|outcome| outcome.gain_ns);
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
        outcome.gain_ns = outcome.gain_ns.max(0);
        Some(Gain { ns: outcome.gain_ns, text: describe(context, finding, fix, &outcome) })
    };
    let mut gains: Vec<Option<Gain>> = findings.iter().map(gain_of).collect();
    if let Some(joint_ns) = joint_ns {
        mention_joint_gain(context, findings, &mut gains, joint_ns);
    }
    Ok(gains)
}

fn is_slow_rank(finding: &Finding) -> bool {
    finding.kind == FindingKind::SlowRank
}

/// Slow ranks can hide each other. Returns the fixes of all of them, if they are several and touch
/// no region of a lane twice.
fn joint_fix(findings: &[Finding]) -> Option<Scenario> {
    let slow = Vec::from_iter(findings.iter().filter(|finding| is_slow_rank(finding)));
    let mut named = FxHashSet::default();
    let mut subjects =
        slow.iter().flat_map(|finding| finding.lanes.iter().map(|&lane| (lane, finding.region)));
    let are_apart = subjects.all(|subject| named.insert(subject));
    let fixes = slow.iter().filter_map(|finding| finding.fix.as_ref());
    let edits: Scenario = fixes.flat_map(|fix| fix.scenario.clone()).collect();
    (slow.len() > 1 && are_apart && edits.len() <= MAX_JOINT_EDITS).then_some(edits)
}

fn mention_joint_gain(
    context: &FindingsContext,
    findings: &[Finding],
    gains: &mut [Option<Gain>],
    joint_ns: i64,
) {
    let of_slow_ranks = findings.iter().zip(gains).filter(|(finding, _)| is_slow_rank(finding));
    let gains: Vec<&mut Gain> = of_slow_ranks.filter_map(|(_, gain)| gain.as_mut()).collect();
    let sum_ns: i64 = gains.iter().map(|gain| gain.ns).sum();
    if ((joint_ns - sum_ns) as f64) < MIN_JOINT_SURPLUS_SHARE * context.account.span.ns() as f64 {
        return;
    }
    let all = if gains.len() == 2 { "both" } else { "all" };
    let shorter = how_much_shorter(context, joint_ns);
    for gain in gains {
        gain.text += &format!(" With {all} findings of this kind fixed, it would be {shorter}.");
    }
}

/// Returns a phrase such as "12 ms shorter (5%)".
fn how_much_shorter(context: &FindingsContext, gain_ns: i64) -> String {
    let range_ns = context.account.span.ns();
    let share = gain_ns as f64 / range_ns.max(1) as f64;
    if share < NO_GAIN_SHARE {
        return if gain_ns > 0 { "hardly any shorter" } else { "no shorter" }.into();
    }
    let of_what = if range_ns < context.query.index.end().0 { " of this range" } else { "" };
    format!("{} shorter ({}{of_what})", duration(gain_ns), percent(share))
}

fn describe(context: &FindingsContext, finding: &Finding, fix: &Fix, outcome: &Outcome) -> String {
    let gain_ns = outcome.gain_ns as f64;
    let shorter = how_much_shorter(context, outcome.gain_ns);
    let mut text = format!("{}, the run would be {shorter}.", fix.phrase);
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
