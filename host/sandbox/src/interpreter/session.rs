//! One script's interpreter, from its first turn to its last.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use planhost_plan::call::interpreter::{Pause, Turn, TurnEnd};
use planhost_plan::call::{Failure, ResolvedLimits};

use super::instance::{Instance, Linked};
use super::mailbox::{Awaited, Mailbox};
use super::supervise::{Supervisor, TurnControl};
use super::{decode, encode};

/// One script's interpreter. Between turns it holds its memory, and no core, slot or thread.
pub struct Session {
    linked: Arc<Linked>,
    code: Arc<str>,
    memory_mb: u64,
    awaited: Awaited,
    /// `None` before the first turn and after the last.
    instance: Option<Instance>,
}

impl Session {
    pub(super) fn new(linked: Arc<Linked>, code: Arc<str>, memory_mb: u64) -> Self {
        Self { linked, code, memory_mb, awaited: Awaited::Inputs, instance: None }
    }

    /// Runs the script to its next pause, within the `fuel`, `timeout_ms` and `output_mb` of `limits`.
    ///
    /// The session is over after a failure, and if this future is dropped before it is done.
    pub async fn take_turn(
        &mut self,
        turn: &Turn,
        limits: ResolvedLimits,
        control: TurnControl,
    ) -> TurnEnd {
        let awaited = std::mem::replace(&mut self.awaited, Awaited::Nothing);
        let waiting = self.instance.take();
        let reply = match encode::reply(&turn.answer, awaited, self.memory_mb).await {
            Ok(reply) => reply,
            Err(failure) => return TurnEnd { result: Err(failure), checkpoints: 0, fuel: 0 },
        };
        let mut instance = waiting.unwrap_or_else(|| self.instantiate(limits, control.group));
        {
            let mut mailbox = instance.mailbox.lock();
            *mailbox = Mailbox::new(limits, turn.stop_at.clone(), mailbox.cleanup);
            mailbox.reply = Some(reply);
        }

        let mut supervisor = Supervisor {
            instance: &mut instance,
            cores: &self.linked.shared.cores,
            limits: &limits,
            control: &control,
            burnt: 0,
        };
        let (wanted, burnt) = (supervisor.run().await, supervisor.burnt);
        let (checkpoints, fuel, printed) = {
            let mut mailbox = instance.mailbox.lock();
            let fuel = mailbox.fuel_left.map_or(burnt, |left| limits.fuel.saturating_sub(left));
            (mailbox.checkpoints, fuel, std::mem::take(&mut mailbox.printed))
        };

        let pause = async {
            let wanted = wanted?;
            let awaited = wanted.awaits();
            let request = decode::request(wanted, printed.len(), &limits).await?;
            self.instance = (awaited != Awaited::Nothing).then_some(instance);
            self.awaited = awaited;
            Ok::<_, Failure>(Pause { request, printed })
        };
        TurnEnd { result: pause.await, checkpoints, fuel }
    }

    fn instantiate(&self, limits: ResolvedLimits, group: u64) -> Instance {
        let mailbox = Arc::new(Mutex::new(Mailbox::new(limits, Vec::new(), false)));
        Instance::new(self.linked.clone(), self.code.clone(), self.memory_mb, group, mailbox)
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("memory_mb", &self.memory_mb).finish_non_exhaustive()
    }
}
