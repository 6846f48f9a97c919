//! What the commands print, draw and export for sound traces.

mod export;
mod kept_files;
mod render;
mod report;
mod tutorial;
