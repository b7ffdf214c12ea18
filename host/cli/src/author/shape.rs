//! A spec's schema, as a type that Python and JavaScript both have.

use serde_json::{Map, Value as Json};

pub enum Kind {
    Text,
    Bytes,
    Integer,
    Number,
    Boolean,
    List(Box<Shape>),
    Object,
    Any,
}

pub struct Shape {
    pub kind: Kind,
    /// What the schema says beyond its kind.
    pub keywords: Map<String, Json>,
}

impl Shape {
    pub fn of(schema: &Json) -> Self {
        let (kind, implied): (_, &[_]) = match schema["type"].as_str() {
            Some("string") if schema["contentEncoding"] == "base64" => {
                (Kind::Bytes, &["type", "contentEncoding"])
            }
            Some("string") => (Kind::Text, &["type"]),
            Some("integer") => (Kind::Integer, &["type"]),
            Some("number") => (Kind::Number, &["type"]),
            Some("boolean") => (Kind::Boolean, &["type"]),
            Some("array") if schema.get("prefixItems").is_none() => {
                (Kind::List(Box::new(Self::of(&schema["items"]))), &["type", "items"])
            }
            Some("object") => (Kind::Object, &["type"]),
            _ => (Kind::Any, &[]),
        };
        let mut keywords = schema.as_object().cloned().unwrap_or_default();
        keywords
            .retain(|keyword, _| keyword != "description" && !implied.contains(&keyword.as_str()));
        Self { kind, keywords }
    }

    /// Removes the schema's default, unless JSON writes it differently from the language.
    pub fn take_default(&mut self) -> Option<Json> {
        let mut kind = &self.kind;
        while let Kind::List(item) = kind {
            kind = &item.kind;
        }
        if matches!(kind, Kind::Bytes) { None } else { self.keywords.shift_remove("default") }
    }
}

/// JSON as source code. Both languages read its strings; `scalar` spells what they write differently.
pub fn literal(value: &Json, scalar: fn(&Json) -> String) -> String {
    match value {
        Json::Array(items) => {
            format!(
                "[{}]",
                items.iter().map(|item| literal(item, scalar)).collect::<Vec<_>>().join(", ")
            )
        }
        Json::Object(fields) => {
            let field = |(key, value): (&String, _)| {
                format!("{}: {}", Json::from(key.as_str()), literal(value, scalar))
            };
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        other => scalar(other),
    }
}
