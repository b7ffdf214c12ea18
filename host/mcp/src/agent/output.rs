//! One output of a run, a page at a time.

use planhost::Object;
use planhost::journal::{RunRecord, RunStatus};
use planhost_plan::text::{Clipped, cut};
use serde_json::{Value as Json, json};

use super::budget::Budget;
use super::facts::shown_outputs;

/// Stands for all outputs, as one object.
const ALL: &str = "*";

/// As much of an output as fits, from the character at `offset`: `text`, the `total` of characters,
/// and `next_offset` if there is more. An output that is no text is given as its JSON. The name `*`
/// stands for all outputs. The error says why there is no such page.
pub fn output_page(
    record: &RunRecord,
    output: &str,
    offset: usize,
    budget: Budget,
) -> Result<Json, String> {
    let whole = text_of(record, output)?;
    let total = whole.chars().count();
    if offset > total {
        return Err(format!("`offset` is past the end: the output has {total} characters"));
    }
    let rest = cut(&whole, offset).1;
    let page = |length: usize| {
        let mut page = json!({"text": cut(rest, length).0, "total": total});
        if offset + length < total {
            page["next_offset"] = (offset + length).into();
        }
        page
    };
    let (mut fitting, mut too_long) = (0, (total - offset).min(budget.bytes()) + 1);
    while too_long - fitting > 1 {
        let length = fitting.midpoint(too_long);
        if budget.fits(&page(length)) { fitting = length } else { too_long = length }
    }
    Ok(page(fitting))
}

fn text_of(record: &RunRecord, output: &str) -> Result<String, String> {
    let status = record.summary.status;
    let outputs = shown_outputs(&record.outputs.kept, status == RunStatus::Succeeded);
    let shown = Clipped(output, 60);
    match outputs.iter().find(|(name, _)| *name == output) {
        Some((_, value)) => {
            Ok(value.as_str().map_or_else(|| value.to_json().to_string(), str::to_owned))
        }
        None if record.outputs.too_large.iter().any(|it| output == ALL || &*it.name == output) => {
            Err(format!("output `{shown}` was too large to keep: have the plan return less"))
        }
        None if output == ALL => {
            let all: Object = outputs.into_iter().map(|(name, it)| (name, it.clone())).collect();
            Ok(json!(all).to_string())
        }
        None => Err(format!("the run ({status}) has no output `{shown}`; `*` stands for all")),
    }
}
