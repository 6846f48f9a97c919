//! One cell of a table, or one field of a record.

use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::fmt;

/// Names a definition. Kinds that share their ids have one `space`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DefinitionKey {
    pub space: String,
    pub id: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Value {
    Missing,
    Text(String),
    Number(u64),
    Signed(i64),
    /// A number beyond `i64`. The time of 40,000 ranks gets there within three days.
    Wide(Box<i128>),
    Real(f64),
    /// A definition, with its name.
    Link(Box<(String, DefinitionKey)>),
    List(Vec<Value>),
}

impl Value {
    pub fn link(name: impl Into<String>, space: impl Into<String>, id: u64) -> Value {
        Value::Link(Box::new((name.into(), DefinitionKey { space: space.into(), id })))
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::Number(number) => Some(number as f64),
            Value::Signed(number) => Some(number as f64),
            Value::Wide(ref number) => Some(**number as f64),
            Value::Real(number) => Some(number),
            _ => None,
        }
    }

    /// Missing values come first.
    pub fn order(&self, other: &Value) -> Ordering {
        match (self, other, self.as_f64(), other.as_f64()) {
            (Value::Text(a), Value::Text(b), ..) => a.cmp(b),
            (.., Some(a), Some(b)) => a.total_cmp(&b),
            _ => self.to_string().cmp(&other.to_string()),
        }
    }
}

/// Exact, and with no unit.
impl fmt::Display for Value {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Missing => Ok(()),
            Value::Text(text) => to.write_str(text),
            Value::Number(number) => write!(to, "{number}"),
            Value::Signed(number) => write!(to, "{number}"),
            Value::Wide(number) => write!(to, "{number}"),
            Value::Real(number) => write!(to, "{number:?}"),
            Value::Link(link) => to.write_str(&link.0),
            Value::List(items) => {
                let separator = |position| if position > 0 { ", " } else { "" };
                items.iter().enumerate().try_for_each(|(position, item)| match item {
                    Value::List(_) => write!(to, "{}({item})", separator(position)),
                    _ => write!(to, "{}{item}", separator(position)),
                })
            }
        }
    }
}

macro_rules! from {
    ($($source:ty => |$value:ident| $made:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($value: $source) -> Value {
                $made
            }
        }
    )*};
}

from! {
    &str => |text| Value::Text(text.into());
    &String => |text| Value::Text(text.clone());
    String => |text| Value::Text(text);
    u32 => |number| Value::Number(number.into());
    u64 => |number| Value::Number(number);
    usize => |number| Value::Number(number as u64);
    i64 => |number| Value::Signed(number);
    i128 => |number| i64::try_from(number).map_or_else(|_| Value::Wide(number.into()), Value::Signed);
    f64 => |number| if number.is_finite() { Value::Real(number) } else { Value::Missing };
    super::Rank => |rank| Value::Number(rank.0.into());
    super::Time => |time| Value::Signed(time.0);
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Missing, Into::into)
    }
}

pub(crate) type Fields = Vec<(String, Value)>;

/// A definition as the trace has it, for a person to read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Definition {
    pub kind: &'static str,
    pub key: Option<DefinitionKey>,
    pub name: String,
    pub fields: Fields,
}
