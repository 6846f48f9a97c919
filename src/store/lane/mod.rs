//! What is stored for one lane, and how it is written and queried.
//!
//! `blocks` hold every stack event. The others exist so that a query need not decode them all:
//! `long_calls` and `pyramid` for zoomed-out pictures, `runs` for merged rows, `totals` for profiles,
//! and `intervals` for call paths and durations. `tracks` hold the counters.

mod blocks;
mod column;
mod column_tree;
mod event_cursor;
mod excerpt;
mod histogram;
mod index;
mod intervals;
mod long_calls;
mod parallel;
mod prefix_times;
mod profile;
mod pyramid;
mod reader;
mod repair;
mod replay;
mod runs;
mod summary;
mod totals;
mod tracks;
mod writer;

pub(crate) use blocks::Block;
pub(crate) use column::ColumnAccumulator;
pub(crate) use event_cursor::EventCursor;
pub(crate) use excerpt::{Excerpt, MovingExcerpt};
pub(crate) use index::{LaneIndex, LaneInfo};
pub(crate) use intervals::{
    DURATION_BINS, IntervalProfile, StoredInterval, duration_bin, duration_bin_start,
};
pub(crate) use parallel::Helper;
pub(crate) use prefix_times::PrefixTimes;
pub(crate) use profile::{ProfileAccumulator, RegionTotal};
pub(crate) use reader::LaneReader;
pub(crate) use repair::repair_lane;
pub(crate) use replay::StackReplay;
pub(crate) use summary::{Cell, CellPart, FULL_SHARE, GroupShares, SUMMARY_DEPTHS, Summary};
pub(crate) use tracks::{SampleSummary, Track};
pub(crate) use writer::{LaneWriter, LaneWriterBuffers};
