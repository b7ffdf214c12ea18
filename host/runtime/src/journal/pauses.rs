//! Going on with a suspended run, or ending it.

use planhost_engine::{Pending, PendingKind, Report};
use planhost_journal::{JournalError, RunStatus};

use super::{InDoubt, Journal};
use crate::action::Reply;
use crate::driver::Replies;
use crate::run::Run;
use crate::scope::Scope;

impl Journal {
    /// Takes over a suspended run with replies to its [pending](super::RunRecord::pending) calls, by id,
    /// to go on with it when the result is awaited or started. `scope` is as for [`resume`](Self::resume).
    ///
    /// What gets no reply is asked again. After an error the run is as it was.
    pub async fn reply(
        &self,
        scope: &Scope,
        run: &str,
        replies: impl IntoIterator<Item = (String, Reply)>,
    ) -> Result<Run, JournalError> {
        let replies: Vec<_> = replies.into_iter().collect();
        let claim = self.claim_suspended(run).await?;
        let refusal = |reason| JournalError::BadReply { run_id: claim.run_id.clone(), reason };
        let replies = match_replies(claim.history.pending(), replies).map_err(refusal)?;
        self.go_on_with(scope, claim, InDoubt::Refuse, Some(Replies::new(replies))).await
    }

    /// Ends a suspended run as cancelled, and cleans up as [`recover`](Self::recover) does.
    pub async fn cancel(&self, scope: &Scope, run: &str) -> Result<Report, JournalError> {
        let claim = self.claim_suspended(run).await?;
        self.clean_up(scope, claim).await
    }

    async fn claim_suspended(&self, run: &str) -> Result<planhost_journal::Claim, JournalError> {
        // A claim would keep others from a dead run for a moment, so look first.
        let (store, id) = (self.0.clone(), run.to_owned());
        let summary = tokio::task::spawn_blocking(move || store.summary(&id)).await;
        let summary = summary.map_err(|error| JournalError::Setup(error.to_string()))??;
        if !matches!(summary.status, RunStatus::Suspended | RunStatus::Running) {
            return Err(JournalError::NotSuspended(summary.run_id));
        }
        let claim = self.0.claim(&summary.run_id).await?;
        match claim.suspension {
            Some(_) => Ok(claim),
            None => Err(JournalError::NotSuspended(summary.run_id)),
        }
    }
}

/// Each pending call with the reply to it, or why the replies cannot be taken.
fn match_replies(
    pending: &[Pending],
    replies: Vec<(String, Reply)>,
) -> Result<Vec<(Pending, Option<Reply>)>, String> {
    let mut matched: Vec<_> = pending.iter().map(|pending| (pending.clone(), None)).collect();
    for (id, reply) in replies {
        let Some((call, slot)) = matched.iter_mut().find(|(call, _)| call.id == id) else {
            let ids: Vec<_> = pending.iter().map(|call| format!("`{}`", call.id)).collect();
            return Err(format!("{id:?} is not pending; it waits for {}", ids.join(", ")));
        };
        let reply = match (reply, call.kind) {
            (Reply::Answer(answer), PendingKind::Question) => {
                let misfit = |cause| format!("the answer to `{id}` does not fit: {cause}");
                Reply::Answer(call.check_answer(answer).map_err(misfit)?)
            }
            (Reply::Answer(_), PendingKind::Approval) => {
                return Err(format!("`{id}` is no question: it is to be approved or refused"));
            }
            (Reply::Approve, PendingKind::Question) => {
                return Err(format!("`{id}` is a question: it needs an answer"));
            }
            (other, _) => other,
        };
        if slot.replace(reply).is_some() {
            return Err(format!("`{id}` is given two replies"));
        }
    }
    Ok(matched)
}
