//! Which cleanup hooks a run still owes. The engine and the journal both ask here.

use std::collections::BTreeMap;
use std::sync::Arc;

use planhost_plan::call::Trigger;

use crate::protocol::{CallPath, Event, Hook, HookId};
use crate::report::Status;

/// The hooks of one run that have neither succeeded nor been dismissed.
///
/// A hook is *orphaned* until its call succeeds, and is then owed whatever its trigger. A later
/// attempt that succeeds counts too, since undoing the earlier one would take back its work.
#[derive(Debug, Default)]
pub struct Hooks {
    pending: BTreeMap<HookId, Pending>,
    /// The orphaned hooks, by their call's path without attempts. Some may no longer be pending.
    orphans: BTreeMap<CallPath, Vec<HookId>>,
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
                self.orphans.entry(hook.call.without_attempts()).or_default().push(hook.id);
                let pending = Pending { hook: hook.clone(), orphaned: true, failed: false };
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
        let succeeded = self.status == Some(Status::Succeeded);
        self.pending
            .values()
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
