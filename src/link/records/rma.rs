//! The scratch record of one process's part in an RMA window, epoch or transfer.
//!
//! Sorting these records brings the parts of each epoch together, in the order that matching needs.

use super::words::{SCRATCH_CHUNK_BYTES, pack_rank, unpack_rank};
use crate::model::{
    AsyncSliceKind, ClockCorrection, CommId, Endpoint, EventPosition, LaneId, MessageKind, Rank,
    Time,
};
use crate::store::{Packed, SortRecord, pack_endpoint, pair, unpack_endpoint, unpair};
use std::cmp::Ordering;

/// Identifies a lock, access or exposure epoch. Such an epoch belongs to one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LocalEpoch {
    pub opened: Time,
    pub rank: Rank,
    /// Its place among the local epochs of its process on the window, from 1.
    pub number: u64,
}

/// Tells which records of a window belong together.
///
/// Its order is the one in which epochs are numbered: fence epochs first, and then the others by
/// the time at which they open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EpochKey {
    /// `owner` is the calling process, if each process has the window to itself.
    Fence {
        number: u64,
        owner: Option<Rank>,
    },
    Local(LocalEpoch),
    /// Pairs the k-th access epoch of an origin to a target with the target's k-th exposure to it.
    Pairing {
        origin: Rank,
        target: Rank,
        number: u64,
    },
    /// The record is in no epoch.
    None,
}

/// The time that one process spends in an epoch, or the lifetime of a window on that process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RmaInterval {
    pub kind: AsyncSliceKind,
    pub opened: EventPosition,
    /// For a lock epoch, the one process that the lock is on.
    pub lock_target: Option<Rank>,
    /// For the lifetime of a window, its size.
    pub bytes: u64,
}

impl RmaInterval {
    pub fn new(kind: AsyncSliceKind, opened: EventPosition) -> RmaInterval {
        RmaInterval { kind, opened, lock_target: None, bytes: 0 }
    }
}

/// A put, get or accumulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RmaTransfer {
    pub kind: MessageKind,
    pub target: Rank,
    /// The target's thread or stream, if the window is between those.
    pub target_lane: Option<LaneId>,
    pub bytes: u64,
    /// Where it completes, if the trace records that.
    pub completion: Option<EventPosition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RmaPart {
    /// The record's call closes this interval.
    Interval(RmaInterval),
    /// The origin's side of an `EpochKey::Pairing`, which names the access epoch.
    Access { epoch: LocalEpoch },
    /// The record's call closes an exposure epoch. It is the target's side of an
    /// `EpochKey::Pairing`, until matching moves it to the access epoch.
    ExposureEnd,
    /// The record's call starts this transfer.
    Transfer(RmaTransfer),
}

impl RmaPart {
    // The parts of an epoch sort by these numbers. Transfers come last, because the other parts
    // give their bounds.
    const INTERVAL: u64 = 0;
    const ACCESS: u64 = 1;
    const EXPOSURE_END: u64 = 2;
    const TRANSFER: u64 = 3;

    #[inline]
    fn variant(&self) -> u64 {
        match self {
            RmaPart::Interval(_) => Self::INTERVAL,
            RmaPart::Access { .. } => Self::ACCESS,
            RmaPart::ExposureEnd => Self::EXPOSURE_END,
            RmaPart::Transfer(_) => Self::TRANSFER,
        }
    }
}

/// What one call of one process contributes to a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RmaRecord {
    pub window: CommId,
    pub epoch: EpochKey,
    pub rank: Rank,
    pub call: Endpoint,
    pub part: RmaPart,
}

impl RmaRecord {
    /// All times of a record are those of its own process.
    pub(super) fn repaired(mut self, clock: ClockCorrection) -> RmaRecord {
        self.call = clock.apply_to_endpoint(self.call);
        if let EpochKey::Local(epoch) = &mut self.epoch {
            epoch.opened = clock.apply(epoch.opened);
        }
        match &mut self.part {
            RmaPart::Interval(interval) => {
                interval.opened = clock.apply_to_position(interval.opened)
            }
            RmaPart::Access { epoch } => epoch.opened = clock.apply(epoch.opened),
            RmaPart::ExposureEnd => {}
            RmaPart::Transfer(transfer) => {
                transfer.completion = transfer.completion.map(|at| clock.apply_to_position(at));
            }
        }
        self
    }

    pub fn is_in_same_epoch(&self, other: &RmaRecord) -> bool {
        self.window == other.window && self.epoch == other.epoch
    }
}

