//! The outermost plan and the plans of tasks: opening them, following their schedulers, closing them.

use planhost_plan::call::{Attempt, Failure, Slots, by_name, code, mib};
use planhost_plan::{ActionList, Object, Source};

use super::Engine;
use super::budget::Budget;
use super::scheduler::PlanScheduler;
use super::state::{OpenCall, OpenPlan, Phase};
use crate::protocol::{CallPath, Command, Notice, Timer, Unit};
use crate::report::{Outcome, Status, StepReport, StepStatus, add_warning};
use crate::schedule::{Held, Next, Scheduler, Settings, text_of};
use crate::script::ScriptScheduler;
use crate::setup::{ActionKind, Setup};

/// Plans that make plans could otherwise nest without end.
const MAX_DEPTH: usize = 16;

impl Engine {
    pub(super) fn open_outermost_plan(&mut self, mut setup: Setup) {
        let inputs = std::mem::take(&mut setup.inputs);
        match new_plan(&setup, setup.plan.clone(), inputs, None) {
            Ok(plan) => {
                self.plans.insert(CallPath::default(), plan);
                self.changed_plans.push_back(CallPath::default());
            }
            Err(failure) => self.outcome = Some(Outcome::new(Status::Failed, Some(failure))),
        }
        self.setup = Some(setup);
    }

    /// Begins an attempt at a task or at `planhost.run`.
    pub(super) fn open_task(&mut self, mut open: Box<OpenCall>) {
        let Some(setup) = &self.setup else { return };
        open.nested.clear();
        match plan_of_task(setup, &open) {
            Ok(mut plan) => {
                if open.stopped {
                    plan.scheduler.cancel();
                }
                let path = open.call.path.clone();
                open.phase = Phase::Plan;
                self.plans.insert(path.clone(), plan);
                self.calls.insert(path.clone(), open);
                self.changed_plans.push_back(path);
            }
            Err(failure) => self.end_task(open, Err(failure), 0),
        }
    }

    /// Does all that the plan's scheduler has to do now.
    pub(super) fn advance_plan(&mut self, path: CallPath) {
        self.restrain_script(&path);
        loop {
            if self.is_crowded() {
                return self.held_back_plans.push(path);
            }
            let Some(plan) = self.plans.get_mut(&path).filter(|plan| plan.proposed.is_none())
            else {
                return;
            };
            match plan.scheduler.next() {
                Next::Start(start) => {
                    if start.unit.element.unwrap_or(0) == 0 {
                        self.announce_start(&path, start.unit.step);
                    }
                    self.count_results(&path);
                    self.begin_call(&path, start);
                }
                Next::Discard { after, last_step } => {
                    self.discard(&path, |unit| unit > after && unit.step <= last_step);
                }
                Next::DiscardUnits(units) => self.discard(&path, |unit| units.contains(&unit)),
                Next::Register { unit, inputs, trigger, cleanup } => {
                    if unit.element == Some(0) {
                        self.announce_start(&path, unit.step);
                    }
                    self.register_site(&path, unit, &inputs, (trigger, cleanup));
                }
                Next::Advance(advance) => self.commands.push_back(Command::Advance(advance)),
                Next::Sleep { until_us } => {
                    let ms = until_us.saturating_sub(self.now).div_ceil(1000);
                    let timer = Timer::Sleep(path.clone());
                    self.commands.push_back(Command::Wait { timer, ms, jitter_ms: 0 });
                }
                Next::Interrupt => self.commands.push_back(Command::Abort(path.clone())),
                Next::StepEnded(step) => self.announce_end(&path, step),
                Next::ForegroundDone(outcome) => {
                    let is_one_call = self.setup.as_ref().is_some_and(|setup| setup.is_one_call);
                    if path.depth() <= usize::from(is_one_call) {
                        self.commands.push_back(Command::ForegroundDone(outcome));
                    }
                }
                Next::StepsEnded(outcome) if path.depth() == 0 && self.outcome.is_none() => {
                    self.propose_outcome(outcome);
                }
                Next::StepsEnded(_) if self.budgets.cleanup.stopped => plan.scheduler.cancel(),
                Next::StepsEnded(_) => {}
                Next::Wait => return self.count_results(&path),
                Next::Done => return self.close_plan(&path),
            }
        }
    }

