//! The results of the analysis as they are kept in the index, in layers of their own.
//!
//! The types here are serialised with postcard, so the order of their fields is part of the format.

mod cause_sums;
mod layer;
mod partners;
mod path;
mod totals;

pub(in crate::analysis) use cause_sums::CauseKey;
pub(super) use cause_sums::{CauseSum, CauseSums, Waiter};
pub(crate) use layer::Waits;
pub(super) use layer::{LAYER_NAME, Page, Root};
pub(super) use partners::KnownPartners;
pub(crate) use path::{CriticalPath, PathSegment};
pub(super) use path::{PathChunk, PathProfile, PathRoot, PathTime, SEGMENTS_PER_CHUNK};
pub(in crate::analysis) use totals::{LaneRegion, WaitKey, WaitSums, WaitTotal};
pub(super) use totals::{LargestWait, LongWait, PageSums, TotalsByKey};
