//! Reads traces into the types of `model`. This is the only layer that knows a file format.
//!
//! From the lowest up:
//!
//! - `source.rs` and `format.rs` are the traits that a format implements.
//! - `counters.rs`, `hosts.rs`, `limits.rs`, `listing.rs`, `mpi_roles.rs`, `nesting.rs`, `paths.rs`,
//!   `region_roles.rs` and `stack.rs` are what the readers share.
//! - `dumpi/`, `otf2/` and `trace_event/` are the readers. Only a format's folder knows the names of
//!   its files.
//! - `formats.rs` lists them, and `foreign.rs` the formats that are refused by name.
//! - `trace_files.rs`, `locate.rs` and `open.rs` lead from a path to an open trace.
//! - `archive.rs` unpacks tar and zip files, and `retimed.rs` applies a repair of the clocks.
//! - `relabelled.rs` makes the kernels that the user names count as communication.
//! - `read_ahead.rs` hands a long lane over to a second thread.

mod archive;
mod counters;
mod dumpi;
mod foreign;
mod format;
mod formats;
mod hosts;
mod limits;
mod listing;
mod locate;
mod mpi_roles;
mod nesting;
mod open;
mod otf2;
mod paths;
mod read_ahead;
mod region_roles;
mod relabelled;
mod retimed;
mod source;
mod stack;
mod trace_event;
mod trace_files;

pub(crate) use archive::{ArchiveFormat, unpack};
pub(crate) use format::OpenContext;
pub(crate) use locate::{locate, locate_within};
pub(crate) use open::open;
pub(crate) use read_ahead::read_ahead;
pub(crate) use relabelled::with_communication_kernels;
pub(crate) use retimed::{BatchBuffers, RetimedSource, TimeKind};
pub(crate) use source::{DefinitionSink, RecordSink, Sink, Source};
pub(crate) use trace_files::TraceFiles;

use limits::{MAX_LANES, too_many_lanes};
use paths::is_lasting;
