//! The report `call-tree`: the figures of each call path, parents before their children.
//!
//! With a filter on regions, it shows the paths that lead to one of them.

use super::call_paths::{CallPaths, NodeId, ROOT, Visit, node_target};
use super::lane_paths::LanePaths;
use super::path_figures::{OwnFigures, PathFigure, PathFigures};
use super::path_times::paths_of_scope;
use super::profile::{self, EXCLUSIVE, INCLUSIVE, MAX_RANK};
use super::steps::Steps;
use crate::analysis::query::column_types::{Id, InRowUnit, Nanoseconds};
use crate::analysis::query::shared_columns::{CALLS, DEPTH, ID, REGION, UNIT};
use crate::analysis::query::{Column, QueryContext, Row, RowTarget, RowWriter, Table, TableWriter};
use crate::analysis::waits::Waits;
use crate::analysis::waits::reports::causes::CAUSED;
use crate::analysis::waits::reports::common::add_caveats;
use crate::analysis::waits::reports::wait_states::WAIT;
use crate::model::{Rank, RegionId, Result};
use std::cmp::Reverse;

/// Stands between the names of a path.
pub(crate) const SEPARATOR: &str = " > ";

/// The `ID` of the parent's row, which is also its position. It is empty for an outermost call.
pub(crate) const PARENT: Column<Id> = Column::untitled("parent");
pub(crate) const CRITICAL: Column<Nanoseconds> = Column::new("critical_ns", "Critical path");
/// The total of the chosen counter if that adds up, and otherwise its mean.
pub(crate) const COUNTER_VALUE: Column<InRowUnit> = Column::new("value", "Counter");
// The spread of a figure that is no time.
const MIN: Column<InRowUnit> = Column::new("min", "Min per rank");
const MEAN: Column<InRowUnit> = Column::new("mean", "Mean");
const MAX: Column<InRowUnit> = Column::new("max", "Max");

/// Returns the call path that leads to a row, as the report `call-path` takes it.
pub(crate) fn path_to(table: &Table, row: &Row) -> String {
    let parent = |row: &&Row| table.rows.get(table.get(row, PARENT)? as usize);
    let rows = std::iter::successors(Some(row), parent).take(table.rows.len());
    let mut names = Vec::from_iter(rows.filter_map(|row| table.get(row, REGION)));
    names.reverse();
    names.join(SEPARATOR)
}

/// Writes only the calls and times, which need no waits.
pub(in crate::analysis) fn write_times(
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    let paths = Steps::of(context).join(paths_of_scope(context)?);
    add_time_columns(table);
    write_rows(context, &paths, |node| paths.nodes[node].is_used(), table, |row, _| row).map(drop)
}

/// `waits` is `None` for a trace that has not been read to its end.
pub(in crate::analysis) fn write(
    figure: &PathFigure,
    context: &QueryContext,
    waits: Option<&Waits>,
    table: &mut TableWriter,
) -> Result<()> {
    let lanes = LanePaths::new(context, waits, figure)?;
    let SpreadTree { tree, spreads, rank_count } = SpreadTree::of(context, &lanes)?;
    if let Some(waits) = waits {
        add_caveats(context, waits, table);
    }
    add_time_columns(table);
    add_figure_columns(&lanes, tree.own.iter().any(|own| own.wait_ns > 0), table);
    let cells = SpreadCells::new(figure, &lanes, rank_count);
    cells.add_columns(table);
    let row_count = write_rows(
        context,
        &tree.paths,
        |node| tree.is_used(node),
        table,
        |row, node| {
            let value = lanes.value(tree.of_node(node));
            cells.set(with_own_figures(row, &lanes, &tree.own[node], value), value, spreads[node])
        },
    )?;

    let (outside, own) = tree.of_node(ROOT as usize);
    if !own.has_any_time() || context.scope.filter.regions.is_some() {
        return Ok(());
    }
    let value = lanes.value((outside, own));
    let row = table
        .row(RowTarget::Nowhere)
        .with(ID, row_count)
        .with(DEPTH, 0_u32)
        .with(REGION, &context.definitions().region(RegionId::OUTSIDE).name)
        .with(CALLS, 0_u32)
        .with(INCLUSIVE, outside.exclusive_ns)
        .with(EXCLUSIVE, outside.exclusive_ns);
    cells.set(with_own_figures(row, &lanes, own, value), value, spreads[ROOT as usize]).push()
}

