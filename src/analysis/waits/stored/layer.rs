//! The root of the layer, and the handle through which it is read.

use super::partners::KnownPartners;
use super::path::CriticalPath;
use super::totals::WaitSums;
use crate::analysis::run::{Phases, Threads};
use crate::model::{LaneId, Span};
use crate::store::{Blob, CoveragePyramid, Index, Segments, Series};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

pub(in crate::analysis::waits) const LAYER_NAME: &str = "waits";

/// The waits of a whole run, with their root causes.
pub(crate) struct Waits {
    pub(in crate::analysis::waits) root: Root,
    pub segments: Segments,
    pub(in crate::analysis::waits) critical_path: OnceLock<CriticalPath>,
}

/// The part of the layer that is held in memory. It refers to the rest.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::analysis::waits) struct Root {
    /// All waits, in the order in which their lanes go on.
    pub pages: Vec<Page>,
    /// When each lane waits.
    pub waiting: Vec<CoveragePyramid>,
    pub phases: Phases,
    pub threads: Threads,
    pub partners: KnownPartners,
    /// Whether the partner of any wait is inferred.
    pub has_inferred: bool,
    /// The number of operations that finish outside any MPI call.
    pub outside_mpi: u64,
    /// The number of waits for which the search for causes stopped at its limit of earlier waits.
    pub truncated_searches: u64,
    /// The number of waits whose call returns before the partner arrives.
    pub early_returns: u64,
}

/// Consecutive waits with their sums. A query decodes the waits of the pages at the edges of its
/// range, and reads only the sums of the others.
#[derive(Serialize, Deserialize)]
pub(in crate::analysis::waits) struct Page {
    pub span: Span,
    pub longest_wait_ns: i64,
    pub waits: Series,
    pub wait_sums: Blob<WaitSums>,
    /// Its records are `CauseSum`s.
    pub cause_sums: Series,
}

impl Waits {
    /// Opens the waits of an index, if they have been built before.
    pub fn open(index: &Index) -> Option<Waits> {
        let (root, segments) = index.layer(LAYER_NAME)?;
        Some(Waits::new(root, segments))
    }

    pub(in crate::analysis::waits) fn new(root: Root, segments: Segments) -> Waits {
        Waits { root, segments, critical_path: OnceLock::new() }
    }

    /// Returns the intervals in which a lane waits.
    pub fn waiting(&self, lane: LaneId) -> &CoveragePyramid {
        &self.root.waiting[lane.index()]
    }

    pub(in crate::analysis) fn phases(&self) -> &Phases {
        &self.root.phases
    }

    pub(in crate::analysis) fn threads(&self) -> &Threads {
        &self.root.threads
    }

    pub(in crate::analysis) fn partners(&self) -> &KnownPartners {
        &self.root.partners
    }
}
