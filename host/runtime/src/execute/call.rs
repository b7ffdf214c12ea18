//! One call of a step: its checks, its approval and its attempts.

use std::sync::Arc;
use std::time::Duration;

use planhost_plan::Effect;
use planhost_plan::ir::{Retry, Step};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::frame::Frame;
use super::hooks::run_hooks;
use super::link::Link;
use super::state::RunState;
use crate::action::unwound;
use crate::call::{Attempt, Call, Callable, Slots, by_name, validate};
use crate::record::{CallInfo, Entry, Place};
use crate::schedule::{Finished, Tally, Unit};
use crate::size::{self, Charge};
use crate::view::{Bound, Target};
use crate::{Approval, Failure, StepReport};
use planhost_plan::call::code;
use planhost_plan::call::{ResolvedLimits, mib};

pub(super) struct StepCall<'a> {
    pub frame: &'a Frame,
    pub run: &'a Arc<RunState>,
    pub step: &'a Step,
    pub action: &'a Bound,
    pub info: CallInfo,
    pub cancellation: &'a CancellationToken,
    pub tally: Tally,
    /// The steps of the last attempt at a task.
    pub nested: Vec<StepReport>,
    approved: bool,
    replayed: bool,
}

impl<'a> StepCall<'a> {
    pub fn new(frame: &'a Frame, unit: Unit, cancellation: &'a CancellationToken) -> Self {
        let step = &frame.program.steps[unit.step];
        let action = &*frame.actions[step.action];
        let parent = frame.parent.as_ref().map(|(place, _)| place.clone());
        let info = CallInfo {
            place: Place { parent, step: unit.step, element: unit.element, attempt: 1 },
            step: frame.label(unit.step),
            action: action.def.clone(),
            leaf: matches!(action.target, Target::Leaf { .. }),
            cleanup: frame.cleanup || unit.step >= frame.program.first_finally,
        };
        let (tally, nested, approved, replayed) = Default::default();
        Self {
            frame,
            run: &frame.run,
            step,
            action,
            info,
            cancellation,
            tally,
            nested,
            approved,
            replayed,
        }
    }

    pub async fn make(mut self, inputs: Result<Slots, Failure>) -> Finished {
        let span = tracing::info_span!(
            "step",
            id = &*self.info.step,
            action = &*self.action.def.name,
            element = self.info.place.element
        );
        let result = self.attempts(inputs).instrument(span).await;
        let (result, charge) = self.hold(result);
        Finished { result, tally: self.tally, nested: self.nested, charge }
    }

    async fn attempts(&mut self, inputs: Result<Slots, Failure>) -> Result<Slots, Failure> {
        let budget = self.run.budget(self.info.cleanup);
        budget.spend_call(self.run.quotas.calls)?;
        let mut inputs = inputs?;
        size::of(inputs.iter().flatten(), mib(self.action.quotas.memory_mb))
            .map_err(|excess| excess.failure("the inputs", "memory_mb"))?;
        validate(&self.action.def.inputs, &mut inputs, "input")
            .map_err(|cause| Failure::host(code::INVALID_INPUT, cause))?;
        loop {
            let retry = self.step.retry.filter(|retry| self.info.place.attempt < retry.attempts);
            let result = self
                .attempt(if retry.is_some() { inputs.clone() } else { std::mem::take(&mut inputs) })
                .await;
            let (Err(failure @ Failure { retryable: true, .. }), Some(retry)) = (&result, retry)
            else {
                return result;
            };
            if !self.replayed {
                let pause = failure
                    .retry_after_ms
                    .unwrap_or_else(|| backoff_ms(retry, self.info.place.attempt));
                self.unless_cancelled(tokio::time::sleep(Duration::from_millis(pause.into())))
                    .await?;
            }
            budget.spend_call(self.run.quotas.calls)?;
            self.info.place.attempt += 1;
        }
    }

    async fn attempt(&mut self, inputs: Slots) -> Result<Slots, Failure> {
        let known = self.run.recorder.as_ref().and_then(|recorder| recorder.replay(&self.info));
        self.replayed = known.is_some();
        if let Some(Attempt { result, fuel }) = known {
            self.tally.add(Tally { attempts: 1, fuel, span: None });
            return result;
        }
        let switches = &self.action.switches;
        switches
            .iter()
            .try_for_each(|switch| switch.admit(&self.action.def.name))
            .or_else(|refusal| self.refused(&inputs, refusal))?;
        let result = match &self.action.target {
            Target::Leaf { callable, .. } => self.call_leaf(&**callable, inputs).await,
            Target::Task(_) | Target::NestedPlan => self.call_plan(inputs).await,
        };
        switches.iter().for_each(|switch| switch.observe(result.as_ref().err()));
        result
    }

