//! Decides what becomes of the Enter and Leave records of one process that do not nest.

use super::lane_survey::{CallRecord, LaneSurvey};
use crate::model::RegionId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

/// What the reader does with an Enter or a Leave, in place of the usual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exception {
    /// It belongs to a call on an extra lane.
    Moved,
    /// It is a Leave whose Enter follows at the same instant.
    EarlyLeave,
    /// It is the Enter of such a call.
    LateEnter,
    /// It is a Leave that ends nothing.
    Stray,
}

/// A call on an extra lane. Its timestamps are as the files have them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MovedCall {
    pub start: u64,
    pub end: u64,
    pub region: RegionId,
}

/// How the calls of one location are read.
#[derive(Default)]
pub(crate) struct LanePlan {
    /// By the record's position among the location's events, from 1.
    pub exceptions: BTreeMap<u64, Exception>,
    /// The calls of each extra lane, in the order of time. Those of one lane do not overlap.
    pub extra_lanes: Vec<Vec<MovedCall>>,
}

/// A record, with the position of its location among those of the process.
#[derive(Clone, Copy)]
struct PlacedRecord {
    location: usize,
    record: CallRecord,
}

/// Returns a plan for each of the surveys, which are those of one process.
pub(super) fn plan_process(surveys: &[LaneSurvey]) -> Vec<LanePlan> {
    let mut moved = calls_that_change_thread(surveys);
    for (location, survey) in surveys.iter().enumerate() {
        let place = |record| PlacedRecord { location, record };
        moved.extend(survey.crossing.iter().map(|call| call.map(place)));
    }

    let mut plans: Vec<LanePlan> = surveys.iter().map(|_| LanePlan::default()).collect();
    let mut moved_calls = vec![Vec::new(); surveys.len()];
    for [enter, leave] in moved {
        plans[enter.location].exceptions.insert(enter.record.number, Exception::Moved);
        plans[leave.location].exceptions.insert(leave.record.number, Exception::Moved);
        moved_calls[enter.location].push(MovedCall {
            start: enter.record.timestamp,
            end: leave.record.timestamp,
            region: enter.record.region,
        });
    }
    for ((plan, survey), calls) in plans.iter_mut().zip(surveys).zip(moved_calls) {
        for [enter, leave] in &survey.reversed {
            plan.exceptions.insert(enter.number, Exception::LateEnter);
            plan.exceptions.insert(leave.number, Exception::EarlyLeave);
        }
        mark_stray_leaves(survey, &mut plan.exceptions);
        plan.extra_lanes = spread_over_lanes(calls);
    }
    plans
}

/// Pairs each Leave that has no Enter with the oldest call of its region that another thread has
/// begun, and never leaves.
fn calls_that_change_thread(surveys: &[LaneSurvey]) -> Vec<[PlacedRecord; 2]> {
    let mut enters = Vec::new();
    let mut leaves = Vec::new();
    for (location, survey) in surveys.iter().enumerate() {
        let place = |record| PlacedRecord { location, record };
        enters.extend(survey.lone_enters().map(place));
        leaves.extend(survey.lone_leaves.iter().map(|lone| place(lone.leave)));
    }
    let order =
        |placed: &PlacedRecord| (placed.record.timestamp, placed.location, placed.record.number);
    enters.sort_by_key(order);
    leaves.sort_by_key(order);

    let mut enters_by_region: FxHashMap<RegionId, VecDeque<PlacedRecord>> = FxHashMap::default();
    for enter in enters {
        enters_by_region.entry(enter.record.region).or_default().push_back(enter);
    }
    let mut calls = Vec::new();
    for leave in leaves {
        let is_earlier =
            |enter: &mut PlacedRecord| enter.record.timestamp <= leave.record.timestamp;
        let enters = enters_by_region.get_mut(&leave.record.region);
        if let Some(enter) = enters.and_then(|enters| enters.pop_front_if(is_earlier)) {
            calls.push([enter, leave]);
        }
    }
    calls
}

/// A Leave of a region that is not open ends the innermost call, but only if nothing else does.
fn mark_stray_leaves(survey: &LaneSurvey, exceptions: &mut BTreeMap<u64, Exception>) {
    let lone_enters = survey.lone_enters().map(|enter| enter.number);
    let never_left: FxHashSet<u64> =
        lone_enters.filter(|number| !exceptions.contains_key(number)).collect();
    for lone in &survey.lone_leaves {
        if lone.innermost.is_some_and(|enter| !never_left.contains(&enter)) {
            exceptions.entry(lone.leave.number).or_insert(Exception::Stray);
        }
    }
}

/// Puts each call on the first lane that is free. That needs the fewest lanes (greedy colouring of
/// an interval graph).
fn spread_over_lanes(mut calls: Vec<MovedCall>) -> Vec<Vec<MovedCall>> {
    calls.sort();
    let mut lanes: Vec<Vec<MovedCall>> = Vec::new();
    let mut busy_until: BinaryHeap<Reverse<(u64, usize)>> = BinaryHeap::new();
    let mut free = BinaryHeap::new();
    for call in calls {
        while let Some(&Reverse((end, lane))) = busy_until.peek()
            && end <= call.start
        {
            busy_until.pop();
            free.push(Reverse(lane));
        }
        let lane = free.pop().map_or(lanes.len(), |Reverse(lane)| lane);
        if lane == lanes.len() {
            lanes.push(Vec::new());
        }
        lanes[lane].push(call);
        busy_until.push(Reverse((call.end, lane)));
    }
    lanes
}
