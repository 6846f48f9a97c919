//! The traces in the window, and what belongs to each: notes, a graph, a second run, exports.

mod closing;
mod comparison;
mod exports;
mod graph_switch;
mod notes;
mod open_trace;

pub(crate) use closing::Closing;
pub(crate) use comparison::Comparison;
pub(crate) use exports::{ComparedRun, ExportRequest, Exports, PictureChoices};
pub(crate) use graph_switch::GraphSwitch;
pub(crate) use notes::Notes;
pub(crate) use open_trace::Document;
