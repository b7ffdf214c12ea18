//! Restates what a run did in the shape of a case's `[expect]`.

use std::fs;

use http::Request;
use planhost::{CleanupReport, Severity, StepReport};
use serde_json::{Value as Json, json};

use super::expect::{self, Expect};
use super::stand_in::Received;
use crate::error::{Problem, refuse};
use crate::notation::Table;
use crate::test_host::network::{self, FakeNetwork};
use crate::test_host::{CALL, TestRun};

const ERROR_KEYS: [&str; 7] =
    ["code", "message", "source", "step", "retryable", "retry_after_ms", "details"];

pub struct Observed<'a> {
    pub run: &'a TestRun,
    pub is_call: bool,
    pub network: &'a FakeNetwork,
    pub received: &'a Received,
}

/// Restates one key of `[expect]`, if the case has it.
fn part<E, T>(
    key: &str,
    expected: Option<E>,
    restate: impl FnOnce(E) -> Result<T, Problem>,
) -> Result<Option<T>, Problem> {
    expected.map(restate).transpose().map_err(|problem| problem.at(format_args!("expect.{key}")))
}

impl Observed<'_> {
    pub fn like(&self, expected: &Expect, fill: bool) -> Result<Expect, Problem> {
        let TestRun { report, logs, .. } = self.run;
        let outputs = self.outputs();
        let is_blank = (fill && *expected == Expect::default())
            || (expected.error.is_some() && report.succeeded());
        let all_outputs = || outputs.as_object().filter(|all| is_blank && !all.is_empty());
        let encoded = |all: &Table| {
            all.iter().map(|(name, value)| (name.clone(), crate::notation::encode(value))).collect()
        };
        let a_hook_failed = report.cleanups.iter().any(|hook| hook.error.is_some());
        let fuel: u64 = report.steps.iter().map(|step: &StepReport| step.fuel).sum();
        Ok(Expect {
            error: part("error", self.error(), |actual| error(expected.error.as_ref(), &actual))?,
            outputs: part("outputs", expected.outputs.as_ref(), |named| {
                expect::named(named, |name| outputs.get(name).cloned())
            })?
            .or_else(|| all_outputs().map(encoded)),
            files: part("files", expected.files.as_ref(), |files| {
                files
                    .iter()
                    .map(|(name, expected)| Ok((name.clone(), self.file(name, expected)?)))
                    .collect()
            })?,
            requests: part("requests", expected.requests.as_ref(), |expected| {
                expect::list(expected, &self.network.requests, |expected, request| {
                    self.request(expected, request)
                })
            })?,
            cleanups: part(
                "cleanups",
                expected.cleanups.as_deref().or(a_hook_failed.then_some(&[][..])),
                |expected| {
                    expect::list(expected, &report.cleanups, |expected, hook| {
                        self.cleanup(expected, hook)
                    })
                },
            )?,
            logs: part("logs", expected.logs.as_ref(), |expected| {
                expect::list(expected, logs, |expected, line| {
                    expect::value(expected, &self.portable(json!(line)))
                })
            })?,
            steps: part("steps", expected.steps.as_ref(), |steps| {
                expect::named(steps, |id| report.step(id).map(|step| json!(step.status)))
            })?,
            calls: part("calls", expected.calls.as_ref(), |calls| {
                if let Some(name) = calls.keys().find(|name| self.received.by(name).is_none()) {
                    refuse!("`{name}` is not among the case's `stand_ins`");
                }
                expect::named(calls, |name| {
                    self.received.by(name).map(|calls| self.portable(calls.into()))
                })
            })?,
            // A ceiling that must rise leaves some room.
            max_fuel: expected.max_fuel.map(|ceiling| {
                if fuel <= ceiling { ceiling } else { fuel.saturating_add(fuel / 4) }
            }),
        })
    }

    /// A call's outputs are known even when a later step fails.
    fn outputs(&self) -> Json {
        let report = &self.run.report;
        let outputs = if self.is_call {
            report.step(CALL).and_then(|step| step.outputs.as_deref())
        } else {
            Some(&report.outputs)
        };
        self.portable(json!(outputs))
    }

    fn error(&self) -> Option<Json> {
        let report = &self.run.report;
        let refusal =
            report.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        let mut error = match (&report.error, refusal) {
            (Some(error), _) => json!(error),
            (None, Some(refusal)) => {
                json!({"source": "host", "code": refusal.code, "message": refusal.message, "step": refusal.step})
            }
            (None, None) => return None,
        };
        error.as_object_mut()?.entry("retryable").or_insert(false.into());
        Some(self.portable(error))
    }

    fn file(&self, name: &str, expected: &Json) -> Result<Json, Problem> {
        let path =
            self.run.folder.inside(name).map_err(|problem| problem.at(format_args!("{name:?}")))?;
        if expected.is_boolean() || !path.exists() {
            return Ok(path.exists().into());
        }
        if !path.is_dir() {
            return self.contents(Some(expected), &fs::read(path)?);
        }
        let names =
            fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<Result<Vec<_>, Problem>>()?;
        names.sort();
        expect::value(Some(expected), &names.into())
    }

    fn request(
        &self,
        expected: Option<&Json>,
        request: &Request<Vec<u8>>,
    ) -> Result<Json, Problem> {
        let line = json!(network::line(request));
        let Some(fields) = expect::fields(expected, &["request", "headers", "body"])? else {
            return expect::value(expected, &line);
        };
        let header = |name: &str| {
            let values = request
                .headers()
                .get_all(name)
                .iter()
                .map(|value| String::from_utf8_lossy(value.as_bytes()));
            Some(values.collect::<Vec<_>>())
                .filter(|values| !values.is_empty())
                .map(|values| values.join(", ").into())
        };
        let field = |key: &str, expected: &Json| match (key, expected) {
            ("request", _) => expect::value(Some(expected), &line),
            ("body", _) => self.contents(Some(expected), request.body()),
            (_, Json::Object(headers)) => expect::named(headers, header).map(Json::from),
            _ => refuse!("`headers` is a table of names and values"),
        };
        fields.iter().map(|(key, expected)| Ok((key, field(key, expected)?))).collect()
    }

    fn cleanup(&self, expected: Option<&Json>, hook: &CleanupReport) -> Result<Json, Problem> {
        let fields = expect::fields(expected, &["token", "error"])?;
        let mut restated = Table::new();
        let token = fields.map_or(expected, |fields| fields.get("token"));
        if fields.is_none() || token.is_some() {
            let token = self.contents(token, hook.token.as_bytes())?;
            if fields.is_none() && hook.error.is_none() {
                return Ok(token);
            }
            restated.insert("token".into(), token);
        }
        if let Some(failure) = &hook.error {
            let expected = fields.and_then(|fields| fields.get("error"));
            restated.insert("error".into(), error(expected, &self.portable(json!(failure)))?);
        }
        Ok(restated.into())
    }

    fn contents(&self, expected: Option<&Json>, actual: &[u8]) -> Result<Json, Problem> {
        let text = str::from_utf8(actual).map(|text| self.run.folder.abbreviate(text));
        expect::contents(expected, text.as_ref().map_or(actual, |text| text.as_bytes()))
    }

    /// `value` without the path of this run's folder.
    fn portable(&self, value: Json) -> Json {
        match value {
            Json::String(text) => self.run.folder.abbreviate(&text).into(),
            Json::Array(items) => items.into_iter().map(|item| self.portable(item)).collect(),
            Json::Object(table) => {
                table.into_iter().map(|(key, value)| (key, self.portable(value))).collect()
            }
            scalar => scalar,
        }
    }
}

fn error(expected: Option<&Json>, actual: &Json) -> Result<Json, Problem> {
    match expect::fields(expected, &ERROR_KEYS)? {
        Some(fields) => {
            let mut actual = actual.clone();
            // Its lines move with every edit, so only a case that names it compares it.
            if fields.get("details").is_some_and(|details| details.get("backtrace").is_none())
                && let Some(details) = actual.get_mut("details").and_then(Json::as_object_mut)
            {
                details.shift_remove("backtrace");
            }
            expect::named(fields, |key| actual.get(key).cloned()).map(Json::from)
        }
        None => expect::value(expected, &actual["code"]),
    }
}
