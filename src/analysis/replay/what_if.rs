//! The report `what-if`, and the times of a predicted run.

use super::changes::resolve;
use super::prediction::{Replayed, replay, replay_and_map};
use crate::analysis::query::column_types::{Nanoseconds, Text};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter};
use crate::model::units::duration;
use crate::model::{Change, Prediction, Result};
use crate::store::{Segments, TimeMap};

const BEFORE: Column<Nanoseconds> = Column::new("before_ns", "Recorded");
const AFTER: Column<Nanoseconds> = Column::new("after_ns", "Predicted");
/// How much shorter the run would be.
pub(crate) const GAIN: Column<Nanoseconds> = Column::new("gain_ns", "Gain");
const ASSUMPTIONS: Column<Text> = Column::untitled("assumptions");

/// Longer waits for locks are mentioned from this share of the predicted run.
const MIN_LOCK_SHARE: f64 = 0.02;

pub(in crate::analysis) fn write(
    changes: &[Change],
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    let resolved = resolve(context, changes)?;
    let prediction =
        prediction_of(changes, resolved.warnings, replay(context, &[resolved.scenario])?);
    table.set_summary(format!(
        "With {}, the run would take {}.\n{}",
        Change::describe_all(changes),
        prediction.run_time(),
        Prediction::ASSUMPTIONS
    ));
    table.column(BEFORE).column(AFTER).column(GAIN).column(ASSUMPTIONS);
    table
        .row(RowTarget::Nowhere)
        .with(BEFORE, prediction.before_ns)
        .with(AFTER, prediction.after_ns)
        .with(GAIN, prediction.gain_ns())
        .with(ASSUMPTIONS, Prediction::ASSUMPTIONS)
        .push()?;
    for warning in prediction.warnings {
        table.add_caveat(warning);
    }
    Ok(())
}

/// When each lane would reach each of its recorded events.
pub(crate) struct PredictedTimes {
    pub prediction: Prediction,
    /// Indexed by lane.
    pub maps: Vec<TimeMap>,
    /// The scratch files that hold the maps.
    pub segments: Segments,
}

pub(crate) fn predict_times(context: &QueryContext, changes: &[Change]) -> Result<PredictedTimes> {
    let resolved = resolve(context, changes)?;
    let segments = context.index.scratch(1)?;
    let (replayed, maps) = replay_and_map(context, resolved.scenario, &mut segments.writer())?;
    Ok(PredictedTimes {
        prediction: prediction_of(changes, resolved.warnings, replayed),
        maps,
        segments,
    })
}

fn prediction_of(changes: &[Change], mut warnings: Vec<String>, replayed: Replayed) -> Prediction {
    let outcome = &replayed.outcomes[0];
    let after_ns = replayed.before_ns - outcome.gain_ns;
    warnings.extend(replayed.warnings);
    if outcome.added_lock_waiting_ns > MIN_LOCK_SHARE * after_ns as f64 {
        warnings.push(format!(
            "To take locks in the recorded order, each thread waits {} longer. A changed run may \
             take them in another order, and gain more.",
            duration(outcome.added_lock_waiting_ns as i64)
        ));
    }
    Prediction { changes: changes.to_vec(), before_ns: replayed.before_ns, after_ns, warnings }
}
