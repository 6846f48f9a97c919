//! The large entries of the account, in sentences.
//!
//! Waiting and idling go to their root causes. `blame` groups those by region, and the kind of a
//! finding is the shape of one group over the lanes and over time. Time in MPI, in files and so on
//! is a finding by itself, together with the waiting that it causes.
//!
//! From the lowest up:
//!
//! - `context`, `finding`, `phrases`: what all share
//! - `blame`, `timeline`, `workload`: the groups by lane and by time, and the time in their regions
//! - `stalls`, `imbalance`, `turns`, `shape`, `shapes`: what shape a group has
//! - `fixes`, `advice`: what would mend each kind
//! - `delays`, `entries`, `gpu_idle`, `gpu_work`, `tracer`, `start_up`: the sentences
//! - `gains`, `report`: what each fix would gain, and the table

mod advice;
mod blame;
mod context;
mod delays;
mod entries;
mod finding;
mod fixes;
mod gains;
mod gpu_excess;
mod gpu_idle;
mod gpu_work;
mod imbalance;
mod phrases;
pub(crate) mod report;
mod shape;
mod shapes;
mod stalls;
mod start_up;
mod timeline;
mod tracer;
mod turns;
mod workload;