    /// Asks the driver to confirm how the steps of the outermost plan ended.
    pub(super) fn propose_outcome(&mut self, mut outcome: Box<Outcome>) {
        let Some(plan) = self.plans.get_mut(&CallPath::default()) else { return };
        // A fallback for the last step does not get a run past its limits.
        if let (Status::Cancelled | Status::Succeeded, Some(limit)) =
            (outcome.status, &self.budgets.exceeded)
        {
            let mut failure = limit.clone();
            failure.step = outcome.error.take().and_then(|cancelled| cancelled.step);
            (outcome.status, outcome.error) = (Status::Failed, Some(failure));
        }
        let durable = self.has_written
            || plan.has_finally_steps()
            || self.hooks.pending().next().is_some()
            || !self.unrecorded.is_empty();
        plan.proposed = Some(outcome.clone());
        self.commands.push_back(Command::Decide { outcome, durable });
    }

    pub(super) fn decided(&mut self, outcome: Outcome) {
        if self.outcome.is_some() {
            return;
        }
        self.outcome = Some(outcome);
        // Whatever tasks have used of it, the run's own `finally` gets a whole budget.
        self.budgets.cleanup = Budget::default();
        if let Some(plan) = self.plans.get_mut(&CallPath::default()) {
            plan.proposed = None;
            if plan.has_finally_steps() {
                self.restart_clock();
            }
            self.changed_plans.push_back(CallPath::default());
        }
    }

    fn discard(&mut self, plan: &CallPath, is_unwanted: impl Fn(Unit) -> bool) {
        let mut calls = self.calls_of(plan);
        calls.retain(|call| is_unwanted(call.unit()));
        self.stop_calls(calls);
    }

    fn close_plan(&mut self, path: &CallPath) {
        let Some(plan) = self.plans.remove(path) else { return };
        self.budgets.held.replace(plan.counted, Held::default());
        let mut ending = plan.scheduler.into_ending();
        if self.budgets.cleanup.stopped {
            let limit = self.budgets.cleanup_exceeded;
            for step in ending.steps.iter_mut().skip(plan.list.program().first_finally) {
                if matches!(step.status, StepStatus::NotRun | StepStatus::Cancelled) {
                    step.error = Some(Failure::over_limit("cleanup was stopped", limit).into());
                }
            }
        }
        self.finally_failed |= ending.finally_failed;
        let Some(mut open) = self.calls.remove(path) else {
            self.ending = Some(ending);
            return;
        };
        open.nested = ending.steps;
        let Outcome { outputs, error, .. } = ending.outcome;
        let result = match error {
            Some(mut failure) => {
                failure.step = None;
                Err(failure)
            }
            None if matches!(open.action.kind, ActionKind::NestedPlan) => {
                Ok(vec![Some(outputs.into())])
            }
            None => {
                let ports = open.action.def.outputs.iter();
                Ok(ports.map(|port| outputs.get(&port.name).cloned()).collect())
            }
        };
        self.end_task(open, result, ending.fuel);
    }

    /// `fuel` is what the task burnt outside its calls.
    fn end_task(&mut self, mut open: Box<OpenCall>, result: Result<Slots, Failure>, mut fuel: u64) {
        let mut warnings = Vec::new();
        for step in &open.nested {
            fuel = fuel.saturating_add(step.fuel);
            for line in &step.warnings {
                add_warning(&mut warnings, line);
            }
        }
        let mut attempt = Attempt { result, fuel };
        open.action.vet(&open.call.inputs, &mut attempt);
        self.count_attempt(&mut open, fuel, warnings);
        let ended = Command::TaskEnded { call: open.call.clone(), attempt: attempt.clone().into() };
        self.commands.push_back(ended);
        self.end_attempt(open, attempt.result);
    }

    fn announce_start(&mut self, path: &CallPath, step: usize) {
        if let Some(plan) = self.plan_to_announce(path) {
            let action = plan.scheduler.report(step).action.clone();
            let notice = Notice::StepStarted { step: plan.label(step), action };
            self.commands.push_back(Command::Announce(notice));
        }
    }

