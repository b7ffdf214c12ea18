//! What a run's lines add up to.

use std::collections::BTreeMap;

use foldhash::HashMap;
use planhost_plan::{Object, Value};

use super::error::Fault;
use super::line::{Header, Line, Outline, StepEnd};
use super::{
    CallRecord, HookRecord, HookStatus, LogRecord, RunRecord, RunSummary, StepRecord, Values,
};
use crate::{Failure, Outcome, Status, StepStatus};
use planhost_plan::call::code;

pub(super) struct History {
    pub header: Header,
    /// A call that was repeated after a crash is here twice.
    pub calls: Vec<CallRecord>,
    /// The last of `calls` at each place.
    latest: HashMap<String, usize>,
    hooks: BTreeMap<u64, HookRecord>,
    decision: Option<(Status, Values, Option<Failure>)>,
    steps: Vec<StepEnd>,
    revivals: Vec<u64>,
    /// The latest time in any line.
    pub clock: u64,
}

impl History {
    pub fn read(text: &[u8]) -> Result<Self, Fault> {
        let mut lines = serde_json::Deserializer::from_slice(text).into_iter();
        let Some(Line::Begin(header)) = lines.next().transpose().map_err(Fault::damaged)? else {
            return Err(Fault::damaged("a run has no beginning"));
        };
        let (calls, latest, hooks, decision, steps, revivals, clock) = Default::default();
        let mut history =
            Self { header: *header, calls, latest, hooks, decision, steps, revivals, clock };
        for line in lines {
            history
                .apply(line.map_err(Fault::damaged)?)
                .ok_or_else(|| Fault::damaged("a run's lines are out of order"))?;
        }
        history.judge_hooks();
        Ok(history)
    }

    /// For each place, the call that counts.
    pub fn latest_calls(&self) -> impl Iterator<Item = (usize, &CallRecord)> {
        self.calls
            .iter()
            .enumerate()
            .filter(|(index, call)| self.latest.get(&call.place) == Some(index))
    }

    /// Oldest first.
    pub fn pending_hooks(&self) -> impl DoubleEndedIterator<Item = &HookRecord> {
        self.hooks.values().filter(|hook| is_pending(hook))
    }

    pub fn next_hook_id(&self) -> u64 {
        self.hooks.last_key_value().map_or(0, |(id, _)| id.saturating_add(1))
    }

    pub fn inputs(&self) -> Object {
        self.header.inputs.0.as_object().cloned().unwrap_or_default()
    }

    /// An output that was too large to keep is `null`.
    pub fn outcome(&self) -> Option<Outcome> {
        let (status, Values { kept: mut outputs, too_large }, error) = self.decision.clone()?;
        too_large.into_iter().for_each(|lost| drop(outputs.insert(lost.name, Value::Null)));
        Some(Outcome { status, outputs, error })
    }

    pub fn into_record(self, summary: RunSummary) -> RunRecord {
        let mut calls_of = vec![Vec::new(); self.header.steps.len()];
        for (index, call) in self.calls.iter().enumerate() {
            let step =
                call.place.split(['[', '#']).next().and_then(|step| step.parse::<usize>().ok());
            if let Some(calls) = step.and_then(|step| calls_of.get_mut(step)) {
                calls.push(index);
            }
        }
        let inputs = self.inputs();
        let mut ends = self.steps.into_iter();
        let steps = self.header.steps.into_iter().zip(calls_of);
        let steps = steps
            .map(|(outline, calls)| step_record(outline, ends.next(), calls, &self.calls))
            .collect();
        let (outputs, error) =
            self.decision.map(|(_, outputs, error)| (outputs, error)).unwrap_or_default();
        let (plan, cleanups) = (self.header.plan.text, self.hooks.into_values().collect());
        let native_actions = self.header.natives.into_iter().map(|(name, _)| name).collect();
        let (calls, revived_us) = (self.calls, self.revivals);
        RunRecord {
            summary,
            plan,
            inputs,
            outputs,
            error,
            steps,
            calls,
            cleanups,
            native_actions,
            revived_us,
        }
    }

