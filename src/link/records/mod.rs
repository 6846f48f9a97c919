//! The records that wait in scratch files between routing and matching.

mod bucket;
mod buffered_reader;
mod collective;
mod comm_event;
mod p2p;
mod partition;
mod rma;
mod words;

pub(crate) use bucket::Bucket;
pub(super) use buffered_reader::BufferedReader;
pub(super) use collective::{CollectiveId, CollectiveRecord};
pub(super) use p2p::{Channel, EnvelopeSource, P2pRecord};
pub(super) use partition::{partition, partition_of};
pub(super) use rma::{EpochKey, LocalEpoch, RmaInterval, RmaPart, RmaRecord, RmaTransfer};
pub(super) use words::{SCRATCH_CHUNK_BYTES, pack_rank, unpack_rank};
