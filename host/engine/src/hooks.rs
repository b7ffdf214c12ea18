//! Which cleanup hooks a run still owes. The engine and the journal both ask here.

use std::collections::BTreeMap;
use std::sync::Arc;

use planhost_plan::call::Trigger;

use crate::protocol::{CallPath, Event, Hook, HookId};
use crate::report::Status;

/// The hooks of one run that have neither succeeded nor been dismissed.
///
/// A hook that a call deferred is *orphaned* until its call succeeds, and is then owed whatever its trigger. A later
/// attempt that succeeds counts too, since undoing the earlier one would take back its work.
#[derive(Debug, Default)]
pub struct Hooks {
    pending: BTreeMap<HookId, Pending>,
    /// The orphaned hooks, by their call's path without attempts. Some may no longer be pending.
    orphans: BTreeMap<CallPath, Vec<HookId>>,
    /// For each hook that is a call, by that call's path with attempt 0: its last attempt so far.
    attempts: BTreeMap<CallPath, u32>,
    next_id: HookId,
    /// Once the run has one.
    status: Option<Status>,
}

#[derive(Debug)]
struct Pending {
    hook: Arc<Hook>,
    orphaned: bool,
    /// It has failed since the last `Started`, so it waits for the next.
    failed: bool,
}

impl Hooks {
    /// Takes note of any event of the run.
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::HookDeferred(hook) => {
                self.next_id = self.next_id.max(hook.id.saturating_add(1));
                let orphaned = !hook.is_call();
                if orphaned {
                    self.orphans.entry(hook.call.without_attempts()).or_default().push(hook.id);
                } else {
                    self.attempts.entry(hook.call.with_attempt(0)).or_default();
                }
                let pending = Pending { hook: hook.clone(), orphaned, failed: false };
                self.pending.insert(hook.id, pending);
            }
            Event::HookDismissed(hook) | Event::HookEnded { hook, error: None } => {
                self.pending.remove(hook);
            }
            Event::HookEnded { hook, error: Some(_) } => {
                if let Some(pending) = self.pending.get_mut(hook) {
                    pending.failed = true;
                }
            }
            Event::CallEnded { call, attempt, .. } if attempt.result.is_ok() => {
                self.call_succeeded(call);
            }
            Event::CallStarted(call) | Event::CallRefused { call, .. }
                if !self.attempts.is_empty() =>
            {
                if let Some(last) = self.attempts.get_mut(&call.with_attempt(0)) {
                    *last = call.attempt().max(*last);
                }
            }
            Event::OutputsLost(call) => self.call_succeeded(call),
            Event::Decided(outcome) => {
                self.status.get_or_insert(outcome.status);
            }
            Event::Started { .. } => {
                self.pending.retain(|_, pending| pending.hook.is_durable());
                for pending in self.pending.values_mut() {
                    pending.failed = false;
                }
            }
            _ => {}
        }
    }

    /// The hooks that must still run if the run ends now, oldest first. Those that failed are among them.
    pub fn owed(&self) -> impl Iterator<Item = &Arc<Hook>> {
        self.owed_from(0)
    }

    /// As [`owed`](Self::owed), without those older than `first`.
    pub(crate) fn owed_from(&self, first: HookId) -> impl Iterator<Item = &Arc<Hook>> {
        let succeeded = self.status == Some(Status::Succeeded);
        self.pending
            .range(first..)
            .map(|(_, pending)| pending)
            .filter(move |it| it.orphaned || !succeeded || it.hook.trigger == Trigger::Always)
            .map(|pending| &pending.hook)
    }

    pub(crate) fn pending(&self) -> impl DoubleEndedIterator<Item = &Arc<Hook>> {
        self.pending.values().map(|pending| &pending.hook)
    }

    pub(crate) fn get(&self, id: HookId) -> Option<&Arc<Hook>> {
        self.pending.get(&id).map(|pending| &pending.hook)
    }

    /// The hook, if it is pending and has not been tried since the last `Started`.
    pub(crate) fn untried(&self, id: HookId) -> Option<&Arc<Hook>> {
        self.pending.get(&id).filter(|pending| !pending.failed).map(|pending| &pending.hook)
    }

    pub(crate) fn is_after_success(&self, id: HookId) -> bool {
        self.status == Some(Status::Succeeded)
            && self.pending.get(&id).is_some_and(|pending| !pending.orphaned)
    }

    /// Oldest first.
    pub(crate) fn orphans(&self) -> Vec<HookId> {
        self.pending.iter().filter(|(_, pending)| pending.orphaned).map(|(id, _)| *id).collect()
    }

    /// Oldest first.
    pub(crate) fn orphans_of(&self, call: &CallPath) -> Vec<HookId> {
        self.orphans.get(&call.without_attempts()).cloned().unwrap_or_default()
    }

    pub(crate) fn next_id(&self) -> HookId {
        self.next_id
    }

    /// An id for a hook whose event is still to come.
    pub(crate) fn reserve_id(&mut self) -> HookId {
        let id = self.next_id;
        self.next_id = id.saturating_add(1);
        id
    }

    /// If a hook has ever stood for this call: the last attempt at it, or 0.
    pub(crate) fn last_attempt(&self, call: &CallPath) -> Option<u32> {
        self.attempts.get(&call.with_attempt(0)).copied()
    }

    /// What [`apply`](Self::apply) does for a `CallEnded` with outputs.
    pub fn call_succeeded(&mut self, call: &CallPath) {
        if self.orphans.is_empty() {
            return;
        }
        for id in self.orphans.remove(&call.without_attempts()).unwrap_or_default() {
            if let Some(pending) = self.pending.get_mut(&id) {
                pending.orphaned = false;
            }
        }
    }
}
