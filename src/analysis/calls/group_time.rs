//! The inclusive time of each group of regions: the time in which any of its calls is open.
//!
//! The calls of a group nest, so this cannot be added up from the totals of its regions.

use crate::analysis::query::{QueryContext, TimeSlices};
use crate::model::{Group, LaneId, RegionId, Result, Time};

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
    let per_thread = context.fold_lanes(GroupTimes::default, |times, lane, slices| {
        add_lane(context, &groups, lane, slices, times)
    })?;
    Ok(std::array::from_fn(|group| per_thread.iter().map(|times| times[group]).sum()))
}

fn add_lane(
    context: &QueryContext,
    groups: &[Group],
    lane: LaneId,
    slices: TimeSlices,
    times: &mut GroupTimes,
) -> Result<()> {
    let span = context.clipped_span();
    let mut replay = context.index.lane(lane).replay();
    let mut open_by_group = [OpenCalls { count: 0, since: span.start }; GROUP_COUNT];
    for region in replay.seek(span.start, &mut |_| {})? {
        open_by_group[groups[region.index()] as usize].count += 1;
    }
    for slice in slices {
        replay.advance(slice?.end, &mut |_| {}, |events| {
            for event in events {
                let group = groups[event.region().index()] as usize;
                let open = &mut open_by_group[group];
                times[group] += open.ns_until(event.time);
                open.since = event.time;
                open.count =
                    if event.enters() { open.count + 1 } else { open.count.saturating_sub(1) };
            }
        })?;
    }
    for (ns, open) in times.iter_mut().zip(open_by_group) {
        *ns += open.ns_until(span.end);
    }
    Ok(())
}
