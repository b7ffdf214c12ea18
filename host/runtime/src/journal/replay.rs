//! Rebuilds a dead run's engine from its events.
//!
//! An output that was too large to keep is made again, and must match its digest. Otherwise the events
//! after it built on another value, and the two are never mixed. Likewise a script takes its turns
//! again, and must ask for what it asked for then.

use std::sync::Arc;

use planhost_engine::{Command, Engine, Event, Notice};
use planhost_journal::{CallRecord, Claim, Recorded, RecordedOutputs, RecordedTurn};
use planhost_plan::Effect;
use planhost_plan::call::{Attempt, Slots, by_name};
use planhost_sandbox::Sandbox;

use crate::driver::{DetachedContext, Interpreters, limits_of};
use crate::registry::{RunSlots, ScopedRegistry};

pub(super) struct Replayed {
    pub engine: Engine,
    /// Those of the scripts that are still open.
    pub interpreters: Arc<Interpreters>,
    pub notices: Vec<Notice>,
    /// Only this many events were replayed, since an output has changed. What followed is done again.
    pub rewound_to: Option<usize>,
}

/// What a replay does about outputs that it cannot have as they were.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfLost {
    /// Stops before them, if all that followed can be done again. Otherwise gives the reason as an error.
    RewindOrRefuse,
    /// Goes on without them, and so without the steps that need them.
    GoOn,
}

enum Outputs {
    Same(Slots),
    /// The engine has not come to this `pure` call, and will make it when it does.
    NotYetNeeded,
    Changed,
    NotRepeatable,
}

enum Turn {
    Same(Event),
    /// The script has ended, or waits for a call of which there is no record.
    NotOpen,
    Different(String),
}

pub(super) async fn replay(
    claim: &Claim,
    registry: &Arc<ScopedRegistry>,
    sandbox: &Arc<Sandbox>,
    engine: Engine,
    if_lost: IfLost,
) -> Result<Replayed, String> {
    let interpreters = Interpreters::new(sandbox.clone(), registry.policy.limits().resolved());
    let mut replayed = Replayed { engine, interpreters, notices: Vec::new(), rewound_to: None };
    for (index, (at, recorded)) in claim.history.events().iter().enumerate() {
        let event = match recorded {
            Recorded::Event(event) => event.clone(),
            Recorded::Turn(turn) => match replayed.repeat_turn(turn).await? {
                Turn::Same(event) => event,
                Turn::NotOpen => continue,
                Turn::Different(_) if if_lost == IfLost::GoOn => {
                    Event::ScriptLost(turn.plan.clone())
                }
                Turn::Different(why) => return Err(why),
            },
            Recorded::Outputs(ended) => {
                let (call, record) = (ended.call.clone(), claim.history.call_of(ended));
                match outputs(claim, registry, &replayed.engine, ended, if_lost).await {
                    Outputs::Same(slots) => {
                        let attempt = Box::new(Attempt { result: Ok(slots), fuel: record.fuel });
                        Event::CallEnded { call, attempt, warnings: ended.warnings.clone() }
                    }
                    _ if if_lost == IfLost::GoOn => Event::OutputsLost(call),
                    Outputs::NotYetNeeded => continue,
                    Outputs::Changed if claim.history.can_rewind_to(index) => {
                        replayed.rewound_to = Some(index);
                        break;
                    }
                    Outputs::Changed => {
                        return Err(too_large(record, "has changed since a write built on it"));
                    }
                    Outputs::NotRepeatable => {
                        let why =
                            format!("this {} cannot be repeated to get it back", record.effect);
                        return Err(too_large(record, &why));
                    }
                }
            }
        };
        replayed.handle(*at, event);
    }
    Ok(replayed)
}

impl Replayed {
    /// The error says why no script can run here, which is no reason to give up on this one.
    async fn repeat_turn(&self, recorded: &RecordedTurn) -> Result<Turn, String> {
        let Some(advance) = self.engine.open_turn(&recorded.plan) else { return Ok(Turn::NotOpen) };
        if advance.fresh.is_some() {
            self.interpreters.load().await.map_err(|failure| failure.message)?;
        }
        let end = Box::new(self.interpreters.repeat_turn(advance).await);
        Ok(match &end.result {
            Ok(pause) if recorded.matches(&pause.request) => {
                let (plan, reading) = (recorded.plan.clone(), recorded.reading);
                Turn::Same(Event::Advanced { plan, end, reading })
            }
            Ok(_) => Turn::Different("its script no longer asks for the same calls".into()),
            Err(failure) => Turn::Different(format!("its script could not be replayed: {failure}")),
        })
    }

    /// Gives the engine an event of the past. Its commands were carried out then, or will be given again.
    pub fn handle(&mut self, at: u64, event: Event) {
        self.engine.handle(at, event);
        while let Some(command) = self.engine.next_command() {
            match command {
                Command::Announce(Notice::HookEnded(_)) => {}
                Command::Announce(notice) => self.notices.push(notice),
                Command::TaskEnded { call, .. } => self.interpreters.close(&call.path),
                _ => {}
            }
        }
    }
}

async fn outputs(
    claim: &Claim,
    registry: &Arc<ScopedRegistry>,
    engine: &Engine,
    ended: &RecordedOutputs,
    if_lost: IfLost,
) -> Outputs {
    let record = claim.history.call_of(ended);
    let Some(action) = registry.actions.get(record.action.as_str()) else {
        return Outputs::NotRepeatable;
    };
    let (ports, kept, unkept) =
        (&action.def().outputs, &record.outputs.kept, &record.outputs.too_large);
    if unkept.is_empty() {
        return Outputs::Same(ports.iter().map(|port| kept.get(&port.name).cloned()).collect());
    }
    // Recovery has no other way on, so it also tries a `read` that a write may have changed since.
    let is_worth_a_try = if_lost == IfLost::GoOn && record.effect != Effect::Write;
    if !claim.history.can_repeat(ended) && !is_worth_a_try {
        return Outputs::NotRepeatable;
    }
    let is_pure = record.effect == Effect::Pure;
    let Some(call) = engine.open_call(&ended.call) else {
        return if is_pure { Outputs::NotYetNeeded } else { Outputs::Changed };
    };
    // A file can change and keep its size, so for a `read` only a digest is proof.
    if !is_pure && unkept.iter().any(|value| value.digest.is_none()) {
        return Outputs::Changed;
    }

    let slots = RunSlots::default();
    let _slot = slots.acquire(&registry.policy.slots).await;
    let context = DetachedContext::new(registry, &claim.run_id, &call.path);
    let Ok(again) = action.invoke(&call.inputs, limits_of(call, action), context).await.result
    else {
        return Outputs::Changed;
    };
    let again = by_name(ports, &again);
    if !unkept.iter().all(|was| again.get(&was.name).is_some_and(|value| was.matches(value))) {
        return Outputs::Changed;
    }
    // A small output, such as a response's date, may differ. The run goes on with the one that it had.
    let slot = |name: &str| {
        let is_unkept = unkept.iter().any(|was| *was.name == *name);
        if is_unkept { again.get(name) } else { kept.get(name) }.cloned()
    };
    Outputs::Same(ports.iter().map(|port| slot(&port.name)).collect())
}

fn too_large(call: &CallRecord, why: &str) -> String {
    let name = call.outputs.too_large.first().map_or("", |value| &value.name);
    format!("output `{name}` of step `{}` was too large to keep, and {why}", call.step)
}
