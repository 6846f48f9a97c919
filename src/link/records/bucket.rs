//! A bucket: the unit of work that routing hands to matching.

use crate::store::Series;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A part of the scratch records that can be matched without any other part.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bucket {
    pub sends: Series,
    /// The ranks whose receives it has.
    pub receivers: Range<u32>,
    /// Those of each rank are in the order of their posting.
    pub receives: Series,
    /// Whether any is from any source or with any tag, and the trace does not say what it got.
    pub has_wildcards: bool,
    /// The members' calls of collectives.
    pub collectives: Series,
    /// Receives that were posted, and whose completion is not recorded.
    pub unfinished_receives: Series,
    /// The records of one-sided communication.
    pub rma: Series,
}

impl Bucket {
    pub fn append(&mut self, other: Bucket) {
        self.sends.append(other.sends);
        self.receivers = other.receivers;
        self.receives.append(other.receives);
        self.has_wildcards |= other.has_wildcards;
        self.collectives.append(other.collectives);
        self.unfinished_receives.append(other.unfinished_receives);
        self.rma.append(other.rma);
    }

    /// Returns the number of records of all kinds.
    pub fn records(&self) -> u64 {
        self.sends.count()
            + self.receives.count()
            + self.collectives.count()
            + self.unfinished_receives.count()
            + self.rma.count()
    }
}
