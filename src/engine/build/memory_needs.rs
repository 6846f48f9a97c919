//! What each kind of work needs beyond the shares of the budget, because it grows with the lanes
//! and the names. The figures are measured peaks. Each function refuses at once, or returns the
//! budget that is left.

use crate::model::units::counted;
use crate::model::{Definitions, Result};
use crate::store::{Budget, Index};

const INDEX_BYTES_PER_LANE: u64 = 2_800;
const GRAPH_BYTES_PER_LANE: u64 = 6_800;
/// The waits and a replay keep the recent past of each lane. So a lane needs more for each of its
/// first events, until that past is full.
const WAIT_BYTES_PER_LANE: u64 = 5_800;
const WAIT_BYTES_PER_EVENT: u64 = 20;
const MAX_RECENT_EVENTS: u64 = 1_000;
/// A name is held by the trace's reader, by the definitions, and while they are stored or read.
const COPIES_OF_NAMES: u64 = 3;
const COMPARISON_BYTES_PER_PAIR: u64 = 160;

pub(in crate::engine) fn for_indexing(budget: Budget, definitions: &Definitions) -> Result<Budget> {
    let bytes = bytes_of(definitions, INDEX_BYTES_PER_LANE);
    budget.beside(bytes, || format!("A trace of {}", size_in_words(definitions)))
}

pub(in crate::engine) fn for_graph(budget: Budget, definitions: &Definitions) -> Result<Budget> {
    let bytes = bytes_of(definitions, GRAPH_BYTES_PER_LANE);
    budget.beside(bytes, || format!("The event graph of {}", size_in_words(definitions)))
}

pub(in crate::engine) fn for_waits(budget: Budget, index: &Index) -> Result<Budget> {
    let lanes = index.lane_infos();
    let recent_events: u64 = lanes.iter().map(|lane| lane.events.min(MAX_RECENT_EVENTS)).sum();
    let definitions = &index.definitions;
    let bytes = bytes_of(definitions, WAIT_BYTES_PER_LANE) + WAIT_BYTES_PER_EVENT * recent_events;
    budget.beside(bytes, || format!("The analysis of {}", size_in_words(definitions)))
}

/// `pair_count` is the number of rows. The other run is taken to be as large.
pub(in crate::engine) fn for_comparison(
    budget: Budget,
    definitions: &Definitions,
    pair_count: u64,
) -> Result<Budget> {
    let both_runs_bytes = 2 * bytes_of(definitions, INDEX_BYTES_PER_LANE);
    budget.beside(both_runs_bytes + COMPARISON_BYTES_PER_PAIR * pair_count, || {
        format!("Comparing {} of rank and region", counted(pair_count, "pair"))
    })
}

fn bytes_of(definitions: &Definitions, bytes_per_lane: u64) -> u64 {
    let name_bytes: usize = definitions.regions.iter().map(|region| region.text_bytes()).sum();
    bytes_per_lane * definitions.lanes.len() as u64 + COPIES_OF_NAMES * name_bytes as u64
}

fn size_in_words(definitions: &Definitions) -> String {
    let lanes = counted(definitions.lanes.len() as u64, "lane");
    format!("{lanes} and {}", counted(definitions.regions.len() as u64, "region"))
}
