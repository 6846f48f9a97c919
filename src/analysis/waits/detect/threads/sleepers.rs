//! The waits in a join and on a condition variable. The partner is taken to be the last thread of
//! the process that ends, or that signals, before the call returns.

use crate::analysis::waits::detect::collector::Collector;
use crate::analysis::waits::detect::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{LaneId, LaneKind, Lanes, RegionRole, RoleSet, Time, WaitKind};
use crate::store::Index;

const ROLES: RoleSet =
    RoleSet::of(&[RegionRole::Join, RegionRole::ConditionWait, RegionRole::ConditionSignal]);

/// The sleeping threads of one process.
pub(super) struct Sleepers {
    /// The lanes that sleep or signal.
    lanes: Vec<LaneId>,
    /// The last event of each thread, in time order.
    thread_ends: Vec<(Time, LaneId)>,
    /// How many of those have ended before some join has returned.
    joined_count: usize,
    /// The signals in the slice and the last one before it, in time order.
    signals: Vec<(Time, LaneId)>,
    /// The calls that have been entered, and have not ended in an earlier slice.
    sleeping: Vec<(WaitKind, Blocked)>,
}

impl Sleepers {
    pub fn new(index: &Index, lanes: Lanes) -> Sleepers {
        let mut thread_ends = Vec::new();
        for lane in lanes.iter() {
            if index.definitions.lane(lane).kind == LaneKind::Thread
                && let Some((_, last_event)) = index.lane(lane).info().lifetime
            {
                thread_ends.push((last_event, lane));
            }
        }
        thread_ends.sort();
        let lanes = lanes.iter().filter(|&lane| index.lane(lane).usage().roles.overlaps(ROLES));
        Sleepers {
            lanes: lanes.collect(),
            thread_ends,
            joined_count: 0,
            signals: Vec::new(),
            sleeping: Vec::new(),
        }
    }

    pub fn find<C: Collector>(&mut self, slice: &TimeSlice, collector: &mut C) {
        self.scan(slice);
        let has_ended = |(_, blocked): &mut (WaitKind, Blocked)| blocked.span.end < slice.span.end;
        for (kind, blocked) in self.sleeping.extract_if(.., has_ended) {
            let wakers = if kind == WaitKind::Join { &self.thread_ends } else { &self.signals };
            let count = wakers.partition_point(|&(time, _)| time <= blocked.span.end);
            let waker =
                wakers[..count].iter().rev().take(2).find(|(_, lane)| *lane != blocked.lane);
            if let Some(&(time, partner)) = waker {
                collector
                    .add(Dependency::new(kind, blocked, Arrival::at(partner, time)).inferred());
            }
            // Which thread a join is for is not recorded, so in a replay it needs all that have
            // ended since the join before it.
            if C::WANTS_ALL && kind == WaitKind::Join && count > self.joined_count {
                for &(time, partner) in &self.thread_ends[self.joined_count..count] {
                    collector.add(Dependency::new(kind, blocked, Arrival::at(partner, time)));
                }
                self.joined_count = count;
            }
        }
    }

    fn scan(&mut self, slice: &TimeSlice) {
        self.signals.drain(..self.signals.len().saturating_sub(1));
        for &lane in &self.lanes {
            slice.for_each_event(lane, |event, position| {
                let role = slice.role(event.region());
                if !event.enters() || !ROLES.contains(role) {
                    return;
                }
                if role == RegionRole::ConditionSignal {
                    self.signals.push((event.time, lane));
                } else if let Some(call) = slice.call_at(position) {
                    let is_join = role == RegionRole::Join;
                    let kind = if is_join { WaitKind::Join } else { WaitKind::Condition };
                    self.sleeping.push((kind, Blocked::in_call(lane, call)));
                }
            });
        }
        self.signals.sort();
    }
}
