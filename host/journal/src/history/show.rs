//! A history as people see it.

use std::collections::BTreeSet;

use planhost_engine::StepStatus;

use super::History;
use crate::format::{Outline, StepEnd};
use crate::record::{CallRecord, HookStatus, RunRecord, RunSummary, StepRecord};

impl History {
    pub(crate) fn into_record(mut self, summary: RunSummary) -> RunRecord {
        let mut calls_by_step = vec![Vec::new(); self.header.steps.len()];
        for (index, call) in self.calls.iter().enumerate() {
            if let Some(calls) = call.path.outermost_step().and_then(|it| calls_by_step.get_mut(it))
            {
                calls.push(index);
            }
        }
        let mut ends = self.steps.into_iter();
        let steps = self.header.steps.into_iter().zip(calls_by_step);
        let steps = steps
            .map(|(outline, calls)| step_record(outline, ends.next(), calls, &self.calls))
            .collect();

        let owed: BTreeSet<_> = self.hooks.owed().map(|hook| hook.id).collect();
        for (id, hook) in &mut self.hook_records {
            if matches!(hook.status, HookStatus::Pending | HookStatus::Failed) && !owed.contains(id)
            {
                hook.status = HookStatus::NotNeeded;
            }
        }
        let (outputs, error) =
            self.decision.map(|(_, outputs, error)| (outputs, error)).unwrap_or_default();
        RunRecord {
            summary,
            plan: self.header.plan.text,
            inputs: self.header.inputs,
            outputs,
            error,
            steps,
            calls: self.calls,
            cleanups: self.hook_records.into_values().collect(),
            native_actions: self.header.natives.into_iter().map(|(name, _)| name).collect(),
            needs_approval: self.header.approvers > 0 || self.header.confirm_writes,
            flow_rules: self.header.flow_rules,
            flows: self.header.flows,
            config_file: self.header.config_file,
            pending: self.pending,
            revived_us: self.starts.into_iter().skip(1).collect(),
        }
    }
}

fn step_record(
    outline: Outline,
    end: Option<StepEnd>,
    calls: Vec<usize>,
    all: &[CallRecord],
) -> StepRecord {
    let Outline { id, action, line, effect, stage, needs, background, finally } = outline;
    let last_call = calls.iter().map(|&index| &all[index]).rfind(|call| call.path.depth() == 1);
    let (status, reason, error) = match (end, last_call) {
        (Some(end), _) => (Some(end.status), end.reason, end.error.map(|error| *error)),
        (None, None) => (Some(StepStatus::NotRun), None, None),
        (None, Some(call)) => {
            let status = call.ended_us.map(|_| StepStatus::after(call.error.as_ref()));
            (status, None, call.error.clone())
        }
    };
    StepRecord {
        id,
        action,
        line,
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
