//! Decides what runs when: a state machine without I/O or clock.
//!
//! Steps start as soon as their references and effects allow, and commit in plan order. The
//! *frontier* is the first step that has not committed. Whatever ended beyond a fatal failure is
//! discarded, so a run means what running its steps one by one would mean.

mod each;
mod eval;
mod graph;
mod outcome;
mod start;
mod step;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use planhost_plan::Effect;
use planhost_plan::ir::{Condition, Program};

use self::graph::Graph;
#[cfg(feature = "journal")]
pub(crate) use self::graph::named_by_step;
pub use self::graph::stages;
pub(crate) use self::outcome::Ending;
use self::step::StepState;
pub(crate) use self::step::{Finished, Tally};
use crate::call::Slots;
use crate::{Failure, Outcome, StepReport, StepStatus};

/// One call: a step, or an element of its `for_each`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unit {
    pub step: usize,
    pub element: Option<usize>,
}

pub(crate) enum Command {
    /// Make this call, or fail it for want of inputs, and report back with [`Scheduler::finish`].
    Start(Unit, Result<Slots, Failure>),
    /// The calls in flight after the first unit, up to the end of that step, are no longer wanted.
    /// They must still be reported.
    Discard(Unit, usize),
    /// This step's status is final.
    Settled(usize),
    /// Only async steps remain.
    ForegroundDone(Box<Outcome>),
    /// Every step has ended. What starts from here on is `finally`.
    Decided(Box<Outcome>),
}

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// The most calls in flight.
    pub window: usize,
    /// The most text that one call's templates may write.
    pub max_text: usize,
    /// The most bytes in the plan's outputs.
    pub max_outputs: u64,
    /// Copy each step's outputs into its report.
    pub step_outputs: bool,
}

pub(crate) struct Scheduler {
    program: Arc<Program>,
    graph: Graph,
    inputs: Slots,
    settings: Settings,
    steps: Vec<StepState>,
    /// Steps with a call to start: foreground first, then in plan order.
    ready: BinaryHeap<Reverse<(bool, usize)>>,
    commands: VecDeque<Command>,
    in_flight: usize,
    frontier: usize,
    /// The first step that is known to end the run.
    fatal: Option<usize>,
    /// Where a plan without `outputs` takes them from.
    last_succeeded: Option<usize>,
    cancelled: bool,
    foreground_done: bool,
    /// Set once `steps` is over.
    outcome: Option<Outcome>,
}

impl Scheduler {
    pub fn new(program: Arc<Program>, inputs: Slots, settings: Settings) -> Self {
        let graph = Graph::new(&program);
        let mut steps: Vec<_> =
            program.steps.iter().map(|step| StepState::new(&program, step)).collect();
        for (index, step) in program.steps.iter().enumerate() {
            steps[index].readers +=
                graph.needed_by(index).len() + usize::from(settings.step_outputs);
            if index < program.first_finally {
                steps[index].waits += graph.needs(index).len();
                for condition in &step.when {
                    if let Condition::Failed(guarded) = condition {
                        steps[*guarded].handled = true;
                    }
                }
            }
        }
        let mut read_at_end = Vec::new();
        program
            .outputs
            .iter()
            .flatten()
            .for_each(|(_, expr)| graph::named_by(expr, &mut read_at_end));
        read_at_end.into_iter().for_each(|step| steps[step].readers += 1);

        let (ready, commands, in_flight, frontier, fatal, last_succeeded) = Default::default();
        let (cancelled, foreground_done, outcome) = Default::default();
        #[rustfmt::skip]
        let mut scheduler = Self {
            program, graph, inputs, settings, steps, ready, commands, in_flight, frontier, fatal,
            last_succeeded, cancelled, foreground_done, outcome,
        };
        scheduler.open_gate();
        scheduler.commit();
        scheduler
    }

    /// The next thing to do. `None` means: wait for a call in flight; without one, the plan is over.
    pub fn next(&mut self) -> Option<Command> {
        loop {
            if let Some(command) = self.commands.pop_front() {
                return Some(command);
            }
            if let Some(step) = self.next_ready() {
                if let Some(start) = self.start(step) {
                    self.in_flight += 1;
                    return Some(start);
                }
            } else if self.in_flight == 0 && self.outcome.is_none() {
                self.decide();
            } else if !self.foreground_done && !self.cancelled && self.frontier == self.end() {
                self.foreground_done = true;
                return Some(Command::ForegroundDone(self.outcome_so_far().into()));
            } else {
                return None;
            }
        }
    }

