//! The arguments of a script's call: the action's inputs, `_retry` and `_timeout_ms`.

use planhost_plan::call::{Failure, Slots, code, sort_inputs};
use planhost_plan::ir::Retry;
use planhost_plan::{ActionDef, Object, Value};

use crate::schedule::Terms;

/// Sorts the inputs into slots, and puts the other two into `terms`.
pub(crate) fn read_inputs(
    action: &ActionDef,
    given: &Object,
    terms: &mut Terms,
) -> Result<Slots, Failure> {
    let has_port = |name: &str| action.inputs.iter().any(|port| &*port.name == name);
    if given.iter().all(|(name, _)| has_port(name)) {
        return sort_inputs(&action.inputs, given, &action.name);
    }
    let mut inputs = Object::default();
    for (name, value) in given.iter() {
        match name {
            _ if has_port(name) => drop(inputs.insert(name, value.clone())),
            "_retry" | "_timeout_ms" if *value == Value::Null => {}
            "_retry" => terms.retry = Some(retry(value)?),
            "_timeout_ms" => terms.timeout_ms = count(value, "`_timeout_ms`", 1)?,
            _ => {
                // A name that came through `**` is still spelt as Python needs it.
                let port = action.inputs.iter().find(|port| port.name.replace('-', "_") == name);
                let name = port.map_or(name, |port| &port.name);
                if inputs.insert(name, value.clone()).is_some() {
                    return Err(invalid(format!("input `{name}` is given twice")));
                }
            }
        }
    }
    sort_inputs(&action.inputs, &inputs, &action.name)
}

/// A number of attempts, or the object that a step's `retry` takes.
fn retry(value: &Value) -> Result<Retry, Failure> {
    let setting = |value, name, least| {
        count(value, name, least).map(|count| Some(u32::try_from(count).unwrap_or(u32::MAX)))
    };
    let Some(settings) = value.as_object() else {
        return Ok(Retry::new(setting(value, "`_retry`", 1)?, None, None));
    };
    let (mut attempts, mut initial_ms, mut max_ms) = (None, None, None);
    for (name, value) in settings.iter() {
        match name {
            "attempts" => attempts = setting(value, "`attempts`", 1)?,
            "initial_ms" => initial_ms = setting(value, "`initial_ms`", 0)?,
            "max_ms" => max_ms = setting(value, "`max_ms`", 0)?,
            _ => {
                let known = "`attempts`, `initial_ms` and `max_ms`";
                return Err(invalid(format!("`_retry` has no key `{name}`: it takes {known}")));
            }
        }
    }
    Ok(Retry::new(attempts, initial_ms, max_ms))
}

fn count(value: &Value, name: &str, least: u32) -> Result<u64, Failure> {
    let number = value.as_f64().filter(|number| number.fract() == 0.0 && *number >= least.into());
    number
        .map(|number| number as u64)
        .ok_or_else(|| invalid(format!("{name} must be a whole number, {least} or more")))
}

fn invalid(cause: String) -> Failure {
    Failure::host(code::INVALID_INPUT, cause)
}
