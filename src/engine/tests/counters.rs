//! The curves and figures of a counter, against the plain list of its samples.

use super::fixture::*;
use crate::analysis::Report;
use crate::analysis::calls::chosen_counter::ChosenCounter;
use crate::analysis::calls::counters::CountersBy;
use crate::engine::{CounterSeriesQuery, Grid};
use crate::model::*;
use proptest::prelude::*;

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn every_column_of_a_counter_has_its_highest_value(shape in any_shape()) {
        let lanes = [lane_with_samples(shape)];
        let trace = TestTrace::new(&lanes);
        for grid in grids(&lanes[0], shape.seed) {
            check_curve(&trace, &lanes[0].samples, grid);
        }
        check_report(&trace, &lanes[0].samples);
    }
}

/// Puts a sample at the time of each event. Most are small, and a few are spikes.
fn lane_with_samples(shape: LaneShape) -> TestLane {
    let mut lane = LaneShape { depth: 4, ..shape }.lane();
    let mut random = Random(shape.seed);
    let mut times: Vec<Time> = lane.events.iter().map(|event| event.time).collect();
    times.dedup();
    for time in times {
        let value = if random.below(5000) == 0 { 1e6 } else { random.below(9) as f32 };
        lane.samples.push(Sample { instance: CounterInstanceId(0), time, value });
    }
    lane
}

/// Returns the highest value in `span`, or NaN if there is none, and the mean over time.
fn max_and_mean(samples: &[Sample], span: Span) -> (f32, f64) {
    let first = samples.partition_point(|sample| sample.time <= span.start).saturating_sub(1);
    let end = samples.partition_point(|sample| sample.time < span.end);
    let mut max = f32::NAN;
    let mut integral = 0.0;
    for position in first..end {
        let sample = samples[position];
        let until = samples.get(position + 1).map_or(Time::MAX, |next| next.time);
        let held_ns = Span::new(sample.time, until).intersect(span).ns();
        max = max.max(sample.value);
        integral += f64::from(sample.value) * held_ns as f64;
    }
    (max, integral / span.ns() as f64)
}

fn check_curve(trace: &TestTrace, samples: &[Sample], grid: Grid) {
    let counter = ChosenCounter::recorded(CounterId(0), &trace.index().definitions);
    let curves = trace.ask(CounterSeriesQuery { counter, grid: grid.clone() });
    assert_eq!(curves.rows[0].len(), grid.columns.clone().count());
    for (column, found) in grid.columns.zip(&curves.rows[0]) {
        let span = Span::new(Time(column << grid.level), Time((column + 1) << grid.level));
        let (max, _) = max_and_mean(samples, span);
        let are_both_missing = found.max.is_nan() && max.is_nan();
        assert!(found.max == max || are_both_missing, "{} for {max}", found.max);
    }
}

fn check_report(trace: &TestTrace, samples: &[Sample]) {
    let span = Span::through(samples[samples.len() / 5].time, samples[samples.len() * 4 / 5].time);
    let figure = |key: &str| -> f64 {
        let rows = trace.table(
            Report::Counters { by: CountersBy::Counter, formulas: Vec::new() },
            &within(span),
            key,
        );
        rows.concat().parse().unwrap()
    };
    let (max, mean) = max_and_mean(samples, span);
    assert_eq!(figure("max"), f64::from(max));
    assert!((figure("mean") - mean).abs() <= 1e-9 * mean, "{} for {mean}", figure("mean"));
}
