//! A link between a host and its GPU as a `Packed` record.
//!
//! - Delta words: those of its two ends as an endpoint, and how long `to` has been ready.
//! - Context: the places of its ends; its kind above whether it is inferred.

use super::index::LinkIndex;
use super::record::{CHUNK_BYTES, LinkRecord};
use crate::model::{Cancel, Endpoint, GpuLink, GpuLinkKind, Lanes, Result};
use crate::store::disk::{
    Bounds, Packed, Segments, Series, pack_endpoint, scan_records, unpack_endpoint,
};
use strum::VariantArray;

impl Packed for GpuLink {
    type Words = [u64; 8];
    const DELTA_WORDS: usize = 5;
    const CHUNK_BYTES: usize = CHUNK_BYTES;

    fn pack(&self) -> [u64; 8] {
        let [time, position, ns, events, from, to] =
            pack_endpoint(Endpoint { start: self.from, finish: self.to });
        let ready_ns = (self.to.time - self.ready) as u64;
        let kind = (self.kind as u64) << 1 | u64::from(self.is_inferred);
        [time, position, ns, events, ready_ns, from, to, kind]
    }

    fn unpack(&[time, position, ns, events, ready_ns, from, to, kind]: &[u64; 8]) -> GpuLink {
        let Endpoint { start, finish } = unpack_endpoint([time, position, ns, events, from, to]);
        GpuLink {
            kind: GpuLinkKind::VARIANTS[(kind >> 1) as usize % GpuLinkKind::VARIANTS.len()],
            from: start,
            to: finish,
            ready: finish.time + -(ready_ns as i64),
            is_inferred: kind & 1 == 1,
        }
    }

    fn bounds(&self) -> Bounds {
        let GpuLink { from, to, .. } = self;
        let lanes = Lanes::one(from.lane).hull(Lanes::one(to.lane));
        Bounds { lanes, ..Bounds::of(from.time.min(to.time), from.time.max(to.time)) }
    }
}

impl LinkRecord for GpuLink {
    /// They are drawn only for a selected call, and so are never sampled.
    fn sparsity(&self) -> u32 {
        0
    }

    fn reach(&self) -> Bounds {
        self.bounds()
    }

    fn tiers(index: &LinkIndex) -> &[Series] {
        std::slice::from_ref(&index.gpu_links)
    }

    fn scan(
        series: &Series,
        segments: &Segments,
        cancel: &Cancel,
        wanted: impl FnMut(&Bounds) -> bool,
        visit: impl FnMut(GpuLink),
    ) -> Result<()> {
        scan_records(series, segments, cancel, wanted, visit)
    }
}
