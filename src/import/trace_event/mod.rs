//! Reads Trace Event JSON, as PyTorch's profiler and others write it. `docs/trace-event.md` has the
//! rules.
//!
//! The events of a file are in no order, so all the work is done when the trace is opened. It leaves
//! the calls of each lane, sorted, in a scratch file.
//!
//! - `text`, `json`, `scanner`: from the bytes of a file to its events
//! - `item`, `names`, `tracks`, `header`, `notes`: what is kept of those
//! - `survey`, `rows`, `syncs`, `file`: read one file
//! - `ranks`, `lanes`: make one run of the files
//! - `operations`, `nccl`, `gloo`, `alignment`, `joining`: find and match the communication
//! - `trace`, `lane_reader`, `listing`, `source`: the open trace
//! - `open`, `detect`: lead to it from a path

mod alignment;
mod detect;
mod file;
mod gloo;
mod header;
mod item;
mod joining;
mod json;
mod lane_reader;
mod lanes;
mod listing;
mod names;
mod nccl;
mod notes;
mod open;
mod operations;
mod python_source;
mod ranks;
mod rows;
mod scanner;
mod source;
mod survey;
mod syncs;
#[cfg(test)]
mod tests;
mod text;
mod trace;
mod tracks;

pub(super) use detect::TraceEventFormat;
pub(super) use text::is_json;
