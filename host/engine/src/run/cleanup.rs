//! Admitting hooks, and running them one after another.

use std::sync::Arc;

use planhost_plan::call::{Failure, Trigger, code, mib};

use super::Engine;
use super::state::{Phase, Stage};
use crate::protocol::{CallPath, Command, Event, Hook, HookId, HookOwner};

const MAX_TOKEN_BYTES: usize = 64 << 10;

impl Engine {
    /// The hook for [`Event::HookDeferred`], or why the call may not defer it. Changes nothing, so that
    /// a refusal needs no event.
    pub fn new_hook(
        &self,
        call: &CallPath,
        owner: HookOwner,
        token: String,
        trigger: Trigger,
    ) -> Result<Arc<Hook>, Failure> {
        if token.len() > MAX_TOKEN_BYTES {
            let message = "a cleanup token may hold 64 KiB at most; keep the rest in a file";
            return Err(Failure::host(code::LIMIT_EXCEEDED, message));
        }
        let Some(open) = self.calls.get(call).filter(|open| matches!(open.phase, Phase::Driver))
        else {
            let message = "a hook cannot be deferred after its call has ended";
            return Err(Failure::host(code::DENIED, message));
        };
        let (step, cleanup) = (open.call.step.clone(), open.call.cleanup);
        let budget = self.budgets.of(cleanup);
        if budget.hooks >= self.limits.tokens {
            let what = format!("the run has {} cleanup hooks", self.limits.tokens);
            return Err(Failure::over_limit(what, "tokens"));
        }
        if budget.token_bytes + token.len() as u64 > mib(self.limits.results_mb) / 8 {
            let what = "the cleanup tokens take more than an eighth of what a run may hold";
            return Err(Failure::over_limit(what, "results_mb"));
        }
        let id = self.hooks.next_id();
        Ok(Arc::new(Hook { id, call: call.clone(), step, cleanup, owner, token, trigger }))
    }

    /// The newest pending hook with this owner and token, for [`Event::HookDismissed`].
    pub fn find_hook(&self, owner: &HookOwner, token: &str) -> Option<HookId> {
        let mut hooks = self.hooks.pending();
        hooks.rfind(|hook| hook.token == token && hook.owner == *owner).map(|hook| hook.id)
    }

    /// Keeps the table of hooks, their budget and their reports up to date, whatever the plans are doing.
    pub(super) fn apply_to_hooks(&mut self, event: &Event) {
        match event {
            Event::HookDeferred(hook) => {
                let budget = self.budgets.of_mut(hook.cleanup);
                budget.hooks += 1;
                budget.token_bytes += hook.token.len() as u64;
                if hook.is_durable() {
                    self.commands.push_back(Command::Sync);
                }
            }
            Event::HookDismissed(id) => {
                if let Some(hook) = self.hooks.get(*id) {
                    let budget = self.budgets.of_mut(hook.cleanup);
                    budget.hooks = budget.hooks.saturating_sub(1);
                    budget.token_bytes = budget.token_bytes.saturating_sub(hook.token.len() as u64);
                    self.commands.push_back(Command::Sync);
                }
            }
            Event::HookEnded { hook, error } => {
                if let Some(hook) = self.hooks.get(*hook) {
                    self.cleanups.push(hook.report(error.as_deref().cloned()));
                    // A hook may be repeated, but not after an older one has taken away what it worked on.
                    if hook.is_durable() {
                        self.commands.push_back(Command::Sync);
                    }
                }
            }
            _ => {}
        }
        self.hooks.apply(event);
    }

    /// Commands the last hook in `ids` that is still to be tried. False if there is none.
    pub(super) fn command_next_hook(&mut self, ids: &mut Vec<HookId>) -> bool {
        while let Some(&id) = ids.last() {
            if let Some(hook) = self.hooks.untried(id) {
                let after_success = self.hooks.is_after_success(id);
                self.commands.push_back(Command::RunHook { hook: hook.clone(), after_success });
                return true;
            }
            ids.pop();
        }
        false
    }

    /// Goes on with the list that was waiting for this hook. One that fails does not stop the rest.
    pub(super) fn hook_ended(&mut self, id: HookId) {
        let is_next = |ids: &[HookId]| ids.last() == Some(&id);
        match &self.stage {
            Stage::RunningOrphans(ids) | Stage::RunningLastHooks(ids) => {
                if is_next(ids) {
                    self.continue_stage();
                }
            }
            _ => {
                let waits = |phase: &Phase| matches!(phase, Phase::Hooks(ids, _) if is_next(ids));
                let waiting = self.calls.iter().find(|(_, open)| waits(&open.phase));
                if let Some(path) = waiting.map(|(path, _)| path.clone()) {
                    self.continue_undoing(&path);
                }
            }
        }
    }

    /// Goes on with the hooks of a call that has failed.
    pub(super) fn continue_undoing(&mut self, path: &CallPath) {
        if let Some(mut open) = self.take_call_if(path, |phase| matches!(phase, Phase::Hooks(..)))
            && let Phase::Hooks(ids, failure) = std::mem::replace(&mut open.phase, Phase::Driver)
        {
            self.undo_attempt(open, ids, failure);
        }
    }

    pub(super) fn run_last_hooks(&mut self) {
        self.stage = Stage::RunningLastHooks(self.hooks.owed().map(|hook| hook.id).collect());
        self.continue_stage();
    }

    /// Commands the stage's next hook, or moves on to the next stage.
    pub(super) fn continue_stage(&mut self) {
        match std::mem::replace(&mut self.stage, Stage::Running) {
            Stage::RunningOrphans(mut ids) => {
                if self.command_next_hook(&mut ids) {
                    self.stage = Stage::RunningOrphans(ids);
                } else {
                    self.reopen_calls();
                }
            }
            Stage::RunningLastHooks(mut ids) => {
                if self.command_next_hook(&mut ids) {
                    self.stage = Stage::RunningLastHooks(ids);
                } else {
                    self.stage = Stage::Finished;
                    self.commands.push_back(Command::Finish);
                }
            }
            other => self.stage = other,
        }
    }
}
