//! What a run's lines add up to.

mod show;

use std::collections::BTreeMap;

use foldhash::HashMap;
use planhost_engine::{
    CallPath, CleanupReport, Event, HookId, Hooks, Outcome, Pending, Status, add_warning,
};
use planhost_plan::call::exact::HasExactForm;
use planhost_plan::call::interpreter::Request;
use planhost_plan::call::{Attempt, Failure, Level, Trigger};
use planhost_plan::{Effect, Value};

use crate::error::Fault;
use crate::format::{CallStart, Header, Line, StepEnd, Values, request_digest};
use crate::record::{CallRecord, HookRecord, HookStatus, LogRecord};

/// A run, as read from its lines.
#[derive(Debug)]
pub struct History {
    /// What the run began with.
    pub header: Header,
    events: Vec<(u64, Recorded)>,
    /// The events from this one on changed nothing outside the run.
    first_reversible: usize,
    /// A call that was repeated after a crash is here twice.
    calls: Vec<CallRecord>,
    /// The last of `calls` with each path.
    latest: HashMap<CallPath, usize>,
    last_write: Option<usize>,
    /// A step whose failure had details that were too large to keep.
    lost_details: Option<String>,
    hooks: Hooks,
    hook_records: BTreeMap<HookId, HookRecord>,
    decision: Option<(Status, Values, Option<Failure>)>,
    steps: Vec<StepEnd>,
    /// What it waited for when it was last suspended, if nothing has happened since.
    pending: Vec<Pending>,
    /// When each driver took the run on.
    starts: Vec<u64>,
    clock: u64,
}

/// One of a run's events.
#[derive(Debug)]
pub enum Recorded {
    /// Ready for the engine.
    Event(Event),
    /// A `CallEnded` that still needs its outputs sorted by port, and perhaps made again.
    Outputs(RecordedOutputs),
    /// An `Advanced` whose turn has to be taken again.
    Turn(RecordedTurn),
}

/// A turn of a script that ended in a pause.
#[derive(Debug)]
pub struct RecordedTurn {
    /// The call that runs the script.
    pub plan: CallPath,
    /// The clock or the seed, if it asked for one.
    pub reading: u64,
    request: u64,
}

impl RecordedTurn {
    /// Whether this is what the script asked for then.
    pub fn matches(&self, request: &Request) -> bool {
        self.request == request_digest(request)
    }
}

/// A call that succeeded.
#[derive(Debug)]
pub struct RecordedOutputs {
    /// Its path.
    pub call: CallPath,
    /// What it logged as warnings.
    pub warnings: Vec<String>,
    /// Its place in `calls`.
    index: usize,
}

impl History {
    pub(crate) fn read(text: &[u8]) -> Result<Self, Fault> {
        let mut lines = serde_json::Deserializer::from_slice(text).into_iter();
        let Some(Line::Header(header)) = lines.next().transpose().map_err(Fault::damaged)? else {
            return Err(Fault::damaged("a run has no beginning"));
        };
        let mut history = Self {
            header: *header,
            events: Vec::new(),
            first_reversible: 0,
            calls: Vec::new(),
            latest: HashMap::default(),
            last_write: None,
            lost_details: None,
            hooks: Hooks::default(),
            hook_records: BTreeMap::new(),
            decision: None,
            steps: Vec::new(),
            pending: Vec::new(),
            starts: Vec::new(),
            clock: 0,
        };
        for line in lines {
            let applied = history.apply(line.map_err(Fault::damaged)?);
            applied.ok_or_else(|| Fault::damaged("a run's lines are out of order"))?;
        }
        Ok(history)
    }

    /// The events that rebuild the run, each with its time.
    pub fn events(&self) -> &[(u64, Recorded)] {
        &self.events
    }

    /// The latest time in any line.
    pub fn clock(&self) -> u64 {
        self.clock
    }

    /// The run's hooks, as far as they have not succeeded.
    pub fn hooks(&self) -> &Hooks {
        &self.hooks
    }

