//! Refuses schemas that would refer outside themselves, or cost too much.

use foldhash::{HashMap, HashSet};
use serde_json::Value as Json;

use super::SchemaError;
use super::keywords::{self, is_base64};
use super::walk::{self, AppliesTo};
use crate::text::Quoted;

const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 64;
const MAX_PATTERNS: usize = 256;
/// How many subschemas may apply to one and the same value.
const MAX_FAN_OUT: usize = 10_000;

fn refuse<T>(reason: impl Into<String>) -> Result<T, SchemaError> {
    Err(SchemaError(reason.into()))
}

/// Bounds the document itself, so that whatever walks it next may recurse, and counts its values.
pub(super) fn size(schema: &Json) -> Result<usize, SchemaError> {
    let mut pending = vec![(schema, 1)];
    let mut count = 0;
    while let Some((node, depth)) = pending.pop() {
        match node {
            Json::Array(items) => pending.extend(items.iter().map(|item| (item, depth + 1))),
            Json::Object(fields) => pending.extend(fields.values().map(|field| (field, depth + 1))),
            _ => {}
        }
        count += 1;
        if count > MAX_NODES {
            return refuse(format!("the schema holds more than {MAX_NODES} values"));
        }
        if depth > MAX_DEPTH {
            return refuse(format!("the schema nests deeper than {MAX_DEPTH} levels"));
        }
    }
    Ok(count)
}

/// What a valid schema holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Stats {
    pub patterns: usize,
    pub mentions_bytes: bool,
}

/// Follows every reference.
pub(super) fn references(root: &Json) -> Result<Stats, SchemaError> {
    let mut fan_out = FanOut { root, known: HashMap::default() };
    let mut seen = HashSet::default();
    let mut pending = vec![root];
    let (mut stats, mut has_reference, mut has_inner_id) = (Stats::default(), false, false);
    while let Some(schema) = pending.pop() {
        let Some(keywords) = schema.as_object().filter(|_| seen.insert(std::ptr::from_ref(schema)))
        else {
            continue;
        };
        if let Some(dynamic) =
            ["$dynamicRef", "$recursiveRef"].into_iter().find(|key| keywords.contains_key(*key))
        {
            return refuse(format!("`{dynamic}` is not supported; use `$ref`"));
        }
        if let Some(reference) = keywords.get("$ref").and_then(Json::as_str) {
            pending.push(resolve(root, reference)?);
            has_reference = true;
        }
        has_inner_id |=
            !std::ptr::eq(schema, root) && ["$id", "id"].iter().any(|key| schema[key].is_string());
        stats.mentions_bytes |= is_base64(keywords);
        stats.patterns += usize::from(keywords.contains_key("pattern"));
        stats.patterns += schema["patternProperties"].as_object().map_or(0, serde_json::Map::len);
        fan_out.measure(schema, 0)?;
        pending.extend(walk::children(schema).into_iter().map(|(_, child)| child));
    }
    if has_reference && has_inner_id {
        return refuse("a schema that uses `$ref` may have an `$id` only at its top");
    }
    if stats.patterns > MAX_PATTERNS {
        return refuse(format!("the schema has more than {MAX_PATTERNS} patterns"));
    }
    Ok(stats)
}

fn resolve<'a>(root: &'a Json, reference: &str) -> Result<&'a Json, SchemaError> {
    walk::resolve(root, reference).ok_or_else(|| {
        let fault = if reference.starts_with('#') {
            "names nothing"
        } else {
            "is remote; a schema must be self-contained"
        };
        SchemaError(format!("the `$ref` {} {fault}", Quoted(reference)))
    })
}

struct FanOut<'a> {
    root: &'a Json,
    /// The number of subschemas that apply and their longest chain; `None` while being measured.
    known: HashMap<*const Json, Option<(usize, usize)>>,
}

impl FanOut<'_> {
    fn measure(&mut self, schema: &Json, depth: usize) -> Result<(usize, usize), SchemaError> {
        let too_long =
            || refuse(format!("the schema chains more than {MAX_DEPTH} `$ref`s and subschemas"));
        match self.known.get(&std::ptr::from_ref(schema)) {
            Some(Some(measured)) => return Ok(*measured),
            Some(None) => {
                return refuse("the schema has a `$ref` cycle that never reaches into the value");
            }
            None if depth > MAX_DEPTH => return too_long(),
            None => self.known.insert(schema, None),
        };
        let inline = walk::children(schema)
            .into_iter()
            .filter(|(applies_to, _)| *applies_to == AppliesTo::Itself);
        let (mut count, mut chain) = (1, 0);
        let target = schema.as_object().and_then(|own| keywords::reference(own, self.root));
        for child in inline.map(|(_, child)| child).chain(target) {
            let (child_count, child_chain) = self.measure(child, depth + 1)?;
            (count, chain) = (count + child_count, chain.max(child_chain + 1));
        }
        if count > MAX_FAN_OUT {
            return refuse(format!(
                "the schema's `$ref`s fan out to more than {MAX_FAN_OUT} subschemas for one value"
            ));
        }
        if chain > MAX_DEPTH {
            return too_long();
        }
        self.known.insert(schema, Some((count, chain)));
        Ok((count, chain))
    }
}
