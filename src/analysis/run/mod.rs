//! What the analyses of lost time need to know about the run as a whole: where its start-up ends,
//! and which lanes count.

mod phases;
mod slowest_stage;
mod threads;

pub(super) use phases::{Phases, has_ranks_running_ahead, may_lack_events};
pub(super) use slowest_stage::SlowestStage;
pub(super) use threads::{ThreadKind, Threads};
