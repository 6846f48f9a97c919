//! The list of reports: their names, their parameters, and the function that writes each.

use super::calls::counters::{self, CountersBy};
use super::calls::profile::{self, ProfileBy};
use super::calls::{self, PathFigure, call_path, call_tree, callers, clusters, durations, longest};
use super::comm::collectives::{self, CollectivesBy};
use super::comm::matrix::{self, MatrixBy};
use super::comm::messages::{self, MessagesBy};
use super::comm::{in_flight, occupancy};
use super::findings::report::FindingsBy;
use super::gpu::report::GpuBy;
use super::listings::io::{self, IoBy};
use super::listings::{definitions, events, markers};
use super::losses::efficiency::{self, Split};
use super::losses::{self, tiny_functions};
use super::query::{QueryContext, RowSink, Scope, Table, TableWriter};
use super::replay::{optimise, what_if};
use super::rma::statistics::RmaStatsBy;
use super::structure::graph::{self, Graph};
use super::structure::iterations::{self, IterationEnd};
use super::waits::Waits;
use super::waits::reports::causes::{self, CausesBy};
use super::waits::reports::critical_path::{self, CriticalPathBy};
use super::waits::reports::wait_states::{self, WaitsBy};
use super::{findings, gpu, rma};
use crate::model::{Change, Error};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use strum::EnumDiscriminants;

/// A report with its parameters.
///
/// `ReportKind` is derived from it: the same variants without their parameters, as the argument of
/// `ranklane report`. The doc comments of the variants are that command's help.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, EnumDiscriminants)]
#[strum_discriminants(name(ReportKind), vis(pub(crate)), derive(ValueEnum))]
pub(crate) enum Report {
    /// Calls, inclusive and exclusive time; --by region, group, rank or both
    Profile(ProfileBy),
    /// How many calls last how long
    Durations,
    /// The hundred longest calls
    Longest,
    /// Every call, lane by lane
    Calls,
    /// The figures of each call path; --by names the one whose spread over ranks is given: time,
    /// calls, waiting, caused, critical-path, or a counter
    CallTree(PathFigure),
    /// The figures of the call path --path on each rank and thread; --by COUNTER adds one
    CallPath { path: String, figure: PathFigure },
    /// Groups of ranks that spend their time alike, and what sets each apart
    Clusters,
    /// Who calls the regions of --regions, and whom they call
    Callers,
    /// Messages and bytes; --by pair, size, tag, communicator or message
    Messages(MessagesBy),
    /// The same between blocks of ranks, 128 a side at most; --by messages or one-sided
    Matrix(MatrixBy),
    /// The bytes on their way, over time
    InFlight,
    /// Collective operations; --by op or communicator
    Collectives(CollectivesBy),
    /// How many members of each communicator are in a collective, over time
    Occupancy,
    /// Time that ranks and threads spend waiting; --by rank, pattern, region or call
    Waits(WaitsBy),
    /// The ranks and regions that the waiting is due to; --by both, rank or region
    Causes(CausesBy),
    /// What the length of the run depends on; --by both, rank, region or stretch
    CriticalPath(CriticalPathBy),
    /// Where all the time goes: useful work, waiting, idle threads, MPI, files and so on
    Losses,
    /// The few things that cost most, in sentences, and what each fix gains; --by gain or cost
    Findings(FindingsBy),
    /// The run time with the changes of --scale, --balance and --network
    WhatIf(Vec<Change>),
    /// What the run gains if each of the largest regions is 20% faster
    #[strum_discriminants(value(alias = "optimize"))]
    Optimise,
    /// Load balance, communication efficiency and parallel efficiency
    Efficiency,
    /// The turns of the main loop; --by REGION names the call that ends each, or with --every each so many
    Iterations { ends_with: Option<IterationEnd> },
    /// What each GPU does, and why it is idle; --by rank, reason or gap
    Gpu(GpuBy),
    /// One-sided operations between each pair of ranks
    Rma,
    /// The epochs of each window
    RmaEpochs,
    /// The size, life and traffic of each window
    RmaWindows,
    /// Each rank's time in one-sided calls, against its run time
    RmaRanks,
    /// Statistics of one-sided calls; --by run, rank, window or epoch
    RmaStats(RmaStatsBy),
    /// File operations; --by file, rank or operation
    Io(IoBy),
    /// The range and the mean of each counter; --by counter, lane or region; --derive adds one
    Counters { by: CountersBy, formulas: Vec<String> },
    /// Buffer flushes, gaps in the measurement, and markers
    Markers,
    /// The events as recorded, in the order of time
    Events,
    /// The definitions as recorded
    Definitions,
    /// The functions that a filter should leave out of the next recording
    TinyFunctions,
    /// The calls without what needs the waits
    #[strum_discriminants(value(skip))]
    PlainCalls,
    /// The call tree without what needs the waits
    #[strum_discriminants(value(skip))]
    PlainCallTree,
    /// The efficiencies that need no replay
    #[strum_discriminants(value(skip))]
    QuickEfficiency,
    /// The nodes of the event graph, for its export
    #[strum_discriminants(value(skip))]
    GraphNodes,
    /// The edges of the event graph, for its export
    #[strum_discriminants(value(skip))]
    GraphEdges,
}

