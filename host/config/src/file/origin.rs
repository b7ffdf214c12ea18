//! An entry of a plugin's `http` list.

use std::collections::BTreeMap;
use std::fmt;

use planhost::Grants;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// An origin, alone or with the headers that the host adds there.
#[derive(Clone)]
pub struct Origin(Table);

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    origin: String,
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

impl Origin {
    /// `grants`, and this origin with its headers.
    pub fn grant(&self, mut grants: Grants) -> Grants {
        let Table { origin, headers } = &self.0;
        if headers.is_empty() {
            return grants.allow_http(origin);
        }
        for (name, template) in headers {
            grants = grants.http_header(origin, name, template);
        }
        grants
    }
}

/// By hand, as an untagged enum would hide which key of the table is wrong.
impl<'de> Deserialize<'de> for Origin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrTable).map(Self)
    }
}

struct TextOrTable;

impl<'de> Visitor<'de> for TextOrTable {
    type Value = Table;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an origin, or a table with `origin` and `headers`")
    }

    fn visit_str<E>(self, origin: &str) -> Result<Table, E> {
        Ok(Table { origin: origin.to_owned(), headers: BTreeMap::new() })
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Table, A::Error> {
        Table::deserialize(MapAccessDeserializer::new(table))
    }
}
