//! Sets of the basic kinds of value.

use std::ops::{BitAnd, BitOr};

use serde_json::{Map, Number, Value as Json};

use super::keywords::is_base64;
use crate::Value;

/// A set of JSON's types, with integers and bytes told apart from other numbers and text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kinds(pub(super) u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(4 | 8);
    pub const TEXT: Self = Self(16);
    pub const BYTES: Self = Self(32);
    pub const ARRAY: Self = Self(64);
    pub const OBJECT: Self = Self(128);
    pub const ALL: Self = Self(u8::MAX);

    /// Each kind by its name in JSON Schema, but for `bytes`; the wider number comes first.
    const NAMES: [(&str, Self); 8] = [
        ("string", Self::TEXT),
        ("bytes", Self::BYTES),
        ("number", Self::NUMBER),
        ("integer", Self::INTEGER),
        ("boolean", Self::BOOLEAN),
        ("array", Self::ARRAY),
        ("object", Self::OBJECT),
        ("null", Self::NULL),
    ];

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) => Self::of_number(number),
            Value::Text(_) => Self::TEXT,
            Value::Bytes(_) => Self::BYTES,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    pub(super) fn of_json(value: &Json) -> Self {
        match value {
            Json::Null => Self::NULL,
            Json::Bool(_) => Self::BOOLEAN,
            Json::Number(number) => Self::of_number(number),
            Json::String(_) => Self::TEXT | Self::BYTES,
            Json::Array(_) => Self::ARRAY,
            Json::Object(_) => Self::OBJECT,
        }
    }

    fn of_number(number: &Number) -> Self {
        let has_fraction =
            number.is_f64() && number.as_f64().is_some_and(|float| float.fract() != 0.0);
        if has_fraction { Self::FRACTION } else { Self::INTEGER }
    }

    /// What a schema's `type` and `contentEncoding` allow; `None` if `type` is malformed.
    pub(super) fn declared(schema: &Map<String, Json>) -> Option<Self> {
        let named = |name: &Json| {
            let found =
                Self::NAMES.iter().find(|(known, kinds)| name == known && *kinds != Self::BYTES);
            found.map(|&(_, kinds)| kinds)
        };
        let kinds = match schema.get("type") {
            None => Self::ALL,
            Some(Json::Array(names)) if !names.is_empty() => {
                names.iter().try_fold(Self::NONE, |all, name| Some(all | named(name)?))?
            }
            Some(name) => named(name)?,
        };
        let encoded = kinds.meets(Self::TEXT) && is_base64(schema);
        Some(if encoded { kinds.without(Self::TEXT) | Self::BYTES } else { kinds })
    }

    pub fn names(self) -> impl Iterator<Item = (&'static str, Self)> {
        let mut left = self;
        Self::NAMES.into_iter().filter(move |&(_, kinds)| {
            let present =
                left.meets(kinds) && (kinds != Self::NUMBER || left.meets(Self::FRACTION));
            left = if present { left.without(kinds) } else { left };
            present
        })
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The kinds that may be given where these are asked for: base64 text stands for bytes.
    pub fn accepted(self) -> Self {
        if self.meets(Self::BYTES) { self | Self::TEXT } else { self }
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
