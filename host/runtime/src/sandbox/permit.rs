//! What one call may do, and what it has done so far.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use planhost_plan::Effect;

use super::console::Console;
use super::grants::Access;
use crate::execute::Link;
use crate::{Failure, Level};
use planhost_plan::call::{ResolvedLimits, mib};

/// Later refusals of one call are not logged.
const LOGGED_REFUSALS: u32 = 16;

/// What a new file or folder is taken to occupy.
const BLOCK: u64 = 4096;

/// Why an instance exists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Describe,
    Invoke(Effect),
    Cleanup,
}

/// Shared with the call's streams, and with work that it has on other threads.
pub(super) struct Permit {
    pub access: Arc<Access>,
    pub purpose: Purpose,
    pub quotas: ResolvedLimits,
    /// `None` while describing.
    pub link: Option<Link>,
    pub console: Mutex<Console>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    written: u64,
    created: u64,
    newest: Option<PathBuf>,
    refusals: u32,
    refusal: Option<String>,
}

impl Permit {
    pub fn new(
        access: Arc<Access>,
        purpose: Purpose,
        quotas: ResolvedLimits,
        link: Option<Link>,
    ) -> Arc<Self> {
        Arc::new(Self {
            access,
            purpose,
            quotas,
            link,
            console: Mutex::default(),
            tally: Mutex::default(),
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
    pub fn beyond_effect(&self, needed: Effect, what: impl Display) -> Option<String> {
        let effect = self.effect();
        (effect < needed).then(|| {
            format!("an action with the effect `{effect}` may not {what}, whatever is granted; that takes `{needed}`")
        })
    }

    /// Notes why an access was refused. The guest gets an ordinary error; if it then fails, this is the cause.
    pub fn refuse(&self, reason: String) {
        let mut tally = self.tally.lock();
        let news = tally.refusals < LOGGED_REFUSALS && tally.refusal.as_ref() != Some(&reason);
        let line = news.then(|| format!("denied: {reason}"));
        tally.refusals += u32::from(news);
        tally.refusal = Some(reason);
        drop(tally);
        if let Some((line, link)) = line.zip(self.link.as_ref()) {
            link.log(Level::Warn, &line);
        }
    }

    pub fn is_refused(&self) -> bool {
        self.tally.lock().refusal.is_some()
    }

    /// The guest went on to something that it may do, so it has got over the last refusal.
    pub fn allow(&self) {
        self.take_refusal();
    }

    pub fn take_refusal(&self) -> Option<String> {
        self.tally.lock().refusal.take()
    }

    /// Counts bytes that are about to be written to a file.
    pub fn spend_on_disk(&self, bytes: u64) -> Result<(), Failure> {
        let mut tally = self.tally.lock();
        tally.written = tally.written.saturating_add(bytes);
        self.within_write_limit(tally.written, "wrote")
    }

    /// Counts a new file or folder, which takes room even when empty.
    pub fn create(&self, path: &Path) -> Result<(), Failure> {
        let mut tally = self.tally.lock();
        tally.newest = Some(path.to_owned());
        tally.created += BLOCK;
        self.within_write_limit(tally.created, "created files and folders that take")
    }

    pub fn has_just_created(&self, path: &Path) -> bool {
        self.tally.lock().newest.as_deref() == Some(path)
    }

    fn within_write_limit(&self, bytes: u64, did: &str) -> Result<(), Failure> {
        let limit = self.quotas.write_mb;
        if bytes > mib(limit) {
            return Err(Failure::over_limit(
                format_args!("the call {did} more than {limit} MiB"),
                "write_mb",
            ));
        }
        Ok(())
    }
}
