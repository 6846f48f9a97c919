//! The report `counters --by region`: each region's own part of each counter.

use super::chosen_counter::{ChosenCounter, Evaluator};
use super::counter_columns::{COUNTER, MEAN, TOTAL};
use super::counter_tracks::{CounterSum, OwnTrack, OwnTracks, for_each_value};
use crate::analysis::query::shared_columns::{REGION, SHARE, TIME, TOTAL_UNIT, UNIT};
use crate::analysis::query::{QueryContext, RowTarget, TableWriter};
use crate::model::{CounterId, RegionId, Result, Span};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

type Sums = FxHashMap<RegionId, CounterSum>;

pub(super) fn write(
    derived: Vec<Evaluator>,
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    let all_tracks = OwnTracks::of(context.index);
    let lanes = context.selected_lanes().into_iter();
    let tracks: Vec<OwnTrack> = lanes.flat_map(|lane| all_tracks.on(lane)).copied().collect();
    if tracks.is_empty() && !context.definitions().counters.is_empty() {
        table.add_note("No counter is measured for a single thread, so none has regions.".into());
    }
    table.column(COUNTER).column(REGION).column(UNIT).column(TIME.titled("Exclusive"));
    table.column(MEAN).column(TOTAL).column(TOTAL_UNIT).column(SHARE);

    let mut counters = derived;
    for id in BTreeSet::from_iter(tracks.iter().map(|track| track.counter)) {
        counters.push(ChosenCounter::recorded(id, context.definitions()).evaluator(context)?);
    }
    let meter = context.progress_meter(counters.len() as u64);
    let quiet = context.within(context.scope);
    for counter in &counters {
        let sums = counter.inputs().iter().map(|&id| sum_by_region(&quiet, &tracks, id));
        write_counter(context, counter, &sums.collect::<Result<Vec<_>>>()?, table)?;
        meter.add(1)?;
    }
    Ok(())
}

/// `inputs` has the sums of each of the counter's inputs.
fn write_counter(
    context: &QueryContext,
    counter: &Evaluator,
    inputs: &[Sums],
    table: &mut TableWriter,
) -> Result<()> {
    let mut regions = Vec::from_iter(inputs[0].iter().map(|(&region, &sum)| (region, sum)));
    let size = |sum: &CounterSum| if counter.adds_up() { sum.total() } else { sum.known_ns };
    regions.sort_by(|a, b| size(&b.1).total_cmp(&size(&a.1)).then(a.0.cmp(&b.0)));
    let grand_total: f64 = regions.iter().map(|(_, sum)| sum.total()).sum();
    for (region, first) in regions {
        let sums = Vec::from_iter(
            inputs.iter().map(|sums| sums.get(&region).copied().unwrap_or_default()),
        );
        let Some(mean) = counter.mean(&sums) else { continue };
        if !context.scope.filter.has_region(region) {
            continue;
        }
        let total = counter.total(&sums);
        let is_call = region != RegionId::OUTSIDE;
        table
            .row(if is_call { RowTarget::Region(region) } else { RowTarget::Nowhere })
            .with(COUNTER, &counter.chosen.name)
            .with(REGION, &context.definitions().region(region).name)
            .with(UNIT, &counter.unit)
            .with(TIME, first.known_ns as i128)
            .with(MEAN, mean)
            .with(TOTAL, total)
            .with(TOTAL_UNIT, counter.total_unit.as_ref())
            .with(SHARE, total.filter(|_| grand_total > 0.0).map(|total| total / grand_total))
            .push()?;
    }
    Ok(())
}

/// The tracks are added up in their own order, so that rounding does not depend on the threads.
fn sum_by_region(context: &QueryContext, tracks: &[OwnTrack], counter: CounterId) -> Result<Sums> {
    /// This many tracks are read side by side.
    const BATCH: usize = 64;
    let tracks = Vec::from_iter(tracks.iter().filter(|track| track.counter == counter));
    let mut sums = Sums::default();
    for batch in tracks.chunks(BATCH) {
        let of_tracks: Vec<Sums> =
            batch.par_iter().map(|track| sum_track(context, track)).collect::<Result<_>>()?;
        for (region, sum) in of_tracks.into_iter().flatten() {
            sums.entry(region).or_default().add(sum);
        }
    }
    Ok(sums)
}

fn sum_track(context: &QueryContext, track: &OwnTrack) -> Result<Sums> {
    let mut sums = Sums::default();
    let mut replay = context.index.lane(track.lane).replay();
    let open = replay.seek(context.clipped_span().start, &mut |_| {})?;
    let mut inner = open.last().copied().unwrap_or(RegionId::OUTSIDE);
    for_each_value(context, track, |span, value| {
        let mut since = span.start;
        let mut add = |region, part: Span| sums.entry(region).or_default().add_value(value, part);
        replay.advance(span.end, &mut |_| {}, |events| {
            for event in events {
                if event.time > since {
                    add(inner, Span::new(since, event.time));
                    since = event.time;
                }
                inner = event.inner;
            }
        })?;
        add(inner, Span::new(since, span.end));
        Ok(())
    })?;
    Ok(sums)
}
