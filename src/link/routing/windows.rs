//! Follows the RMA windows of one process, and assigns each transfer to its epoch.
//!
//! `docs/rma.md` defines the epochs, and says which one a transfer belongs to.

use super::peers::sole_owner;
use super::pending_transfers::{Completion, PendingTransfers, TransferKey};
use super::reporter::Reporter;
use crate::link::records::{EpochKey, LocalEpoch, RmaInterval, RmaPart, RmaRecord, RmaTransfer};
use crate::model::{
    AsyncSliceKind, CommId, Definitions, DiagnosticKind, Endpoint, Envelope, EventPosition,
    OneSided, Rank, UNKNOWN_BYTES,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The target of the lock that `MPI_Win_lock_all` takes.
const ALL_TARGETS: u32 = Envelope::ANY;

/// Turns the one-sided calls of one process into RMA records.
pub(super) struct WindowTracker<'a> {
    definitions: &'a Definitions,
    rank: Rank,
    open_windows: BTreeMap<CommId, OpenWindow>,
    /// The records that are ready to be routed.
    records: Vec<RmaRecord>,
}

impl<'a> WindowTracker<'a> {
    pub fn new(definitions: &'a Definitions, rank: Rank) -> WindowTracker<'a> {
        WindowTracker { definitions, rank, open_windows: BTreeMap::new(), records: Vec::new() }
    }

    pub fn drain_records(&mut self) -> impl Iterator<Item = RmaRecord> {
        self.records.drain(..)
    }

    /// Applies a call on a window. A window whose creation is not recorded begins at its first
    /// call.
    pub fn apply(&mut self, id: CommId, action: OneSided, call: Endpoint, reporter: &mut Reporter) {
        let definitions = self.definitions;
        let rank = self.rank;
        let records = &mut self.records;
        let first_use = || OpenWindow::new(id, rank, sole_owner(definitions, id, rank), call);
        let window = self.open_windows.entry(id).or_insert_with(first_use);
        window.last_call = call;

        // Streams copy at the same time, and Score-P gives all their copies one id.
        let peer_lanes = &definitions.comm(id).peer_lanes;
        let stream = if peer_lanes.is_empty() { None } else { Some(call.start.lane) };
        let transfer_key = |id| TransferKey { stream, id };

        let mut outcome = Ok(());
        match action {
            OneSided::Create { bytes } => window.create(bytes),
            OneSided::Free if window.creators > 1 => window.creators -= 1,
            OneSided::Free => {
                outcome = window.close(records);
                self.open_windows.remove(&id);
            }
            OneSided::Fence => window.fence(records),
            OneSided::Lock { target, is_exclusive } => {
                let kind = if is_exclusive {
                    AsyncSliceKind::ExclusiveLock
                } else {
                    AsyncSliceKind::SharedLock
                };
                window.lock(target, kind);
            }
            OneSided::Unlock { target } => {
                outcome = window.unlock(target, definitions.peer(id, rank, target), records);
            }
            OneSided::Start => outcome = window.start_access(),
            OneSided::Post => outcome = window.start_exposure(),
            OneSided::Partner(partner) => window.add_partner(partner, records),
            OneSided::Complete => outcome = window.end_access(records),
            OneSided::Wait => outcome = window.end_exposure(records),
            OneSided::Transfer { kind, target, bytes, id: transfer_id } => {
                let Some(target_rank) = definitions.peer(id, rank, target) else {
                    reporter.report_unresolved_peer(target, call.start);
                    return;
                };
                let transfer = RmaTransfer {
                    kind,
                    target: target_rank,
                    target_lane: peer_lanes.get(target as usize).copied().flatten(),
                    bytes,
                    completion: None,
                };
                window.add_transfer(transfer, target, transfer_key(transfer_id), records);
            }
            OneSided::Done { id, is_remote } => {
                let completion =
                    Completion { key: transfer_key(id), is_remote, position: call.finish };
                window.pending.complete(completion, records);
            }
        }
        if let Err(UnbalancedEpoch) = outcome {
            reporter.report(DiagnosticKind::UnclosedEpoch, call.start);
        }
    }

    /// Ends each window that was never freed at its last call.
    pub fn close_all(&mut self, reporter: &mut Reporter) {
        for mut window in std::mem::take(&mut self.open_windows).into_values() {
            if let Err(UnbalancedEpoch) = window.close(&mut self.records) {
                reporter.report(DiagnosticKind::UnclosedEpoch, window.last_call.finish);
            }
        }
    }
}

/// An epoch was closed without being open, or was left open.
struct UnbalancedEpoch;

/// A lock, access or exposure epoch that has not been closed yet.
struct OpenEpoch {
    kind: AsyncSliceKind,
    id: LocalEpoch,
    opened: EventPosition,
    /// For an access or exposure epoch, the key that pairs it with the epoch of each partner.
    pairings: Vec<EpochKey>,
}

impl OpenEpoch {
    fn key(&self) -> EpochKey {
        EpochKey::Local(self.id)
    }
}

/// The two sides of post/start/complete/wait (PSCW) synchronisation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum PscwSide {
    Access,
    Exposure,
}

