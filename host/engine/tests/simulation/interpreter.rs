//! What a plan means: its steps, one by one. It shares no code with the engine.

use planhost_engine::{Report, StepStatus};
use serde_json::{Value, json};

use super::model::{Arg, Inputs, Plan, Step, When, World, flag};

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Succeeded(Value),
    Failed(String),
    Skipped,
    NotRun,
}

#[derive(Debug, PartialEq)]
pub struct Meaning {
    pub fates: Vec<Fate>,
    /// The step that failed the run.
    pub culprit: Option<String>,
    pub outputs: Value,
    pub world: World,
}

impl Meaning {
    /// Where the report has no step outputs, they come from `expected`: such a run shows that no value
    /// is freed too early.
    pub fn of(report: &Report, world: World, expected: &Self) -> Self {
        let fates = report.steps.iter().zip(&expected.fates).map(|(step, expected)| {
            match (step.status, &step.outputs) {
                (StepStatus::Succeeded, Some(outputs)) => {
                    Fate::Succeeded(outputs["value"].to_json())
                }
                (StepStatus::Succeeded, None) if matches!(expected, Fate::Succeeded(_)) => {
                    expected.clone()
                }
                (StepStatus::Failed, _) => Fate::Failed(step.error.as_ref().unwrap().code.clone()),
                (StepStatus::Skipped, _) => Fate::Skipped,
                (StepStatus::NotRun, _) => Fate::NotRun,
                _ => Fate::Failed(format!("unexpected: {step:?}")),
            }
        });
        Self {
            fates: fates.collect(),
            culprit: report.error.clone().and_then(|error| error.step),
            outputs: json!(report.outputs),
            world,
        }
    }
}

/// The world, and the hooks that the run has deferred.
#[derive(Default)]
struct Run {
    world: World,
    hooks: Vec<(String, bool)>,
}

struct Interpreter<'a> {
    plan: &'a Plan,
    scope: String,
    fates: Vec<Fate>,
    run: &'a mut Run,
}

pub fn interpret(plan: &Plan) -> Meaning {
    let mut run = Run::default();
    let (fates, culprit) = run_steps(plan, String::new(), &mut run);
    let output = |step: usize| match &fates[step] {
        Fate::Succeeded(value) => value.clone(),
        _ => Value::Null,
    };
    let mut outputs: Value =
        (0..plan.first_finally).step_by(2).map(|n| (format!("o{n}"), output(n))).collect();
    outputs["value"] = output(0);
    let due = run.hooks.into_iter().rev().filter(|(_, undo)| !undo || culprit.is_some());
    run.world.trail.extend(due.map(|(entry, _)| entry));
    Meaning { fates, culprit: culprit.map(|step| format!("s{step}")), outputs, world: run.world }
}

/// What became of each step, and the one that failed the plan.
fn run_steps(plan: &Plan, scope: String, run: &mut Run) -> (Vec<Fate>, Option<usize>) {
    let mut run = Interpreter { plan, scope, fates: Vec::new(), run };
    let mut culprit = None;
    for (index, step) in plan.steps.iter().enumerate() {
        let in_steps = index < plan.first_finally;
        let fate = if in_steps && culprit.is_some() { Fate::NotRun } else { run.step(index, step) };
        let has_fallback = plan.steps[..plan.first_finally]
            .iter()
            .flat_map(|step| &step.when)
            .any(|when| matches!(when, When::Failed(n) if *n == index));
        if matches!(fate, Fate::Failed(_))
            && in_steps
            && !(step.background || step.continue_on_error || has_fallback)
        {
            culprit = Some(index);
        }
        run.fates.push(fate);
    }
    (run.fates, culprit)
}

