//! The report `callers`: who calls the selected regions, and whom they call.

use super::call_paths::{CallPaths, node_name, node_target};
use super::path_times::paths_of_scope;
use super::profile::INCLUSIVE;
use crate::analysis::query::column_types::Text;
use crate::analysis::query::shared_columns::CALLS;
use crate::analysis::query::{Column, QueryContext, TableWriter};
use crate::model::{RegionId, Result};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

pub(crate) const CALLER: Column<Text> = Column::new("caller", "Caller");
pub(crate) const CALLEE: Column<Text> = Column::new("callee", "Callee");

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    let definitions = context.definitions();
    let filter = &context.scope.filter;
    let mut edges = Vec::from_iter(call_graph(&paths_of_scope(context)?));
    edges.retain(|(edge, total)| {
        let is_used = total.calls != 0 || total.inclusive_ns != 0;
        is_used && (filter.has_region(edge.caller) || filter.has_region(edge.callee))
    });
    // The calls to the selected regions come first, then the calls from them.
    edges.sort_by_key(|&(edge, total)| {
        (!filter.has_region(edge.callee), Reverse(total.inclusive_ns), edge)
    });

    table.column(CALLER).column(CALLEE).column(CALLS).column(INCLUSIVE);
    for (edge, total) in edges {
        let is_callee_selected = filter.regions.is_some() && filter.has_region(edge.callee);
        let other_end = if is_callee_selected { edge.caller } else { edge.callee };
        table
            .row(node_target(other_end))
            .with(CALLER, &definitions.region(edge.caller).name)
            .with(CALLEE, node_name(definitions, edge.callee))
            .with(CALLS, total.calls)
            .with(INCLUSIVE, total.inclusive_ns)
            .push()?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Edge {
    caller: RegionId,
    callee: RegionId,
}

#[derive(Clone, Copy, Default)]
struct EdgeTotal {
    calls: u64,
    inclusive_ns: i128,
    /// How often the edge occurs on the path that the walk is on.
    times_on_path: u32,
}

/// Adds up the paths by caller and callee. Under recursion, the time of an edge counts only where
/// it first occurs on a path.
fn call_graph(paths: &CallPaths) -> FxHashMap<Edge, EdgeTotal> {
    let inclusive_ns = paths.inclusive_ns();
    let mut edges: FxHashMap<Edge, EdgeTotal> = FxHashMap::default();
    let mut current_path: Vec<Edge> = Vec::new();
    for visit in paths.depth_first(&inclusive_ns, |node| paths.nodes[node].is_used()) {
        for finished in current_path.drain(visit.depth..) {
            edges.entry(finished).and_modify(|total| total.times_on_path -= 1);
        }
        let node = paths.nodes[visit.node];
        let edge = Edge { caller: paths.nodes[node.parent()].region, callee: node.region };
        current_path.push(edge);

        let total = edges.entry(edge).or_default();
        total.calls += node.calls;
        if total.times_on_path == 0 {
            total.inclusive_ns += inclusive_ns[visit.node];
        }
        total.times_on_path += 1;
    }
    edges
}
