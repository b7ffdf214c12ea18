//! Converts format 1, which listed calls and their results, to format 2, which lists the engine's events.
//!
//! It works on plain JSON, so that it stays right however today's types change.

use std::collections::HashMap;

use rusqlite::Transaction;
use serde_json::{Map, Value, json};

use crate::error::{Fault, JournalError};
use crate::store::lease::Leases;
use crate::store::rows::{insert_lines, lines_of};

type Fields = Map<String, Value>;

pub(super) fn convert(transaction: &Transaction<'_>, leases: &Leases) -> Result<(), Fault> {
    let mut query = transaction.prepare("SELECT id, owner, settled FROM runs ORDER BY number")?;
    let runs = query.query_map([], |row| <(String, String, bool)>::try_from(row))?;
    let runs = runs.collect::<Result<Vec<_>, _>>()?;
    drop(query);
    for (id, owner, settled) in &runs {
        // Its process could no longer write to the journal, and would have to fail and undo the run.
        if !settled && leases.is_held(owner)? {
            return Err(JournalError::InUseByOlder(id.clone()).into());
        }
    }
    for (id, ..) in &runs {
        // A garbled run stays as it is. It is reported as damaged when it is read, and stops no other.
        if let Some(text) = convert_run(&lines_of(transaction, id)?) {
            transaction.execute("DELETE FROM pieces WHERE run = ?1", [id])?;
            insert_lines(transaction, id, &text)?;
        }
    }
    Ok(transaction.execute_batch(include_str!("format_2.sql"))?)
}

fn convert_run(text: &[u8]) -> Option<Vec<u8>> {
    let mut run = Converter::default();
    for line in serde_json::Deserializer::from_slice(text).into_iter::<Fields>() {
        let (kind, body) = line.ok()?.into_iter().next()?;
        // Recovery journaled the outcome after it had taken the run over. The engine needs it before.
        if kind != "decided" {
            run.write_restart();
        }
        match (kind.as_str(), body) {
            ("steps", steps) => run.write("steps", steps),
            (kind, Value::Object(fields)) => run.convert_line(kind, fields)?,
            _ => return None,
        }
    }
    run.write_restart();
    Some(run.text)
}

#[derive(Default)]
struct Converter {
    text: Vec<u8>,
    /// By place: a call's step, and whether it was cleanup.
    calls: HashMap<String, (Value, bool)>,
    /// By place: whether a task's call has ended.
    tasks: HashMap<String, bool>,
    /// The time of a `revived` line that is not written yet.
    restart: Option<Value>,
}

impl Converter {
    fn convert_line(&mut self, kind: &str, mut line: Fields) -> Option<()> {
        let place = line.remove("place");
        let place = place.as_ref().and_then(Value::as_str);
        if let Some(place) = place {
            line.insert("call".into(), place.into());
        }
        let at = line.get("at").cloned().unwrap_or(json!(0));
        match kind {
            "begin" => self.header(line)?,
            "call" => self.call(place?, at, line)?,
            "return" => match self.tasks.get_mut(place?) {
                Some(true) => {}
                task => {
                    if let Some(has_ended) = task {
                        *has_ended = true;
                    }
                    self.write("ended", line.into());
                }
            },
            "log" | "decided" => self.write(kind, line.into()),
            "defer" => {
                let (step, cleanup) = self.calls.get(place?)?;
                let trigger =
                    if line.get("on_failure")?.as_bool()? { "on-failure" } else { "always" };
                let hook = json!({
                    "id": line.get("hook")?, "call": place, "step": step, "cleanup": cleanup,
                    "owner": {"plugin": line.get("plugin")?}, "token": line.get("token")?,
                    "trigger": trigger,
                });
                self.event(at, json!({"hook_deferred": hook}));
            }
            "dismiss" => self.event(at, json!({"hook_dismissed": line.get("hook")?})),
            "hook" => {
                let ended = json!({"hook": line.get("hook")?, "error": line.get("error")});
                self.event(at, json!({"hook_ended": ended}));
            }
            "revived" => self.restart = Some(at),
            _ => return None,
        }
        Some(())
    }

    fn header(&mut self, mut header: Fields) -> Option<()> {
        // The plans that its steps made were accepted by the checker of that time.
        let mut nested_options = header.get("options")?.as_object()?.clone();
        nested_options.insert("already_started".into(), true.into());
        header.insert("nested_options".into(), nested_options.into());
        header.insert("disabled".into(), json!([]));
        header.insert("approvers".into(), 0.into());
        header.insert("step_outputs".into(), false.into());
        // A header whose value was written out left no trace but its origin.
        for plugin in header.get_mut("plugins")?.as_array_mut()? {
            for grant in plugin.pointer_mut("/grants/grants")?.as_array_mut()? {
                if grant["kind"] == "http" && grant["header"].is_null() {
                    *grant = json!({"kind": "unnamed-headers", "origin": grant["origin"]});
                }
            }
        }
        self.write("header", header.into());
        self.restart = Some(json!(0));
        Some(())
    }

    fn call(&mut self, place: &str, at: Value, mut line: Fields) -> Option<()> {
        if line.get("task") == Some(&json!(true)) {
            // A task was entered again whenever its run was taken over, and is still one call.
            if self.tasks.contains_key(place) {
                return Some(());
            }
            self.tasks.insert(place.to_owned(), false);
        }
        let cleanup = line.remove("cleanup") == Some(json!(true));
        self.calls.insert(place.to_owned(), (line.get("step")?.clone(), cleanup));

        let (call, attempt) = place.rsplit_once('#')?;
        if let attempt @ 2.. = attempt.parse::<u32>().ok()? {
            self.event(at, json!({"timer_fired": {"retry": format!("{call}#{}", attempt - 1)}}));
        }
        self.write("started", line.into());
        Some(())
    }

    fn write_restart(&mut self) {
        if let Some(at) = self.restart.take() {
            self.event(at, json!({"started": {"approvals": false}}));
        }
    }

    fn event(&mut self, at: Value, event: Value) {
        self.write("event", json!({"at": at, "event": event}));
    }

    fn write(&mut self, kind: &str, body: Value) {
        self.text.extend(format!("{{\"{kind}\":{body}}}\n").into_bytes());
    }
}