/// The state of one window on one process. Its methods apply the call that is in `last_call`.
struct OpenWindow {
    id: CommId,
    rank: Rank,
    /// The process, if it has the window to itself.
    owner: Option<Rank>,
    created: EventPosition,
    /// How many lanes have created it, and not freed it. Each stream of a GPU does so for itself.
    creators: u32,
    bytes: u64,
    last_call: Endpoint,

    fence_count: u64,
    last_fence_exit: EventPosition,

    /// The number of lock, access and exposure epochs so far.
    epoch_count: u64,
    /// The open lock epochs, by the target's rank within the window.
    locks: FxHashMap<u32, OpenEpoch>,
    access: Option<OpenEpoch>,
    exposure: Option<OpenEpoch>,
    /// The side that was opened last. The partners that the trace lists next belong to it.
    last_opened_side: PscwSide,
    /// The number of epochs so far with each partner, on each side.
    pairing_counts: FxHashMap<(PscwSide, Rank), u64>,

    pending: PendingTransfers,
}

impl OpenWindow {
    fn new(id: CommId, rank: Rank, owner: Option<Rank>, first_call: Endpoint) -> OpenWindow {
        OpenWindow {
            id,
            rank,
            owner,
            created: first_call.start,
            creators: 0,
            bytes: UNKNOWN_BYTES,
            last_call: first_call,
            fence_count: 0,
            last_fence_exit: EventPosition::default(),
            epoch_count: 0,
            locks: FxHashMap::default(),
            access: None,
            exposure: None,
            last_opened_side: PscwSide::Access,
            pairing_counts: FxHashMap::default(),
            pending: PendingTransfers::default(),
        }
    }

    fn create(&mut self, bytes: u64) {
        self.creators += 1;
        self.bytes = bytes;
    }

    fn close(&mut self, records: &mut Vec<RmaRecord>) -> Result<(), UnbalancedEpoch> {
        self.pending.release_all(records);
        let lifetime = RmaInterval {
            bytes: self.bytes,
            ..RmaInterval::new(AsyncSliceKind::Window, self.created)
        };
        records.push(self.record(EpochKey::None, RmaPart::Interval(lifetime)));
        if !self.locks.is_empty() || self.access.is_some() || self.exposure.is_some() {
            return Err(UnbalancedEpoch);
        }
        Ok(())
    }

    /// Closes the current fence epoch, if there is one, and opens the next.
    fn fence(&mut self, records: &mut Vec<RmaRecord>) {
        if let Some(epoch) = self.fence_epoch() {
            let interval = RmaInterval::new(AsyncSliceKind::Fence, self.last_fence_exit);
            records.push(self.record(epoch, RmaPart::Interval(interval)));
        }
        self.last_fence_exit = self.last_call.finish;
        self.fence_count += 1;
    }

    /// Returns the fence epoch that is open. There is none before the first fence.
    fn fence_epoch(&self) -> Option<EpochKey> {
        let number = self.fence_count.checked_sub(1)?;
        Some(EpochKey::Fence { number, owner: self.owner })
    }

    fn lock(&mut self, target: u32, kind: AsyncSliceKind) {
        let epoch = self.open_epoch(kind);
        // Some tracers record both the request for a lock and its granting. The first one counts.
        self.locks.entry(target).or_insert(epoch);
    }

    /// Closes the lock epoch on `target`, whose rank in `MPI_COMM_WORLD` is `target_rank`.
    fn unlock(
        &mut self,
        target: u32,
        target_rank: Option<Rank>,
        records: &mut Vec<RmaRecord>,
    ) -> Result<(), UnbalancedEpoch> {
        let epoch = self.locks.remove(&target).ok_or(UnbalancedEpoch)?;
        let interval =
            RmaInterval { lock_target: target_rank, ..RmaInterval::new(epoch.kind, epoch.opened) };
        records.push(self.record(epoch.key(), RmaPart::Interval(interval)));
        if self.locks.is_empty() {
            self.pending.release_all(records);
        }
        Ok(())
    }

