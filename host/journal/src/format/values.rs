//! Values as the journal keeps them: exactly, or not at all.

use std::sync::Arc;

use indexmap::IndexMap;
use planhost_plan::call::exact::Exact;
use planhost_plan::call::size;
use planhost_plan::text::shorten;
use planhost_plan::{Object, Port, Value};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::digest::digest;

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
    /// For an output that may be made again: tells whether it has come out the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

impl TooLarge {
    /// Whether `value` is the one that this stands for. Without a digest, only the summary can tell.
    pub fn matches(&self, value: &Value) -> bool {
        match &self.digest {
            Some(known) => *known == digest(value),
            None => self.summary == summary(value),
        }
    }
}

/// The stored form of [`Values`].
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Packed {
    kept: Kept,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    too_large: Vec<TooLarge>,
}

/// Stored as an object. One is made for every call, so it is no hash map.
#[derive(Default)]
struct Kept(SmallVec<[(Arc<str>, Exact); 2]>);

impl Serialize for Kept {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl<'de> Deserialize<'de> for Kept {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(IndexMap::<Arc<str>, Exact>::deserialize(deserializer)?.into_iter().collect()))
    }
}

impl Packed {
    /// Keeps each value that still fits in `room` bytes, and with `digests` a digest of each other.
    pub fn new<'a>(
        values: impl Iterator<Item = (impl Into<Arc<str>>, &'a Value)>,
        mut room: u64,
        digests: bool,
    ) -> Self {
        let mut packed = Self::default();
        for (name, value) in values {
            if let Ok(bytes) = size::of([value], room) {
                room -= bytes;
                packed.kept.0.push((name.into(), Exact(value.clone())));
            } else {
                let (summary, digest) = (summary(value), digests.then(|| digest(value)));
                packed.too_large.push(TooLarge { name: name.into(), summary, digest });
            }
        }
        packed
    }

    pub fn is_whole(&self) -> bool {
        self.too_large.is_empty()
    }

    pub fn of_slots(ports: &[Port], slots: &[Option<Value>], room: u64, digests: bool) -> Self {
        let slots = ports.iter().zip(slots);
        let values = slots.filter_map(|(port, slot)| Some((port.name.clone(), slot.as_ref()?)));
        Self::new(values, room, digests)
    }
}

impl From<Packed> for Values {
    fn from(Packed { kept, too_large }: Packed) -> Self {
        Self { kept: kept.0.into_iter().map(|(name, value)| (name, value.0)).collect(), too_large }
    }
}

fn summary(value: &Value) -> String {
    match value {
        Value::Text(text) => {
            format!("{} bytes of text: {}", text.len(), shorten(text, PREVIEW_BYTES))
        }
        Value::Bytes(bytes) => format!("{} bytes", bytes.len()),
        Value::Array(items) => format!("an array of {} elements", items.len()),
        Value::Object(fields) => format!("an object of {} fields", fields.len()),
        scalar => scalar.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn round_trip(value: &Value, room: u64) -> Values {
        let packed = Packed::new([("v", value)].into_iter(), room, true);
        serde_json::from_str::<Packed>(&serde_json::to_string(&packed).unwrap()).unwrap().into()
    }

    #[test]
    fn a_large_value_is_summed_up() {
        let values = round_trip(&"é".repeat(500).into(), 100);
        assert!(values.kept.is_empty());
        assert_eq!(values.too_large[0].summary, format!("1000 bytes of text: {}…", "é".repeat(60)));
    }

    #[test]
    fn a_digest_tells_values_of_one_summary_apart() {
        let values = [json!(["ab", ""]), json!(["a", "b"]), json!([1, "b"]), json!(["1", "b"])];
        let values = values.map(Value::from);
        for value in &values {
            let unkept = round_trip(value, 1).too_large.remove(0);
            assert_eq!(
                values.iter().filter(|other| unkept.matches(other)).collect::<Vec<_>>(),
                [value]
            );
        }
    }
}
