//! The account of the run's time: each moment of each lane that counts goes to exactly one entry.
//!
//! From the lowest up: `entry`, `lane_account`, `own_time`, `tracing_cost` and `account`. The
//! reports are `report`, `efficiency` and `tiny_functions`.

mod account;
pub(crate) mod efficiency;
mod entry;
mod lane_account;
mod own_time;
pub(crate) mod report;
pub(crate) mod tiny_functions;
mod tracing_cost;

pub(super) use account::Account;
pub(crate) use entry::Entry;
pub(super) use own_time::OwnTimes;
