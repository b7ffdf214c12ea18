//! Whether a port's new schema can stand in for its old one.

use std::collections::HashMap;
use std::fmt;

use planhost::{Schema, Value};
use planhost_plan::schema::keywords;
use serde_json::Value as Json;

use super::schema::{branches, flatten, item, requires, types};
use crate::notation::Table;

/// An input must still take all that it took; an output must give nothing that it did not.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Input,
    Output,
}

/// Keywords that constrain one type, by how a stricter value compares with a looser one.
const FLOORS: [(&str, &str); 5] = [
    ("minimum", "number"),
    ("exclusiveMinimum", "number"),
    ("minLength", "string"),
    ("minItems", "array"),
    ("minProperties", "object"),
];
const CEILINGS: [(&str, &str); 5] = [
    ("maximum", "number"),
    ("exclusiveMaximum", "number"),
    ("maxLength", "string"),
    ("maxItems", "array"),
    ("maxProperties", "object"),
];
const OPAQUE: [(&str, &str); 4] = [
    ("pattern", "string"),
    ("contentEncoding", "string"),
    ("multipleOf", "number"),
    ("uniqueItems", "array"),
];

/// Why plans could break, if they could. Where that cannot be told, they could.
pub fn breakage(side: Side, old: &Json, new: &Json) -> Option<String> {
    if old == new {
        return None;
    }
    let (given, taken) = if side == Side::Input { (old, new) } else { (new, old) };
    Comparison { side, given_root: given, taken_root: taken, known: HashMap::new() }
        .fits(given, taken)
        .err()
}

/// Whether every value that is given is also taken.
struct Comparison<'a> {
    side: Side,
    given_root: &'a Json,
    taken_root: &'a Json,
    /// A pair counts as fitting while it is being compared, which ends the walk of a recursive type.
    known: HashMap<(String, String), Fit>,
}

type Fit = Result<(), String>;

