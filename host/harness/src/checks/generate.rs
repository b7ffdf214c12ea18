//! Generates seeded inputs from schemas.

use std::sync::Arc;

use fastrand::Rng;
use planhost::{Port, Value};
use planhost_plan::schema::keywords;
use serde_json::{Value as Json, json};

use super::pattern;
use super::schema::{branches, flatten, item, requires, types};
use crate::notation::{self, Table};

/// The origin, the file and the directory that generated text names, and that generated calls are given.
pub const ORIGIN: &str = "https://example.test";
pub const FILE: &str = "sample.txt";
pub const DIR: &str = "samples";
/// The most bytes of one text, and the most values in one input.
const LONGEST: usize = 1 << 14;

/// Not every keyword is followed, so a value is drawn again until its schema takes it.
const DRAWS: usize = 40;
const DEPTH: usize = 4;
const WORDS: [&str; 4] = ["example", "Two words", "a", "one, two"];
const ODD_TEXTS: [&str; 14] = [
    "",
    " ",
    "é",
    "naïve 世界 🦀",
    "a\r\nb\n",
    "\0",
    "-1",
    "%zz",
    "\"'\\{[(*",
    "..",
    "{\"a\": [1]}",
    "a,b\n1,2\n",
    "ß\u{301}",
    "0",
];
const ODD_INTEGERS: [i64; 10] =
    [0, -1, 1, 255, 65_536, i32::MAX as i64, i32::MIN as i64, 1 << 53, i64::MAX, i64::MIN];
const ODD_FLOATS: [f64; 5] = [0.5, -0.1, 1e-300, 1e300, -1e300];
/// Text by a schema's syntax or `format`, or else by a word in the input's name.
const NAMED_TEXTS: [(&[&str], &str); 9] = [
    (&["uri", "url"], "https://example.test/items?page=1"),
    (&["dir", "folder", "parent"], DIR),
    (&["path", "file"], FILE),
    (&["email"], "ada@example.test"),
    (&["date-time"], "2024-02-29T12:30:00Z"),
    (&["date"], "2024-02-29"),
    (&["uuid"], "123e4567-e89b-42d3-a456-426614174000"),
    (&["method"], "GET"),
    (&["jq"], "."),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Ordinary values, which should get past an action's own validation.
    Plain,
    /// Empty text, empty lists and zero, where the schema allows them.
    Empty,
    /// Odd text and shapes, but small numbers.
    Odd,
    /// Extreme numbers too.
    Extreme,
}

pub struct Generator {
    rng: Rng,
    pub style: Style,
    values_left: usize,
}

impl Generator {
    pub fn new(seed: u64, style: Style) -> Self {
        Self { rng: Rng::with_seed(seed), style, values_left: 0 }
    }

    /// Values for `inputs`, some kept from `known`; or the name of a required input for which none was found.
    pub fn args(&mut self, inputs: &[Port], known: &Table) -> Result<Table, Arc<str>> {
        let mut args = Table::new();
        for input in inputs {
            let value = match known.get(&*input.name) {
                Some(value) if self.style != Style::Empty && self.rng.bool() => Some(value.clone()),
                _ if !input.required && self.leaves_out() => continue,
                known => self.valid(input).or_else(|| known.cloned()),
            };
            match value {
                Some(value) => {
                    args.insert(input.name.to_string(), value);
                }
                None if input.required => return Err(input.name.clone()),
                None => {}
            }
        }
        Ok(args)
    }

    fn valid(&mut self, input: &Port) -> Option<Json> {
        let (root, style) = (input.schema.json(), self.style);
        let found = (0..DRAWS).find_map(|_| {
            self.values_left = LONGEST;
            let value = self.value(root, root, &input.name, 0);
            // The other two styles would draw much the same again.
            self.style = if style == Style::Extreme { style } else { Style::Odd };
            value.filter(|value| input.schema.admit(&mut Value::from(value.clone())).is_ok())
        });
        self.style = style;
        found
    }

    fn leaves_out(&mut self) -> bool {
        self.style == Style::Plain || self.rng.u8(..3) == 0
    }

    fn is_odd(&mut self) -> bool {
        matches!(self.style, Style::Odd | Style::Extreme) && self.rng.u8(..3) != 0
    }

