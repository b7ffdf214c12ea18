//! Decides which steps of one plan run when.
//!
//! Steps start as soon as their references and effects allow, and commit in plan order. The
//! *frontier* is the first step that has not committed. Whatever ended beyond a fatal failure is
//! discarded, so a run means what running its steps one by one would mean.

mod each;
mod eval;
mod finished;
mod graph;
mod next;
mod outcome;
mod start;
mod step;
mod text;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use planhost_plan::Effect;
use planhost_plan::call::Slots;
use planhost_plan::ir::{Condition, Program};

pub(crate) use self::finished::{Finished, Tally};
use self::graph::Graph;
pub use self::graph::{needed_steps, stages};
pub(crate) use self::next::{Ending, Held, Next, Settings, Start, Terms};
use self::step::StepState;
pub(crate) use self::text::text_of;
use crate::protocol::Unit;
use crate::report::{Outcome, StepReport, StepStatus};

pub(crate) struct Scheduler {
    program: Arc<Program>,
    graph: Graph,
    inputs: Slots,
    settings: Settings,
    steps: Vec<StepState>,
    /// Steps with a call to start: foreground first, then in plan order.
    ready: BinaryHeap<Reverse<(bool, usize)>>,
    queue: VecDeque<Next>,
    in_flight: usize,
    held: Held,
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
        for (_, expr) in program.outputs.iter().flatten() {
            graph::named_by(expr, &mut read_at_end);
        }
        for step in read_at_end {
            steps[step].readers += 1;
        }

        let mut scheduler = Self {
            program,
            graph,
            inputs,
            settings,
            steps,
            ready: BinaryHeap::new(),
            queue: VecDeque::new(),
            in_flight: 0,
            held: Held::default(),
            frontier: 0,
            fatal: None,
            last_succeeded: None,
            cancelled: false,
            foreground_done: false,
            outcome: None,
        };
        scheduler.open_gate();
        scheduler.commit();
        scheduler
    }

    pub fn next(&mut self) -> Next {
        loop {
            if let Some(next) = self.queue.pop_front() {
                return next;
            }
            if let Some(step) = self.next_ready() {
                if let Some(start) = self.start(step) {
                    self.in_flight += 1;
                    return Next::Start(start);
                }
            } else if self.in_flight == 0 && self.outcome.is_none() {
                self.end_steps();
            } else if !self.foreground_done && !self.cancelled && self.frontier == self.end() {
                self.foreground_done = true;
                return Next::ForegroundDone(self.outcome_so_far().into());
            } else if self.in_flight > 0 {
                return Next::Wait;
            } else if self.steps.get(self.frontier).is_some_and(|step| step.each.is_some()) {
                // `finally` was stopped in the middle of this loop.
                self.conclude_each(self.frontier);
            } else {
                return Next::Done;
            }
        }
    }

    pub fn finish(&mut self, unit: Unit, finished: Finished) {
        self.in_flight -= 1;
        *self.held_by(unit.step) += finished.bytes;
        let state = &mut self.steps[unit.step];
        let (Some(element), Some(each)) = (unit.element, &mut state.each) else {
            return self.conclude(unit.step, finished);
        };
        let was_queued = each.can_start();
        let action = &self.program.actions[self.program.steps[unit.step].action];
        if each.finish(element, finished, &state.report) && action.effect != Effect::Write {
            self.queue.push_back(Next::Discard { after: unit, last_step: unit.step });
        }
        if each.is_done() {
            self.conclude_each(unit.step);
        } else if each.can_start() && !was_queued {
            self.enqueue(unit.step);
        }
    }

    /// Starts no further step of the current part, `steps` or `finally`. Stopping the calls in flight is
    /// up to the caller.
    pub fn cancel(&mut self) {
        self.cancelled = true;
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled
    }

    pub fn is_in_finally(&self) -> bool {
        self.outcome.is_some()
    }

    pub fn held(&self) -> Held {
        self.held
    }

    pub fn report(&self, step: usize) -> &StepReport {
        &self.steps[step].report
    }

    /// Where the frontier stops in the current part.
    fn end(&self) -> usize {
        match self.outcome {
            None => self.fatal.unwrap_or(self.program.first_finally),
            Some(_) => self.steps.len(),
        }
    }

    fn is_background(&self, step: usize) -> bool {
        self.program.steps[step].background && step < self.program.first_finally
    }

    fn is_cleanup(&self, step: usize) -> bool {
        self.settings.cleanup || step >= self.program.first_finally
    }

    fn held_by(&mut self, step: usize) -> &mut u64 {
        if self.is_cleanup(step) { &mut self.held.cleanup } else { &mut self.held.steps }
    }

    /// One reader of the step's outputs is done with them.
    fn release(&mut self, step: usize) {
        let freed = self.steps[step].release();
        *self.held_by(step) -= freed;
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
        for index in 0..self.graph.needs(step).len() {
            self.release(self.graph.needs(step)[index]);
        }
        for index in 0..self.graph.needed_by(step).len() {
            let waiting = self.graph.needed_by(step)[index];
            if waiting < self.program.first_finally {
                self.stop_waiting(waiting);
            }
        }
        if self.is_background(step) {
            self.finalize(step);
            self.release(step);
        } else if self.outcome.is_none() && self.steps[step].is_fatal() && step < self.end() {
            self.fatal = Some(step);
            let after = Unit { step, element: Some(usize::MAX) };
            self.queue.push_back(Next::Discard { after, last_step: self.steps.len() });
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
                self.finalize(step);
                let gives_outputs = self.program.outputs.is_none() && self.outcome.is_none();
                let unneeded = if gives_outputs && self.steps[step].is(StepStatus::Succeeded) {
                    self.last_succeeded.replace(step)
                } else {
                    Some(step)
                };
                if let Some(step) = unneeded {
                    self.release(step);
                }
            }
            self.frontier += 1;
            self.open_gate();
        }
    }

    fn finalize(&mut self, step: usize) {
        if self.settings.step_outputs {
            self.steps[step].report.outputs = self.env().result(step).map(Box::new);
        }
        self.queue.push_back(Next::StepEnded(step));
    }
}
