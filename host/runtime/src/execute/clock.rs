//! A run's time, which stands still while someone is asked for approval.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

pub(super) struct Clock {
    state: Mutex<State>,
    resumed: Notify,
}

struct State {
    /// Up to `since`.
    spent: Duration,
    since: Instant,
    pauses: usize,
}

/// Stops the clock until it is dropped.
pub(super) struct Pause<'a>(&'a Clock);

impl Default for Clock {
    fn default() -> Self {
        Self {
            state: Mutex::new(State { spent: Duration::ZERO, since: Instant::now(), pauses: 0 }),
            resumed: Notify::new(),
        }
    }
}

impl State {
    fn catch_up(&mut self) {
        let now = Instant::now();
        if self.pauses == 0 {
            self.spent += now - self.since;
        }
        self.since = now;
    }
}

impl Clock {
    pub fn pause(&self) -> Pause<'_> {
        let mut state = self.state.lock();
        state.catch_up();
        state.pauses += 1;
        Pause(self)
    }

    fn read(&self) -> (Duration, bool) {
        let mut state = self.state.lock();
        state.catch_up();
        (state.spent, state.pauses > 0)
    }

    /// Waits until the clock has run for `time` from now.
    pub async fn sleep(&self, time: Duration) {
        let end = self.read().0 + time;
        loop {
            let resumed = self.resumed.notified();
            match self.read() {
                (spent, _) if spent >= end => return,
                (_, true) => resumed.await,
                (spent, false) => tokio::time::sleep(end - spent).await,
            }
        }
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.catch_up();
        state.pauses -= 1;
        self.0.resumed.notify_waiters();
    }
}
