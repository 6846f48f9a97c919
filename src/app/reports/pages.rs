//! The list of the report panel's tabs, and what each of their pages shows.

use super::chart::Chart;
use super::page_charts::{
    call_path_chart, duration_chart, in_flight_chart, iteration_chart, rank_chart, size_chart,
};
use crate::analysis::calls::PathFigure;
use crate::analysis::calls::counters::CountersBy;
use crate::analysis::calls::profile::{EXCLUSIVE, INCLUSIVE, ProfileBy};
use crate::analysis::comm::collectives::CollectivesBy;
use crate::analysis::comm::matrix::MatrixBy;
use crate::analysis::comm::messages::MessagesBy;
use crate::analysis::gpu::report::{GpuBy, IDLE};
use crate::analysis::listings::io::IoBy;
use crate::analysis::query::shared_columns::{BYTES, DURATION, SHARE, TIME};
use crate::analysis::query::{Column, ColumnType};
use crate::analysis::replay::what_if::GAIN;
use crate::analysis::rma::statistics::RmaStatsBy;
use crate::analysis::waits::reports::causes::{CAUSED, CausesBy};
use crate::analysis::waits::reports::critical_path::CriticalPathBy;
use crate::analysis::waits::reports::wait_states::{WAIT, WaitsBy};
use crate::analysis::{NumberColumn, Report, Table};
use crate::engine::{Phase, Status};
use crate::model::{AsyncSliceFamily, Definitions};
use crate::view::View;

/// How a page shows its report.
#[derive(Clone, Copy)]
pub(super) enum PageKind {
    /// A table, with a bar in each row for the given column.
    Table(Option<NumberColumn>),
    /// A bar chart beside the table.
    Chart(fn(&Table, &View) -> Chart),
    Matrix,
    Flame,
    Occupancy,
    Events,
    Definitions,
}

pub(crate) struct Page {
    /// Empty if it is the only page of its tab.
    pub title: &'static str,
    pub(super) report: Report,
    pub(super) kind: PageKind,
    /// Whether a search narrows it to the regions that are found.
    pub(super) follows_search: bool,
    /// Explains its terms, where the columns do not.
    pub(super) explanation: &'static str,
}

impl Page {
    const fn new(title: &'static str, report: Report, kind: PageKind) -> Page {
        Page { title, report, kind, follows_search: false, explanation: "" }
    }

    const fn explained(mut self, explanation: &'static str) -> Page {
        self.explanation = explanation;
        self
    }

    const fn following_search(mut self) -> Page {
        self.follows_search = true;
        self
    }
}

pub(crate) struct Tab {
    pub title: &'static str,
    /// A tab is offered only for a trace that has something to show in it.
    pub(super) has_content: fn(&Status, &Definitions) -> bool,
    pub pages: &'static [Page],
}

const PLAIN_TABLE: PageKind = PageKind::Table(None);

const fn bars<T: ColumnType>(column: Column<T>) -> PageKind {
    PageKind::Table(Some(column.as_number()))
}

const fn counters(by: CountersBy) -> Report {
    Report::Counters { by, formulas: Vec::new() }
}

fn has_calls(status: &Status, _: &Definitions) -> bool {
    status.lanes.iter().any(|lane| lane.depth > 0)
}