impl Ord for RmaRecord {
    /// Orders by window, epoch, kind of part and time. The packed words break the rare ties.
    #[inline]
    fn cmp(&self, other: &RmaRecord) -> Ordering {
        self.window
            .cmp(&other.window)
            .then_with(|| self.epoch.cmp(&other.epoch))
            .then_with(|| self.part.variant().cmp(&other.part.variant()))
            .then_with(|| self.call.start.time.cmp(&other.call.start.time))
            .then_with(|| self.pack().cmp(&other.pack()))
    }
}

impl PartialOrd for RmaRecord {
    #[inline]
    fn partial_cmp(&self, other: &RmaRecord) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl SortRecord for RmaRecord {
    type Key = RmaRecord;

    #[inline]
    fn key(&self) -> RmaRecord {
        *self
    }
}

impl Packed for RmaRecord {
    type Words = [u64; 17];
    const DELTA_WORDS: usize = 17;
    const CHUNK_BYTES: usize = SCRATCH_CHUNK_BYTES;

    fn pack(&self) -> [u64; 17] {
        let epoch = FlatEpoch::from_key(self.epoch);
        let part = FlatPart::from_part(self.part);
        let [time, call, duration, call_delta, start_place, finish_place] =
            pack_endpoint(self.call);
        let position = part.position.unwrap_or_default();
        [
            pair(self.window.0, epoch.variant),
            epoch.opened.0 as u64,
            epoch.ranks,
            epoch.number,
            part.variant,
            time,
            call,
            duration,
            call_delta,
            start_place,
            finish_place,
            pair(part.kind, part.position.is_some().into()),
            pair(self.rank.0, pack_rank(part.peer)),
            part.amount,
            position.time.0 as u64,
            position.enter_index,
            pair(position.lane.0, position.open_calls),
        ]
    }

    fn unpack(words: &[u64; 17]) -> RmaRecord {
        let [
            window_and_epoch_variant,
            epoch_opened,
            epoch_ranks,
            epoch_number,
            part_variant,
            endpoint @ ..,
            kind_and_has_position,
            rank_and_peer,
            amount,
            time,
            enter_index,
            place,
        ] = *words;
        let (window, epoch_variant) = unpair(window_and_epoch_variant);
        let (kind, has_position) = unpair(kind_and_has_position);
        let (rank, peer) = unpair(rank_and_peer);
        let (lane, open_calls) = unpair(place);
        let position =
            EventPosition { lane: LaneId(lane), time: Time(time as i64), open_calls, enter_index };
        let epoch = FlatEpoch {
            variant: epoch_variant,
            opened: Time(epoch_opened as i64),
            ranks: epoch_ranks,
            number: epoch_number,
        };
        let part = FlatPart {
            variant: part_variant,
            kind,
            peer: unpack_rank(peer),
            amount,
            position: if has_position != 0 { Some(position) } else { None },
        };
        RmaRecord {
            window: CommId(window),
            epoch: epoch.to_key(),
            rank: Rank(rank),
            call: unpack_endpoint(endpoint),
            part: part.to_part(Rank(rank)),
        }
    }
}

/// The fields of any `EpochKey`, in one shape. Those that a variant does not have are zero.
#[derive(Clone, Copy, Default)]
struct FlatEpoch {
    variant: u32,
    opened: Time,
    /// One rank, or a pair of them.
    ranks: u64,
    number: u64,
}

impl FlatEpoch {
    const FENCE: u32 = 0;
    const LOCAL: u32 = 1;
    const PAIRING: u32 = 2;
    const NONE: u32 = 3;

    fn from_key(key: EpochKey) -> FlatEpoch {
        let empty = FlatEpoch::default();
        match key {
            EpochKey::Fence { number, owner } => {
                FlatEpoch { variant: Self::FENCE, ranks: pack_rank(owner).into(), number, ..empty }
            }
            EpochKey::Local(LocalEpoch { opened, rank, number }) => {
                FlatEpoch { variant: Self::LOCAL, opened, ranks: rank.0.into(), number }
            }
            EpochKey::Pairing { origin, target, number } => FlatEpoch {
                variant: Self::PAIRING,
                ranks: pair(origin.0, target.0),
                number,
                ..empty
            },
            EpochKey::None => FlatEpoch { variant: Self::NONE, ..empty },
        }
    }

