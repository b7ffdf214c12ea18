//! The functions through which a script reaches the host.

use monty_types::{CallArgs, ExcType, MontyException, MontyObject, ObjectRef};

use crate::bindings::planhost::interpreter::host;
use crate::bindings::{Ending, Raised};
use crate::incoming;
use crate::outgoing::{self, Fault};

pub enum Reply {
    Value(MontyObject),
    End(Ending),
}

/// Each takes the arguments by value, so that it can free them before a large result arrives.
type Function = fn(CallArgs) -> Result<Reply, Fault>;

fn find(name: &str) -> Option<Function> {
    Some(match name {
        "_ph_host_call" => one_call,
        "_ph_host_calls" => many_calls,
        "_ph_host_return" => {
            |args| Ok(Reply::End(Ending::Returned(outgoing::encode(argument(&args, 1)?)?)))
        }
        "_ph_sleep" => sleep,
        "_ph_checkpoint" => {
            |args| Ok(Reply::Value(MontyObject::bool(host::checkpoint(flag(&args, 0)?))))
        }
        "_ph_fail" => |args| Ok(Reply::End(Ending::Failed(number(argument(&args, 0)?)?))),
        "_ph_raised" => raised,
        "_ph_stopped" => |_| Ok(Reply::End(Ending::Stopped)),
        _ => return None,
    })
}

pub fn exists(name: &str) -> bool {
    find(name).is_some()
}

pub fn call(name: &str, args: CallArgs) -> Result<Reply, MontyException> {
    let Some(function) = find(name) else {
        let message = format!("name '{name}' is not defined");
        return Err(MontyException::new(ExcType::NameError, Some(message)));
    };
    let is_first_try = args.arg(0).and_then(|unpacked| unpacked.as_bool()) == Some(false);
    match function(args) {
        Err(Fault::Opaque(_)) if is_first_try => Ok(Reply::Value(MontyObject::not_implemented())),
        reply => Ok(reply?),
    }
}

fn one_call(args: CallArgs) -> Result<Reply, Fault> {
    let (site, cleanup) = (number(argument(&args, 1)?)?, flag(&args, 3)?);
    let inputs = encode_inputs(argument(&args, 2)?)?;
    drop(args);
    Ok(Reply::Value(incoming::object(host::call(site, &inputs, cleanup))?))
}

fn many_calls(args: CallArgs) -> Result<Reply, Fault> {
    let (keep_going, cleanup) = (flag(&args, 2)?, flag(&args, 3)?);
    let mut calls = Vec::new();
    for call in argument(&args, 1)?.items().ok_or_else(misuse)? {
        let Some(&[site, inputs]) = call.items().as_deref() else { return Err(misuse()) };
        calls.push((number(site)?, encode_inputs(inputs)?));
    }
    drop(args);
    Ok(Reply::Value(incoming::object(host::calls(&calls, keep_going, cleanup))?))
}

fn sleep(args: CallArgs) -> Result<Reply, Fault> {
    let length = argument(&args, 0)?;
    let seconds = length.as_float().or_else(|| length.as_bool().map(f64::from));
    let seconds = seconds.or_else(|| length.as_int().map(|whole| whole as f64));
    let Some(seconds) = seconds else {
        let message = format!("'{}' object cannot be interpreted as a number", length.type_name());
        return Err(Fault::raise(ExcType::TypeError, message));
    };
    if !(seconds.is_finite() && seconds >= 0.0) {
        return Err(Fault::raise(ExcType::ValueError, "sleep length must be non-negative"));
    }
    // Rounded to microseconds first, or 0.07 s would be 71 ms.
    let ms = ((seconds * 1e6).round() / 1e3).ceil() as u64;
    Ok(Reply::Value(MontyObject::bool(host::sleep(ms, flag(&args, 1)?))))
}

fn raised(args: CallArgs) -> Result<Reply, Fault> {
    let text = |index| argument(&args, index)?.as_str().map(String::from).ok_or_else(misuse);
    let lines = vec![number(argument(&args, 2)?)?];
    Ok(Reply::End(Ending::Raised(Raised { kind: text(0)?, message: text(1)?, lines })))
}

fn encode_inputs(inputs: ObjectRef) -> Result<Vec<u8>, Fault> {
    if inputs.type_name() != "dict" {
        return Err(misuse());
    }
    outgoing::encode(inputs)
}

fn argument(args: &CallArgs, index: usize) -> Result<ObjectRef<'_>, Fault> {
    args.arg(index).ok_or_else(misuse)
}

fn flag(args: &CallArgs, index: usize) -> Result<bool, Fault> {
    Ok(argument(args, index)?.is_truthy())
}

fn number<T: TryFrom<i64>>(value: ObjectRef) -> Result<T, Fault> {
    value.as_int().and_then(|number| number.try_into().ok()).ok_or_else(misuse)
}

fn misuse() -> Fault {
    Fault::raise(ExcType::TypeError, "a function of the host was given the wrong arguments")
}
