//! A change to the program whose effect is to be predicted, and what the prediction says.

use super::units::{duration, percent};
use serde::{Deserialize, Serialize};

/// Saved views keep it, so it names regions and ranks as the user does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    /// Multiplies a region's own time.
    Scale {
        region: String,
        factor: f64,
        /// Ranks, or threads as `RANK.THREAD`. It is empty for all.
        #[serde(default)]
        on: String,
    },
    /// Shares a region's own time evenly.
    Balance { region: String },
    /// MPI takes no time beyond its waiting.
    IdealNetwork,
}

impl Change {
    pub const MAX_FACTOR: f64 = 1000.0;

    /// Parses `REGION=FACTOR[@WHERE]`. The name of a region can itself have `=` and `@` in it.
    pub fn parse_scale(text: &str) -> Result<Change, String> {
        let Some((region, rest)) = text.rsplit_once('=') else {
            return Err("write REGION=FACTOR, as in solve=0.5 or solve=0.5@2-3".into());
        };
        let (factor, on) = rest.split_once('@').unwrap_or((rest, ""));
        if rest.contains('@') && on.trim().is_empty() {
            return Err("name ranks after the @, as in solve=0.5@2-3".into());
        }
        match factor.trim().parse() {
            Ok(factor) if (0.0..=Change::MAX_FACTOR).contains(&factor) => {
                Ok(Change::Scale { region: region.trim().into(), factor, on: on.trim().into() })
            }
            _ => Err(format!(
                "'{factor}' is no factor from 0 to {}; 0.5 is twice as fast",
                Change::MAX_FACTOR
            )),
        }
    }

    /// Returns a phrase such as "solve twice as fast on ranks 2-3".
    pub fn describe(&self) -> String {
        match self {
            Change::Balance { region } => format!("{region} balanced"),
            Change::IdealNetwork => "an ideal network".into(),
            Change::Scale { region, factor, on } => {
                let how = match factor {
                    0.0 => "gone".into(),
                    0.5 => "twice as fast".into(),
                    _ => format!("at {factor} times its time"),
                };
                match Change::describe_place(on) {
                    Some(place) => format!("{region} {how} {place}"),
                    None => format!("{region} {how}"),
                }
            }
        }
    }

    /// Returns a phrase such as "on ranks 2-3", or `None` for all.
    pub fn describe_place(on: &str) -> Option<String> {
        let noun = if on.contains('.') { "thread" } else { "rank" };
        let plural = if on.contains([',', '-']) { "s" } else { "" };
        (!on.is_empty()).then(|| format!("on {noun}{plural} {on}"))
    }

    pub fn describe_all(changes: &[Change]) -> String {
        if changes.is_empty() {
            return "no change".into();
        }
        changes.iter().map(Change::describe).collect::<Vec<_>>().join(", and ")
    }
}

/// The run time with some changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Prediction {
    pub changes: Vec<Change>,
    pub before_ns: i64,
    pub after_ns: i64,
    /// Sentences on what makes it doubtful for this trace.
    pub warnings: Vec<String>,
}

impl Prediction {
    pub const ASSUMPTIONS: &str = "This assumes the recorded matches of messages, order of locks and \
        assignment of tasks, that all other code takes as long as it did, and that sends of up to 64 KiB \
        need not wait for their receives unless they did.";

    pub fn gain_ns(&self) -> i64 {
        self.before_ns.saturating_sub(self.after_ns)
    }

    /// Returns a phrase such as "812 ms, not 2.02 s: 60% shorter".
    pub fn run_time(&self) -> String {
        let before = duration(self.before_ns);
        if self.gain_ns() == 0 {
            return format!("{before}, as recorded");
        }
        let share = percent(self.gain_ns().unsigned_abs() as f64 / self.before_ns.max(1) as f64);
        let direction = if self.gain_ns() > 0 { "shorter" } else { "longer" };
        format!("{}, not {before}: {share} {direction}", duration(self.after_ns))
    }
}
