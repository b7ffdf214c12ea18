//! Rows that cross the boundary as a list of objects, and hold each column's name only once in memory.

use std::borrow::Cow;
use std::fmt;

use planhost_sdk::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use planhost_sdk::serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use planhost_sdk::serde::{Deserialize, Deserializer, Serialize, Serializer};
use planhost_sdk::{Error, Json, Result, json};

#[derive(Default)]
pub struct Table {
    /// In the order they first appear.
    pub columns: Vec<String>,
    /// A row may be shorter than `columns`: read it with [`cell`].
    pub rows: Vec<Vec<Json>>,
}

impl Table {
    /// The index of a column. Case counts only where it tells columns apart. A table without rows has any column.
    pub fn column(&self, name: &str) -> Result<usize> {
        let exact = self.columns.iter().position(|column| column == name);
        let mut alike = (0..self.columns.len())
            .filter(|&at| self.columns[at].to_lowercase() == name.to_lowercase());
        let found = exact.or_else(|| alike.next().filter(|_| alike.next().is_none()));
        found.or(self.rows.is_empty().then_some(0)).ok_or_else(|| {
            let message = format!(
                "no row has a column `{name}`; the columns are `{}`",
                self.columns.join("`, `")
            );
            Error::new("unknown-column", message)
                .details(json!({"column": name, "columns": self.columns}))
        })
    }

    /// The header and then each row, as text, with the `chosen` columns or else all. Without columns, nothing.
    pub fn lines(
        &self,
        chosen: Option<Vec<String>>,
    ) -> Result<impl Iterator<Item = Vec<Cow<'_, str>>>> {
        let names = chosen.unwrap_or_else(|| self.columns.clone());
        let indices = names.iter().map(|name| self.column(name)).collect::<Result<Vec<_>>>()?;
        let rows = self
            .rows
            .iter()
            .map(move |row| indices.iter().map(|&index| text(cell(row, index))).collect());
        let header: Vec<_> = names.into_iter().map(Cow::Owned).collect();
        Ok(std::iter::once(header).chain(rows).filter(|line| !line.is_empty()))
    }
}

/// A cell that a row lacks is `null`.
pub fn cell(row: &[Json], index: usize) -> &Json {
    static NULL: Json = Json::Null;
    row.get(index).unwrap_or(&NULL)
}

/// What a cell shows.
pub fn text(cell: &Json) -> Cow<'_, str> {
    match cell {
        Json::Null => "".into(),
        Json::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// `name`, or `name_2` and so on if that is taken.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut candidates =
        std::iter::once(name.to_owned()).chain((2..).map(|number: u32| format!("{name}_{number}")));
    candidates.find(|candidate| !is_taken(candidate)).unwrap_or_default()
}

impl JsonSchema for Table {
    fn schema_name() -> Cow<'static, str> {
        "Table".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "items": {"type": "object"}})
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Row<'a>(&'a [String], &'a [Json]);

        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(self.1))
            }
        }

        serializer.collect_seq(self.rows.iter().map(|row| Row(&self.columns, row)))
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Table {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<Self, A::Error> {
        while let Some(row) = rows.next_element_seed(RowReader(&mut self.columns))? {
            self.rows.push(row);
        }
        Ok(self)
    }
}

/// Reads one object, and adds the columns that are new.
struct RowReader<'a>(&'a mut Vec<String>);

impl<'de> DeserializeSeed<'de> for RowReader<'_> {
    type Value = Vec<Json>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for RowReader<'_> {
    type Value = Vec<Json>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut cells: A) -> Result<Self::Value, A::Error> {
        let Self(columns) = self;
        let mut row = Vec::with_capacity(columns.len());
        while let Some((name, value)) = cells.next_entry::<String, Json>()? {
            // Rows mostly have their keys in one order.
            let next = (columns.get(row.len()) == Some(&name)).then_some(row.len());
            let index = next
                .or_else(|| columns.iter().position(|column| *column == name))
                .unwrap_or_else(|| {
                    columns.push(name);
                    columns.len() - 1
                });
            row.resize(row.len().max(index + 1), Json::Null);
            row[index] = value;
        }
        Ok(row)
    }
}