    /// What the run waits for, if it is suspended.
    pub fn pending(&self) -> &[Pending] {
        &self.pending
    }

    /// Every attempt, in the order they began.
    pub fn calls(&self) -> &[CallRecord] {
        &self.calls
    }

    /// The call that gave these outputs.
    pub fn call_of(&self, outputs: &RecordedOutputs) -> &CallRecord {
        &self.calls[outputs.index]
    }

    /// The outcome, if the run has one. An output that was too large to keep is `null`.
    pub fn outcome(&self) -> Option<Outcome> {
        let (status, values, error) = self.decision.clone()?;
        let mut outcome = Outcome::new(status, error);
        outcome.outputs = values.kept;
        for unkept in values.too_large {
            outcome.outputs.insert(unkept.name, Value::Null);
        }
        Some(outcome)
    }

    /// The writes that may or may not have taken effect, and are not safe to repeat.
    pub fn in_doubt(&self) -> impl Iterator<Item = &CallRecord> {
        let calls = self.calls.iter().enumerate();
        let latest = calls.filter(|(index, call)| self.latest.get(&call.path) == Some(index));
        latest
            .map(|(_, call)| call)
            .filter(|call| call.writes() && call.ended_us.is_none() && !call.idempotent)
    }

    /// Whether making the call again is harmless, and could give the same: it is `pure`, or a `read`
    /// that no write has followed.
    pub fn can_repeat(&self, outputs: &RecordedOutputs) -> bool {
        self.call_of(outputs).effect == Effect::Pure || Some(outputs.index) > self.last_write
    }

    /// Whether the run can go on as if only its first `events` had happened.
    pub fn can_rewind_to(&self, events: usize) -> bool {
        events >= self.first_reversible
    }

    /// A step whose failure was not kept whole, so that a fallback would get another than it did.
    pub fn step_with_lost_details(&self) -> Option<&str> {
        self.lost_details.as_deref()
    }

    /// `None` if the line speaks of a call that never began.
    fn apply(&mut self, line: Line<'_>) -> Option<()> {
        match line {
            Line::Header(_) => return None,
            Line::Started(start) => {
                let (at, path) = (start.at, start.call.clone().into_owned());
                let writes = self.add_call(start).writes();
                if writes {
                    self.last_write = Some(self.calls.len() - 1);
                }
                self.add_event(at, Recorded::Event(Event::CallStarted(path)), writes);
            }
            Line::Refused(start, failure) => {
                let (at, event) = (start.at, Event::refused(&start.call, (*failure).clone()));
                let call = self.add_call(start);
                (call.ended_us, call.error) = (Some(at), Some(*failure));
                self.add_event(at, Recorded::Event(event), false);
            }
            Line::Ended { at, call: path, fuel, outputs, error, lost_details } => {
                let index = *self.latest.get(&*path)?;
                let call = &mut self.calls[index];
                (call.ended_us, call.fuel) = (Some(at), fuel);
                call.outputs = outputs.unwrap_or_default().into();
                call.error = error.map(|error| *error);
                if lost_details {
                    self.lost_details = Some(call.step.clone());
                }
                self.call_ended(at, index);
            }
            Line::Advanced { at, plan, request, reading } => {
                let turn = RecordedTurn { plan: plan.into_owned(), reading, request };
                self.add_event(at, Recorded::Turn(turn), false);
            }
            Line::Decided { at, status, outputs, error } => {
                self.decision.get_or_insert((status, outputs.into(), error.map(|error| *error)));
                self.other_event(at, Event::Decided(self.outcome()?.into()))?;
            }
            Line::Event { at, event } => self.other_event(at, event.into_owned())?,
            Line::Log { at, call, level, message } => {
                self.clock = self.clock.max(at);
                // What a hook logs may belong to no call.
                if let Some(&index) = self.latest.get(&*call) {
                    let message = message.into_owned();
                    self.calls[index].logs.push(LogRecord { at_us: at, level, message });
                }
            }
            Line::Suspended { at, pending, .. } => {
                self.clock = self.clock.max(at);
                self.pending = pending.into_iter().map(Pending::from_form).collect();
            }
            Line::Rewound { events } => self.events.truncate(events),
            Line::Steps(steps) => self.steps = steps,
        }
        Some(())
    }

