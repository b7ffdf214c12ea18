//! Messages on their way to Python's threads.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use planhost::Value;

/// In a chain of steps the next job comes sooner than a sleeping thread could be woken.
const SPIN: Duration = Duration::from_micros(100);

/// Messages for any number of threads.
#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    filled: Condvar,
}

#[derive(Default)]
struct State {
    messages: VecDeque<Value>,
    /// A thread is looking for a message, and need not be woken.
    is_watched: bool,
    is_closed: bool,
}

impl Queue {
    pub fn push(&self, message: Value) {
        let mut state = self.state.lock();
        state.messages.push_back(message);
        if state.messages.len() > usize::from(state.is_watched) {
            self.filled.notify_one();
        }
    }

    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.filled.notify_all();
    }

    /// Waits for the next message. `None` once the queue is closed and empty.
    pub fn pop(&self) -> Option<Value> {
        let mut state = self.state.lock();
        self.filled.wait_while(&mut state, |state| state.messages.is_empty() && !state.is_closed);
        state.messages.pop_front()
    }

    /// As [`pop`](Self::pop), but one thread at a time stays awake for a moment first.
    pub fn pop_eagerly(&self) -> Option<Value> {
        let mut state = self.state.lock();
        if !state.is_watched {
            state.is_watched = true;
            let began = Instant::now();
            while state.messages.is_empty() && began.elapsed() < SPIN {
                MutexGuard::unlocked(&mut state, std::thread::yield_now);
            }
            state.is_watched = false;
        }
        let found = state.messages.pop_front();
        drop(state);
        found.or_else(|| self.pop())
    }
}
