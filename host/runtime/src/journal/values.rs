//! Values as the journal keeps them: exactly, or not at all.

use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use planhost_plan::{Object, Port, Value};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use crate::call::Slots;
use crate::size;

const PREVIEW_BYTES: usize = 120;

/// Named values, as far as they were kept.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Values {
    /// Exactly as they were.
    pub kept: Object,
    /// The others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub too_large: Vec<TooLarge>,
}

/// A value that was too large to keep.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TooLarge {
    /// Its input's or output's name.
    pub name: Arc<str>,
    /// Its kind and size, and how a text begins.
    pub summary: String,
}

/// The stored form of [`Values`].
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Packed {
    kept: Kept,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    too_large: Vec<TooLarge>,
}

/// Stored as an object of [`Exact`] values. One is made for every call, so it is no hash map.
#[derive(Default)]
struct Kept(SmallVec<[(Arc<str>, Value); 2]>);

impl Serialize for Kept {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, Tagged(value, 0))))
    }
}

impl<'de> Deserialize<'de> for Kept {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        untagged_fields(Object::deserialize(deserializer)?.iter()).map(Self).ok_or_else(malformed)
    }
}

impl Packed {
    /// Keeps each value that still fits in `room` bytes.
    pub fn new<'a>(
        values: impl Iterator<Item = (impl Into<Arc<str>>, &'a Value)>,
        mut room: u64,
    ) -> Self {
        let (mut kept, mut too_large) = (Kept::default(), Vec::new());
        for (name, value) in values {
            if let Ok(bytes) = size::of([value], room) {
                room -= bytes;
                kept.0.push((name.into(), value.clone()));
            } else {
                too_large.push(TooLarge { name: name.into(), summary: summary(value) });
            }
        }
        Self { kept, too_large }
    }

    pub fn of_slots(ports: &[Port], slots: &Slots, room: u64) -> Self {
        Self::new(
            ports
                .iter()
                .zip(slots)
                .filter_map(|(port, slot)| Some((port.name.clone(), slot.as_ref()?))),
            room,
        )
    }
}

impl From<Packed> for Values {
    fn from(Packed { kept, too_large }: Packed) -> Self {
        Self { kept: kept.0.into_iter().collect(), too_large }
    }
}

fn summary(value: &Value) -> String {
    match value {
        Value::Text(text) => {
            format!(
                "{} bytes of text: {}…",
                text.len(),
                &text[..text.floor_char_boundary(PREVIEW_BYTES)]
            )
        }
        Value::Bytes(bytes) => format!("{} bytes", bytes.len()),
        Value::Array(items) => format!("an array of {} elements", items.len()),
        Value::Object(fields) => format!("an object of {} fields", fields.len()),
        scalar => scalar.to_string(),
    }
}

/// A value as JSON that reads back the same. What plain JSON would lose goes into an object of one field:
///
/// - `{"$bytes": BASE64}`;
/// - `{"$object": [NAME, VALUE]}`, an object that would be mistaken for one of these;
/// - `{"$nested": JSON_TEXT}`, whatever lies deeper than a JSON parser goes.
#[derive(Default)]
pub(super) struct Exact(pub Value);

const BYTES: &str = "$bytes";
const OBJECT: &str = "$object";
const NESTED: &str = "$nested";
/// A level may take two in JSON, of the 128 that `serde_json` reads.
const MAX_LEVELS: usize = 48;

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Tagged(&self.0, 0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Exact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = untagged(&Value::deserialize(deserializer)?);
        value.map(Self).ok_or_else(malformed)
    }
}

fn malformed<E: serde::de::Error>() -> E {
    E::custom("a malformed value")
}

/// A value, and how deep it lies.
struct Tagged<'a>(&'a Value, usize);

impl Serialize for Tagged<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let below = |value| Tagged(value, self.1 + 1);
        match self.0 {
            Value::Bytes(bytes) => serializer.collect_map([(BYTES, BASE64.encode(&**bytes))]),
            Value::Array(_) | Value::Object(_) if self.1 == MAX_LEVELS => {
                serializer.collect_map([(
                    NESTED,
                    serde_json::to_string(&Tagged(self.0, 0)).map_err(S::Error::custom)?,
                )])
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(below)),
            Value::Object(fields) => match tag(fields) {
                Some((name, value)) => serializer.collect_map([(OBJECT, (name, below(value)))]),
                None => {
                    serializer.collect_map(fields.iter().map(|(name, value)| (name, below(value))))
                }
            },
            scalar => scalar.serialize(serializer),
        }
    }
}

fn tag(fields: &Object) -> Option<(&str, &Value)> {
    fields
        .iter()
        .next()
        .filter(|(name, _)| fields.len() == 1 && [BYTES, OBJECT, NESTED].contains(name))
}

fn untagged_fields<'a, Fields: FromIterator<(Arc<str>, Value)>>(
    fields: impl IntoIterator<Item = (&'a str, &'a Value)>,
) -> Option<Fields> {
    fields.into_iter().map(|(name, value)| Some((name.into(), untagged(value)?))).collect()
}

fn untagged(value: &Value) -> Option<Value> {
    match value {
        Value::Array(items) => {
            items.iter().map(untagged).collect::<Option<Vec<_>>>().map(Value::from)
        }
        Value::Object(fields) => match tag(fields) {
            None => untagged_fields::<Object>(fields.iter()).map(Value::from),
            Some((BYTES, text)) => BASE64.decode(text.as_str()?).ok().map(Value::bytes),
            Some((NESTED, text)) => untagged(&serde_json::from_str(text.as_str()?).ok()?),
            Some((_, pair)) => match pair.as_array()? {
                [name, value] => {
                    untagged_fields::<Object>([(name.as_str()?, value)]).map(Value::from)
                }
                _ => None,
            },
        },
        scalar => Some(scalar.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn round_trip(value: Value, room: u64) -> Values {
        let text = serde_json::to_string(&Packed::new([("v", &value)].into_iter(), room)).unwrap();
        serde_json::from_str::<Packed>(&text).unwrap().into()
    }

    #[test]
    fn values_read_back_exactly() {
        let wrap = |name: &str, inner| Value::from(Object::from_iter([(name, inner)]));
        let values = [
            json!([u64::MAX, i64::MIN, 9_007_199_254_740_993_u64, 1.0, 0.1, 5e-324, null, "a\n\0"])
                .into(),
            Value::bytes([0, 255, 10]),
            json!({"$bytes": "AAAA"}).into(),
            json!({"$object": ["a", 1]}).into(),
            json!({"$nested": "1", "other": {}}).into(),
            (0..250).fold(Value::bytes([1]), |inner, _| wrap("$bytes", inner)),
            (0..250).fold(Value::Null, |inner, _| vec![inner].into()),
        ];
        for value in values {
            assert_eq!(round_trip(value.clone(), 1 << 20).kept.get("v"), Some(&value));
        }
    }

    #[test]
    fn a_large_value_is_summed_up() {
        let values = round_trip("é".repeat(500).into(), 100);
        assert!(values.kept.is_empty());
        assert_eq!(values.too_large[0].summary, format!("1000 bytes of text: {}…", "é".repeat(60)));
    }
}
