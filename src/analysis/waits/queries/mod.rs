//! Answers questions about a range or a call from the stored waits. Each file adds methods to
//! `Waits`.

mod cause_totals;
mod caveats;
mod chain;
mod direct_causes;
mod sorted_causes;
mod sums;

pub(in crate::analysis) use chain::find_delay;
pub(crate) use chain::{Chain, Delay};
pub(in crate::analysis) use direct_causes::{DirectCause, DirectCauseQuery};
pub(super) use sorted_causes::{CauseTotal, RankRegion};
