//! The report `optimise`: what the run would gain if each of the largest regions were faster.
//!
//! A profile cannot tell: time that is not on the critical path only turns into waiting.

use super::edit::Edit;
use super::prediction::replay;
use super::what_if::GAIN;
use crate::analysis::query::column_types::{Nanoseconds, Share};
use crate::analysis::query::shared_columns::{REGION, SHARE, TIME};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter};
use crate::analysis::run::{ThreadKind, Threads};
use crate::model::units::percent;
use crate::model::{LaneId, Prediction, RegionId, Result, Span};
use crate::store::ProfileAccumulator;
use std::cmp::Reverse;

const EXPECTED: Column<Nanoseconds> = Column::new("profile_gain_ns", "A profile suggests");
const GAIN_SHARE: Column<Share> = SHARE.titled("Of the run");

const REGION_COUNT: usize = 12;
/// The share of its own time that each region loses.
const SAVING: f64 = 0.2;

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    let threads = Threads::of(context.index);
    let mut lanes = context.selected_lanes();
    lanes.retain(|&lane| threads.works(lane));
    let regions = largest_regions(context, &threads, &lanes)?;
    table.column(REGION).column(GAIN).column(GAIN_SHARE).column(EXPECTED);
    table.column(TIME.titled("Exclusive, mean"));
    if regions.is_empty() {
        return Ok(());
    }

    let mut masters = lanes.clone();
    masters.retain(|&lane| !is_idle_outside_calls(&threads, lane));
    let scenario_of = |&(region, _): &(RegionId, f64)| {
        let lanes = if region == RegionId::OUTSIDE { &masters } else { &lanes };
        vec![Edit::scale(vec![region], lanes, 1.0 - SAVING)]
    };
    let replayed = replay(context, &regions.iter().map(scenario_of).collect::<Vec<_>>())?;
    let mut rows: Vec<_> = regions.into_iter().zip(replayed.outcomes).collect();
    rows.sort_by_key(|(_, outcome)| Reverse(outcome.gain_ns));
    for ((region, mean_ns), outcome) in rows {
        table
            .row(RowTarget::Region(region))
            .with(REGION, &context.definitions().region(region).name)
            .with(GAIN, outcome.gain_ns)
            .with(GAIN_SHARE, outcome.gain_ns as f64 / replayed.before_ns.max(1) as f64)
            .with(EXPECTED, (SAVING * mean_ns) as i64)
            .with(TIME, mean_ns as i64)
            .push()?;
    }
    table.set_summary(format!(
        "Each gain is that of one region taking {} less of its own time on all ranks and threads.\n{}",
        percent(SAVING),
        Prediction::ASSUMPTIONS
    ));
    for warning in replayed.warnings {
        table.add_caveat(warning);
    }
    Ok(())
}

fn is_idle_outside_calls(threads: &Threads, lane: LaneId) -> bool {
    matches!(threads.kind(lane), ThreadKind::TeamWorker | ThreadKind::Driven)
}

/// Returns the regions of the program's own code and its files, each with its mean own time. Their
/// size is the most that any one lane spends in them, since one lane can hold all others up.
fn largest_regions(
    context: &QueryContext,
    threads: &Threads,
    lanes: &[LaneId],
) -> Result<Vec<(RegionId, f64)>> {
    let roles = &context.index.roles;
    let mut sums_ns = vec![0.0; roles.len()];
    let mut most_ns = vec![0; roles.len()];
    let mut buffer = ProfileAccumulator::new(roles.len());
    for &lane in lanes {
        context.cancel.check()?;
        let reader = context.index.lane(lane);
        let Some((first, last)) = reader.info().lifetime else { continue };
        let is_worker = is_idle_outside_calls(threads, lane);
        reader.exclusive(
            context.scope.span.intersect(Span::through(first, last)),
            &mut buffer,
            |region, ns| {
                if region != RegionId::OUTSIDE || !is_worker {
                    sums_ns[region.index()] += ns as f64;
                    most_ns[region.index()] = ns.max(most_ns[region.index()]);
                }
            },
        )?;
    }
    let is_listed = |region: &RegionId| {
        roles[region.index()].is_work()
            && most_ns[region.index()] > 1
            && context.scope.filter.has_region(*region)
    };
    let mut regions: Vec<RegionId> =
        (0..roles.len() as u32).map(RegionId).filter(is_listed).collect();
    regions.sort_by_key(|region| Reverse(most_ns[region.index()]));
    regions.truncate(REGION_COUNT);
    let counting = lanes.iter().filter(|&&lane| threads.counts(lane)).count().max(1);
    Ok(regions
        .into_iter()
        .map(|region| (region, sums_ns[region.index()] / counting as f64))
        .collect())
}
