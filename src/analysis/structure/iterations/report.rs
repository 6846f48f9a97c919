//! The report `iterations`: a row for each turn of the main loop.

use super::main_loop::{IterationEnd, MAX_ITERATIONS, MainLoop, main_threads};
use super::main_work::median;
use super::slowest::slowest_lanes;
use crate::analysis::query::column_types::{Id, Nanoseconds, RankNumber, Text};
use crate::analysis::query::shared_columns::{DURATION, REGION, START};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter};
use crate::model::{Definitions, LaneId, RegionRole, Result, Span, units};

/// The number of the iteration, counted from zero.
pub(crate) const ITERATION: Column<Id> = Column::new("index", "Iteration");
pub(crate) const SLOWEST_RANK: Column<RankNumber> = Column::new("slowest_rank", "Slowest rank");
/// The time that the slowest rank spends outside MPI.
pub(crate) const WORK: Column<Nanoseconds> = Column::new("work_ns", "Its compute time");
/// It is 1 for an outlier, and otherwise 0.
pub(crate) const OUTLIER: Column<Id> = Column::untitled("outlier");
/// The title is a space, because an empty one would hide the column.
pub(crate) const REMARK: Column<Text> = Column::new("remark", " ");

/// The slowest ranks of this many iterations are found in one pass over the lanes.
const BATCH_SIZE: usize = 1 << 15;
/// An outlier exceeds the median by half of it, and by this many median absolute deviations.
const OUTLIER_DEVIATIONS: i64 = 7;

const NO_LOOP_FOUND: &str = "No loop was found: no call repeats in a regular way through the run. \
                             Name the call that ends each iteration.";

/// `ends_with` names the call that ends each iteration. Without it, the loop is detected.
pub(in crate::analysis) fn write(
    ends_with: Option<&IterationEnd>,
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    table
        .column(ITERATION)
        .column(START)
        .column(DURATION)
        .column(SLOWEST_RANK)
        .column(WORK)
        .column(OUTLIER)
        .column(REMARK)
        .column(REGION.hidden());
    let Some(main_loop) = MainLoop::find(context, ends_with)? else {
        table.add_note(NO_LOOP_FOUND.into());
        return Ok(());
    };
    let durations = DurationStatistics::of(&main_loop);
    table.set_summary(summary(&main_loop, &durations, context.definitions()));
    if main_loop.iteration_count() >= MAX_ITERATIONS {
        let count = units::exact(MAX_ITERATIONS as u64);
        table.add_note(format!("Only the first {count} are taken."));
    }

    let mut numbers: Vec<usize> = (0..main_loop.iteration_count())
        .filter(|&number| context.scope.span.contains(main_loop.span_of(number).start))
        .collect();
    let group_size = numbers.len().div_ceil(table.row_limit().max(1));
    if group_size > 1 {
        table.add_note(format!("Of every {group_size}, the longest is shown. An export has all."));
        numbers = longest_of_each_group(&main_loop, &numbers, group_size);
    }
    write_rows(context, &main_loop, &durations, &numbers, table)
}

fn summary(
    main_loop: &MainLoop,
    durations: &DurationStatistics,
    definitions: &Definitions,
) -> String {
    let count = main_loop.iteration_count() as u64;
    let marker = definitions.region(main_loop.marker.region);
    let lane = definitions.lane_title(main_loop.lane);
    let median = units::duration(durations.median_ns);
    if marker.role == RegionRole::Step && main_loop.marker.is_loop_body {
        let steps = units::counted(count, "step");
        return format!(
            "{steps} on {lane}; iteration 0 is {}. The median takes {median}.",
            marker.label()
        );
    }
    let calls = match main_loop.marker.calls_per_turn {
        1 => "one call".into(),
        count if main_loop.marker.min_work_ns.is_some() => format!("{count} or more calls"),
        count => format!("{count} calls"),
    };
    format!(
        "{}, each ending after {calls} of {} on {lane}. The median takes {median}.",
        units::counted(count, "iteration"),
        marker.label(),
    )
}

fn longest_of_each_group(main_loop: &MainLoop, numbers: &[usize], group_size: usize) -> Vec<usize> {
    let duration = |&number: &usize| main_loop.span_of(number).ns();
    let groups = numbers.chunks(group_size);
    groups.filter_map(|group| group.iter().copied().max_by_key(duration)).collect()
}

fn write_rows(
    context: &QueryContext,
    main_loop: &MainLoop,
    durations: &DurationStatistics,
    numbers: &[usize],
    table: &mut TableWriter,
) -> Result<()> {
    let definitions = context.definitions();
    let marker_name = &definitions.region(main_loop.marker.region).name;
    let lanes: Vec<LaneId> = main_threads(definitions)
        .filter(|&lane| context.scope.filter.ranks.contains(definitions.lane(lane).rank))
        .map(|main| context.index.communicating_lane(main))
        .collect();
    let meter = context.progress_meter(numbers.len() as u64);
    for batch in numbers.chunks(BATCH_SIZE) {
        let spans: Vec<Span> = batch.iter().map(|&number| main_loop.span_of(number)).collect();
        for (&number, slowest) in batch.iter().zip(slowest_lanes(context, &lanes, &spans)?) {
            let span = main_loop.span_of(number);
            table
                .row(RowTarget::Iteration(number as u64, span, slowest.lane))
                .with(ITERATION, number)
                .with(START, span.start)
                .with(DURATION, span.ns())
                .with(SLOWEST_RANK, definitions.lane(slowest.lane).rank)
                .with(WORK, slowest.work_ns)
                .with(OUTLIER, u32::from(durations.is_outlier(span.ns())))
                .with(REMARK, durations.remark(span.ns()))
                .with(REGION, marker_name)
                .push()?;
        }
        meter.add(batch.len() as u64)?;
    }
    Ok(())
}

/// Describes the durations of all iterations, whatever the range.
struct DurationStatistics {
    median_ns: i64,
    outlier_threshold_ns: i64,
}

impl DurationStatistics {
    fn of(main_loop: &MainLoop) -> DurationStatistics {
        let durations =
            (0..main_loop.iteration_count()).map(|number| main_loop.span_of(number).ns());
        let median_ns = median(durations.clone().collect());
        let deviation_ns = median(durations.map(|ns| (ns - median_ns).abs()).collect());
        let margin_ns = (median_ns / 2).max(OUTLIER_DEVIATIONS * deviation_ns);
        DurationStatistics { median_ns, outlier_threshold_ns: median_ns + margin_ns }
    }

    fn is_outlier(&self, ns: i64) -> bool {
        ns > self.outlier_threshold_ns
    }

    fn remark(&self, ns: i64) -> String {
        if !self.is_outlier(ns) {
            return String::new();
        }
        format!("{:.1} × median", ns as f64 / self.median_ns.max(1) as f64)
    }
}
