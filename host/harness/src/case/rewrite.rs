//! Changes the `[expect]` table in a case's text, and leaves the rest as its author wrote it.

use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item, TableLike, Value as Toml};

use super::expect::Expect;
use crate::error::{Problem, refuse};
use crate::notation::{self, Table};

/// A list that would be longer than this gets a line for each element.
const LINE_WIDTH: usize = 80;

pub fn expect(text: &str, old: &Expect, new: &Expect) -> Result<String, Problem> {
    let mut document: DocumentMut = text.parse()?;
    let Some(table) = document.entry("expect").or_insert_with(toml_edit::table).as_table_like_mut()
    else {
        refuse!("`expect` is a table")
    };
    merge(table, &keys(old)?, &keys(new)?);
    Ok(document.to_string())
}

fn keys(expect: &Expect) -> Result<Table, Problem> {
    let mut keys: Table = serde_json::from_value(serde_json::to_value(expect)?)?;
    keys.retain(|_, value| !value.is_null());
    Ok(keys)
}

fn merge(table: &mut dyn TableLike, old: &Table, new: &Table) {
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        table.remove(key);
    }
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(*value)) {
        let item = table.entry(key).or_insert(Item::None);
        let is_section =
            item.is_table() || item.as_inline_table().is_some_and(|table| table.is_dotted());
        match (item.as_table_like_mut(), old.get(key), value) {
            (Some(section), Some(Json::Object(old)), Json::Object(new))
                if is_section && !new.is_empty() =>
            {
                merge(section, old, new);
            }
            _ => replace(item, value),
        }
    }
}

fn replace(item: &mut Item, value: &Json) {
    let mut written = notation::to_toml(value);
    let is_long = written.to_string().len() > LINE_WIDTH;
    if let Toml::Array(items) = &mut written
        && is_long
    {
        items.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n    "));
        items.set_trailing_comma(true);
        items.set_trailing("\n");
    }
    // The comment at the end of the line belongs to the value.
    if let Some(old) = item.as_value() {
        *written.decor_mut() = old.decor().clone();
    }
    *item = written.into();
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    fn read(text: &str) -> Expect {
        #[derive(Deserialize)]
        struct File {
            #[serde(default)]
            expect: Expect,
        }
        toml_edit::de::from_str::<File>(text).unwrap().expect
    }

    #[test]
    fn every_way_to_write_a_table_is_rewritten_to_the_new_values() {
        let new = read(
            "[expect]\nerror = 'e'\noutputs = { a = 1, b = { c = 3 } }\nrequests = ['x', { request = 'y' }]\nsteps = {}",
        );
        for text in [
            "call = 'a'",
            "expect = { outputs = { a = 0 } }",
            "expect = { outputs.a = 0, outputs.gone = 1 }",
            "expect.outputs.a = 0\nexpect.steps.s = 'failed'",
            "[expect.outputs.b]\nc = 0\n[expect.steps]\ns = 'failed'\n[files]\n'a' = 'b'",
            "[[expect.requests]]\nrequest = 'z'\n[[expect.outputs.a]]\nz = 1",
        ] {
            let rewritten = expect(text, &read(text), &new).unwrap();
            assert!(read(&rewritten) == new, "{text}\nbecame\n{rewritten}");
        }
    }

    #[test]
    fn comments_stay() {
        let text =
            "# Why.\ncall = 'a'\n\n[expect.outputs]\n# First.\na = 0x10 # Sixteen.\nb = 1 # One.\n";
        let rewritten =
            expect(text, &read(text), &read("expect.outputs = { a = 16, b = 2 }")).unwrap();
        assert_eq!(rewritten, text.replace("b = 1", "b = 2"));
    }
}
