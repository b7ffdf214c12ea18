//! What a case expects, and how one value is compared.
//!
//! A comparison rewrites what happened in the notation of what was expected, and keeps each
//! expected part that fits. A case passes if the result equals its `[expect]`; an update saves it.

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value as Json};

use crate::error::{Problem, refuse};
use crate::notation::{self, MATCH, Table};

/// The `[expect]` table of a case.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    pub error: Option<Json>,
    pub outputs: Option<Table>,
    pub files: Option<Table>,
    pub requests: Option<Vec<Json>>,
    pub cleanups: Option<Vec<Json>>,
    pub logs: Option<Vec<Json>>,
    pub steps: Option<Table>,
    pub calls: Option<Table>,
    pub max_fuel: Option<u64>,
}

/// `actual`, whole. Without an expectation, it is written plainly.
pub fn value(expected: Option<&Json>, actual: &Json) -> Result<Json, Problem> {
    let Some(expected) = expected else { return Ok(notation::encode(actual)) };
    match (expected, actual) {
        (Json::Array(expected), Json::Array(actual)) => {
            list(expected, actual, value).map(Json::from)
        }
        (Json::Object(fields), Json::Object(table))
            if !notation::is_escape(expected) && !notation::is_escape(actual) =>
        {
            table.iter().map(|(key, actual)| Ok((key, value(fields.get(key), actual)?))).collect()
        }
        _ if fits(expected, actual)? => Ok(expected.clone()),
        _ => Ok(notation::encode(actual)),
    }
}

/// Every element of `actual`, each against the expectation at its place.
pub fn list<T>(
    expected: &[Json],
    actual: &[T],
    restate: impl Fn(Option<&Json>, &T) -> Result<Json, Problem>,
) -> Result<Vec<Json>, Problem> {
    actual.iter().enumerate().map(|(index, actual)| restate(expected.get(index), actual)).collect()
}

/// Only the fields that are expected; one that `actual` lacks is dropped.
pub fn named(expected: &Table, actual: impl Fn(&str) -> Option<Json>) -> Result<Table, Problem> {
    let present = expected.iter().filter_map(|(key, expected)| Some((key, expected, actual(key)?)));
    present
        .map(|(key, expected, actual)| Ok((key.clone(), value(Some(expected), &actual)?)))
        .collect()
}

/// The contents of a file, a body or a token.
pub fn contents(expected: Option<&Json>, actual: &[u8]) -> Result<Json, Problem> {
    match expected {
        Some(expected) if notation::tagged(expected, MATCH).is_some() => {
            value(Some(expected), &notation::from_contents(actual))
        }
        Some(expected) if notation::contents(expected)? == actual => Ok(expected.clone()),
        Some(expected) if notation::is_document(expected) => match serde_json::from_slice(actual) {
            Ok(document @ (Json::Array(_) | Json::Object(_))) => value(Some(expected), &document),
            _ => Ok(notation::from_contents(actual)),
        },
        _ => Ok(notation::from_contents(actual)),
    }
}

/// The fields of an expectation in its long form, or `None` for the short one.
pub fn fields<'a>(
    expected: Option<&'a Json>,
    known: &[&str],
) -> Result<Option<&'a Table>, Problem> {
    let table =
        expected.filter(|expected| !notation::is_escape(expected)).and_then(Json::as_object);
    if let Some(key) =
        table.into_iter().flat_map(Table::keys).find(|key| !known.contains(&key.as_str()))
    {
        refuse!("unknown key `{key}`, expected one of: {}", known.join(", "));
    }
    Ok(table)
}

fn fits(expected: &Json, actual: &Json) -> Result<bool, Problem> {
    if let Some(pattern) = notation::tagged(expected, MATCH) {
        let Some(pattern) = pattern.as_str() else {
            refuse!("`{MATCH}` takes a regular expression, as text")
        };
        let text = actual.as_str().map_or_else(|| actual.to_string(), str::to_owned);
        return Ok(Regex::new(pattern)?.is_match(&text));
    }
    Ok(match (notation::decode(expected)?, actual) {
        (Json::Number(expected), Json::Number(actual)) => same_number(&expected, actual),
        (expected, actual) => expected == *actual,
    })
}

/// JSON does not tell 2 from 2.0, and languages differ in which they write.
fn same_number(a: &Number, b: &Number) -> bool {
    if a.is_f64() || b.is_f64() { a.as_f64() == b.as_f64() } else { a == b }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn restated(expected: Json, actual: Json) -> Json {
        value(Some(&expected), &actual).unwrap()
    }

    #[test]
    fn parts_that_fit_keep_their_notation() {
        let expected =
            json!({"id": {"$match": "^t\\d+$"}, "n": 2, "none": {"$json": "null"}, "gone": 1});
        let actual = json!({"id": "t42", "n": 2.0, "none": null, "new": [null]});
        let wanted = json!({"id": {"$match": "^t\\d+$"}, "n": 2, "none": {"$json": "null"}, "new": [{"$json": "null"}]});
        assert_eq!(restated(expected, actual), wanted);
    }

    #[test]
    fn near_misses_do_not_fit() {
        assert_eq!(
            restated(json!(9007199254740993_i64), json!(9007199254740992_i64)),
            9007199254740992_i64
        );
        assert_eq!(restated(json!("2"), json!(2)), 2);
        assert_eq!(restated(json!([1, 2]), json!([1])), json!([1]));
        assert_eq!(restated(json!({"$match": "^a"}), json!("ba")), "ba");
    }
}
