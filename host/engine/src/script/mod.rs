//! Runs one script: gives its interpreter turns, and makes the calls that it asks for.
//!
//! ```text
//! Advance ─► Advanced ─► calls, a sleep or a reading ─► Advance ─► … ─► the script's end
//! ```
//!
//! # Invariants
//!
//! 1. The interpreter is not trusted. It names a call site, and the site's action is called.
//! 2. A script that is stopped begins no further call or sleep, except inside `finally`. It runs on to
//!    its next one, so that a write which has ended still gets its `undo`, and is answered with the stop.
//! 3. If the interpreter is lost, a fresh one takes the same turns and raises the stop at the last
//!    checkpoint. No call is made twice for that.
//! 4. A script without `finally` is never told of a stop, and so keeps no turns.

mod batch;
mod ending;
mod inputs;
mod sites;
mod transcript;

use std::collections::VecDeque;
use std::sync::Arc;

use planhost_plan::Object;
use planhost_plan::call::interpreter::{Answer, CallError, Pause, Request, Turn, TurnEnd};
use planhost_plan::call::{Failure, ResolvedLimits, Slots, code, mib};
use planhost_plan::ir::{Program, Script};

use self::batch::Batch;
pub(crate) use self::inputs::read_inputs;
use self::sites::Sites;
use self::transcript::Transcript;
use crate::protocol::{Advance, CallPath, FreshInterpreter, Unit};
use crate::report::{Outcome, StepReport};
use crate::schedule::{Finished, Held, Next, Settings};

/// How often one script's interpreter is replaced. Each time, one more `finally` block has failed to end.
const MAX_REPLAYS: u32 = 8;
/// How many requests in a row a stopped script may make that are neither cleanup nor hooks.
const MAX_REQUESTS_AFTER_STOP: u32 = 1000;

pub(crate) struct ScriptScheduler {
    program: Arc<Program>,
    script: Arc<Script>,
    path: CallPath,
    settings: Settings,
    /// For the interpreter.
    limits: ResolvedLimits,
    state: State,
    /// The driver has been given what `state` waits for.
    commanded: bool,
    /// The driver has been told to cut that short.
    interrupted: bool,
    /// Whether the latest call or sleep was inside `finally`.
    in_finally: bool,
    stop: Stop,
    sites: Sites,
    /// By [`CallError::number`].
    failures: Vec<FailedCall>,
    transcript: Transcript,
    printed: String,
    held: Held,
    fuel: u64,
    /// Why a `finally` block did not run to its end.
    finally_error: Option<Failure>,
    queue: VecDeque<Next>,
}

#[expect(clippy::large_enum_variant, reason = "there is one, and a box would cost every call")]
enum State {
    Computing(Arc<Advance>),
    Calling(Batch),
    Sleeping { until_us: u64 },
    Ended(Box<Outcome>),
}

#[derive(Default)]
struct Stop {
    wanted: bool,
    /// The script has been told.
    raised: bool,
    /// It gets no further turn, not even for `finally`.
    abandoned: bool,
    /// The script's own limit that was the reason. Without one, it was cancelled.
    cause: Option<Failure>,
    replays: u32,
    requests: u32,
}

struct FailedCall {
    site: usize,
    in_finally: bool,
    failure: Box<Failure>,
}

impl ScriptScheduler {
    pub fn new(
        (program, script): (Arc<Program>, Arc<Script>),
        path: CallPath,
        inputs: Slots,
        settings: Settings,
        limits: ResolvedLimits,
    ) -> Self {
        let named = program.inputs.iter().zip(inputs);
        let inputs: Object =
            named.filter_map(|(input, value)| Some((input.port.name.clone(), value?))).collect();
        let first = Advance {
            plan: path.clone(),
            fresh: Some(FreshInterpreter {
                code: script.code.clone(),
                memory_mb: limits.memory_mb,
                earlier: Vec::new(),
            }),
            turn: Turn { answer: Answer::Start(inputs), stop_at: Vec::new() },
            fuel: limits.fuel,
            timeout_ms: limits.timeout_ms,
        };
        Self {
            sites: Sites::new(&program, settings.step_outputs),
            program,
            script,
            path,
            settings,
            limits,
            state: State::Computing(first.into()),
            commanded: false,
            interrupted: false,
            in_finally: false,
            stop: Stop::default(),
            failures: Vec::new(),
            transcript: Transcript::default(),
            printed: String::new(),
            held: Held::default(),
            fuel: 0,
            finally_error: None,
            queue: VecDeque::new(),
        }
    }

