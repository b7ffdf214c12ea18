//! Starts scripts, and takes their turns.

use std::path::Path;
use std::sync::Arc;

use planhost_interpreter::{COMPONENT, SHA256};
use planhost_plan::call::interpreter::{Answer, Request, Turn, TurnEnd};
use planhost_plan::call::{Failure, Limits};
use planhost_plan::{Object, Value};
use planhost_sandbox::{Interpreter, Sandbox, SandboxConfig, Session, TurnControl};
use tokio_util::sync::CancellationToken;

/// With the compile cache that all tests share.
pub fn sandbox(limits: Limits) -> Arc<Sandbox> {
    let cache_dir = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("planhost-cache"));
    Sandbox::new(SandboxConfig { cache_dir, concurrency: 4, limits, ..SandboxConfig::default() })
}

pub async fn interpreter(sandbox: &Sandbox) -> Arc<Interpreter> {
    sandbox.interpreter(COMPONENT, SHA256, Limits::default().resolved()).await.unwrap()
}

pub struct Script {
    session: Session,
    pub limits: Limits,
    pub control: TurnControl,
}

impl Script {
    pub async fn new(code: &str) -> Self {
        Self::limited(code, Limits::default()).await
    }

    pub async fn limited(code: &str, limits: Limits) -> Self {
        Self::on(&*interpreter(&sandbox(Limits::default())).await, code, limits, 0)
    }

    pub fn on(interpreter: &Interpreter, code: &str, limits: Limits, group: u64) -> Self {
        let session = interpreter.session(code.into(), limits.resolved().memory_mb);
        let control = TurnControl { cancellation: CancellationToken::new(), group };
        Self { session, limits, control }
    }

    pub async fn turn(&mut self, answer: Answer, stop_at: &[u64]) -> TurnEnd {
        let turn = Turn { answer, stop_at: stop_at.into() };
        self.session.take_turn(&turn, self.limits.resolved(), self.control.clone()).await
    }

    pub async fn answer(&mut self, answer: Answer) -> Request {
        self.turn(answer, &[]).await.result.unwrap().request
    }

    pub async fn start(&mut self) -> Request {
        self.answer(start()).await
    }

    pub async fn failure(&mut self, answer: Answer) -> Failure {
        self.turn(answer, &[]).await.result.unwrap_err()
    }
}

pub fn start() -> Answer {
    Answer::Start(Object::default())
}

pub fn object(json: serde_json::Value) -> Object {
    Value::from(json).as_object().unwrap().clone()
}

pub fn outputs(json: serde_json::Value) -> Answer {
    Answer::Results(vec![Ok(object(json))])
}

pub fn returned(json: serde_json::Value) -> Request {
    Request::Returned(json.into())
}

/// The kind and the message.
pub fn raised(request: Request) -> String {
    let Request::Raised { kind, message, .. } = request else { panic!("{request:?}") };
    format!("{kind}: {message}")
}