    fn add_call(&mut self, start: CallStart<'_>) -> &mut CallRecord {
        let (path, index) = (start.call.into_owned(), self.calls.len());
        self.latest.insert(path.clone(), index);
        self.calls.push(CallRecord {
            step: start.step.into_owned(),
            action: start.action.into_owned(),
            effect: start.effect,
            task: start.task,
            element: path.element(),
            attempt: path.attempt(),
            started_us: start.at,
            ended_us: None,
            fuel: 0,
            inputs: start.inputs.into(),
            outputs: Values::default(),
            error: None,
            logs: Vec::new(),
            path,
            idempotent: start.idempotent,
            question: start.question,
        });
        &mut self.calls[index]
    }

    fn call_ended(&mut self, at: u64, index: usize) {
        let record = &self.calls[index];
        let (call, writes, mut warnings) = (record.path.clone(), record.writes(), Vec::new());
        for line in record.logs.iter().filter(|line| line.level == Level::Warn) {
            add_warning(&mut warnings, &line.message);
        }
        let recorded = match record.error.clone() {
            Some(failure) => {
                let attempt = Box::new(Attempt { result: Err(failure), fuel: record.fuel });
                Recorded::Event(Event::CallEnded { call, attempt, warnings })
            }
            // The engine works a task's outputs out again from its steps.
            None if record.task => {
                self.clock = self.clock.max(at);
                return;
            }
            None => {
                self.hooks.call_succeeded(&call);
                Recorded::Outputs(RecordedOutputs { call, warnings, index })
            }
        };
        self.add_event(at, recorded, writes);
    }

    fn other_event(&mut self, at: u64, event: Event) -> Option<()> {
        self.hooks.apply(&event);
        self.pending.clear();
        match &event {
            Event::Started { .. } => self.starts.push(at),
            Event::HookDeferred(hook) if hook.is_durable() => {
                let CleanupReport { plugin, token, .. } = hook.report(None);
                // The call of a step's `undo` is numbered after all of the plan's steps.
                let outermost_step =
                    hook.call.outermost_step()?.checked_rem(self.header.steps.len());
                let record = HookRecord {
                    plugin: plugin.to_string(),
                    step: hook.step.to_string(),
                    call: if hook.is_call() { None } else { Some(*self.latest.get(&hook.call)?) },
                    outermost_step: outermost_step.unwrap_or_default(),
                    token,
                    on_failure: hook.trigger == Trigger::OnFailure,
                    status: HookStatus::Pending,
                    error: None,
                    ended_us: None,
                };
                self.hook_records.insert(hook.id, record);
            }
            Event::HookDismissed(hook) => self.end_hook(at, *hook, HookStatus::Dismissed, None),
            Event::HookEnded { hook, error } => {
                let status =
                    if error.is_some() { HookStatus::Failed } else { HookStatus::Succeeded };
                self.end_hook(at, *hook, status, error.as_deref().cloned());
            }
            _ => {}
        }
        let is_reversible = matches!(event, Event::Started { .. }) || event.call().is_some();
        self.add_event(at, Recorded::Event(event), !is_reversible);
        Some(())
    }

    fn end_hook(&mut self, at: u64, id: HookId, status: HookStatus, error: Option<Failure>) {
        if let Some(hook) = self.hook_records.get_mut(&id) {
            (hook.status, hook.error, hook.ended_us) = (status, error, Some(at));
        }
    }

    fn add_event(&mut self, at: u64, event: Recorded, is_irreversible: bool) {
        self.clock = self.clock.max(at);
        self.events.push((self.clock, event));
        if is_irreversible {
            self.first_reversible = self.events.len();
        }
    }
}
