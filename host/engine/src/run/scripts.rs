//! The events of a script's interpreter, and what the rest of the run means for a script.

use std::sync::Arc;

use planhost_plan::call::interpreter::{Request, TurnEnd};
use planhost_plan::call::{Failure, code};

use super::Engine;
use super::scheduler::PlanScheduler;
use crate::protocol::{Advance, CallPath};
use crate::script::ScriptScheduler;

impl Engine {
    /// The turn that the script at `plan` waits for, if it waits for one.
    pub fn open_turn(&self, plan: &CallPath) -> Option<&Arc<Advance>> {
        match &self.plans.get(plan)?.scheduler {
            PlanScheduler::Script(script) => script.open_turn(),
            PlanScheduler::Steps(_) => None,
        }
    }

    pub(super) fn advanced(&mut self, path: CallPath, end: TurnEnd, reading: u64) {
        // These give the script a new turn with new fuel, as a call does, so they count as one.
        let counted_as_cleanup = match end.result.as_ref().map(|pause| &pause.request) {
            Ok(Request::Sleep { cleanup, .. }) => Some(*cleanup),
            Ok(Request::Clock | Request::Seed) => Some(false),
            Ok(Request::Calls { calls, .. }) if calls.is_empty() => Some(false),
            _ => None,
        };
        let (now, plan) = (self.now, self.plans.get(&path));
        let is_all_cleanup = plan.is_some_and(|plan| plan.is_cleanup());
        self.tell_script(path, |script| script.advanced(end, reading, now));
        if let Some(cleanup) = counted_as_cleanup {
            // Past the limit, this stops the script.
            self.spend_call(cleanup || is_all_cleanup).ok();
        }
    }

    pub(super) fn script_lost(&mut self, path: CallPath) {
        let why = "its `finally` blocks were not run: the script cannot be replayed up to them";
        self.tell_script(path, |script| script.abandon(Failure::host(code::MISSING_VALUE, why)));
    }

    pub(super) fn tell_script(&mut self, path: CallPath, tell: impl FnOnce(&mut ScriptScheduler)) {
        if let Some(script) = self.plans.get_mut(&path).and_then(|plan| plan.scheduler.script()) {
            tell(script);
            self.changed_plans.push_back(path);
        }
    }

    /// Stops the script at `path`, if it is one, where the run has no more room for what it does.
    pub(super) fn restrain_script(&mut self, path: &CallPath) {
        if self.outcome.is_none() && !self.budgets.cleanup.stopped {
            return;
        }
        let Some(plan) = self.plans.get_mut(path) else { return };
        let is_all_cleanup = plan.is_cleanup();
        let Some(script) = plan.scheduler.script() else { return };
        if self.budgets.cleanup.stopped && (is_all_cleanup || script.waits_in_finally()) {
            script
                .abandon(Failure::over_limit("cleanup was stopped", self.budgets.cleanup_exceeded));
            self.stop_calls(self.calls_of(path));
        } else if !is_all_cleanup {
            script.cancel();
        }
    }

    /// The paths of the open plans that are scripts.
    pub(super) fn open_scripts(&self) -> Vec<CallPath> {
        let scripts = self.plans.iter().filter(|(_, plan)| plan.list.program().script.is_some());
        scripts.map(|(path, _)| path.clone()).collect()
    }
}
