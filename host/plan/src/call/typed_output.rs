//! An output whose type the caller states, as a JSON Schema in the input `schema`.

use super::failure::{Failure, code};
use crate::{ActionDef, Port, Schema, SchemaError, Value};

/// Names the output that the input [`INPUT`] describes.
const ANNOTATION: &str = "schema_for";
const INPUT: &str = "schema";

/// A schema with none of these allows everything, which is not what `{"name": "string"}` means.
const TYPING_KEYWORDS: [&str; 12] = [
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "prefixItems",
    "enum",
    "const",
    "$ref",
    "allOf",
    "anyOf",
    "oneOf",
];

/// The ports of an action that has the annotation `schema_for`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TypedOutput {
    /// The index of the input that takes the schema.
    pub input: usize,
    /// The index of the output that must fit it.
    pub output: usize,
}

impl TypedOutput {
    /// `None` without the annotation, or without one of the two ports.
    pub fn of(def: &ActionDef) -> Option<Self> {
        let find = |ports: &[Port], name: &str| ports.iter().position(|port| &*port.name == name);
        let output = find(&def.outputs, def.annotations.get(ANNOTATION)?)?;
        Some(Self { input: find(&def.inputs, INPUT)?, output })
    }

    /// Vets a value that was given as the schema.
    pub fn schema(given: &Value) -> Result<Schema, SchemaError> {
        let states_nothing = given.as_object().is_some_and(|keywords| {
            !keywords.is_empty() && TYPING_KEYWORDS.iter().all(|key| keywords.get(key).is_none())
        });
        if states_nothing {
            return Err(SchemaError::at(
                "",
                r#"it states no type; write a JSON Schema, such as {"type": "object", "properties": {"name": {"type": "string"}}}"#,
            ));
        }
        Schema::new(given.to_json())
    }
}

/// The schema among a call's inputs, if there is one, and the index of the output that it is for.
/// A bad one is `invalid-input`.
pub fn given_schema(
    def: &ActionDef,
    inputs: &[Option<Value>],
) -> Result<Option<(usize, Schema)>, Failure> {
    let Some(TypedOutput { input, output }) = TypedOutput::of(def) else { return Ok(None) };
    match inputs.get(input) {
        None | Some(None | Some(Value::Null)) => Ok(None),
        Some(Some(given)) => match TypedOutput::schema(given) {
            Ok(schema) => Ok(Some((output, schema))),
            Err(error) => {
                Err(Failure::host(code::INVALID_INPUT, format_args!("input `{INPUT}`: {error}")))
            }
        },
    }
}

/// Holds a call's outputs to the schema among its inputs, if there is one.
pub fn hold_to_given_schema(
    def: &ActionDef,
    inputs: &[Option<Value>],
    outputs: &mut [Option<Value>],
) -> Result<(), Failure> {
    let Some((output, schema)) = given_schema(def, inputs)? else { return Ok(()) };
    let Some(Some(value)) = outputs.get_mut(output) else { return Ok(()) };
    schema.admit(value).map_err(|error| {
        let name = &def.outputs[output].name;
        let message = format_args!("output `{name}` does not fit the `{INPUT}` given: {error}");
        Failure::host(code::INVALID_OUTPUT, message)
    })
}
