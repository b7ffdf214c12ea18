//! Values that leave a script. What has no JSON form is refused, and never changed to fit.

use std::borrow::Cow;
use std::collections::BTreeSet;

use monty_types::unstable::{self, MontyNode, NodeId};
use monty_types::{ExcType, MontyException, ObjectRef};

use crate::scalars;
use crate::wire::{MAX_DEPTH, Token, Writer};

/// Why a value cannot leave.
pub enum Fault {
    /// It holds this object, which Python code may be able to unpack.
    Opaque(String),
    Raise(Box<MontyException>),
}

impl Fault {
    pub fn raise(kind: ExcType, message: impl Into<String>) -> Self {
        MontyException::new(kind, Some(message.into())).into()
    }
}

impl From<MontyException> for Fault {
    fn from(exception: MontyException) -> Self {
        Self::Raise(Box::new(exception))
    }
}

impl From<Fault> for MontyException {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Opaque(what) => {
                Self::new(ExcType::TypeError, Some(format!("{what} has no JSON form")))
            }
            Fault::Raise(exception) => *exception,
        }
    }
}

pub fn encode(value: ObjectRef) -> Result<Vec<u8>, Fault> {
    let mut writer = Writer::new();
    write(&mut writer, value, 0)?;
    Ok(writer.bytes)
}

fn write<'a>(writer: &mut Writer<'a>, value: ObjectRef<'a>, depth: usize) -> Result<(), Fault> {
    if depth >= MAX_DEPTH {
        return Err(invalid(format_args!("a value that nests over {MAX_DEPTH} levels deep")));
    }
    match unstable::node(value) {
        MontyNode::None => writer.put(Token::Null),
        MontyNode::Bool(flag) => writer.put(Token::Bool(*flag)),
        MontyNode::Int(number) => writer.put(Token::Int(*number)),
        MontyNode::BigInt(number) => match (i64::try_from(number), u64::try_from(number)) {
            (Ok(number), _) => writer.put(Token::Int(number)),
            (_, Ok(number)) => writer.put(Token::Uint(number)),
            _ => return Err(invalid("an integer of more than 64 bits")),
        },
        MontyNode::Float(number) if number.is_finite() => writer.put(Token::Float(*number)),
        MontyNode::Float(_) => return Err(invalid(format_args!("the float {}", value.py_repr()))),
        MontyNode::Decimal(text) => match scalars::decimal(text) {
            Some(token) => writer.put(token),
            None => return Err(invalid(value.py_repr())),
        },
        MontyNode::String(text) | MontyNode::Path(text) => writer.put(Token::Text(text)),
        MontyNode::Bytes(bytes) => writer.put(Token::Bytes(bytes)),
        MontyNode::List(items)
        | MontyNode::Tuple(items)
        | MontyNode::Set(items)
        | MontyNode::FrozenSet(items)
        | MontyNode::NamedTuple { values: items, .. } => {
            writer.put(Token::Array(items.len()));
            for item in items {
                write(writer, unstable::child(value, *item), depth + 1)?;
            }
        }
        MontyNode::Dict(pairs) => write_object(writer, value, pairs, depth)?,
        MontyNode::ClassInstance { class_type, attrs, .. }
            if is_dataclass(unstable::child(value, *class_type)) =>
        {
            write_object(writer, value, attrs, depth)?;
        }
        MontyNode::Cycle(_) => return Err(invalid("a value that contains itself")),
        MontyNode::Repr(text) => return Err(Fault::Opaque(text.chars().take(80).collect())),
        other => match scalars::iso_text(other) {
            Some(text) => writer.put(Token::Text(&text)),
            None => return Err(Fault::Opaque(format!("an object of type {}", value.type_name()))),
        },
    }
    Ok(())
}

fn write_object<'a>(
    writer: &mut Writer<'a>,
    object: ObjectRef<'a>,
    pairs: &[(NodeId, NodeId)],
    depth: usize,
) -> Result<(), Fault> {
    let mut has_converted_key = false;
    writer.put(Token::Object(pairs.len()));
    for (key, value) in pairs {
        match key_text(unstable::child(object, *key))? {
            Cow::Borrowed(text) => writer.share(text),
            Cow::Owned(text) => {
                has_converted_key = true;
                writer.put(Token::Text(&text));
            }
        }
        write(writer, unstable::child(object, *value), depth + 1)?;
    }
    if has_converted_key {
        let mut seen = BTreeSet::new();
        for (key, _) in pairs {
            if let Some(text) = seen.replace(key_text(unstable::child(object, *key))?) {
                return Err(invalid(format_args!("a dict with two keys that become {text:?}")));
            }
        }
    }
    Ok(())
}

/// As `json.dumps` spells it. Only a key that is text already is borrowed.
fn key_text(key: ObjectRef<'_>) -> Result<Cow<'_, str>, Fault> {
    Ok(Cow::Owned(match unstable::node(key) {
        MontyNode::String(text) => return Ok(Cow::Borrowed(text)),
        MontyNode::None => "null".into(),
        MontyNode::Bool(flag) => flag.to_string(),
        MontyNode::Float(number) if !number.is_finite() => {
            number.to_string().replace("inf", "Infinity")
        }
        MontyNode::Int(_) | MontyNode::BigInt(_) | MontyNode::Float(_) => key.py_repr(),
        MontyNode::Decimal(text) | MontyNode::Path(text) => text.clone(),
        MontyNode::ClassInstance { .. } => {
            return Err(Fault::Opaque(format!("a dict key of type {}", key.type_name())));
        }
        other => scalars::iso_text(other).ok_or_else(|| {
            let message = format!("a dict key of type {} has no JSON form", key.type_name());
            Fault::raise(ExcType::TypeError, message)
        })?,
    }))
}

fn is_dataclass(class: ObjectRef) -> bool {
    matches!(unstable::node(class), MontyNode::ClassType(class) if class.is_dataclass)
}

fn invalid(what: impl std::fmt::Display) -> Fault {
    Fault::raise(ExcType::ValueError, format!("{what} has no JSON form"))
}
