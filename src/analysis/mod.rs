//! One file for each question. Each answers with a `Table`, which the window and the command line
//! both show.

mod bands;
mod call_tree;
mod calls;
mod collectives;
mod counters;
mod definitions;
mod efficiency;
mod events;
mod findings;
mod graph;
mod iterations;
mod job;
mod messages;
mod over_time;
mod profile;
mod rma;
pub(crate) mod runs;
mod scope;
mod table;
mod totals_by;
mod waits;

pub(crate) use events::{EventKey, EventQuery, event_page};
pub(crate) use graph::{Cone, Graph};
pub(crate) use iterations::{Which, iteration};
pub(crate) use job::{Extras, Job, Outlet};
pub(crate) use rma::window_name;
pub(crate) use runs::{Arrivals, Usage, arrivals, usage};
pub(crate) use scope::{Choice, Filter, Pattern, Regions, Scope};
pub(crate) use table::{Columns, Place, Row, Table, Unit, row};
pub(crate) use waits::{Chain, Delay, Stay, Waits};

use crate::model::Result;
use job::Rows;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum Report {
    /// Calls, inclusive and exclusive time; --by region, group or rank
    Profile,
    /// How many calls last how long
    Durations,
    /// The hundred longest calls
    Longest,
    /// Every call, lane by lane
    Calls,
    /// The time of each call path
    CallTree,
    /// Who calls the regions of --regions, and whom they call
    Callers,
    /// Messages and bytes; --by pair, size, tag, communicator or message
    Messages,
    /// The same between blocks of ranks, 128 a side at most
    Matrix,
    /// The bytes on their way, over time
    InFlight,
    /// Collective operations; --by op or communicator
    Collectives,
    /// How many members of each communicator are in a collective, over time
    Occupancy,
    /// Time spent waiting inside MPI; --by rank, pattern or call
    Waits,
    /// The ranks and regions that the waiting is due to; --by both, rank or region
    Causes,
    /// What the length of the run depends on; --by both, rank, region or stretch
    CriticalPath,
    /// The few things that cost most, in sentences
    Findings,
    /// Load balance, communication efficiency and parallel efficiency
    Efficiency,
    /// The turns of the main loop; --by REGION names the call that ends each
    Iterations,
    /// One-sided operations between each pair of ranks
    Rma,
    /// The epochs of each window
    RmaEpochs,
    /// The size, life and traffic of each window
    RmaWindows,
    /// Each rank's time in one-sided calls, against its run time
    RmaRanks,
    /// Statistics of one-sided calls; --by run, rank, window or epoch
    RmaStats,
    /// File operations; --by file, rank or operation
    Io,
    /// The range and the mean of each counter; --by counter or lane
    Counters,
    /// Buffer flushes, gaps in the measurement, and markers
    Markers,
    /// The events as recorded, in the order of time
    Events,
    /// The definitions as recorded
    Definitions,
    /// These two are questions to the event graph.
    #[value(skip)]
    GraphNodes,
    #[value(skip)]
    GraphEdges,
}

impl Report {
    pub fn needs_waits(self) -> bool {
        matches!(self, Report::Waits | Report::Causes | Report::CriticalPath | Report::Findings)
    }

    /// What its rows can stand for. The first is the usual one.
    pub fn groupings(self) -> &'static [&'static str] {
        match self {
            Report::Profile => &["region", "group", "rank"],
            Report::Messages => &["pair", "size", "tag", "communicator", "message"],
            Report::Collectives => &["op", "communicator"],
            Report::Waits => &["rank", "pattern", "call"],
            Report::Causes => &["both", "rank", "region"],
            Report::CriticalPath => &["both", "rank", "region", "stretch"],
            Report::RmaStats => &["run", "rank", "window", "epoch"],
            Report::Io => &["file", "rank", "operation"],
            Report::Counters => &["counter", "lane"],
            _ => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Query {
    pub report: Report,
    /// One of `Report::groupings`, or empty for the usual one.
    pub by: String,
    pub scope: Scope,
}

/// Returns the rows that `outlet` has not taken.
pub(crate) fn answer(report: Report, by: &str, job: &Job, outlet: Outlet) -> Result<Table> {
    Rows::collect(outlet, |rows| match (report, by) {
        (Report::Profile, "group") => profile::by_group(job, rows),
        (Report::Profile, "rank") => profile::by_rank(job, rows),
        (Report::Profile, _) => profile::by_region(job, rows),
        (Report::Durations, _) => calls::durations(job, rows),
        (Report::Longest, _) => calls::longest(job, rows),
        (Report::Calls, _) => calls::list(job, rows),
        (Report::CallTree, _) => call_tree::paths(job, rows),
        (Report::Callers, _) => call_tree::callers(job, rows),
        (Report::Messages, "message") => messages::list(job, rows),
        (Report::Messages, _) => messages::totals(by, job, rows),
        (Report::Matrix, _) => messages::matrix(job, rows),
        (Report::InFlight, _) => over_time::in_flight(job, rows),
        (Report::Collectives, _) => collectives::totals(by, job, rows),
        (Report::Occupancy, _) => over_time::occupancy(job, rows),
        (Report::Waits, "call") => waits::longest(job, rows),
        (Report::Waits, _) => waits::totals(by, job, rows),
        (Report::Causes, _) => waits::causes(by, job, rows),
        (Report::CriticalPath, _) => waits::critical_path(by, job, rows),
        (Report::Findings, _) => findings::list(job, rows),
        (Report::Iterations, _) => iterations::list(by, job, rows),
        (Report::GraphNodes, _) => graph::nodes(job, rows),
        (Report::GraphEdges, _) => graph::edges(job, rows),
        (Report::Efficiency, _) => efficiency::figures(job, rows),
        (Report::Rma, _) => rma::pairs(job, rows),
        (Report::RmaEpochs, _) => rma::epochs(job, rows),
        (Report::RmaWindows, _) => rma::windows(job, rows),
        (Report::RmaRanks, _) => rma::ranks(job, rows),
        (Report::RmaStats, _) => rma::statistics(by, job, rows),
        (Report::Io, "operation") => bands::file_operations(job, rows),
        (Report::Io, _) => bands::io(by, job, rows),
        (Report::Counters, _) => counters::statistics(by, job, rows),
        (Report::Markers, _) => bands::markers(job, rows),
        (Report::Events, _) => events::list(job, rows),
        (Report::Definitions, _) => definitions::list(job, rows),
    })
}
