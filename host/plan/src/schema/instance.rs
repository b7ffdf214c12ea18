//! Lets `jsonschema` read a [`Value`] without copying it, and bounds the work.

use std::borrow::Cow;
use std::cell::Cell;

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node, NodeIdentity, Object};

use crate::Value;

pub(super) struct Values;

/// What a validation may still spend. A recursive schema can take time exponential in a value's depth;
/// once the budget is gone, arrays and objects read as neither, which ends the validation quickly.
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn new(units: usize) -> Self {
        Self(Cell::new(units))
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }

    fn spend(&self, units: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(units));
        !self.is_spent()
    }
}

/// The work of visiting or copying all of `value`.
pub(super) fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Text(text) => text.len() / 64,
        Value::Bytes(bytes) => bytes.len() / 64,
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(_, field)| weight(field)).sum(),
        _ => 0,
    }
}

pub(super) struct Metered<'a, T: ?Sized>(pub &'a T, pub &'a Budget);

impl<T: ?Sized> Clone for Metered<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0, self.1)
    }
}

impl Json for Values {
    type Node<'a> = Metered<'a, Value>;
    type PreparedKey = String;
    type StringBuffer = ();

    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>(
        (): &mut (),
        string: &str,
        visit: impl FnOnce(Self::Node<'_>) -> T,
    ) -> T {
        visit(Metered(&string.into(), &Budget::new(usize::MAX)))
    }
}

impl<'a> Node<'a, Values> for Metered<'a, Value> {
    type Object = Metered<'a, crate::Object>;
    type Array = Metered<'a, [Value]>;
    type Number = &'a serde_json::Number;

    fn as_object(&self) -> Option<Self::Object> {
        self.0
            .as_object()
            .filter(|fields| self.1.spend(1 + fields.len()))
            .map(|fields| Metered(fields, self.1))
    }

    fn as_array(&self) -> Option<Self::Array> {
        self.0
            .as_array()
            .filter(|items| self.1.spend(1 + items.len()))
            .map(|items| Metered(items, self.1))
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        match self.0 {
            Value::Text(text) if self.1.spend(weight(self.0)) => Some(Cow::Borrowed(text)),
            Value::Bytes(_) if self.1.spend(weight(self.0)) => Some(Cow::Owned(self.0.to_string())),
            _ => None,
        }
    }

    fn as_number(&self) -> Option<Self::Number> {
        if let Value::Number(number) = self.0 { Some(number) } else { None }
    }

    fn as_boolean(&self) -> Option<bool> {
        self.0.as_bool()
    }

    fn is_null(&self) -> bool {
        matches!(self.0, Value::Null)
    }

    fn json_type(&self) -> JsonType {
        match self.0 {
            Value::Null => JsonType::Null,
            Value::Bool(_) => JsonType::Boolean,
            Value::Number(_) => JsonType::Number,
            Value::Text(_) | Value::Bytes(_) => JsonType::String,
            Value::Array(_) => JsonType::Array,
            Value::Object(_) => JsonType::Object,
        }
    }

    fn equals_value(&self, expected: &serde_json::Value) -> bool {
        equals(self.0, expected)
    }

    fn to_value(&self) -> Cow<'a, serde_json::Value> {
        let affordable = !self.1.is_spent() && self.1.spend(weight(self.0));
        Cow::Owned(if affordable { self.0.to_json() } else { serde_json::Value::Null })
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(std::ptr::from_ref(self.0).addr()))
    }
}

/// Equality as JSON Schema has it: numbers compare by their value.
pub(super) fn equals(value: &Value, expected: &serde_json::Value) -> bool {
    match value {
        Value::Text(text) => expected.as_str() == Some(text),
        Value::Array(items) => expected.as_array().is_some_and(|others| {
            items.len() == others.len()
                && items.iter().zip(others).all(|(item, other)| equals(item, other))
        }),
        Value::Object(fields) => expected.as_object().is_some_and(|others| {
            fields.len() == others.len()
                && fields
                    .iter()
                    .all(|(name, field)| others.get(name).is_some_and(|other| equals(field, other)))
        }),
        scalar => jsonschema::json::cmp::equal(&scalar.to_json(), expected),
    }
}

impl<'a> Object<'a, Values> for Metered<'a, crate::Object> {
    type Node = Metered<'a, Value>;
    type MemberName = &'a str;
    type MembersIter = Box<dyn Iterator<Item = (&'a str, Self::Node)> + 'a>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, key: &String) -> Option<Self::Node> {
        self.0.get(key).map(|field| Metered(field, self.1))
    }

    fn members(&self) -> Self::MembersIter {
        let budget = self.1;
        Box::new(self.0.iter().map(move |(name, field)| (name, Metered(field, budget))))
    }
}

impl<'a> Array<'a, Values> for Metered<'a, [Value]> {
    type Node = Metered<'a, Value>;
    type ElementsIter = Box<dyn Iterator<Item = Self::Node> + 'a>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        let budget = self.1;
        Box::new(self.0.iter().map(move |item| Metered(item, budget)))
    }
}
