//! The wait state of passive-target RMA: waiting for another rank to release a lock on a window.
//!
//! An MPI library may acquire the lock in the call that asks for it, or as late as in the call that
//! releases it. So both calls of a lock epoch can wait.

use super::collector::{Collector, Hold};
use super::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{
    AsyncSlice, AsyncSliceFamily, AsyncSliceKind, CommId, Result, Span, Time, WaitKind,
};

/// For each call, at most this many of the releases during it are examined, the latest first.
const MAX_RELEASES_PER_CALL: usize = 1024;
/// Of those, at most this many that conflict are kept.
const MAX_CONFLICTS_PER_CALL: usize = 64;

/// The MPI call that opens or closes a lock epoch.
struct LockCall<'a> {
    epoch: &'a AsyncSlice,
    blocked: Blocked,
}

/// The end of a lock epoch.
struct Release {
    window: u32,
    /// When the call that asks for the lock returns.
    granted: Time,
    /// When the call that releases the lock is entered.
    time: Time,
    epoch: AsyncSlice,
}

pub(super) fn find<C: Collector>(slice: &TimeSlice) -> Result<C> {
    let mut collector = C::default();
    let epochs = lock_epochs(slice, slice.span)?;
    let calls = lock_calls(slice, &epochs);
    let Some(span_of_calls) = calls.iter().map(|lock| lock.blocked.span).reduce(Span::hull) else {
        return Ok(collector);
    };
    let releases = sorted_releases(slice, span_of_calls.hull(slice.span))?;
    for lock in &calls {
        let conflicts = conflicting_releases::<C>(lock, &releases);
        let Some(last) = conflicts.first() else { continue };
        let released = Arrival::entering(last.epoch.endpoint.finish, last.time);
        let dependency = Dependency::new(WaitKind::WindowLock, lock.blocked, released);
        let hold_of = |release: &&Release| Hold {
            holder: release.epoch.endpoint.finish.lane,
            span: Span::new(release.granted, release.time),
        };
        let holds = conflicts.iter().map(hold_of).collect();
        collector.add_for_lock(dependency.on(CommId(lock.epoch.subject)), holds);
    }
    Ok(collector)
}

/// Returns the lock epochs that touch `span`.
fn lock_epochs(slice: &TimeSlice, span: Span) -> Result<Vec<AsyncSlice>> {
    slice.context.async_slices(AsyncSliceFamily::Epochs, span, |epoch| {
        matches!(epoch.kind, AsyncSliceKind::SharedLock | AsyncSliceKind::ExclusiveLock)
    })
}

/// Returns the calls that open or close one of `epochs` within the slice.
fn lock_calls<'a>(slice: &TimeSlice, epochs: &'a [AsyncSlice]) -> Vec<LockCall<'a>> {
    let mut calls = Vec::new();
    for epoch in epochs {
        for position in [epoch.endpoint.start, epoch.endpoint.finish] {
            if slice.span.contains(position.time)
                && let Some(call) = slice.mpi_call_at(position)
            {
                calls.push(LockCall { epoch, blocked: Blocked::in_call(position.lane, call) });
            }
        }
    }
    calls
}

/// Returns the releases of the lock epochs that touch `span`, sorted by window and time.
fn sorted_releases(slice: &TimeSlice, span: Span) -> Result<Vec<Release>> {
    let mut releases = Vec::new();
    for epoch in lock_epochs(slice, span)? {
        let time = slice.entry_time(epoch.endpoint.finish);
        let request = slice.mpi_call_at(epoch.endpoint.start);
        let granted = request.map_or(epoch.endpoint.start.time, |call| call.end);
        releases.push(Release { window: epoch.subject, granted, time, epoch });
    }
    releases.sort_by_key(|release| (release.window, release.time, release.epoch.lane()));
    Ok(releases)
}

/// Returns the releases during a call of the locks that conflict with its own, the latest first.
/// A replay needs only the latest, but also if that was before the call.
fn conflicting_releases<'a, C: Collector>(
    lock: &LockCall,
    releases: &'a [Release],
) -> Vec<&'a Release> {
    let window = lock.epoch.subject;
    let count_before = |time: Time| {
        releases.partition_point(|release| (release.window, release.time) < (window, time))
    };
    let end = count_before(lock.blocked.latest_end());
    let earliest = if C::WANTS_ALL { Time::ZERO } else { lock.blocked.span.start + 1 };
    let start = count_before(earliest).min(end);
    let latest_first = releases[start..end].iter().rev().take(MAX_RELEASES_PER_CALL);
    let conflicting = latest_first.filter(|release| blocks(&release.epoch, lock.epoch));
    conflicting.take(if C::WANTS_ALL { 1 } else { MAX_CONFLICTS_PER_CALL }).collect()
}

/// Returns whether the epoch `waiter` cannot get its lock while `holder` has its own.
fn blocks(holder: &AsyncSlice, waiter: &AsyncSlice) -> bool {
    let is_either_exclusive = holder.kind == AsyncSliceKind::ExclusiveLock
        || waiter.kind == AsyncSliceKind::ExclusiveLock;
    let share_a_target = match (holder.peer, waiter.peer) {
        (Some(held), Some(wanted)) => held == wanted,
        // An epoch without a target locks all ranks.
        _ => true,
    };
    holder.lane() != waiter.lane()
        && is_either_exclusive
        && share_a_target
        && holder.endpoint.finish.time <= waiter.endpoint.finish.time
}
