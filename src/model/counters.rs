//! Values that change over time, such as hardware counters and power readings.

use super::{CounterId, CounterInstanceId, Lanes, Time};
use serde::{Deserialize, Serialize};

/// What a reading says, and about which time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum CounterMode {
    /// A running total.
    Total,
    /// The increase since the reading before.
    IncreaseSince,
    /// The increase until the next reading.
    IncreaseUntil,
    /// The level since the reading before.
    LevelSince,
    /// The level from now on.
    Level,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Counter {
    pub name: String,
    pub unit: String,
    pub description: String,
    pub mode: CounterMode,
    /// Turns a reading into `unit`.
    pub scale: f64,
}

impl Counter {
    /// Whatever adds up is shown as an amount per second.
    pub fn is_rate(&self) -> bool {
        !matches!(self.mode, CounterMode::Level | CounterMode::LevelSince)
    }

    /// The unit of its readings, and so of a total.
    pub fn recorded_unit(&self) -> &str {
        // PAPI counters have the unit "#".
        match self.unit.trim_matches('#') {
            "bytes" | "Bytes" | "byte" => "B",
            other => other,
        }
    }

    /// The unit of its samples.
    pub fn shown_unit(&self) -> String {
        match (self.recorded_unit(), self.is_rate()) {
            ("J", true) => "W".into(),
            (unit, true) => format!("{unit}/s"),
            (unit, false) => unit.into(),
        }
    }
}

/// A counter as measured on one thing: a thread, a process, a node or a group of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CounterInstance {
    pub counter: CounterId,
    /// Takes its place if a running total turns out to fall, and so to be a level.
    pub as_level: Option<CounterInstanceId>,
    /// The name and the lanes of what it describes, unless that is the lane that records it.
    pub scope: Option<(String, Lanes)>,
}

/// A value that holds until the counter instance's next sample. NaN means that none is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sample {
    pub instance: CounterInstanceId,
    pub time: Time,
    pub value: f32,
}