    pub fn next(&mut self) -> Next {
        loop {
            if let Some(next) = self.queue.pop_front() {
                return next;
            }
            let is_stopped = self.is_cancelled();
            let interrupts = match &mut self.state {
                State::Ended(_) => return Next::Done,
                State::Calling(batch) => {
                    let width = self.settings.window;
                    match batch.start(&self.program, &self.script, width, is_stopped) {
                        Some(next) => return next,
                        None if batch.is_in_flight() => return Next::Wait,
                        None => self.answer_calls(),
                    }
                    continue;
                }
                State::Sleeping { .. } if is_stopped && !self.commanded => {
                    self.raise_stop();
                    continue;
                }
                State::Sleeping { until_us } if !self.commanded => {
                    self.commanded = true;
                    return Next::Sleep { until_us: *until_us };
                }
                State::Computing(advance) if !self.commanded => {
                    self.commanded = true;
                    return Next::Advance(advance.clone());
                }
                State::Sleeping { .. } => is_stopped,
                State::Computing(_) => self.stop.wanted && !self.stop.raised,
            };
            if interrupts && !self.interrupted {
                self.interrupted = true;
                return Next::Interrupt;
            }
            return Next::Wait;
        }
    }

    /// The turn that the interpreter has yet to take.
    pub fn open_turn(&self) -> Option<&Arc<Advance>> {
        if let State::Computing(advance) = &self.state { Some(advance) } else { None }
    }

    /// Takes the end of the open turn. `reading` answers a request for the clock or a seed.
    pub fn advanced(&mut self, end: TurnEnd, reading: u64, now_us: u64) {
        let State::Computing(advance) = &self.state else { return };
        self.fuel = self.fuel.saturating_add(end.fuel);
        if self.script.has_finally {
            self.transcript.add(advance.turn.clone(), end.checkpoints, self.printed.len());
        } else {
            self.held = Held::default();
        }
        let Pause { request, printed } = match end.result {
            Ok(pause) => pause,
            Err(failure) => return self.replace_interpreter(failure),
        };
        if (self.printed.len() + printed.len()) as u64 <= mib(self.limits.output_mb) {
            self.printed += &printed;
        } else if !self.stop.wanted {
            self.stop.cause = Some(Failure::over_limit("the script prints too much", "output_mb"));
            self.stop.wanted = true;
        }
        self.serve(request, reading, now_us);
    }

    fn serve(&mut self, request: Request, reading: u64, now_us: u64) {
        self.stop.requests += u32::from(self.stop.wanted);
        if self.stop.requests > MAX_REQUESTS_AFTER_STOP {
            // Such as a loop that only reads the clock: each of its turns is too short to be interrupted.
            return match request {
                Request::Clock | Request::Seed => self.replace_interpreter(Failure::cancelled()),
                _ => self.end_stopped(),
            };
        }
        match request {
            Request::Calls { calls, keep_going, cleanup } => {
                self.enter(cleanup);
                let is_cleanup = self.in_finally || self.settings.cleanup;
                match self.sites.number(calls) {
                    Ok(calls) => {
                        let batch = Batch::new(&self.program, calls, keep_going, is_cleanup);
                        self.wait_for(State::Calling(batch));
                    }
                    Err(failure) => self.replace_interpreter(failure),
                }
            }
            Request::Sleep { ms, cleanup } => {
                self.enter(cleanup);
                let until_us = now_us.saturating_add(ms.saturating_mul(1000));
                self.wait_for(State::Sleeping { until_us });
            }
            Request::Clock | Request::Seed => self.answer(Answer::Reading(reading)),
            end => self.script_ended(end),
        }
    }

    /// Notes whether the script is inside `finally`.
    fn enter(&mut self, in_finally: bool) {
        self.in_finally = in_finally && self.script.has_finally;
        if self.in_finally {
            self.stop.requests = 0;
        }
    }

    pub fn slept(&mut self) {
        match self.state {
            State::Sleeping { .. } if self.is_cancelled() => self.raise_stop(),
            State::Sleeping { .. } => self.answer(Answer::Slept),
            _ => {}
        }
    }

    pub fn finish(&mut self, unit: Unit, finished: Finished) {
        let State::Calling(batch) = &mut self.state else { return };
        *(if batch.is_cleanup { &mut self.held.cleanup } else { &mut self.held.steps }) +=
            finished.bytes;
        let unwanted = batch.finish(unit, finished);
        if !unwanted.is_empty() {
            self.queue.push_back(Next::DiscardUnits(unwanted));
        }
    }

