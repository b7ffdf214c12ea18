//! Answers a revived run's calls from its record.

use foldhash::{HashMap, HashSet};
use planhost_plan::Effect;

use super::history::History;
use super::{CallRecord, TooLarge};
use crate::Failure;
use crate::call::Attempt;
use crate::record::CallInfo;
use planhost_plan::call::code;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// What did not finish is done now.
    Resume,
    /// Only `finally` steps that never began are done now.
    Recover,
}

pub(super) struct Replay {
    purpose: Purpose,
    calls: HashMap<String, Past>,
    /// The places of tasks whose `finally` has begun: their steps must not go on behind it.
    closing: HashSet<String>,
}

enum Past {
    Unfinished,
    /// A task whose steps answer for themselves, or a call whose outputs can be had again.
    Repeatable,
    /// Its outputs were too large to keep, and cannot be had again.
    Lost,
    Ended(Box<CallRecord>),
}

impl Replay {
    pub fn new(history: &History, purpose: Purpose) -> Self {
        let lost: HashSet<_> = lost_outputs(history).map(|(call, _)| &call.place).collect();
        let past = |call: &CallRecord| match call {
            CallRecord { task: true, error: None, .. } => Past::Repeatable,
            CallRecord { ended_us: None, .. } => Past::Unfinished,
            _ if lost.contains(&call.place) => Past::Lost,
            _ if call.outputs.too_large.is_empty() => Past::Ended(Box::new(call.clone())),
            _ => Past::Repeatable,
        };
        let calls =
            history.latest_calls().map(|(_, call)| (call.place.clone(), past(call))).collect();
        let cleanups = history.calls.iter().filter(|call| call.cleanup);
        Self {
            purpose,
            calls,
            closing: cleanups.map(|call| parent(&call.place).to_owned()).collect(),
        }
    }

    pub fn answer(&self, call: &CallInfo) -> Option<Attempt> {
        let place = call.place.to_string();
        let stop = |why| Some(Err(Failure::host(code::CANCELLED, why)).into());
        let goes_on = self.purpose == Purpose::Resume
            && (call.cleanup || !self.closing.contains(parent(&place)));
        match self.calls.get(&place) {
            Some(Past::Ended(past)) => {
                let outputs = || {
                    call.action
                        .outputs
                        .iter()
                        .map(|port| past.outputs.kept.get(&port.name).cloned())
                };
                let result = past.error.clone().map_or_else(|| Ok(outputs().collect()), Err);
                Some(Attempt { result, fuel: past.fuel })
            }
            Some(Past::Repeatable) => None,
            Some(Past::Lost) => stop("its outputs were too large to keep"),
            Some(Past::Unfinished) | None if goes_on => None,
            Some(Past::Unfinished) => stop("the process died during this call"),
            None if call.cleanup => None,
            None => stop("the process died before this call"),
        }
    }
}

/// The writes that may or may not have taken effect, and are not safe to repeat.
pub(super) fn in_doubt(history: &History) -> impl Iterator<Item = &CallRecord> {
    let calls = history.latest_calls().map(|(_, call)| call);
    calls.filter(|call| is_write(call) && call.ended_us.is_none() && !call.idempotent)
}

/// The outputs that were not kept and cannot be had again: a write's, or a read's that a write followed.
pub(super) fn lost_outputs(history: &History) -> impl Iterator<Item = (&CallRecord, &TooLarge)> {
    let last_write = history.calls.iter().rposition(is_write);
    let calls = history
        .latest_calls()
        .filter(move |(index, _)| Some(*index) <= last_write)
        .map(|(_, call)| call);
    let calls = calls.filter(|call| !call.task && call.effect != Effect::Pure);
    calls.filter_map(|call| Some((call, call.outputs.too_large.first()?)))
}

fn is_write(call: &CallRecord) -> bool {
    !call.task && call.effect == Effect::Write
}

fn parent(place: &str) -> &str {
    place.rsplit_once('/').map_or("", |(parent, _)| parent)
}
