//! Stopping steps, `finally`, or single calls whose results are no longer wanted.

use planhost_plan::call::Failure;

use super::Engine;
use super::state::Phase;
use crate::protocol::{CallPath, Command};

impl Engine {
    /// Ends the run's steps. `exceeded` is the limit that fails the run; without one it is cancelled.
    pub(super) fn stop_steps(&mut self, exceeded: Option<Failure>) {
        let root = CallPath::default();
        let is_in_steps = self.plans.get(&root).is_some_and(|plan| !plan.scheduler.has_outcome());
        if is_in_steps && !self.budgets.steps.stopped {
            self.budgets.steps.stopped = true;
            self.budgets.exceeded = exceeded;
            self.stop_plan(root);
        }
    }

    /// Ends every `finally` that has begun, since cleanup has used up the limit of this name.
    pub(super) fn stop_cleanup(&mut self, limit: &'static str) {
        self.budgets.cleanup_exceeded = limit;
        self.budgets.cleanup.stopped = true;
        let plans = self.plans.iter();
        let closing =
            plans.filter(|(_, plan)| plan.scheduler.has_outcome() && plan.proposed.is_none());
        for path in closing.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            self.stop_plan(path);
        }
        self.changed_plans.extend(self.open_scripts());
    }

    /// Ends the part that the plan is in, its steps or its `finally`, with the calls in flight.
    pub(super) fn stop_plan(&mut self, path: CallPath) {
        let calls = self.cancel_scheduler(path);
        self.stop_calls(calls);
    }

    /// A task that is stopped still runs its `finally`.
    pub(super) fn stop_calls(&mut self, mut calls: Vec<CallPath>) {
        while let Some(path) = calls.pop() {
            let Some(open) = self.calls.get_mut(&path).filter(|open| !open.stopped) else {
                continue;
            };
            open.stopped = true;
            match open.phase {
                Phase::Approval | Phase::Driver => self.commands.push_back(Command::Abort(path)),
                Phase::Pause => {
                    self.commands.push_back(Command::Abort(path.clone()));
                    self.pause_ended(&path);
                }
                Phase::Plan => {
                    if self.plans.get(&path).is_some_and(|plan| !plan.scheduler.has_outcome()) {
                        calls.extend(self.cancel_scheduler(path));
                    }
                }
                Phase::Hooks(..) => {}
            }
        }
    }

    /// The plan's own open calls, without those inside its tasks.
    pub(super) fn calls_of(&self, plan: &CallPath) -> Vec<CallPath> {
        let inside = self.calls.range(plan..).take_while(|(path, _)| path.starts_with(plan));
        inside
            .map(|(path, _)| path)
            .filter(|path| path.depth() == plan.depth() + 1)
            .cloned()
            .collect()
    }

    /// Returns the plan's open calls, unless they are those of a script's `finally`.
    fn cancel_scheduler(&mut self, path: CallPath) -> Vec<CallPath> {
        let Some(plan) = self.plans.get_mut(&path) else { return Vec::new() };
        plan.scheduler.cancel();
        let calls = if plan.scheduler.is_cancelled() { self.calls_of(&path) } else { Vec::new() };
        self.changed_plans.push_back(path);
        calls
    }
}
