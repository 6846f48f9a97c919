//! A bucket: the unit of work that routing hands to matching.

use super::{CollectiveRecord, P2pRecord, RmaRecord};
use crate::model::{Cancel, ClockRepair, Definitions, Endpoint, Result};
use crate::store::{SegmentWriter, Series, map_records};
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

    /// Writes a copy with the times of repaired clocks.
    pub fn repaired(
        &self,
        repair: &ClockRepair,
        definitions: &Definitions,
        scratch: &mut SegmentWriter,
        cancel: &Cancel,
    ) -> Result<Bucket> {
        let repaired = |endpoint: Endpoint| {
            repair.clock_of_lane(definitions, endpoint.start.lane).apply_to_endpoint(endpoint)
        };
        let p2p = |record: P2pRecord| P2pRecord { endpoint: repaired(record.endpoint), ..record };
        let collective = |mut record: CollectiveRecord| {
            record.member.endpoint = repaired(record.member.endpoint);
            record
        };
        let rma = |record: RmaRecord| record.repaired(repair.clock(record.rank));
        let bucket = Bucket {
            sends: map_records(&self.sends, scratch, cancel, p2p)?,
            receivers: self.receivers.clone(),
            receives: map_records(&self.receives, scratch, cancel, p2p)?,
            has_wildcards: self.has_wildcards,
            collectives: map_records(&self.collectives, scratch, cancel, collective)?,
            unfinished_receives: map_records(&self.unfinished_receives, scratch, cancel, p2p)?,
            rma: map_records(&self.rma, scratch, cancel, rma)?,
        };
        scratch.flush()?;
        Ok(bucket)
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
