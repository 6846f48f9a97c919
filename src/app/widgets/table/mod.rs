//! Shows a report's `Table`.

mod columns;
mod extras;
mod order;
mod row_menu;
mod rows;
mod view;

pub(crate) use columns::ColumnWidths;
pub(crate) use extras::{copy_button, row_tooltip, summary_and_notes};
pub(crate) use rows::{TableRow, plain_header};
pub(crate) use view::{NO_BARS, TableView};
