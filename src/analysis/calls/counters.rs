//! The report `counters`: the range and the mean of each counter.
//!
//! A mean is weighted by time, and covers only the time in which a value is known.

use super::chosen_counter::{ChosenCounter, Evaluator};
use super::counter_columns::{COUNTER, DESCRIPTION, MAX, MEAN, MIN, SUBJECT, TOTAL};
use super::counter_regions;
use super::counter_tracks::CounterSum;
use crate::analysis::query::shared_columns::{LANE, RANK, TOTAL_UNIT, UNIT};
use crate::analysis::query::{QueryContext, RowTarget, RowWriter, TableWriter};
use crate::model::{Counter, CounterId, CounterInstanceId, Error, LaneId, Result, Span, Time};
use crate::store::{SampleSummary, Track};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A track is read in `1 << RESOLUTION_BITS` or more time bins, which may each come as one run of
/// samples. That bounds the cost, and how exactly the peak is located.
const RESOLUTION_BITS: u32 = 8;

/// What a row of the report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum CountersBy {
    #[default]
    Counter,
    Lane,
    Region,
}

/// Each of `formulas` is a `NAME=FORMULA` that gives one more counter.
pub(in crate::analysis) fn write(
    by: CountersBy,
    formulas: &[String],
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    let derive = |text: &String| {
        let advice = "`ranklane report counters` lists the names.";
        let chosen = ChosenCounter::find(text, context.index);
        chosen.map_err(|cause| Error::unusable(cause, advice))?.evaluator(context)
    };
    let derived = formulas.iter().map(derive).collect::<Result<Vec<_>>>()?;
    match by {
        CountersBy::Counter => by_counter(context, &derived, &summarise_tracks(context)?, table),
        CountersBy::Lane => by_lane(context, &derived, &summarise_tracks(context)?, table),
        CountersBy::Region => counter_regions::write(derived, context, table),
    }
}

/// Returns a derived counter's value over some tracks.
fn derived_mean(counter: &Evaluator, tracks: &[&TrackSummary]) -> Option<f64> {
    let sum_of = |&id: &CounterId| {
        let mut sum = CounterSum::default();
        for track in tracks.iter().filter(|track| track.counter == id) {
            sum.add(track.statistics.sum);
        }
        sum
    };
    counter.mean(&Vec::from_iter(counter.inputs().iter().map(sum_of)))
}

fn finish_derived_row(row: RowWriter, counter: &Evaluator, mean: Option<f64>) -> Result<()> {
    let row = row.with(COUNTER, &counter.chosen.name).with(UNIT, &counter.unit);
    row.with(MEAN, mean).with(DESCRIPTION, counter.chosen.formula()).push()
}

fn by_counter(
    context: &QueryContext,
    derived: &[Evaluator],
    tracks: &[TrackSummary],
    table: &mut TableWriter,
) -> Result<()> {
    let mut counters = BTreeMap::<CounterId, Statistics>::new();
    for track in tracks {
        let entry = counters.entry(track.counter);
        entry.and_modify(|sum| sum.add(track.statistics)).or_insert(track.statistics);
    }
    table.column(COUNTER);
    Statistics::add_columns(table);
    table.column(DESCRIPTION);
    for counter in derived {
        let mean = derived_mean(counter, &Vec::from_iter(tracks));
        finish_derived_row(table.row(RowTarget::Formula(counter.chosen.text())), counter, mean)?;
    }
    for (id, statistics) in counters {
        let counter = &context.definitions().counters[id.index()];
        statistics.finish_row(table.row(RowTarget::Counter(id)), counter)?;
    }
    Ok(())
}

