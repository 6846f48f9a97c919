//! Attributes each wait to the lanes and regions that were really late.
//!
//! Compare the delay analysis of Böhme et al. 2010, which replays the trace backwards. Here the
//! causes are carried forwards instead, so one pass and a bounded history are enough.
//!
//! 1. `comparison` compares a waiting lane with its partner over their *synchronisation interval*:
//!    the time since the two were last in step. As much of the wait as the partner waited itself in
//!    that interval, while the other did not, is *passed on*. The rest has *direct causes*: the
//!    regions in which the partner spent more time. This runs in parallel. Where a process drives a
//!    GPU, `gpu_chain` puts the work of its other lanes in the place of the waits for those.
//! 2. `propagation` gives the part that is passed on to the causes of the partner's waits. It takes
//!    waits in the order in which their lanes go on, so those that a wait depends on are always done,
//!    whatever the clocks say. This runs on one thread.

mod cause_list;
mod comparison;
mod difference;
mod gpu_chain;
mod history;
mod interval;
mod propagation;
mod sampling;
mod work;

pub(super) use propagation::RootCauseAnalysis;
pub(in crate::analysis) use sampling::EXACT_CAUSES;
