//! The files that users keep: settings, bookmarks and saved views.
//!
//! Keys that this release does not know are kept as they are, and a file that cannot be read is
//! never overwritten.

mod bad_values;
mod notebook;
mod preferences;
mod saved_view;
mod stored;
#[cfg(test)]
mod tests;

pub(crate) use notebook::{Bookmark, Notebook};
pub(crate) use preferences::{Settings, ThemeChoice, WindowShape};
pub(crate) use saved_view::{SavedView, SecondRun, trace_exists};
pub(crate) use stored::Stored;
