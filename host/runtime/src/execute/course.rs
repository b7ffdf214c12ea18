//! The course of a run that has begun: steps, outcome, `finally`, hooks, report.

use std::convert::Infallible;
use std::sync::atomic::Ordering;

use tokio::sync::Notify;

use super::frame::{Frame, OnDecided};
use super::hooks::run_hooks;
use super::state::{Budget, RunState};
use crate::call::Slots;
use crate::record::Entry;
use crate::{Failure, Outcome, Report, Status};
use planhost_plan::call::code;

/// `settled` is how a recovered run ends, whatever its replay comes to.
pub(super) async fn carry_out(frame: Frame, inputs: Slots, settled: Option<Outcome>) -> Report {
    let (run, program) = (frame.run.clone(), frame.program.clone());
    let steps_ended = Notify::new();
    let needs_durable_outcome = settled.is_some()
        || !run.hooks.due(false).is_empty()
        || program.first_finally < program.steps.len();
    let mut decision =
        Decision { run: &run, outcome: settled, needs_durable_outcome, steps_ended: &steps_ended };
    let ending = tokio::select! {
        biased;
        ending = frame.drive(inputs, run.steps_budget.cancellation.clone(), &mut decision) => ending,
        never = keep_time(&run, &steps_ended) => match never {},
    };
    let Outcome { status, mut outputs, error } =
        decision.outcome.unwrap_or_else(|| ending.outcome.clone());
    if ending.outcome.status == status {
        outputs = ending.outcome.outputs;
    }
    if run.has_unsynced_write() {
        // The hooks run even if the journal has failed.
        run.flush().await.ok();
    }
    run_hooks(&run, run.hooks.due(status == Status::Succeeded)).await;

    let cleanups = run.hooks.take_reports();
    let cleanup_failed = run.finally_failed.load(Ordering::Relaxed)
        || cleanups.iter().any(|cleanup| cleanup.error.is_some());
    let diagnostics = program.warnings.clone();
    let report = Report {
        run_id: run.id.clone(),
        status,
        outputs,
        error,
        diagnostics,
        steps: ending.steps,
        cleanups,
        cleanup_failed,
    };
    if let Some(recorder) = &run.recorder {
        recorder.end(&report).await;
    }
    tracing::info!(%status, "run ended");
    report
}

/// Stops the steps when their time is up, and then likewise `finally`.
async fn keep_time(run: &RunState, steps_ended: &Notify) -> Infallible {
    tokio::select! {
        () = steps_ended.notified() => {}
        () = stop_in_time(run, &run.steps_budget) => {}
    }
    stop_in_time(run, &run.cleanup_budget).await;
    std::future::pending().await
}

async fn stop_in_time(run: &RunState, budget: &Budget) {
    run.clock.sleep(run.quotas.run_timeout()).await;
    let ms = run.quotas.run_timeout_ms;
    let message = format!(
        "the run was not done after {ms} ms; raise `run_timeout_ms` under [limits] to allow more"
    );
    budget.exhaust(Failure::host(code::TIMEOUT, message));
}

/// Settles how the run ends, before any cleanup depends on it.
struct Decision<'a> {
    run: &'a RunState,
    outcome: Option<Outcome>,
    /// Even if no step writes.
    needs_durable_outcome: bool,
    steps_ended: &'a Notify,
}

impl OnDecided for Decision<'_> {
    async fn decided(&mut self, mut outcome: Outcome) {
        // A fallback for the last step does not get a run past its limits.
        if let (Status::Cancelled | Status::Succeeded, Some(limit)) =
            (outcome.status, self.run.steps_budget.exhausted.get())
        {
            let step = outcome.error.and_then(|cancelled| cancelled.step);
            let mut failure = limit.clone();
            failure.step = step;
            (outcome.status, outcome.error) = (Status::Failed, Some(failure));
        }
        let may_change = self.outcome.is_none();
        let mut outcome = self.outcome.take().unwrap_or(outcome);
        self.run.record(Entry::Decided(&outcome));
        if (self.needs_durable_outcome || self.run.has_written())
            && let Err(failure) = self.run.flush().await
            && may_change
            && outcome.status == Status::Succeeded
        {
            // `recover` would undo a success that the journal does not know of, behind the caller's back.
            (outcome.status, outcome.error) = (Status::Failed, Some(failure));
        }
        self.run.foreground_done(&outcome);
        self.outcome = Some(outcome);
        self.steps_ended.notify_one();
    }
}
