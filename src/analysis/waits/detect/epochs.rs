//! The wait states of post/start/complete/wait: Late Post and Early Wait.

use super::collector::Collector;
use super::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{EpochPair, EventPosition, Result, WaitKind};
use crate::store::scan_epoch_pairs;

pub(super) fn find<C: Collector>(slice: &TimeSlice) -> Result<C> {
    let mut collector = C::default();
    let index = slice.context.index;
    let Some(links) = index.links() else { return Ok(collector) };
    scan_epoch_pairs(links, &index.segments, slice.context.cancel, slice.span, |pair| {
        let EpochPair { window, access, exposure } = pair;
        let mut add = |kind, position: EventPosition, partner: EventPosition, is_certain: bool| {
            if let Some(dependency) = dependency(slice, kind, position, partner)
                && (is_certain || dependency.arrival.time > dependency.blocked.span.start)
            {
                collector.add(dependency.on(window));
            }
        };
        // A library may wait for the post in MPI_Win_start, or as late as in MPI_Win_complete.
        add(WaitKind::LatePost, access.start, exposure.start, false);
        add(WaitKind::LatePost, access.finish, exposure.start, true);
        add(WaitKind::EarlyWait, exposure.finish, access.finish, true);
    })?;
    Ok(collector)
}

/// Makes the call at `position` depend on the entry of that at `partner`, if it lasts until then.
fn dependency(
    slice: &TimeSlice,
    kind: WaitKind,
    position: EventPosition,
    partner: EventPosition,
) -> Option<Dependency> {
    if !slice.span.contains(position.time) {
        return None;
    }
    let blocked = Blocked::in_call(position.lane, slice.mpi_call_at(position)?);
    let arrival = Arrival::entering(partner, slice.entry_time(partner));
    blocked.lasts_until(arrival.time).then_some(Dependency::new(kind, blocked, arrival))
}
