//! Runs a script in Monty, from its text to its ending.

use std::borrow::Cow;

use monty::{MontyRun, RunProgress};
use monty_types::{
    AssertMessageAnnotations, CompileOptions, ExcType, ExtFunctionResult, MontyException,
    MontyObject, NameLookupResult, OsFunctionCall, OsPolicy, PrintWriter, PrintWriterCallback,
    RandomSeed, RandomStart, ResourceTracker, SleepMode, StringRepr,
};

use crate::bindings::planhost::interpreter::host;
use crate::bindings::{Ending, Raised};
use crate::functions::{self, Reply};
use crate::{incoming, outgoing};

const PRELUDE: &str = include_str!("prelude.py");
const PRELUDE_START: &str = "# The interpreter is given what follows this line.\n";

pub fn run(code: &str, inputs: Vec<u8>) -> Ending {
    std::panic::set_hook(Box::new(|panic| host::crash(&panic.to_string())));
    let prelude = PRELUDE.split_once(PRELUDE_START).map_or(PRELUDE, |(_, rest)| rest);
    execute([prelude, code].concat(), inputs)
        .unwrap_or_else(|exception| Ending::Raised(describe(&exception, prelude.lines().count())))
}

/// As CPython would name it, with the lines that come after the prelude.
fn describe(exception: &MontyException, prelude_lines: usize) -> Raised {
    let (kind, skipped) = (exception.exc_type().to_string(), prelude_lines as u32);
    let lines = exception.traceback().iter().map(|frame| frame.start.line);
    Raised {
        kind: kind.rsplit('.').next().unwrap_or_default().into(),
        message: match (exception.exc_type(), exception.message()) {
            (ExcType::KeyError, Some(key)) => StringRepr(key).to_string(),
            (_, message) => message.unwrap_or_default().into(),
        },
        lines: lines.filter(|line| *line > skipped).map(|line| line - skipped).collect(),
    }
}

fn execute(code: String, inputs: Vec<u8>) -> Result<Ending, MontyException> {
    let options = CompileOptions {
        assert_message_annotations: AssertMessageAnnotations::Off,
        // The checker has bounded the nesting, and the sandbox bounds the stack.
        source_scan_threshold: usize::MAX,
    };
    let policy = os_policy(&code);
    let program = MontyRun::new(code, "script.py", vec!["_ph_inputs".into()], options)?;
    let mut printer = Printer;
    let mut progress = program.with_os_policy(policy).start(
        vec![incoming::object(inputs)?],
        ResourceTracker::default(),
        PrintWriter::Callback(&mut printer),
    )?;
    loop {
        let print = PrintWriter::Callback(&mut printer);
        progress = match progress {
            RunProgress::FunctionCall(mut call) => {
                let arguments = std::mem::take(&mut call.args);
                match functions::call(&call.function_name, arguments) {
                    Ok(Reply::Value(value)) => call.resume(value, print)?,
                    Ok(Reply::End(ending)) => {
                        // The sandbox frees all memory at once, which is quicker.
                        std::mem::forget(call);
                        return Ok(ending);
                    }
                    Err(exception) => call.resume(exception, print)?,
                }
            }
            RunProgress::NameLookup(lookup) => {
                let function = functions::exists(&lookup.name)
                    .then(|| MontyObject::function(lookup.name.clone(), None));
                lookup.resume(NameLookupResult::from(function), print)?
            }
            RunProgress::OsCall(call) => call.resume_with(print, refuse)?,
            RunProgress::ResolveFutures(_) => {
                return Err(MontyException::runtime_error("the script awaits what never comes"));
            }
            RunProgress::Complete(value) => {
                return Ok(Ending::Returned(outgoing::encode(value.as_ref())?));
            }
        };
    }
}

/// Monty cannot pause inside a callback such as `key=`, so it must not pause for the time or a seed.
/// It reads the WASI wall clock, which the sandbox asks the engine for, and is seeded beforehand.
fn os_policy(code: &str) -> OsPolicy {
    let random_start = if code.contains("import random") || code.contains("from random") {
        RandomStart::Seed(RandomSeed::Int(host::seed().into()))
    } else {
        RandomStart::CallHost
    };
    OsPolicy { random_start, sleep: SleepMode::CallHost, ..OsPolicy::default() }
}

fn refuse(call: OsFunctionCall) -> ExtFunctionResult {
    if let OsFunctionCall::Import(_) = call {
        return call.on_no_handler().into();
    }
    let message = format!("a script cannot use `{}`; call an action instead", call.name());
    MontyException::new(ExcType::PermissionError, Some(message)).into()
}

struct Printer;

impl PrintWriterCallback for Printer {
    fn stdout_write(&mut self, text: Cow<'_, str>) -> Result<(), MontyException> {
        host::print(&text);
        Ok(())
    }

    fn stdout_push(&mut self, end: char) -> Result<(), MontyException> {
        host::print(end.encode_utf8(&mut [0; 4]));
        Ok(())
    }
}
