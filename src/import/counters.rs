//! Turns the readings of one lane's counter instances into samples, whatever their mode.
//!
//! A sample is a value that holds until the next. A level gives one directly, and a running total
//! gives its rate per second between two readings.

use crate::model::{CounterInstanceId, CounterMode, Definitions, Sample, Time};
use rustc_hash::FxHashMap;

/// A running total is watched for this many readings before it is believed to be one. Some plug-ins
/// declare power and temperature as running totals. Those fall, which no total does.
const TRIAL_READINGS: usize = 256;
const NS_PER_SECOND: f64 = 1e9;

/// A value as it was recorded. Integers are kept exact, because as a float a large running total
/// would lose its last digits, and those are what changes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reading {
    Whole(i128),
    Real(f64),
}

impl From<i128> for Reading {
    fn from(value: i128) -> Reading {
        Reading::Whole(value)
    }
}

impl Reading {
    fn to_f64(self) -> f64 {
        match self {
            Reading::Whole(value) => value as f64,
            Reading::Real(value) => value,
        }
    }

    fn increase_since(self, earlier: Reading) -> f64 {
        match (self, earlier) {
            (Reading::Whole(later), Reading::Whole(earlier)) => (later - earlier) as f64,
            _ => self.to_f64() - earlier.to_f64(),
        }
    }
}

#[derive(Clone, Copy)]
struct TimedReading {
    time: Time,
    value: Reading,
}

/// Makes the samples of one lane.
#[derive(Default)]
pub(super) struct Sampler {
    /// The samples since the last batch.
    pub samples: Vec<Sample>,
    /// How many counter instances were declared as running totals, but fell, and so are shown as
    /// levels.
    pub falling_totals: u64,
    /// How many readings were infinite or not a number.
    pub invalid_readings: u64,
    instances: FxHashMap<CounterInstanceId, InstanceState>,
}

impl Sampler {
    /// Adds a counter instance's next reading.
    pub fn read(
        &mut self,
        definitions: &Definitions,
        instance: CounterInstanceId,
        time: Time,
        value: Reading,
    ) {
        if !value.to_f64().is_finite() {
            self.invalid_readings += 1;
            return;
        }
        let reading = TimedReading { time, value };
        let state = self
            .instances
            .entry(instance)
            .or_insert_with(|| InstanceState::new(definitions, instance));
        let Some(trial) = &mut state.trial else {
            state.convert(definitions, reading, &mut self.samples);
            return;
        };
        trial.push(reading);
        if trial.len() == TRIAL_READINGS {
            state.end_trial(definitions, &mut self.samples, &mut self.falling_totals);
        }
    }

    /// Ends each counter instance with a sample that says that no value is known. A level holds to
    /// the end of its lane. Of any other counter instance, nothing is known after its last reading.
    pub fn finish(&mut self, definitions: &Definitions, lane_end: Time) {
        for (_, mut state) in self.instances.drain() {
            state.end_trial(definitions, &mut self.samples, &mut self.falling_totals);
            let mode = definitions.counter_of(state.instance).mode;
            if mode == CounterMode::IncreaseUntil && state.carried_increase != 0.0 {
                let end = TimedReading { time: lane_end, value: Reading::Whole(0) };
                state.convert(definitions, end, &mut self.samples);
            }
            let last_time = state.previous.map_or(lane_end, |reading| reading.time);
            let time = match mode {
                CounterMode::Level => lane_end.max(last_time + 1),
                _ => last_time,
            };
            self.samples.push(Sample { instance: state.instance, time, value: f32::NAN });
        }
    }
}

/// What is remembered of one counter instance between its readings.
struct InstanceState {
    /// The counter instance that gets the samples. It changes if a running total turns out to be a
    /// level.
    instance: CounterInstanceId,
    /// The readings that are held back while a running total is on trial.
    trial: Option<Vec<TimedReading>>,
    previous: Option<TimedReading>,
    /// The increase that is in no sample yet. It goes to the next interval that has a length.
    carried_increase: f64,
}

impl InstanceState {
    fn new(definitions: &Definitions, instance: CounterInstanceId) -> InstanceState {
        let may_be_level = definitions.counter_instances[instance.index()].as_level.is_some();
        let trial = if may_be_level { Some(Vec::new()) } else { None };
        InstanceState { instance, trial, previous: None, carried_increase: 0.0 }
    }

    /// Decides whether the counter instance is a running total or a level, and converts the
    /// readings that were held back. It does nothing if no trial is under way.
    fn end_trial(
        &mut self,
        definitions: &Definitions,
        samples: &mut Vec<Sample>,
        falling_totals: &mut u64,
    ) {
        let Some(readings) = self.trial.take() else {
            return;
        };
        let falls =
            readings.windows(2).any(|pair| pair[1].value.increase_since(pair[0].value) < 0.0);
        if falls && let Some(level) = definitions.counter_instances[self.instance.index()].as_level
        {
            self.instance = level;
            *falling_totals += 1;
        }
        for reading in readings {
            self.convert(definitions, reading, samples);
        }
    }

    /// Appends the sample that a reading completes, if there is one.
    fn convert(
        &mut self,
        definitions: &Definitions,
        reading: TimedReading,
        samples: &mut Vec<Sample>,
    ) {
        let instance = self.instance;
        let counter = definitions.counter_of(instance);
        let mut push_sample = |time, value: f64| {
            let value = (value * counter.scale).clamp(f32::MIN.into(), f32::MAX.into()) as f32;
            samples.push(Sample { instance, time, value });
        };
        let previous = self.previous.replace(reading);
        match (counter.mode, previous) {
            (CounterMode::Level, _) => push_sample(reading.time, reading.value.to_f64()),
            (CounterMode::LevelSince, Some(previous)) => {
                push_sample(previous.time, reading.value.to_f64());
            }
            (CounterMode::Total, Some(previous)) => {
                self.carried_increase += reading.value.increase_since(previous.value);
                if let Some(rate) = self.take_rate(previous.time, reading.time) {
                    push_sample(previous.time, rate);
                }
            }
            (CounterMode::IncreaseSince, _) => {
                self.carried_increase += reading.value.to_f64();
                if let Some(previous) = previous
                    && let Some(rate) = self.take_rate(previous.time, reading.time)
                {
                    push_sample(previous.time, rate);
                }
            }
            (CounterMode::IncreaseUntil, _) => {
                if let Some(previous) = previous
                    && let Some(rate) = self.take_rate(previous.time, reading.time)
                {
                    push_sample(previous.time, rate);
                }
                self.carried_increase += reading.value.to_f64();
            }
            (CounterMode::LevelSince | CounterMode::Total, None) => {}
        }
    }

    /// Spreads the carried increase over an interval, and returns it as an amount per second. If
    /// the interval has no length, the increase stays carried.
    fn take_rate(&mut self, start: Time, end: Time) -> Option<f64> {
        if end <= start {
            return None;
        }
        let increase = std::mem::take(&mut self.carried_increase);
        Some(increase * NS_PER_SECOND / (end - start) as f64)
    }
}
