//! The report `collectives`: which collectives ran, how often and for how long.
//!
//! A collective counts at the time when its first member enters it.

use crate::analysis::query::column_types::Count;
use crate::analysis::query::shared_columns::{BYTES, COMMUNICATOR, OPERATION, TIME};
use crate::analysis::query::{Column, Figures, QueryContext, TableWriter, totals_by};
use crate::analysis::rma::{all_windows, window_name};
use crate::model::{Collective, CollectiveOp, CommId, Result};
use serde::{Deserialize, Serialize};

pub(crate) const COMM_SIZE: Column<Count> = Column::new("size", "Ranks");
pub(crate) const INSTANCES: Column<Count> = Column::new("instances", "Instances");

/// What a row of the report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum CollectivesBy {
    #[default]
    #[value(name = "op")]
    Operation,
    Communicator,
}

pub(in crate::analysis) fn write(
    by: CollectivesBy,
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    if by == CollectivesBy::Communicator {
        table.column(COMMUNICATOR).column(COMM_SIZE);
    }
    table.column(OPERATION).column(INSTANCES);
    table.column(TIME.titled("Time, all members")).column(BYTES.titled("Sent"));

    let operations = OperationsByName::new();
    let classify = |collective: &Collective| {
        let cost = Cost::of(context, collective)?;
        let comm = match by {
            CollectivesBy::Operation => None,
            CollectivesBy::Communicator => Some(collective.comm),
        };
        Some((RowKey { comm, operation: operations.position_of(collective.op) }, cost))
    };
    let definitions = context.definitions();
    totals_by(context, classify, |key, total| {
        let mut row = table.row(total.target());
        if let Some(comm) = key.comm {
            row = row
                .with(COMMUNICATOR, window_name(definitions, all_windows(context), comm))
                .with(COMM_SIZE, definitions.comm_size(comm));
        }
        row.with(OPERATION, operations.sorted[key.operation].name())
            .with(INSTANCES, total.figures.instances)
            .with(TIME, total.figures.ns)
            .with(BYTES, total.figures.bytes_sent)
            .push()
    })
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct RowKey {
    comm: Option<CommId>,
    /// A position in `OperationsByName::sorted`, so that the rows come in the order of the names.
    operation: usize,
}

/// All collective operations in the order of their names.
struct OperationsByName {
    sorted: Vec<CollectiveOp>,
    /// The position in `sorted` of each operation, by its code.
    positions: Vec<usize>,
}

impl OperationsByName {
    fn new() -> OperationsByName {
        let mut sorted: Vec<CollectiveOp> = (0..=u8::MAX).map(CollectiveOp).collect();
        sorted.sort_by_cached_key(|op| op.name());
        let mut positions = vec![0; sorted.len()];
        for (position, op) in sorted.iter().enumerate() {
            positions[usize::from(op.0)] = position;
        }
        OperationsByName { sorted, positions }
    }

    fn position_of(&self, op: CollectiveOp) -> usize {
        self.positions[usize::from(op.0)]
    }
}

/// The time and the bytes of the selected members.
#[derive(Clone, Copy)]
struct Cost {
    instances: u64,
    ns: i128,
    bytes_sent: u64,
}

impl Cost {
    /// Returns `None` if the collective starts outside the time range, or has no selected member.
    fn of(context: &QueryContext, collective: &Collective) -> Option<Cost> {
        let (start, _) = collective.times();
        if !context.scope.span.contains(start) {
            return None;
        }
        let mut members =
            context.scope.selected_members(collective, context.definitions()).peekable();
        members.peek()?;
        let mut cost = Cost { instances: 1, ns: 0, bytes_sent: 0 };
        for member in members {
            let ns = member.endpoint.finish.time - member.endpoint.start.time;
            cost.ns += i128::from(ns.max(0));
            cost.bytes_sent = cost.bytes_sent.saturating_add(member.bytes_sent);
        }
        Some(cost)
    }
}

impl Figures for Cost {
    fn add(&mut self, other: &Cost) {
        self.instances += other.instances;
        self.ns += other.ns;
        self.bytes_sent = self.bytes_sent.saturating_add(other.bytes_sent);
    }
}
