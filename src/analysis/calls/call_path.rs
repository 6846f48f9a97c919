//! The report `call-path`: the figures of one call path on each rank and thread.

use super::call_paths::{CallPaths, Node, ROOT};
use super::call_tree::{SEPARATOR, add_figure_columns, with_own_figures};
use super::lane_paths::LanePaths;
use super::path_figures::{OwnFigures, PathFigure};
use super::profile::{EXCLUSIVE, INCLUSIVE};
use super::steps::Steps;
use crate::analysis::query::column_types::{Id, Text};
use crate::analysis::query::shared_columns::{CALLS, LANE, RANK};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter};
use crate::analysis::waits::Waits;
use crate::model::{Definitions, LaneId, RegionId, Result};

pub(crate) const NODE: Column<Text> = Column::new("node", "Node");
/// The lane's position in its process.
pub(crate) const THREAD: Column<Id> = Column::new("thread", "Thread");

struct OnLane {
    lane: LaneId,
    node: Node,
    inclusive_ns: i128,
    own: OwnFigures,
}

pub(in crate::analysis) fn write(
    path: &str,
    figure: &PathFigure,
    context: &QueryContext,
    waits: Option<&Waits>,
    table: &mut TableWriter,
) -> Result<()> {
    let definitions = context.definitions();
    let lanes = LanePaths::new(context, waits, figure)?;
    let mut rows = find_on_lanes(path, context, &lanes)?;
    if rows.is_empty() {
        table.add_note(format!("No lane takes the path '{path}' in this range."));
    }
    add_absent_ranks(context, &mut rows);

    let has_threads = definitions.drawn_lanes().len() > definitions.process_count();
    table.column(NODE.shown_if(definitions.nodes.len() > 1)).column(RANK);
    table.column(THREAD.shown_if(has_threads)).column(LANE);
    table.column(CALLS).column(INCLUSIVE).column(EXCLUSIVE);
    add_figure_columns(&lanes, rows.iter().any(|row| row.own.has_any_time()), table);
    for OnLane { lane, node, inclusive_ns, own } in &rows {
        let rank = definitions.lane(*lane).rank;
        let host = definitions.nodes.partition_point(|host| host.lanes.end <= lane.0);
        let row = table
            .row(RowTarget::Lane(*lane))
            .with(NODE, definitions.nodes.get(host).map(|host| &host.name))
            .with(RANK, rank)
            .with(THREAD, lane.0 - definitions.main_thread(*lane).0)
            .with(LANE, *lane)
            .with(CALLS, node.calls)
            .with(INCLUSIVE, *inclusive_ns)
            .with(EXCLUSIVE, node.exclusive_ns);
        with_own_figures(row, &lanes, own, lanes.value((node, own))).push()?;
    }
    Ok(())
}

fn find_on_lanes(path: &str, context: &QueryContext, lanes: &LanePaths) -> Result<Vec<OnLane>> {
    let definitions = context.definitions();
    let steps = Steps::of(context);
    let mut rows = Vec::new();
    lanes.fold_ranks(
        Vec::new,
        |found, trees| {
            for tree in trees {
                let (lane, tree) = tree?;
                let Some(position) = find_node(path, &tree.paths, definitions, steps) else {
                    continue;
                };
                let (&node, own) = tree.of_node(position);
                let is_root = position == ROOT as usize;
                let inclusive_ns =
                    if is_root { node.exclusive_ns } else { tree.paths.inclusive_ns()[position] };
                if inclusive_ns > 0 || tree.is_used(position) {
                    found.push(OnLane { lane, node, inclusive_ns, own: own.clone() });
                }
            }
            Ok(())
        },
        |found| rows.extend(found),
    )?;
    rows.sort_by_key(|row| row.lane);
    Ok(rows)
}

/// That a rank never takes a path is worth seeing too.
fn add_absent_ranks(context: &QueryContext, rows: &mut Vec<OnLane>) {
    if rows.is_empty() {
        return;
    }
    let definitions = context.definitions();
    let mut has_row = vec![false; definitions.processes.len()];
    for row in rows.iter() {
        has_row[definitions.lane(row.lane).rank.index()] = true;
    }
    for lane in context.selected_lanes() {
        let is_absent = !has_row[definitions.lane(lane).rank.index()];
        if is_absent && definitions.main_thread(lane) == lane {
            let own = OwnFigures::default();
            rows.push(OnLane { lane, node: Node::default(), inclusive_ns: 0, own });
        }
    }
    rows.sort_by_key(|row| row.lane);
}

/// A name can hold the separator, so the path is matched name by name, and not split.
fn find_node(
    path: &str,
    paths: &CallPaths,
    definitions: &Definitions,
    steps: Steps,
) -> Option<usize> {
    if path == definitions.region(RegionId::OUTSIDE).name {
        return Some(ROOT as usize);
    }
    // What is left of the path below each node that it leads through.
    let mut rests = vec![Some(path)];
    for (position, node) in paths.nodes.iter().enumerate().skip(1) {
        let names = [steps.node_name(node.region), definitions.region(node.region).label()];
        let rest = rests[node.parent()]
            .and_then(|rest: &str| names.iter().find_map(|name| rest.strip_prefix(name)));
        if rest == Some("") {
            return Some(position);
        }
        rests.push(rest.and_then(|rest| rest.strip_prefix(SEPARATOR)));
    }
    None
}
