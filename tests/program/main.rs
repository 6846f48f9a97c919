//! The program as its users run it.

mod archive;
mod bad_input;
mod cache;
mod causes;
mod clocks;
mod commands;
mod contents;
mod desktop;
mod dumpi;
#[path = "../support/dumpi.rs"]
mod dumpi_writer;
mod exports;
mod layers;
mod oddities;
mod rma;
mod runner;
mod runs;
#[path = "../support/window.rs"]
mod window;
