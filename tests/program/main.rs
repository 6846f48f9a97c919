//! The program as its users run it.

mod archive;
mod bad_input;
mod cache;
mod causes;
mod clocks;
mod cluster;
mod commands;
mod contents;
mod damage;
mod desktop;
mod dumpi;
#[path = "../support/dumpi.rs"]
mod dumpi_writer;
mod exports;
mod installed;
mod layers;
#[cfg(feature = "mpi")]
#[path = "../support/mpi.rs"]
mod mpi;
mod oddities;
mod packed;
mod remote;
mod rma;
mod runner;
mod runs;
mod shapes;
#[cfg(target_os = "linux")]
#[cfg_attr(not(feature = "gui"), expect(dead_code))]
#[path = "../support/ssh.rs"]
mod ssh;
#[cfg_attr(not(feature = "gui"), expect(dead_code))]
#[path = "../support/window.rs"]
mod window;
