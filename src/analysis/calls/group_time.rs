//! The inclusive time of each group of regions: the time in which any of its calls is open.
//!
//! The calls of a group nest, so this cannot be added up from the totals of its regions.

use super::parts::{Part, parts_of_scope};
use crate::analysis::query::QueryContext;
use crate::model::{Group, RegionId, Result, Time};
use crate::store::IntervalProfile;

/// The groups of real regions, and `Group::Outside`.
const GROUP_COUNT: usize = Group::INSIDE.len() + 1;

/// Nanoseconds, indexed by `Group as usize`.
pub(super) type GroupTimes = [i128; GROUP_COUNT];

/// The open calls of one group on one lane.
#[derive(Clone, Copy)]
struct OpenCalls {
    count: u32,
    /// The time up to which the group has been counted.
    since: Time,
}

impl OpenCalls {
    fn ns_until(self, time: Time) -> i128 {
        if self.count > 0 { (time - self.since).into() } else { 0 }
    }
}

pub(super) fn inclusive_by_group(context: &QueryContext) -> Result<GroupTimes> {
    // A region that the filter leaves out counts for no group.
    let mut groups = context.index.groups.to_vec();
    for (region, group) in (0..).map(RegionId).zip(&mut groups) {
        if !context.scope.filter.has_region(region) {
            *group = Group::Outside;
        }
    }
    let parts = parts_of_scope(context)?;
    let per_thread = context.fold_items(&parts, GroupTimes::default, |times, part| {
        match part.stored {
            Some(stored) => add_paths(&stored.read(&context.index.segments)?, &groups, times),
            None => add_events(context, &groups, part, times)?,
        }
        Ok(())
    })?;
    Ok(std::array::from_fn(|group| per_thread.iter().map(|times| times[group]).sum()))
}

/// A path's exclusive time counts for each group that is on the path.
fn add_paths(profile: &IntervalProfile, groups: &[Group], times: &mut GroupTimes) {
    let mut groups_on_path = vec![[false; GROUP_COUNT]];
    for path in &profile.paths[1..] {
        let mut is_open = groups_on_path[path.parent as usize];
        is_open[groups[path.region.index()] as usize] = true;
        for (ns, _) in times.iter_mut().zip(is_open).filter(|(_, is_open)| *is_open) {
            *ns += i128::from(path.exclusive_ns);
        }
        groups_on_path.push(is_open);
    }
}

fn add_events(
    context: &QueryContext,
    groups: &[Group],
    part: &Part,
    times: &mut GroupTimes,
) -> Result<()> {
    let span = part.span;
    let mut replay = context.index.lane(part.lane).replay();
    let mut open_by_group = [OpenCalls { count: 0, since: span.start }; GROUP_COUNT];
    for region in replay.seek(span.start, &mut |_| {})? {
        open_by_group[groups[region.index()] as usize].count += 1;
    }
    replay.advance(span.end, &mut |_| {}, |events| {
        for event in events {
            let group = groups[event.region().index()] as usize;
            let open = &mut open_by_group[group];
            times[group] += open.ns_until(event.time);
            open.since = event.time;
            open.count = if event.enters() { open.count + 1 } else { open.count.saturating_sub(1) };
        }
    })?;
    for (ns, open) in times.iter_mut().zip(open_by_group) {
        *ns += open.ns_until(span.end);
    }
    Ok(())
}
