//! What the chart of each page shows.

use super::chart::{Chart, ChartStyle, XAxis};
use crate::analysis::Table;
use crate::analysis::calls::PathFigure;
use crate::analysis::calls::call_path::THREAD;
use crate::analysis::calls::call_tree::{COUNTER_VALUE, CRITICAL, SEPARATOR};
use crate::analysis::calls::durations::{BIN_END, BIN_START};
use crate::analysis::calls::profile::{EXCLUSIVE, INCLUSIVE};
use crate::analysis::comm::in_flight::IN_FLIGHT;
use crate::analysis::comm::messages::{SIZE_END, SIZE_START};
use crate::analysis::query::shared_columns::{CALLS, COUNT, DURATION, RANK};
use crate::analysis::structure::iterations::report::ITERATION;
use crate::analysis::waits::reports::causes::CAUSED;
use crate::analysis::waits::reports::wait_states::WAIT;
use crate::model::demangled;
use crate::view::View;

pub(super) fn rank_chart(table: &Table, _: &View) -> Chart {
    // The report shows the inclusive time only when it is narrowed to some regions.
    let shows_inclusive = table.shows(INCLUSIVE);
    Chart {
        title: if shows_inclusive { "Inclusive time, by rank" } else { "Time in calls, by rank" }
            .into(),
        x: XAxis::Numbered(RANK.as_number()),
        height: if shows_inclusive { INCLUSIVE.as_number() } else { EXCLUSIVE.as_number() },
        style: ChartStyle::TimeWithMpi,
    }
}

pub(super) fn call_path_chart(table: &Table, view: &View) -> Chart {
    let figure = &view.options().path_figure;
    let height = match figure {
        PathFigure::Time => EXCLUSIVE.as_number(),
        PathFigure::Calls => CALLS.as_number(),
        PathFigure::Waiting => WAIT.as_number(),
        PathFigure::Caused => CAUSED.as_number(),
        PathFigure::CriticalPath => CRITICAL.as_number(),
        PathFigure::Counter(_) => COUNTER_VALUE.as_number(),
    };
    let name = view.options().call_path.rsplit(SEPARATOR).next().unwrap_or_default();
    let name = demangled(name).unwrap_or(name.into());
    let subject = if table.shows(THREAD) { "rank and thread" } else { "rank" };
    Chart {
        title: format!("{} of {name}, by {subject}", figure.title()),
        x: XAxis::Lanes,
        height,
        style: ChartStyle::ByNode,
    }
}

pub(super) fn duration_chart(_: &Table, _: &View) -> Chart {
    Chart {
        title: "Calls, by duration".into(),
        x: XAxis::DurationBins([BIN_START.as_number(), BIN_END.as_number()]),
        height: CALLS.as_number(),
        style: ChartStyle::Plain,
    }
}

pub(super) fn size_chart(_: &Table, _: &View) -> Chart {
    Chart {
        title: "Messages, by size".into(),
        x: XAxis::SizeBins([SIZE_START.as_number(), SIZE_END.as_number()]),
        height: COUNT.as_number(),
        style: ChartStyle::Plain,
    }
}

pub(super) fn in_flight_chart(_: &Table, _: &View) -> Chart {
    Chart {
        title: "Bytes in flight".into(),
        x: XAxis::Time,
        height: IN_FLIGHT.as_number(),
        style: ChartStyle::Plain,
    }
}

pub(super) fn iteration_chart(_: &Table, _: &View) -> Chart {
    Chart {
        title: "Duration, by iteration; unusually slow ones in orange".into(),
        x: XAxis::Numbered(ITERATION.as_number()),
        height: DURATION.as_number(),
        style: ChartStyle::Iterations,
    }
}