/// A report on a part of a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ScopedReport {
    pub report: Report,
    pub scope: Scope,
}

/// Gives the results that only some reports need, and that are built on first use.
pub(crate) trait DerivedData {
    fn waits(&self, context: &QueryContext) -> Result<&Waits, Error>;
    fn graph(&self) -> Result<Graph<'_>, Error>;
}

impl Report {
    /// Makes a report from its name on the command line and the word after `--by`.
    pub fn parse(kind: ReportKind, by: Option<&str>) -> Result<Report, UnknownGrouping> {
        // An empty word counts as none.
        let by = by.filter(|word| !word.is_empty());
        let ungrouped = |report| match by {
            None => Ok(report),
            Some(_) => Err(UnknownGrouping { choices: "nothing".into() }),
        };
        let figure = || by.map(PathFigure::parse).unwrap_or_default();
        match kind {
            ReportKind::Profile => parse_grouping(by).map(Report::Profile),
            ReportKind::Durations => ungrouped(Report::Durations),
            ReportKind::Longest => ungrouped(Report::Longest),
            ReportKind::Calls => ungrouped(Report::Calls),
            ReportKind::PlainCalls => ungrouped(Report::PlainCalls),
            ReportKind::CallTree => Ok(Report::CallTree(figure())),
            ReportKind::PlainCallTree => ungrouped(Report::PlainCallTree),
            ReportKind::CallPath => Ok(Report::CallPath { path: String::new(), figure: figure() }),
            ReportKind::Clusters => ungrouped(Report::Clusters),
            ReportKind::Callers => ungrouped(Report::Callers),
            ReportKind::Messages => parse_grouping(by).map(Report::Messages),
            ReportKind::Matrix => parse_grouping(by).map(Report::Matrix),
            ReportKind::InFlight => ungrouped(Report::InFlight),
            ReportKind::Collectives => parse_grouping(by).map(Report::Collectives),
            ReportKind::Occupancy => ungrouped(Report::Occupancy),
            ReportKind::Waits => parse_grouping(by).map(Report::Waits),
            ReportKind::Causes => parse_grouping(by).map(Report::Causes),
            ReportKind::CriticalPath => parse_grouping(by).map(Report::CriticalPath),
            ReportKind::Losses => ungrouped(Report::Losses),
            ReportKind::Findings => parse_grouping(by).map(Report::Findings),
            ReportKind::WhatIf => ungrouped(Report::WhatIf(Vec::new())),
            ReportKind::Optimise => ungrouped(Report::Optimise),
            ReportKind::TinyFunctions => ungrouped(Report::TinyFunctions),
            ReportKind::QuickEfficiency => ungrouped(Report::QuickEfficiency),
            ReportKind::Efficiency => ungrouped(Report::Efficiency),
            ReportKind::Iterations => {
                let ends_with = by.map(|name| IterationEnd { region: name.into(), every: 1 });
                Ok(Report::Iterations { ends_with })
            }
            ReportKind::Gpu => parse_grouping(by).map(Report::Gpu),
            ReportKind::Rma => ungrouped(Report::Rma),
            ReportKind::RmaEpochs => ungrouped(Report::RmaEpochs),
            ReportKind::RmaWindows => ungrouped(Report::RmaWindows),
            ReportKind::RmaRanks => ungrouped(Report::RmaRanks),
            ReportKind::RmaStats => parse_grouping(by).map(Report::RmaStats),
            ReportKind::Io => parse_grouping(by).map(Report::Io),
            ReportKind::Counters => {
                parse_grouping(by).map(|by| Report::Counters { by, formulas: Vec::new() })
            }
            ReportKind::Markers => ungrouped(Report::Markers),
            ReportKind::Events => ungrouped(Report::Events),
            ReportKind::Definitions => ungrouped(Report::Definitions),
            ReportKind::GraphNodes => ungrouped(Report::GraphNodes),
            ReportKind::GraphEdges => ungrouped(Report::GraphEdges),
        }
    }

    /// Returns whether the report rests on the analysis of waits, which can take long to build.
    pub fn needs_waits(&self) -> bool {
        matches!(
            self,
            Report::Waits(_)
                | Report::Calls
                | Report::CallTree(_)
                | Report::CallPath { .. }
                | Report::Causes(_)
                | Report::CriticalPath(_)
                | Report::Losses
                | Report::Findings(_)
        )
    }