    fn announce_end(&mut self, path: &CallPath, step: usize) {
        if let Some(plan) = self.plan_to_announce(path) {
            let whole = plan.scheduler.report(step);
            let report = Box::new(StepReport {
                line: whole.line,
                status: whole.status,
                error: whole.error.as_deref().map(|failure| failure.clone().abridged().into()),
                reason: whole.reason.clone(),
                warnings: whole.warnings.clone(),
                attempts: whole.attempts,
                fuel: whole.fuel,
                duration_us: whole.duration_us,
                ..StepReport::not_run(whole.id.clone(), whole.action.clone())
            });
            let notice = Notice::StepFinished { step: plan.label(step), report };
            self.commands.push_back(Command::Announce(notice));
        }
    }

    fn plan_to_announce(&self, path: &CallPath) -> Option<&OpenPlan> {
        self.setup.as_ref().filter(|setup| setup.announce)?;
        self.plans.get(path).map(Box::as_ref)
    }
}

fn plan_of_task(setup: &Setup, open: &OpenCall) -> Result<Box<OpenPlan>, Failure> {
    let given = by_name(&open.action.def.inputs, &open.call.inputs);
    let (list, inputs) = match &open.action.kind {
        ActionKind::Task(list) => (list.clone(), list.bind_inputs(&given)?),
        _ => {
            let list = check_nested_plan(setup, open, &given)?;
            let inputs =
                list.bind_inputs(given["inputs"].as_object().unwrap_or(&Object::default()))?;
            (list, inputs)
        }
    };
    new_plan(setup, list, inputs, Some(open))
}

fn check_nested_plan(
    setup: &Setup,
    open: &OpenCall,
    given: &Object,
) -> Result<ActionList, Failure> {
    if open.call.path.depth() > MAX_DEPTH {
        let message = format!("plans nest more than {MAX_DEPTH} levels deep");
        return Err(Failure::host(code::LIMIT_EXCEEDED, message));
    }
    let text = text_of(&given["plan"], max_text(setup))
        .ok_or_else(|| Failure::over_limit("the text of the plan is too long", "memory_mb"))?;
    let (catalog, guard) = (&setup.nested_catalog, open.guard.as_deref());
    catalog.check_nested(Source::from(text), setup.nested_options, guard).map_err(|rejected| {
        let diagnostics = serde_json::json!({"diagnostics": rejected.diagnostics()});
        Failure::host(code::INVALID_PLAN, rejected.to_string().trim_end()).details(diagnostics)
    })
}

fn new_plan(
    setup: &Setup,
    list: ActionList,
    inputs: Slots,
    task: Option<&OpenCall>,
) -> Result<Box<OpenPlan>, Failure> {
    let caller = task.map(|task| task.call.clone());
    let actions = list.actions().map(|def| setup.actions.get(&def.name).cloned());
    let actions = actions.collect::<Option<_>>().ok_or_else(|| {
        Failure::host(code::INVALID_PLAN, "the plan calls an action that is not registered")
    })?;
    let settings = Settings {
        window: setup.limits.concurrency as usize,
        max_text: max_text(setup),
        max_outputs: mib(setup.limits.results_mb),
        step_outputs: setup.step_outputs,
        cleanup: caller.as_ref().is_some_and(|caller| caller.cleanup),
        is_task: task.is_some_and(|task| matches!(task.action.kind, ActionKind::Task(_))),
    };
    let program = list.program().clone();
    let guards = match task.filter(|_| settings.is_task) {
        Some(task) => task.guard.as_ref().map(|guard| guard.task.clone()).unwrap_or_default(),
        None => program.guards.clone(),
    };
    let scheduler = match program.script.clone() {
        None => PlanScheduler::Steps(Scheduler::new(program, inputs, settings)),
        Some(script) => {
            let (mut path, mut limits) = (CallPath::default(), setup.limits);
            if let Some(caller) = &caller {
                path = caller.path.clone();
                limits.fuel = limits.fuel.min(caller.fuel);
                limits.timeout_ms = limits.timeout_ms.min(caller.timeout_ms);
            }
            PlanScheduler::Script(ScriptScheduler::new(
                (program, script),
                path,
                inputs,
                settings,
                limits,
            ))
        }
    };
    let counted = Held::default();
    Ok(Box::new(OpenPlan { list, actions, guards, scheduler, caller, counted, proposed: None }))
}

fn max_text(setup: &Setup) -> usize {
    usize::try_from(mib(setup.limits.memory_mb)).unwrap_or(usize::MAX)
}
