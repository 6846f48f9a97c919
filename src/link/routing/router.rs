//! Writes records into buckets, so that the records that must be matched meet in one.
//!
//! Sends and receives are partitioned by receiver, collectives by a hash of their block, and RMA
//! records by window.

use crate::link::records::{Bucket, CollectiveRecord, P2pRecord, RmaRecord, partition_of};
use crate::model::Definitions;
use crate::store::{RecordWriter, SegmentWriter};
use std::ops::Range;

const BUCKET_COUNT: usize = 256;
/// Differs from the seeds with which a bucket is partitioned further, which count from zero.
const COLLECTIVE_SEED: u32 = u32::MAX;

/// One worker's writers for all buckets.
///
/// A process goes through one router only, so its records stay in order.
pub(crate) struct Router<'a> {
    pub(super) definitions: &'a Definitions,
    pub scratch: SegmentWriter<'a>,
    /// A bucket serves `1 << rank_bits` neighbouring receivers.
    rank_bits: u32,
    buckets: Vec<BucketWriter>,
}

impl<'a> Router<'a> {
    pub fn new(definitions: &'a Definitions, scratch: SegmentWriter<'a>) -> Router<'a> {
        let ranks_per_bucket = definitions.processes.len().div_ceil(BUCKET_COUNT);
        Router {
            definitions,
            scratch,
            rank_bits: ranks_per_bucket.next_power_of_two().ilog2(),
            buckets: (0..BUCKET_COUNT).map(|_| BucketWriter::default()).collect(),
        }
    }

    #[inline(always)]
    pub(super) fn add_send(&mut self, send: &P2pRecord) {
        let bucket = self.receiver_bucket(send);
        self.buckets[bucket].sends.push(send, &mut self.scratch);
    }

    #[inline(always)]
    pub(super) fn add_receive(&mut self, receive: &P2pRecord) {
        let bucket = self.receiver_bucket(receive);
        self.buckets[bucket].receives.push(receive, &mut self.scratch);
    }

    pub(super) fn add_wildcard(&mut self, receive: &P2pRecord) {
        let bucket = self.receiver_bucket(receive);
        self.buckets[bucket].has_wildcards = true;
        self.add_receive(receive);
    }

    pub(super) fn add_unfinished_receive(&mut self, receive: &P2pRecord) {
        let bucket = self.receiver_bucket(receive);
        self.buckets[bucket].unfinished_receives.push(receive, &mut self.scratch);
    }

    #[inline(always)]
    pub(super) fn add_collective(&mut self, record: &CollectiveRecord) {
        let block = record.id.block(self.definitions);
        let bucket = partition_of(block, COLLECTIVE_SEED, BUCKET_COUNT);
        self.buckets[bucket].collectives.push(record, &mut self.scratch);
    }

    /// Keeps all records of a window in one bucket, because its epochs are numbered together.
    pub(super) fn add_rma(&mut self, record: &RmaRecord) {
        let bucket = record.window.index() % BUCKET_COUNT;
        self.buckets[bucket].rma.push(record, &mut self.scratch);
    }

    /// Appends the router's records to `buckets`, and frees its buffers.
    ///
    /// The caller must flush `scratch` before the buckets are read.
    pub fn finish(&mut self, buckets: &mut Vec<Bucket>) {
        buckets.resize(BUCKET_COUNT, Bucket::default());
        let writers = std::mem::take(&mut self.buckets);
        let rank_count = self.definitions.processes.len() as u32;
        let first_rank = |bucket: u32| rank_count.min(bucket << self.rank_bits);
        for (number, (bucket, writer)) in (0..).zip(buckets.iter_mut().zip(writers)) {
            let receivers = first_rank(number)..first_rank(number + 1);
            bucket.append(writer.finish(receivers, &mut self.scratch));
        }
    }

    #[inline(always)]
    fn receiver_bucket(&self, record: &P2pRecord) -> usize {
        record.channel.to.index() >> self.rank_bits
    }
}

#[derive(Default)]
struct BucketWriter {
    sends: RecordWriter<P2pRecord>,
    receives: RecordWriter<P2pRecord>,
    collectives: RecordWriter<CollectiveRecord>,
    has_wildcards: bool,
    unfinished_receives: RecordWriter<P2pRecord>,
    rma: RecordWriter<RmaRecord>,
}

impl BucketWriter {
    fn finish(mut self, receivers: Range<u32>, scratch: &mut SegmentWriter) -> Bucket {
        Bucket {
            sends: self.sends.finish(scratch),
            receives: self.receives.finish(scratch),
            collectives: self.collectives.finish(scratch),
            receivers,
            has_wildcards: self.has_wildcards,
            unfinished_receives: self.unfinished_receives.finish(scratch),
            rma: self.rma.finish(scratch),
        }
    }
}
