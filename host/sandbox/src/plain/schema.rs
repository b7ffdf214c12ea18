//! The JSON Schema of a WIT type.

use serde_json::{Map, Value as Json, json};
use wasmtime::component::Type;

/// The error says what the type holds that JSON cannot.
pub(crate) fn of(ty: &Type) -> Result<Json, &'static str> {
    let integer = |minimum: i64, maximum: u64| json!({"type": "integer", "minimum": minimum, "maximum": maximum});
    Ok(match ty {
        Type::Bool => json!({"type": "boolean"}),
        Type::U8 => integer(0, u8::MAX.into()),
        Type::U16 => integer(0, u16::MAX.into()),
        Type::U32 => integer(0, u32::MAX.into()),
        Type::U64 => integer(0, u64::MAX),
        Type::S8 => integer(i8::MIN.into(), i8::MAX as u64),
        Type::S16 => integer(i16::MIN.into(), i16::MAX as u64),
        Type::S32 => integer(i32::MIN.into(), i32::MAX as u64),
        Type::S64 => integer(i64::MIN, i64::MAX as u64),
        Type::Float32 | Type::Float64 => json!({"type": "number"}),
        Type::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
        Type::String => json!({"type": "string"}),
        Type::List(list) if matches!(list.ty(), Type::U8) => {
            json!({"type": "string", "contentEncoding": "base64"})
        }
        Type::List(list) => json!({"type": "array", "items": of(&list.ty())?}),
        Type::Tuple(tuple) => {
            let items = tuple.types().map(|ty| of(&ty)).collect::<Result<Vec<_>, _>>()?;
            json!({"type": "array", "minItems": items.len(), "maxItems": items.len(), "prefixItems": items})
        }
        Type::Record(record) => {
            let required = record
                .fields()
                .filter(|field| !matches!(field.ty, Type::Option(_)))
                .map(|field| field.name);
            let fields = record.fields().map(|field| Ok((field.name.to_owned(), of(&field.ty)?)));
            object(fields.collect::<Result<_, &str>>()?, required.collect())
        }
        Type::Enum(cases) => json!({"type": "string", "enum": cases.names().collect::<Vec<_>>()}),
        Type::Flags(flags) => {
            let names: Vec<_> = flags.names().collect();
            json!({"type": "array", "items": {"type": "string", "enum": names}})
        }
        Type::Option(option) => json!({"anyOf": [of(&option.ty())?, {"type": "null"}]}),
        Type::Variant(variant) => cases(variant.cases().map(|case| (case.name, case.ty)))?,
        Type::Result(result) => cases([("ok", result.ok()), ("err", result.err())].into_iter())?,
        Type::Own(_) | Type::Borrow(_) => return Err("it takes or gives a resource"),
        _ => {
            return Err(
                "it takes or gives a stream, a future or another type that JSON cannot hold",
            );
        }
    })
}

fn object(properties: Map<String, Json>, required: Vec<&str>) -> Json {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// A case is its name, or `{name: payload}` if it has one.
fn cases<'a>(cases: impl Iterator<Item = (&'a str, Option<Type>)>) -> Result<Json, &'static str> {
    let case = |(name, payload): (&str, Option<Type>)| match payload {
        Some(payload) => Ok(object(Map::from_iter([(name.to_owned(), of(&payload)?)]), vec![name])),
        None => Ok(json!({"type": "string", "const": name})),
    };
    Ok(json!({"anyOf": cases.map(case).collect::<Result<Vec<_>, &str>>()?}))
}
