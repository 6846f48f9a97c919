//! The program as its users run it.

mod archive;
mod bad_input;
mod cache;
mod commands;
mod desktop;
mod layers;
mod oddities;
mod runner;
#[path = "../support/window.rs"]
mod window;
