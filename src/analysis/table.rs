use crate::model::{Rank, RegionId, units};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Unit {
    Text,
    /// A number that names something, such as a rank.
    Id,
    Count,
    Nanoseconds,
    Bytes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    /// Its name in JSON and CSV. Scripts rely on it.
    pub key: String,
    pub title: String,
    pub unit: Unit,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Value {
    Text(String),
    Number(u64),
}

impl Value {
    /// As people read it: rounded, with its unit.
    pub fn readable(&self, unit: Unit) -> String {
        match (self, unit) {
            (Value::Text(text), _) => units::printable(text).into_owned(),
            (Value::Number(ns), Unit::Nanoseconds) => units::duration(*ns as i64),
            (Value::Number(bytes), Unit::Bytes) => units::bytes(*bytes),
            (Value::Number(count), Unit::Count) => units::exact(*count),
            (Value::Number(number), _) => number.to_string(),
        }
    }
}

/// Where a row leads on the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Place {
    Nowhere,
    Region(RegionId),
    Rank(Rank),
}

impl Place {
    pub fn region(self) -> Option<RegionId> {
        if let Place::Region(region) = self { Some(region) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub values: Vec<Value>,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

impl Table {
    /// Each column is its key, its title and its unit.
    pub fn new(columns: &[(&str, &str, Unit)], rows: impl IntoIterator<Item = Row>) -> Table {
        let column = |&(key, title, unit): &(&str, &str, Unit)| Column {
            key: key.into(),
            title: title.into(),
            unit,
        };
        Table { columns: columns.iter().map(column).collect(), rows: rows.into_iter().collect() }
    }

    pub fn number(&self, row: &Row, key: &str) -> Option<u64> {
        match row.values.get(self.columns.iter().position(|column| column.key == key)?)? {
            Value::Number(number) => Some(*number),
            Value::Text(_) => None,
        }
    }
}