impl Interpreter<'_> {
    fn output(&self, step: usize) -> Option<Value> {
        if let Fate::Succeeded(value) = &self.fates[step] { Some(value.clone()) } else { None }
    }

    fn error(&self, step: usize) -> Option<&str> {
        if let Fate::Failed(code) = &self.fates[step] { Some(code) } else { None }
    }

    /// What becomes of step `index` for want of the outputs of `needed`.
    fn lacking(&self, index: usize, needed: impl Iterator<Item = usize>) -> Option<Fate> {
        let lacking: Vec<_> = needed.filter(|&step| self.output(step).is_none()).collect();
        let is_lost = |&step: &usize| {
            self.plan.steps[step].background
                && self.error(step).is_some()
                && index < self.plan.first_finally
        };
        lacking.first().map(|_| {
            if lacking.iter().all(is_lost) {
                Fate::Failed("missing-value".into())
            } else {
                Fate::Skipped
            }
        })
    }

    fn step(&mut self, index: usize, step: &Step) -> Fate {
        let is_false = |when: &When| match *when {
            When::Succeeded(n) => self.output(n).is_none(),
            When::Failed(n) => self.error(n).is_none(),
            When::NotFailed(n) => self.error(n).is_some(),
            When::Flag(n) => self.output(n).is_some_and(|value| !flag(value.as_u64().unwrap())),
        };
        if step.when.iter().any(is_false) {
            return Fate::Skipped;
        }
        if let Some(fate) = self.lacking(
            index,
            step.when
                .iter()
                .filter_map(|when| if let When::Flag(n) = when { Some(*n) } else { None }),
        ) {
            return fate;
        }
        let lacking = self.lacking(
            index,
            step.args
                .iter()
                .filter_map(|arg| if let Arg::Output(n) = arg { Some(*n) } else { None }),
        );
        if lacking == Some(Fate::Skipped) {
            return Fate::Skipped;
        }
        let mut call = |item| lacking.clone().unwrap_or_else(|| self.call(index, step, item));
        let Some(count) = step.elements else { return call(0) };
        let mut values = Vec::new();
        for item in 0..count {
            match call(item) {
                Fate::Succeeded(value) => values.push(value),
                _ if step.continue_on_error => values.push(Value::Null),
                failed => return failed,
            }
        }
        Fate::Succeeded(values.into())
    }

    fn call(&mut self, index: usize, step: &Step, item: u64) -> Fate {
        let mut fate = Fate::NotRun;
        for attempt in 1..=step.attempts {
            fate = match &step.task {
                Some(task) => self.call_task(task, format!("{}s{index}[{item}]/", self.scope)),
                None => self.call_action(index, step, item, attempt),
            };
            if !matches!(&fate, Fate::Failed(code) if code != "missing-value") {
                break;
            }
        }
        fate
    }

    fn call_task(&mut self, task: &Plan, scope: String) -> Fate {
        let (mut fates, culprit) = run_steps(task, scope, self.run);
        match (culprit, fates.swap_remove(culprit.unwrap_or(0))) {
            (Some(_), fate) | (None, fate @ Fate::Succeeded(_)) => fate,
            (None, _) => Fate::Succeeded(Value::Null),
        }
    }

    fn call_action(&mut self, index: usize, step: &Step, item: u64, attempt: u32) -> Fate {
        let data = step.args.iter().map(|arg| match *arg {
            Arg::Output(n) | Arg::OutputOr(n) => self.output(n).unwrap_or(json!("none")),
            Arg::Error(n) => json!(self.error(n).unwrap_or("fine")),
        });
        let (scope, fail_percent) = (self.scope.clone(), step.fail_percent);
        let inputs = Inputs { scope, step: index, item, data: data.collect(), fail_percent };
        let answer = self.run.world.call(step.effect, &inputs, attempt);
        if let Some(code) = answer.error {
            self.run.world.trail.extend(answer.hook.map(|(entry, _)| entry));
            return Fate::Failed(code);
        }
        self.run.hooks.extend(answer.hook);
        Fate::Succeeded(answer.value.into())
    }
}
