//! Chooses the region that marks the main loop: one whose calls cut a lane into parts that are
//! alike.

use super::main_work::main_work;
use super::period::{MIN_TURNS, calls_per_turn};
use super::survey::{RegionSurvey, Signature, is_for_output, survey};
use crate::analysis::query::QueryContext;
use crate::model::{Group, LaneId, RegionId, RegionRole, Result, RoleSet, Span, Time};
use crate::store::ProfileAccumulator;
use rustc_hash::FxHashSet;

/// A loop with fewer turns may be an occasional one around the real one, such as for output.
const MANY_TURNS: u64 = 10;
/// The calls of a loop's body fill this share of the longest stretch of repeated calls.
const BODY_SHARE_OF_RUN: f64 = 0.9;
/// They also fill this share of the time over which they themselves are spread.
const BODY_SHARE_OF_OWN_RANGE: f64 = 0.8;
/// Any other marker must be spread over one part in this many of that longest stretch.
const MIN_SPREAD_DIVISOR: i64 = 4;
/// The calls that synchronise all ranks or threads, and so end an iteration on all at once.
const SYNCHRONISING: RoleSet =
    RoleSet::of(&[RegionRole::AllToAllCollective, RegionRole::Fence, RegionRole::ThreadBarrier]);

/// An iteration ends with every `calls_per_turn`-th call of `region`.
#[derive(Clone, Copy)]
pub(super) struct LoopMarker {
    pub region: RegionId,
    pub calls_per_turn: usize,
    /// Whether each call is a whole iteration, and does not only end one.
    pub is_loop_body: bool,
    /// If turns can have extra calls, one ends only where at least this much work follows.
    pub min_work_ns: Option<i64>,
}

impl LoopMarker {
    pub fn body(region: RegionId) -> LoopMarker {
        LoopMarker { is_loop_body: true, ..LoopMarker::every(1, region) }
    }

    pub fn every(calls_per_turn: usize, region: RegionId) -> LoopMarker {
        LoopMarker { region, calls_per_turn, is_loop_body: false, min_work_ns: None }
    }
}

pub(super) fn detect_marker(context: &QueryContext, lane: LaneId) -> Result<Option<LoopMarker>> {
    // Receivers tell the phases of a halo exchange apart.
    let is_output = output_regions(context, lane)?;
    let marker = choose(context, &survey(context, lane, Signature::CallsAndReceivers)?, &is_output);
    let has_mpi = context.index.lane(lane).info().mpi_ns > 0;
    if marker.is_some() || !has_mpi {
        return Ok(marker);
    }
    // The receivers may change from turn to turn, and then the calls alone must decide.
    Ok(choose(context, &survey(context, lane, Signature::Calls)?, &is_output))
}

/// Flags the regions that seem to serve output: by their role, or because another rank, which
/// otherwise does the same, never calls them.
fn output_regions(context: &QueryContext, lane: LaneId) -> Result<Vec<bool>> {
    let index = context.index;
    let mut is_output = Vec::from_iter(index.roles.iter().map(|&role| is_for_output(role)));
    let lanes = index.definitions.drawn_lanes().iter();
    let others =
        lanes.filter(|&other| other != lane && index.definitions.main_thread(other) == other);
    let Some(other) = others.max_by_key(|&other| index.lane(other).info().events) else {
        return Ok(is_output);
    };
    let mut profile = ProfileAccumulator::new(index.roles.len());
    index.lane(other).tally(Span::ALL, &mut profile)?;
    let called: FxHashSet<RegionId> = profile.totals().map(|(region, _)| region).collect();
    for (region, is_output) in (0..).map(RegionId).zip(&mut is_output) {
        *is_output |= !called.contains(&region);
    }
    Ok(is_output)
}

struct Candidate {
    marker: LoopMarker,
    turns: u64,
    last_exit: Time,
}

