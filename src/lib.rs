//! A viewer for the traces of parallel programs.
//!
//! This crate is a program, and [`run`] is all that it exports. Each module below imports only from
//! those before it; `docs/architecture.md` describes them.
//!
//! A program that is ranklane under another name:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     ranklane::run()
//! }
//! ```

#![forbid(unsafe_code)]
// Without the window, parts of the engine and the view have no caller.
#![cfg_attr(not(feature = "gui"), allow(dead_code, unused_imports))]

mod model;

mod store;

mod import;

mod link;

mod analysis;

mod engine;

mod remote;

#[cfg(feature = "mpi")]
mod cluster;

mod view;

mod output;

mod settings;

#[cfg(feature = "gui")]
mod app;

mod cli;

#[cfg(fuzzing)]
pub mod fuzz;

/// Runs the command line of this process, and returns its exit status.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
