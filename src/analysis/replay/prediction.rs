//! The way into the replay. It takes one pass, and a second if workers ask a master for their jobs.

use super::doubts::ranks_of;
use super::edit::{Edit, Scenario};
use super::pass::{Outcome, Pass, run_pass};
use super::plan::fits_in_one_pass;
use super::pools::{Pool, find_pools, sharing_edits};
use crate::analysis::query::QueryContext;
use crate::model::{LaneId, Result};
use crate::store::{SegmentWriter, TimeMap};

/// Sharing the jobs anew must give back the recorded run to within this share. In a scenario, it is
/// then believed where it gains more than that.
const SHARING_TOLERANCE: f64 = 0.02;

pub(in crate::analysis) struct Replayed {
    pub before_ns: i64,
    pub outcomes: Vec<Outcome>,
    pub warnings: Vec<String>,
}

/// Replays the run for all scenarios. Their edits apply within the range of `context`.
pub(in crate::analysis) fn replay(
    context: &QueryContext,
    scenarios: &[Scenario],
) -> Result<Replayed> {
    let before_ns = context.index.end().0;
    let mut all = Replayed { before_ns, outcomes: Vec::new(), warnings: Vec::new() };
    let mut remaining = scenarios;
    while !remaining.is_empty() {
        let count = (2..=remaining.len()).rfind(|&count| fits_in_one_pass(&remaining[..count]));
        let (some, rest) = remaining.split_at(count.unwrap_or(1));
        let (replayed, _) = conclude(context, some, run_pass(context, some, None)?)?;
        all.outcomes.extend(replayed.outcomes);
        all.warnings = replayed.warnings;
        remaining = rest;
    }
    Ok(all)
}

/// Also writes the predicted times of every lane.
pub(super) fn replay_and_map(
    context: &QueryContext,
    mut scenario: Scenario,
    out: &mut SegmentWriter,
) -> Result<(Replayed, Vec<TimeMap>)> {
    let scenarios = [scenario.clone()];
    let mut pass = run_pass(context, &scenarios, Some(out))?;
    let maps = std::mem::take(&mut pass.maps);
    let (replayed, sharings) = conclude(context, &scenarios, pass)?;
    if sharings.is_empty() {
        return Ok((replayed, maps));
    }
    scenario.extend(sharings);
    Ok((replayed, run_pass(context, &[scenario], Some(out))?.maps))
}

/// Returns the result of a first pass, with the edits that share the jobs of pools where that counts.
fn conclude(
    context: &QueryContext,
    scenarios: &[Scenario],
    mut pass: Pass,
) -> Result<(Replayed, Vec<Edit>)> {
    let index = context.index;
    let pools = find_pools(&pass.receive_orders);
    let dynamic_pools: Vec<&Pool> = pools.iter().filter(|pool| pool.is_dynamic).collect();
    let mut sharings = Vec::new();
    if !dynamic_pools.is_empty() && scenarios.iter().any(|scenario| !scenario.is_empty()) {
        let edits = sharing_edits(index, &dynamic_pools, &pass.rules)?;
        sharings = try_sharing(context, scenarios, edits, &mut pass.outcomes)?;
    }

    let mut warnings = Vec::new();
    if sharings.is_empty() {
        let orders = (0..).map(LaneId).zip(&pass.receive_orders);
        let irregular = orders.filter(|(_, order)| order.seems_to_use_wildcards());
        let lanes = &mut pass.doubts.wildcard_lanes;
        lanes.extend(irregular.map(|(lane, _)| lane).chain(pools.iter().map(|pool| pool.master)));
        lanes.sort_unstable();
    } else {
        let masters: Vec<LaneId> = dynamic_pools.iter().map(|pool| pool.master).collect();
        warnings.push(format!(
            "Workers seem to ask {} for jobs, by wildcard receives. So the prediction does not keep \
             their recorded shares, but gives each equally much to do.",
            ranks_of(index, &masters)
        ));
    }
    warnings.extend(pass.doubts.warnings(index));
    Ok((Replayed { before_ns: index.end().0, outcomes: pass.outcomes, warnings }, sharings))
}

/// Replays with the edits of `sharing_edits`, and takes each outcome that is clearly better. Returns
/// the edits of those.
fn try_sharing(
    context: &QueryContext,
    scenarios: &[Scenario],
    edits: Vec<Edit>,
    outcomes: &mut [Outcome],
) -> Result<Vec<Edit>> {
    let mut shared = vec![Vec::new()];
    shared.extend_from_slice(scenarios);
    for (scenario, edit) in shared.iter_mut().zip(&edits) {
        scenario.push(edit.clone());
    }
    let mut believed = Vec::new();
    if !fits_in_one_pass(&shared) {
        return Ok(believed);
    }
    let shared_outcomes = run_pass(context, &shared, None)?.outcomes;
    let tolerance_ns = (SHARING_TOLERANCE * context.index.end().0 as f64) as i64;
    if shared_outcomes[0].gain_ns.abs() > tolerance_ns {
        return Ok(believed);
    }
    for (outcome, (shared, edit)) in
        outcomes.iter_mut().zip(shared_outcomes.into_iter().zip(edits).skip(1))
    {
        if shared.gain_ns > outcome.gain_ns + tolerance_ns {
            *outcome = shared;
            believed.push(edit);
        }
    }
    Ok(believed)
}
