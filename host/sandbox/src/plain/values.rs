//! A plan's values as a plain component's, and back, in the shapes that `schema` declares.

use base64::Engine as _;
use planhost_plan::call::{Failure, ResolvedLimits, Slots, code, mib, size};
use planhost_plan::{Object, Value};
use wasmtime::component::types::ComponentFunc;
use wasmtime::component::{Type, Val};

use crate::call::failure;
use crate::contract::values::max_footprint;
use crate::contract::wit;

pub(crate) fn params(
    function: &ComponentFunc,
    inputs: &[Option<Value>],
    limits: &ResolvedLimits,
) -> Result<Vec<Val>, Failure> {
    // wasmtime takes bytes one `Val` each.
    let bytes: usize = inputs.iter().flatten().map(count_bytes).sum();
    if (bytes * size_of::<Val>()) as u64 > max_footprint(limits).max(mib(limits.memory_mb)) {
        return Err(Failure::over_limit(
            "the inputs hold too many bytes for a plain component",
            "memory_mb",
        ));
    }
    let param = |((name, ty), input): ((&str, Type), &Option<Value>)| {
        let unfit = || {
            Failure::host(
                code::INVALID_INPUT,
                format_args!("input `{name}` does not fit its WIT type"),
            )
        };
        to_val(input.as_ref().unwrap_or(&Value::Null), &ty).ok_or_else(unfit)
    };
    function.params().zip(inputs).map(param).collect()
}

fn count_bytes(value: &Value) -> usize {
    match value {
        Value::Bytes(bytes) => bytes.len(),
        Value::Array(items) => items.iter().map(count_bytes).sum(),
        Value::Object(fields) => fields.iter().map(|(_, field)| count_bytes(field)).sum(),
        _ => 0,
    }
}

fn to_val(value: &Value, ty: &Type) -> Option<Val> {
    let payload = |value: Option<&Value>, ty: Option<Type>| match value.zip(ty) {
        Some((value, ty)) => to_val(value, &ty).map(|val| Some(Box::new(val))),
        None => Some(None),
    };
    Some(match ty {
        Type::Bool => Val::Bool(value.as_bool()?),
        Type::U8 => Val::U8(integer(value)?),
        Type::U16 => Val::U16(integer(value)?),
        Type::U32 => Val::U32(integer(value)?),
        Type::U64 => Val::U64(integer(value)?),
        Type::S8 => Val::S8(integer(value)?),
        Type::S16 => Val::S16(integer(value)?),
        Type::S32 => Val::S32(integer(value)?),
        Type::S64 => Val::S64(integer(value)?),
        Type::Float32 => Val::Float32(value.as_f64()? as f32),
        Type::Float64 => Val::Float64(value.as_f64()?),
        Type::Char => Val::Char(value.as_str()?.parse().ok()?),
        Type::String => Val::String(value.as_str()?.to_owned()),
        Type::List(list) => Val::List(match value {
            Value::Bytes(bytes) => bytes.iter().copied().map(Val::U8).collect(),
            Value::Text(text) => base64::prelude::BASE64_STANDARD
                .decode(&**text)
                .ok()?
                .into_iter()
                .map(Val::U8)
                .collect(),
            _ => value
                .as_array()?
                .iter()
                .map(|item| to_val(item, &list.ty()))
                .collect::<Option<_>>()?,
        }),
        Type::Tuple(tuple) => Val::Tuple(
            value
                .as_array()?
                .iter()
                .zip(tuple.types())
                .map(|(item, ty)| to_val(item, &ty))
                .collect::<Option<_>>()?,
        ),
        Type::Record(record) => {
            let object = value.as_object()?;
            let fields = record.fields().map(|field| {
                Some((field.name.to_owned(), to_val(&object[field.name], &field.ty)?))
            });
            Val::Record(fields.collect::<Option<_>>()?)
        }
        Type::Enum(_) => Val::Enum(value.as_str()?.to_owned()),
        Type::Flags(_) => Val::Flags(
            value
                .as_array()?
                .iter()
                .map(|flag| Some(flag.as_str()?.into()))
                .collect::<Option<_>>()?,
        ),
        Type::Option(option) => {
            Val::Option(payload(Some(value).filter(|it| **it != Value::Null), Some(option.ty()))?)
        }
        Type::Variant(variant) => {
            let (name, value) = case_of(value)?;
            Val::Variant(
                name.to_owned(),
                payload(value, variant.cases().find(|case| case.name == name)?.ty)?,
            )
        }
        Type::Result(result) => Val::Result(match case_of(value)? {
            ("ok", value) => Ok(payload(value, result.ok())?),
            (_, value) => Err(payload(value, result.err())?),
        }),
        _ => return None,
    })
}

/// JSON Schema counts `2.0` as an integer.
fn integer<T: TryFrom<i128>>(value: &Value) -> Option<T> {
    let Value::Number(number) = value else { return None };
    let whole = || number.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i128);
    number.as_i128().or_else(whole)?.try_into().ok()
}

