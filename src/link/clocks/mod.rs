//! Finds an offset and a drift for each clock, such that no effect precedes its cause.
//!
//! A trace has too many constraints to hold. So each pass over it gathers those that are tightest
//! under the latest fit, and the next fit must meet these as well.

mod evidence;
mod fit;

use crate::model::{Cancel, Clock, Definitions, Rank, Repair, Result, Time, units};
use crate::store::{Index, LinkIndex};
use evidence::{Evidence, Tally};
use fit::Line;

const PASSES: usize = 8;

/// The first and the last time that a clock has stamped.
type Life = Option<(Time, Time)>;

/// `None` if the clocks are sound, or if no offsets and drifts explain what is wrong.
pub(crate) fn estimate(
    index: &Index,
    links: &LinkIndex,
    cancel: &Cancel,
) -> Result<Option<Repair>> {
    let (definitions, owners) = (&*index.definitions, &index.definitions.clock_owners);
    if owners.is_empty() || (links.counts.backwards == 0 && !links.has_early_exit) {
        return Ok(None);
    }
    let mut lives: Vec<Life> = vec![None; owners.len()];
    for (lane, info) in definitions.lanes.iter().zip(index.lane_infos()) {
        let life = &mut lives[owners[lane.rank.index()].index()];
        *life =
            life.iter().copied().chain(info.lifetime).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
    let mut lines: Vec<Line> =
        lives.iter().map(|life| Line::as_recorded(life.unwrap_or_default())).collect();
    let mut evidence = Evidence::new(index, links, &lives);
    let recorded = evidence.gather(&clocks(&lines, &lives), cancel)?;
    if !recorded.is_broken() {
        return Ok(None);
    }
    // A repair must halve the time that runs backwards, and break no more than it mends.
    let (mut best, mut to_beat) = (None, recorded.backwards_ns / 2);
    for pass in 0..PASSES {
        // The first pass cannot tell who is last into a collective, so the second starts afresh.
        if pass < 2 {
            lines = fit::place(&lives, &evidence.orders, &evidence.meetings);
        } else {
            fit::relax(&mut lines, &evidence.orders, cancel)?;
        }
        let left = evidence.gather(&clocks(&lines, &lives), cancel)?;
        if left.backwards_ns <= to_beat && left.faults() <= recorded.faults() {
            (best, to_beat) = (Some((lines.clone(), left)), left.backwards_ns);
        }
        if left.faults() == 0 {
            break;
        }
    }
    let Some((lines, left)) = best else { return Ok(None) };
    let clocks = clocks(&heed_guesses(&mut evidence, lines, left, &lives, cancel)?, &lives);
    Ok(Some(Repair {
        finding: finding(definitions, &clocks, &lives, recorded),
        clocks: owners.iter().map(|owner| clocks[owner.index()]).collect(),
        is_applied: false,
    }))
}

/// Puts guessed messages in order, within the room that the recorded ones leave.
fn heed_guesses(
    evidence: &mut Evidence,
    lines: Vec<Line>,
    before: Tally,
    lives: &[Life],
    cancel: &Cancel,
) -> Result<Vec<Line>> {
    if before.broken_guesses == 0 {
        return Ok(lines);
    }
    evidence.heeds_guesses = true;
    evidence.gather(&clocks(&lines, lives), cancel)?;
    let mut moved = lines.clone();
    fit::relax(&mut moved, &evidence.orders, cancel)?;
    let after = evidence.gather(&clocks(&moved, lives), cancel)?;
    let is_better =
        after.broken_guesses < before.broken_guesses && after.faults() <= before.faults();
    Ok(if is_better { moved } else { lines })
}

/// The first event stays at zero.
fn clocks(lines: &[Line], lives: &[Life]) -> Vec<Clock> {
    let starts = lines.iter().zip(lives).filter(|(_, life)| life.is_some());
    let zero = starts.map(|(line, _)| line.start.round() as i64).min().unwrap_or_default();
    let clock = |(line, life): (&Line, &Life)| match *life {
        Some((origin, _)) => Clock {
            origin,
            shift_ns: line.start.round() as i64 - zero - origin.0,
            drift: line.drift,
        },
        None => Clock::default(),
    };
    lines.iter().zip(lives).map(clock).collect()
}

fn finding(definitions: &Definitions, clocks: &[Clock], lives: &[Life], tally: Tally) -> String {
    let (mut shifts, mut drift_ns) = (Vec::new(), 0);
    for ((rank, clock), life) in (0..).map(Rank).zip(clocks).zip(lives) {
        if let Some((first, last)) = *life {
            shifts.push((clock.shift_ns, rank));
            drift_ns =
                drift_ns.max((clock.repaired(last) - clock.repaired(first) - (last - first)).abs());
        }
    }
    shifts.sort();
    let median = shifts.get(shifts.len() / 2).map_or(0, |(shift, _)| *shift);
    let furthest = shifts.iter().max_by_key(|(shift, _)| (shift - median).abs());
    let (shift, rank) = furthest.copied().unwrap_or_default();
    let is_shared = definitions.clock_owners.iter().filter(|owner| **owner == rank).count() > 1;
    let first_lane = definitions.processes[rank.index()].lanes.first();
    let node = definitions.nodes.iter().find(|node| is_shared && node.lanes.contains(first_lane));
    let name = node.map_or(definitions.process_name(rank), |node| &node.name);
    let direction = if shift < median { "ahead of" } else { "behind" };
    let others = if shifts.len() > 2 { "the median clock" } else { "the other clock" };
    let drift = (drift_ns > 0)
        .then(|| format!(", and clocks drift by up to {}", units::duration(drift_ns)));
    let sources = [(tally.collectives.all, "collective"), (tally.messages.all, "message")];
    let sources: Vec<_> = sources
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|&(count, noun)| units::counted(count, noun))
        .collect();
    format!(
        "{name} is {} {direction} {others}{}, judging by {}.",
        units::duration((shift - median).abs()),
        drift.unwrap_or_default(),
        sources.join(" and ")
    )
}
