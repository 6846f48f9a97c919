//! An `EpochPair` as a `Packed` record.
//!
//! - Delta words: those of the access epoch's endpoint, then those of the exposure epoch's.
//! - Context: the places of both endpoints, and the window.

use super::index::LinkIndex;
use super::record::CHUNK_BYTES;
use crate::model::{Cancel, CommId, EpochPair, Result, Span};
use crate::store::disk::{Bounds, Packed, Segments, pack_endpoint, scan_records, unpack_endpoint};

impl Packed for EpochPair {
    type Words = [u64; 13];
    const DELTA_WORDS: usize = 8;
    const CHUNK_BYTES: usize = CHUNK_BYTES;

    fn pack(&self) -> [u64; 13] {
        let mut words = [0; 13];
        for (side, endpoint) in [self.access, self.exposure].into_iter().enumerate() {
            let [deltas @ .., start_place, finish_place] = pack_endpoint(endpoint);
            words[4 * side..][..4].copy_from_slice(&deltas);
            words[8 + 2 * side..][..2].copy_from_slice(&[start_place, finish_place]);
        }
        words[12] = self.window.0.into();
        words
    }

    fn unpack(words: &[u64; 13]) -> EpochPair {
        let endpoint = |side: usize| {
            let mut packed = [0; 6];
            packed[..4].copy_from_slice(&words[4 * side..][..4]);
            packed[4..].copy_from_slice(&words[8 + 2 * side..][..2]);
            unpack_endpoint(packed)
        };
        EpochPair { window: CommId(words[12] as u32), access: endpoint(0), exposure: endpoint(1) }
    }

    fn bounds(&self) -> Bounds {
        let first = self.access.start.time.min(self.exposure.start.time);
        Bounds::of(first, self.access.finish.time.max(self.exposure.finish.time))
    }
}

/// Visits the pairs that touch `span`, and some others.
pub(crate) fn scan_epoch_pairs(
    links: &LinkIndex,
    segments: &Segments,
    cancel: &Cancel,
    span: Span,
    visit: impl FnMut(EpochPair),
) -> Result<()> {
    scan_records(&links.epoch_pairs, segments, cancel, |bounds| bounds.touches(span), visit)
}
