//! Changes to the text of a config file. They are spliced in, so that every other byte stays as it is.

use std::ops::Range;

use anyhow::{Context as _, ensure};
use toml_edit::{Document, Item, Key, Value};

/// A key of a plugin's table, and its text.
pub type Field = (&'static str, String);

/// `text` with a new table for the plugin `name`.
pub fn add_plugin(text: &str, name: &str, fields: &[Field]) -> anyhow::Result<String> {
    let document = Document::parse(text)?;
    let (key, pairs) = (Key::new(name), fields.iter().map(pair).collect::<Vec<_>>());
    let edited = match document.get("plugins").and_then(Item::as_inline_table) {
        Some(inline) => {
            let start = inline.span().context(NO_PLACE)?.start + 1;
            let end = if inline.is_empty() { " " } else { "," };
            splice(text, start..start, &format!(" {key} = {{ {} }}{end}", pairs.join(", ")))
        }
        None => {
            let newline = newline_of(text);
            let gap = match text.lines().last() {
                None => 0,
                Some(last) => usize::from(!text.ends_with('\n')) + usize::from(!last.is_empty()),
            };
            let (gap, pairs) = (newline.repeat(gap), pairs.join(newline));
            format!("{text}{gap}[plugins.{key}]{newline}{pairs}{newline}")
        }
    };
    checked(edited, name, fields)
}

/// `text` with this field set for the plugin `name`. A new field goes after its `source`.
pub fn set_field(text: &str, name: &str, field: Field) -> anyhow::Result<String> {
    let document = Document::parse(text)?;
    let item = document.get("plugins").and_then(|plugins| plugins.get(name)).context(NO_PLACE)?;
    let table = item.as_table_like().context(NO_PLACE)?;
    let edited = if let Some(old) = table.get(field.0).and_then(Item::span) {
        splice(text, old, &Value::from(&field.1).to_string())
    } else {
        let (key, value) = table.get_key_value("source").context(NO_PLACE)?;
        let (key, value) = key.span().zip(value.span()).context(NO_PLACE)?;
        if item.is_inline_table() {
            splice(text, value.end..value.end, &format!(", {}", pair(&field)))
        } else {
            // The indentation, and in `plugins.work.source` all that precedes the last part.
            let prefix = text[..key.start].rsplit('\n').next().unwrap_or_default();
            let end = text[value.end..].find(['\r', '\n']).map_or(text.len(), |at| value.end + at);
            splice(text, end..end, &format!("{}{prefix}{}", newline_of(text), pair(&field)))
        }
    };
    checked(edited, name, &[field])
}

const NO_PLACE: &str = "the config file's layout has no place for the entry";

/// Reads the result back, so that a layout which the splicing does not suit is never saved.
fn checked(edited: String, name: &str, fields: &[Field]) -> anyhow::Result<String> {
    let document: toml::Table = edited.parse().unwrap_or_default();
    let value_of = |key| document.get("plugins")?.get(name)?.get(key)?.as_str();
    ensure!(
        fields.iter().all(|(key, value)| value_of(*key) == Some(value.as_str())),
        "{NO_PLACE}; write it as a table, [plugins.{name}]"
    );
    Ok(edited)
}

fn pair((key, value): &Field) -> String {
    format!("{key} = {}", Value::from(value))
}

fn splice(text: &str, range: Range<usize>, new: &str) -> String {
    [&text[..range.start], new, &text[range.end..]].concat()
}

fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