    /// `None` if the line speaks of a call that never began.
    fn apply(&mut self, line: Line<'_>) -> Option<()> {
        let at = match line {
            Line::Begin(_) => return None,
            // A task is entered again in every life of the run, and is still one call.
            Line::Call { at, task: true, place, .. } if self.latest.contains_key(&place) => at,
            Line::Call { at, place, step, action, effect, idempotent, task, cleanup, inputs } => {
                let (position, attempt) = place.rsplit_once('#')?;
                let element = position
                    .strip_suffix(']')
                    .and_then(|rest| rest.rsplit_once('[')?.1.parse().ok());
                self.latest.insert(place.clone(), self.calls.len());
                self.calls.push(CallRecord {
                    step: step.into_owned(),
                    action: action.into_owned(),
                    effect,
                    task,
                    element,
                    attempt: attempt.parse().ok()?,
                    started_us: at,
                    ended_us: None,
                    fuel: 0,
                    inputs: inputs.into(),
                    outputs: Values::default(),
                    error: None,
                    logs: Vec::new(),
                    place,
                    idempotent,
                    cleanup,
                });
                at
            }
            Line::Return { at, place, fuel, outputs, error } => {
                let call = self.call(&place)?;
                if call.ended_us.is_none() {
                    (call.ended_us, call.fuel) = (Some(at), fuel);
                    (call.outputs, call.error) =
                        (outputs.unwrap_or_default().into(), error.map(Into::into));
                }
                at
            }
            Line::Log { at, place, level, message } => {
                // What a hook logs may belong to no call.
                if let Some(call) = self.call(&place) {
                    call.logs.push(LogRecord { at_us: at, level, message: message.into_owned() });
                }
                at
            }
            Line::Defer { at, hook: id, place, plugin, token, on_failure } => {
                let (call, step) = (*self.latest.get(&place)?, self.call(&place)?.step.clone());
                let (plugin, token, status) =
                    (plugin.into_owned(), token.into_owned(), HookStatus::Pending);
                let (error, ended_us, orphaned) = Default::default();
                let hook = HookRecord {
                    plugin,
                    step,
                    call,
                    token,
                    on_failure,
                    status,
                    error,
                    ended_us,
                    id,
                    orphaned,
                };
                self.hooks.insert(id, hook);
                at
            }
            Line::Dismiss { at, hook } => self.end_hook(at, hook, HookStatus::Dismissed, None),
            Line::Hook { at, hook, error: None } => {
                self.end_hook(at, hook, HookStatus::Succeeded, None)
            }
            Line::Hook { at, hook, error } => {
                self.end_hook(at, hook, HookStatus::Failed, error.map(Into::into))
            }
            Line::Decided { at, status, outputs, error } => {
                self.decision
                    .get_or_insert_with(|| (status, outputs.into(), error.map(Into::into)));
                at
            }
            Line::Revived { at } => {
                self.revivals.push(at);
                at
            }
            Line::Steps(steps) => {
                self.steps = steps;
                0
            }
        };
        self.clock = self.clock.max(at);
        Some(())
    }

    fn call(&mut self, place: &str) -> Option<&mut CallRecord> {
        self.calls.get_mut(*self.latest.get(place)?)
    }

    fn end_hook(&mut self, at: u64, id: u64, status: HookStatus, error: Option<Failure>) -> u64 {
        if let Some(hook) = self.hooks.get_mut(&id) {
            (hook.status, hook.error, hook.ended_us) = (status, error, Some(at));
        }
        at
    }

    /// Once a later attempt has succeeded, the undo of an earlier one would take its work back too. It
    /// then counts as a hook of the run, like those of any call that succeeded.
    fn judge_hooks(&mut self) {
        if self.pending_hooks().next().is_none() {
            return;
        }
        let successes = self.calls.iter().enumerate().filter(|(_, call)| call.succeeded());
        let last_success: HashMap<_, _> =
            successes.map(|(index, call)| (without_attempts(&call.place), index)).collect();
        let run_succeeded = matches!(self.decision, Some((Status::Succeeded, ..)));
        for hook in self.hooks.values_mut().filter(|hook| is_pending(hook)) {
            hook.orphaned = last_success.get(&without_attempts(&self.calls[hook.call].place))
                < Some(&hook.call);
            if run_succeeded && hook.on_failure && !hook.orphaned {
                hook.status = HookStatus::NotNeeded;
            }
        }
    }
}

fn is_pending(hook: &HookRecord) -> bool {
    matches!(hook.status, HookStatus::Pending | HookStatus::Failed)
}

fn without_attempts(place: &str) -> Vec<&str> {
    place.split('/').filter_map(|level| level.split('#').next()).collect()
}

fn step_record(
    outline: Outline,
    end: Option<StepEnd>,
    calls: Vec<usize>,
    all: &[CallRecord],
) -> StepRecord {
    let Outline { id, action, effect, stage, needs, background, finally } = outline;
    let last =
        || calls.iter().rev().map(|&index| &all[index]).find(|call| !call.place.contains('/'));
    let (status, reason, error) = match (end, last()) {
        (Some(StepEnd { status, reason, error }), _) => {
            (Some(status), reason, error.map(Into::into))
        }
        (None, None) => (Some(StepStatus::NotRun), None, None),
        (None, Some(call)) => {
            let status = match &call.error {
                None => StepStatus::Succeeded,
                Some(error) if error.is_host(code::CANCELLED) => StepStatus::Cancelled,
                Some(_) => StepStatus::Failed,
            };
            (call.ended_us.and(Some(status)), None, call.error.clone())
        }
    };
    StepRecord {
        id,
        action,
        effect,
        stage,
        needs,
        background,
        finally,
        status,
        reason,
        error,
        calls,
    }
}