    pub fn needs_replay(&self) -> bool {
        matches!(
            self,
            Report::WhatIf(_)
                | Report::Optimise
                | Report::Efficiency
                | Report::Findings(FindingsBy::Gain)
        )
    }

    /// Runs the report, and returns the table with the rows that `outlet` has not taken.
    pub fn run(
        &self,
        context: &QueryContext,
        derived: &dyn DerivedData,
        outlet: RowSink,
    ) -> Result<Table, Error> {
        let waits = || derived.waits(context);
        let waits_if_complete = || context.index.links().map(|_| waits()).transpose();
        TableWriter::collect(outlet, |table| match *self {
            Report::Profile(by) => profile::write(by, context, table),
            Report::Durations => durations::write(context, table),
            Report::Longest => longest::write(context, table),
            Report::Calls => calls::list::write(context, waits()?, table),
            Report::PlainCalls => calls::list::write_plain(context, table),
            Report::CallTree(ref figure) => {
                call_tree::write(figure, context, waits_if_complete()?, table)
            }
            Report::PlainCallTree => call_tree::write_times(context, table),
            Report::CallPath { ref path, ref figure } => {
                call_path::write(path, figure, context, waits_if_complete()?, table)
            }
            Report::Clusters => clusters::write(context, table),
            Report::Callers => callers::write(context, table),
            Report::Messages(by) => messages::write(by, context, table),
            Report::Matrix(by) => matrix::write(by, context, table),
            Report::InFlight => in_flight::write(context, table),
            Report::Collectives(by) => collectives::write(by, context, table),
            Report::Occupancy => occupancy::write(context, table),
            Report::Waits(by) => wait_states::write(by, context, waits()?, table),
            Report::Causes(by) => causes::write(by, context, waits()?, table),
            Report::CriticalPath(by) => critical_path::write(by, context, waits()?, table),
            Report::Losses => losses::report::write(context, waits()?, table),
            Report::WhatIf(ref changes) => what_if::write(changes, context, table),
            Report::Optimise => optimise::write(context, table),
            Report::TinyFunctions => tiny_functions::write(context, table),
            Report::Findings(by) => findings::report::write(by, context, waits()?, table),
            Report::Efficiency => efficiency::write(Split::Wanted, context, waits, table),
            Report::QuickEfficiency => efficiency::write(Split::LeftOut, context, waits, table),
            Report::Iterations { ref ends_with } => {
                iterations::report::write(ends_with.as_ref(), context, table)
            }
            Report::Gpu(by) => gpu::report::write(by, context, waits, table),
            Report::Rma => rma::pairs::write(context, table),
            Report::RmaEpochs => rma::epochs::write(context, table),
            Report::RmaWindows => rma::windows::write(context, table),
            Report::RmaRanks => rma::ranks::write(context, table),
            Report::RmaStats(by) => rma::statistics::write(by, context, table),
            Report::Io(by) => io::write(by, context, table),
            Report::Counters { by, ref formulas } => counters::write(by, formulas, context, table),
            Report::Markers => markers::write(context, table),
            Report::Events => events::write(context, table),
            Report::Definitions => definitions::write(context, table),
            Report::GraphNodes => graph::report::write_nodes(context, derived.graph()?, table),
            Report::GraphEdges => graph::report::write_edges(context, derived.graph()?, table),
        })
    }
}

/// The word after `--by` is none that the report takes.
#[derive(Debug, thiserror::Error)]
#[error("For this report, --by takes {choices}.")]
pub(crate) struct UnknownGrouping {
    choices: String,
}

/// Returns the grouping that a word names, or the report's default if there is no word.
fn parse_grouping<By: ValueEnum + Default>(word: Option<&str>) -> Result<By, UnknownGrouping> {
    let Some(word) = word else { return Ok(By::default()) };
    let ignore_case = false;
    By::from_str(word, ignore_case).map_err(|_| {
        let values = By::value_variants().iter().filter_map(By::to_possible_value);
        let names: Vec<String> = values.map(|value| value.get_name().into()).collect();
        UnknownGrouping { choices: names.join(", ") }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_parses_to_a_report_of_that_kind() {
        for &kind in ReportKind::value_variants() {
            assert_eq!(ReportKind::from(Report::parse(kind, None).unwrap()), kind);
        }
    }

    #[test]
    fn a_wrong_grouping_is_answered_with_the_right_ones() {
        let error = |kind| Report::parse(kind, Some("colour")).unwrap_err().to_string();
        assert_eq!(error(ReportKind::Collectives), "For this report, --by takes op, communicator.");
        assert_eq!(error(ReportKind::Calls), "For this report, --by takes nothing.");
    }
}
