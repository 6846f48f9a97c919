//! Finds the Enter and Leave records that do not nest, before the events are read.
//!
//! Kernels overlap on a GPU's queue, and a task may end on another thread than it began on. Only
//! what comes later in the file tells such a call from one that is never left. And it needs a lane
//! of its own, which must be defined before any is read.

mod lane_survey;
mod plan;
mod survey;

pub(super) use plan::{Exception, LanePlan, MovedCall};
pub(super) use survey::{SurveyedLocation, Surveyor};
