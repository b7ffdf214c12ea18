//! What the executor tells a journal, and what it asks of one.

#![cfg_attr(not(feature = "journal"), expect(dead_code, reason = "only a journal reads these"))]

use std::fmt;
use std::sync::Arc;

use futures::future::BoxFuture;
use planhost_plan::{ActionDef, ActionList, CheckOptions, Object, Source};

use crate::call::{Attempt, Slots};
use crate::{CleanupReport, Failure, Level, Limits, Outcome, Report, Trigger};
use planhost_sandbox::GrantedPlugin;

/// A place that keeps runs.
pub(crate) trait RunStore: Send + Sync {
    /// Opens the record of a new run. On an error the run fails, before any step.
    fn begin<'a>(
        &'a self,
        start: RunStart<'a>,
    ) -> BoxFuture<'a, Result<Arc<dyn Recorder>, Failure>>;
}

pub(crate) struct RunStart<'a> {
    pub id: &'a str,
    pub list: &'a ActionList,
    /// As given, without the defaults.
    pub inputs: &'a Object,
    pub setup: Setup,
}

/// All that a plan can reach: enough to check and run it again in another process.
pub(crate) struct Setup {
    pub plugins: Vec<Arc<GrantedPlugin>>,
    /// By the name of a plugin, where they differ from `limits`.
    pub plugin_limits: Vec<(Arc<str>, Limits)>,
    pub tasks: Vec<(Arc<str>, Source)>,
    /// Their code is not kept: a revived run takes it from the host that revives it, if that has it.
    pub natives: Vec<Arc<ActionDef>>,
    pub limits: Limits,
    pub options: CheckOptions,
    /// What `planhost.run` may call, if the plan can reach it.
    pub nested_actions: Option<Vec<Arc<str>>>,
}

/// The record of one run.
pub(crate) trait Recorder: Send + Sync {
    /// What an earlier life of the run got from this attempt; `None` has it made now. An attempt that
    /// is answered here is not recorded again. Asked for tasks too, where `None` goes on to their steps.
    /// A host failure `cancelled` stops the plan there, whatever its fallbacks.
    fn replay(&self, call: &CallInfo) -> Option<Attempt>;

    /// Takes note, without waiting. Entries must reach the disk in this order.
    fn record(&self, entry: Entry<'_>);

    /// Waits until all entries so far are durable.
    fn flush(&self) -> BoxFuture<'_, Result<(), Failure>>;

    /// Closes the record. The report reaches the caller after this.
    fn end<'a>(&'a self, report: &'a Report) -> BoxFuture<'a, ()>;
}

pub(crate) enum Entry<'a> {
    CallStarted {
        call: &'a CallInfo,
        inputs: &'a Slots,
    },
    /// With validated outputs. The hooks of a call that failed run after this.
    CallFinished {
        call: &'a CallInfo,
        attempt: &'a Attempt,
    },
    Log {
        call: &'a CallInfo,
        level: Level,
        message: &'a str,
    },
    /// Only plugins' hooks are recorded. Ids rise.
    HookDeferred {
        id: u64,
        call: &'a CallInfo,
        plugin: &'a str,
        token: &'a str,
        trigger: Trigger,
    },
    HookDismissed {
        id: u64,
    },
    HookFinished {
        id: u64,
        report: &'a CleanupReport,
    },
    /// The steps have ended; `finally` and the hooks come next. If the status is `succeeded`, hooks
    /// for failure are void from here on, those that `finally` defers too, unless their own call failed.
    Decided(&'a Outcome),
}

/// One attempt at one call.
#[derive(Clone, Debug)]
pub(crate) struct CallInfo {
    pub place: Place,
    /// The step's id, below those of the tasks around it, as in events.
    pub step: Arc<str>,
    pub action: Arc<ActionDef>,
    /// False for a task or `planhost.run`.
    pub leaf: bool,
    /// In a `finally`, or in a task that one called.
    pub cleanup: bool,
}

/// Where an attempt stands in its run. It displays as text that is unique there, and the same in
/// every life of the run: `2[5]#1/0#3` is attempt 3 at step 0 of the task that element 5 of step 2 called.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub parent: Option<Arc<Place>>,
    pub step: usize,
    pub element: Option<usize>,
    /// From 1.
    pub attempt: u32,
}

/// The alternate form, `{:#}`, leaves out the attempts.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(parent) = &self.parent {
            parent.fmt(f)?;
            f.write_str("/")?;
        }
        write!(f, "{}", self.step)?;
        if let Some(element) = self.element {
            write!(f, "[{element}]")?;
        }
        if f.alternate() { Ok(()) } else { write!(f, "#{}", self.attempt) }
    }
}

/// What a dead run needs to go on, or to be ended.
pub(crate) struct Revival {
    pub id: String,
    pub recorder: Arc<dyn Recorder>,
    /// Oldest first.
    pub hooks: Vec<PendingHook>,
    /// Above the id of every hook that the run ever had.
    pub next_hook_id: u64,
    /// For `recover`: how the run ends, whatever the replay comes to. It is recorded as `Decided`.
    pub outcome: Option<Outcome>,
}

pub(crate) struct PendingHook {
    pub id: u64,
    /// A name in [`Setup::plugins`].
    pub plugin: Arc<str>,
    pub step: Arc<str>,
    pub token: String,
    pub trigger: Trigger,
    /// Its call failed or never ended, so it runs before anything else does, whatever its trigger.
    pub orphaned: bool,
}
