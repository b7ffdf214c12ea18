//! Drives one plan's scheduler: the outermost plan, a task's, or one that a step made.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use planhost_plan::ActionList;
use planhost_plan::ir::Program;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::call::StepCall;
use super::state::RunState;
use crate::call::Slots;
use crate::record::{CallInfo, Place};
use crate::schedule::{Command, Ending, Finished, Scheduler, Settings, Unit};
use crate::view::Bound;
use crate::{Event, Failure, Outcome, StepReport};
use planhost_plan::call::code;
use planhost_plan::call::mib;

/// Where a plan runs.
pub(super) struct Frame {
    pub run: Arc<RunState>,
    pub program: Arc<Program>,
    pub actions: Vec<Arc<Bound>>,
    /// The call that it stands for, unless it is the outermost.
    pub parent: Option<(Arc<Place>, Arc<str>)>,
    pub cleanup: bool,
    /// The `fuel` and `timeout_ms` of the steps around it, which bound each of its calls.
    pub fuel: u64,
    pub timeout_ms: u64,
}

/// What the run does once the steps of its outermost plan have ended.
pub(super) trait OnDecided: Send {
    /// `finally` waits for this.
    fn decided(&mut self, _outcome: Outcome) -> impl Future<Output = ()> + Send {
        async {}
    }
}

impl OnDecided for () {}

impl Frame {
    pub fn outermost(run: Arc<RunState>, list: &ActionList) -> Result<Self, Failure> {
        let stale =
            || Failure::host(code::INVALID_PLAN, "the plan calls an action that is not registered");
        let actions = run.view.bind(list).ok_or_else(stale)?;
        Ok(Self {
            run,
            program: list.program().clone(),
            actions,
            parent: None,
            cleanup: false,
            fuel: u64::MAX,
            timeout_ms: u64::MAX,
        })
    }

    pub fn within(call: &CallInfo, outermost: Self, fuel: u64, timeout_ms: u64) -> Self {
        let parent = Some((Arc::new(call.place.clone()), call.step.clone()));
        Self { parent, cleanup: call.cleanup, fuel, timeout_ms, ..outermost }
    }

    fn foreground_done(&self, outcome: &Outcome) {
        if self
            .parent
            .as_ref()
            .is_none_or(|(call, _)| self.run.is_one_call && call.parent.is_none())
        {
            self.run.foreground_done(outcome);
        }
    }

    /// A step's id, below those of the tasks around it.
    pub fn label(&self, step: usize) -> Arc<str> {
        let id = &self.program.steps[step].id;
        self.parent.as_ref().map_or_else(|| id.clone(), |(_, outer)| format!("{outer}/{id}").into())
    }

    pub async fn drive(
        self,
        inputs: Slots,
        cancellation: CancellationToken,
        on_decided: &mut impl OnDecided,
    ) -> Ending {
        let quotas = self.run.quotas;
        let settings = Settings {
            window: quotas.concurrency as usize,
            max_text: usize::try_from(mib(quotas.memory_mb)).unwrap_or(usize::MAX),
            max_outputs: mib(quotas.results_mb),
            step_outputs: self.run.step_outputs,
        };
        let scheduler = Scheduler::new(self.program.clone(), inputs, settings);
        let mut driver = Driver {
            frame: self.into(),
            scheduler,
            cancellation,
            spawned: JoinSet::new(),
            in_flight: BTreeMap::new(),
        };
        driver.drive(on_decided).await;
        let ending = driver.scheduler.into_ending();
        driver.frame.run.finally_failed.fetch_or(ending.finally_failed, Ordering::Relaxed);
        ending
    }
}

struct Driver {
    frame: Arc<Frame>,
    scheduler: Scheduler,
    /// That of the steps, and later that of `finally`.
    cancellation: CancellationToken,
    spawned: JoinSet<(Unit, Finished)>,
    in_flight: BTreeMap<Unit, (tokio::task::Id, CancellationToken)>,
}

impl Driver {
    async fn drive(&mut self, on_decided: &mut impl OnDecided) {
        let mut turn_began = self.frame.run.micros();
        loop {
            if self.cancellation.is_cancelled() {
                self.scheduler.cancel();
            }
            // A call that has nothing to overlap with is made on this task: no hop to another thread.
            let mut lone = None;
            while let Some(command) = self.scheduler.next() {
                match command {
                    Command::Start(unit, inputs) => {
                        self.announce(unit);
                        lone.take().into_iter().for_each(|(unit, inputs)| self.spawn(unit, inputs));
                        if self.spawned.is_empty() {
                            lone = Some((unit, inputs))
                        } else {
                            self.spawn(unit, inputs)
                        }
                    }
                    Command::Discard(after, step) => {
                        let unwanted =
                            self.in_flight.range(after..).take_while(|(unit, _)| unit.step <= step);
                        unwanted.for_each(|(_, (_, cancellation))| cancellation.cancel());
                    }
                    Command::Settled(step) => self.frame.run.emit(|| self.settled(step)),
                    Command::ForegroundDone(outcome) => self.frame.foreground_done(&outcome),
                    Command::Decided(outcome) => {
                        on_decided.decided(*outcome).await;
                        self.cancellation = self.frame.run.cleanup_budget.cancellation.clone();
                    }
                }
            }
            let (unit, finished) = match lone {
                Some((unit, inputs)) => {
                    (unit, StepCall::new(&self.frame, unit, &self.cancellation).make(inputs).await)
                }
                None => match self.join().await {
                    Some(joined) => joined,
                    None => return,
                },
            };
            let now = finished.tally.span.map_or_else(|| self.frame.run.micros(), |(_, end)| end);
            self.scheduler.finish(unit, finished);
            if planhost_sandbox::should_yield(Duration::from_micros(now.saturating_sub(turn_began)))
            {
                tokio::task::yield_now().await;
                turn_began = self.frame.run.micros();
            }
        }
    }

    fn spawn(&mut self, unit: Unit, inputs: Result<Slots, Failure>) {
        let (frame, cancellation) = (self.frame.clone(), self.cancellation.child_token());
        let own = cancellation.clone();
        let call = async move { (unit, StepCall::new(&frame, unit, &own).make(inputs).await) };
        self.in_flight
            .insert(unit, (self.spawned.spawn(call.in_current_span()).id(), cancellation));
    }

    async fn join(&mut self) -> Option<(Unit, Finished)> {
        let (unit, finished) = match self.spawned.join_next().await? {
            Ok(joined) => joined,
            Err(lost) => {
                let unit = *self.in_flight.iter().find(|(_, (id, _))| *id == lost.id())?.0;
                (unit, Failure::host(code::PANIC, lost).into())
            }
        };
        self.in_flight.remove(&unit);
        Some((unit, finished))
    }

    fn announce(&self, unit: Unit) {
        if unit.element.unwrap_or(0) == 0 {
            let action = &self.scheduler.report(unit.step).action;
            self.frame.run.emit(|| Event::StepStarted {
                step: self.frame.label(unit.step),
                action: action.clone(),
            });
        }
    }

    fn settled(&self, step: usize) -> Event {
        let StepReport { id, action, status, error, reason, attempts, fuel, duration_us, .. } =
            self.scheduler.report(step);
        let report = StepReport {
            status: *status,
            error: error.as_deref().map(|failure| failure.clone().abridged().into()),
            reason: reason.clone(),
            attempts: *attempts,
            fuel: *fuel,
            duration_us: *duration_us,
            ..StepReport::not_run(id.clone(), action.clone())
        };
        Event::StepFinished { step: self.frame.label(step), report: report.into() }
    }
}
