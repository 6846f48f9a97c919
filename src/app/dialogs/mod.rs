//! The dialogs and the start page. The `show` of a dialog returns whether it stays open.

pub(super) mod cache_window;
pub(super) mod chooser;
pub(super) mod command_palette;
pub(super) mod failure;
pub(super) mod file_dialog;
mod folder_listing;
pub(super) mod help;
pub(super) mod picture_dialog;
pub(super) mod remote_dialog;
pub(super) mod replace_dialog;
mod suggestions;
pub(super) mod welcome;
