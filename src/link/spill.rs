//! The records that wait in scratch files to be joined, and the splitting of too many of them.

use crate::model::{Cancel, CollectiveOp, CommId, End, Member, Rank, Result};
use crate::store::{
    Packed, RecordReader, RecordWriter, SegmentWriter, Series, pack_site, unpack_site,
};
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

pub(super) const SPILL_CHUNK_BYTES: usize = 8 << 10;
const PARTS: usize = 32;

/// Messages match first in, first out, within one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Channel {
    pub from: Rank,
    pub to: Rank,
    pub comm: CommId,
    pub tag: u32,
}

/// A send or a receive.
#[derive(Clone, Copy, Debug)]
pub(super) struct Half {
    pub channel: Channel,
    pub bytes: u64,
    pub end: End,
}

impl Packed for Half {
    type Words = [u64; 13];
    const CHUNK_BYTES: usize = SPILL_CHUNK_BYTES;

    #[inline]
    fn pack(&self) -> [u64; 13] {
        let ([a, b, c, d], [e, f, g, h]) = (pack_site(self.end.start), pack_site(self.end.finish));
        let Channel { from, to, comm, tag } = self.channel;
        [a, b, e, f, tag.into(), from.0.into(), self.bytes, to.0.into(), comm.0.into(), c, d, g, h]
    }

    #[inline]
    fn unpack(&[a, b, e, f, tag, from, bytes, to, comm, c, d, g, h]: &[u64; 13]) -> Half {
        Half {
            channel: Channel {
                from: Rank(from as u32),
                to: Rank(to as u32),
                comm: CommId(comm as u32),
                tag: tag as u32,
            },
            bytes,
            end: End { start: unpack_site([a, b, c, d]), finish: unpack_site([e, f, g, h]) },
        }
    }
}

/// The same on every member of one collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Instance {
    pub comm: CommId,
    /// The process, where each has this communicator to itself.
    pub owner: Option<Rank>,
    pub sequence: u64,
}

/// One member's call of a collective.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub instance: Instance,
    pub op: CollectiveOp,
    pub root: Option<Rank>,
    pub member: Member,
}

impl Packed for Arrival {
    type Words = [u64; 15];
    const CHUNK_BYTES: usize = SPILL_CHUNK_BYTES;

    #[inline]
    fn pack(&self) -> [u64; 15] {
        let rank = |rank: Option<Rank>| rank.map_or(0, |rank| u64::from(rank.0) + 1);
        let Instance { comm, owner, sequence } = self.instance;
        let mut words = [0; 15];
        words[..5].copy_from_slice(&[
            sequence,
            comm.0.into(),
            rank(owner),
            self.op.0.into(),
            rank(self.root),
        ]);
        words[5..].copy_from_slice(&self.member.pack());
        words
    }

    #[inline]
    fn unpack(&[sequence, comm, owner, op, root, ref member @ ..]: &[u64; 15]) -> Arrival {
        let rank = |word: u64| word.checked_sub(1).map(|rank| Rank(rank as u32));
        Arrival {
            instance: Instance { comm: CommId(comm as u32), owner: rank(owner), sequence },
            op: CollectiveOp(op as u8),
            root: rank(root),
            member: Member::unpack(member),
        }
    }
}

/// Spreads keys over `0..buckets`, differently for each `round`.
#[inline]
pub(super) fn spread(key: impl Hash, round: u32, buckets: usize) -> usize {
    let hash = FxBuildHasher.hash_one((round, key));
    let mixed = (hash ^ hash >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32;
    ((mixed * buckets as u64) >> 32) as usize
}

/// Rewrites a series as several, keeping the records of one key together and in order.
pub(super) fn split<T: Packed, K: Hash>(
    series: &Series,
    round: u32,
    (scratch, cancel): (&mut SegmentWriter, &Cancel),
    mut key: impl FnMut(&T) -> K,
) -> Result<Vec<Series>> {
    let mut parts: Vec<RecordWriter<T>> = (0..PARTS).map(|_| RecordWriter::default()).collect();
    let mut reader = RecordReader::new(series, scratch.segments());
    while reader.chunk(|record| parts[spread(key(&record), round, PARTS)].push(&record, scratch))? {
        cancel.check()?;
    }
    let parts = parts.iter_mut().map(|part| part.finish(scratch)).collect();
    scratch.flush().map(|()| parts)
}
