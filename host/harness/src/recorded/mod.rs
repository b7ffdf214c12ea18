//! From a call that really happened to the text of a case.
//!
//! A record does not say which files the call read or which requests it sent. So the call is
//! rehearsed, and the case gets what the rehearsal misses.

mod files;
mod secrets;
mod text;

use std::time::SystemTime;

use planhost::{Effect, Failure, FailureSource, Limits, Object, PluginSetup, Source, Value};
use planhost_plan::call::{code, size};
use serde_json::{Value as Json, json};

use self::files::Files;
use self::secrets::Secrets;
use crate::error::{Problem, refuse};
use crate::notation::Table;
use crate::test_host::{self, Environment, TestHost};

/// Each finds one more file.
const MOST_REHEARSALS: usize = 16;
const MAX_EXPECTED_KIB: u64 = 256;

/// One call to the plugin, as a journal has it.
#[derive(Clone, Debug)]
pub struct RecordedCall {
    /// The action's name, without the plugin's.
    pub action: String,
    /// What it was given.
    pub inputs: Object,
    /// Its outputs or its failure; `None` if it never ended.
    pub result: Option<Result<Object, Failure>>,
    /// When it began.
    pub began: SystemTime,
    /// What the run gave the plugin.
    pub setup: PluginSetup,
}

/// A case that is not saved yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DraftCase {
    /// The case, as TOML.
    pub text: String,
    /// Where it differs from the call, and what is left for its author to do.
    pub notes: Vec<String>,
}

pub(crate) async fn draft(host: &TestHost, call: &RecordedCall) -> Result<DraftCase, Problem> {
    let actions = host.actions();
    let Some(action) = actions.iter().find(|action| host.bare(&action.name) == call.action) else {
        refuse!("the plugin no longer has the action `{}`", call.action)
    };
    let failure = call.result.as_ref().and_then(|result| result.as_ref().err());
    let secrets = Secrets::of(&call.setup, host.tested());
    let mut files = Files::new(call, host.tested(), action.effect);
    let inputs = with_texts(&call.inputs, &mut |text| secrets.mask(&files.take_in(text)));
    let mut environment = Environment {
        settings: call
            .setup
            .settings
            .iter()
            .map(|(key, value)| (key.clone(), secrets.mask(value)))
            .collect(),
        env: if action.effect == Effect::Pure { Default::default() } else { secrets.env() },
        limits: limits(call.setup.limits, failure),
        origins: call.setup.origins.clone(),
        ..Environment::default()
    };

    let plan = json!([test_host::call_step(&action.name, &inputs)]);
    for _ in 0..MOST_REHEARSALS {
        environment.files = files.table(&secrets);
        if action.effect == Effect::Pure {
            break;
        }
        let run = host.run(&environment, Source::from(&plan), Table::new(), false).await?;
        let error = run.report.error.as_ref();
        let is_the_same = error.map(|error| &error.code) == failure.map(|failure| &failure.code);
        if is_the_same || !files.add_missed(error, run.folder.path()) {
            break;
        }
    }
    let requests = std::mem::take(&mut host.network.lock().unmatched);

    let mut notes = std::mem::take(&mut files.notes);
    notes.extend(requests.first().map(|request| {
        format!("The journal keeps no HTTP replies. Write the one to `{request}` under [[http]].")
    }));
    let expect = match &call.result {
        Some(Ok(outputs)) => {
            let outputs = small_enough(outputs, &mut notes);
            json!({"outputs": with_texts(&outputs, &mut |text| secrets.mask(&files.as_in_case(text)))})
        }
        Some(Err(failure)) if is_deliberate(failure) => json!({"error": failure.code}),
        _ => {
            let how =
                failure.map_or("never ended".into(), |it| format!("failed with `{}`", it.code));
            notes.push(format!(
                "The call {how}, and the case expects it to succeed. Once it does, \
                 `planhost test --update` fills in its outputs."
            ));
            json!({})
        }
    };
    notes.extend(secrets.notes(&environment.env));
    let text = text::write(&call.action, &inputs, &environment, &requests, &expect);
    Ok(DraftCase { text, notes })
}

/// A failure that the author wrote, as opposed to a crash or a limit.
fn is_deliberate(failure: &Failure) -> bool {
    failure.source == FailureSource::Plugin && failure.code != "exception"
}

/// A step can have its own `timeout_ms`, of which only the failure tells.
fn limits(of_the_run: Limits, failure: Option<&Failure>) -> Limits {
    let timeout = failure.filter(|failure| failure.is_host(code::TIMEOUT));
    let ms = timeout.and_then(|it| it.message.split(' ').find_map(|word| word.parse().ok()));
    ms.map_or(of_the_run, |ms| of_the_run.timeout_ms(ms))
}

fn small_enough(outputs: &Object, notes: &mut Vec<String>) -> Object {
    let (small, large): (Vec<_>, Vec<_>) =
        outputs.iter().partition(|(_, value)| size::of([*value], MAX_EXPECTED_KIB << 10).is_ok());
    notes.extend(large.iter().map(|(name, _)| {
        format!("The output `{name}` has more than {MAX_EXPECTED_KIB} KiB, and is not compared.")
    }));
    small.into_iter().map(|(name, value)| (name, value.clone())).collect()
}

/// The values as JSON, with each text in them changed. Bytes are not text, though JSON writes them so.
fn with_texts(values: &Object, change: &mut dyn FnMut(&str) -> String) -> Table {
    fn convert(value: &Value, change: &mut dyn FnMut(&str) -> String) -> Json {
        match value {
            Value::Text(text) => change(text).into(),
            Value::Array(items) => items.iter().map(|item| convert(item, change)).collect(),
            Value::Object(fields) => with_texts(fields, change).into(),
            other => other.to_json(),
        }
    }
    values.iter().map(|(name, value)| (name.to_owned(), convert(value, change))).collect()
}
