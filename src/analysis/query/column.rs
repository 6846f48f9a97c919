//! Typed columns: a constant such as `Column<Nanoseconds>` names a column for both the report that
//! writes it and the code that reads it.

use crate::model::Value;
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

/// How the values of a column are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Unit {
    Text,
    /// A number that names something, such as a rank.
    Id,
    Count,
    Nanoseconds,
    /// A difference in nanoseconds, shown with its sign.
    Change,
    /// A time on the axis.
    Instant,
    Bytes,
    BytesPerSecond,
    /// A fraction from 0 to 1.
    Share,
    /// The unit differs from row to row, and stands in the row's column `unit`.
    OfRow,
    /// The same with the column `total_unit`.
    OfTotal,
    /// The column stands for the row's `fields`, whose names differ from row to row.
    Fields,
    /// Text for scripts, such as `late_sender`, which people see as words.
    Code,
}

impl Unit {
    pub fn is_text(self) -> bool {
        matches!(self, Unit::Text | Unit::Fields | Unit::Code)
    }
}

/// The type of a column. It fixes the unit, and the Rust type that a cell is read as.
pub(crate) trait ColumnType {
    const UNIT: Unit;
    /// Whether its cells may have fractions.
    const IS_REAL: bool;
    type Output<'a>;

    /// Returns `None` if the value is missing or of another type.
    fn read(value: &Value) -> Option<Self::Output<'_>>;
}

/// A Rust type that may be written to a column of type `T`.
pub(crate) trait CellOf<T> {
    fn into_value(self) -> Value;
}

/// `None` leaves the cell empty.
impl<T, V: CellOf<T>> CellOf<T> for Option<V> {
    fn into_value(self) -> Value {
        self.map_or(Value::Missing, V::into_value)
    }
}

/// A column whose cells have the type `T`. Tables find a column by its key, whatever its title.
pub(crate) struct Column<T> {
    key: &'static str,
    title: &'static str,
    column_type: PhantomData<T>,
}

// Derived implementations would require `T: Copy`.
impl<T> Copy for Column<T> {}

impl<T> Clone for Column<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ColumnType> Column<T> {
    /// Scripts see the `key` in CSV and JSON, and people see the `title`.
    pub const fn new(key: &'static str, title: &'static str) -> Column<T> {
        Column { key, title, column_type: PhantomData }
    }

    /// Makes a column that only scripts and charts see.
    pub const fn untitled(key: &'static str) -> Column<T> {
        Column::new(key, "")
    }

    /// Returns the same column under another title.
    pub const fn titled(self, title: &'static str) -> Column<T> {
        Column::new(self.key, title)
    }

    /// Returns the same column for scripts and charts only.
    pub const fn hidden(self) -> Column<T> {
        Column::untitled(self.key)
    }

    /// Returns the same column, hidden from people unless `condition` holds.
    pub const fn shown_if(self, condition: bool) -> Column<T> {
        if condition { self } else { self.hidden() }
    }

    pub const fn key(self) -> &'static str {
        self.key
    }

    pub(super) fn header(self) -> ColumnHeader {
        ColumnHeader {
            key: self.key.into(),
            title: self.title.into(),
            unit: T::UNIT,
            is_real: T::IS_REAL,
        }
    }
}

/// A column as a table holds it, without its Rust type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ColumnHeader {
    /// The name in JSON and CSV. Scripts rely on it.
    pub key: String,
    /// Empty if only scripts and charts use the column.
    pub title: String,
    pub unit: Unit,
    pub is_real: bool,
}
