//! Describes a repair of the clocks to the user.

use super::evidence::Violations;
use super::readings::Lifetime;
use crate::model::{ClockCorrection, Definitions, Rank, units};

/// The offset that a repair gives to one clock.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Shift {
    ns: i64,
    owner: Rank,
}

/// Returns a sentence that says which clock is furthest off, by how much, and how that is known.
pub(super) fn describe_repair(
    definitions: &Definitions,
    clocks: &[ClockCorrection],
    lifetimes: &[Option<Lifetime>],
    recorded: Violations,
) -> String {
    let mut shifts = Vec::new();
    let mut max_drift_ns = 0;
    for (owner, (clock, lifetime)) in clocks.iter().zip(lifetimes).enumerate() {
        let Some(lifetime) = lifetime else { continue };
        shifts.push(Shift { ns: clock.shift_ns, owner: Rank(owner as u32) });
        let repaired_ns = clock.repaired(lifetime.last) - clock.repaired(lifetime.first);
        max_drift_ns = max_drift_ns.max((repaired_ns - lifetime.ns()).abs());
    }
    shifts.sort();
    let median_ns = shifts.get(shifts.len() / 2).map_or(0, |shift| shift.ns);
    let distance_ns = |shift: &Shift| (shift.ns - median_ns).abs();
    let furthest = shifts.iter().copied().max_by_key(distance_ns).unwrap_or_default();

    let name = clock_name(definitions, furthest.owner);
    let distance = units::duration(distance_ns(&furthest));
    let direction = if furthest.ns < median_ns { "ahead of" } else { "behind" };
    let reference = if shifts.len() > 2 { "the median clock" } else { "the other clock" };
    let drift = if max_drift_ns > 0 {
        format!(", and clocks drift by up to {}", units::duration(max_drift_ns))
    } else {
        String::new()
    };
    let sources = describe_sources(recorded);
    format!("{name} is {distance} {direction} {reference}{drift}, judging by {sources}.")
}

/// Names a clock after its node if several processes share it, and else after its process.
fn clock_name(definitions: &Definitions, owner: Rank) -> &str {
    let user_count = definitions.clock_owners.iter().filter(|&&other| other == owner).count();
    let first_lane = definitions.processes[owner.index()].lanes.first();
    if user_count > 1
        && let Some(node) = definitions.nodes.iter().find(|node| node.lanes.contains(first_lane))
    {
        return &node.name;
    }
    definitions.process_name(owner)
}

/// Returns text such as "3 collectives and 120 messages".
fn describe_sources(recorded: Violations) -> String {
    let mut sources = Vec::new();
    if recorded.collectives.total > 0 {
        sources.push(units::counted(recorded.collectives.total, "collective"));
    }
    if recorded.messages.total > 0 {
        sources.push(units::counted(recorded.messages.total, "message"));
    }
    if !recorded.need_repair() && recorded.inferred_messages.total > 0 {
        sources.push(units::counted(recorded.inferred_messages.total, "guessed receive"));
    }
    sources.join(" and ")
}
