//! Async slices: intervals on a lane that are not calls and need not nest with them, such as an
//! RMA epoch, a file operation or a held lock. The term is Perfetto's.

use super::{CommId, Endpoint, LaneId, Lanes, Rank, Span};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// Where slices overlap, later kinds are drawn over earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, VariantArray)]
pub(crate) enum AsyncSliceKind {
    /// From the creation of a window to its freeing.
    Window,
    Fence,
    Exposure,
    Access,
    SharedLock,
    ExclusiveLock,
    Read,
    Write,
    FileFlush,
    /// From a fork to its join, on the thread that forks.
    Fork,
    Team,
    ThreadLock,
    BufferFlush,
    /// Measurement is off.
    Gap,
}

/// Each family is stored and sampled on its own, so that a million file operations do not push a
/// few epochs out of the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray)]
pub(crate) enum AsyncSliceFamily {
    Epochs,
    Files,
    Threads,
    Tracer,
}

impl AsyncSliceFamily {
    pub const ALL: [AsyncSliceFamily; Self::VARIANTS.len()] =
        *Self::VARIANTS.first_chunk().unwrap();

    /// Its bit in a set of families.
    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl AsyncSliceKind {
    /// All kinds, indexed by their number.
    pub const ALL: &[AsyncSliceKind] = Self::VARIANTS;

    pub fn family(self) -> AsyncSliceFamily {
        use AsyncSliceKind::*;
        match self {
            Window | Fence | SharedLock | ExclusiveLock | Access | Exposure => {
                AsyncSliceFamily::Epochs
            }
            Read | Write | FileFlush => AsyncSliceFamily::Files,
            Fork | Team | ThreadLock => AsyncSliceFamily::Threads,
            BufferFlush | Gap => AsyncSliceFamily::Tracer,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            AsyncSliceKind::Window => "Window",
            AsyncSliceKind::Fence => "Fence epoch",
            AsyncSliceKind::SharedLock => "Shared lock",
            AsyncSliceKind::ExclusiveLock => "Exclusive lock",
            AsyncSliceKind::Access => "Access epoch",
            AsyncSliceKind::Exposure => "Exposure epoch",
            AsyncSliceKind::Read => "Read",
            AsyncSliceKind::Write => "Write",
            AsyncSliceKind::FileFlush => "Flush",
            AsyncSliceKind::Fork => "Fork to join",
            AsyncSliceKind::Team => "Thread team",
            AsyncSliceKind::ThreadLock => "Lock held",
            AsyncSliceKind::BufferFlush => "Tracer writes its buffer",
            AsyncSliceKind::Gap => "Measurement off",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct AsyncSlice {
    pub kind: AsyncSliceKind,
    pub endpoint: Endpoint,
    /// The communicator of a window or a team, a position in `Definitions::files`, or a lock's id.
    pub subject: u32,
    /// An epoch's number, a lock's place in the order of holders, or the threads asked for.
    pub number: u64,
    /// The size of a window or of a file operation. It can be `UNKNOWN_BYTES`.
    pub bytes: u64,
    /// The target of a window lock. `None` if it locks all ranks.
    pub peer: Option<Rank>,
    /// File operations that are under way at once are drawn in different strips.
    pub strip: u8,
    /// Whether a file operation is part of one in a higher library, which counts the same bytes.
    pub is_nested: bool,
}

impl AsyncSlice {
    /// The `subject` of a file operation whose file the trace does not name.
    pub const UNKNOWN_FILE: u32 = 0;

    pub fn new(kind: AsyncSliceKind, endpoint: Endpoint) -> AsyncSlice {
        AsyncSlice {
            kind,
            endpoint,
            subject: 0,
            number: 0,
            bytes: 0,
            peer: None,
            strip: 0,
            is_nested: false,
        }
    }

    pub fn lane(&self) -> LaneId {
        self.endpoint.start.lane
    }

    pub fn duration_ns(&self) -> i64 {
        (self.endpoint.finish.time - self.endpoint.start.time).max(0)
    }

    pub fn span(&self) -> Span {
        Span::through(self.endpoint.start.time, self.endpoint.finish.time)
    }
}

/// Memory that is open to one-sided access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RmaWindow {
    pub comm: CommId,
    /// From its first member's creating it to the last one's freeing it.
    pub span: Span,
    pub lanes: Lanes,
    /// The row in which it is drawn. Windows that overlap in lanes and in time get different rows.
    pub slot: u32,
}
