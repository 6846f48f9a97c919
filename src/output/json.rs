//! Rows as JSON, and JSON that is safe to print to a terminal.

use crate::analysis::{Row, Table, Unit};
use crate::model::{Value, units};
use serde_json::Value as Json;
use std::fmt;

/// Returns an object with a key for each column and for each of the row's named fields.
pub(super) fn of_row(table: &Table, row: &Row) -> Json {
    let mut object = serde_json::Map::new();
    let columns = table.columns.iter().filter(|column| column.unit != Unit::Fields);
    for (column, value) in columns.zip(&row.values) {
        object.insert(column.key.clone(), of_value(value));
    }
    for (name, value) in &row.fields {
        // A field is named by the trace, and must not replace a column.
        let mut key = name.clone();
        while object.contains_key(&key) {
            key.push('_');
        }
        object.insert(key, of_value(value));
    }
    object.into()
}

fn of_value(value: &Value) -> Json {
    match value {
        Value::Missing => Json::Null,
        Value::Number(number) => (*number).into(),
        Value::Signed(number) => (*number).into(),
        // Few readers of JSON take a whole number beyond 64 bits.
        Value::Wide(number) => u64::try_from(**number).map_or((**number as f64).into(), Json::from),
        Value::Real(number) => (*number).into(),
        Value::List(items) => items.iter().map(of_value).collect(),
        Value::Text(_) | Value::Link(_) => value.to_string().into(),
    }
}

/// Prints JSON, and also escapes the control characters that JSON allows but a terminal obeys.
/// `{:#}` indents it.
pub(crate) struct JsonText(pub Json);

impl fmt::Display for JsonText {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = if out.alternate() { format!("{:#}", self.0) } else { self.0.to_string() };
        let mut written = 0;
        for (position, c) in text.char_indices() {
            // A raw newline is indentation. One within a string is escaped already.
            if c != '\n' && units::is_control(c) {
                write!(out, "{}\\u{:04x}", &text[written..position], u32::from(c))?;
                written = position + c.len_utf8();
            }
        }
        out.write_str(&text[written..])
    }
}
