//! The report `critical-path`: the profile of the path, or its segments one by one.

use super::common::{Subject, add_caveats};
use crate::analysis::query::shared_columns::{END, LANE, RANK, SHARE, START, TIME};
use crate::analysis::query::{QueryContext, RowTarget, TableWriter};
use crate::analysis::waits::queries::RankRegion;
use crate::analysis::waits::stored::{CriticalPath, PathProfile, PathTime, Waits};
use crate::model::units::counted;
use crate::model::{LaneId, Result};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// What a row of the report stands for.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
pub(crate) enum CriticalPathBy {
    /// One region on one rank.
    #[default]
    Both,
    Rank,
    Region,
    /// One segment of the path.
    Stretch,
}

pub(in crate::analysis) fn write(
    by: CriticalPathBy,
    context: &QueryContext,
    waits: &Waits,
    table: &mut TableWriter,
) -> Result<()> {
    add_caveats(context, waits, table);
    let path = waits.critical_path(context)?;
    let inferred_moves = path.inferred_moves();
    if inferred_moves > 0 {
        let waits = counted(inferred_moves, "wait");
        table.add_caveat(format!(
            "Over the run, the path follows {waits} whose partner is inferred."
        ));
    }
    match by {
        CriticalPathBy::Both => write_profile(Subject::RankAndRegion, context, path, table),
        CriticalPathBy::Rank => write_profile(Subject::Rank, context, path, table),
        CriticalPathBy::Region => write_profile(Subject::Region, context, path, table),
        CriticalPathBy::Stretch => write_segments(context, path, table),
    }
}

fn write_segments(
    context: &QueryContext,
    path: &CriticalPath,
    table: &mut TableWriter,
) -> Result<()> {
    table.column(START.titled("From")).column(END).column(RANK).column(LANE).column(TIME);
    path.for_each_segment(context.scope.span, |(lane, span)| {
        let rank = context.definitions().lane(lane).rank;
        if !context.scope.filter.ranks.contains(rank) {
            return Ok(());
        }
        table
            .row(RowTarget::TimeRange(span, Some(lane)))
            .with(START, span.start)
            .with(END, span.end)
            .with(RANK, rank)
            .with(LANE, lane)
            .with(TIME, span.ns())
            .push()
    })
}

fn write_profile(
    subject: Subject,
    context: &QueryContext,
    path: &CriticalPath,
    table: &mut TableWriter,
) -> Result<()> {
    let profile = path.profile(context)?;
    // Shares are of the whole path in the range, whatever the filter leaves out.
    let path_ns: i64 = profile.times.values().map(|time| time.ns).sum();

    subject.add_columns(table);
    table.column(TIME.titled("Time on the path")).column(SHARE);
    for (key, RowTotal { time, lane }) in row_totals(subject, context, &profile) {
        let row = table.row(RowTarget::TimeRange(time.longest_segment, Some(lane)));
        subject
            .set_cells(row, key, context.definitions())
            .with(TIME, time.ns)
            .with(SHARE, time.ns as f64 / path_ns as f64)
            .push()?;
    }
    Ok(())
}

struct RowTotal {
    time: PathTime,
    /// The lane of the longest segment.
    lane: LaneId,
}

/// Adds up the part of the profile that passes the filter, and returns the largest totals first.
fn row_totals(
    subject: Subject,
    context: &QueryContext,
    profile: &PathProfile,
) -> Vec<(RankRegion, RowTotal)> {
    let definitions = context.definitions();
    let filter = &context.scope.filter;
    let mut totals = BTreeMap::new();
    for (&source, &time) in &profile.times {
        let passes_filter = filter.ranks.contains(definitions.lane(source.lane).rank)
            && filter.has_region(source.region);
        if time.ns <= 0 || !passes_filter {
            continue;
        }
        let empty = RowTotal { time: PathTime { ns: 0, ..time }, lane: source.lane };
        let total = totals.entry(subject.row_key(source, definitions)).or_insert(empty);
        total.time.add(time);
        if total.time.longest_segment == time.longest_segment {
            total.lane = source.lane;
        }
    }
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|(_, total)| Reverse(total.time.ns));
    totals
}