pub(crate) static TABS: &[Tab] = &[
    Tab {
        title: "Profile",
        has_content: has_calls,
        pages: &[
            Page::new("Regions", Report::Profile(ProfileBy::Region), bars(EXCLUSIVE)),
            Page::new("Groups", Report::Profile(ProfileBy::Group), bars(EXCLUSIVE)),
            Page::new("By rank", Report::Profile(ProfileBy::Rank), PageKind::Chart(rank_chart))
                .following_search(),
            Page::new("By rank and region", Report::Profile(ProfileBy::Both), bars(EXCLUSIVE))
                .following_search(),
            Page::new("Clusters", Report::Clusters, PLAIN_TABLE),
            Page::new("Durations", Report::Durations, PageKind::Chart(duration_chart))
                .following_search(),
            Page::new("Longest", Report::Longest, bars(DURATION)).following_search(),
            Page::new("Where to optimise", Report::Optimise, bars(GAIN)),
        ],
    },
    Tab {
        title: "Call tree",
        has_content: |status, _| status.lanes.iter().any(|lane| lane.depth > 1),
        pages: &[
            Page::new("Tree", Report::CallTree(PathFigure::Time), bars(INCLUSIVE)).explained(
                "All figures but Inclusive are a path's own, without those of the paths below it.",
            ),
            Page::new(
                "Path by rank",
                Report::CallPath { path: String::new(), figure: PathFigure::Time },
                PageKind::Chart(call_path_chart),
            ),
            Page::new("Flame graph", Report::PlainCallTree, PageKind::Flame),
            Page::new("Callers and callees", Report::Callers, bars(INCLUSIVE)).following_search(),
        ],
    },
    Tab {
        title: "Messages",
        has_content: |status, _| status.messages.sent > 0,
        pages: &[
            Page::new("Matrix", Report::Matrix(MatrixBy::Messages), PageKind::Matrix),
            Page::new("Sizes", Report::Messages(MessagesBy::Size), PageKind::Chart(size_chart)),
            Page::new("In flight", Report::InFlight, PageKind::Chart(in_flight_chart)),
            Page::new("Tags", Report::Messages(MessagesBy::Tag), bars(BYTES)),
            Page::new("Communicators", Report::Messages(MessagesBy::Communicator), bars(BYTES)),
            Page::new("List", Report::Messages(MessagesBy::Message), bars(TIME)),
        ],
    },
    Tab {
        title: "Collectives",
        has_content: |status, _| status.collectives > 0,
        pages: &[
            Page::new("Operations", Report::Collectives(CollectivesBy::Operation), bars(TIME)),
            Page::new(
                "By communicator",
                Report::Collectives(CollectivesBy::Communicator),
                bars(TIME),
            ),
            Page::new("Over time", Report::Occupancy, PageKind::Occupancy),
        ],
    },
    Tab {
        title: "Waits",
        has_content: Status::can_wait,
        pages: &[
            Page::new("Patterns", Report::Waits(WaitsBy::Pattern), bars(WAIT)),
            Page::new("By rank", Report::Waits(WaitsBy::Rank), bars(WAIT))
                .explained("The ranks that wait. Causes names the ranks that make them."),
            Page::new("By region", Report::Waits(WaitsBy::Region), bars(WAIT)),
            Page::new("Longest", Report::Waits(WaitsBy::Call), bars(WAIT)),
            Page::new("Causes", Report::Causes(CausesBy::Both), bars(CAUSED)).explained(
                "Each wait is followed back through the waits behind it, to the rank and the \
                 region that took the extra time.",
            ),
            Page::new("Critical path", Report::CriticalPath(CriticalPathBy::Both), bars(TIME))
                .explained(
                    "The chain of work from start to end that never waits. Only what is on it \
                     makes the run shorter.",
                ),
            Page::new("Lost time", Report::Losses, bars(SHARE))
                .explained("Each moment of each rank and thread is in exactly one row."),
            Page::new("Efficiency", Report::Efficiency, PLAIN_TABLE).explained(
                "Load balance is low when some ranks have more work; communication is low when \
                 even the busiest communicates for long. Of that, serialisation is what an ideal \
                 network would leave. The whole run is taken without its start-up.",
            ),
        ],
    },
    Tab {
        title: "GPU",
        has_content: |status, definitions| {
            status.phase == Phase::Done
                && definitions.regions.iter().any(|region| region.role.runs_on_gpu())
        },
        pages: &[
            Page::new("By rank", Report::Gpu(GpuBy::Rank), bars(IDLE)).explained(
                "Compute, exposed communication, copies alone and idle add up to the time from the \
                 first to the last kernel. Overlapped communication runs while the GPU computes.",
            ),
            Page::new("Why idle", Report::Gpu(GpuBy::Reason), bars(IDLE)),
            Page::new("Longest gaps", Report::Gpu(GpuBy::Gap), bars(DURATION)),
        ],
    },
    Tab {
        title: "Iterations",
        has_content: has_calls,
        pages: &[Page::new(
            "",
            Report::Iterations { ends_with: None },
            PageKind::Chart(iteration_chart),
        )],
    },
    Tab {
        title: "RMA",
        has_content: |status, _| !status.windows.is_empty(),
        pages: &[
            Page::new("Epochs", Report::RmaEpochs, PLAIN_TABLE),
            Page::new("Windows", Report::RmaWindows, bars(BYTES)),
            Page::new("Ranks", Report::RmaRanks, bars(SHARE)),
            Page::new("Matrix", Report::Matrix(MatrixBy::OneSided), PageKind::Matrix),
            Page::new("Pairs", Report::Rma, bars(BYTES)),
            Page::new("Statistics", Report::RmaStats(RmaStatsBy::Run), PLAIN_TABLE),
            Page::new("by rank", Report::RmaStats(RmaStatsBy::Rank), PLAIN_TABLE),
            Page::new("by window", Report::RmaStats(RmaStatsBy::Window), PLAIN_TABLE),
            Page::new("by epoch", Report::RmaStats(RmaStatsBy::Epoch), PLAIN_TABLE),
        ],
    },
    Tab {
        title: "I/O",
        has_content: |status, _| status.slice_families & AsyncSliceFamily::Files.bit() != 0,
        pages: &[
            Page::new("Files", Report::Io(IoBy::File), bars(TIME)),
            Page::new("By rank", Report::Io(IoBy::Rank), bars(TIME)),
            Page::new("Operations", Report::Io(IoBy::Operation), bars(TIME)),
        ],
    },
    Tab {
        title: "Counters",
        has_content: |status, _| !status.counters.is_empty(),
        pages: &[
            Page::new("All lanes", counters(CountersBy::Counter), PLAIN_TABLE),
            Page::new("By lane", counters(CountersBy::Lane), PLAIN_TABLE),
            Page::new("By region", counters(CountersBy::Region), PLAIN_TABLE),
        ],
    },
    Tab {
        title: "Markers",
        has_content: |status, definitions| {
            status.slice_families & AsyncSliceFamily::Tracer.bit() != 0
                || !definitions.annotations.is_empty()
        },
        pages: &[Page::new("", Report::Markers, bars(DURATION))],
    },
    Tab {
        title: "Events",
        has_content: |status, _| status.events > 0,
        pages: &[Page::new("", Report::Events, PageKind::Events)],
    },
    Tab {
        title: "Definitions",
        has_content: |_, _| true,
        pages: &[Page::new("", Report::Definitions, PageKind::Definitions)],
    },
];
