//! Results on standard output.

use std::io::{self, IsTerminal as _};

use planhost::{Object, Value};
use serde::Serialize;

use super::{
    BOLD, count, indented, json_text, note, one_line, paint, plain, preview, print, write_exact,
};

/// JSON on one line.
pub fn json_line(value: &impl Serialize) -> io::Result<()> {
    write_line(json_text(value, false)?)
}

/// JSON, indented on a terminal and on one line elsewhere.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    write_line(json_text(value, io::stdout().is_terminal())?)
}

fn write_line(mut line: String) -> io::Result<()> {
    line.push('\n');
    write_exact(line.as_bytes())
}

/// A run's outputs for people: one alone as it is, several as `name: value`.
pub(super) fn outputs(outputs: &Object) -> io::Result<()> {
    if let (1, Some((_, value))) = (outputs.len(), outputs.iter().next()) {
        return alone(value);
    }
    named(outputs.iter())
}

/// A script's outputs for people: what it printed, as it is, and then the others.
pub(super) fn printed_and_outputs(printed: &str, all: &Object) -> io::Result<()> {
    if all.len() == 1 {
        return outputs(all);
    }
    print(plain(printed.strip_suffix('\n').unwrap_or(printed)))?;
    named(all.iter().filter(|(name, _)| *name != "printed"))
}

fn named<'a>(outputs: impl Iterator<Item = (&'a str, &'a Value)>) -> io::Result<()> {
    for (name, value) in outputs {
        let shown = match value {
            Value::Text(text) if text.trim_end().contains('\n') => {
                indented(&format!("\n{text}"), 2)
            }
            Value::Text(text) => format!(" {}", plain(text.trim_end_matches(['\r', '\n']))),
            Value::Bytes(_) => format!(" {}", preview(value, 0)),
            other => format!(" {}", json_text(other, false)?),
        };
        print(format_args!("{}:{shown}", paint(BOLD, one_line(name))))?;
    }
    Ok(())
}

/// Text and bytes reach a file or a pipe exactly.
pub fn alone(value: &Value) -> io::Result<()> {
    match (value, io::stdout().is_terminal()) {
        (Value::Text(text), false) => write_exact(text.as_bytes()),
        (Value::Bytes(bytes), false) => write_exact(bytes),
        (Value::Text(text), true) => {
            let text = plain(text);
            print(text.strip_suffix('\n').unwrap_or(&text))
        }
        (Value::Bytes(bytes), true) => {
            note(format_args!(
                "The output is {}: redirect it to a file, or use --json.",
                count(bytes.len(), "byte")
            ));
            Ok(())
        }
        (other, _) => json(other),
    }
}