fn by_lane(
    context: &QueryContext,
    derived: &[Evaluator],
    tracks: &[TrackSummary],
    table: &mut TableWriter,
) -> Result<()> {
    let definitions = context.definitions();
    table.column(COUNTER).column(RANK.hidden()).column(LANE).column(SUBJECT);
    Statistics::add_columns(table);
    table.column(DESCRIPTION.hidden());
    let subject_of =
        |track: &TrackSummary| match &definitions.counter_instances[track.instance.index()].scope {
            Some((name, _)) => name.clone(),
            None => definitions.lane_title(track.lane),
        };
    let mut by_lane = Vec::from_iter(tracks);
    by_lane.sort_by_key(|track| track.lane);
    for counter in derived {
        for of_lane in by_lane.chunk_by(|a, b| a.lane == b.lane) {
            let Some(mean) = derived_mean(counter, of_lane) else { continue };
            let first = of_lane[0];
            let row = table
                .row(RowTarget::Lane(definitions.lanes_of(first.instance, first.lane).first()))
                .with(RANK, definitions.lane(first.lane).rank)
                .with(LANE, first.lane)
                .with(SUBJECT, subject_of(first));
            finish_derived_row(row, counter, Some(mean))?;
        }
    }
    for track in tracks {
        let shown_on = definitions.lanes_of(track.instance, track.lane).first();
        let row = table
            .row(RowTarget::TimeRange(track.peak, Some(shown_on)))
            .with(RANK, definitions.lane(track.lane).rank)
            .with(LANE, track.lane)
            .with(SUBJECT, subject_of(track));
        track.statistics.finish_row(row, &definitions.counters[track.counter.index()])?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Statistics {
    min: f32,
    max: f32,
    sum: CounterSum,
}

impl Statistics {
    fn add(&mut self, other: Statistics) {
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.sum.add(other.sum);
    }

    fn add_columns(table: &mut TableWriter) {
        table.column(UNIT).column(MIN).column(MEAN).column(MAX).column(TOTAL).column(TOTAL_UNIT);
    }

    fn finish_row(&self, row: RowWriter, counter: &Counter) -> Result<()> {
        row.with(COUNTER, &counter.name)
            .with(UNIT, counter.shown_unit())
            .with(MIN, f64::from(self.min))
            .with(MEAN, self.sum.mean())
            .with(MAX, f64::from(self.max))
            .with(TOTAL, counter.is_rate().then_some(self.sum.total()))
            .with(TOTAL_UNIT, counter.is_rate().then_some(counter.recorded_unit()))
            .with(DESCRIPTION, &counter.description)
            .push()
    }
}

/// The statistics of one counter instance on one lane.
#[derive(Clone, Copy)]
struct TrackSummary {
    counter: CounterId,
    lane: LaneId,
    instance: CounterInstanceId,
    statistics: Statistics,
    /// When the highest value first occurs.
    peak: Span,
}

/// Summarises the tracks that have a value in the scope, sorted by counter, lane and counter
/// instance.
fn summarise_tracks(context: &QueryContext) -> Result<Vec<TrackSummary>> {
    let span = context.clipped_span();
    let per_thread = context.fold_lanes(Vec::new, |summaries, lane, slices| {
        // A track is read in one go, so the slices only serve to report progress.
        for slice in slices {
            slice?;
        }
        for &(instance, ref track) in context.index.lane(lane).tracks() {
            let scan = TrackScan::read(context, track, span)?;
            if let Some(statistics) = scan.statistics() {
                let counter = context.definitions().counter_instances[instance.index()].counter;
                let peak = Span::through(scan.peak_start, scan.peak_end.min(span.end));
                summaries.push(TrackSummary { counter, lane, instance, statistics, peak });
            }
        }
        Ok(())
    })?;
    let mut summaries = per_thread.concat();
    summaries.sort_by_key(|track| (track.counter, track.lane, track.instance));
    Ok(summaries)
}

/// Goes through the samples of a track in order. NaN stands for an unknown value.
struct TrackScan {
    /// All samples so far, as one run.
    merged: SampleSummary,
    known_ns: i64,
    peak_value: f32,
    peak_start: Time,
    /// The time of the first sample after the peak.
    peak_end: Time,
}

impl TrackScan {
    fn read(context: &QueryContext, track: &Track, span: Span) -> Result<TrackScan> {
        let mut scan = TrackScan {
            merged: SampleSummary::at(span.start, f32::NAN),
            known_ns: 0,
            peak_value: f32::NEG_INFINITY,
            peak_start: span.start,
            peak_end: Time::MAX,
        };
        let level = span.ns().max(1).ilog2().saturating_sub(RESOLUTION_BITS);
        track.read(&context.index.segments, span, level, |samples| scan.add(samples))?;
        // The last value holds until the end of the range.
        scan.add(SampleSummary::at(span.end, f32::NAN));
        Ok(scan)
    }

    fn add(&mut self, samples: SampleSummary) {
        if !self.merged.value.is_nan() {
            self.known_ns += samples.first - self.merged.last;
        }
        self.known_ns += samples.last - samples.first;
        if samples.max > self.peak_value {
            self.peak_value = samples.max;
            self.peak_start = samples.first;
            self.peak_end = Time::MAX;
        } else {
            self.peak_end = self.peak_end.min(samples.first);
        }
        self.merged.extend(samples);
    }

    /// Returns `None` if no value was known.
    fn statistics(&self) -> Option<Statistics> {
        let SampleSummary { min, max, integral, .. } = self.merged;
        if max.is_nan() {
            return None;
        }
        Some(Statistics { min, max, sum: CounterSum { integral, known_ns: self.known_ns as f64 } })
    }
}
