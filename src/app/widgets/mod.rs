//! Pieces that several panels share.

mod controls;
pub(super) mod description;
mod list;
pub(super) mod source_link;
pub(super) mod style;
pub(super) mod table;
pub(super) mod what_if_menu;

pub(crate) use controls::{
    modal, note, notices, progress_bar, quiet_button, section_title, set_accessible_name,
    short_progress_bar, tab, warning, was_submitted, whole_texture, with_units_kept_together,
};
pub(crate) use list::{ListRow, ROW_POINTS, shortened, shortened_path};
