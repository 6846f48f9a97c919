//! The text about a call, a message, a collective or an async slice, for tooltips and for the
//! Details panel.

mod async_slice;
mod call;
mod collective;
mod describe;
mod describer;
mod description;
mod gpu;
mod graph;
mod message;
mod records;
mod tooltip;
mod transfer;
mod waits;

pub(super) use describe::describe;
pub(crate) use description::{Description, Line, Section};
pub(super) use records::{RecordSections, describe_records};
pub(super) use tooltip::tooltip;
