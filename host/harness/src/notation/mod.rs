//! How JSON values and the contents of files are written in TOML.

mod contents;

use serde_json::{Map, Value as Json, json};
use toml_edit::{Array, InlineTable, Value as Toml};

pub use self::contents::{contents, from_contents, is_document, to_base64};
use crate::error::{Problem, refuse};

pub type Table = Map<String, Json>;

/// Holds, as JSON text, a value that TOML cannot write.
const JSON: &str = "$json";
/// Holds a regular expression, in place of an expected value.
pub const MATCH: &str = "$match";
/// How the TOML parser hands over a date that has no quotes.
const DATE: &str = "$__toml_private_datetime";

/// What `value` holds under `key`, if that is all it holds.
pub fn tagged<'a>(value: &'a Json, key: &str) -> Option<&'a Json> {
    value.as_object().filter(|table| table.len() == 1)?.get(key)
}

/// Whether this table stands for one value, rather than having fields.
pub fn is_escape(value: &Json) -> bool {
    [JSON, MATCH, DATE].iter().any(|key| tagged(value, key).is_some())
}

/// The value that `written` stands for.
pub fn decode(written: &Json) -> Result<Json, Problem> {
    if let Some(text) = tagged(written, JSON) {
        let Some(text) = text.as_str() else {
            refuse!("`{JSON}` takes JSON as text, as in {{ \"{JSON}\" = \"null\" }}")
        };
        return serde_json::from_str(text)
            .map_err(|error| Problem::from(error).at(format_args!("`{JSON}`")));
    }
    Ok(match written {
        Json::Array(items) => items.iter().map(decode).collect::<Result<_, _>>()?,
        Json::Object(table) => match tagged(written, DATE) {
            Some(date) => date.clone(),
            None => decode_table(table)?.into(),
        },
        // TOML has no null: this is what the parser makes of these two.
        Json::Null => refuse!("`nan` and `inf` are not JSON numbers"),
        scalar => scalar.clone(),
    })
}

pub fn decode_table(written: &Table) -> Result<Table, Problem> {
    written.iter().map(|(key, value)| Ok((key.clone(), decode(value)?))).collect()
}

/// The inverse of [`decode`].
pub fn encode(value: &Json) -> Json {
    match value {
        Json::Array(items) => items.iter().map(encode).collect(),
        Json::Object(table) if !is_escape(value) => {
            table.iter().map(|(key, value)| (key, encode(value))).collect()
        }
        Json::Number(number) if number.is_i64() || number.is_f64() => value.clone(),
        Json::Bool(_) | Json::String(_) => value.clone(),
        _ => json!({ JSON: value.to_string() }),
    }
}

/// An [encoded](encode) value, written inline.
pub fn to_toml(written: &Json) -> Toml {
    match written {
        Json::Null => to_toml(&encode(written)),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Toml::from)
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(to_toml).collect::<Array>().into(),
        Json::Object(table) => match tagged(written, DATE) {
            Some(date) => to_toml(date),
            None => table
                .iter()
                .map(|(key, value)| (key, to_toml(value)))
                .collect::<InlineTable>()
                .into(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_json_survives_a_trip_through_toml() {
        let value = json!({"a b": [null, u64::MAX, i64::MIN, 1e308, 0.1, "\u{0}'''\"\r\n"], "m": {"$match": "x"}, "e": {}});
        let read: Table =
            toml_edit::de::from_str(&format!("v = {}", to_toml(&encode(&value)))).unwrap();
        assert_eq!(decode(&read["v"]).unwrap(), value);
    }

    #[test]
    fn a_bare_date_is_text_and_infinity_is_refused() {
        let read: Table = toml_edit::de::from_str("day = 2024-02-29\nfar = inf").unwrap();
        assert_eq!(decode(&read["day"]).unwrap(), "2024-02-29");
        assert!(decode(&read["far"]).is_err());
    }
}
