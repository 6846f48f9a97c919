//! Fits a line to every clock, so that each cause precedes its effect.
//!
//! `place_clocks` makes a first fit, and `relax` improves one. In a constraint, the first reading
//! is the cause and the second is the effect.

use super::line::{Line, MARGIN_NS, MAX_DRIFT, recorded_lines, slack_ns};
use super::line_bounds::{LineBounds, Point};
use super::readings::{Lifetime, Reading, ReadingPair};
use crate::model::{Cancel, Result};
use std::collections::VecDeque;

/// `relax` gives up after it has checked about this many constraints.
const MAX_CONSTRAINT_CHECKS: usize = 30_000_000;
const MIN_SWEEPS: usize = 20;
const MAX_SWEEPS: usize = 20_000;
/// Each correction overshoots by this factor, which converges in far fewer sweeps.
const OVER_RELAXATION: f64 = 1.5;

/// Fits one clock after another, each against those that were fitted before it.
///
/// The order is breadth first along the constraints, so that each clock has a fitted neighbour.
pub(super) fn place_clocks(
    lifetimes: &[Option<Lifetime>],
    constraints: &[ReadingPair],
    joint_exits: &[ReadingPair],
    fit_one: fn(&LineBounds, Line) -> Line,
) -> Vec<Line> {
    let clock_count = lifetimes.len();
    let constraints_by_clock = group_by_clock(constraints, clock_count);
    let joint_exits_by_clock = group_by_clock(joint_exits, clock_count);
    let mut lines = recorded_lines(lifetimes);
    let mut is_placed = vec![false; clock_count];
    for clock in breadth_first_order(&constraints_by_clock) {
        let point_of = |pair: &ReadingPair| {
            let (own, other) = pair.own_and_other(clock);
            if !is_placed[other.clock] {
                return None;
            }
            let true_time = lines[other.clock].true_time(other.ns);
            Some(Point { reading_ns: own.ns as f64, true_time })
        };
        let near = joint_exits_by_clock[clock].iter().copied().filter_map(point_of).collect();
        let mut bounds = LineBounds { near, ..LineBounds::default() };
        for constraint in &constraints_by_clock[clock] {
            let Some(point) = point_of(constraint) else { continue };
            let is_cause = constraint.first.clock == clock;
            if is_cause {
                bounds.upper.push(point);
            } else {
                bounds.lower.push(point);
            }
        }
        lines[clock] = fit_one(&bounds, lines[clock]);
        is_placed[clock] = true;
    }
    lines
}

/// Lists each pair under both of its clocks.
fn group_by_clock(pairs: &[ReadingPair], clock_count: usize) -> Vec<Vec<&ReadingPair>> {
    let mut by_clock = vec![Vec::new(); clock_count];
    for pair in pairs {
        by_clock[pair.first.clock].push(pair);
        by_clock[pair.second.clock].push(pair);
    }
    by_clock
}

/// Returns all clocks. Each connected component is walked from its lowest clock.
fn breadth_first_order(pairs_by_clock: &[Vec<&ReadingPair>]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; pairs_by_clock.len()];
    for root in 0..pairs_by_clock.len() {
        if is_seen[root] {
            continue;
        }
        is_seen[root] = true;
        let mut queue = VecDeque::from([root]);
        while let Some(clock) = queue.pop_front() {
            order.push(clock);
            for pair in &pairs_by_clock[clock] {
                let (_, neighbour) = pair.own_and_other(clock);
                if !is_seen[neighbour.clock] {
                    is_seen[neighbour.clock] = true;
                    queue.push_back(neighbour.clock);
                }
            }
        }
    }
    order
}

/// Tells what a sweep of `relax` may change.
#[derive(Clone, Copy)]
enum Adjust {
    Offsets,
    OffsetsAndDrifts,
}

/// Solves the constraints "cause precedes effect" by the relaxation method for linear inequalities
/// (Agmon 1954; Motzkin and Schoenberg 1954), over-relaxed by 1.5.
///
/// The first tenth of the sweeps changes only offsets. It may stop unconverged.
pub(super) fn relax(
    lines: &mut [Line],
    constraints: &[ReadingPair],
    cancel: &Cancel,
) -> Result<()> {
    let sweeps = (MAX_CONSTRAINT_CHECKS / constraints.len().max(1)).clamp(MIN_SWEEPS, MAX_SWEEPS);
    let offset_sweeps = sweeps / 10;
    for sweep in 0..sweeps {
        cancel.check()?;
        let adjust = if sweep < offset_sweeps { Adjust::Offsets } else { Adjust::OffsetsAndDrifts };
        let mut has_converged = true;
        for constraint in constraints {
            let slack = slack_ns(lines, constraint);
            if slack < MARGIN_NS {
                has_converged = false;
                project(lines, constraint, 2.0 * MARGIN_NS - slack, adjust);
            }
        }
        if has_converged {
            break;
        }
    }
    Ok(())
}

/// Moves the two lines of a constraint apart, in the direction that gains `missing_ns` of slack
/// with the least change.
fn project(lines: &mut [Line], constraint: &ReadingPair, missing_ns: f64, adjust: Adjust) {
    let ReadingPair { first: cause, second: effect } = *constraint;
    // A line tilts about its middle, so the lever of a reading runs from -1 at the start of the
    // line to 1 at its end.
    let lever_of = |reading: Reading| match adjust {
        Adjust::Offsets => 0.0,
        Adjust::OffsetsAndDrifts => 2.0 * reading.ns as f64 / lines[reading.clock].length - 1.0,
    };
    let cause_lever = lever_of(cause);
    let effect_lever = lever_of(effect);
    let squared_norm = 2.0 + cause_lever.powi(2) + effect_lever.powi(2);
    let shift_ns = OVER_RELAXATION * missing_ns / squared_norm;
    shift_and_tilt(&mut lines[cause.clock], -shift_ns, cause_lever);
    shift_and_tilt(&mut lines[effect.clock], shift_ns, effect_lever);
}

/// Moves the middle of a line by `shift_ns`, and its end by a further `shift_ns * lever`.
fn shift_and_tilt(line: &mut Line, shift_ns: f64, lever: f64) {
    let drift = (line.drift + 2.0 * shift_ns * lever / line.length).clamp(-MAX_DRIFT, MAX_DRIFT);
    line.start += shift_ns - (drift - line.drift) * line.length / 2.0;
    line.drift = drift;
}
