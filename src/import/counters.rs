//! Turns the readings of one lane's gauges into samples, whatever their mode.

use crate::model::{CounterMode, Definitions, GaugeId, Sample, Time};
use rustc_hash::FxHashMap;

/// A running total is watched for this many readings before it is believed to be one.
const TRIAL_READINGS: usize = 256;

/// A large running total would lose its last digits as a float, and they are what changes.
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
    fn real(self) -> f64 {
        match self {
            Reading::Whole(value) => value as f64,
            Reading::Real(value) => value,
        }
    }

    fn since(self, earlier: Reading) -> f64 {
        match (self, earlier) {
            (Reading::Whole(now), Reading::Whole(then)) => (now - then) as f64,
            _ => self.real() - earlier.real(),
        }
    }
}

#[derive(Default)]
struct Meter {
    gauge: GaugeId,
    /// Readings that are held back during the trial.
    trial: Option<Vec<(Time, Reading)>>,
    last: Option<(Time, Reading)>,
    /// What has added up, and belongs to the next stretch that has a length.
    carried: f64,
}

impl Meter {
    fn take(
        &mut self,
        definitions: &Definitions,
        time: Time,
        reading: Reading,
        samples: &mut Vec<Sample>,
    ) {
        let (gauge, counter) = (self.gauge, definitions.counter_of(self.gauge));
        let mut push = |time, value: f64| {
            let value = (value * counter.scale).clamp(f32::MIN.into(), f32::MAX.into()) as f32;
            samples.push(Sample { gauge, time, value });
        };
        match (counter.mode, self.last.replace((time, reading))) {
            (CounterMode::Level, _) => push(time, reading.real()),
            (CounterMode::TotalUntil, None) => self.carried = reading.real(),
            (_, None) => {}
            (CounterMode::LevelSince, Some((then, _))) => push(then, reading.real()),
            (mode, Some((then, before))) => {
                let [now, later] = if mode == CounterMode::Total {
                    [reading.since(before), 0.0]
                } else {
                    [0.0, reading.since(before)]
                };
                self.carried += now;
                if time > then {
                    push(then, std::mem::take(&mut self.carried) * 1e9 / (time - then) as f64);
                }
                self.carried += later;
            }
        }
    }

    /// Plug-ins declare power and temperature as running totals. Those fall, which no total does.
    fn end_trial(&mut self, definitions: &Definitions, samples: &mut Vec<Sample>) -> bool {
        let readings = self.trial.take().unwrap_or_default();
        let falls = readings.windows(2).any(|pair| pair[1].1.since(pair[0].1) < 0.0);
        self.gauge =
            definitions.gauges[self.gauge.index()].as_level.filter(|_| falls).unwrap_or(self.gauge);
        readings
            .into_iter()
            .for_each(|(time, reading)| self.take(definitions, time, reading, samples));
        falls
    }
}

#[derive(Default)]
pub(super) struct Sampler {
    pub samples: Vec<Sample>,
    /// How many gauges were declared as running totals, and are shown as levels.
    pub falling: u64,
    meters: FxHashMap<GaugeId, Meter>,
}

impl Sampler {
    pub fn read(
        &mut self,
        definitions: &Definitions,
        gauge: GaugeId,
        time: Time,
        reading: Reading,
    ) {
        let new = || Meter {
            gauge,
            trial: definitions.gauges[gauge.index()].as_level.map(|_| Vec::new()),
            ..Meter::default()
        };
        let meter = self.meters.entry(gauge).or_insert_with(new);
        let Some(trial) = &mut meter.trial else {
            return meter.take(definitions, time, reading, &mut self.samples);
        };
        trial.push((time, reading));
        if trial.len() == TRIAL_READINGS {
            self.falling += u64::from(meter.end_trial(definitions, &mut self.samples));
        }
    }

    /// A level holds to the end of its lane. Of anything else, nothing is known after its last reading.
    pub fn finish(&mut self, definitions: &Definitions, lane_end: Time) {
        for (_, mut meter) in self.meters.drain() {
            self.falling += u64::from(meter.end_trial(definitions, &mut self.samples));
            let (gauge, last) = (meter.gauge, meter.last.map_or(lane_end, |(time, _)| time));
            let holds = definitions.counter_of(gauge).mode == CounterMode::Level;
            self.samples.push(Sample {
                gauge,
                time: if holds { lane_end.max(last + 1) } else { last },
                value: f32::NAN,
            });
        }
    }
}
