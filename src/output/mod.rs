//! A scene as pixels or PNG; a table as text, CSV or JSON.

mod table;

pub(crate) use table::{Format, write_table};
