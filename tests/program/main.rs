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
mod oddities;
mod packed;
mod remote;
mod rma;
mod runner;
mod runs;
mod shapes;
#[cfg(target_os = "linux")]
#[path = "../support/ssh.rs"]
mod ssh;
#[path = "../support/window.rs"]
mod window;