fn add_time_columns(table: &mut TableWriter) {
    table.column(ID).column(PARENT).column(DEPTH).column(REGION.titled("Call path"));
    table.column(CALLS).column(INCLUSIVE).column(EXCLUSIVE);
}

pub(super) fn add_figure_columns(lanes: &LanePaths, has_waits: bool, table: &mut TableWriter) {
    table.column(WAIT.shown_if(has_waits));
    table.column(CAUSED.titled("Waiting caused").shown_if(has_waits));
    table.column(CRITICAL.shown_if(has_waits));
    if let Some(counter) = &lanes.counter {
        table.column_titled(COUNTER_VALUE, &counter.chosen.name).column(UNIT);
    }
}

/// Sets the cells of the columns that `add_figure_columns` has added.
pub(super) fn with_own_figures<'w, 'a>(
    row: RowWriter<'w, 'a>,
    lanes: &LanePaths,
    own: &OwnFigures,
    value: Option<f64>,
) -> RowWriter<'w, 'a> {
    let row = row.with(WAIT, own.wait_ns).with(CAUSED, own.caused_ns);
    let row = row.with(CRITICAL, own.critical_ns);
    match &lanes.counter {
        Some(counter) => row.with(COUNTER_VALUE, value).with(UNIT, counter.total_or_mean_unit()),
        None => row,
    }
}

/// Returns the number of rows.
fn write_rows(
    context: &QueryContext,
    paths: &CallPaths,
    is_used: impl Fn(usize) -> bool,
    table: &mut TableWriter,
    complete: impl for<'w, 'a> Fn(RowWriter<'w, 'a>, usize) -> RowWriter<'w, 'a>,
) -> Result<usize> {
    let inclusive_ns = paths.inclusive_ns();
    let is_wanted =
        |node: usize| is_used(node) && context.scope.filter.has_region(paths.nodes[node].region);
    let visits = paths.depth_first(&inclusive_ns, is_wanted);
    let steps = Steps::of(context);
    let mut row_of_node = vec![None; paths.nodes.len()];
    for (row_id, &Visit { node: position, depth }) in visits.iter().enumerate() {
        let node = paths.nodes[position];
        row_of_node[position] = Some(row_id);
        let row = table
            .row(node_target(node.region))
            .with(ID, row_id)
            .with(PARENT, row_of_node[node.parent()])
            .with(DEPTH, depth)
            .with(REGION, steps.node_name(node.region))
            .with(CALLS, node.calls)
            .with(INCLUSIVE, inclusive_ns[position])
            .with(EXCLUSIVE, node.exclusive_ns);
        complete(row, position).push()?;
    }
    Ok(visits.len())
}

/// How a figure is spread over the ranks that have a value.
#[derive(Clone, Copy, Default)]
struct Spread {
    rank_count: usize,
    min: f64,
    max: f64,
    /// The lowest rank that has `max`.
    max_rank: Rank,
}

impl Spread {
    fn add(&mut self, other: Spread) {
        if self.rank_count == 0 || other.rank_count == 0 {
            *self = if self.rank_count == 0 { other } else { *self };
            return;
        }
        self.rank_count += other.rank_count;
        self.min = self.min.min(other.min);
        if (other.max, Reverse(other.max_rank)) > (self.max, Reverse(self.max_rank)) {
            self.max = other.max;
            self.max_rank = other.max_rank;
        }
    }
}

