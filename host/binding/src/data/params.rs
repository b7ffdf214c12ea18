//! The named values of a message from a package.

use planhost::{Failure, Object, Reply, Source, Value};
use serde::de::DeserializeOwned;

use super::error::Error;

/// The named values of a message. One that is `null` counts as absent.
#[derive(Clone)]
pub struct Params(Value);

impl From<Value> for Params {
    fn from(value: Value) -> Self {
        Self(value)
    }
}

impl Params {
    /// The value as it is, with its bytes.
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.0.as_object()?.get(key).filter(|value| **value != Value::Null)
    }

    pub fn part(&self, key: &str) -> Self {
        Self(self.value(key).cloned().unwrap_or_default())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.as_object().into_iter().flat_map(Object::iter)
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.value(key).and_then(Value::as_bool).unwrap_or(false)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Error> {
        let read = self.value(key).map(|value| serde_json::from_value(value.to_json()));
        read.transpose().map_err(|error| Error::usage(format_args!("`{key}`: {error}")))
    }

    pub fn require<T: DeserializeOwned>(&self, key: &str) -> Result<T, Error> {
        self.get(key)?.ok_or_else(|| Error::usage(format_args!("`{key}` is missing")))
    }

    /// All of them as a `T`, every field of which has a default.
    pub fn options<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let given = self.entries().filter(|(_, value)| **value != Value::Null);
        let all: serde_json::Map<_, _> =
            given.map(|(key, value)| (key.to_owned(), value.to_json())).collect();
        // One at a time first, since serde does not say which key is at fault.
        for (key, value) in &all {
            serde_json::from_value::<T>(serde_json::json!({key: value}))
                .map_err(|error| Error::config(format_args!("option `{key}`: {error}")))?;
        }
        serde_json::from_value(all.into()).map_err(Error::config)
    }

    /// The `plan`: a text, a file's bytes, or a JSON plan as data.
    pub fn plan(&self) -> Result<Source, Error> {
        self.plan_under("plan")
    }

    pub fn plan_under(&self, key: &str) -> Result<Source, Error> {
        match self.value(key) {
            Some(Value::Text(text)) => Ok(text.as_str().into()),
            Some(Value::Bytes(bytes)) => Ok(Source::from_bytes(key, bytes.as_slice())),
            Some(data) => Ok((&data.to_json()).into()),
            None => Err(Error::usage(format_args!("`{key}` is missing"))),
        }
    }

    /// The `failure` of a job, if it has one.
    pub fn failure(&self) -> Option<Failure> {
        let given = Self(self.value("failure")?.clone());
        let text = |key| given.value(key).map(Value::to_string);
        let code = text("code").unwrap_or_else(|| "exception".into());
        let mut failure = Failure::new(code, text("message").unwrap_or_default());
        let pause = given.value("retry_after_ms").and_then(Value::as_f64);
        failure.retry_after_ms = pause.map(|ms| ms as u32);
        failure.retryable = given.is_set("retryable") || pause.is_some();
        failure.details = given.value("details").cloned();
        Some(failure)
    }

    /// These as a person's reply.
    pub fn reply(&self) -> Reply {
        let answer = self.entries().find(|(key, _)| *key == "answer");
        match (self.value("refuse"), answer) {
            (Some(reason), _) => Reply::Refuse(reason.to_string()),
            (None, Some((_, answer))) => Reply::Answer(answer.clone()),
            (None, None) if self.is_set("approve") => Reply::Approve,
            (None, None) => Reply::Later,
        }
    }
}