impl Comparison<'_> {
    fn fits(&mut self, given: &Json, taken: &Json) -> Fit {
        let pair = (given.to_string(), taken.to_string());
        if let Some(known) = self.known.get(&pair) {
            return known.clone();
        }
        self.known.insert(pair.clone(), Ok(()));
        let fit =
            self.flat_fits(&flatten(given, self.given_root), &flatten(taken, self.taken_root));
        self.known.insert(pair, fit.clone());
        fit
    }

    fn flat_fits(&mut self, given: &Table, taken: &Table) -> Fit {
        if let Some(values) = keywords::values(given) {
            let extra_value = values.iter().find(|value| !self.takes(taken, value));
            return extra_value.map_or(Ok(()), |value| Err(self.extra_value(value)));
        }
        if let Some(branches) = branches(given, self.given_root) {
            return branches.iter().try_for_each(|given| self.flat_fits(given, taken));
        }
        types(given).into_iter().try_for_each(|kind| self.kind_fits(kind, given, taken))
    }

    fn kind_fits(&mut self, kind: &str, given: &Table, taken: &Table) -> Fit {
        if let Some(branches) = branches(taken, self.taken_root) {
            let fits = branches.iter().map(|taken| self.kind_fits(kind, given, taken));
            return fits.reduce(|first, next| next.or(first)).unwrap_or(Ok(()));
        }
        let family = if kind == "integer" { "number" } else { kind };
        if !types(taken).iter().any(|taken| [kind, family].contains(taken))
            || keywords::values(taken).is_some()
        {
            return Err(self.extra_value(format_args!("any {kind}")));
        }
        let number = |schema: &Table, keyword: &str| schema.get(keyword).and_then(Json::as_f64);
        let floors =
            FLOORS.iter().filter(|(keyword, _)| number(given, keyword) < number(taken, keyword));
        let ceilings = CEILINGS.iter().filter(|(keyword, _)| {
            number(taken, keyword)
                .is_some_and(|ceiling| number(given, keyword).is_none_or(|given| given > ceiling))
        });
        let opaque = OPAQUE.iter().filter(|(keyword, _)| {
            taken.get(*keyword).is_some_and(|rule| given.get(*keyword) != Some(rule))
        });
        if let Some((keyword, _)) =
            floors.chain(ceilings).chain(opaque).find(|(_, of)| *of == family)
        {
            return Err(format!("its `{keyword}` changed"));
        }
        match kind {
            "string"
                if given.contains_key("contentEncoding")
                    && !taken.contains_key("contentEncoding")
                    && taken.contains_key("type") =>
            {
                Err(self.extra_value("bytes"))
            }
            "array" => {
                self.elements_fit(given, taken).map_err(|cause| format!("in an element, {cause}"))
            }
            "object" => self.fields_fit(given, taken),
            _ => Ok(()),
        }
    }

    fn elements_fit(&mut self, given: &Table, taken: &Table) -> Fit {
        let fixed = |schema: &Table| keywords::items(schema).0.len();
        (0..=fixed(given).max(fixed(taken)))
            .try_for_each(|index| self.fits(item(given, index), item(taken, index)))
    }

    fn fields_fit(&mut self, given: &Table, taken: &Table) -> Fit {
        let field = |schema, name| {
            keywords::properties(schema).find(|(key, _)| *key == name).map(|(_, field)| field)
        };
        for (name, _) in keywords::properties(taken).chain(keywords::properties(given)) {
            let extra = taken.get("additionalProperties");
            match (self.side, field(given, name), field(taken, name)) {
                (Side::Output, None, _) => return Err(format!("field `{name}` was removed")),
                (Side::Input, _, None) if extra == Some(&Json::Bool(false)) => {
                    return Err(format!("field `{name}` was removed"));
                }
                (_, Some(given), Some(taken)) => self
                    .fits(given, taken)
                    .map_err(|cause| format!("in field `{name}`, {cause}"))?,
                _ => {}
            }
        }
        if let Some(name) = keywords::required(taken).find(|name| !requires(given, name)) {
            return Err(format!(
                "field `{name}` became {}",
                if self.side == Side::Input { "required" } else { "optional" }
            ));
        }
        match (given.get("additionalProperties"), taken.get("additionalProperties")) {
            (given, Some(taken @ Json::Object(_))) => self
                .fits(given.unwrap_or(&Json::Bool(true)), taken)
                .map_err(|cause| format!("in an entry, {cause}")),
            _ => Ok(()),
        }
    }

    fn takes(&self, taken: &Table, value: &Json) -> bool {
        let mut taken = taken.clone();
        taken.extend(self.taken_root.get("$defs").map(|defs| ("$defs".into(), defs.clone())));
        Schema::new(taken.into())
            .is_ok_and(|schema| schema.admit(&mut Value::from(value.clone())).is_ok())
    }

    fn extra_value(&self, what: impl fmt::Display) -> String {
        match self.side {
            Side::Input => format!("it no longer takes {what}"),
            Side::Output => format!("it may now be {what}"),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Input { "input" } else { "output" })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_input_may_widen_and_an_output_may_narrow() {
        let of = |kind: &str| json!({"type": kind});
        let tree = |kind: &str| json!({"type": "object", "properties": {"v": of(kind), "kids": {"type": "array", "items": {"$ref": "#"}}}});
        for (narrow, wide) in [
            (of("integer"), of("number")),
            (of("string"), json!({})),
            (of("string"), json!({"type": ["string", "null"]})),
            (of("string"), json!({"anyOf": [of("null"), of("string")]})),
            (json!({"enum": ["a"]}), json!({"enum": ["a", "b"]})),
            (json!({"enum": ["a"]}), of("string")),
            (json!({"type": "integer", "minimum": 1}), json!({"type": "integer", "minimum": 0})),
            (json!({"type": "string", "maxLength": 3}), of("string")),
            (json!({"type": "string", "pattern": "^a"}), of("string")),
            (json!({"type": "array", "items": of("integer")}), of("array")),
            (json!({"type": "object", "required": ["a"]}), of("object")),
            (
                json!({"type": "object", "additionalProperties": of("integer")}),
                json!({"type": "object", "additionalProperties": of("number")}),
            ),
            (
                json!({"$ref": "#/$defs/a", "$defs": {"a": of("integer")}}),
                json!({"$ref": "#/$defs/a", "$defs": {"a": of("number")}}),
            ),
            (tree("integer"), tree("number")),
        ] {
            assert_eq!(breakage(Side::Input, &narrow, &wide), None, "{narrow} to {wide}");
            assert_eq!(breakage(Side::Output, &wide, &narrow), None, "{wide} to {narrow}");
            assert!(breakage(Side::Input, &wide, &narrow).is_some(), "{wide} to {narrow}");
            assert!(breakage(Side::Output, &narrow, &wide).is_some(), "{narrow} to {wide}");
        }
    }

    #[test]
    fn an_output_may_gain_a_field_or_new_words_and_may_not_lose_a_field() {
        let old = json!({"type": "object", "description": "Old.", "properties": {"a": {}}, "additionalProperties": false});
        let new =
            json!({"type": "object", "description": "New.", "properties": {"a": {}, "b": {}}});
        assert_eq!(breakage(Side::Output, &old, &new), None);
        assert_eq!(breakage(Side::Output, &new, &old).unwrap(), "field `b` was removed");
    }

    #[test]
    fn text_and_bytes_do_not_replace_each_other() {
        let (text, bytes) =
            (json!({"type": "string"}), json!({"type": "string", "contentEncoding": "base64"}));
        assert!(breakage(Side::Output, &text, &bytes).is_some());
        assert!(breakage(Side::Output, &bytes, &text).is_some());
    }
}
