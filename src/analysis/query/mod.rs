//! What all reports use: the context and scope of a query, and the table that answers it.

mod column;
pub(crate) mod column_types;
mod context;
mod filter;
mod filter_spec;
mod row;
mod scope;
pub(crate) mod shared_columns;
mod sorting;
mod table;
mod totals_by;
mod writer;

pub(crate) use column::{Column, ColumnHeader, ColumnType, Unit};
pub(crate) use column_types::NumberColumn;
pub(crate) use context::{LazySource, QueryContext};
pub(crate) use filter::{Filter, Regions};
pub(crate) use filter_spec::FilterSpec;
pub(super) use row::format_fields;
pub(crate) use row::{Row, RowTarget};
pub(crate) use scope::Scope;
pub(super) use sorting::{SORT_CHUNK_BYTES, Sorted, visit_by_start};
pub(crate) use table::Table;
pub(super) use totals_by::{Figures, totals_by};
pub(crate) use writer::{RowSink, RowWriter, TableWriter};