fn case_of(value: &Value) -> Option<(&str, Option<&Value>)> {
    match value {
        Value::Text(name) => Some((name, None)),
        other => other.as_object()?.iter().next().map(|(name, payload)| (name, Some(payload))),
    }
}

/// The slots of what a function returned, in the order of its ports.
pub(crate) fn outputs(
    returned: Option<(Type, Val)>,
    limits: &ResolvedLimits,
) -> Result<Slots, Failure> {
    let returned = match returned {
        Some((Type::Result(ty), Val::Result(Ok(val)))) => ty.ok().zip(val.map(|val| *val)),
        Some((Type::Result(ty), Val::Result(Err(val)))) => {
            return Err(failure(ty.err().zip(val.map(|val| *val))));
        }
        other => other,
    };
    let slots: Slots = match returned {
        Some((Type::Record(ty), Val::Record(fields))) => ty
            .fields()
            .zip(fields)
            .map(|(field, (_, val))| Some(from_val(val, &field.ty)))
            .collect(),
        other => other.map(|(ty, val)| Some(from_val(val, &ty))).into_iter().collect(),
    };
    size::of(slots.iter().flatten(), mib(limits.output_mb))
        .map_err(|_| failure::too_much_output(limits))?;
    Ok(slots)
}

/// The code is the error's case, or its `code` field; the message is its text, or its `message` field.
fn failure(error: Option<(Type, Val)>) -> Failure {
    let is_case = matches!(error, Some((Type::Enum(_) | Type::Variant(_), _)));
    let error = error.map(|(ty, val)| from_val(val, &ty));
    let field = |name| error.as_ref()?.as_object()?.get(name);
    let case = error.as_ref().filter(|_| is_case).and_then(case_of);
    let code = case.map(|(name, _)| name).or_else(|| field("code")?.as_str()).unwrap_or("failed");
    let message =
        case.and_then(|(_, payload)| payload).or_else(|| field("message")).or(error.as_ref());
    Failure::from(wit::Failure {
        code: code.to_owned(),
        message: message.map_or_else(|| "the function returned an error".into(), Value::to_string),
        retryable: false,
        retry_after_ms: None,
        details: error
            .as_ref()
            .filter(|error| error.as_str().is_none())
            .map(|error| error.to_json().to_string()),
    })
}

fn from_val(val: Val, ty: &Type) -> Value {
    let case = |name: &str, payload: Option<Box<Val>>, ty: Option<Type>| match payload.zip(ty) {
        Some((payload, ty)) => Object::from_iter([(name, from_val(*payload, &ty))]).into(),
        None => name.into(),
    };
    match (val, ty) {
        (Val::Bool(flag), _) => flag.into(),
        (Val::U8(number), _) => u32::from(number).into(),
        (Val::U16(number), _) => u32::from(number).into(),
        (Val::U32(number), _) => number.into(),
        (Val::U64(number), _) => number.into(),
        (Val::S8(number), _) => i32::from(number).into(),
        (Val::S16(number), _) => i32::from(number).into(),
        (Val::S32(number), _) => number.into(),
        (Val::S64(number), _) => number.into(),
        // By way of its shortest text, so that 0.1 does not come out as 0.10000000149.
        (Val::Float32(number), _) => {
            number.to_string().parse::<f64>().map_or(Value::Null, Value::from)
        }
        (Val::Float64(number), _) => number.into(),
        (Val::Char(letter), _) => letter.to_string().into(),
        (Val::String(text) | Val::Enum(text), _) => text.into(),
        (Val::Flags(names), _) => Vec::from_iter(names.into_iter().map(Value::from)).into(),
        (Val::List(items), Type::List(list)) => match list.ty() {
            Type::U8 => Value::bytes(Vec::from_iter(
                items.iter().map(|it| if let Val::U8(byte) = it { *byte } else { 0 }),
            )),
            ty => Vec::from_iter(items.into_iter().map(|item| from_val(item, &ty))).into(),
        },
        (Val::Tuple(items), Type::Tuple(tuple)) => Vec::from_iter(
            items.into_iter().zip(tuple.types()).map(|(item, ty)| from_val(item, &ty)),
        )
        .into(),
        (Val::Record(fields), Type::Record(record)) => {
            let fields = fields.into_iter().zip(record.fields());
            Object::from_iter(fields.map(|((name, val), field)| (name, from_val(val, &field.ty))))
                .into()
        }
        (Val::Option(Some(val)), Type::Option(option)) => from_val(*val, &option.ty()),
        (Val::Variant(name, payload), Type::Variant(variant)) => case(
            &name,
            payload,
            variant.cases().find(|case| case.name == name).and_then(|case| case.ty),
        ),
        (Val::Result(Ok(payload)), Type::Result(result)) => case("ok", payload, result.ok()),
        (Val::Result(Err(payload)), Type::Result(result)) => case("err", payload, result.err()),
        _ => Value::Null,
    }
}
