//! What one call may do, and what it has done so far.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use planhost_plan::Effect;
use planhost_plan::call::{Failure, Level, ResolvedLimits, mib};

use super::console::Console;
use crate::context::CallContext;
use crate::grants::Access;

/// Later refusals of one call are not logged.
const LOGGED_REFUSALS: u32 = 16;

/// What a new file or folder counts as, against `write_mb`.
const BLOCK: u64 = 4096;

/// Why an instance exists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Describe,
    Invoke(Effect),
    Cleanup,
}

/// Shared with the call's streams, and with work that it has on other threads.
pub(crate) struct CallState {
    pub access: Arc<Access>,
    pub purpose: Purpose,
    pub limits: ResolvedLimits,
    /// `None` while describing.
    pub context: Option<Arc<dyn CallContext>>,
    pub console: Console,
    pub recent_files: Mutex<RecentFiles>,
    usage: Mutex<Usage>,
    time_is_up: AtomicBool,
}

/// Real paths, from which new files get their permissions.
#[derive(Default)]
pub(crate) struct RecentFiles {
    /// The existing file or folder that the guest opened last, with its handle, until it is closed.
    pub held: Option<(u32, PathBuf)>,
    /// The file that the guest created last, if it is to get the permissions of a file that it replaces.
    pub created: Option<PathBuf>,
}

#[derive(Default)]
struct Usage {
    written: u64,
    created: u64,
    refusals: u32,
    refusal: Option<String>,
}

impl CallState {
    pub fn new(
        access: Arc<Access>,
        purpose: Purpose,
        limits: ResolvedLimits,
        context: Option<Arc<dyn CallContext>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            access,
            purpose,
            limits,
            console: Console::new(context.clone(), limits.log_mb),
            context,
            recent_files: Mutex::default(),
            usage: Mutex::default(),
            time_is_up: AtomicBool::new(false),
        })
    }

    pub fn effect(&self) -> Effect {
        match self.purpose {
            Purpose::Describe => Effect::Pure,
            Purpose::Invoke(effect) => effect,
            Purpose::Cleanup => Effect::Write,
        }
    }

    /// Why the call may not do `what`, which takes the effect `needed`; `None` if its effect allows it.
    pub fn effect_violation(&self, needed: Effect, what: impl Display) -> Option<String> {
        let effect = self.effect();
        (effect < needed).then(|| {
            format!("an action with the effect `{effect}` may not {what}, whatever is granted; that takes `{needed}`")
        })
    }

    /// Notes why an access was refused. The guest gets an ordinary error; if it then fails, this is the cause.
    pub fn refuse(&self, reason: String) {
        let mut usage = self.usage.lock();
        let is_new = usage.refusals < LOGGED_REFUSALS && usage.refusal.as_ref() != Some(&reason);
        let line = is_new.then(|| format!("denied: {reason}"));
        usage.refusals += u32::from(is_new);
        usage.refusal = Some(reason);
        drop(usage);
        if let (Some(line), Some(context)) = (line, &self.context) {
            context.log(Level::Warn, &line);
        }
    }

    pub fn is_refused(&self) -> bool {
        self.usage.lock().refusal.is_some()
    }

    /// The guest went on to something that it may do, so the last refusal is not why it fails.
    pub fn allow(&self) {
        self.take_refusal();
    }

    pub fn take_refusal(&self) -> Option<String> {
        self.usage.lock().refusal.take()
    }

    /// From now on, the guest traps at its next tick or wait.
    pub fn end_time(&self) {
        self.time_is_up.store(true, Relaxed);
    }

    pub fn is_time_up(&self) -> bool {
        self.time_is_up.load(Relaxed)
    }

    /// Counts bytes that are about to be written to a file.
    pub fn count_written(&self, bytes: u64) -> Result<(), Failure> {
        let mut usage = self.usage.lock();
        usage.written = usage.written.saturating_add(bytes);
        self.within_write_limit(usage.written, "wrote")
    }

    /// Counts a new file or folder, which takes room even when empty.
    pub fn count_created(&self) -> Result<(), Failure> {
        let mut usage = self.usage.lock();
        usage.created += BLOCK;
        self.within_write_limit(usage.created, "created files and folders that take")
    }

    fn within_write_limit(&self, bytes: u64, did: &str) -> Result<(), Failure> {
        let limit = self.limits.write_mb;
        if bytes > mib(limit) {
            return Err(Failure::over_limit(
                format_args!("the call {did} more than {limit} MiB"),
                "write_mb",
            ));
        }
        Ok(())
    }
}
