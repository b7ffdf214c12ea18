//! Full validation, through `jsonschema`.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, ValidationError};
use serde_json::Value as Json;

use super::instance::{Budget, Metered, Values, weight};
use super::{SchemaError, vet};
use crate::Value;
use crate::text::{Clipped, Preview};

/// How often a schema may go over a value to judge it, and to explain a refusal.
const PASSES_TO_JUDGE: usize = 1024;
const PASSES_TO_EXPLAIN: usize = 8;
/// What even the smallest value may cost.
const BASE_BUDGET: usize = 100_000;
/// The memory of compiled patterns.
const MAX_PATTERN_BYTES: usize = 4 << 20;
const MAX_BYTES_OF_ALL_PATTERNS: usize = 32 << 20;

pub(super) struct Validator {
    compiled: jsonschema::Validator<Values>,
    pub stats: vet::Stats,
}

impl Validator {
    pub fn compile(schema: &Json) -> Result<Self, SchemaError> {
        vet::size(schema)?;
        let stats = vet::references(schema)?;
        let pattern_bytes =
            MAX_PATTERN_BYTES.min(MAX_BYTES_OF_ALL_PATTERNS / stats.patterns.max(1));
        let options = || {
            jsonschema::options_for::<Values>()
                .offline()
                .with_pattern_options(PatternOptions::regex().size_limit(pattern_bytes))
                .should_validate_formats(false)
                .without_content_encoding_support("base64")
                .without_content_media_type_support("application/json")
        };
        // A port cut from an older schema no longer says which draft it follows.
        let older = || {
            [Draft::Draft7, Draft::Draft4]
                .into_iter()
                .find_map(|draft| options().with_draft(draft).build(schema).ok())
        };
        let compiled =
            options().build(schema).or_else(|error| older().ok_or_else(|| unsound(&error)))?;
        Ok(Self { compiled, stats })
    }

    pub fn validate(&self, value: &Value) -> Result<(), SchemaError> {
        let weight = weight(value);
        let budget_of =
            |passes: usize| Budget::new(weight.saturating_mul(passes).saturating_add(BASE_BUDGET));
        let budget = budget_of(PASSES_TO_JUDGE);
        let valid = self.compiled.is_valid(Metered(value, &budget));
        if budget.is_spent() {
            return Err(SchemaError(
                "the schema takes too much work to validate this value".into(),
            ));
        }
        if valid {
            return Ok(());
        }
        let budget = budget_of(PASSES_TO_EXPLAIN);
        Err(match self.compiled.validate(Metered(value, &budget)) {
            Err(error) if !budget.is_spent() => explain(&error),
            _ => SchemaError(format!("{} does not fit the schema", Preview(value))),
        })
    }
}

fn unsound(error: &ValidationError<'_>) -> SchemaError {
    match (error.kind(), error.instance().as_str()) {
        (ValidationErrorKind::Format { format }, Some(pattern)) if format == "regex" => {
            SchemaError(format!(
                "the pattern \"{}\" is malformed, too large, or needs look-around or back-references",
                Clipped(pattern, 60)
            ))
        }
        _ => SchemaError(format!("not a JSON Schema: {}", explain(error))),
    }
}

fn explain(error: &ValidationError<'_>) -> SchemaError {
    let subject = match &**error.instance() {
        Json::Array(_) => "the array".into(),
        Json::Object(_) => "the object".into(),
        scalar => Preview(&scalar.clone().into()).to_string(),
    };
    SchemaError::at(
        error.instance_path().as_str(),
        Clipped(&error.masked_with(subject).to_string(), 240),
    )
}
