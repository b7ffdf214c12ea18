//! The cleanup hooks that a run has pending, and running them.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use planhost_plan::ActionDef;

use super::link::{Line, Link};
use super::state::RunState;
use crate::action::unwound;
use crate::record::{CallInfo, Entry, PendingHook, Place};
use crate::{CleanupReport, Event, Failure, StepStatus, Trigger};
use planhost_plan::call::ResolvedLimits;
use planhost_plan::call::code;
use planhost_sandbox::GrantedPlugin;

const MAX_TOKEN_BYTES: usize = 64 << 10;

pub(crate) type NativeHook = Box<dyn FnOnce() -> BoxFuture<'static, Result<(), Failure>> + Send>;

pub(super) enum Job {
    Plugin(Arc<GrantedPlugin>, ResolvedLimits),
    Native(NativeHook),
}

impl Job {
    pub fn for_plugin(run: &RunState, name: &str) -> Result<Self, Failure> {
        let missing =
            || Failure::host(code::LOAD_FAILED, format_args!("no plugin is named `{name}`"));
        let (granted, limits) = run.view.plugins.get(name).ok_or_else(missing)?;
        Ok(Self::Plugin(granted.clone(), limits.resolved().for_cleanup()))
    }

    pub async fn run(
        self,
        run: &Arc<RunState>,
        info: CallInfo,
        token: &str,
    ) -> Result<(), Failure> {
        let _slot = run.slot().await;
        match self {
            Self::Plugin(granted, quotas) => {
                granted
                    .component()
                    .prepare()
                    .await
                    .map_err(|error| Failure::host(code::LOAD_FAILED, error))?;
                granted
                    .cleanup(
                        token,
                        quotas,
                        Arc::new(Link::new(run.clone(), info, Default::default())),
                    )
                    .await
            }
            Self::Native(hook) => {
                let quotas = run.view.policy.limits().resolved().for_cleanup();
                let ended =
                    tokio::time::timeout(quotas.timeout(), unwound(async { hook().await })).await;
                ended.unwrap_or_else(|_| Err(Failure::timed_out(quotas.timeout_ms)))
            }
        }
    }
}

struct Hook {
    job: Job,
    token: String,
    trigger: Trigger,
    /// The call that deferred it.
    call: CallInfo,
}

#[derive(Default)]
pub(super) struct Hooks(Mutex<Stack>);

#[derive(Default)]
struct Stack {
    pending: BTreeMap<u64, Hook>,
    next_id: u64,
    token_bytes: u64,
    reports: Vec<CleanupReport>,
}

impl Hooks {
    pub fn push(
        &self,
        link: &Link,
        job: Job,
        token: String,
        trigger: Trigger,
    ) -> Result<(), Failure> {
        let Line { run, info, deferred, .. } = &*link.0;
        if token.len() > MAX_TOKEN_BYTES {
            return Err(Failure::host(
                code::LIMIT_EXCEEDED,
                "a cleanup token may hold 64 KiB at most; keep the rest in a file",
            ));
        }
        let mut deferred = deferred.lock();
        let deferred = deferred.as_mut().ok_or_else(|| {
            Failure::host(code::DENIED, "a hook cannot be deferred after its call has ended")
        })?;
        let mut stack = self.0.lock();
        // Hooks that ran stay in the report, so they still count.
        if (stack.pending.len() + stack.reports.len()) as u64 >= run.quotas.tokens {
            return Err(Failure::over_limit(
                format_args!("the run has {} cleanup hooks", run.quotas.tokens),
                "tokens",
            ));
        }
        if stack.token_bytes + token.len() as u64
            > planhost_plan::call::mib(run.quotas.results_mb) / 8
        {
            return Err(Failure::over_limit(
                "the cleanup tokens take more than an eighth of what a run may hold",
                "results_mb",
            ));
        }
        let id = stack.next_id;
        stack.next_id += 1;
        stack.token_bytes += token.len() as u64;
        if let Job::Plugin(granted, _) = &job {
            run.record(Entry::HookDeferred {
                id,
                call: info,
                plugin: granted.component().name(),
                token: &token,
                trigger,
            });
        }
        stack.pending.insert(id, Hook { job, token, trigger, call: info.clone() });
        deferred.push(id);
        Ok(())
    }

    pub fn dismiss(&self, plugin: &str, token: &str) -> Option<u64> {
        let mut stack = self.0.lock();
        let is_it = |hook: &Hook| {
            hook.token == token
                && matches!(&hook.job, Job::Plugin(granted, _) if &**granted.component().name() == plugin)
        };
        let id = *stack.pending.iter().rev().find(|(_, hook)| is_it(hook))?.0;
        stack.pending.remove(&id);
        stack.token_bytes -= token.len() as u64;
        Some(id)
    }

    /// Takes over a dead run's hooks, and returns the ids of those that are due at once.
    pub fn adopt(
        &self,
        run: &RunState,
        hooks: Vec<PendingHook>,
        next_id: u64,
    ) -> Result<Vec<u64>, Failure> {
        let orphans = hooks.iter().filter(|hook| hook.orphaned).map(|hook| hook.id).collect();
        let mut stack = self.0.lock();
        stack.next_id = next_id;
        for PendingHook { id, plugin, step, token, trigger, .. } in hooks {
            stack.token_bytes += token.len() as u64;
            stack.pending.insert(
                id,
                Hook {
                    job: Job::for_plugin(run, &plugin)?,
                    token,
                    trigger,
                    call: lone_call(plugin, step),
                },
            );
        }
        Ok(orphans)
    }

    /// The hooks that the end of the run sets off, oldest first.
    pub fn due(&self, succeeded: bool) -> Vec<u64> {
        let stack = self.0.lock();
        stack
            .pending
            .iter()
            .filter(|(_, hook)| !succeeded || hook.trigger == Trigger::Always)
            .map(|(id, _)| *id)
            .collect()
    }

    pub fn take_reports(&self) -> Vec<CleanupReport> {
        let mut stack = self.0.lock();
        // A closure may hold its context, and through that this very stack.
        stack.pending.clear();
        std::mem::take(&mut stack.reports)
    }
}

/// Runs those of these hooks that are still pending, last first. One that fails does not stop the rest.
pub(super) async fn run_hooks(run: &Arc<RunState>, ids: Vec<u64>) {
    for id in ids.into_iter().rev() {
        let Some(Hook { job, token, call, .. }) = run.hooks.0.lock().pending.remove(&id) else {
            continue;
        };
        let (plugin, recorded) = match &job {
            Job::Plugin(granted, _) => (granted.component().name().clone(), true),
            Job::Native(_) => (call.action.name.clone(), false),
        };
        let step = call.step.clone();
        let error = job
            .run(run, CallInfo { cleanup: true, ..call }, &token)
            .await
            .err()
            .map(Failure::abridged);
        let status = if error.is_some() { StepStatus::Failed } else { StepStatus::Succeeded };
        let report = CleanupReport { plugin, step, token, status, error };
        if recorded {
            run.record(Entry::HookFinished { id, report: &report });
        }
        run.emit(|| Event::Cleanup(report.clone().into()));
        run.hooks.0.lock().reports.push(report);
    }
}

/// Stands in for a call that this process did not make.
pub(super) fn lone_call(plugin: Arc<str>, step: Arc<str>) -> CallInfo {
    let place = Place { parent: None, step: 0, element: None, attempt: 0 };
    CallInfo { place, step, action: ActionDef::new(plugin).into(), leaf: true, cleanup: true }
}
