//! The critical path as it is stored, in a layer of its own: chunks of segments, each chunk with its profile.

use super::totals::LaneRegion;
use crate::model::{LaneId, Span};
use crate::store::{Blob, CoveragePyramid, Segments};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(in crate::analysis::waits) const SEGMENTS_PER_CHUNK: usize = 1 << 13;

/// An interval in which the critical path stays on one lane.
pub(crate) type PathSegment = (LaneId, Span);

pub(crate) struct CriticalPath {
    pub(in crate::analysis::waits) root: PathRoot,
    pub segments: Segments,
}

/// The part of the layer that is held in memory. It refers to the rest.
#[derive(Serialize, Deserialize)]
pub(in crate::analysis::waits) struct PathRoot {
    /// In time order.
    pub chunks: Vec<PathChunk>,
    /// When each lane is on the path.
    pub on_path: Vec<CoveragePyramid>,
}

/// Consecutive segments of the path.
#[derive(Serialize, Deserialize)]
pub(in crate::analysis::waits) struct PathChunk {
    pub span: Span,
    pub segment_count: usize,
    /// The number of moves from lane to lane that rest on inferred waits.
    pub inferred_moves: u64,
    pub segments: Blob<Vec<PathSegment>>,
    pub profile: Blob<PathProfile>,
}

/// The exclusive time on the path of each lane and region.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::analysis) struct PathProfile {
    pub times: FxHashMap<LaneRegion, PathTime>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::analysis) struct PathTime {
    pub ns: i64,
    /// The longest segment that holds some of this time. Of equally long ones, it is the latest.
    pub longest_segment: Span,
}

impl PathTime {
    pub fn add(&mut self, other: PathTime) {
        self.ns += other.ns;
        let precedence = |segment: Span| (segment.ns(), segment.start);
        if precedence(other.longest_segment) >= precedence(self.longest_segment) {
            self.longest_segment = other.longest_segment;
        }
    }
}

impl PathProfile {
    pub fn add(&mut self, key: LaneRegion, time: PathTime) {
        self.times.entry(key).and_modify(|total| total.add(time)).or_insert(time);
    }

    pub fn merged(mut self, other: PathProfile) -> PathProfile {
        for (key, time) in other.times {
            self.add(key, time);
        }
        self
    }
}