    /// Applies `MPI_Win_start`.
    fn start_access(&mut self) -> Result<(), UnbalancedEpoch> {
        let was_open = self.access.is_some();
        self.access = Some(self.open_epoch(AsyncSliceKind::Access));
        self.last_opened_side = PscwSide::Access;
        if was_open { Err(UnbalancedEpoch) } else { Ok(()) }
    }

    /// Applies `MPI_Win_post`.
    fn start_exposure(&mut self) -> Result<(), UnbalancedEpoch> {
        let was_open = self.exposure.is_some();
        self.exposure = Some(self.open_epoch(AsyncSliceKind::Exposure));
        self.last_opened_side = PscwSide::Exposure;
        if was_open { Err(UnbalancedEpoch) } else { Ok(()) }
    }

    /// Adds a member to the group of the latest `MPI_Win_start` or `MPI_Win_post`.
    fn add_partner(&mut self, partner: Rank, records: &mut Vec<RmaRecord>) {
        let count = self.pairing_counts.entry((self.last_opened_side, partner)).or_default();
        let number = *count;
        *count += 1;
        match self.last_opened_side {
            PscwSide::Access => {
                if let Some(access) = &mut self.access {
                    let pairing = EpochKey::Pairing { origin: self.rank, target: partner, number };
                    access.pairings.push(pairing);
                    let part = RmaPart::Access { epoch: access.id };
                    records.push(self.record(pairing, part));
                }
            }
            PscwSide::Exposure => {
                if let Some(exposure) = &mut self.exposure {
                    let pairing = EpochKey::Pairing { origin: partner, target: self.rank, number };
                    exposure.pairings.push(pairing);
                }
            }
        }
    }

    /// Applies `MPI_Win_complete`.
    fn end_access(&mut self, records: &mut Vec<RmaRecord>) -> Result<(), UnbalancedEpoch> {
        let epoch = self.access.take().ok_or(UnbalancedEpoch)?;
        self.add_intervals(&epoch, records);
        Ok(())
    }

    /// Applies `MPI_Win_wait`.
    fn end_exposure(&mut self, records: &mut Vec<RmaRecord>) -> Result<(), UnbalancedEpoch> {
        let epoch = self.exposure.take().ok_or(UnbalancedEpoch)?;
        for &pairing in &epoch.pairings {
            records.push(self.record(pairing, RmaPart::ExposureEnd));
        }
        self.add_intervals(&epoch, records);
        Ok(())
    }

    /// Records an access or exposure epoch that ends now: for itself, and for each partner.
    fn add_intervals(&self, epoch: &OpenEpoch, records: &mut Vec<RmaRecord>) {
        let interval = RmaPart::Interval(RmaInterval::new(epoch.kind, epoch.opened));
        records.push(self.record(epoch.key(), interval));
        for &pairing in &epoch.pairings {
            records.push(self.record(pairing, interval));
        }
    }

    /// Assigns a transfer to its epoch. `target` is the target's rank within the window.
    fn add_transfer(
        &mut self,
        transfer: RmaTransfer,
        target: u32,
        key: TransferKey,
        records: &mut Vec<RmaRecord>,
    ) {
        let lock = self.locks.get(&target).or(self.locks.get(&ALL_TARGETS));
        let epoch = match lock.or(self.access.as_ref()) {
            Some(open_epoch) => open_epoch.key(),
            None => self.fence_epoch().unwrap_or(EpochKey::None),
        };
        let record = self.record(epoch, RmaPart::Transfer(transfer));
        // A fence or access epoch bounds its transfers itself. Under a lock, a flush can end a
        // transfer long before the epoch ends.
        let needs_completion = lock.is_some() || epoch == EpochKey::None;
        if needs_completion && key.id != OneSided::NO_ID {
            self.pending.add(key, record, records);
        } else {
            records.push(record);
        }
    }

    fn open_epoch(&mut self, kind: AsyncSliceKind) -> OpenEpoch {
        self.epoch_count += 1;
        let opened = self.last_call.start;
        let id = LocalEpoch { opened: opened.time, rank: self.rank, number: self.epoch_count };
        OpenEpoch { kind, id, opened, pairings: Vec::new() }
    }

    fn record(&self, epoch: EpochKey, part: RmaPart) -> RmaRecord {
        RmaRecord { window: self.id, epoch, rank: self.rank, call: self.last_call, part }
    }
}
