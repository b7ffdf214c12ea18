//! A host with native actions that leave a trail, beside the standard plugins.

use std::sync::Arc;

use parking_lot::Mutex;
use planhost::{Action, Context, Effect, Failure, Host, HostBuilder, Report, Scope, Trigger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::support::cache_dir;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Any {
    pub value: Value,
}

#[derive(Deserialize, JsonSchema)]
struct Acquire {
    name: String,
    #[serde(default)]
    undo: bool,
    /// `call` or `hook`.
    fail: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Flaky {
    failures: usize,
    after_ms: Option<u32>,
}

#[derive(Clone)]
pub struct Rig {
    trail: Arc<Mutex<Vec<String>>>,
    arrived: Arc<Semaphore>,
    opened: Arc<Semaphore>,
}

impl Rig {
    pub fn new() -> Self {
        Self {
            trail: Arc::default(),
            arrived: Arc::new(Semaphore::new(0)),
            opened: Arc::new(Semaphore::new(0)),
        }
    }

    pub fn trail(&self) -> Vec<String> {
        self.trail.lock().clone()
    }

    pub fn note(&self, entry: impl Into<String>) {
        self.trail.lock().push(entry.into());
    }

    /// Waits until this many more calls stand at a gate.
    pub async fn arrivals(&self, count: u32) {
        self.arrived.acquire_many(count).await.unwrap().forget();
    }

    /// Lets this many calls through.
    pub fn open(&self, count: usize) {
        self.opened.add_permits(count);
    }

    pub async fn host(&self) -> Host {
        self.builder().build().await.unwrap()
    }

    pub async fn run(&self, plan: Value) -> Report {
        let host = self.host().await;
        run(&host, plan).await
    }

    pub fn builder(&self) -> HostBuilder {
        Host::builder()
            .cache_dir(cache_dir())
            .standard_plugins()
            .action(self.action("rig.note", async |rig, input: Any, _| {
                rig.note(
                    input.value.as_str().map_or_else(|| input.value.to_string(), str::to_owned),
                );
                Ok(input)
            }))
            .action(self.action("rig.gate", Self::gate).effect(Effect::Pure))
            .action(self.action("rig.write_gate", Self::gate))
            .action(self.action("rig.acquire", Self::acquire))
            .action(self.action("rig.flaky", Self::flaky))
    }

    fn action<I, F>(
        &self,
        name: &str,
        body: impl Fn(Self, I, Context) -> F + Send + Sync + 'static,
    ) -> Action
    where
        I: serde::de::DeserializeOwned + JsonSchema,
        F: Future<Output = Result<Any, Failure>> + Send + 'static,
    {
        let rig = self.clone();
        Action::typed(name, move |input, context| body(rig.clone(), input, context))
    }

    async fn gate(self, input: Any, _: Context) -> Result<Any, Failure> {
        self.arrived.add_permits(1);
        self.opened.acquire().await.unwrap().forget();
        Ok(input)
    }

    async fn acquire(
        self,
        Acquire { name, undo, fail }: Acquire,
        context: Context,
    ) -> Result<Any, Failure> {
        let (rig, entry, hook_fails) =
            (self.clone(), format!("release {name}"), fail.as_deref() == Some("hook"));
        context.defer(
            &name,
            if undo { Trigger::OnFailure } else { Trigger::Always },
            move || async move {
                rig.note(entry);
                if hook_fails { Err(Failure::new("stuck", "cannot release")) } else { Ok(()) }
            },
        )?;
        self.note(format!("acquire {name}"));
        if fail.as_deref() == Some("call") {
            return Err(Failure::new("busy", "try later").retryable());
        }
        Ok(Any { value: name.into() })
    }

    /// Notes its call key, and fails until it has been noted more than `failures` times.
    async fn flaky(self, input: Flaky, context: Context) -> Result<Any, Failure> {
        self.note(context.call_key());
        let failure = Failure::new("busy", "try later").retryable();
        match self.trail().iter().filter(|key| **key == context.call_key()).count() {
            calls if calls > input.failures => Ok(Any { value: calls.into() }),
            _ => Err(input.after_ms.map_or(failure.clone(), |ms| failure.retry_after_ms(ms))),
        }
    }
}

pub fn step(id: &str, action: &str, value: impl Into<Value>) -> Value {
    json!({"id": id, "action": action, "args": {"value": value.into()}})
}

pub fn failing(id: &str) -> Value {
    json!({"id": id, "action": "core.fail", "args": {"message": "broken", "code": "boom"}})
}

/// `step` with more keys.
pub fn with(mut step: Value, keys: Value) -> Value {
    step.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    step
}

pub fn checked(scope: &Scope, plan: Value) -> planhost::ActionList {
    scope.check(&plan).unwrap_or_else(|rejected| panic!("{rejected}"))
}

pub async fn run(scope: &Scope, plan: Value) -> Report {
    scope.run(&checked(scope, plan)).await
}

/// Such as `a:succeeded b:not_run`.
pub fn statuses(steps: &[planhost::StepReport]) -> String {
    steps.iter().map(|step| format!("{}:{}", step.id, step.status)).collect::<Vec<_>>().join(" ")
}

pub fn outputs(report: &Report) -> Value {
    serde_json::to_value(&report.outputs).unwrap()
}

#[track_caller]
pub fn code(report: &Report) -> &str {
    &report.error.as_ref().unwrap_or_else(|| panic!("no error in {report:?}")).code
}
