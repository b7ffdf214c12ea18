//! Resuming and recovering: both replay the plan through the ordinary executor.

use std::sync::Arc;

use planhost_plan::{ActionList, Object};

use super::claim::Claim;
use super::history::History;
use super::line::Outline;
use super::recorder::RunRecorder;
use super::replay::{self, Purpose, Replay};
use super::{HookRecord, Journal, JournalError};
use crate::execute::plan_inputs;
use crate::record::{Entry, PendingHook, Recorder, Revival, Setup};
use crate::{
    CleanupReport, Failure, Host, Outcome, Report, Run, Scope, Status, StepReport, StepStatus,
    Trigger,
};
use planhost_plan::call::code;

/// What [`Journal::resume`] does about a write that may or may not have taken effect. One that is
/// annotated `idempotent` is always repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InDoubt {
    /// Leaves the run dead, and gives [`JournalError::InDoubt`].
    Refuse,
    /// Runs the call's hooks, then makes it again with the same call key.
    Retry,
}

impl Journal {
    /// Takes over a dead run, to go on with it when the result is awaited or started. No finished
    /// write is repeated. Plan, plugins, grants and limits come from the journal; `host` gives the
    /// engine, native actions and the approval hook. After an error the run is still dead.
    pub async fn resume(
        &self,
        host: &Host,
        run: &str,
        in_doubt: InDoubt,
    ) -> Result<Run, JournalError> {
        let mut claim = self.claim(run).await?;
        let run_id = claim.tape.run.clone();
        let refusal = |reason| JournalError::NotResumable { run_id: run_id.clone(), reason };
        if let Some(reason) = obstacle(&claim) {
            return Err(refusal(reason));
        }
        let mut steps: Vec<_> =
            replay::in_doubt(&claim.history).map(|call| call.step.clone()).collect();
        if in_doubt == InDoubt::Refuse && !steps.is_empty() {
            steps.dedup();
            return Err(JournalError::InDoubt { run_id, steps });
        }

        let plugins = claim.plugins(host).await?;
        let setup = claim.setup(plugins).map_err(|fault| fault.at(self.database.dir()))?;
        let catalog = host.catalog();
        if let Some(missing) =
            setup.natives.iter().find(|native| catalog.get(&native.name).is_none())
        {
            return Err(refusal(format!(
                "it calls `{}`, which is not a plugin's and is not set up here",
                missing.name
            )));
        }
        let (scope, list) = check(host, &claim, setup).map_err(refusal)?;
        let recorder = self.recorder(&claim, Some(Purpose::Resume));
        Ok(revival(&scope, &list, &claim, recorder, None))
    }

    /// Ends a run that [waits](Self::waiting) for it: runs the `finally` steps that never began, then
    /// the pending hooks. A run that had no outcome is cancelled; one that had succeeded is not undone.
    /// A hook that fails stays pending. A run with nothing left to do gives a report without cleanups.
    pub async fn recover(&self, host: &Host, run: &str) -> Result<Report, JournalError> {
        let mut claim = self.claim(run).await?;
        let (plugins, outcome) = (claim.plugins(host).await?, outcome(&claim));
        let setup = if claim.ended {
            None
        } else {
            Some(claim.setup(plugins.clone()).map_err(|fault| fault.to_string()))
        };

        let report = match setup.map(|setup| check(host, &claim, setup?)) {
            Some(Ok((scope, list))) => {
                let recorder = self.foreclose(&claim, Some(Purpose::Recover), &outcome).await?;
                revival(&scope, &list, &claim, recorder, Some(outcome)).await
            }
            // Hooks need no plan, so they run even for one that this version does not accept.
            other => {
                let scope = host.revive(claim.bare_setup(plugins))?;
                let recorder = self.foreclose(&claim, None, &outcome).await?;
                let mut report = bare_report(&claim, outcome);
                if let Some(Err(reason)) = other {
                    report.steps = unrunnable_finally(&claim, &reason);
                    report.cleanup_failed = !report.steps.is_empty();
                }
                for hook in claim.history.pending_hooks().rev() {
                    let cleanup = run_hook(&scope, hook).await;
                    recorder.record(Entry::HookFinished { id: hook.id, report: &cleanup });
                    report.cleanup_failed |= cleanup.error.is_some();
                    report.cleanups.push(cleanup);
                }
                recorder.end(&report).await;
                report
            }
        };
        journaled(&claim).map(|()| report)
    }

    /// Ends a run without any cleanup: for a hook that can never succeed. What the run acquired is left.
    pub async fn abandon(&self, run: &str) -> Result<(), JournalError> {
        let claim = self.claim(run).await?;
        let outcome = outcome(&claim);
        let recorder = self.foreclose(&claim, None, &outcome).await?;
        claim
            .history
            .pending_hooks()
            .for_each(|hook| recorder.record(Entry::HookDismissed { id: hook.id }));
        recorder.end(&bare_report(&claim, outcome)).await;
        journaled(&claim)
    }

