//! The file that `outputs` names: a JSON object from a tool's name to the schema of its `value`.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use planhost::{Schema, Source, Value};
use planhost_plan::call::TypedOutput;
use planhost_plan::text::{Clipped, decode};
use serde_json::{Map, Value as Json};

use crate::sys;

pub struct OutputsFile {
    path: PathBuf,
    entries: Map<String, Json>,
}

impl OutputsFile {
    pub fn empty(path: &Path) -> Self {
        Self { path: path.to_owned(), entries: Map::new() }
    }

    /// `None` if there is no such file, or it is empty.
    pub fn read(path: &Path) -> Result<Option<Self>, String> {
        let fault = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
        let mut bytes = Vec::new();
        let read = File::open(path)
            .and_then(|file| file.take(Source::MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        match read {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(fault(&error)),
            Ok(size) if size > Source::MAX_BYTES => {
                return Err(fault(&format!("it is larger than {} MiB", Source::MAX_BYTES >> 20)));
            }
            Ok(_) => {}
        }
        let text = decode(&bytes).map_err(|error| fault(&error))?;
        if text.trim().is_empty() {
            return Ok(None);
        }
        match serde_json::from_str(&text) {
            Ok(Json::Object(entries)) => Ok(Some(Self { path: path.to_owned(), entries })),
            Ok(_) => Err(fault(&"it must be an object from tools' names to JSON Schemas")),
            Err(error) => Err(fault(&format!("it is not JSON: {error}"))),
        }
    }

    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn is_learnt(&self, tool: &str) -> bool {
        self.entries.get(tool).is_some_and(|schema| schema[Schema::LEARNT] == true)
    }

    /// Whether a person wrote or took over the tool's schema.
    pub fn is_binding(&self, tool: &str) -> bool {
        self.entries.contains_key(tool) && !self.is_learnt(tool)
    }

    pub fn schema(&self, tool: &str) -> Result<Option<Schema>, String> {
        let Some(entry) = self.entries.get(tool) else { return Ok(None) };
        let mut entry = entry.clone();
        if let Some(keywords) = entry.as_object_mut() {
            keywords.shift_remove(Schema::LEARNT);
        }
        let mut schema = TypedOutput::schema(&Value::from(entry));
        if self.is_learnt(tool) {
            schema = schema.and_then(|shape| Schema::learnt(&shape));
        }
        schema.map(Some).map_err(|error| {
            format!("{}: the schema of `{}`: {error}", self.path.display(), Clipped(tool, 100))
        })
    }

    pub fn set_learnt(&mut self, tool: &str, shape: Map<String, Json>) {
        let mut entry = Map::from_iter([(Schema::LEARNT.to_owned(), true.into())]);
        entry.extend(shape);
        self.entries.insert(tool.to_owned(), entry.into());
    }

    pub fn write(&self) -> Result<(), String> {
        let text = format!("{:#}\n", Json::Object(self.entries.clone()));
        sys::file::replace(&self.path, text.as_bytes())
            .map_err(|error| format!("cannot write {}: {error}", self.path.display()))
    }
}
