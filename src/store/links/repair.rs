//! Copies the links that stay within one process, with the times of repaired clocks.

use super::index::LinkIndex;
use super::record::LinkRecord;
use super::writer::LinkWriter;
use crate::model::{AsyncSlice, Cancel, ClockCorrection, GpuLink, LaneId, Result};
use crate::store::disk::{SegmentWriter, Series, map_records};
use std::collections::BTreeMap;

/// Copies the async slices of `recorded`, and its links between hosts and GPUs, into `links`.
pub(crate) fn repair_local_links(
    recorded: &LinkIndex,
    clock_of: impl Fn(LaneId) -> ClockCorrection,
    links: &mut LinkWriter,
    out: &mut SegmentWriter,
    cancel: &Cancel,
) -> Result<()> {
    for slices in slices_by_lane(recorded).values() {
        let segments = out.segments();
        let copy = |slice: AsyncSlice| {
            let endpoint = clock_of(slice.lane()).apply_to_endpoint(slice.endpoint);
            links.async_slice(&AsyncSlice { endpoint, ..slice }, out);
        };
        AsyncSlice::scan(slices, segments, cancel, |_| true, copy)?;
        links.cut_async_slices(out);
    }

    let repaired = |link: GpuLink| {
        let clock = clock_of(link.from.lane);
        GpuLink {
            from: clock.apply_to_position(link.from),
            to: clock.apply_to_position(link.to),
            ready: clock.apply(link.ready),
            ..link
        }
    };
    let mut gpu_links = Series::default();
    for piece in recorded.gpu_links.pieces() {
        gpu_links.append(map_records(&piece, out, cancel, repaired)?);
    }
    links.gpu_links(gpu_links, recorded.driven_lanes.iter().copied());
    for (&lane, &span) in &recorded.gpu_work {
        links.gpu_work(lane, clock_of(lane).apply_to_span(span));
    }
    Ok(())
}

/// A slice's tier depends on its times, so all tiers of a lane are filed anew together.
fn slices_by_lane(links: &LinkIndex) -> BTreeMap<LaneId, Series> {
    let mut by_lane: BTreeMap<LaneId, Series> = BTreeMap::new();
    for piece in AsyncSlice::tiers(links).iter().flat_map(Series::pieces) {
        let lane = piece.bounds().unwrap_or_default().lanes.first();
        by_lane.entry(lane).or_default().append(piece);
    }
    by_lane
}
