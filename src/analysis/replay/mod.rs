//! Predicts the run time of a changed program, by replaying the dependencies of the recorded one.
//! Dimemas works in the same way. `docs/predictions.md` has the model.
//!
//! A lane's time is cut into steps: waits, and its own time between them. Own time is scaled, and
//! each wait is worked out anew from the predicted times of its partners. The state of a lane is
//! its *shift*: how much later than recorded it is. Several scenarios share a pass, so each shift
//! is a row with a number for each scenario.
//!
//! From the lowest up:
//!
//! - `edit`, `rules`, `marker`, `survey`, `plan`: what a scenario changes, turned into factors
//! - `leaders`, `edges`: who depends on whom
//! - `steps`, `interruptions`, `receive_order`, `walker`: the steps of one lane in one time slice
//! - `history`, `scheduler`: the shifts, worked out in causal order
//! - `doubts`, `setting`, `step_reader`, `replayer`, `pass`: one pass over the whole run
//! - `pools`, `prediction`: a second pass for workers that ask for their jobs, and the way in
//! - `changes`, `what_if`, `optimise`: the user's changes, and the reports

mod changes;
mod doubts;
mod edges;
mod edit;
mod history;
mod interruptions;
mod leaders;
mod marker;
pub(crate) mod optimise;
mod pass;
mod plan;
mod pools;
mod prediction;
mod receive_order;
mod replayer;
mod rules;
mod scheduler;
mod setting;
mod step_reader;
mod steps;
mod survey;
mod walker;
pub(crate) mod what_if;

pub(super) use changes::balance;
pub(super) use edit::{Edit, Factor, Scenario, regions_where};
pub(super) use pass::Outcome;
pub(super) use prediction::replay;
pub(crate) use what_if::{PredictedTimes, predict_times};
