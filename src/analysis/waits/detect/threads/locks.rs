//! The waits for a critical section, a lock or a mutex. A thread waits from the entry of the call
//! that takes the lock until the thread before it lets go.

use crate::analysis::waits::detect::collector::{Collector, Hold};
use crate::analysis::waits::detect::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{
    AsyncSlice, AsyncSliceFamily, AsyncSliceKind, Rank, RegionRole, Result, Span, Time, WaitKind,
};

/// For each wait, at most this many of the holds during it are examined, the latest first.
const MAX_HOLDS_EXAMINED: usize = 64;

/// Orders the holds of each lock by the time at which it is taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HoldKey {
    rank: Rank,
    lock: u32,
    acquired: Time,
    /// The place in the order of holders, as recorded.
    number: u64,
}

/// `bands` are the holds that touch the slice.
pub(super) fn find<C: Collector>(slice: &TimeSlice, mut bands: Vec<AsyncSlice>) -> Result<C> {
    let key_of = |band: &AsyncSlice| HoldKey {
        rank: slice.definitions().lane(band.lane()).rank,
        lock: band.subject,
        acquired: band.endpoint.start.time,
        number: band.number,
    };
    let requests: Vec<(HoldKey, Blocked)> =
        bands.iter().filter_map(|band| Some((key_of(band), request_of(slice, band)?))).collect();
    let first_request = requests.iter().map(|(_, blocked)| blocked.span.start).min();
    if let Some(start) = first_request.filter(|&start| start < slice.span.start) {
        let is_earlier_hold = |band: &AsyncSlice| {
            band.kind == AsyncSliceKind::ThreadLock && band.endpoint.finish.time < slice.span.start
        };
        let before = Span::new(start, slice.span.start);
        bands.extend(slice.context.async_slices(
            AsyncSliceFamily::Threads,
            before,
            is_earlier_hold,
        )?);
    }
    let hold_of = |band: &AsyncSlice| {
        let span = Span::new(band.endpoint.start.time, band.endpoint.finish.time);
        (key_of(band), Hold { holder: band.lane(), span })
    };
    let mut holds: Vec<(HoldKey, Hold)> = bands.iter().map(hold_of).collect();
    holds.sort_by_key(|(key, hold)| (*key, hold.holder));

    let mut collector = C::default();
    for (key, blocked) in requests {
        let during = holds_during(&holds, key, &blocked);
        let last = match during.first() {
            None if C::WANTS_ALL => previous_hold(&holds, key),
            last => last.copied(),
        };
        if let Some(last) = last.filter(|hold| hold.holder != blocked.lane) {
            let released = Arrival::at(last.holder, last.span.end.min(key.acquired));
            let dependency = Dependency::new(WaitKind::ThreadLock, blocked, released);
            collector.add_for_lock(dependency, during);
        }
    }
    Ok(collector)
}

/// Returns the time from asking for a lock to getting it, if the thread gets it in the slice.
fn request_of(slice: &TimeSlice, band: &AsyncSlice) -> Option<Blocked> {
    let acquired = band.endpoint.start;
    if !slice.span.contains(acquired.time) {
        return None;
    }
    let call = slice.call_at(acquired)?;
    let span = Span::new(call.start, acquired.time);
    let can_wait = slice.role(call.region) == RegionRole::ThreadLock;
    can_wait.then_some(Blocked { lane: acquired.lane, call: Some(call), span })
}

/// Returns the holds of other threads that end after a request, the latest first.
fn holds_during(holds: &[(HoldKey, Hold)], own: HoldKey, request: &Blocked) -> Vec<Hold> {
    let count = holds.partition_point(|(key, _)| *key < own);
    let is_during = |(key, hold): &&(HoldKey, Hold)| {
        key.rank == own.rank && key.lock == own.lock && hold.span.end > request.span.start
    };
    let latest_first = holds[..count].iter().rev().take(MAX_HOLDS_EXAMINED).take_while(is_during);
    latest_first.map(|(_, hold)| *hold).filter(|hold| hold.holder != request.lane).collect()
}

fn previous_hold(holds: &[(HoldKey, Hold)], own: HoldKey) -> Option<Hold> {
    let count = holds.partition_point(|(key, _)| *key < own);
    let (key, hold) = holds[..count].last()?;
    (key.rank == own.rank && key.lock == own.lock).then_some(*hold)
}