    fn value(&mut self, schema: &Json, root: &Json, name: &str, depth: usize) -> Option<Json> {
        self.values_left = self.values_left.checked_sub(1).filter(|_| depth < 4 * DEPTH)?;
        let mut schema = flatten(schema, root);
        while let Some(branches) = branches(&schema, root) {
            schema = self.rng.choice(branches)?;
        }
        if let Some(values) = keywords::values(&schema) {
            return self.rng.choice(values).cloned();
        }
        let examples: Vec<_> =
            keywords::array(&schema, "examples").iter().chain(schema.get("default")).collect();
        if !examples.is_empty() && self.style != Style::Empty && !self.is_odd() {
            return self.rng.choice(examples).cloned();
        }
        let kinds = types(&schema);
        let kind = if self.style == Style::Plain {
            kinds.iter().find(|kind| **kind != "null")
        } else {
            self.rng.choice(&kinds)
        };
        Some(match kind.copied().unwrap_or("null") {
            "string" => self.text(&schema, name)?.into(),
            "integer" => self.integer(&schema),
            "number" => self.number(&schema),
            "boolean" => self.rng.bool().into(),
            "array" => self.array(&schema, root, name, depth)?.into(),
            "object" => self.object(&schema, root, depth)?.into(),
            _ => Json::Null,
        })
    }

    fn text(&mut self, schema: &Table, name: &str) -> Option<String> {
        let keyword = |key| schema.get(key).and_then(Json::as_str);
        if keywords::is_base64(schema) {
            let length = self.length(schema, "", 40)?;
            return Some(notation::to_base64(
                &(0..length).map(|_| self.rng.u8(..)).collect::<Vec<_>>(),
            ));
        }
        if let Some(pattern) = keyword("pattern") {
            return pattern::matching(pattern, LONGEST, &mut self.rng);
        }
        let hint = keyword("x-planhost-syntax").or(keyword("format")).unwrap_or(name);
        let named = NAMED_TEXTS.iter().find(|(words, _)| {
            words.iter().any(|word| hint.split('_').any(|part| part.trim_end_matches('s') == *word))
        });
        let text = match (self.style, named) {
            (Style::Empty, _) => String::new(),
            (Style::Extreme, _) if self.rng.u8(..12) == 0 => "xé".repeat(150),
            _ if self.is_odd() => self.rng.choice(ODD_TEXTS)?.into(),
            (_, Some((_, text))) => (*text).into(),
            (Style::Plain, None) => WORDS[0].into(),
            (_, None) => self.rng.choice(WORDS)?.into(),
        };
        let (least, most) = bounds(schema, "Length")?;
        let length = text.chars().count().max(least).min(most);
        Some(text.chars().chain(std::iter::repeat('a')).take(length).collect())
    }

    fn integer(&mut self, schema: &Table) -> Json {
        let bound = |key| {
            schema.get(key).and_then(|bound: &Json| {
                bound.as_number()?.as_i128().or(Some(bound.as_f64()? as i128))
            })
        };
        let least =
            bound("exclusiveMinimum").map(|bound| bound.saturating_add(1)).max(bound("minimum"));
        let most = bound("exclusiveMaximum")
            .map(|bound| bound.saturating_sub(1))
            .into_iter()
            .chain(bound("maximum"))
            .min();
        let wanted = match self.style {
            Style::Plain => 2,
            Style::Empty => 0,
            Style::Extreme if self.rng.bool() => self.rng.choice(ODD_INTEGERS).unwrap_or_default(),
            _ => self.rng.i64(-2..10),
        };
        let number =
            i128::from(wanted).max(least.unwrap_or(i128::MIN)).min(most.unwrap_or(i128::MAX));
        let step = bound("multipleOf").filter(|step| *step > 0).unwrap_or(1);
        let number = number.saturating_add((step - number.rem_euclid(step)) % step);
        serde_json::Number::from_i128(number).map_or(Json::Null, Json::from)
    }

    fn number(&mut self, schema: &Table) -> Json {
        if !self.is_odd() {
            return self.integer(schema);
        }
        let bound = |keys: [&str; 2]| keys.iter().find_map(|key| schema.get(*key)?.as_f64());
        match (bound(["minimum", "exclusiveMinimum"]), bound(["maximum", "exclusiveMaximum"])) {
            (Some(least), Some(most)) => json!(least + (most - least) * self.rng.f64()),
            _ if self.style == Style::Extreme => json!(self.rng.choice(ODD_FLOATS)),
            _ => json!(self.rng.f64() * 10.0),
        }
    }

