//! Encodings and files. Nothing here knows what an index holds.

mod blob;
mod checked_file;
mod chunk_buffer;
mod codec;
mod cursor;
mod layer;
mod packed;
mod prefetch;
mod record_codec;
mod records;
mod segment;
mod series;
mod sorter;

pub(crate) use blob::{Blob, ByteBlob};
pub(crate) use cursor::Cursor;
pub(crate) use packed::{Packed, pack_endpoint, pair, unpack_endpoint, unpair};
pub(crate) use prefetch::{prefetch_all, prefetch_item};
pub(crate) use records::{RecordReader, RecordWriter, map_records};
pub(crate) use segment::{SegmentWriter, Segments};
pub(crate) use series::{Bounds, Series};
pub(crate) use sorter::{ExternalSorter, MergeReader, SortRecord, SortedRecords};

pub(super) use checked_file::{MAGIC, read_checked, write_checked};
pub(super) use codec::{Appender, Decoder, Encoder};
pub(crate) use layer::LayerDraft;
pub(super) use layer::open_layer;
pub(super) use packed::GOLDEN_RATIO;
pub(super) use record_codec::RecordCodec;
pub(super) use records::{decode_chunk, scan_chunks, scan_records};
pub(super) use segment::{is_damage, read_error};
pub(super) use series::{Entry, SeriesReader, SeriesWriter};
