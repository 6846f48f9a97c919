//! What each lane has waited for lately.

use super::detect::{Meeting, absorb};
use crate::model::{LaneId, RegionId, Span, Time, Wait};
use std::cmp::Reverse;
use std::ops::Range;

pub(super) const MEETINGS_KEPT: usize = 16;

/// Positions in a list of causes.
pub(super) type Causes = Range<u32>;

pub(super) struct Past {
    pub span: Span,
    pub exit: Time,
    pub region: RegionId,
    pub partner: LaneId,
    /// It is empty until the wait is explained.
    pub causes: Causes,
}

#[derive(Default)]
pub(super) struct History {
    /// In the order in which their calls end. The last of them are those of `fresh`.
    pub waits: Vec<Past>,
    /// The waits that ended until then have been dropped.
    pub forgotten: Time,
    pub meetings: Vec<Meeting>,
    /// Those that are settled, and not yet explained.
    pub fresh: Vec<Wait>,
    /// A call has one of these for each thing that it waits for.
    pub found: Vec<Wait>,
}

impl History {
    /// Keeps one wait for each call that ends before `end`. The others may have more to come.
    pub fn settle(&mut self, end: Time) {
        self.fresh = std::mem::take(&mut self.found);
        self.fresh.sort_by_key(|wait| (wait.call.end, wait.call.start, Reverse(wait.call.step)));
        self.fresh.dedup_by(|next, kept| absorb(kept, next));
        self.found
            .extend(self.fresh.drain(self.fresh.partition_point(|wait| wait.call.end < end)..));
        self.waits.extend(self.fresh.iter().map(|wait| Past {
            span: wait.span(),
            exit: wait.call.end,
            region: wait.call.region,
            partner: wait.partner,
            causes: 0..0,
        }));
        self.meetings.sort();
    }

    /// Where `fresh` begins in `waits`.
    pub fn first_fresh(&self) -> usize {
        self.waits.len() - self.fresh.len()
    }

    /// Call it once the fresh waits are explained.
    pub fn keep_latest(&mut self, count: usize) {
        let dropped = self.waits.len().saturating_sub(count);
        self.forgotten = self.waits[..dropped].last().map_or(self.forgotten, |past| past.span.end);
        self.waits.drain(..dropped);
        self.waits.shrink_to(2 * count);
        self.meetings.drain(..self.meetings.len().saturating_sub(MEETINGS_KEPT));
        self.fresh = Vec::new();
    }
}
