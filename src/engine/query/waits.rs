//! The waiting time and the critical path, as they are drawn over the lanes.

use super::contract::{Pool, Query};
use super::grid::Grid;
use crate::analysis::PathSegment;
use crate::model::{Definitions, Span};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Works out the waits, unless the index has them. Any query that needs the waits does so too, but
/// cancelling that query would throw the work away.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AnalyseWaits;

impl Query for AnalyseWaits {
    type Answer = ();
    const POOL: Pool = Pool::Analysis;
}

/// Does for the critical path what `AnalyseWaits` does for the waits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FindCriticalPath;

impl Query for FindCriticalPath {
    type Answer = ();
    const POOL: Pool = Pool::Analysis;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WaitOverlayQuery {
    pub grid: Grid,
    /// For each row of the grid, whether it shows each call depth on a line of its own.
    pub stacked: Vec<bool>,
    pub wants_waiting: bool,
    pub wants_path: bool,
}

impl Query for WaitOverlayQuery {
    type Answer = WaitOverlay;
    const POOL: Pool = Pool::Picture;

    fn is_valid(&self, overlay: &WaitOverlay, _: &Definitions) -> bool {
        let mut coverages = overlay.waiting.iter().chain(&overlay.on_path).flatten();
        coverages.all(|depth| depth.shares.is_empty() || depth.shares.len() == self.grid.width())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct WaitOverlay {
    /// For each row of the grid, where it waits. Empty unless it was wanted.
    pub waiting: Vec<Vec<Coverage>>,
    /// For each row of the grid, where it is on the critical path. Empty unless it was wanted.
    pub on_path: Vec<Vec<Coverage>>,
    /// The segments of the critical path in order. Empty if there are too many to draw.
    pub stays: Vec<PathSegment>,
}

/// The time that is covered at one call depth of a row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub depth: u32,
    /// The intervals that are wide enough to be drawn with their exact times.
    pub exact: Vec<Span>,
    /// The share of each column that the narrower intervals cover. Empty if there are none.
    pub shares: Arc<[u8]>,
}
