//! The window. It turns input into actions and lays out what the view describes.

mod acting;
mod actions;
mod cache_window;
mod chooser;
mod clock_bar;
mod closing;
mod comparison;
mod description;
mod dialog;
mod document;
mod exports;
mod filter_bar;
mod findings;
mod frame_log;
mod graph_switch;
mod help;
mod journal;
mod keeper;
mod keys;
mod lane_menu;
mod launch;
mod legend;
mod menu_bar;
mod news;
mod notes;
mod palette;
mod panels;
mod pointer;
mod problems;
mod remote_dialog;
mod sample;
mod side_panel;
mod status_bar;
mod style;
mod task;
mod timeline;
mod welcome;
mod widgets;
mod window;

#[cfg(test)]
mod tests;

pub(crate) use launch::run;
pub(crate) use window::Start;
