//! The application: its state, the frame loop, and where actions take effect.

mod dispatch;
mod frame;
mod frame_log;
mod graph;
mod launch;
mod opening;
mod picking;
mod poll;
mod predictions;
mod preferences;
mod problems;
mod split_view;
mod state;
mod trace_actions;

pub(crate) use launch::run;
#[cfg(test)]
pub(super) use state::App;
pub(crate) use state::Start;
