//! The messages that wait for JavaScript.
//!
//! JavaScript is only woken, and takes them at its own pace. Node.js would deliver up to a thousand
//! calls of a thread-safe function without a turn of the event loop.

use std::collections::VecDeque;
use std::sync::Arc;

use napi::Status;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use parking_lot::Mutex;
use planhost::Value;
use planhost_binding::Package;

use crate::wire;

/// Takes no error as its first argument, and does not keep the process alive.
type Wake = ThreadsafeFunction<(), (), (), Status, false, true>;

#[derive(Clone)]
pub struct Outbox(Arc<Mutex<State>>);

struct State {
    messages: VecDeque<Vec<u8>>,
    /// `None` once nobody listens.
    wake: Option<Wake>,
    /// Whether JavaScript will come for more without being woken.
    is_awake: bool,
}

impl Outbox {
    pub fn new(wake: Wake) -> Self {
        let state = State { messages: VecDeque::new(), wake: Some(wake), is_awake: false };
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn take(&self) -> Option<Vec<u8>> {
        let mut state = self.0.lock();
        let message = state.messages.pop_front();
        state.is_awake = message.is_some();
        message
    }

    pub fn end(&self) {
        let mut state = self.0.lock();
        state.wake = None;
        state.messages.clear();
    }

    fn post(&self, message: &Value) {
        let message = wire::encode(message);
        let State { messages, wake, is_awake } = &mut *self.0.lock();
        let Some(wake) = wake else { return };
        messages.push_back(message);
        if !std::mem::replace(is_awake, true) {
            wake.call((), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}

impl Package for Outbox {
    fn notice(&self, notice: Value) {
        self.post(&notice);
    }

    fn job(&self, job: Value) {
        self.post(&job);
    }
}
