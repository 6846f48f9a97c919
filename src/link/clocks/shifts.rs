//! Finds the smallest shifts of the clocks with which each cause precedes its effect.
//!
//! With fixed drifts, the constraints are difference constraints, which the Bellman-Ford algorithm
//! solves (Cormen et al., Introduction to Algorithms, "Difference constraints and shortest paths").
//! One solution only sets clocks forward, and one only sets them back, each as little as it can.
//! Their mean is a solution too, and no other has a smaller largest shift.

use super::line::{Line, MARGIN_NS, slack_ns};
use super::readings::ReadingPair;
use crate::model::{Cancel, Result};

/// The search gives up after it has checked about this many constraints.
const MAX_CONSTRAINT_CHECKS: usize = 100_000_000;

/// The clock `later` must be shifted by at least `min_ns` more than the clock `earlier`.
struct Difference {
    earlier: usize,
    later: usize,
    min_ns: i64,
}

/// Returns the shifted lines, or `None` if no shifts meet all constraints.
pub(super) fn shifted(
    lines: &[Line],
    constraints: &[ReadingPair],
    cancel: &Cancel,
) -> Result<Option<Vec<Line>>> {
    // Without drift, nothing is rounded.
    let margin_ns = if lines.iter().any(|line| line.drift != 0.0) { MARGIN_NS } else { 0.0 };
    let difference_of = |constraint: &ReadingPair| Difference {
        earlier: constraint.first.clock,
        later: constraint.second.clock,
        min_ns: (margin_ns - slack_ns(lines, constraint)).ceil() as i64,
    };
    let mut differences: Vec<Difference> = constraints.iter().map(difference_of).collect();
    let Some(forward) = least_shifts(lines.len(), &differences, cancel)? else { return Ok(None) };
    for difference in &mut differences {
        std::mem::swap(&mut difference.earlier, &mut difference.later);
    }
    let Some(backward) = least_shifts(lines.len(), &differences, cancel)? else { return Ok(None) };

    let shifted_line = |(clock, line): (usize, &Line)| {
        let shift_ns = (forward[clock] - backward[clock]).div_euclid(2);
        Line { start: line.start + shift_ns as f64, ..*line }
    };
    Ok(Some(lines.iter().enumerate().map(shifted_line).collect()))
}

/// Returns the least shifts that are not negative.
fn least_shifts(
    clock_count: usize,
    differences: &[Difference],
    cancel: &Cancel,
) -> Result<Option<Vec<i64>>> {
    let mut shifts = vec![0_i64; clock_count];
    let sweeps = (clock_count + 1).min(MAX_CONSTRAINT_CHECKS / differences.len().max(1));
    for sweep in 0..sweeps {
        cancel.check()?;
        let mut has_changed = false;
        let mut apply = |difference: &Difference| {
            let needed_ns = shifts[difference.earlier].saturating_add(difference.min_ns);
            if needed_ns > shifts[difference.later] {
                shifts[difference.later] = needed_ns;
                has_changed = true;
            }
        };
        // The constraints are sorted by clock, so this passes along a ring in either direction.
        if sweep % 2 == 0 {
            differences.iter().for_each(&mut apply);
        } else {
            differences.iter().rev().for_each(&mut apply);
        }
        if !has_changed {
            return Ok(Some(shifts));
        }
    }
    Ok(None)
}