    fn to_key(self) -> EpochKey {
        let FlatEpoch { variant, opened, ranks, number } = self;
        let (rank, other_rank) = unpair(ranks);
        match variant {
            Self::FENCE => EpochKey::Fence { number, owner: unpack_rank(rank) },
            Self::LOCAL => EpochKey::Local(LocalEpoch { opened, rank: Rank(rank), number }),
            Self::PAIRING => {
                EpochKey::Pairing { origin: Rank(rank), target: Rank(other_rank), number }
            }
            _ => EpochKey::None,
        }
    }
}

/// The fields of any `RmaPart`, in one shape. Those that a variant does not have are zero.
#[derive(Clone, Copy, Default)]
struct FlatPart {
    variant: u64,
    /// The kind of an interval. Of a transfer, it is the kind and, above that, the target's lane.
    kind: u32,
    peer: Option<Rank>,
    /// A size in bytes, or the number of an access epoch.
    amount: u64,
    /// Where an interval or an access epoch opens, or where a transfer completes.
    position: Option<EventPosition>,
}

impl FlatPart {
    const KIND_BITS: u32 = 4;

    fn from_part(part: RmaPart) -> FlatPart {
        let variant = part.variant();
        match part {
            RmaPart::Interval(interval) => FlatPart {
                variant,
                kind: interval.kind as u32,
                peer: interval.lock_target,
                amount: interval.bytes,
                position: Some(interval.opened),
            },
            RmaPart::Access { epoch } => FlatPart {
                variant,
                amount: epoch.number,
                position: Some(EventPosition { time: epoch.opened, ..EventPosition::default() }),
                ..FlatPart::default()
            },
            RmaPart::ExposureEnd => FlatPart { variant, ..FlatPart::default() },
            RmaPart::Transfer(transfer) => FlatPart {
                variant,
                kind: transfer.kind as u32
                    | transfer.target_lane.map_or(0, |lane| lane.0 + 1) << Self::KIND_BITS,
                peer: Some(transfer.target),
                amount: transfer.bytes,
                position: transfer.completion,
            },
        }
    }

    /// Rebuilds the part of a record of process `rank`.
    fn to_part(self, rank: Rank) -> RmaPart {
        let FlatPart { variant, kind, peer, amount, position } = self;
        let opened = position.unwrap_or_default();
        match variant {
            RmaPart::INTERVAL => RmaPart::Interval(RmaInterval {
                kind: AsyncSliceKind::ALL[kind as usize],
                opened,
                lock_target: peer,
                bytes: amount,
            }),
            RmaPart::ACCESS => {
                RmaPart::Access { epoch: LocalEpoch { opened: opened.time, rank, number: amount } }
            }
            RmaPart::EXPOSURE_END => RmaPart::ExposureEnd,
            _ => RmaPart::Transfer(RmaTransfer {
                kind: MessageKind::ALL[kind as usize % (1 << Self::KIND_BITS)],
                target_lane: (kind >> Self::KIND_BITS).checked_sub(1).map(LaneId),
                target: peer.unwrap_or(rank),
                bytes: amount,
                completion: position,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a record for each kind of epoch and each kind of part, in the order of sorting.
    fn sorted_records() -> Vec<RmaRecord> {
        let rank = Rank(1);
        let position =
            |ns| EventPosition { lane: LaneId(2), time: Time(ns), open_calls: 3, enter_index: 4 };
        let local = LocalEpoch { opened: Time(5), rank, number: 6 };
        let epochs = [
            EpochKey::Fence { number: 7, owner: None },
            EpochKey::Fence { number: 8, owner: Some(rank) },
            EpochKey::Local(local),
            EpochKey::Pairing { origin: rank, target: Rank(9), number: 10 },
            EpochKey::None,
        ];
        let lock = RmaInterval::new(AsyncSliceKind::SharedLock, position(11));
        let get = RmaTransfer {
            kind: MessageKind::Get,
            target: Rank(9),
            target_lane: None,
            bytes: 12,
            completion: None,
        };
        let parts = [
            RmaPart::Interval(RmaInterval { lock_target: Some(Rank(0)), bytes: 13, ..lock }),
            RmaPart::Access { epoch: local },
            RmaPart::ExposureEnd,
            RmaPart::Transfer(get),
            RmaPart::Transfer(RmaTransfer {
                completion: Some(position(14)),
                target_lane: Some(LaneId(1 << 23)),
                ..get
            }),
        ];
        let call = Endpoint { start: position(15), finish: position(16) };
        let mut records = Vec::new();
        for epoch in epochs {
            for part in parts {
                records.push(RmaRecord { window: CommId(17), epoch, rank, call, part });
            }
        }
        records
    }

    #[test]
    fn every_kind_of_record_survives_packing() {
        for record in sorted_records() {
            assert_eq!(RmaRecord::unpack(&record.pack()), record);
        }
    }

    #[test]
    fn records_sort_by_epoch_and_then_by_part() {
        assert!(sorted_records().is_sorted_by(|earlier, later| earlier < later));
    }
}