    fn recorder(&self, claim: &Claim, purpose: Option<Purpose>) -> Arc<RunRecorder> {
        let replay = purpose.map(|purpose| Replay::new(&claim.history, purpose));
        Arc::new(RunRecorder::revived(self.clone(), claim.tape.clone(), &claim.history, replay))
    }

    /// The outcome is durable before any cleanup, so that a half recovered run cannot be resumed.
    async fn foreclose(
        &self,
        claim: &Claim,
        purpose: Option<Purpose>,
        outcome: &Outcome,
    ) -> Result<Arc<RunRecorder>, JournalError> {
        let recorder = self.recorder(claim, purpose);
        recorder
            .foreclose(outcome)
            .await
            .map_err(|failure| JournalError::NotJournaled(failure.into()))?;
        self.database.leases.unmark_torn(&claim.tape.run);
        Ok(recorder)
    }
}

fn journaled(claim: &Claim) -> Result<(), JournalError> {
    claim.tape.failure().map_or(Ok(()), |failure| Err(JournalError::NotJournaled(failure.into())))
}

/// Why the run cannot go on.
fn obstacle(claim: &Claim) -> Option<String> {
    if let Some(outcome) = claim.history.outcome() {
        return Some(format!("its outcome ({}) is already journaled", outcome.status));
    }
    if claim.torn {
        return Some(
            "the journal could not be written while it ran, so its record is incomplete".into(),
        );
    }
    replay::lost_outputs(&claim.history).next().map(|(call, lost)| {
        format!(
            "output `{}` of step `{}` was too large to keep, and this {} cannot be repeated to get it back",
            lost.name, call.step, call.effect
        )
    })
}

fn outcome(claim: &Claim) -> Outcome {
    claim.history.outcome().unwrap_or_else(|| Outcome {
        status: Status::Cancelled,
        outputs: Object::default(),
        error: Some(Failure::host(code::CANCELLED, "the process died before the run ended")),
    })
}

fn bare_report(claim: &Claim, Outcome { status, outputs, error }: Outcome) -> Report {
    Report { outputs, ..Report::unstarted(claim.tape.run.clone(), status, error) }
}

fn unrunnable_finally(claim: &Claim, reason: &str) -> Vec<StepReport> {
    let History { header, calls, .. } = &claim.history;
    let steps = header
        .steps
        .iter()
        .filter(|step| step.finally && calls.iter().all(|call| *call.step != *step.id));
    let failed = |step: &Outline| StepReport {
        status: StepStatus::Failed,
        error: Some(Failure::host(code::INVALID_PLAN, reason).into()),
        ..StepReport::not_run(step.id.clone(), step.action.clone())
    };
    steps.map(failed).collect()
}

/// Checks the plan again, and that its steps are still those that the record speaks of.
fn check(host: &Host, claim: &Claim, setup: Setup) -> Result<(Scope, ActionList), String> {
    let header = &claim.history.header;
    let scope = host.revive(setup).map_err(|error| error.to_string())?;
    let list = scope
        .check(&header.plan)
        .map_err(|rejected| format!("its plan no longer passes the checker:\n{rejected}"))?;
    let program = list.program();
    let steps = program.steps.iter().map(|step| (&step.id, &program.actions[step.action].name));
    if !steps.eq(header.steps.iter().map(|step| (&step.id, &step.action))) {
        return Err("its plan no longer gives the same steps".into());
    }
    plan_inputs(&list, &claim.history.inputs()).map_err(|failure| failure.message)?;
    Ok((scope, list))
}

fn revival(
    scope: &Scope,
    list: &ActionList,
    claim: &Claim,
    recorder: Arc<RunRecorder>,
    outcome: Option<Outcome>,
) -> Run {
    let history = &claim.history;
    let hooks = history.pending_hooks().map(|hook| PendingHook {
        id: hook.id,
        plugin: hook.plugin.as_str().into(),
        step: hook.step.as_str().into(),
        token: hook.token.clone(),
        trigger: if hook.on_failure { Trigger::OnFailure } else { Trigger::Always },
        orphaned: hook.orphaned,
    });
    let (id, next_hook_id) = (claim.tape.run.clone(), history.next_hook_id());
    scope.run(list).inputs(history.inputs()).revive(Revival {
        id,
        recorder,
        hooks: hooks.collect(),
        next_hook_id,
        outcome,
    })
}

async fn run_hook(scope: &Scope, hook: &HookRecord) -> CleanupReport {
    let error = scope.clean_up(&hook.plugin, &hook.token).await.err();
    CleanupReport {
        plugin: hook.plugin.as_str().into(),
        step: hook.step.as_str().into(),
        token: hook.token.clone(),
        status: if error.is_some() { StepStatus::Failed } else { StepStatus::Succeeded },
        error,
    }
}
