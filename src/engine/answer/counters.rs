//! Bins the samples of a counter into the columns of a grid.

use super::executor::Executor;
use crate::analysis::Scope;
use crate::analysis::calls::chosen_counter::Evaluator;
use crate::engine::query::{CounterBin, CounterSeries, CounterSeriesQuery, Execute, Grid};
use crate::model::{Cancel, CounterId, LaneId, Lanes, Result, Span, Time};
use crate::store::{Index, SampleSummary, Track};
use rayon::prelude::*;

impl Execute<CounterSeriesQuery> for Executor<'_> {
    fn execute(&self, query: CounterSeriesQuery) -> Result<CounterSeries> {
        let index = self.index();
        let cancel = self.cancel;
        let rows_of = |&counter: &CounterId| -> Result<Rows> {
            let tracks = tracks_by_row(index, counter, &query.grid);
            tracks.par_iter().map(|tracks| sum_row(index, tracks, &query.grid, cancel)).collect()
        };
        let counter = query.counter.evaluator(&self.context(&Scope::whole()))?;
        let mut inputs = counter.inputs().iter().map(rows_of).collect::<Result<Vec<Rows>>>()?;
        let is_derived = counter.chosen.formula().is_some();
        let rows = if is_derived { derive(&counter, &inputs) } else { inputs.swap_remove(0) };

        // `f32::min` and `f32::max` pass over NaN, so bins without a value do not count.
        let bins = || rows.iter().flatten();
        let min = bins().map(|bin| bin.min).fold(f32::NAN, f32::min);
        let max = bins().map(|bin| bin.max).fold(f32::NAN, f32::max);
        let rows =
            rows.iter().map(|row| row.iter().copied().map(BinSums::to_bin).collect()).collect();
        Ok(CounterSeries { rows, range: [min, max] })
    }
}

/// The bins of each row.
type Rows = Vec<Vec<BinSums>>;

/// Applies a formula to the means of its inputs in each bin.
fn derive(counter: &Evaluator, inputs: &[Rows]) -> Rows {
    let bin_at = |row: usize, column: usize| {
        let mean_of = |rows: &Rows| rows[row].get(column).map_or(f32::NAN, |bin| bin.to_bin().mean);
        let means = Vec::from_iter(inputs.iter().map(mean_of).map(f64::from));
        let value = counter.apply(&means).map_or(f32::NAN, |value| value as f32);
        BinSums { min: value, max: value, ..BinSums::EMPTY }
    };
    let derive_row = |(row, bins): (usize, &Vec<BinSums>)| {
        (0..bins.len()).map(|column| bin_at(row, column)).collect()
    };
    inputs[0].par_iter().enumerate().map(derive_row).collect()
}

/// Where a track is stored: the lane that recorded it, and its position among that lane's tracks.
#[derive(Clone, Copy)]
struct TrackAddress {
    lane: LaneId,
    position: usize,
}

/// What is known of a counter in one column.
#[derive(Clone, Copy)]
struct BinSums {
    min: f32,
    max: f32,
    /// The value times the nanoseconds for which it holds.
    integral: f64,
    /// The nanoseconds for which any value is known.
    known_ns: f64,
}

impl BinSums {
    const EMPTY: BinSums = BinSums { min: f32::NAN, max: f32::NAN, integral: 0.0, known_ns: 0.0 };

    fn add(&mut self, other: BinSums) {
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.integral += other.integral;
        self.known_ns += other.known_ns;
    }

    fn to_bin(self) -> CounterBin {
        let mean =
            if self.known_ns > 0.0 { (self.integral / self.known_ns) as f32 } else { self.max };
        CounterBin { mean, max: self.max }
    }
}

/// Returns the counter's tracks that are shown on each row. One lane can record a counter for
/// many, such as a node's power.
fn tracks_by_row(index: &Index, counter: CounterId, grid: &Grid) -> Vec<Vec<TrackAddress>> {
    let definitions = &index.definitions;
    let mut tracks = vec![Vec::new(); grid.rows.len()];
    for lane in Lanes::new(0, definitions.lanes.len() as u32).iter() {
        for (position, (instance, _)) in index.lane(lane).tracks().iter().enumerate() {
            if definitions.counter_instances[instance.index()].counter != counter {
                continue;
            }
            let shown_on = definitions.lanes_of(*instance, lane);
            let mut row = grid.rows.partition_point(|row| row.end <= shown_on.start);
            while row < grid.rows.len() && grid.rows[row].start < shown_on.end {
                tracks[row].push(TrackAddress { lane, position });
                row += 1;
            }
        }
    }
    tracks
}

/// A row without tracks gets no bins.
fn sum_row(
    index: &Index,
    tracks: &[TrackAddress],
    grid: &Grid,
    cancel: &Cancel,
) -> Result<Vec<BinSums>> {
    if tracks.is_empty() {
        return Ok(Vec::new());
    }
    let mut bins = vec![BinSums::EMPTY; grid.width()];
    for address in tracks {
        cancel.check()?;
        let lane = index.lane(address.lane);
        let (_, track) = &lane.tracks()[address.position];
        add_track(index, track, grid, &mut bins)?;
    }
    Ok(bins)
}

/// A counter is a step function: each sample's value holds until the next sample.
fn add_track(index: &Index, track: &Track, grid: &Grid, bins: &mut [BinSums]) -> Result<()> {
    let mut held_since = Time::ZERO;
    let mut held_value = f32::NAN;
    track.read(&index.segments, grid.span(), grid.level, &mut |samples: SampleSummary| {
        add_constant(Span::new(held_since, samples.first), held_value, grid, bins);
        // The samples of one stretch all lie in one column.
        if let Some(bin) = bins[grid.positions(samples.first, samples.first)].first_mut() {
            let known_ns = (samples.last - samples.first) as f64;
            bin.add(BinSums {
                min: samples.min,
                max: samples.max,
                integral: samples.integral,
                known_ns,
            });
        }
        held_since = samples.last;
        held_value = samples.value;
    })?;
    add_constant(Span::new(held_since, grid.span().end), held_value, grid, bins);
    Ok(())
}

fn add_constant(span: Span, value: f32, grid: &Grid, bins: &mut [BinSums]) {
    if value.is_nan() {
        return;
    }
    for position in grid.positions(span.start, span.end + -1) {
        let known_ns = grid.column_span(position).intersect(span).ns() as f64;
        let integral = f64::from(value) * known_ns;
        bins[position].add(BinSums { min: value, max: value, integral, known_ns });
    }
}
