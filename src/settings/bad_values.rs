//! Finds the values in a hand-edited file that cannot be used, so that the others still count.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// A top-level key whose value is wrong, wholly or in part.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct BadValue {
    pub key: String,
    /// What the file has.
    pub value: Value,
    pub cause: String,
}

/// Takes what does not fit `T` out of `json`. Every field of `T` must have a default. Of a list or
/// a map, only the wrong entries are taken out.
pub(super) fn remove_bad_values<T: DeserializeOwned>(json: &mut Value) -> Vec<BadValue> {
    let mut bad_values = Vec::new();
    let Value::Object(object) = json else { return bad_values };
    object.retain(|key, value| {
        let check = |value: &Value| serde_json::from_value::<T>(json!({ key: value })).map(drop);
        let Err(cause) = check(value) else { return true };
        bad_values.push(BadValue {
            key: key.clone(),
            value: value.clone(),
            cause: cause.to_string(),
        });
        match value {
            Value::Array(items) => items.retain(|item| check(&json!([item])).is_ok()),
            Value::Object(entries) => {
                entries.retain(|name, item| check(&json!({ name: item })).is_ok())
            }
            _ => {}
        }
        check(value).is_ok()
    });
    bad_values
}
