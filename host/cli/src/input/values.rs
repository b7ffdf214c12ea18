//! Reads `NAME=VALUE` arguments by the schemas of the ports that they fill.

use std::path::Path;

use anyhow::{Context as _, bail, ensure};
use planhost::{Object, Port, Schema, Value};

use super::files;
use crate::render;

/// The values that `arguments` give. Whether they fit their ports is for the host to judge.
pub fn read<'a>(
    arguments: &[String],
    ports: impl IntoIterator<Item = &'a Port>,
) -> anyhow::Result<Object> {
    let ports: Vec<&Port> = ports.into_iter().collect();
    let mut inputs = Object::default();
    for argument in arguments {
        let Some((name, written)) = argument.split_once('=').filter(|(name, _)| !name.is_empty())
        else {
            bail!("`{}` is not NAME=VALUE", render::clip(argument, 60));
        };
        let (name, value) = match name.strip_suffix(':') {
            Some(name) => (name, Written::from(written).json()),
            None => match ports.iter().find(|port| &*port.name == name) {
                Some(port) => (name, Written::from(written).by_schema(&port.schema)),
                None if ports.iter().any(|port| port.collects_others) => {
                    (name, Written::from(written).text().map(Value::from))
                }
                None => (name, Ok(written.into())),
            },
        };
        let value = value.with_context(|| format!("input `{name}`"))?;
        ensure!(inputs.insert(name, value).is_none(), "input `{name}` is given twice");
    }
    Ok(inputs)
}

/// What stands after the `=`.
#[derive(Clone, Copy)]
enum Written<'a> {
    Inline(&'a str),
    File(&'a Path),
}

impl<'a> From<&'a str> for Written<'a> {
    fn from(written: &'a str) -> Self {
        match written.strip_prefix('@') {
            Some(escaped) if escaped.starts_with('@') => Self::Inline(escaped),
            Some(path) => Self::File(Path::new(path)),
            None => Self::Inline(written),
        }
    }
}

impl Written<'_> {
    fn by_schema(self, schema: &Schema) -> anyhow::Result<Value> {
        if let (Self::File(path), true) = (self, schema.is_bytes()) {
            return Ok(Value::bytes(
                files::bytes(path).map_err(|error| mention_escape(error, path))?,
            ));
        }
        let text = self.text()?;
        if schema.allows_text() {
            return Ok(text_unless_only_json_fits(text, schema));
        }
        match parse(&text) {
            // A bare word was not meant as JSON: the host will say which type is wanted.
            Err(_)
                if matches!(self, Self::Inline(_))
                    && !text.trim_start().starts_with(['[', '{']) =>
            {
                Ok(text.into())
            }
            parsed => parsed.with_context(|| format!("it takes {schema}")),
        }
    }

    fn json(self) -> anyhow::Result<Value> {
        parse(&self.text()?)
    }

    fn text(self) -> anyhow::Result<String> {
        match self {
            Self::Inline(text) => Ok(text.to_owned()),
            Self::File(path) => files::text(path).map_err(|error| mention_escape(error, path)),
        }
    }
}

/// Where the port takes a number or `"auto"`, `5` is the number.
fn text_unless_only_json_fits(text: String, schema: &Schema) -> Value {
    let fits = |value: &Value| schema.admit(&mut value.clone()).is_ok();
    let text = Value::from(text);
    if fits(&text) {
        return text;
    }
    text.as_str().and_then(|text| parse(text).ok()).filter(fits).unwrap_or(text)
}

fn parse(text: &str) -> anyhow::Result<Value> {
    serde_json::from_str(text).context("the value is not JSON")
}

fn mention_escape(error: anyhow::Error, path: &Path) -> anyhow::Error {
    let missing = error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|io| io.kind() == std::io::ErrorKind::NotFound);
    if missing {
        anyhow::anyhow!("{error:#}; for the text itself, write @@{}", path.display())
    } else {
        error
    }
}