    /// A length within `minOF` and `maxOF`, at most `usual` more than it must be.
    fn length(&mut self, schema: &Table, of: &str, usual: usize) -> Option<usize> {
        let (least, most) = bounds(schema, of)?;
        let wanted = match self.style {
            Style::Plain => usual.min(2),
            Style::Empty => 0,
            _ => self.rng.usize(..=usual),
        };
        Some(wanted.max(least).min(most))
    }

    fn array(
        &mut self,
        schema: &Table,
        root: &Json,
        name: &str,
        depth: usize,
    ) -> Option<Vec<Json>> {
        let prefix = keywords::items(schema).0;
        let length = self.length(schema, "Items", DEPTH.saturating_sub(depth))?.max(prefix.len());
        let possible =
            (0..length).map(|index| item(schema, index)).take_while(|item| **item != false);
        possible.map(|item| self.value(item, root, name, depth + 1)).collect()
    }

    fn object(&mut self, schema: &Table, root: &Json, depth: usize) -> Option<Table> {
        let mut object = Table::new();
        for (name, field) in keywords::properties(schema) {
            if requires(schema, name) || (depth < DEPTH && !self.leaves_out()) {
                object.insert(name.into(), self.value(field, root, name, depth + 1)?);
            }
        }
        let extra = schema.get("additionalProperties").unwrap_or(&Json::Bool(true));
        let mut names: Vec<_> = keywords::required(schema).map(String::from).collect();
        if *extra != false && !schema.contains_key("properties") {
            for _ in 0..self.length(schema, "Properties", DEPTH.saturating_sub(depth + 1))? {
                names.push(self.text(
                    &flatten(schema.get("propertyNames").unwrap_or(&Json::Null), root),
                    "",
                )?);
            }
        }
        for name in names {
            if !object.contains_key(&name) {
                object.insert(name.clone(), self.value(extra, root, &name, depth + 1)?);
            }
        }
        Some(object)
    }
}

/// `minOF` and `maxOF`, unless the least is more than is ever generated.
fn bounds(schema: &Table, of: &str) -> Option<(usize, usize)> {
    let bound = |end| usize::try_from(schema.get(&format!("{end}{of}"))?.as_u64()?).ok();
    Some((bound("min").unwrap_or(0), bound("max").unwrap_or(usize::MAX)))
        .filter(|(least, _)| *least <= LONGEST)
}

#[cfg(test)]
mod tests {
    use planhost::Schema;

    use super::*;

    fn generate(schema: &Json, seed: u64, style: Style) -> Result<Table, Arc<str>> {
        Generator::new(seed, style)
            .args(&[Port::new("it", Schema::new(schema.clone()).unwrap())], &Table::new())
    }

    #[test]
    fn finds_values_for_demanding_schemas_and_the_same_for_one_seed() {
        for schema in [
            json!({"type": "string", "pattern": "^[A-Z]{2}-\\d{3,5}(\\.\\w+)?$"}),
            json!({"type": "string", "minLength": 20, "maxLength": 21}),
            json!({"type": "string", "contentEncoding": "base64"}),
            json!({"type": "integer", "exclusiveMinimum": 1000, "multipleOf": 7}),
            json!({"type": "integer", "minimum": u64::MAX}),
            json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}),
            json!({"type": "array", "items": {"type": "integer"}, "minItems": 3, "uniqueItems": true}),
            json!({"type": "array", "prefixItems": [{"const": 1}], "items": false}),
            json!({"allOf": [{"type": "object", "required": ["a"]}, {"properties": {"a": {"enum": [null]}}}]}),
            json!({"oneOf": [{"type": "null"}, {"type": "object", "required": ["next"], "properties": {"next": {"$ref": "#"}}}]}),
        ] {
            for (seed, style) in (0..16)
                .zip([Style::Plain, Style::Empty, Style::Odd, Style::Extreme].into_iter().cycle())
            {
                let args = generate(&schema, seed, style)
                    .unwrap_or_else(|_| panic!("nothing for {schema}, seed {seed}"));
                assert_eq!(Ok(args), generate(&schema, seed, style));
            }
        }
    }

    #[test]
    fn gives_up_on_schemas_that_nothing_small_fits() {
        for schema in [
            json!({"type": "array", "minItems": 1_000_000_000}),
            json!({"type": "integer", "minimum": 2, "maximum": 1}),
            json!({"type": "object", "required": ["a"], "properties": {"a": {"$ref": "#"}}}),
        ] {
            assert_eq!(generate(&schema, 0, Style::Extreme), Err("it".into()));
        }
    }
}
