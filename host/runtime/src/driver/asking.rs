//! Asking the approval hooks and a person about a call.

use planhost_engine::{Call, Event, Pending, PendingKind};
use planhost_plan::call::{Attempt, Failure, by_name, code};
use tokio_util::sync::CancellationToken;

use super::interpreters::random_bits;
use super::state::RunState;
use crate::action::{Approval, Reply, catch_panic};
use crate::registry::BoundAction;

/// What asking came to.
pub(super) enum Asked {
    Now(Event),
    Later(Box<Pending>),
}

pub(super) async fn ask(
    run: &RunState,
    call: &Call,
    action: &BoundAction,
    cancellation: CancellationToken,
) -> Asked {
    let asked = cancellation.run_until_cancelled(catch_panic(ask_all(run, call, action))).await;
    asked
        .unwrap_or_else(|| Err(Failure::cancelled()))
        .unwrap_or_else(|refusal| Asked::Now(Event::refused(&call.path, refusal)))
}

async fn ask_all(run: &RunState, call: &Call, action: &BoundAction) -> Result<Asked, Failure> {
    // Nobody is asked about a call that could not be made anyway.
    action.check_available()?;
    if call.question && call.cleanup {
        return Err(Failure::denied("nobody is asked a question during cleanup"));
    }
    let policy = &run.registry.policy;
    let inputs = || by_name(&action.def().inputs, &call.inputs);
    let mut needs_person = call.wants_answer() || (policy.confirm_writes && call.writes());
    if policy.approvers.is_empty() {
        needs_person |= !call.flows.is_empty();
    } else {
        let (step, def) = (call.step.clone(), action.def().clone());
        let request = Approval::new(run.id.clone(), step, def, inputs(), call.flows.clone());
        for ask in &policy.approvers {
            ask(request.clone()).await.map_err(Failure::denied)?;
        }
        needs_person |= request.needs_person();
    }
    if !needs_person {
        return Ok(Asked::Now(Event::Approved(call.path.clone())));
    }

    let id = format!("{:08x}", random_bits() as u32);
    let kind = if call.wants_answer() { PendingKind::Question } else { PendingKind::Approval };
    let place = (call.path.clone(), call.step.clone(), call.action.clone());
    let mut pending = Pending::new(id, kind, place, action.def().flatten_inputs(&inputs()));
    pending.flows.clone_from(&call.flows);
    let reply = match (run.replies.take(&mut pending), &run.person) {
        (Some(reply), _) => reply,
        (None, Some(person)) => person(pending.clone()).await,
        (None, None) => Reply::Later,
    };
    let event = match (reply, pending.kind) {
        (Reply::Later, _) => return Ok(Asked::Later(pending.into())),
        (Reply::Refuse(reason), _) => return Err(refusal_of(&pending, Failure::denied(reason))),
        (Reply::Approve, PendingKind::Approval) => Event::Approved(call.path.clone()),
        (Reply::Answer(answer), PendingKind::Question) => {
            let answer = pending.check_answer(answer).map_err(|cause| {
                Failure::host(
                    code::INVALID_OUTPUT,
                    format_args!("the answer does not fit: {cause}"),
                )
            })?;
            let mut attempt = Attempt::from(Ok(vec![Some(answer)]));
            action.declared.vet(&call.inputs, &mut attempt);
            run.report(Event::CallStarted(call.path.clone()), Some((call, action.def())));
            Event::CallEnded {
                call: call.path.clone(),
                attempt: attempt.into(),
                warnings: Vec::new(),
            }
        }
        (Reply::Approve, PendingKind::Question) => {
            return Err(Failure::denied("the question got no answer"));
        }
        (Reply::Answer(_), PendingKind::Approval) => {
            return Err(Failure::denied("the call got no approval"));
        }
    };
    Ok(Asked::Now(event))
}

/// Adds why the call needed an approval, where that is a flow rule.
pub(super) fn refusal_of(pending: &Pending, mut failure: Failure) -> Failure {
    if let Some(flow) = pending.flows.first().filter(|_| failure.is_host(code::DENIED)) {
        failure.message += &format!("; a flow rule asks for approval, since {}", flow.summary());
    }
    failure
}
