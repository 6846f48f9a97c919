//! Finds the lanes that have more work again and again.
//!
//! Blame alone cannot tell: of two equally slow ranks, the one that is a microsecond later gets it
//! all, and in a wavefront every rank gets some. So it is compared with the time in the regions.

use super::blame::{LaneBlame, sort_by_blame, total_ns};
use super::workload::Peer;
use crate::model::LaneId;
use rustc_hash::FxHashMap;

/// The slow lanes' extra work over the whole range must explain this share of their blame.
const MIN_EXPLAINED_SHARE: f64 = 0.6;
/// Unless they have most of the group's blame, they have this many times that of any other lane.
const OUTLIER_FACTOR: f64 = 3.0;
/// A lane with one part in this many of the largest blame is itself late at times.
const LATE_DIVISOR: f64 = 10.0;

/// Lanes that have more work in the regions of a group than the others.
pub(super) struct SlowLanes {
    /// The one with most blame first.
    pub lanes: Vec<LaneBlame>,
    /// It is `None` for a lane that has no peers, such as a helper thread.
    pub work: Option<WorkComparison>,
}

/// The mean own time of the slow lanes, and of the others.
#[derive(Clone, Copy)]
pub(super) struct WorkComparison {
    pub slow_ns: f64,
    pub others_ns: f64,
    pub slow_lanes_are_most: bool,
}

/// Returns the slow lanes around the first of `blamed`, which is sorted by blame. `lane_count` is
/// the number of all lanes that count, of which `peers` may be only the masters. Of the blame, only
/// `exposed_share` is time that is lost.
pub(super) fn slow_lanes(
    blamed: &[LaneBlame],
    peers: &[Peer],
    lane_count: usize,
    exposed_share: f64,
) -> Option<SlowLanes> {
    let top_blame = blamed.first()?;
    let Some(top) = peers.iter().find(|peer| peer.lane == top_blame.lane) else {
        let stands_out = blamed.get(1).is_none_or(|next| top_blame.ns >= OUTLIER_FACTOR * next.ns);
        return stands_out.then(|| SlowLanes { lanes: vec![*top_blame], work: None });
    };
    let deficit = |peer: &Peer| (top.excess_ns - peer.excess_ns).max(0.0);
    let total_deficit_ns: f64 = peers.iter().map(deficit).sum();
    if total_deficit_ns <= 0.0 {
        return None;
    }
    // The mean is weighted by the deficit, so that the other slow lanes do not lower it.
    let typical_deficit_ns =
        peers.iter().map(|peer| deficit(peer).powi(2)).sum::<f64>() / total_deficit_ns;
    let mean_wait_ns = exposed_share * total_ns(blamed) / lane_count as f64;

    let by_lane: FxHashMap<LaneId, LaneBlame> =
        blamed.iter().map(|blame| (blame.lane, *blame)).collect();
    let blame_of = |peer: &Peer| {
        let blameless = LaneBlame { lane: peer.lane, ..LaneBlame::default() };
        by_lane.get(&peer.lane).copied().unwrap_or(blameless)
    };
    let is_slow = |peer: &Peer| {
        let is_late = blame_of(peer).ns >= top_blame.ns / LATE_DIVISOR;
        let total_deficit_ns = top.total_excess_ns - peer.total_excess_ns;
        let is_just_behind = deficit(peer).max(total_deficit_ns) <= mean_wait_ns / 2.0;
        deficit(peer) <= typical_deficit_ns / 2.0 && (is_late || is_just_behind)
    };
    let (slow, others): (Vec<Peer>, Vec<Peer>) = peers.iter().copied().partition(is_slow);

    let mut lanes: Vec<LaneBlame> = slow.iter().map(blame_of).collect();
    sort_by_blame(&mut lanes);
    let slow_blame_ns = total_ns(&lanes);
    let explained_ns = total_deficit_ns * lane_count as f64 / peers.len() as f64;
    let largest_other_ns = others.iter().map(|peer| blame_of(peer).ns).fold(0.0, f64::max);
    let stands_out = 2.0 * slow_blame_ns >= total_ns(blamed)
        || top_blame.ns >= OUTLIER_FACTOR * largest_other_ns;
    if !stands_out || explained_ns < MIN_EXPLAINED_SHARE * exposed_share * slow_blame_ns {
        return None;
    }
    let mean_ns =
        |peers: &[Peer]| peers.iter().map(|peer| peer.group_ns).sum::<f64>() / peers.len() as f64;
    let work = WorkComparison {
        slow_ns: mean_ns(&slow),
        others_ns: mean_ns(&others),
        slow_lanes_are_most: slow.len() > others.len(),
    };
    Some(SlowLanes { lanes, work: Some(work) })
}