/// Decides how many turns the main loop has, and then which region marks them best.
fn choose(
    context: &QueryContext,
    surveys: &[RegionSurvey],
    is_output: &[bool],
) -> Option<LoopMarker> {
    let mut candidates = candidates(context, surveys);
    // A checkpoint every few steps is no step.
    let is_of_step = |candidate: &Candidate| !is_output[candidate.marker.region.index()];
    let step_turns =
        candidates.iter().filter(|candidate| is_of_step(candidate)).map(|step| step.turns);
    if let Some(steps) = step_turns.filter(|&turns| turns >= MANY_TURNS).min() {
        candidates.retain(|candidate| is_of_step(candidate) || 2 * candidate.turns > steps);
    }
    let turns = turns_of_main_loop(&candidates)?;
    let tolerance = 1 + turns / 100;
    let of_main_loop =
        candidates.iter().filter(|candidate| candidate.turns.abs_diff(turns) <= tolerance);
    let best = of_main_loop.max_by_key(|Candidate { marker, last_exit, .. }| {
        let synchronises = SYNCHRONISING.contains(context.index.roles[marker.region.index()]);
        (marker.is_loop_body, marker.calls_per_turn == 1, synchronises, *last_exit)
    })?;
    Some(refined(best.marker, &surveys[best.marker.region.index()]))
}

/// An exchange before a step's work and one after it can have the same calls and receivers. They
/// are one turn if their sizes differ, and only one of them is followed by work.
fn refined(mut marker: LoopMarker, survey: &RegionSurvey) -> LoopMarker {
    if marker.is_loop_body {
        return marker;
    }
    if let Some(calls) = calls_per_turn(survey, |sample| sample.sized_signature)
        && calls.is_multiple_of(marker.calls_per_turn)
        && main_work(&survey.samples, calls).is_some()
    {
        marker.calls_per_turn = calls;
    }
    let work = main_work(&survey.samples, marker.calls_per_turn);
    marker.min_work_ns = work.filter(|work| work.drifts).map(|work| work.min_ns);
    marker
}

/// Returns the regions that could mark a loop.
fn candidates(context: &QueryContext, surveys: &[RegionSurvey]) -> Vec<Candidate> {
    let repeated: Vec<(RegionId, &RegionSurvey)> =
        (0..).map(RegionId).zip(surveys).filter(|(_, survey)| survey.calls >= MIN_TURNS).collect();
    let longest_spread_ns = repeated.iter().map(|(_, survey)| spread_ns(survey)).max().unwrap_or(0);

    let mut candidates = Vec::new();
    for (region, survey) in repeated {
        let is_mpi = context.index.groups[region.index()] == Group::Mpi;
        let marker = if !is_mpi && fills_the_run(survey, longest_spread_ns) {
            LoopMarker::body(region)
        } else if spread_ns(survey) >= longest_spread_ns / MIN_SPREAD_DIVISOR
            && let Some(calls_per_turn) = calls_per_turn(survey, |sample| sample.signature)
        {
            LoopMarker::every(calls_per_turn, region)
        } else {
            continue;
        };
        let turns = survey.calls / marker.calls_per_turn as u64;
        candidates.push(Candidate { marker, turns, last_exit: survey.exits.end });
    }
    candidates
}

/// Returns the time over which a region's calls are spread. The longest gap is left out, because
/// some calls at the start and one at the end do not make a loop.
fn spread_ns(survey: &RegionSurvey) -> i64 {
    survey.exits.ns() - survey.longest_gap_ns
}

fn fills_the_run(survey: &RegionSurvey, longest_spread_ns: i64) -> bool {
    // The range from the first exit to the last lacks one turn.
    let own_range_ns = survey.exits.ns() as f64 * survey.calls as f64 / (survey.calls - 1) as f64;
    let inclusive_ns = survey.inclusive_ns as f64;
    inclusive_ns >= BODY_SHARE_OF_RUN * longest_spread_ns as f64
        && inclusive_ns >= BODY_SHARE_OF_OWN_RANGE * own_range_ns
}

/// The main loop is the outermost that has a body, or else the outermost with many turns, or else
/// the one with the most turns.
fn turns_of_main_loop(candidates: &[Candidate]) -> Option<u64> {
    let bodies = candidates.iter().filter(|candidate| candidate.marker.is_loop_body);
    if let Some(turns) = bodies.map(|candidate| candidate.turns).min() {
        return Some(turns);
    }
    let all_turns = candidates.iter().map(|candidate| candidate.turns);
    all_turns.clone().filter(|&turns| turns >= MANY_TURNS).min().or(all_turns.max())
}
