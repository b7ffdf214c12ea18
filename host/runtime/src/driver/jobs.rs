//! The commands that take time. Each ends with the event that answers it.

use std::sync::Arc;

use planhost_engine::{Call, Event, Hook, HookOwner};
use planhost_plan::call::{Failure, ResolvedLimits, code};
use planhost_sandbox::CallContext;
use tokio_util::sync::CancellationToken;

use super::context::RunContext;
use super::state::RunState;
use crate::action::catch_panic;
use crate::registry::{BoundAction, ScopedRegistry};

pub(super) async fn make_call(
    run: Arc<RunState>,
    call: &Call,
    action: &BoundAction,
    cancellation: CancellationToken,
) -> Event {
    let folders = if run.recovering { action.check_folders() } else { Ok(()) };
    if let Err(refusal) = folders.and_then(|()| action.admit()) {
        return Event::refused(&call.path, refusal);
    }
    let pools = &run.registry.policy.slots;
    let slot = match run.slots.try_acquire(pools) {
        // Boxed, so that every call's future need not have room for it.
        None => Box::pin(cancellation.run_until_cancelled(run.slots.acquire(pools))).await,
        free => free,
    };
    let Some(_slot) = slot.filter(|_| !cancellation.is_cancelled()) else {
        return Event::refused(&call.path, Failure::cancelled());
    };
    run.report(Event::CallStarted(call.path.clone()), Some((call, action.def())));
    // Without a journal, cleanup still does what needs no record.
    if let Err(failure) = run.sync().await
        && (call.writes() || !call.cleanup)
    {
        return Event::refused(&call.path, failure);
    }

    let context = RunContext::new(run.clone(), call.path.clone(), call.step.clone(), cancellation);
    let context = Arc::new(context);
    let attempt = action.invoke(&call.inputs, limits_of(call, action), context.clone()).await;
    action.observe(attempt.result.as_ref().err());
    let warnings = std::mem::take(&mut *context.warnings.lock());
    Event::CallEnded { call: call.path.clone(), attempt: attempt.into(), warnings }
}

pub(crate) fn limits_of(call: &Call, action: &BoundAction) -> ResolvedLimits {
    ResolvedLimits { fuel: call.fuel, timeout_ms: call.timeout_ms, ..action.declared.limits }
}

pub(super) async fn run_hook(run: Arc<RunState>, hook: Arc<Hook>, after_success: bool) -> Event {
    // Hooks run even if the journal has failed.
    run.sync().await.ok();
    let slot = run.slots.acquire(&run.registry.policy.slots).await;
    let ran = match &hook.owner {
        HookOwner::Plugin(plugin) => {
            let never = CancellationToken::new();
            let context = RunContext::new(run.clone(), hook.call.clone(), hook.step.clone(), never);
            let context = Arc::new(RunContext { after_success, ..context });
            catch_panic(call_cleanup(&run.registry, plugin, &hook.token, context)).await
        }
        HookOwner::Action(_) => {
            Err(Failure::host(code::INVALID_PLAN, "only the engine calls actions"))
        }
        HookOwner::Native(_) => {
            let limits = run.registry.policy.limits().resolved().for_cleanup();
            let running = catch_panic(async { run.take_native_hook(hook.id)?().await });
            let ended = tokio::time::timeout(limits.timeout(), running).await;
            ended.unwrap_or_else(|_| Err(Failure::timed_out(limits.timeout_ms)))
        }
    };
    drop(slot);
    let error = ran.err().map(Failure::abridged);
    run.emit(|| crate::event::Event::Cleanup(hook.report(error.clone()).into()));
    Event::HookEnded { hook: hook.id, error: error.map(Box::new) }
}

/// Calls the `cleanup` of the plugin of this name. The caller holds a slot.
pub(crate) async fn call_cleanup(
    registry: &ScopedRegistry,
    plugin: &str,
    token: &str,
    context: Arc<dyn CallContext>,
) -> Result<(), Failure> {
    let Some(plugin) = registry.plugins.get(plugin) else {
        return Err(Failure::host(
            code::LOAD_FAILED,
            format_args!("no plugin is named `{plugin}`"),
        ));
    };
    if let Some(obstacle) = &plugin.obstacle {
        return Err(obstacle.clone());
    }
    plugin.granted.cleanup(token, plugin.limits.resolved().for_cleanup(), context).await
}
