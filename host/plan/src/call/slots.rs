//! A call's inputs and outputs, by the position of their ports.

use super::failure::{Failure, code};
use crate::{Object, Port, Value};

/// Inputs or outputs, by the index of their port.
pub type Slots = Vec<Option<Value>>;

/// The slots that have a value, under their ports' names.
pub fn by_name(ports: &[Port], slots: &[Option<Value>]) -> Object {
    ports
        .iter()
        .zip(slots)
        .filter_map(|(port, value)| Some((port.name.clone(), value.clone()?)))
        .collect()
}

/// Sorts named values into slots. The error is a name that no port has.
pub fn by_port<'a>(ports: &[Port], values: &'a Object) -> Result<Slots, &'a str> {
    match values.iter().find(|(name, _)| ports.iter().all(|port| &*port.name != *name)) {
        Some((unknown, _)) => Err(unknown),
        None => Ok(ports.iter().map(|port| values.get(&port.name).cloned()).collect()),
    }
}

/// Sorts named inputs into slots, and validates them.
pub fn bind(ports: &[Port], given: &Object) -> Result<Slots, Failure> {
    let mut slots = sort_inputs(ports, given, "the plan")?;
    validate(ports, &mut slots, "input")
        .map_err(|cause| Failure::host(code::INVALID_INPUT, cause))?;
    Ok(slots)
}

/// Sorts named inputs into slots. `owner` names what takes them, in the error about one that it does not.
pub fn sort_inputs(ports: &[Port], given: &Object, owner: &str) -> Result<Slots, Failure> {
    let mut given = std::borrow::Cow::Borrowed(given);
    if let Some(collector) = ports.iter().find(|port| port.collects_others) {
        let (mut listed, mut others) = (Object::default(), Object::default());
        for (name, value) in given.iter() {
            let is_listed = ports.iter().any(|port| !port.collects_others && &*port.name == name);
            let group = if is_listed { &mut listed } else { &mut others };
            group.insert(name, value.clone());
        }
        if !others.is_empty() {
            listed.insert(collector.name.clone(), others);
        }
        given = std::borrow::Cow::Owned(listed);
    }
    by_port(ports, &given).map_err(|unknown| {
        let names: Vec<String> = ports.iter().map(|port| format!("`{}`", port.name)).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        let cause = format_args!("there is no input `{unknown}`: {owner} takes {known}");
        Failure::host(code::INVALID_INPUT, cause)
    })
}

/// Holds `slots` to their ports. `kind` is `input` or `output`. An optional input that takes no
/// null is left out where it is `null`.
pub fn validate(ports: &[Port], slots: &mut Slots, kind: &str) -> Result<(), String> {
    slots.resize(ports.len(), None);
    ports.iter().zip(slots).try_for_each(|(port, slot)| match slot {
        Some(Value::Null) if kind == "input" && port.reads_null_as_absent() => {
            *slot = None;
            Ok(())
        }
        Some(value) => {
            port.schema.admit(value).map_err(|error| format!("{kind} `{}`: {error}", port.name))
        }
        None if port.required => {
            Err(format!("{kind} `{}` is required, and has no value", port.name))
        }
        None => Ok(()),
    })
}

/// What one attempt came to.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// One slot for each declared output.
    pub result: Result<Slots, Failure>,
    /// The fuel that it burnt.
    pub fuel: u64,
}

impl From<Result<Slots, Failure>> for Attempt {
    fn from(result: Result<Slots, Failure>) -> Self {
        Self { result, fuel: 0 }
    }
}
