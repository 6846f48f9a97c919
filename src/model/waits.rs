//! A wait, and its causes.

use super::{Call, CommId, EventPosition, LaneId, RegionId, Span, Time, WaitKind};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// A stretch in which a lane can do nothing. The waits of one lane do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wait {
    pub kind: WaitKind,
    pub lane: LaneId,
    /// The call that waits. Of a polling loop, it is the last. An idle thread has none.
    pub call: Option<Call>,
    pub start: Time,
    pub duration_ns: i64,
    /// When the lane goes on: mostly the end of the call. Waits are explained in this order.
    pub resumed: Time,
    /// The lane that it waits for.
    pub partner: LaneId,
    pub comm: CommId,
    /// The tag of the message waited for, if there is one.
    pub tag: u32,
    /// Whether the trace does not record the partner, so that it had to be inferred.
    pub is_inferred: bool,
}

impl Wait {
    #[inline]
    pub fn end(&self) -> Time {
        self.start + self.duration_ns
    }

    #[inline]
    pub fn span(&self) -> Span {
        Span::new(self.start, self.end())
    }

    #[inline]
    pub fn region(&self) -> RegionId {
        self.call.map_or(RegionId::OUTSIDE, |call| call.region)
    }

    #[inline]
    pub fn depth(&self) -> u32 {
        self.call.map_or(0, |call| call.depth)
    }

    /// Returns the first position in its call that is not before the wait.
    #[inline]
    pub fn position(&self) -> EventPosition {
        match self.call {
            Some(call) => EventPosition {
                time: self.start.max(call.start),
                ..EventPosition::entering(self.lane, call)
            },
            None => EventPosition { lane: self.lane, time: self.start, ..EventPosition::default() },
        }
    }

    /// Whether it lasts until its call returns, so that by the clocks the partner comes too late.
    #[inline]
    pub fn fills_its_call(&self) -> bool {
        self.call.is_some_and(|call| call.end == self.end())
    }
}

/// How the time that a lane spends in a region holds another up.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, VariantArray,
)]
pub(crate) enum Mechanism {
    /// Both have worked, and this one for longer. They are in different processes.
    LateRank,
    /// The same within one process.
    LateThread,
    /// The other is a thread of its team, and is idle.
    Serial,
    /// It holds a lock that the other needs.
    Lock,
}

/// Time that a lane spent in a region, and that another had to wait for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub source: CauseSource,
    /// Its share of the wait is this over the sum of the weights of all the wait's causes.
    pub weight: i64,
}

/// A lane, a region and a mechanism. They share a word, because causes are sorted, compared and
/// summed by the hundred million.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "SourceParts", into = "SourceParts")]
pub(crate) struct CauseSource(pub u64);

/// In this form, the ids in a server's answer are checked.
type SourceParts = (LaneId, RegionId, Mechanism);

impl CauseSource {
    const MECHANISM_BITS: u32 = 2;
    /// The importers allow fewer regions than this. It leaves the two highest bits of the word free.
    const REGION_BITS: u32 = 28;

    #[inline]
    pub fn new(lane: LaneId, region: RegionId, mechanism: Mechanism) -> CauseSource {
        let place = u64::from(lane.0) << Self::REGION_BITS | u64::from(region.0);
        CauseSource(place << Self::MECHANISM_BITS | mechanism as u64)
    }

    #[inline]
    pub fn lane(self) -> LaneId {
        LaneId((self.0 >> (Self::MECHANISM_BITS + Self::REGION_BITS)) as u32)
    }

    #[inline]
    pub fn region(self) -> RegionId {
        RegionId(((self.0 >> Self::MECHANISM_BITS) % (1 << Self::REGION_BITS)) as u32)
    }

    #[inline]
    pub fn mechanism(self) -> Mechanism {
        Mechanism::VARIANTS[self.0 as usize % Mechanism::VARIANTS.len()]
    }
}

impl From<SourceParts> for CauseSource {
    fn from((lane, region, mechanism): SourceParts) -> CauseSource {
        CauseSource::new(lane, region, mechanism)
    }
}

impl From<CauseSource> for SourceParts {
    fn from(source: CauseSource) -> SourceParts {
        (source.lane(), source.region(), source.mechanism())
    }
}

const _: () = assert!(Mechanism::VARIANTS.len() == 1 << CauseSource::MECHANISM_BITS);

/// Divides `ns` among the causes by their weights, and calls `each` with every share above 0.
/// Rounding the running total, not each share, makes the shares add up to `ns` exactly.
#[inline]
pub(crate) fn apportion(ns: i64, causes: &[Cause], mut each: impl FnMut(&Cause, i64)) {
    let total_weight: i64 = causes.iter().map(|cause| cause.weight).sum();
    let ns_per_weight = ns as f64 / total_weight as f64;
    let mut weight_so_far = 0;
    let mut given_ns = 0;
    for cause in causes {
        weight_so_far += cause.weight;
        let due_ns = if weight_so_far == total_weight {
            ns
        } else {
            ns.min((weight_so_far as f64 * ns_per_weight) as i64)
        };
        if due_ns > given_ns {
            each(cause, due_ns - given_ns);
            given_ns = due_ns;
        }
    }
}

/// A wait with its root causes. The writer and the readers of the index borrow the causes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ExplainedWait<Causes = Vec<Cause>> {
    pub wait: Wait,
    /// When its lane and the partner last synchronised. The delay arose after that.
    pub synchronised_at: Time,
    /// The part that is due to the partner's own waits since then.
    pub propagated_ns: i64,
    /// The end of the longest of those waits.
    pub longest_propagated_end: Time,
    /// Never empty.
    pub causes: Causes,
}
