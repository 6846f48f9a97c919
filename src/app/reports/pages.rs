//! The list of the report panel's tabs, and what each of their pages shows.

use super::chart::{Chart, ChartStyle, XAxis};
use crate::analysis::calls::counters::CountersBy;
use crate::analysis::calls::durations::{BIN_END, BIN_START};
use crate::analysis::calls::profile::{EXCLUSIVE, INCLUSIVE, ProfileBy};
use crate::analysis::comm::collectives::CollectivesBy;
use crate::analysis::comm::in_flight::IN_FLIGHT;
use crate::analysis::comm::messages::{MessagesBy, SIZE_END, SIZE_START};
use crate::analysis::gpu::report::{GpuBy, IDLE};
use crate::analysis::listings::io::IoBy;
use crate::analysis::query::shared_columns::{BYTES, CALLS, COUNT, DURATION, RANK, SHARE, TIME};
use crate::analysis::query::{Column, ColumnType};
use crate::analysis::replay::what_if::GAIN;
use crate::analysis::rma::statistics::RmaStatsBy;
use crate::analysis::structure::iterations::report::ITERATION;
use crate::analysis::waits::reports::causes::{CAUSED, CausesBy};
use crate::analysis::waits::reports::critical_path::CriticalPathBy;
use crate::analysis::waits::reports::wait_states::{WAIT, WaitsBy};
use crate::analysis::{NumberColumn, Report, Table};
use crate::engine::{Phase, Status};
use crate::model::{AsyncSliceFamily, Definitions};

/// How a page shows its report.
#[derive(Clone, Copy)]
pub(super) enum PageKind {
    /// A table, with a bar in each row for the given column.
    Table(Option<NumberColumn>),
    /// A bar chart beside the table.
    Chart(fn(&Table) -> Chart),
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
            Page::new("Tree", Report::CallTree, bars(INCLUSIVE)),
            Page::new("Flame graph", Report::CallTree, PageKind::Flame),
            Page::new("Callers and callees", Report::Callers, bars(INCLUSIVE)).following_search(),
        ],
    },
    Tab {
        title: "Messages",
        has_content: |status, _| status.messages.sent > 0,
        pages: &[
            Page::new("Matrix", Report::Matrix, PageKind::Matrix),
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
            Page::new("All lanes", Report::Counters(CountersBy::Counter), PLAIN_TABLE),
            Page::new("By lane", Report::Counters(CountersBy::Lane), PLAIN_TABLE),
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

fn rank_chart(table: &Table) -> Chart {
    // The report shows the inclusive time only when it is narrowed to some regions.
    let shows_inclusive = table.shown().any(|shown| Some(shown) == table.position_of(INCLUSIVE));
    Chart {
        title: if shows_inclusive { "Inclusive time, by rank" } else { "Time in calls, by rank" },
        x: XAxis::Numbered(RANK.as_number()),
        height: if shows_inclusive { INCLUSIVE.as_number() } else { EXCLUSIVE.as_number() },
        style: ChartStyle::TimeWithMpi,
    }
}

fn duration_chart(_: &Table) -> Chart {
    Chart {
        title: "Calls, by duration",
        x: XAxis::DurationBins([BIN_START.as_number(), BIN_END.as_number()]),
        height: CALLS.as_number(),
        style: ChartStyle::Plain,
    }
}

fn size_chart(_: &Table) -> Chart {
    Chart {
        title: "Messages, by size",
        x: XAxis::SizeBins([SIZE_START.as_number(), SIZE_END.as_number()]),
        height: COUNT.as_number(),
        style: ChartStyle::Plain,
    }
}

fn in_flight_chart(_: &Table) -> Chart {
    Chart {
        title: "Bytes in flight",
        x: XAxis::Time,
        height: IN_FLIGHT.as_number(),
        style: ChartStyle::Plain,
    }
}

fn iteration_chart(_: &Table) -> Chart {
    Chart {
        title: "Duration, by iteration",
        x: XAxis::Numbered(ITERATION.as_number()),
        height: DURATION.as_number(),
        style: ChartStyle::Iterations,
    }
}
