//! The one thing that the executor knows how to call.

use futures::future::BoxFuture;
use planhost_plan::{Object, Port, Value};

use crate::Failure;
use crate::execute::Link;
use crate::limits::Quotas;

/// Inputs or outputs, by the index of their port.
pub(crate) type Slots = Vec<Option<Value>>;

/// The slots that have a value, under their ports' names.
pub(crate) fn by_name(ports: &[Port], slots: &Slots) -> Object {
    ports
        .iter()
        .zip(slots)
        .filter_map(|(port, value)| Some((port.name.clone(), value.clone()?)))
        .collect()
}

/// Sorts named values into slots. The error is a name that no port has.
pub(crate) fn by_port<'a>(ports: &[Port], values: &'a Object) -> Result<Slots, &'a str> {
    match values.iter().find(|(name, _)| ports.iter().all(|port| &*port.name != *name)) {
        Some((unknown, _)) => Err(unknown),
        None => Ok(ports.iter().map(|port| values.get(&port.name).cloned()).collect()),
    }
}

/// Holds `slots` to their ports. `kind` is `input` or `output`.
pub(crate) fn validate(ports: &[Port], slots: &mut Slots, kind: &str) -> Result<(), String> {
    slots.resize(ports.len(), None);
    ports.iter().zip(slots).try_for_each(|(port, slot)| match slot {
        Some(value) => {
            port.schema.admit(value).map_err(|error| format!("{kind} `{}`: {error}", port.name))
        }
        None if port.required => {
            Err(format!("{kind} `{}` is required, and has no value", port.name))
        }
        None => Ok(()),
    })
}

/// A plugin's action or a native one.
pub(crate) trait Callable: Send + Sync {
    /// Makes one attempt. The executor has validated the inputs, validates the outputs against their
    /// schemas, and never drops the future early: the callee ends soon after `link.cancellation()`
    /// fires or its time is up, and by then nothing that it began is still going on.
    fn call(&self, call: Call) -> BoxFuture<'_, Attempt>;
}

pub(crate) struct Call {
    pub inputs: Slots,
    /// The operator's limits, lowered by the step's.
    pub quotas: Quotas,
    pub link: Link,
}

/// What one attempt came to.
#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    /// One slot for each declared output.
    pub result: Result<Slots, Failure>,
    pub fuel: u64,
}

impl From<Result<Slots, Failure>> for Attempt {
    fn from(result: Result<Slots, Failure>) -> Self {
        Self { result, fuel: 0 }
    }
}