    /// Gives the script the results of its calls, of which none is in flight any more.
    fn answer_calls(&mut self) {
        let State::Calling(batch) = &mut self.state else { return };
        let (ended, mut is_cut_short) = batch.take_results();
        let mut results = Vec::with_capacity(ended.len());
        for (unit, finished) in ended {
            match self.sites.add_call(&self.program, unit, finished) {
                Ok(outputs) => results.push(Ok(outputs)),
                // Nobody knows what this write came to, and the rest of the block must still run.
                Err(failure) if failure.is_host(code::CANCELLED) && self.in_finally => {
                    results.push(Ok(Object::default()));
                }
                Err(failure) if failure.is_host(code::CANCELLED) || self.is_cancelled() => {
                    is_cut_short = true;
                }
                Err(failure) => {
                    let (number, failure) = (self.failures.len() as u64, Box::new(failure));
                    results.push(Err(CallError { number, failure: failure.clone() }));
                    let (site, in_finally) = (unit.step, self.in_finally);
                    self.failures.push(FailedCall { site, in_finally, failure });
                }
            }
        }
        if is_cut_short || self.stop.abandoned {
            self.raise_stop();
        } else {
            self.answer(Answer::Results(results));
        }
    }

    fn raise_stop(&mut self) {
        self.stop.wanted = true;
        if self.script.has_finally && !self.stop.abandoned {
            self.stop.raised = true;
            self.answer(Answer::Stop);
        } else {
            self.end_stopped();
        }
    }

    fn answer(&mut self, answer: Answer) {
        let is_cleanup = self.stop.raised || self.in_finally || self.settings.cleanup;
        let limits = if is_cleanup { self.limits.for_cleanup() } else { self.limits };
        self.wait_for(State::Computing(Arc::new(Advance {
            plan: self.path.clone(),
            fresh: None,
            turn: Turn { answer, stop_at: Vec::new() },
            fuel: limits.fuel,
            timeout_ms: limits.timeout_ms,
        })));
    }

    /// The interpreter is gone, for this reason.
    fn replace_interpreter(&mut self, failure: Failure) {
        if self.stop.raised {
            self.finally_error.get_or_insert(failure);
        } else if !failure.is_host(code::CANCELLED) {
            self.stop.cause.get_or_insert(failure);
        }
        let replays = self.stop.replays + 1;
        self.stop = Stop {
            wanted: true,
            raised: true,
            replays,
            cause: self.stop.cause.take(),
            ..Stop::default()
        };
        let replay = self.transcript.up_to_last_checkpoint().filter(|_| replays <= MAX_REPLAYS);
        let Some(replay) = replay else { return self.end_stopped() };
        self.printed.truncate(replay.printed_bytes);
        // The way to the checkpoint may take all that the limits allow, and cleanup comes on top of it.
        let (limits, shares) = (self.limits.for_cleanup(), u64::from(replays) + 1);
        let memory_mb = limits.memory_mb.saturating_add((limits.memory_mb / 4).max(16));
        let code = self.script.code.clone();
        self.wait_for(State::Computing(Arc::new(Advance {
            plan: self.path.clone(),
            fresh: Some(FreshInterpreter { code, memory_mb, earlier: replay.earlier }),
            turn: replay.turn,
            fuel: limits.fuel.saturating_mul(shares),
            timeout_ms: limits.timeout_ms.saturating_mul(shares),
        })));
    }

    fn wait_for(&mut self, state: State) {
        (self.state, self.commanded, self.interrupted) = (state, false, false);
    }

    /// Stops the script, and lets its `finally` blocks run. Stopping the calls in flight is up to the caller.
    pub fn cancel(&mut self) {
        self.stop.wanted = true;
    }

    /// Ends the script without its `finally` blocks, for this reason.
    pub fn abandon(&mut self, reason: Failure) {
        if self.stop.abandoned || self.has_ended() {
            return;
        }
        (self.stop.wanted, self.stop.abandoned) = (true, true);
        if self.script.has_finally {
            self.finally_error.get_or_insert(reason);
        }
        if !matches!(self.state, State::Calling(_)) {
            self.queue.extend(self.commanded.then_some(Next::Interrupt));
            self.end_stopped();
        }
    }

    /// A new driver has taken over, so nothing is in flight.
    pub fn reopen(&mut self) {
        (self.commanded, self.interrupted) = (false, false);
    }

    /// Whether the calls or the sleep that the script waits for are no longer wanted.
    pub fn is_cancelled(&self) -> bool {
        self.stop.abandoned || (self.stop.wanted && !self.in_finally)
    }

    /// Whether it waits for a call or a sleep inside `finally`.
    pub fn waits_in_finally(&self) -> bool {
        self.in_finally && matches!(self.state, State::Calling(_) | State::Sleeping { .. })
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended(_))
    }

    pub fn held(&self) -> Held {
        self.held
    }

    pub fn report(&self, step: usize) -> &StepReport {
        self.sites.report(step)
    }
}
