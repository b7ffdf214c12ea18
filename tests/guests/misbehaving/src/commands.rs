//! The script language. A line is a command, a space and an argument; `try` before it ignores its failure.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use crate::planhost::plugin::host::{self, Level, Trigger};
use crate::planhost::plugin::types::{Failure, Value, Values};
use crate::{fail, files, network};

pub fn run(script: &str, outputs: &mut Values) -> Result<(), Failure> {
    for line in script.lines() {
        let answer = command(line, outputs)?;
        if let Some((answer, (_, text))) = answer.zip(outputs.first_mut()) {
            *text = Value::Text(answer);
        }
    }
    Ok(())
}

/// Stays 0 for as long as each call gets a fresh instance.
static CALLS: AtomicU32 = AtomicU32::new(0);

pub fn split(line: &str) -> (&str, &str) {
    line.split_once(' ').unwrap_or((line, ""))
}

pub fn number(text: &str) -> usize {
    text.parse().expect("the script gives a number")
}

fn forever(mut work: impl FnMut()) -> ! {
    loop {
        work();
    }
}

fn command(line: &str, outputs: &mut Values) -> Result<Option<String>, Failure> {
    let (name, argument) = split(line);
    let mut json = |text| outputs.push(("value".into(), Value::Json(text)));
    match name {
        "say" => return Ok(Some(argument.into())),
        "setting" => return Ok(host::setting(argument)),
        "call-key" => return Ok(Some(host::call_key())),
        "count-calls" => return Ok(Some(CALLS.fetch_add(1, Ordering::Relaxed).to_string())),
        "env" => {
            return Ok(Some(
                std::env::vars().map(|(name, value)| format!("{name}={value};")).collect(),
            ));
        }
        "try" => {
            return Ok(command(argument, outputs).unwrap_or_else(|failure| Some(failure.message)));
        }
        "fail" => return Err(fail(split(argument).0, split(argument).1)),
        "fail-retryable" => return Err(Failure { retryable: true, ..fail("busy", argument) }),
        "sleep" => std::thread::sleep(Duration::from_millis(number(argument) as u64)),
        "work" => (0..number(argument)).for_each(|round| _ = black_box(round)),
        "log" => host::log(Level::Info, argument),
        "print" => print!("{argument}\n{argument}\n"),
        "progress" => host::progress(0.5, argument),
        "defer" => host::defer(argument, Trigger::Always),
        "undo" => host::defer(argument, Trigger::OnFailure),
        "dismiss" => host::dismiss(argument),

        "spin" => forever(|| black_box(())),
        "poll-random" => forever(|| _ = wasip2::random::random::get_random_bytes(16 << 10)),
        "panic" => panic!("{argument}"),
        "exit" => std::process::exit(1),
        "recurse" => _ = recurse(0),
        "allocate" => _ = black_box(vec![1u8; number(argument) << 20]),
        "grow" => forever(|| _ = black_box(vec![1u8; 1 << 20]).leak()),
        "leak-handles" => {
            forever(|| std::mem::forget(wasip2::clocks::monotonic_clock::subscribe_duration(1)))
        }
        "flood-logs" => forever(|| host::log(Level::Info, argument)),
        "flood-stdout" => forever(|| println!("{argument}")),
        "flood-progress" => forever(|| host::progress(f64::NAN, argument)),
        "flood-tokens" => forever(|| host::defer(argument, Trigger::Always)),
        "huge-token" => host::defer(&"x".repeat(1 << 20), Trigger::Always),
        "huge-failure" => return Err(fail("loud", "x".repeat(8 << 20))),

        "huge-text" => return Ok(Some("x".repeat(number(argument) << 10))),
        "json" => json(argument.into()),
        "deep-json" => json("[".repeat(number(argument)) + &"]".repeat(number(argument))),
        "wide-json" => json(format!("[{}{{}}]", "{},".repeat(number(argument)))),
        "output" => outputs.push((argument.into(), Value::Text(String::new()))),
        "ill-typed" => outputs[0].1 = Value::Json("5".into()),
        "no-outputs" => outputs.clear(),

        "http" | "connect" => return network::command(name, argument).map(Some),
        _ => return files::command(name, argument).map_err(|error| fail("io", error)),
    }
    Ok(None)
}

/// Keeps nothing on the guest's own stack, so it is the host's that overflows.
#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(7) ^ depth }
}
