//! The index on disk: calls, summaries and links, and the cache folder that holds them.
//!
//! Everything is a `Series` of checksummed chunks in append-only segment files. Only the roots of
//! the series are kept in memory, so memory does not grow with the number of events.
//!
//! From the lowest up:
//! - `unfinished`: what to remove if a signal ends the process
//! - `disk`: encodings, segment files, series, and sorting with spill to disk
//! - `cache`: the cache folder and its size limit; the memory budget
//! - `lane`: what is stored for one lane
//! - `links`: messages, collectives and async slices
//! - `index`: one trace's index, and its manifest
//! - `derived`: results that are computed from a finished index

mod cache;
mod derived;
mod disk;
mod index;
mod lane;
mod links;
mod unfinished;

pub(crate) use cache::{Budget, Cache, CacheEntry, CacheKey, Unpacked};
pub(crate) use derived::{
    CoveragePyramid, CoverageReader, CoverageWriter, CoveredSpan, GraphNode, GraphNodes, STEP_NS,
    StoredWait, TimeMap, TimeMapWriter, WaitWriter, read_waits,
};
pub(crate) use disk::{
    Blob, Bounds, ByteBlob, Cursor, LayerDraft, Packed, RecordReader, RecordWriter, SegmentWriter,
    Segments, Series, map_records, pack_endpoint, pair, prefetch_all, prefetch_item,
    unpack_endpoint, unpair,
};
pub(crate) use disk::{ExternalSorter, MergeReader, SortRecord, SortedRecords};
pub(crate) use index::Index;
pub(crate) use lane::{
    Block, Cell, CellPart, ColumnAccumulator, DURATION_BINS, EventCursor, Excerpt, FULL_SHARE,
    GroupShares, Helper, IntervalProfile, LaneIndex, LaneInfo, LaneReader, LaneWriter,
    LaneWriterBuffers, MovingExcerpt, PrefixTimes, ProfileAccumulator, RegionTotal, SUMMARY_DEPTHS,
    SampleSummary, StackReplay, StoredInterval, Summary, Track, duration_bin, duration_bin_start,
    repair_lane,
};
pub(crate) use links::{
    LinkIndex, LinkRecord, LinkWriter, MessageCounts, SPARSITY_PER_TIER, async_slice_grid,
    repair_local_links, scan_epoch_pairs,
};
pub(crate) use unfinished::{Unfinished, remove_unfinished_on_signal};
