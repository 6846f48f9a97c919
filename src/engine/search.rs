//! Finds the calls of some regions, however rare. Summaries hold only the dominant region, so this
//! reads the steps, where the stored totals say that there is something to find.

use super::tile::Grid;
use crate::model::{Call, Cancel, LaneId, Lanes, RegionId, Result, Span, Time};
use crate::store::{Index, Tally};
use rayon::prelude::*;
use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

pub(super) fn matches(
    index: &Index,
    regions: &[bool],
    grid: &Grid,
    cancel: &Cancel,
) -> Result<Vec<Vec<bool>>> {
    let row = |lanes: &Lanes| {
        let lit = RefCell::new(vec![false; grid.width()]);
        let light = |call: Call| {
            if regions[call.region.index()] {
                lit.borrow_mut()[grid.positions(call.start, (call.end + -1).max(call.start))]
                    .fill(true);
            }
        };
        let has_dark = |first, last| lit.borrow()[grid.positions(first, last)].contains(&false);
        for lane in lanes.iter().map(|lane| index.lane(lane)) {
            let stretches = lane.stretches_with(regions, grid.span())?;
            if let Some(hull) =
                stretches.first().zip(stretches.last()).map(|(a, b)| Span::new(a.start, b.end))
            {
                lane.long_calls(hull, 0, light)?;
            }
            for stretch in stretches {
                lane.short_calls_where(stretch, has_dark, cancel, light)?;
            }
        }
        Ok(lit.into_inner())
    };
    grid.rows.par_iter().map(row).collect()
}

/// Calls are in the order of their starts, then of their lanes.
pub(super) fn find(
    index: &Index,
    (regions, lanes): (&[bool], &[LaneId]),
    (from, forward): ((Time, LaneId, u64), bool),
    cancel: &Cancel,
) -> Result<Option<(LaneId, Call)>> {
    let best: Mutex<Option<(LaneId, Call)>> = Mutex::new(None);
    let lock = || best.lock().unwrap_or_else(PoisonError::into_inner);
    let is_before = |a, b| if forward { a < b } else { a > b };
    // What is left to search: from the start to the best so far.
    let left = || {
        let limit =
            lock().map_or(if forward { Time::MAX } else { Time::ZERO }, |(_, call)| call.start);
        Span::through(from.0.max(Time::ZERO), limit)
    };
    lanes.par_iter().try_for_each(|&id| {
        let lane = index.lane(id);
        let mut stretches = lane.stretches_with(regions, left())?;
        if !forward {
            stretches.reverse();
        }
        for stretch in stretches {
            let stretch = stretch.intersect(left());
            if stretch.is_empty() {
                break;
            }
            lane.calls(stretch, cancel, |call| {
                let key = (call.start, id, call.step);
                if regions[call.region.index()] && is_before(from, key) {
                    let best = &mut *lock();
                    if best.is_none_or(|(lane, best)| is_before(key, (best.start, lane, best.step)))
                    {
                        *best = Some((id, call));
                    }
                }
            })?;
        }
        Ok(())
    })?;
    Ok(*lock())
}

/// How many calls of a region start on a lane before `time`.
fn count_before(index: &Index, (lane, region): (LaneId, RegionId), time: Time) -> Result<u64> {
    let mut tally = Tally::new(index.groups.len());
    index.lane(lane).tally(Span::new(Time::ZERO, time), &mut tally)?;
    Ok(tally
        .totals()
        .find(|(other, _)| *other == region)
        .map_or(0, |(_, total)| total.calls as u64))
}

/// Those that start at `time`, in order.
fn starting(
    index: &Index,
    (lane, region): (LaneId, RegionId),
    time: Time,
    cancel: &Cancel,
) -> Result<Vec<Call>> {
    let mut calls = Vec::new();
    index.lane(lane).calls(Span::through(time, time), cancel, |call| {
        calls.extend((call.region == region && call.start == time).then_some(call))
    })?;
    calls.sort_by_key(|call| call.step);
    Ok(calls)
}

/// How many calls of its region come before a call on its lane.
pub(super) fn ordinal(index: &Index, lane: LaneId, call: Call, cancel: &Cancel) -> Result<u64> {
    let at_once = starting(index, (lane, call.region), call.start, cancel)?
        .partition_point(|other| other.step < call.step);
    Ok(count_before(index, (lane, call.region), call.start)? + at_once as u64)
}

pub(super) fn nth(
    index: &Index,
    place: (LaneId, RegionId),
    position: u64,
    cancel: &Cancel,
) -> Result<Option<Call>> {
    let (mut low, mut high) = (0, index.end().0 + 1);
    while high - low > 1 {
        cancel.check()?;
        let middle = low.midpoint(high);
        *(if count_before(index, place, Time(middle))? <= position {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    let skipped = position.saturating_sub(count_before(index, place, Time(low))?);
    Ok(starting(index, place, Time(low), cancel)?.get(skipped as usize).copied())
}
