//! The table that answers a query, and how its cells are read.

use super::column::{Column, ColumnHeader, ColumnType, Unit};
use super::row::Row;
use super::shared_columns::{TOTAL_UNIT, UNIT};
use crate::model::{Time, Value, demangled, units};
use serde::{Deserialize, Serialize};

/// A whole number without a unit is written out in full below this size.
const MAX_PLAIN_NUMBER: f64 = 1e6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    pub columns: Vec<ColumnHeader>,
    pub rows: Vec<Row>,
    /// Whether there are more rows than were asked for.
    pub is_cut: bool,
    /// Sentences on what the figures leave out or rest on.
    pub notes: Vec<String>,
    /// Whether one of the notes can change the conclusion.
    pub has_caveat: bool,
    /// The conclusion from the table as a whole. It may be empty.
    pub summary: String,
    /// A holder of tables may number them here, to tell when one has been replaced.
    pub serial: u64,
}

impl Table {
    pub fn position_of<T: ColumnType>(&self, column: Column<T>) -> Option<usize> {
        self.columns.iter().position(|header| header.key == column.key())
    }

    pub fn has<T: ColumnType>(&self, column: Column<T>) -> bool {
        self.position_of(column).is_some()
    }

    /// Returns whether people see the column.
    pub fn shows<T: ColumnType>(&self, column: Column<T>) -> bool {
        self.position_of(column).is_some_and(|position| !self.columns[position].title.is_empty())
    }

    /// Reads a cell. Returns `None` if it is empty, or if the table lacks the column.
    pub fn get<'a, T: ColumnType>(&self, row: &'a Row, column: Column<T>) -> Option<T::Output<'a>> {
        T::read(self.cell(row, column))
    }

    /// Returns a cell as it is stored, for code that treats all types of column alike.
    pub fn cell<'a, T: ColumnType>(&self, row: &'a Row, column: Column<T>) -> &'a Value {
        let value = self.position_of(column).and_then(|position| row.values.get(position));
        value.unwrap_or(&Value::Missing)
    }

    /// Returns the positions of the columns that people see.
    pub fn shown(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&position| !self.columns[position].title.is_empty())
    }

    /// Formats a cell for people to read: rounded, and with its unit.
    pub fn readable(&self, row: &Row, position: usize) -> String {
        let unit = self.columns[position].unit;
        let value = row.values.get(position).unwrap_or(&Value::Missing);
        let Some(number) = value.as_f64() else {
            let text = match unit {
                Unit::Fields => row.fields_text(),
                Unit::Code => code_in_words(&value.to_string()),
                _ => value.to_string(),
            };
            let text = demangled(&text).unwrap_or(text);
            return units::printable(&text).into();
        };
        match unit {
            Unit::Nanoseconds => units::duration(number.round() as i128),
            Unit::Change if number > 0.0 => format!("+{}", units::duration(number as i128)),
            Unit::Change => units::duration(number as i128),
            Unit::Instant => units::instant(Time(number as i64), 1),
            Unit::Bytes => units::bytes(number.round() as u64),
            Unit::BytesPerSecond => format!("{}/s", units::bytes(number as u64)),
            Unit::Share => units::percent(number),
            Unit::Count if matches!(value, Value::Real(_)) => units::quantity(number, ""),
            Unit::Count => units::exact(number as u64),
            Unit::OfRow => format_with_unit(number, self.get(row, UNIT).unwrap_or_default()),
            Unit::OfTotal => units::quantity(number, self.get(row, TOTAL_UNIT).unwrap_or_default()),
            Unit::Text | Unit::Id | Unit::Fields | Unit::Code => value.to_string(),
        }
    }
}

fn code_in_words(code: &str) -> String {
    let spelled = |word| match word {
        "nxn" => "N×N",
        "omp" => "OpenMP",
        "gpu" => "GPU",
        _ => word,
    };
    let words = Vec::from_iter(code.split('_').map(spelled)).join(" ");
    let (first, rest) = words.split_at_checked(1).unwrap_or(("", &words));
    first.to_uppercase() + rest
}

fn format_with_unit(number: f64, unit: &str) -> String {
    match unit {
        "ns" => units::duration(number.round() as i128),
        "B" => units::bytes(number.round() as u64),
        "" if number.fract() == 0.0 && number.abs() < MAX_PLAIN_NUMBER => number.to_string(),
        _ => units::quantity(number, unit),
    }
}