    pub fn finish(&mut self, unit: Unit, finished: Finished) {
        self.in_flight -= 1;
        let state = &mut self.steps[unit.step];
        let (Some(element), Some(each)) = (unit.element, &mut state.each) else {
            return self.conclude(unit.step, finished);
        };
        let was_queued = each.can_start();
        let action = &self.program.actions[self.program.steps[unit.step].action];
        if each.finish(element, finished, &state.report) && action.effect != Effect::Write {
            self.commands.push_back(Command::Discard(unit, unit.step));
        }
        if each.is_done() {
            self.conclude_each(unit.step);
        } else if each.can_start() && !was_queued {
            self.enqueue(unit.step);
        }
    }

    /// Starts no further step of the current phase, `steps` or `finally`. Stopping the calls in flight is up to the caller.
    pub fn cancel(&mut self) {
        self.cancelled = true;
    }

    pub fn report(&self, step: usize) -> &StepReport {
        &self.steps[step].report
    }

    /// Where the frontier stops in the current phase.
    fn end(&self) -> usize {
        match self.outcome {
            None => self.fatal.unwrap_or(self.program.first_finally),
            Some(_) => self.steps.len(),
        }
    }

    fn is_background(&self, step: usize) -> bool {
        self.program.steps[step].background && step < self.program.first_finally
    }

    fn enqueue(&mut self, step: usize) {
        self.ready.push(Reverse((self.is_background(step), step)));
    }

    fn next_ready(&mut self) -> Option<usize> {
        if self.cancelled || self.in_flight >= self.settings.window {
            return None;
        }
        let end = self.end();
        std::iter::from_fn(|| self.ready.pop())
            .map(|Reverse((_, step))| step)
            .find(|&step| step < end && !self.steps[step].has_ended())
    }

    fn stop_waiting(&mut self, step: usize) {
        self.steps[step].waits -= 1;
        if self.steps[step].waits == 0 {
            self.enqueue(step);
        }
    }

    fn open_gate(&mut self) {
        if self.frontier < self.end() {
            for index in 0..self.graph.gated_at(self.frontier).len() {
                self.stop_waiting(self.graph.gated_at(self.frontier)[index]);
            }
        }
    }

    fn conclude_each(&mut self, step: usize) {
        if let Some(each) = self.steps[step].each.take() {
            let (finished, failed) =
                each.conclude(&self.program.actions[self.program.steps[step].action]);
            self.steps[step].failed_elements = Some(failed);
            self.conclude(step, finished);
        }
    }

    fn conclude(&mut self, step: usize, finished: Finished) {
        self.steps[step].conclude(finished);
        self.ended(step);
    }

    fn ended(&mut self, step: usize) {
        self.graph.needs(step).iter().for_each(|&needed| self.steps[needed].release());
        for index in 0..self.graph.needed_by(step).len() {
            match self.graph.needed_by(step)[index] {
                waiting if waiting < self.program.first_finally => self.stop_waiting(waiting),
                _ => {}
            }
        }
        if self.is_background(step) {
            self.settle(step);
            self.steps[step].release();
        } else if self.outcome.is_none() && self.steps[step].is_fatal() && step < self.end() {
            self.fatal = Some(step);
            self.commands.push_back(Command::Discard(
                Unit { step, element: Some(usize::MAX) },
                self.steps.len(),
            ));
        }
        self.commit();
    }

    /// Moves the frontier over the steps that have ended, and over async ones, which it sets off.
    fn commit(&mut self) {
        while self.frontier < self.end() {
            let step = self.frontier;
            if !self.is_background(step) {
                if !self.steps[step].has_ended() {
                    return;
                }
                self.settle(step);
                let gives_outputs = self.program.outputs.is_none() && self.outcome.is_none();
                let unneeded = if gives_outputs && self.steps[step].is(StepStatus::Succeeded) {
                    self.last_succeeded.replace(step)
                } else {
                    Some(step)
                };
                unneeded.into_iter().for_each(|step| self.steps[step].release());
            }
            self.frontier += 1;
            self.open_gate();
        }
    }

    fn settle(&mut self, step: usize) {
        if self.settings.step_outputs {
            self.steps[step].report.outputs = self.env().result(step).map(Box::new);
        }
        self.commands.push_back(Command::Settled(step));
    }
}
