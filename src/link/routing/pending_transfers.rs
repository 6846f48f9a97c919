//! Holds RMA transfers until the trace records their completion.

use crate::link::records::{EpochKey, RmaPart, RmaRecord};
use crate::model::{EventPosition, LaneId, MessageKind};
use rustc_hash::FxHashMap;

/// When this many transfers are pending, all are released, which bounds the memory.
const MAX_PENDING: usize = 1 << 16;

/// What a transfer and its completion have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TransferKey {
    /// The lane that starts it, unless any thread of the process may complete it.
    pub stream: Option<LaneId>,
    pub id: u64,
}

/// A record of the trace that says that some transfers are complete.
#[derive(Clone, Copy)]
pub(super) struct Completion {
    pub key: TransferKey,
    /// Whether they are complete at the target too, and not only at the origin.
    pub is_remote: bool,
    pub position: EventPosition,
}

/// The transfers of one process on one window whose completion may still be recorded.
#[derive(Default)]
pub(super) struct PendingTransfers {
    by_key: FxHashMap<TransferKey, Vec<RmaRecord>>,
    count: usize,
}

impl PendingTransfers {
    /// Holds a transfer. If that makes too many, all of them move to `finished`.
    pub fn add(&mut self, key: TransferKey, transfer: RmaRecord, finished: &mut Vec<RmaRecord>) {
        self.by_key.entry(key).or_default().push(transfer);
        self.count += 1;
        if self.count == MAX_PENDING {
            self.release_all(finished);
        }
    }

    /// Moves the transfers that `completion` ends to `finished`.
    pub fn complete(&mut self, completion: Completion, finished: &mut Vec<RmaRecord>) {
        let Some(mut transfers) = self.by_key.remove(&completion.key) else { return };
        let is_ended =
            |record: &mut RmaRecord| completion.is_remote || ends_with_local_completion(record);
        for mut record in transfers.extract_if(.., is_ended) {
            if let RmaPart::Transfer(transfer) = &mut record.part {
                transfer.completion = Some(completion.position);
            }
            finished.push(record);
            self.count -= 1;
        }
        if !transfers.is_empty() {
            self.by_key.insert(completion.key, transfers);
        }
    }

    /// Moves all transfers to `finished`, without a completion.
    pub fn release_all(&mut self, finished: &mut Vec<RmaRecord>) {
        for (_, transfers) in self.by_key.drain() {
            finished.extend(transfers);
        }
        self.count = 0;
    }
}

/// Returns whether a completion at the origin is the best bound that a transfer will get.
///
/// The data of a put may still be on its way then, so a put in an epoch waits for a remote
/// completion, or for the end of the epoch.
fn ends_with_local_completion(record: &RmaRecord) -> bool {
    let is_get =
        matches!(record.part, RmaPart::Transfer(transfer) if transfer.kind == MessageKind::Get);
    is_get || record.epoch == EpochKey::None
}
