//! The stored forms of results that are computed from a finished index.

mod coverage;
mod graph_nodes;
mod time_map;
mod waits;

pub(crate) use coverage::{CoveragePyramid, CoverageReader, CoverageWriter, CoveredSpan};
pub(crate) use graph_nodes::{GraphNode, GraphNodes, STEP_NS};
pub(crate) use time_map::{TimeMap, TimeMapWriter};
pub(crate) use waits::{StoredWait, WaitWriter, read_waits};
