//! Writes a table row by row, so that a long one needs no more memory than a short one.
//!
//! A report declares its columns, and then writes each value next to its column:
//!
//! ```text
//! table.column(RANK).column(TIME.titled("Time in MPI"));
//! table.row(Place::Rank(rank)).with(RANK, rank).with(TIME, ns).push()?;
//! ```

use super::column::{CellOf, Column, ColumnHeader, ColumnType, Unit};
use super::row::{Row, RowTarget};
use super::table::Table;
use crate::model::{Error, Fields, Result, Value, units};

const PAGE_ROWS: usize = 4096;

/// Where the rows of a report go.
pub(crate) enum RowSink<'a> {
    /// The table keeps its rows, and the report stops after this many.
    Limit(usize),
    /// The function takes every page but the last, which stays in the table.
    Pages(&'a mut dyn FnMut(Table) -> Result<()>),
}

pub(crate) struct TableWriter<'a> {
    table: Table,
    outlet: RowSink<'a>,
}

impl<'a> TableWriter<'a> {
    /// Runs `write`, and returns the table with the rows that `outlet` has not taken.
    pub fn collect(
        outlet: RowSink<'a>,
        write: impl FnOnce(&mut TableWriter) -> Result<()>,
    ) -> Result<Table> {
        let mut writer = TableWriter { table: Table::default(), outlet };
        match write(&mut writer) {
            // The error that stops a report at the row limit is no failure.
            Err(error) if !writer.table.is_cut => Err(error),
            _ => Ok(writer.table),
        }
    }

    /// Runs `write`, and returns the table with all its rows.
    pub fn collect_all(write: impl FnOnce(&mut TableWriter) -> Result<()>) -> Result<Table> {
        TableWriter::collect(RowSink::Limit(usize::MAX), write)
    }

    /// Adds a column on the right. All columns must be added before the first row.
    pub fn column<T: ColumnType>(&mut self, column: Column<T>) -> &mut Self {
        self.table.columns.push(column.header());
        self
    }

    /// Adds a column whose title comes from the trace.
    pub fn column_titled<T: ColumnType>(&mut self, column: Column<T>, title: &str) -> &mut Self {
        let title = units::printable(title).into();
        self.table.columns.push(ColumnHeader { title, ..column.header() });
        self
    }

    /// Starts a row. Its cells are empty until they are set, in any order.
    pub fn row(&mut self, target: RowTarget) -> RowWriter<'_, 'a> {
        let columns = &self.table.columns;
        let cell_count = match columns.last() {
            Some(last) if last.unit == Unit::Fields => columns.len() - 1,
            _ => columns.len(),
        };
        let row = Row { values: vec![Value::Missing; cell_count], fields: Vec::new(), target };
        RowWriter { writer: self, row, next_position: 0, undeclared_key: None }
    }

    pub fn set_summary(&mut self, summary: String) {
        self.table.summary = summary;
    }

    /// Adds a sentence on what the figures leave out or rest on.
    pub fn add_note(&mut self, note: String) {
        self.table.notes.push(note);
    }

    /// Adds a note that can change the conclusion.
    pub fn add_caveat(&mut self, note: String) {
        self.table.has_caveat = true;
        self.add_note(note);
    }

    /// Returns how many rows the table takes at most.
    pub fn row_limit(&self) -> usize {
        match self.outlet {
            RowSink::Limit(limit) => limit,
            RowSink::Pages(_) => usize::MAX,
        }
    }

    fn push_row(&mut self, row: Row) -> Result<()> {
        match &mut self.outlet {
            RowSink::Limit(limit) if self.table.rows.len() == *limit => {
                self.table.is_cut = true;
                return Err(Error::Cancelled);
            }
            RowSink::Pages(send) if self.table.rows.len() == PAGE_ROWS => {
                let columns = self.table.columns.clone();
                let rows = std::mem::take(&mut self.table.rows);
                send(Table { columns, rows, ..Table::default() })?;
            }
            _ => {}
        }
        self.table.rows.push(row);
        Ok(())
    }
}

/// A row that is being filled.
#[must_use = "the row joins the table only through `push`"]
pub(crate) struct RowWriter<'w, 'a> {
    writer: &'w mut TableWriter<'a>,
    row: Row,
    /// Cells are mostly set from left to right, so this position is tried before any search.
    next_position: usize,
    /// The key of a column that got a value although the table lacks it.
    undeclared_key: Option<&'static str>,
}

impl RowWriter<'_, '_> {
    /// Sets a cell. `None` leaves it empty, and is allowed even if the table lacks the column.
    #[inline]
    pub fn with<T: ColumnType>(mut self, column: Column<T>, value: impl CellOf<T>) -> Self {
        self.set(column.key(), value.into_value());
        self
    }

    /// Sets what the column `FIELDS` shows.
    pub fn with_fields(mut self, fields: Fields) -> Self {
        self.row.fields = fields;
        self
    }

    /// Adds the row to the table. Pass the error on: it is how a report stops at the row limit.
    pub fn push(self) -> Result<()> {
        if let Some(key) = self.undeclared_key {
            return Err(Error::Internal(format!("the table has no column '{key}'")));
        }
        self.writer.push_row(self.row)
    }

    fn set(&mut self, key: &'static str, value: Value) {
        let columns = &self.writer.table.columns;
        let position = match columns.get(self.next_position) {
            Some(next) if next.key == key => Some(self.next_position),
            _ => columns.iter().position(|column| column.key == key),
        };
        match position {
            Some(position) => {
                self.row.values[position] = value;
                self.next_position = position + 1;
            }
            None if value == Value::Missing => {}
            None => self.undeclared_key = Some(key),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::shared_columns::{CALLS, RANK, REGION, TIME};
    use super::*;
    use crate::model::Rank;

    #[test]
    fn cells_go_to_their_columns_in_any_order_and_absent_ones_read_as_none() {
        let table = TableWriter::collect_all(|table| {
            table.column(RANK).column(REGION).column(TIME.titled("Waiting"));
            table.row(RowTarget::Nowhere).with(TIME, 5_i64).with(RANK, Rank(2)).push()
        })
        .unwrap();
        let row = &table.rows[0];
        assert_eq!(row.values, [Value::Number(2), Value::Missing, Value::Signed(5)]);
        assert_eq!(table.get(row, RANK), Some(Rank(2)));
        assert_eq!(table.get(row, TIME), Some(5));
        assert_eq!(table.get(row, REGION), None);
        assert_eq!(table.get(row, CALLS), None);
    }

    #[test]
    fn a_value_for_a_column_that_the_table_lacks_is_an_error() {
        let write = |rank: Option<Rank>| {
            TableWriter::collect_all(|table| table.row(RowTarget::Nowhere).with(RANK, rank).push())
        };
        assert!(write(Some(Rank(0))).is_err());
        assert!(write(None).is_ok());
    }
}
