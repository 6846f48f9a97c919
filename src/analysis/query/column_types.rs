//! The types that a column can have, each with the Rust types that it is written from and read as.

use super::column::{CellOf, Column, ColumnType, Unit};
use crate::model::{LaneId, Rank, Time, Value};
use std::convert::Infallible;

macro_rules! is_real {
    (read_real) => {
        true
    };
    ($other:ident) => {
        false
    };
}

/// Defines a marker type, and implements `ColumnType` and `CellOf` for it.
macro_rules! column_type {
    (
        $(#[$doc:meta])*
        $name:ident { unit: $unit:ident, from: [$($input:ty),*], read: $read:ident -> $output:ty }
    ) => {
        $(#[$doc])*
        pub(crate) enum $name {}

        impl ColumnType for $name {
            const UNIT: Unit = Unit::$unit;
            const IS_REAL: bool = is_real!($read);
            type Output<'a> = $output;

            fn read(value: &Value) -> Option<Self::Output<'_>> {
                $read(value)
            }
        }

        $(impl CellOf<$name> for $input {
            fn into_value(self) -> Value {
                self.into()
            }
        })*
    };
}

column_type! {
    Text { unit: Text, from: [&str, &String, String], read: read_text -> &'a str }
}
column_type! {
    Code { unit: Code, from: [&str], read: read_text -> &'a str }
}
column_type! {
    /// A number that names something, such as a tag or an iteration.
    Id { unit: Id, from: [u32, u64, usize], read: read_unsigned -> u64 }
}
column_type! {
    RankNumber { unit: Id, from: [Rank], read: read_rank -> Rank }
}
column_type! {
    LaneNumber { unit: Id, from: [], read: read_lane -> LaneId }
}
column_type! {
    RankList { unit: Text, from: [], read: read_ranks -> Vec<Rank> }
}
column_type! {
    Count { unit: Count, from: [u32, u64, usize], read: read_unsigned -> u64 }
}
column_type! {
    /// A number with no unit that need not be whole, such as the mean of a count.
    Quantity { unit: Count, from: [f64], read: read_real -> f64 }
}
column_type! {
    Nanoseconds { unit: Nanoseconds, from: [i64, i128], read: read_signed -> i64 }
}
column_type! {
    /// A difference in nanoseconds, shown with its sign.
    Change { unit: Change, from: [i64, i128], read: read_signed -> i64 }
}
column_type! {
    /// A time on the axis.
    Instant { unit: Instant, from: [Time], read: read_time -> Time }
}
column_type! {
    Bytes { unit: Bytes, from: [u64], read: read_unsigned -> u64 }
}
column_type! {
    MeanBytes { unit: Bytes, from: [f64], read: read_real -> f64 }
}
column_type! {
    BytesPerSecond { unit: BytesPerSecond, from: [f64], read: read_real -> f64 }
}
column_type! {
    /// A fraction from 0 to 1.
    Share { unit: Share, from: [f64], read: read_real -> f64 }
}
column_type! {
    /// A number whose unit stands in the row's column `UNIT`.
    InRowUnit { unit: OfRow, from: [i64, i128, f64], read: read_real -> f64 }
}
column_type! {
    /// A number whose unit stands in the row's column `TOTAL_UNIT`.
    InTotalUnit { unit: OfTotal, from: [f64], read: read_real -> f64 }
}
column_type! {
    /// Stands for the row's `fields` and has no cells. It must be the last column.
    RowFields { unit: Fields, from: [], read: read_nothing -> Infallible }
}

/// A column that is read as plain numbers, whatever its unit. Charts take these.
pub(crate) type NumberColumn = Column<Quantity>;

impl<T: ColumnType> Column<T> {
    pub const fn as_number(self) -> NumberColumn {
        Column::untitled(self.key())
    }
}

impl CellOf<LaneNumber> for LaneId {
    fn into_value(self) -> Value {
        self.0.into()
    }
}

impl CellOf<RankList> for Vec<Rank> {
    fn into_value(self) -> Value {
        Value::List(self.into_iter().map(Value::from).collect())
    }
}

/// A flag counts as 0 or 1.
impl CellOf<Count> for bool {
    fn into_value(self) -> Value {
        Value::Number(self.into())
    }
}

fn read_text(value: &Value) -> Option<&str> {
    match value {
        Value::Text(text) => Some(text),
        _ => None,
    }
}

fn read_unsigned(value: &Value) -> Option<u64> {
    match *value {
        Value::Number(number) => Some(number),
        _ => None,
    }
}

/// A sum that is too large for an `i64` saturates.
fn read_signed(value: &Value) -> Option<i64> {
    match *value {
        Value::Signed(number) => Some(number),
        Value::Wide(ref number) => Some(if **number < 0 { i64::MIN } else { i64::MAX }),
        _ => None,
    }
}

fn read_real(value: &Value) -> Option<f64> {
    value.as_f64()
}

fn read_time(value: &Value) -> Option<Time> {
    read_signed(value).map(Time)
}

fn read_rank(value: &Value) -> Option<Rank> {
    u32::try_from(read_unsigned(value)?).ok().map(Rank)
}

fn read_lane(value: &Value) -> Option<LaneId> {
    u32::try_from(read_unsigned(value)?).ok().map(LaneId)
}

fn read_ranks(value: &Value) -> Option<Vec<Rank>> {
    match value {
        Value::List(items) => items.iter().map(read_rank).collect(),
        _ => None,
    }
}

fn read_nothing(_: &Value) -> Option<Infallible> {
    None
}
