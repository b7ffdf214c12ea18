//! Writes a new case as TOML.

use serde_json::{Value as Json, json};
use toml_edit::{ArrayOfTables, DocumentMut, Item};

use crate::notation::{self, Table};
use crate::test_host::Environment;

const NO_REPLY: &str = "write this reply: give it a `status` and a `body` in place of `error`";

/// `expect` has `outputs` or `error`, or neither.
pub(super) fn write(
    action: &str,
    args: &Table,
    environment: &Environment,
    requests: &[String],
    expect: &Json,
) -> String {
    let Environment { settings, env, limits, files, .. } = environment;
    let mut case = DocumentMut::new();
    case["call"] = action.into();
    let tables = [
        ("args", notation::encode(&json!(args))),
        ("settings", json!(settings)),
        ("env", json!(env)),
        ("limits", json!(limits)),
        ("files", json!(files)),
    ];
    for (key, written) in tables {
        case[key] = section(&written).map_or(Item::None, Item::Table);
    }
    let reply = |request| section(&json!({"request": request, "error": NO_REPLY}));
    case["http"] = requests.iter().filter_map(reply).collect::<ArrayOfTables>().into();
    let mut expected = section(&notation::encode(expect)).unwrap_or_default();
    if let Some(outputs) = expected.get_mut("outputs") {
        *outputs = std::mem::take(outputs).into_table().map_or(Item::None, Item::Table);
    }
    expected.set_implicit(true);
    case["expect"] = expected.into();
    case.to_string()
}

/// A table with a line for each key, unless it has none.
fn section(written: &Json) -> Option<toml_edit::Table> {
    let fields = written.as_object().filter(|fields| !fields.is_empty())?;
    Some(fields.iter().map(|(key, value)| (key, notation::to_toml(value))).collect())
}
