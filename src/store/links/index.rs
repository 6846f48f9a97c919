//! What the manifest holds about links: the roots of their series, and totals.

use super::sparsity::TIERS;
use crate::model::{AsyncSliceFamily, ClockRepair, LaneId, RmaWindow, Span, Time};
use crate::store::disk::{Bounds, Series};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MessageCounts {
    pub sent: u64,
    pub matched: u64,
    pub inferred: u64,
    /// The messages that, by the clocks, arrive before they are sent.
    pub backwards: u64,
    /// The one-sided transfers. They are in none of the other counts.
    pub transfers: u64,
}

impl MessageCounts {
    fn add(&mut self, other: MessageCounts) {
        self.sent += other.sent;
        self.matched += other.matched;
        self.inferred += other.inferred;
        self.backwards += other.backwards;
        self.transfers += other.transfers;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LinkIndex {
    pub messages: [Series; TIERS],
    pub collectives: [Series; TIERS],
    /// The async slices, by family and then by tier.
    pub async_slices: [[Series; TIERS]; AsyncSliceFamily::ALL.len()],
    pub epoch_pairs: Series,
    pub gpu_links: Series,
    /// The streams and threads to which another lane hands work, by those links.
    pub driven_lanes: Vec<LaneId>,
    /// For each lane with kernels or copies, the time from the first to the last.
    pub gpu_work: BTreeMap<LaneId, Span>,
    /// The RMA windows. Once the index is finished, a window's position here is its number.
    pub windows: Vec<RmaWindow>,
    pub counts: MessageCounts,
    /// It is set if the clocks disagree, and can be made to agree.
    pub repair: Option<ClockRepair>,
    /// Whether, by the clocks, a member leaves a collective too early.
    pub has_early_exit: bool,
}

impl LinkIndex {
    /// Returns the span from the first message to the last. Without messages, collectives count.
    pub fn communication(&self) -> Option<Span> {
        let bounds = bounds_of(&self.messages).or(bounds_of(&self.collectives))?;
        Some(Span::through(bounds.first, bounds.last))
    }

    /// Returns the time of the last send or receive.
    pub fn end_of_messages(&self) -> Option<Time> {
        bounds_of(&self.messages).map(|bounds| bounds.last)
    }

    /// Adds what another worker has written.
    pub fn merge(&mut self, other: LinkIndex) {
        append_tiers(&mut self.messages, other.messages);
        append_tiers(&mut self.collectives, other.collectives);
        for (tiers, other_tiers) in self.async_slices.iter_mut().zip(other.async_slices) {
            append_tiers(tiers, other_tiers);
        }
        self.epoch_pairs.append(other.epoch_pairs);
        self.gpu_links.append(other.gpu_links);
        self.driven_lanes.extend(other.driven_lanes);
        self.gpu_work.extend(other.gpu_work);
        self.windows.extend(other.windows);
        self.counts.add(other.counts);
        self.has_early_exit |= other.has_early_exit;
    }

    /// Sorts the RMA windows by their creation, and gives each the lowest slot that no open window
    /// on its lanes has. This is first-fit colouring of intervals.
    pub(in crate::store) fn arrange_windows(&mut self) {
        self.windows.sort_by_key(|window| (window.span.start, window.comm));
        let mut open: Vec<RmaWindow> = Vec::new();
        for window in &mut self.windows {
            open.retain(|other| other.span.end > window.span.start);
            let overlapping = open.iter().filter(|other| other.lanes.overlaps(window.lanes));
            let taken: FxHashSet<u32> = overlapping.map(|other| other.slot).collect();
            window.slot = (0..).find(|slot| !taken.contains(slot)).unwrap_or_default();
            open.push(*window);
        }
    }
}

fn bounds_of(tiers: &[Series]) -> Option<Bounds> {
    tiers.iter().filter_map(Series::bounds).reduce(Bounds::union)
}

fn append_tiers(tiers: &mut [Series; TIERS], others: [Series; TIERS]) {
    for (tier, other) in tiers.iter_mut().zip(others) {
        tier.append(other);
    }
}
