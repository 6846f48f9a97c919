//! The wait states of post/start/complete/wait: Late Post and Early Wait.

use super::dependency::{Blocked, Dependency};
use super::detected::Detected;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{CommId, EpochPair, EventPosition, Result, WaitKind};
use crate::store::scan_epoch_pairs;

pub(super) fn find(slice: &TimeSlice) -> Result<Detected> {
    let mut detected = Detected::default();
    let index = slice.context.index;
    let Some(links) = index.links() else { return Ok(detected) };
    scan_epoch_pairs(links, &index.segments, slice.context.cancel, slice.span, |pair| {
        let EpochPair { window, access, exposure } = pair;
        let mut add = |kind, position, partner| {
            if let Some(dependency) = dependency(slice, kind, window, position, partner) {
                detected.add(dependency);
            }
        };
        // A library may wait for the post in MPI_Win_start, or as late as in MPI_Win_complete.
        add(WaitKind::LatePost, access.start, exposure.start);
        add(WaitKind::LatePost, access.finish, exposure.start);
        add(WaitKind::EarlyWait, exposure.finish, access.finish);
    })?;
    Ok(detected)
}

/// Makes the call at `position` depend on the entry of that at `partner`, if it lasts until then.
fn dependency(
    slice: &TimeSlice,
    kind: WaitKind,
    window: CommId,
    position: EventPosition,
    partner: EventPosition,
) -> Option<Dependency> {
    if !slice.span.contains(position.time) {
        return None;
    }
    let blocked = Blocked::in_call(position.lane, slice.mpi_call_at(position)?);
    if partner.time <= blocked.span.start {
        return None;
    }
    let arrival = slice.entry_time(partner);
    let dependency = Dependency::new(kind, blocked, partner.lane, arrival).on(window);
    blocked.lasts_until(arrival).then_some(dependency)
}
