//! Tells the names of an object's fields from keys that are data, such as ids, addresses and people.
//!
//! A name that is taken for data only goes unchecked, while data that is taken for a name is written
//! to the file. So where an object may be a lookup table, only keys made of common words are kept.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem::discriminant;
use std::sync::LazyLock;

use planhost::{Object, Value};

const MAX_NAME_BYTES: usize = 48;
/// An object with more keys is a table, whatever they look like.
const MAX_FIELDS: usize = 256;

/// Words that the names of fields are made of, in the singular.
static COMMON_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("words.txt").split_whitespace().collect());

/// The values that each key had, over all the objects at one place in the examples.
type ByKey<'a> = BTreeMap<&'a str, Vec<&'a Value>>;

pub struct Keys<'a> {
    /// Every short text that occurs as a value. A key that does too is likely to be data.
    texts: HashSet<&'a str>,
}

impl<'a> Keys<'a> {
    pub fn new(values: impl Iterator<Item = &'a Value>) -> Self {
        let (mut texts, mut unvisited) = (HashSet::new(), values.collect::<Vec<_>>());
        while let Some(value) = unvisited.pop() {
            match value {
                Value::Text(text) if text.len() <= MAX_NAME_BYTES => {
                    texts.insert(text.as_str());
                }
                Value::Array(items) => unvisited.extend(items.iter()),
                Value::Object(fields) => unvisited.extend(fields.iter().map(|(_, field)| field)),
                _ => {}
            }
        }
        Self { texts }
    }

    pub fn names_of_fields<'k>(
        &self,
        by_key: &ByKey<'k>,
        objects: &[&Object],
    ) -> BTreeSet<&'k str> {
        if by_key.len() > MAX_FIELDS {
            return BTreeSet::new();
        }
        let mut keys: BTreeSet<&str> = by_key.keys().copied().collect();
        if !keys.iter().all(|key| looks_like_name(key)) || may_be_table(by_key, objects) {
            keys.retain(|key| is_common(key));
        } else {
            keys.retain(|key| is_common(key) || !self.texts.contains(key));
        }
        keys
    }
}

fn may_be_table(by_key: &ByKey<'_>, objects: &[&Object]) -> bool {
    let values = || by_key.values().flatten().filter(|value| !matches!(value, Value::Null));
    let first = values().next();
    if let Some(Value::Object(first)) = first
        && values().all(|value| value.as_object().is_some_and(|other| share_a_key(first, other)))
    {
        return true;
    }
    let are_of_one_kind = first
        .is_none_or(|first| values().all(|value| discriminant(*value) == discriminant(*first)));
    let filled = objects.iter().filter(|object| !object.is_empty()).count();
    let no_key_is_in_all = by_key.values().all(|values| values.len() < filled);
    let end_in_common_word =
        by_key.keys().filter(|key| words(key).last().is_some_and(|last| is_common_word(last)));
    (are_of_one_kind || no_key_is_in_all) && end_in_common_word.count() * 2 <= by_key.len()
}

fn share_a_key(one: &Object, other: &Object) -> bool {
    one.iter().any(|(key, _)| other.get(key).is_some())
}

/// Whether a programmer could have chosen it: a few words, and at most one short number.
fn looks_like_name(key: &str) -> bool {
    let name = key.trim_start_matches(['@', '$', '_']);
    let is_plain = key.len() <= MAX_NAME_BYTES
        && name.starts_with(|first: char| first.is_alphabetic())
        && name.chars().all(|it| it.is_alphanumeric() || it == '_' || it == '-');
    let numbers: Vec<&str> =
        name.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
    let is_numbered =
        name.rsplit_once(['-', '_']).is_some_and(|(_, end)| end.parse::<u64>().is_ok());
    let is_hexadecimal = name.len() >= 8 && name.chars().all(|it| it.is_ascii_hexdigit());
    // A random id falls into many short words, where its case changes.
    let words = words(name);
    let odd_words = words.iter().filter(|word| word.len() <= 3 && !is_common_word(word)).count();
    is_plain
        && matches!(numbers[..], [] | [_])
        && numbers.iter().all(|number| number.len() <= 3)
        && !is_numbered
        && !is_hexadecimal
        && odd_words <= 2
}

fn is_common(key: &str) -> bool {
    looks_like_name(key) && words(key).iter().all(|word| is_common_word(word))
}

fn is_common_word(word: &str) -> bool {
    let singulars = [
        Some(word.to_owned()),
        word.strip_suffix('s').map(str::to_owned),
        word.strip_suffix("es").map(str::to_owned),
        word.strip_suffix("ies").map(|stem| format!("{stem}y")),
    ];
    singulars.iter().flatten().any(|word| COMMON_WORDS.contains(word.as_str()))
}

/// In lower case, from `snake_case`, `kebab-case` or `camelCase`.
fn words(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lowercase = false;
    for character in key.chars() {
        if !character.is_alphanumeric() || character.is_uppercase() && after_lowercase {
            spaced.push(' ');
        }
        if character.is_alphanumeric() {
            spaced.extend(character.to_lowercase());
        }
        after_lowercase = character.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
