//! Turning an action off: by hand, or by its circuit breaker.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use planhost_plan::call::{Failure, FailureSource, code};

/// The switches of one scope, by action name. They outlast a replaced action.
#[derive(Default)]
pub(crate) struct Switches {
    by_action: Mutex<HashMap<Arc<str>, Arc<Switch>>>,
    changes: AtomicU64,
}

impl Switches {
    pub fn of(&self, action: &Arc<str>) -> Arc<Switch> {
        self.by_action.lock().entry(action.clone()).or_default().clone()
    }

    pub fn set_disabled(&self, action: &Arc<str>, disabled: bool) {
        self.of(action).set_disabled(disabled);
        self.changes.fetch_add(1, Ordering::Release);
    }

    /// Rises whenever an action is disabled or enabled.
    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::Acquire)
    }

    pub fn forget(&self, is_gone: impl Fn(&str) -> bool) {
        self.by_action.lock().retain(|name, _| !is_gone(name));
    }
}

#[derive(Default)]
pub(crate) struct Switch {
    disabled: AtomicBool,
    breaker: Mutex<Option<Breaker>>,
}

struct Breaker {
    threshold: u32,
    pause: Duration,
    failures: u32,
    /// When it opened, or last let a trial call through.
    opened: Option<Instant>,
}

impl Switch {
    pub fn is_disabled(&self) -> bool {
        self.disabled.load(Ordering::Relaxed)
    }

    /// Either way the breaker starts afresh.
    fn set_disabled(&self, disabled: bool) {
        self.disabled.store(disabled, Ordering::Relaxed);
        if let Some(breaker) = &mut *self.breaker.lock() {
            (breaker.failures, breaker.opened) = (0, None);
        }
    }

    pub fn set_breaker(&self, threshold: u32, pause: Duration) {
        *self.breaker.lock() = Some(Breaker { threshold, pause, failures: 0, opened: None });
    }

    /// Whether a call could be made now.
    pub fn check(&self, action: &str) -> Result<(), Failure> {
        self.decide(action, false)
    }

    /// Whether this call may be made. It may be the one trial call of an open breaker.
    pub fn admit(&self, action: &str) -> Result<(), Failure> {
        self.decide(action, true)
    }

    fn decide(&self, action: &str, takes_trial: bool) -> Result<(), Failure> {
        if self.is_disabled() {
            return Err(Failure::host(code::DISABLED, format_args!("`{action}` is disabled")));
        }
        let mut breaker = self.breaker.lock();
        let Some(Breaker { opened: Some(opened), pause, failures, .. }) = &mut *breaker else {
            return Ok(());
        };
        let left = pause.saturating_sub(opened.elapsed());
        if left.is_zero() {
            // One trial for each pause, however many calls are waiting.
            if takes_trial {
                *opened = Instant::now();
            }
            return Ok(());
        }
        let left_ms = left.as_millis() + 1;
        let message = format!(
            "`{action}` failed {failures} times in a row, and is paused for {left_ms} ms more"
        );
        Err(Failure::host(code::DISABLED, message))
    }

    /// Counts how a call that was made ended.
    pub fn observe(&self, failure: Option<&Failure>) {
        const NOT_ITS_FAULT: [&str; 4] =
            [code::CANCELLED, code::DENIED, code::DISABLED, code::JOURNAL_FAILED];
        let Some(breaker) = &mut *self.breaker.lock() else { return };
        match failure {
            None => (breaker.failures, breaker.opened) = (0, None),
            Some(failure)
                if failure.source == FailureSource::Host
                    && NOT_ITS_FAULT.contains(&&*failure.code) => {}
            Some(_) => {
                breaker.failures = breaker.failures.saturating_add(1);
                if breaker.failures >= breaker.threshold {
                    breaker.opened = Some(Instant::now());
                }
            }
        }
    }
}
