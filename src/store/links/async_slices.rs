//! An async slice as a `Packed` record.
//!
//! - Delta words: its number, and those of its endpoint.
//! - Context: the places of its endpoint; its subject and the peer plus one (0 for none); its kind;
//!   its size.
//!
//! Its sparsity is that of the coarsest grid of time that has a line through it. So a sample holds
//! every long slice, and shows the short ones for as much of the time as they cover.

use super::index::LinkIndex;
use super::record::{CHUNK_BYTES, LinkRecord};
use super::sparsity::MAX_SPARSITY;
use crate::model::{AsyncSlice, AsyncSliceKind, Cancel, Lanes, Rank, Result};
use crate::store::disk::{
    Bounds, Packed, Segments, Series, pack_endpoint, pair, scan_records, unpack_endpoint, unpair,
};

/// The lines of the grid of sparsity 1 are two to this power apart, in nanoseconds.
const FINEST_GRID_LOG2: u32 = 5;

/// Returns the nanoseconds between the lines of the grid of `sparsity`.
pub(crate) fn async_slice_grid(sparsity: u32) -> i64 {
    1 << (sparsity + FINEST_GRID_LOG2 - 1)
}

impl Packed for AsyncSlice {
    type Words = [u64; 10];
    const DELTA_WORDS: usize = 5;
    const CHUNK_BYTES: usize = CHUNK_BYTES;

    fn pack(&self) -> [u64; 10] {
        let [time, position, ns, events, start, finish] = pack_endpoint(self.endpoint);
        let peer = self.peer.map_or(0, |rank| rank.0 + 1);
        let subject_and_peer = pair(self.subject, peer);
        let kind =
            u64::from_le_bytes([self.kind as u8, self.strip, self.is_nested.into(), 0, 0, 0, 0, 0]);
        [self.number, time, position, ns, events, start, finish, subject_and_peer, kind, self.bytes]
    }

    fn unpack(words: &[u64; 10]) -> AsyncSlice {
        let [number, time, position, ns, events, start, finish, subject_and_peer, kind, bytes] =
            *words;
        let (subject, peer) = unpair(subject_and_peer);
        let [kind, strip, is_nested, ..] = kind.to_le_bytes();
        AsyncSlice {
            strip,
            is_nested: is_nested != 0,
            kind: AsyncSliceKind::ALL[kind as usize % AsyncSliceKind::ALL.len()],
            endpoint: unpack_endpoint([time, position, ns, events, start, finish]),
            subject,
            number,
            bytes,
            peer: peer.checked_sub(1).map(Rank),
        }
    }

    fn bounds(&self) -> Bounds {
        let span = self.span();
        Bounds { lanes: Lanes::one(self.lane()), ..Bounds::of(span.start, span.end + -1) }
    }
}

impl LinkRecord for AsyncSlice {
    fn sparsity(&self) -> u32 {
        let span = self.span();
        // The highest bit in which the two times differ gives the coarsest line between them.
        let grid_log2 = (span.start.0 ^ span.end.0).ilog2();
        (grid_log2 + 1).saturating_sub(FINEST_GRID_LOG2).min(MAX_SPARSITY)
    }

    fn reach(&self) -> Bounds {
        self.bounds()
    }

    fn tiers(index: &LinkIndex) -> &[Series] {
        index.async_slices.as_flattened()
    }

    fn scan(
        series: &Series,
        segments: &Segments,
        cancel: &Cancel,
        wanted: impl FnMut(&Bounds) -> bool,
        visit: impl FnMut(AsyncSlice),
    ) -> Result<()> {
        scan_records(series, segments, cancel, wanted, visit)
    }
}