/// The tree of some ranks, with the spread at each node.
struct SpreadTree {
    tree: PathFigures,
    spreads: Vec<Spread>,
    /// The number of those ranks that have calls.
    rank_count: usize,
}

impl SpreadTree {
    fn new() -> SpreadTree {
        SpreadTree { tree: PathFigures::new(), spreads: vec![Spread::default()], rank_count: 0 }
    }

    fn of(context: &QueryContext, lanes: &LanePaths) -> Result<SpreadTree> {
        let mut all = SpreadTree::new();
        lanes.fold_ranks(
            SpreadTree::new,
            |sum, trees| {
                let Some((first_lane, mut tree)) = trees.next().transpose()? else { return Ok(()) };
                let mut has_calls = context.index.lane(first_lane).info().depth > 0;
                for other in trees {
                    let (lane, other) = other?;
                    has_calls |= context.index.lane(lane).info().depth > 0;
                    tree.merge(&other);
                }
                let max_rank = context.definitions().lane(first_lane).rank;
                let spread_of = |node| match lanes.value(tree.of_node(node)) {
                    Some(value) if has_calls => {
                        Spread { rank_count: 1, min: value, max: value, max_rank }
                    }
                    _ => Spread::default(),
                };
                let spreads = (0..tree.own.len()).map(spread_of).collect();
                sum.merge(SpreadTree { tree, spreads, rank_count: has_calls.into() });
                Ok(())
            },
            |part| all.merge(part),
        )?;
        Ok(all)
    }

    fn merge(&mut self, other: SpreadTree) {
        let own_ids: Vec<NodeId> = self.tree.merge(&other.tree);
        self.spreads.resize(self.tree.own.len(), Spread::default());
        for (id, spread) in own_ids.into_iter().zip(other.spreads) {
            self.spreads[id as usize].add(spread);
        }
        self.rank_count += other.rank_count;
    }
}

/// Writes the columns of the spread.
struct SpreadCells {
    is_time: bool,
    /// Whether the figure is a sum, so that a rank without the path has zero.
    adds_up: bool,
    rank_count: usize,
}

impl SpreadCells {
    fn new(figure: &PathFigure, lanes: &LanePaths, rank_count: usize) -> SpreadCells {
        SpreadCells {
            is_time: !matches!(figure, PathFigure::Calls | PathFigure::Counter(_)),
            adds_up: lanes.counter.as_ref().is_none_or(|counter| counter.adds_up()),
            rank_count,
        }
    }

    fn add_columns(&self, table: &mut TableWriter) {
        let has_spread = self.rank_count > 1;
        if self.is_time {
            for column in [profile::MIN, profile::MEAN, profile::MAX] {
                table.column(column.shown_if(has_spread));
            }
        } else {
            for column in [MIN, MEAN, MAX] {
                table.column(column.shown_if(has_spread));
            }
        }
        table.column(MAX_RANK.shown_if(has_spread));
    }

    fn set<'w, 'a>(
        &self,
        row: RowWriter<'w, 'a>,
        value: Option<f64>,
        spread: Spread,
    ) -> RowWriter<'w, 'a> {
        let Some(value) = value.filter(|_| spread.rank_count > 0) else { return row };
        let is_absent_somewhere = self.adds_up && spread.rank_count < self.rank_count;
        let min = if is_absent_somewhere { spread.min.min(0.0) } else { spread.min };
        let mean = if self.adds_up { value / self.rank_count as f64 } else { value };
        let row = row.with(MAX_RANK, (spread.max != 0.0).then_some(spread.max_rank));
        if self.is_time {
            let row = row.with(profile::MIN, min as i128).with(profile::MEAN, mean as i128);
            return row.with(profile::MAX, spread.max as i128);
        }
        row.with(MIN, min).with(MEAN, mean).with(MAX, spread.max)
    }
}
