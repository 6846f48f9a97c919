//! Wait at OpenMP Barrier: each thread waits until the last has come, and all tasks are done.
//!
//! No record joins the calls of a thread barrier. So calls of the same region and process that are
//! all open at the same time count as one barrier.

use super::sync_calls::BarrierMember;
use crate::analysis::waits::detect::collector::{Collector, SyncPoint};
use crate::analysis::waits::detect::dependency::{Arrival, Blocked, Dependency};
use crate::model::{Span, Time, WaitKind};

/// Adds the waits in the barriers that some thread leaves before `slice_end`. Returns the members
/// of those barriers that leave later.
pub(super) fn find(
    mut members: Vec<BarrierMember>,
    slice_end: Time,
    collector: &mut impl Collector,
) -> Vec<BarrierMember> {
    // The members of each lane are in order already, which a stable sort makes use of.
    members.sort_by_key(|member| (member.call.region, member.call.start));
    let mut still_inside = Vec::new();
    let mut remaining = &members[..];
    while !remaining.is_empty() {
        let (barrier, later) = remaining.split_at(size_of_first_barrier(remaining));
        remaining = later;
        if barrier.iter().any(|member| member.call.end < slice_end) {
            add_waits(barrier, collector);
            still_inside.extend(barrier.iter().filter(|member| member.call.end >= slice_end));
        }
    }
    still_inside
}

/// A call belongs to the next barrier if a member has left already, or if its thread is a member.
fn size_of_first_barrier(members: &[BarrierMember]) -> usize {
    let first = members[0].call;
    let mut first_exit = first.end;
    for (position, member) in members.iter().enumerate().skip(1) {
        let is_member = || members[..position].iter().any(|other| other.lane == member.lane);
        let start = member.call.start;
        let is_later = start > first_exit || (start == first_exit && is_member());
        if member.call.region != first.region || is_later {
            return position;
        }
        first_exit = first_exit.min(member.call.end);
    }
    members.len()
}

fn add_waits<C: Collector>(barrier: &[BarrierMember], collector: &mut C) {
    // A thread can pick up a task of the next round before it has left. The others do not need that.
    let first_exit = barrier.iter().map(|member| member.call.end).min().unwrap_or_default();
    let latest_arrival = if C::WANTS_ALL { first_exit } else { Time::MAX };
    let arrivals = barrier.iter().map(|member| Arrival {
        time: member.idle_since.min(latest_arrival),
        lane: member.lane,
        enter_index: Some(member.call.enter_index),
    });
    let Some(last) = arrivals.clone().max().filter(|_| barrier.len() > 1) else { return };
    let meeting = collector.add_meeting(arrivals);
    for member in barrier {
        let span = Span::new(member.idle_since, member.call.end);
        let blocked = Blocked { lane: member.lane, call: Some(member.call), span };
        collector.add(Dependency::new(WaitKind::ThreadBarrier, blocked, last).among(meeting));
        collector.add_sync_point(member.lane, SyncPoint::at(last.time));
    }
}
