//! Native actions that note what they are asked to do, and fail or wait on request.

use std::sync::Arc;

use parking_lot::Mutex;
use planhost::{Action, Context, Effect, Failure, Host, HostBuilder, Object, Report};
use serde_json::json;
use tokio::sync::{Barrier, Notify};

use crate::support::cache_dir;

/// `world.write` and `world.read` take `text`, and give it back. By that text, a call can also:
///
/// - `fail…`: fail, `flaky`: fail retryably the first two times;
/// - `hang…`: wait until it is cancelled, `hold…`: wait until [`World::release`];
/// - `meet…`: wait until three such calls are in flight, `announce`: only say that it waits.
#[derive(Clone)]
pub struct World(Arc<State>);

struct State {
    writes: Mutex<Vec<String>>,
    reads: Mutex<Vec<String>>,
    waiting: Notify,
    released: Notify,
    meeting: Barrier,
}

impl World {
    pub fn new() -> Self {
        Self(Arc::new(State {
            writes: Mutex::default(),
            reads: Mutex::default(),
            waiting: Notify::new(),
            released: Notify::new(),
            meeting: Barrier::new(3),
        }))
    }

    pub fn builder(&self) -> HostBuilder {
        let (write, read) =
            (self.action("write", Effect::Write), self.action("read", Effect::Read));
        Host::builder().cache_dir(cache_dir()).standard_plugins().action(write).action(read)
    }

    pub async fn host(&self) -> Host {
        self.builder().build().await.unwrap()
    }

    pub fn writes(&self) -> Vec<String> {
        self.0.writes.lock().clone()
    }

    /// Runs a script, and cancels it as soon as one of its calls has announced a wait.
    pub async fn cancel_when_waiting(&self, host: &Host, script: &str) -> Report {
        let list = host.check(script).unwrap_or_else(|rejected| panic!("{rejected}"));
        let handle = host.run(&list).start();
        self.0.waiting.notified().await;
        handle.cancel();
        self.release();
        handle.report().await
    }

    pub fn release(&self) {
        self.0.released.notify_one();
    }

    fn action(&self, name: &str, effect: Effect) -> Action {
        let text = json!({"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}});
        let world = self.clone();
        let call = move |inputs, context| world.clone().call(effect, inputs, context);
        Action::dynamic(&format!("world.{name}"), text.clone(), text, call).effect(effect)
    }

    async fn call(
        self,
        effect: Effect,
        inputs: Object,
        context: Context,
    ) -> Result<Object, Failure> {
        let text = inputs["text"].as_str().unwrap();
        let times = {
            let mut seen =
                if effect == Effect::Write { &self.0.writes } else { &self.0.reads }.lock();
            seen.push(text.to_owned());
            seen.iter().filter(|earlier| *earlier == text).count()
        };
        match text.split(' ').next().unwrap() {
            "fail" => return Err(Failure::new("broken", text).details(json!({"text": text}))),
            "flaky" if times < 3 => return Err(Failure::new("busy", text).retryable()),
            "meet" => {
                self.0.meeting.wait().await;
            }
            "announce" => self.0.waiting.notify_one(),
            "hold" => {
                self.0.waiting.notify_one();
                self.0.released.notified().await;
            }
            "hang" => {
                self.0.waiting.notify_one();
                context.cancelled().await;
                return Err(Failure::cancelled());
            }
            _ => {}
        }
        Ok(inputs)
    }
}