    async fn call_leaf(
        &mut self,
        callable: &dyn Callable,
        inputs: Slots,
    ) -> Result<Slots, Failure> {
        let (run, def) = (self.run, &self.action.def);
        if !self.approved && !run.view.policy.approvers.is_empty() {
            Box::pin(self.approval(&inputs))
                .await
                .or_else(|refusal| self.refused(&inputs, refusal))?;
            self.approved = true;
        }
        let slot = self.unless_cancelled(run.slot()).await?;
        let writes = def.effect == Effect::Write;
        run.record(Entry::CallStarted { call: &self.info, inputs: &inputs });
        if (writes || run.has_unsynced_write())
            && let Err(failure) = run.flush().await
        {
            run.steps_budget.exhaust(failure.clone());
            return Err(failure);
        }

        let link = Link::new(run.clone(), self.info.clone(), self.cancellation.clone());
        let began = run.micros();
        let mut attempt =
            callable.call(Call { inputs, quotas: self.quotas(), link: link.clone() }).await;
        drop(slot);
        if let Err(failure) = &mut attempt.result {
            // Time that ran out says nothing about the next try, unless the call may have done its work.
            failure.retryable |=
                failure.is_host(code::TIMEOUT) && (!writes || def.is_annotated("idempotent"));
        }
        self.conclude(&mut attempt, began);
        if writes {
            run.write_ended();
        }
        let deferred = link.close();
        if attempt.result.is_err() && !deferred.is_empty() {
            Box::pin(run_hooks(run, deferred)).await;
        }
        attempt.result
    }

    /// Validates, counts and records an attempt that was made.
    pub fn conclude(&mut self, attempt: &mut Attempt, began: u64) {
        let checked = attempt.result.as_mut().map_or(Ok(()), |outputs| {
            size::of(outputs.iter().flatten(), mib(self.run.quotas.results_mb))
                .map_err(|excess| excess.failure("the outputs", "results_mb"))?;
            validate(&self.action.def.outputs, outputs, "output")
                .map_err(|cause| Failure::host(code::INVALID_OUTPUT, cause))
        });
        if let Err(failure) = checked {
            attempt.result = Err(failure);
        }
        self.tally.add(Tally {
            attempts: 1,
            fuel: attempt.fuel,
            span: Some((began, self.run.micros())),
        });
        self.run.record(Entry::CallFinished { call: &self.info, attempt });
    }

    /// Records a call that was not let through, so that a resumed run takes the same branch.
    fn refused(&self, inputs: &Slots, refusal: Failure) -> Result<(), Failure> {
        self.run.record(Entry::CallStarted { call: &self.info, inputs });
        self.run.record(Entry::CallFinished {
            call: &self.info,
            attempt: &Err(refusal.clone()).into(),
        });
        Err(refusal)
    }

    fn quotas(&self) -> ResolvedLimits {
        let ResolvedLimits { fuel, timeout_ms, .. } =
            if self.info.cleanup { self.action.quotas.for_cleanup() } else { self.action.quotas };
        ResolvedLimits {
            fuel: fuel.min(self.fuel_cap()),
            timeout_ms: timeout_ms.min(self.timeout_cap()),
            ..self.action.quotas
        }
    }

    pub fn fuel_cap(&self) -> u64 {
        self.frame.fuel.min(self.step.fuel.unwrap_or(u64::MAX))
    }

    pub fn timeout_cap(&self) -> u64 {
        self.frame.timeout_ms.min(self.step.timeout_ms.unwrap_or(u64::MAX))
    }

    async fn approval(&self, inputs: &Slots) -> Result<(), Failure> {
        let action = self.action.def.clone();
        let request = Approval {
            run_id: self.run.id.clone(),
            step: self.info.step.clone(),
            inputs: by_name(&action.inputs, inputs),
            action,
        };
        let _off_the_clock = self.run.clock.pause();
        for ask in &self.run.view.policy.approvers {
            let answer = async {
                ask(request.clone()).await.map_err(|reason| Failure::host(code::DENIED, reason))
            };
            self.unless_cancelled(unwound(answer)).await??;
        }
        Ok(())
    }

    async fn unless_cancelled<T>(&self, wait: impl Future<Output = T>) -> Result<T, Failure> {
        self.cancellation.run_until_cancelled(wait).await.ok_or_else(Failure::cancelled)
    }

    /// Counts a result against what the run may hold.
    fn hold(&self, result: Result<Slots, Failure>) -> (Result<Slots, Failure>, Charge) {
        let limit = mib(self.run.quotas.results_mb);
        let bytes = match &result {
            Ok(outputs) => size::of(outputs.iter().flatten(), limit),
            Err(failure) => size::of(&failure.details, limit)
                .map(|details| details + (failure.code.len() + failure.message.len()) as u64),
        };
        match bytes.and_then(|bytes| self.run.held.charge(bytes, limit)) {
            Ok(charge) if result.is_ok() => (result, charge),
            Ok(charge) => {
                charge.keep();
                (result, Charge::default())
            }
            Err(_) if result.is_err() => (result.map_err(Failure::abridged), Charge::default()),
            Err(excess) => (
                Err(excess.failure("the results that the run holds", "results_mb")),
                Charge::default(),
            ),
        }
    }
}

/// Doubles with each attempt up to `max_ms`; the upper half is random, so that callers drift apart.
fn backoff_ms(retry: Retry, attempt: u32) -> u32 {
    let ceiling =
        retry.initial_ms.saturating_mul(2_u32.saturating_pow(attempt - 1)).min(retry.max_ms);
    fastrand::u32(ceiling / 2..=ceiling)
}
